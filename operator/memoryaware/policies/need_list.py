"""A workload's tasks that ran short. The latest are plain to read, and thousands more are compressed."""

import base64
import zlib
from collections.abc import Mapping
from functools import lru_cache

from pydantic import ValidationError

from memoryaware.api.policy_record import MAX_NEEDS, MAX_OLDER_NEEDS, MAX_OLDER_NEEDS_LENGTH, PolicyRecord, TaskNeed
from memoryaware.policies.needs import KEPT_SECONDS

_PREFIX = "v1:"
_MAX_UNPACKED_BYTES = 8 << 20


def find_need(record: PolicyRecord, task: str) -> TaskNeed | None:
    latest = next((each for each in record.needs if each.task == task), None)
    return latest or _parse(_rows(record.older_needs).get(task))


class NeedList:
    """A record's needs while a batch of outcomes is added."""

    def __init__(self, record: PolicyRecord, now: float) -> None:
        self._latest = {each.task: each for each in record.needs if now - each.at < KEPT_SECONDS}
        rows = _rows(record.older_needs)
        self._older = {task: row for task, row in rows.items() if now - int(row.split(" ", 2)[1]) < KEPT_SECONDS}
        self._record = record

    def get(self, task: str) -> TaskNeed | None:
        return self._latest.get(task) or _parse(self._older.get(task))

    def put(self, need: TaskNeed) -> None:
        self._older.pop(need.task, None)
        self._latest.pop(need.task, None)
        self._latest[need.task] = need
        if len(self._latest) > MAX_NEEDS:
            finished = (task for task, each in self._latest.items() if not each.unfinished)
            oldest = self._latest.pop(next(finished, next(iter(self._latest))))
            if oldest.unfinished:
                self._older[oldest.task] = _row(oldest)

    def to_fields(self) -> dict[str, object]:
        before = self._record.older_needs
        older = before if self._older == _rows(before) else _pack(list(self._older.values())[-MAX_OLDER_NEEDS:])
        return {"needs": tuple(self._latest.values()), "older_needs": older}


def _row(need: TaskNeed) -> str:
    """The task and the time come first, so that a row is found and expires without being parsed."""
    rest = need.model_dump_json(by_alias=True, exclude={"task", "item", "at"}, exclude_defaults=True)
    return f"{need.task} {need.at} {rest}"


def _parse(row: str | None) -> TaskNeed | None:
    if row is None:
        return None
    task, at, rest = row.split(" ", 2)
    try:
        return TaskNeed.model_validate_json(f'{{"task":"{task}","at":{at},{rest[1:]}')
    except ValidationError:
        return None


def _pack(rows: list[str]) -> str | None:
    while rows:
        data = "\n".join(rows).encode()
        text = _PREFIX + base64.b64encode(zlib.compress(data, 4)).decode()
        if len(text) <= MAX_OLDER_NEEDS_LENGTH and len(data) <= _MAX_UNPACKED_BYTES:
            return text
        rows = rows[len(rows) // 8 + 1 :]
    return None


@lru_cache(maxsize=4)
def _rows(text: str | None) -> Mapping[str, str]:
    """By task. Text that cannot be read counts as empty: those retries then start as their siblings do."""
    try:
        packed = base64.b64decode((text or "").removeprefix(_PREFIX), validate=True)
        rows = zlib.decompressobj().decompress(packed, _MAX_UNPACKED_BYTES).decode().split("\n")
    except (ValueError, zlib.error):
        return {}
    split = ((row, row.split(" ", 2)) for row in rows)
    return {parts[0]: row for row, parts in split if len(parts) == 3 and parts[1].isdecimal() and len(parts[1]) < 20}
