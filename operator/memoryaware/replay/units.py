"""Sizes, durations and times as trace files spell them. A ValueError's text completes a sentence about the value."""

import re

from memoryaware.api.timestamps import parse_time

NOT_GIVEN = frozenset({"", "-", "na", "n/a", "nan", "null", "none"})
_NUMBER = r"(?:\d{1,20}(?:\.\d*)?|\.\d+)(?:e[+-]?\d{1,2})?"
_SIZE = re.compile(rf"({_NUMBER})\s*(?:([kmgtp])i?)?b?", re.ASCII)
_DURATION_PART = re.compile(rf"({_NUMBER})\s*(ms|[dhms])\s*", re.ASCII)
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
# With one separator, 1,234 could as well be a decimal comma.
_GROUPED = re.compile(r"\d{1,3}(?:(?:,\d{3}){2,}|(?:\.\d{3}){2,}|(?:[ ']\d{3})+)", re.ASCII)
_GROUPED_WITH_FRACTION = re.compile(r"(\d{1,3}(?:([,. '])\d{3})(?:\2\d{3})*)(?!\2)[.,](\d+)", re.ASCII)
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)(?!\d{3}(?!\d))", re.ASCII)


def plain_number(text: str) -> str:
    """In lower case, with a decimal point, and with no marks between the thousands."""
    text = " ".join(text.lower().split())
    if grouped := _GROUPED_WITH_FRACTION.fullmatch(text):
        return f"{grouped[1].replace(grouped[2], '')}.{grouped[3]}"
    return re.sub(r"\D", "", text) if _GROUPED.fullmatch(text) else _DECIMAL_COMMA.sub(".", text)


def parse_count(text: str) -> float:
    text = plain_number(text)
    if not re.fullmatch(_NUMBER, text):
        raise ValueError("is not a number")
    return float(text)


def parse_size(text: str) -> float:
    """In bytes. Nextflow's KB, MB and GB are powers of 1024."""
    match = _SIZE.fullmatch(plain_number(text))
    if match is None:
        raise ValueError("is not a size such as 1.5 GB or 1610612736")
    number, prefix = match.groups()
    return float(number) * (1 << 10 * ("kmgtp".index(prefix) + 1) if prefix else 1)


def parse_duration(text: str, bare_unit: float) -> float:
    """In seconds. `bare_unit` is the length in seconds of a number that has no unit."""
    text = plain_number(text)
    if bare_unit < 1 and re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text):
        raise ValueError("is ambiguous as milliseconds; remove the separator, or add a unit")
    if re.fullmatch(_NUMBER, text):
        return float(text) * bare_unit
    if not text or _DURATION_PART.sub("", text):
        raise ValueError("is not a duration such as 1h 2m 3s or 3723.5")
    return sum(float(number) * _SECONDS[unit] for number, unit in _DURATION_PART.findall(text))


def parse_curve(text: str) -> tuple[int, ...]:
    samples = text.split()
    if not all(sample.isascii() and sample.isdigit() and len(sample) < 10 for sample in samples):
        raise ValueError("is not a list of whole MiB such as 146 324 517")
    return tuple(map(int, samples))


def parse_start(text: str) -> float:
    """In seconds since the epoch. Raw traces count milliseconds."""
    plain = plain_number(text)
    moment = float(plain) / 1000 if re.fullmatch(_NUMBER, plain) else parse_time(text)
    if moment is None:
        raise ValueError("is not a time such as 2024-05-17 09:30:00 or 1715938200000")
    return moment
