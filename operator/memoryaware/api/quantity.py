"""Kubernetes quantities, read and written."""

import math
import re
from fractions import Fraction
from functools import lru_cache

KI = 1 << 10
MI = 1 << 20
GI = 1 << 30
TI = 1 << 40
# The largest size that the API takes.
MAX_SIZE = 1024 * TI

_QUANTITY = re.compile(
    r"\+?(\d{1,30}(?:\.\d{0,30})?|\.\d{1,30})(?:[eE]([+-]?\d{1,2})|([KMGTPE]i|[numkMGTPE]))?", re.ASCII
)
_SUFFIXES: dict[str | None, Fraction] = {
    None: Fraction(1),
    **{suffix: Fraction(1, 1000**power) for power, suffix in enumerate("mun", 1)},
    **{suffix: Fraction(1000**power) for power, suffix in enumerate("kMGTPE", 1)},
    **{f"{suffix}i": Fraction(1024**power) for power, suffix in enumerate("KMGTPE", 1)},
}
_EXACT_UNITS = (("Ti", TI), ("Gi", GI), ("Mi", MI), ("T", 10**12), ("G", 10**9), ("M", 10**6), ("Ki", KI))


@lru_cache(maxsize=4096)
def _parse(text: str) -> Fraction | None:
    match = _QUANTITY.fullmatch(text.strip())
    if match is None:
        return None
    number, exponent, suffix = match.groups()
    return Fraction(number) * (Fraction(10) ** int(exponent) if exponent else _SUFFIXES[suffix])


def parse_quantity(value: object) -> Fraction | None:
    """The exact value of any quantity, or None if it is not one."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    return _parse(str(value)[:80])


def parse_bytes(value: object) -> int | None:
    """A quantity in whole bytes, rounded up as Kubernetes does, or None if it is not one."""
    if isinstance(value, str):
        return _parse_bytes(value[:80])
    return _parse_bytes(str(value)[:80]) if isinstance(value, int | float) else None


@lru_cache(maxsize=4096)
def _parse_bytes(text: str) -> int | None:
    exact = _parse(text)
    return None if exact is None else math.ceil(exact)


def round_up_to_mi(size: int) -> int:
    return -(-size // MI) * MI


def format_quantity(size: int) -> str:
    """Exactly this many bytes, in the largest unit that divides them. For manifests, and for sizes that we set."""
    for suffix, unit in _EXACT_UNITS:
        if size and size % unit == 0:
            return f"{size // unit}{suffix}"
    return str(size)


def describe_bytes(size: int) -> str:
    """A size for people: exact where that is short, else rounded."""
    exact = format_quantity(size)
    if size < KI or (not exact.isdigit() and not exact.endswith("Ki") and len(exact) <= 7):
        return exact
    for suffix, unit in (("Ti", TI), ("Gi", GI)):
        if size >= unit:
            return f"{size / unit:.2f}".rstrip("0").rstrip(".") + suffix
    return f"{round(size / MI)}Mi" if size >= MI else f"{round(size / KI)}Ki"


def describe_hours(hours: float) -> str:
    return f"{hours:.{1 if abs(hours) >= 10 else 3 if abs(hours) >= 0.1 else 6}f}".rstrip("0").rstrip(".")
