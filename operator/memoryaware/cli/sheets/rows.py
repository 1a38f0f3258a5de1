"""A sheet's rows as they stand in the file, and errors that point at one of them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from memoryaware.api.text import clean, count_of
from memoryaware.cli.errors import CliError

# Ten times the tasks that a job can have, to leave room for comments.
MAX_ROWS = 100_000
TOO_MANY_ROWS = f"a sheet may have {MAX_ROWS:,} lines and 10,000 tasks: split it"

# What people call the column that names their tasks.
_HEADING = re.compile(
    r"#?\s*((bio)?sample|task|file|input|item|job|run|subject|patient|library|dataset)s?([ _.-]?(id|name|accession))?"
    r"|#?\s*(name|((feature|otu)[ _-]?)?id|path|url|accession)s?|--(env|input|output)\b.*",
    re.IGNORECASE,
)
_VALUE = re.compile(r"[-+]?[0-9][0-9.,]* ?([kmgt]i?b?)?|\S+\.(gz|f(ast)?q|bam)", re.IGNORECASE)
_PATH = re.compile(r"(\.{0,2}/|\w+://)\S+|\S+/\S+\.\w+", re.IGNORECASE)


class Row(NamedTuple):
    """A row with at least one filled cell."""

    line: int
    """Where it starts, counted from 1."""
    cells: list[str]
    """Without spaces at their ends."""

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def width(self) -> int:
        """Up to its last filled cell."""
        return max((column for column, cell in enumerate(self.cells, 1) if cell), default=0)

    @property
    def is_comment(self) -> bool:
        return self.filled[0].startswith("#")

    @property
    def is_title(self) -> bool:
        """It fills one cell, or it gives a value for a label such as "Date:"."""
        return len(filled := self.filled) == 1 or filled[0].endswith(":")

    @property
    def has_usual_heading(self) -> bool:
        return any(_HEADING.fullmatch(cell) for cell in self.cells if len(cell) < 60)

    @property
    def has_values(self) -> bool:
        """A number, a size, a file's name or a path. Few headers have the first three, and none has a path."""
        return self.has_path or any(_VALUE.fullmatch(cell[:300]) for cell in self.cells)

    @property
    def has_path(self) -> bool:
        return any(_PATH.fullmatch(cell[:300]) for cell in self.cells)


class Sheet(NamedTuple):
    name: str
    rows: list[Row]
    notes: list[str]
    is_grid: bool = False
    """A workbook's rows cannot be too short: the cells that they lack are empty."""

    def error(self, line: int, problem: str, column: int | None = None, heading: str = "") -> CliError:
        """`column` is counted from 0."""
        place = f"{self.name}, line {line}"
        if column is not None:
            place += f", column {column + 1}" + (f" ({clean(heading, 40)})" if heading else "")
        return CliError(f"{place}: {problem}")

    def note(self, what: str, lines: Sequence[int]) -> None:
        if lines:
            listed = ", ".join(map(str, lines[:10])) + ", ..." * (len(lines) > 10)
            self.notes.append(f"{what}: {count_of(len(lines), 'line')} ({listed}).")


def quoted(text: str) -> str:
    return f'"{clean(text, 60)}"'
