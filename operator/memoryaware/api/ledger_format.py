"""The ledger as text: "v1:", then base64 of zlib of a JSON header, a newline, and the row numbers.

The row numbers are stored one byte plane after another, lowest first, which compresses far better than whole numbers.
With named tasks, the header has `amountsOf`, and that container's amounts follow the row numbers. The first release
cannot read such a ledger, and so halts the job instead of running its tasks without their variables.

A later version may add causes, keys in the header, and columns at the end of a row. All of those are kept.
"""

import base64
import json
import zlib
from array import array
from collections.abc import Callable, Sequence
from typing import Any

import orjson

from memoryaware.api.causes import Reason, read_cause
from memoryaware.api.inner import InnerLimit
from memoryaware.api.ledger import BYTE_OFFSETS, Ledger, State, Task
from memoryaware.api.named_ledger import NamedLedger
from memoryaware.api.rules import MAX_TASKS
from memoryaware.api.size import ContainerSize, Role, Size
from memoryaware.api.tally import Tally

_PREFIX = "v1:"
MAX_LEDGER_CHARACTERS = 200 * 1024
# What 100,000 tasks can need if no two are alike. Users can write a ledger into an annotation, and a few kilobytes
# can unpack to millions of empty lists, so the header is measured before it is parsed.
_MAX_UNPACKED_BYTES = 160 * MAX_TASKS
_MAX_LISTS = 6 * MAX_TASKS
_MAX_VALUES = 25 * MAX_TASKS
_HEADER_KEYS = ("tasks", "tally", "sizes", "rows", "amountsOf")
# A row holds a Task's fields in their order, up to `later_columns`. Its sizes are positions in the header's `sizes`.
_COLUMNS = Task._fields.index("later_columns")
_SIZE, _TOO_SMALL, _INNER = map(Task._fields.index, ("size", "too_small", "inner"))


class DamagedLedgerError(ValueError):
    pass


def _without_detail_of_successes(task: Task) -> Task:
    return Task(task.state, task.attempt) if task.state is State.SUCCEEDED else task._replace(avoid_node="")


def _without_detail_of_failures(task: Task) -> Task:
    if task.state is not State.FAILED:
        return task
    return Task(task.state, task.attempt, task.size, task.too_small, task.causes[-1:], task.reason, inner=task.inner)


def _without_outgrown_sizes(task: Task) -> Task:
    """A task that reached its cap needs its size to go on from, if the cap is raised."""
    is_needed = task.state is not State.FAILED or task.reason == Reason.MEMORY_CAP_REACHED
    return task if is_needed else task._replace(too_small=None)


# A ledger that is too large drops these, in order. It never drops an outcome, or the cause of a failed task.
_DETAILS_TO_DROP: tuple[Callable[[Task], Task], ...] = (
    _without_detail_of_successes,
    _without_detail_of_failures,
    _without_outgrown_sizes,
)


def encode(ledger: Ledger) -> str:
    """The ledger's text. A ledger over the limit is first thinned, in place."""
    _thin(ledger, sorted(ledger.touched), _DETAILS_TO_DROP[: ledger.details_dropped])
    text = _encode(ledger)
    while len(text) > MAX_LEDGER_CHARACTERS and ledger.details_dropped < len(_DETAILS_TO_DROP):
        _thin(ledger, range(len(ledger)), [_DETAILS_TO_DROP[ledger.details_dropped]])
        ledger.details_dropped += 1
        ledger.compact()
        text = _encode(ledger)
    return text


def _thin(ledger: Ledger, indexes: Sequence[int], steps: Sequence[Callable[[Task], Task]]) -> None:
    for thin in steps:
        for index in indexes:
            ledger[index] = thin(ledger[index])


def _encode(ledger: Ledger) -> str:
    sizes: dict[Size | None, int] = {None: 0}

    def number(size: Size | None) -> int:
        return sizes.setdefault(size, len(sizes))

    rows = [task and _write_task(task, number(task.size), number(task.too_small)) for task in ledger.rows]
    header = {
        "tasks": len(ledger),
        "tally": orjson.Fragment(ledger.tally.model_dump_json(exclude_defaults=True)),
        "sizes": [size and _write_size(size) for size in sizes],
        "rows": rows,
        **ledger.later_keys,
    }
    planes = b"".join(ledger.byte_plane(plane) for plane in range(_planes_for(len(rows))))
    if isinstance(ledger, NamedLedger):
        header["amountsOf"], planes = ledger.container, planes + ledger.packed_amounts()
    packer = zlib.compressobj(4)
    packed = packer.compress(orjson.dumps(header) + b"\n") + packer.flush(zlib.Z_SYNC_FLUSH)
    return _PREFIX + base64.b64encode(packed + packer.compress(planes) + packer.flush()).decode()


