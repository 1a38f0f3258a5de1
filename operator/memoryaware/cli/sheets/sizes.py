"""Sizes as people write them in a sheet: 8Gi, 1.5 GB, 1,5G, or a bare number under a heading such as mem_gb."""

import math
import re
from fractions import Fraction

from memoryaware.api.quantity import MAX_SIZE, MI, format_quantity, parse_bytes
from memoryaware.cli.sheets.rows import quoted
from memoryaware.replay.units import NOT_GIVEN, plain_number

_UNIT = r"[kmgtp]i?b?|b|bytes?"
_SIZE = re.compile(rf"([0-9][0-9.,' ]{{0,30}}?(?:e\+?[0-9]{{1,2}})?) ?({_UNIT})?", re.IGNORECASE | re.ASCII)
# As in "GB of RAM", "memGiB" or "gigabytes". One letter is a unit only at the end, as in "Size (G)" or "size_g".
_UNIT_IN_HEADING = re.compile(
    r"(?:[\W_]|^|(?<=[a-z])(?=[A-Z])|(?i:size|mem|memory|ram))"
    r"((?i:[kmgt](?:i?b|i|bytes?)|(?:kilo|mega|giga|tera|[kmgt][ie]bi)bytes?))(?![a-zA-Z])"
    r"|(?:[\W_]|(?<=[a-z])(?=[A-Z]))([kmgtKMGT])\W*$"
)
_EXAMPLES = "write it as in 512Mi, 1.5Gi or 16G"


def read_size(cell: str, heading: str, is_memory: bool) -> str | None:
    """As a Kubernetes quantity, or None if the cell gives none. Raises ValueError."""
    if cell.lower() in NOT_GIVEN:
        return None
    match = _SIZE.fullmatch(" ".join(cell.split()))
    if match is None:
        raise ValueError(f"{quoted(cell)} is not a size: {_EXAMPLES}")
    number, unit = _number(match[1].strip(), cell), match[2] or ""
    if not unit and (in_heading := _UNIT_IN_HEADING.search(heading)):
        unit = in_heading[1] or in_heading[2].upper()
    if not unit and Fraction(number).denominator > 1:
        raise ValueError(f"{quoted(cell)} has no unit, and is no whole number of bytes: {_EXAMPLES}")
    if unit == "m" and is_memory:
        raise ValueError(f"to Kubernetes, {quoted(cell)} is thousandths of a byte: did you mean {number}Mi?")
    suffix = _suffix(unit)
    size = math.ceil(Fraction(number) * (parse_bytes(f"1{suffix}") or 1))
    if size > MAX_SIZE:
        raise ValueError(f"{quoted(cell)} is more than the limit of 1Pi")
    if is_memory and size < MI:
        raise ValueError(f"{quoted(cell)} is less than 1Mi, and a number with no unit means bytes: {_EXAMPLES}")
    return number + suffix if re.fullmatch(r"[0-9]{1,16}(\.[0-9]{1,9})?", number) else format_quantity(size)


def _number(written: str, cell: str) -> str:
    """With a decimal point, and no marks between the thousands."""
    if re.fullmatch(r"[1-9][0-9]{0,2},[0-9]{3}", written):
        whole, part = written.split(",")
        raise ValueError(f"{quoted(cell)} may mean {whole}{part} or {whole}.{part}: write the one that is meant")
    number = plain_number(written).replace(",", ".").removesuffix(".")
    if not re.fullmatch(r"[0-9]+(\.[0-9]+)?([eE]\+?[0-9]+)?", number):
        raise ValueError(f"{quoted(cell)} is not a size: {_EXAMPLES}")
    return number


def _suffix(unit: str) -> str:
    letter = unit[:1].upper()
    if letter in ("", "B"):
        return ""
    return f"{letter}i" if re.fullmatch(r".(ib?|[ie]bibytes?)", unit.lower()) else letter.replace("K", "k")
