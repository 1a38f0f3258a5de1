"""Recording Events. They are sent in the background, combined when there are many, and dropped if a write fails."""

import asyncio
import logging
import time
from collections import OrderedDict, deque
from collections.abc import Callable
from dataclasses import dataclass

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.events import Event
from memoryaware.api.text import clean
from memoryaware.api.timestamps import format_time
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError, NotLeaderError
from memoryaware.cluster.resources import EVENTS

log = logging.getLogger(__name__)

RecordEvent = Callable[[Json, Event], None]
"""The type of `Recorder.record`."""

SEPARATE_EVENTS_A_REASON = 8
_COMBINE_SECONDS = 5
_MOST_WAITING = 10_000
_MOST_SERIES = 10_000
_SENDERS = 4
# An Event's own name may have 253 characters, with the suffix that makes it unique.
_LONGEST_NAME = 230


@dataclass
class _Series:
    """One object's Events of one reason."""

    about: Json
    latest: Event
    seen: int = 0
    combined_name: str = ""


class Recorder:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._series: OrderedDict[tuple[str, str], _Series] = OrderedDict()
        self._waiting: deque[Json] = deque(maxlen=_MOST_WAITING)
        self._to_combine: dict[tuple[str, str], _Series] = {}
        self._has_work = asyncio.Event()
        self._last_stamp = 0

    def record(self, about: Json, event: Event) -> None:
        """`about` is an object reference, with its namespace."""
        key = about["uid"], event.reason
        series = self._series.setdefault(key, _Series(about, event))
        self._series.move_to_end(key)
        if len(self._series) > _MOST_SERIES:
            self._series.popitem(last=False)
        series.latest, series.seen = event, series.seen + 1
        if series.seen > SEPARATE_EVENTS_A_REASON:
            self._to_combine[key] = series
        else:
            self._waiting.append(self._body(about, event))
            self._has_work.set()

    async def run(self) -> None:
        await asyncio.gather(self._combine_for_ever(), *(self._send_for_ever() for _ in range(_SENDERS)))

    async def flush(self) -> None:
        await self._send_waiting()
        await self._send_combined()

    async def _send_for_ever(self) -> None:
        while True:
            await self._has_work.wait()
            self._has_work.clear()
            await self._send_waiting()

    async def _combine_for_ever(self) -> None:
        while True:
            await asyncio.sleep(_COMBINE_SECONDS)
            await self._send_combined()

    async def _send_waiting(self) -> None:
        while self._waiting:
            try:
                await self._client.create(EVENTS, self._waiting.popleft(), strict=False)
            except (ApiError, NotLeaderError) as error:
                log.debug("an Event was dropped: %s", error)

    async def _send_combined(self) -> None:
        due, self._to_combine = self._to_combine, {}
        for series in due.values():
            body = self._body(
                series.about, series.latest._replace(message=f"(combined; the latest) {series.latest.message}")
            )
            body["count"] = series.seen - SEPARATE_EVENTS_A_REASON
            try:
                if series.combined_name:
                    patch = {field: body[field] for field in ("message", "count", "lastTimestamp")}
                    await self._client.patch(EVENTS, series.about["namespace"], series.combined_name, patch)
                else:
                    series.combined_name = (await self._client.create(EVENTS, body))["metadata"]["name"]
            except (ApiError, NotLeaderError) as error:
                series.combined_name = ""  # it may have expired
                log.debug("an Event was dropped: %s", error)

    def _body(self, about: Json, event: Event) -> Json:
        # Timestamps have whole seconds, so the names keep the order of Events within one.
        stamp = self._last_stamp = max(time.time_ns(), self._last_stamp + 1)
        return event_body(about, event, stamp)


def event_body(about: Json, event: Event, nanoseconds: int | None = None) -> Json:
    stamp = nanoseconds or time.time_ns()
    now = format_time(stamp / 1e9)
    return {
        "metadata": {
            "name": f"{about['name'][:_LONGEST_NAME].rstrip('-.')}.{stamp:x}",
            "namespace": about["namespace"],
        },
        "involvedObject": about,
        "type": "Warning" if event.warning else "Normal",
        "reason": str(event.reason),
        "message": clean(event.message, 1000),
        "source": {"component": "memoryaware"},
        "reportingComponent": names.MANAGED_BY,
        "firstTimestamp": now,
        "lastTimestamp": now,
        "count": 1,
    }
