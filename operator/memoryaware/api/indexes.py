"""Sets of task indexes, written as Job writes them: "3,7,10-12"."""

import re
from collections.abc import Iterable, Iterator

_PART = re.compile(r"(\d{1,9})(?:-(\d{1,9}))?", re.ASCII)
_RUN = re.compile(rb"[^\x00]+")
CUT_MARK = "..."


def parse_ranges(text: str, below: int) -> list[range]:
    """Raises ValueError, naming the part that is wrong."""
    ranges = []
    for part in text.split(","):
        match = _PART.fullmatch(part.strip())
        if match is None:
            raise ValueError(f'"{part[:20]}" is not an index or a range such as 10-12')
        first, last = int(match[1]), int(match[2] or match[1])
        if first > last:
            raise ValueError(f"the range {part} runs backwards")
        if last >= below:
            raise ValueError(f"{last} is not a task of this job, whose indexes are below {below}")
        ranges.append(range(first, last + 1))
    return ranges


def mask_of(ranges: Iterable[range], length: int) -> bytearray:
    """One byte an index: 1 inside the ranges, else 0."""
    mask = bytearray(length)
    reached = 0
    for each in sorted(ranges, key=lambda each: each.start):
        start = max(each.start, reached)
        if start < each.stop:
            mask[start : each.stop] = b"\x01" * (each.stop - start)
            reached = each.stop
    return mask


def runs_in(mask: bytes | bytearray) -> Iterator[range]:
    return (range(*match.span()) for match in _RUN.finditer(mask))


def format_ranges(ranges: Iterable[range], limit: int | None = None) -> str:
    """Past `limit` characters the list is cut, and ends in "..."."""
    parts: list[str] = []
    length = 0
    for each in ranges:
        first, last = each[0], each[-1]
        part = str(first) if first == last else f"{first}{',' if last == first + 1 else '-'}{last}"
        length += len(part) + 1
        if limit is not None and length > limit:
            parts.append(CUT_MARK)
            break
        parts.append(part)
    return ",".join(parts)
