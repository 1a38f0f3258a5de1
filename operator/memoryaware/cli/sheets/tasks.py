"""A table's rows as `spec.tasks`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memoryaware.api.base import Json
from memoryaware.api.tasks import (
    MAX_NAMED_TASKS,
    MAX_TASK_NAME_LENGTH,
    MAX_TASKS_BYTES,
    MAX_VALUE_LENGTH,
    MAX_VARIABLES,
    stored_bytes,
    variable_problem,
)
from memoryaware.cli.errors import CliError
from memoryaware.cli.sheets.rows import Row, quoted
from memoryaware.cli.sheets.sizes import read_size
from memoryaware.cli.sheets.table import Table

_ADVICE = "rename the column, leave it out with --skip-column, or give --prefix"
# Programs read these, and would take a sheet's value for a setting.
_SETTINGS = ("HOME", "HOSTNAME", "LANG", "LANGUAGE", "LD_LIBRARY_PATH", "PWD", "PYTHONPATH", "SHELL", "TMPDIR", "TZ")
# dsub's headings are its flags, as in "--input VCF".
_DSUB_FLAG = re.compile(r"^--(?:env|label|(?:input|output)(?:-recursive)?)[ =]+", re.IGNORECASE)
_MEMORY_HEADING = re.compile(r"(mem|memory|ram)([\W_].*)?", re.IGNORECASE)
_INPUT_SIZE_HEADING = re.compile(r"((input|file)[\W_]?)?(size|bytes)([\W_].*)?", re.IGNORECASE)


@dataclass(frozen=True)
class Columns:
    """Each is a heading, a variable's name, or a column's number."""

    name_column: str | None = None
    memory_column: str | None = None
    input_size_column: str | None = None
    skip_columns: Sequence[str] = ()
    prefix: str = ""


class SheetTasks(NamedTuple):
    tasks: list[Json]
    variables: list[str]
    notes: list[str]
    memory_column: int | None


def variable_for(heading: str, prefix: str = "") -> str:
    name = re.sub(r"[^A-Z0-9]", "_", (prefix + _DSUB_FLAG.sub("", heading)).upper())
    return f"_{name}" if name[:1].isdigit() else name


def tasks_of(table: Table, columns: Columns) -> SheetTasks:
    if len(table.rows) > MAX_NAMED_TASKS:
        problem = f"this is task {MAX_NAMED_TASKS + 1:,} of {len(table.rows):,}, and the limit is {MAX_NAMED_TASKS:,}"
        raise table.sheet.error(table.rows[MAX_NAMED_TASKS].line, f"{problem}: split the sheet", 0)
    names = _names(table, _find(table, "--name-column", columns.name_column))
    sized = {
        "memory": _find(table, "--memory-column", columns.memory_column),
        "inputSize": _find(table, "--input-size-column", columns.input_size_column),
    }
    variables = _variables(table, columns)
    tasks, total = [], 1
    for row, name in zip(table.rows, names, strict=True):
        task: Json = {"name": name}
        task |= {key: size for key, at in sized.items() if at is not None and (size := _size(table, row, at, key))}
        if variables:
            task["env"] = {variable: _value(table, row, at) for at, variable in variables.items()}
        total += stored_bytes(task) + 1
        if total > MAX_TASKS_BYTES:
            largest = max(variables, key=lambda at: sum(len(each.cells[at]) for each in table.rows), default=0)
            problem = (
                "here the tasks pass the limit of 512KiB: split the sheet, or leave columns out with --skip-column"
            )
            raise _error(table, row, largest, problem)
        tasks.append(task)
    notes = [*table.sheet.notes, *_notes(table, variables, sized)]
    return SheetTasks(tasks, list(variables.values()), notes, sized["memory"])


def _error(table: Table, row: Row, column: int, problem: str) -> CliError:
    if not row.line:
        return CliError(f"--columns: {problem}")
    return table.sheet.error(row.line, problem, column, table.header.cells[column])


def _headings(table: Table) -> list[str]:
    return table.header.cells[: table.header.width or 1]


def _find(table: Table, flag: str, asked: str | None) -> int | None:
    if asked is None:
        return None
    headings = _headings(table)
    if asked in headings:
        return headings.index(asked)
    if variable_for(asked) in (variables := list(map(variable_for, headings))):
        return variables.index(variable_for(asked))
    if re.fullmatch("[0-9]{1,5}", asked) and 1 <= int(asked) <= len(headings):
        return int(asked) - 1
    known = ", ".join(quoted(each) for each in headings[:30] if each)
    has = f"has no column {quoted(asked)}, only: {known}" if known else "is a plain list, with no header"
    raise CliError(f"{flag}: {table.sheet.name} {has}")


def _first_column(table: Table) -> int:
    """The first column of data. It skips empty ones, and the row numbers that pandas and R write with no heading."""
    for at, heading in enumerate(_headings(table)):
        if heading or not all(re.fullmatch("[0-9]*", row.cells[at]) for row in table.rows):
            return at
    return 0


def _variables(table: Table, columns: Columns) -> dict[int, str]:
    """The name of each column's variable, by the column's position."""
    skipped = {_find(table, "--skip-column", each) for each in columns.skip_columns}
    header, first = table.header, _first_column(table)
    found: dict[str, int] = {}
    for at, heading in enumerate(_headings(table)):
        if at in skipped or (not heading and at <= first):
            continue
        if not heading:
            if row := next((each for each in table.rows if each.cells[at]), None):
                raise _error(table, row, at, f"the column has no heading: give it one, or give --skip-column {at + 1}")
            continue
        variable = variable_for(heading, columns.prefix)
        if variable in found:
            other = f"column {found[variable] + 1} ({quoted(header.cells[found[variable]])})"
            problem = (
                f"it gives the variable {variable}, and so does {other}: rename one, or give --skip-column {at + 1}"
            )
            raise _error(table, header, at, problem)
        if variable == "PATH":
            raise _error(table, header, at, f"as the variable PATH, it would hide the image's programs: {_ADVICE}")
        if problem := variable_problem(variable):
            raise _error(table, header, at, f"{variable[:60]} {problem}: {_ADVICE}")
        if len(found) == MAX_VARIABLES:
            raise _error(table, header, at, f"a task may have {MAX_VARIABLES} variables: remove some columns")
        found[variable] = at
    return {at: variable for variable, at in found.items()}


def _names(table: Table, asked: int | None) -> list[str]:
    """From the column that was asked for, or else from as many leading columns as make them differ."""
    headings = _headings(table)
    order = list(range(_first_column(table), len(headings))) if asked is None else [asked]
    # Illumina's sheets may put these ahead of the sample's ID.
    own = next((at for at in order if variable_for(headings[at]) not in ("FCID", "LANE", "SAMPLE_NAME")), None)
    if own is not None and variable_for(headings[own]) == "SAMPLE_ID":
        order.sort(key=lambda at: at != own)
    first, used = order[0], 1
    names = [row.cells[first] for row in table.rows]
    if "" in names:
        raise _error(table, table.rows[names.index("")], first, "the task has no name")
    while len(set(names)) < len(names) and used < len(order):
        parts = (row.cells[order[used]] for row in table.rows)
        names, used = [f"{name}-{part}" if part else name for name, part in zip(names, parts, strict=True)], used + 1
    names, lines = [name.replace("\xa0", " ") for name in names], dict[str, int]()
    for row, name in zip(table.rows, names, strict=True):
        if lines.setdefault(name, row.line) != row.line:
            problem = f"the name {quoted(row.cells[first])} is also on line {lines[name]}"
            hint = ", and no other cell tells them apart" if asked is None else "; --name-column picks another column"
            raise _error(table, row, first, problem + hint * (len(headings) > 1))
    for row, name in zip(table.rows, names, strict=True):
        if len(name) > MAX_TASK_NAME_LENGTH:
            problem = f"the name has {len(name):,} characters, and the limit is {MAX_TASK_NAME_LENGTH}"
            raise _error(table, row, first, problem + ": give --name-column" * (used > 1))
        if hidden := next((each for each in name if not each.isprintable()), None):
            raise _error(
                table, row, first, f"the name {quoted(name)} holds the invisible character U+{ord(hidden):04X}"
            )
    if used > 1:
        joined = ", ".join(quoted(headings[at]) for at in order[:used])
        table.sheet.notes.append(f"Names repeat in the first column, so tasks are named by {joined}.")
    return names


def _size(table: Table, row: Row, at: int, field: str) -> str | None:
    try:
        return read_size(row.cells[at], table.header.cells[at], is_memory=field == "memory")
    except ValueError as error:
        raise _error(table, row, at, str(error)) from error


def _value(table: Table, row: Row, at: int) -> str:
    value = row.cells[at]
    if len(value) > MAX_VALUE_LENGTH:
        raise _error(table, row, at, f"the cell has {len(value):,} characters, and the limit is {MAX_VALUE_LENGTH:,}")
    return value


def _notes(table: Table, variables: dict[int, str], sized: dict[str, int | None]) -> list[str]:
    notes = [
        f"The column {quoted(table.header.cells[at])} sets {variable}, which programs read as a setting: {_ADVICE}."
        for at, variable in variables.items()
        if variable in _SETTINGS
    ]
    if any(heading.startswith(("--input", "--output")) for heading in _headings(table)):
        notes.append("Unlike dsub, this copies no files: --input and --output columns only set variables.")
    for field, flag, pattern in (
        ("memory", "--memory-column", _MEMORY_HEADING),
        ("inputSize", "--input-size-column", _INPUT_SIZE_HEADING),
    ):
        heading = next(filter(pattern.fullmatch, _headings(table)), None)
        if heading and sized[field] is None:
            notes.append(f"The column {quoted(heading)} sizes no task. If it should, give {flag} {quoted(heading)}.")
    return notes