def _write_size(size: Size) -> list[object]:
    containers = [(each.name, each.role.value, each.request, each.limit) for each in size.containers]
    return [containers, size.pod_request, size.pod_limit, size.overhead]


def _write_task(task: Task, size: int, too_small: int) -> list[object]:
    row: list[object] = list(task[:_COLUMNS])
    row[_SIZE], row[_TOO_SMALL] = size, too_small
    row[_INNER] = [each.model_dump(by_alias=True, exclude_defaults=True) for each in task.inner]
    if task.later_columns:
        return [*row, *json.loads(task.later_columns)]
    # An empty `inner` at the end is left out, so that most rows are as 0.2.0 wrote them.
    return row[:_INNER] if row[_INNER:] == [[]] else row


def _planes_for(rows: int) -> int:
    return 1 if rows <= 1 << 8 else 2 if rows <= 1 << 16 else 3


def decode(text: str) -> Ledger:
    if not text.startswith(_PREFIX):
        raise DamagedLedgerError("it is not in a format that this version knows")
    try:
        unpacker = zlib.decompressobj()
        data = unpacker.decompress(base64.b64decode(text[len(_PREFIX) :], validate=True), _MAX_UNPACKED_BYTES)
        if not unpacker.eof:
            raise ValueError("cut short or too large")
        head, _, planes = data.partition(b"\n")
        if head.count(b"[") + head.count(b"{") > _MAX_LISTS or head.count(b",") > _MAX_VALUES:
            raise ValueError("too many values")
        # Not orjson: it would turn byte-seconds beyond 64 bits into floats.
        header = json.loads(head)
        sizes = [size and _read_size(size) for size in header["sizes"]]
        rows = [row and _read_task(row, sizes) for row in header["rows"]]
        end = header["tasks"] * _planes_for(len(rows)) if "amountsOf" in header else len(planes)
        row_of = _read_planes(planes[:end], header["tasks"], _planes_for(len(rows)))
        if any(rows[row] is None for row in set(row_of)):
            raise ValueError("a task has no row")
        tally = Tally.model_validate(header["tally"])
        ledger = (
            NamedLedger(str(header["amountsOf"]), tally, rows, row_of, planes[end:])
            if "amountsOf" in header
            else Ledger(tally, rows, row_of)
        )
        ledger.later_keys = {key: value for key, value in header.items() if key not in _HEADER_KEYS}
        return ledger
    except (ValueError, LookupError, OverflowError, TypeError, RecursionError, zlib.error) as error:
        raise DamagedLedgerError("it is damaged") from error


def _read_size(stored: list[Any]) -> Size:
    containers = tuple(
        ContainerSize(str(name), Role(role), int(request), int(limit)) for name, role, request, limit, *_ in stored[0]
    )
    return Size(containers, *map(int, stored[1:4]))


def _read_task(stored: list[Any], sizes: list[Size | None]) -> Task:
    row = Task(*stored[:_COLUMNS])
    return row._replace(
        state=State(row.state),
        attempt=int(row.attempt),
        size=sizes[stored[_SIZE]],
        too_small=sizes[stored[_TOO_SMALL]],
        causes=tuple(map(read_cause, row.causes)),
        grown=tuple(row.grown),
        inner=tuple(map(InnerLimit.model_validate, row.inner)),
        later_columns=json.dumps(stored[_COLUMNS:]) if len(stored) > _COLUMNS else "",
    )


def _read_planes(planes: bytes, tasks: int, count: int) -> "array[int]":
    if not 0 <= tasks <= MAX_TASKS or len(planes) != tasks * count:
        raise ValueError("wrong length")
    row_of = array("I")
    raw = bytearray(tasks * row_of.itemsize)
    for plane in range(count):
        raw[BYTE_OFFSETS[plane] :: row_of.itemsize] = planes[plane * tasks : (plane + 1) * tasks]
    row_of.frombytes(raw)
    return row_of
