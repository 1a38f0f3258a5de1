"""A trace's lines as records. Nextflow quotes nothing, so a script or a tag may hold separators and line ends."""

import csv
import re
from collections.abc import Iterator
from itertools import pairwise

STATUSES = frozenset({"COMPLETED", "CACHED", "FAILED", "ABORTED", "NEW", "SUBMITTED", "RUNNING"})
_FREE_TEXT = ("script", "env")

Record = tuple[int, list[str]]
"""Its first line, and its cells."""


class TraceError(ValueError):
    """One line that says where the file is wrong."""


def records(lines: list[str], first_line: int, header: list[str], delimiter: str) -> list[Record]:
    """`lines` are those below the header, each with its line end."""
    # A long task's curve is one cell, of more than the 128KiB that the csv module allows by default.
    csv.field_size_limit(max(csv.field_size_limit(), sum(map(len, lines))))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    found, line = [], first_line
    try:
        for cells in reader:
            found.append((line, cells))
            line = first_line + reader.line_num
    except csv.Error as error:
        raise TraceError(f"line {line}: {error}") from None
    free = [at for at, heading in enumerate(header) if heading in _FREE_TEXT]
    if free and any(len(cells) != len(header) for _, cells in found if cells):
        return list(_with_scripts(lines, first_line, header, delimiter, free))
    for line, cells in found:
        if any("\n" in cell for at, cell in enumerate(cells) if at not in free):
            raise TraceError(f"line {line}: a quote joins this row to the next; remove it, or close it on this line")
    return [(line, _with_whole_name(cells, header, delimiter)) for line, cells in found]


def _with_scripts(
    lines: list[str], first_line: int, header: list[str], delimiter: str, free: list[int]
) -> Iterator[Record]:
    """A record's first line is known by the cells ahead of the script, or else its last line by those behind it."""
    ahead, behind = header[: free[0]], header[free[-1] + 1 :]
    by_start = "status" in ahead or ("status" not in behind and len(ahead) >= len(behind))
    starts = {0, len(lines)}
    for position, line in enumerate(lines):
        cells = line.rstrip("\n").split(delimiter)
        if by_start and _fits(cells, ahead):
            starts.add(position)
        elif not by_start and _fits(cells[::-1], behind[::-1]):
            starts.add(position + 1)
        elif by_start and "status" in ahead and len(cells) > len(ahead) and not STATUSES.isdisjoint(cells):
            problem = "this looks like a task, but does not fit the header; a tag may hold the separator"
            raise TraceError(f"line {first_line + position}: {problem}")
    for start, end in pairwise(sorted(starts)):
        cells = "".join(lines[start:end]).rstrip("\n").split(delimiter)
        # Separators beyond the header's are the script's own.
        surplus = max(0, len(cells) - len(header))
        yield first_line + start, [*cells[: free[0] + 1], *cells[free[0] + 1 + surplus :]]


def _fits(cells: list[str], headings: list[str]) -> bool:
    """Nextflow writes - for a missing value, so no cell is empty."""
    return len(cells) > len(headings) and all(
        cell in STATUSES if heading == "status" else cell.strip()
        for heading, cell in zip(headings, cells, strict=False)
    )


def _with_whole_name(cells: list[str], header: list[str], delimiter: str) -> list[str]:
    """A task's name ends with its tag in brackets, as in "FILTER (min:10;max:20)"."""
    surplus = len(cells) - len(header)
    if surplus > 0 and "name" in header:
        at = header.index("name")
        name = delimiter.join(cells[at : at + surplus + 1])
        if re.fullmatch(r"[\w:.-]+ \(.*\)", name):
            return [*cells[:at], name, *cells[at + surplus + 1 :]]
    return cells
