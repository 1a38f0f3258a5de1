"""Reading tasks from a Nextflow trace file, or from a plain table of requests, peaks and runtimes."""

import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

from memoryaware.api.quantity import KI, MI
from memoryaware.replay.records import STATUSES, TraceError, records
from memoryaware.replay.units import NOT_GIVEN, parse_count, parse_curve, parse_duration, parse_size, parse_start

SAMPLE_SECONDS = 2
INPUT_SIZE_COLUMN = "input_bytes"

_CURVE_COLUMN = "mib_every_2_s"
_SUCCESSFUL = frozenset({"COMPLETED", "CACHED"})
_LINES_BEFORE_HEADER = 20
_NO_UNIT = "is too small, since a number with no unit means bytes: write the unit, as in 16 GB"
# The names that each column goes by, the preferred one first.
_NEEDED = {
    "process": ("process", "name"),
    "peak": ("peak_bytes", "peak_rss", _CURVE_COLUMN),
    "runtime": ("runtime_seconds", "realtime", "duration", _CURVE_COLUMN),
}
_OPTIONAL = {
    "requested": ("requested_bytes", "memory"),
    "status": ("status",),
    "start": ("start", "submit"),
    "name": ("name",),
    "tag": ("tag",),
    "attempt": ("attempt",),
    "curve": (_CURVE_COLUMN,),
    "cpus": ("cpus",),
}


T = TypeVar("T")


class Task(NamedTuple):
    process: str
    requested: int
    """0 in a trace that has no requests at all."""
    peak: int
    seconds: float
    input_size: int | None = None
    curve: tuple[int, ...] = ()
    """Its use in Mi, every `SAMPLE_SECONDS`. Most traces have only the peak."""
    cpus: float | None = None
    """The cores that it asked for."""


class Trace(NamedTuple):
    tasks: list[Task]
    """In the order they started."""
    skipped: Counter[str]
    """How many rows were left out, by reason."""


class _Row:
    def __init__(self, line: int, cells: list[str], header: list[str], columns: dict[str, int]) -> None:
        self.line, self.cells, self.header, self.columns = line, cells, header, columns

    def text(self, column: str) -> str:
        return self.cells[self.columns[column]] if column in self.columns else ""

    @property
    def task_name(self) -> str:
        """The same in each of a task's attempts. Empty if the trace does not tell tasks apart."""
        tag = self.text("tag")
        return self.text("name") or ("" if tag.lower() in NOT_GIVEN else f"{self.text('process')} ({tag})")

    def heading(self, column: str) -> str:
        return self.header[self.columns[column]]

    def error(self, column: str, problem: str) -> TraceError:
        return TraceError(f"line {self.line}, column {self.heading(column)}: {self.text(column)[:40]!r} {problem}")

    def number(self, column: str, parse: Callable[[str], T]) -> T | None:
        if self.text(column).lower() in NOT_GIVEN:
            return None
        try:
            return parse(self.text(column))
        except ValueError as error:
            raise self.error(column, str(error)) from None


def parse_trace(text: str, input_size_column: str | None = None, *, input_sizes: bool = True) -> Trace:
    """`input_size_column` must exist if it is given. Otherwise `INPUT_SIZE_COLUMN` is used, if it is there."""
    started: list[tuple[float | None, Task]] = []
    skipped: Counter[str] = Counter()
    rows = list(_rows(text, input_size_column))
    first_requests = _first_requests(rows)
    has_requests = any(row.text("requested").lower() not in NOT_GIVEN for row in rows)
    for row in rows:
        task = _task(row, first_requests, input_sizes)
        if has_requests and isinstance(task, Task) and not task.requested:
            task = "without a memory request"
        if isinstance(task, str):
            skipped[task] += 1
        elif task.process.lower() == "total" and task.peak == sum(each.peak for _, each in started):
            skipped["of totals"] += 1
        else:
            started.append((row.number("start", parse_start), task))
    if not started:
        reasons = ", ".join(f"{count} {reason}" for reason, count in skipped.items())
        raise TraceError(f"no usable task ({reasons or 'nothing follows the header'})")
    # Nextflow writes a row when its task ends. A task without a start time stays behind the row before it.
    keys: list[float] = []
    for start, _ in started:
        keys.append(start if start is not None else keys[-1] if keys else 0)
    return Trace([started[position][1] for position in sorted(range(len(keys)), key=keys.__getitem__)], skipped)


def _first_requests(rows: list[_Row]) -> dict[str, float | None]:
    """What retried tasks asked for at first: their later rows hold sizes that the workflow had already raised."""
    failed = (row for row in reversed(rows) if row.task_name and row.text("status").upper() == "FAILED")
    return {
        row.task_name: row.number("requested", parse_size)
        for row in failed
        if row.number("attempt", parse_count) in (1, None)
    }


