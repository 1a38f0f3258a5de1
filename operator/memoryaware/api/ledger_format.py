"""The ledger as text: "v1:", then base64 of zlib of a JSON header, a newline, and the row numbers.

The row numbers are stored one byte plane after another, lowest first, which compresses far better than whole numbers.
"""

import base64
import json
import zlib
from array import array
from collections.abc import Callable
from typing import Any

import orjson

from memoryaware.api.causes import Cause
from memoryaware.api.ledger import BYTE_OFFSETS, Ledger, State, Task
from memoryaware.api.rules import MAX_TASKS
from memoryaware.api.size import ContainerSize, Role, Size
from memoryaware.api.tally import Tally

_PREFIX = "v1:"
MAX_LEDGER_CHARACTERS = 200 * 1024
_MAX_UNPACKED_BYTES = 64 * 1024 * 1024


class DamagedLedgerError(ValueError):
    pass


def _without_detail_of_successes(task: Task) -> Task:
    return Task(task.state, task.attempt) if task.state is State.SUCCEEDED else task._replace(avoid_node="")


def _without_detail_of_failures(task: Task) -> Task:
    if task.state is not State.FAILED:
        return task
    return Task(task.state, task.attempt, task.size, task.too_small, task.causes[-1:], task.reason)


# What is given up, in this order, by a job whose tasks differ too much for the limit. No outcome or cause of a failed
# task is among it.
_ECONOMIES: tuple[Callable[[Task], Task], ...] = (_without_detail_of_successes, _without_detail_of_failures)


def encode(ledger: Ledger) -> str:
    """The ledger's text. A ledger over the limit is first thinned, in place."""
    text = _encode(ledger)
    for thin in _ECONOMIES:
        if len(text) <= MAX_LEDGER_CHARACTERS:
            break
        for index in range(len(ledger)):
            ledger[index] = thin(ledger[index])
        text = _encode(ledger)
    return text


def _encode(ledger: Ledger) -> str:
    sizes: dict[Size | None, int] = {None: 0}

    def number(size: Size | None) -> int:
        return sizes.setdefault(size, len(sizes))

    rows = [
        task and (task.state, task.attempt, number(task.size), number(task.too_small), *task[4:])
        for task in ledger.rows
    ]
    header = {
        "tasks": len(ledger),
        "tally": orjson.Fragment(ledger.tally.model_dump_json(exclude_defaults=True)),
        "sizes": [size and [[list(each) for each in size.containers], *size[1:]] for size in sizes],
        "rows": rows,
    }
    planes = b"".join(ledger.byte_plane(plane) for plane in range(_planes_for(len(rows))))
    packer = zlib.compressobj(4)
    packed = packer.compress(orjson.dumps(header) + b"\n") + packer.flush(zlib.Z_SYNC_FLUSH)
    return _PREFIX + base64.b64encode(packed + packer.compress(planes) + packer.flush()).decode()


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
        # Not orjson: it would turn byte-seconds beyond 64 bits into floats.
        header = json.loads(head)
        sizes = [size and _read_size(size) for size in header["sizes"]]
        rows = [row and _read_task(row, sizes) for row in header["rows"]]
        row_of = _read_planes(planes, header["tasks"], _planes_for(len(rows)))
        if any(rows[row] is None for row in set(row_of)):
            raise ValueError("a task has no row")
        return Ledger(Tally.model_validate(header["tally"]), rows, row_of)
    except (ValueError, LookupError, TypeError, RecursionError, zlib.error) as error:
        raise DamagedLedgerError("it is damaged") from error


def _read_size(stored: list[Any]) -> Size:
    containers = tuple(
        ContainerSize(str(name), Role(role), int(request), int(limit)) for name, role, request, limit in stored[0]
    )
    return Size(containers, *map(int, stored[1:]))


def _read_task(row: list[Any], sizes: list[Size | None]) -> Task:
    state, attempt, size, too_small, causes, *rest = row
    rest = [tuple(each) if isinstance(each, list) else each for each in rest]
    return Task(State(state), int(attempt), sizes[size], sizes[too_small], tuple(map(Cause, causes)), *rest)


def _read_planes(planes: bytes, tasks: int, count: int) -> "array[int]":
    if not 0 <= tasks <= MAX_TASKS or len(planes) != tasks * count:
        raise ValueError("wrong length")
    row_of = array("I")
    raw = bytearray(tasks * row_of.itemsize)
    for plane in range(count):
        raw[BYTE_OFFSETS[plane] :: row_of.itemsize] = planes[plane * tasks : (plane + 1) * tasks]
    row_of.frombytes(raw)
    return row_of