def _task(row: _Row, first_requests: dict[str, float | None], input_sizes: bool) -> Task | str:
    """The row's task, or the reason to leave it out."""
    status = row.text("status").upper()
    if status in STATUSES - _SUCCESSFUL:
        return "that did not succeed"
    if "status" in row.columns and status not in _SUCCESSFUL:
        raise row.error("status", "is not a Nextflow status such as COMPLETED, CACHED or FAILED")
    process = row.text("process")
    if not process:
        raise row.error("process", "names no process")
    if row.heading("process") == "name":
        process = process.partition(" (")[0]
    requested = row.number("requested", parse_size)
    input_size = row.number("input", parse_size) if input_sizes else None
    curve = row.number("curve", parse_curve) or ()
    peak, seconds = (max(curve) * MI, len(curve) * SAMPLE_SECONDS) if curve else _peak_and_runtime(row)
    if row.number("attempt", parse_count) != 1:
        requested = first_requests.get(row.task_name) or requested
    # Someone who writes a table by hand may mean GB.
    if requested and requested < MI:
        raise row.error("requested", _NO_UNIT)
    if peak and peak < KI:
        raise row.error("peak", _NO_UNIT)
    if peak is None or seconds is None:
        return "without a peak or a runtime"
    input_bytes, cpus = None if input_size is None else round(input_size), row.number("cpus", parse_count)
    return Task(process, round(requested or 0), round(peak), seconds, input_bytes, curve, cpus)


def _peak_and_runtime(row: _Row) -> tuple[float | None, float | None]:
    if _CURVE_COLUMN in (row.heading("peak"), row.heading("runtime")):
        return None, None
    bare_unit = 1 if row.heading("runtime") == "runtime_seconds" else 0.001
    # Nextflow's raw traces count milliseconds, and give no size a unit.
    if (
        bare_unit < 1
        and row.text("peak").endswith(("B", "i"))
        and re.fullmatch(r"[0-9.]*[1-9][0-9.]*", row.text("runtime")[:30])
    ):
        raise row.error("runtime", "has no unit: write it as in 90s, or name the column runtime_seconds")
    return row.number("peak", parse_size), row.number("runtime", lambda text: parse_duration(text, bare_unit))


def _rows(text: str, input_size_column: str | None) -> Iterator[_Row]:
    lines = io.StringIO(text.replace("\ufeff", "")).readlines()
    position, delimiter, header = _find_header(lines)
    columns = _columns(
        header, _NEEDED | _OPTIONAL | {"input": tuple(_headings([input_size_column or INPUT_SIZE_COLUMN]))}
    )
    for column, names in _NEEDED.items():
        if column not in columns:
            raise TraceError(
                f"line {position + 1}: no column {' or '.join(names[:2])}; in Nextflow, add it to trace.fields"
            )
    if input_size_column and "input" not in columns:
        raise TraceError(f"line {position + 1}: no column {input_size_column[:40]!r} for the input sizes")
    for line, raw in records(lines[position + 1 :], position + 2, header, delimiter):
        cells = [" ".join(cell.split()) for cell in raw]
        if not any(cells) or cells[0].startswith("#") or _headings(cells) == header:
            continue
        if len(cells) <= max(columns.values()):
            raise TraceError(f"line {line}, column {header[len(cells)]}: the row ends before it")
        if any(cells[len(header) :]):
            raise TraceError(
                f"line {line}, column {len(header) + 1}: the header has only {len(header)} columns; "
                "if a tag holds the separator, which Nextflow does not quote, leave trace.sep at a tab"
            )
        yield _Row(line, cells, header, columns)


def _find_header(lines: list[str]) -> tuple[int, str, list[str]]:
    """The line near the top, and the delimiter, that give the most of the needed columns."""
    options = [
        (position, delimiter, _headings(line.split(delimiter)))
        for position, line in enumerate(lines[:_LINES_BEFORE_HEADER])
        for delimiter in "\t,;|"
    ]
    best = max(options, key=lambda option: len(_columns(option[2], _NEEDED)), default=None)
    if best is None or not _columns(best[2], _NEEDED):
        raise TraceError("line 1: no header with the columns process, memory, peak_rss and realtime")
    return best


def _headings(cells: list[str]) -> list[str]:
    return [re.sub(r"[\s-]+", "_", cell.strip().strip('"').strip().lower()) for cell in cells]


def _columns(header: list[str], wanted: dict[str, tuple[str, ...]]) -> dict[str, int]:
    found = {column: [header.index(name) for name in names if name in header] for column, names in wanted.items()}
    return {column: positions[0] for column, positions in found.items() if positions}
