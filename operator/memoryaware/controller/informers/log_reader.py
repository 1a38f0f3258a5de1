"""The ends of failed containers' logs, read in the background so that no worker waits for a kubelet."""

import asyncio
import logging
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakValueDictionary

from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.limiter import Limiter
from memoryaware.cluster.pod_logs import read_log_tail
from memoryaware.diagnosis import LogRequest
from memoryaware.diagnosis.log_tail import MAX_LOG
from memoryaware.diagnosis.wants import WantedLogs

# Searching costs CPU by the byte, up to the most that is searched. So a long log counts as several reads.
READS_A_SECOND = 50
CHARACTERS_A_READ, MOST_READS_A_LOG = 2048, 16
# Reads in flight. One owner's burst, or a kubelet that hangs, leaves room for the others.
PER_OWNER, PER_NAMESPACE, IN_ALL = 4, 8, 24
MOST_WAITING = 10_000
MOST_KEPT_CHARACTERS = 16 << 20
KEPT_SECONDS = 120
# A healthy kubelet answers well within this.
_QUICK_SECONDS = 0.2

log = logging.getLogger(__name__)


class _Run(NamedTuple):
    pod_uid: str
    container: str
    run_id: str


class _Kept(NamedTuple):
    at: float
    text: str | None
    """None if it could not be read."""


class LogReader:
    def __init__(self, client: Client, clock: Callable[[], float]) -> None:
        self._client, self._clock = client, clock
        self._pace, self._in_all = Limiter(READS_A_SECOND), asyncio.Semaphore(IN_ALL)
        self._lanes: WeakValueDictionary[tuple[str, ...], asyncio.Semaphore] = WeakValueDictionary()
        self._reading: dict[_Run, asyncio.Future[None]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._kept: OrderedDict[_Run, _Kept] = OrderedDict()
        self._kept_characters = 0
        self._has_warned = False

    async def read(self, namespace: str, wanted: WantedLogs) -> dict[str, str] | None:
        """As `known`, after a moment for reads that can begin at once. On None, ask again later."""
        is_first = not any(_run(wanted, each) in self._reading for each in wanted.containers)
        is_quick = is_first and len(self._reading) < PER_OWNER
        if (reading := self.start(namespace, wanted)) and is_quick:
            await asyncio.wait(reading, timeout=_QUICK_SECONDS)
        return self.known(wanted)

    def known(self, wanted: WantedLogs) -> dict[str, str] | None:
        """By container, without those that could not be read. None while one is still to come."""
        kept = {each.container: self._kept.get(_run(wanted, each)) for each in wanted.containers}
        if None in kept.values():
            return None
        return {name: each.text for name, each in kept.items() if each and each.text is not None}

    def start(self, namespace: str, wanted: WantedLogs) -> list[asyncio.Future[None]]:
        """Each run of a container is read once. Returns the reads that have yet to end."""
        self._forget_old()
        runs = {_run(wanted, each): each for each in wanted.containers}
        for run, request in runs.items():
            if run not in self._kept and run not in self._reading and len(self._reading) < MOST_WAITING:
                self._reading[run] = asyncio.get_running_loop().create_future()
                task = asyncio.create_task(self._read_in_turn(namespace, wanted, request))
                self._tasks.add(task)
                task.add_done_callback(self._tasks.discard)
        return [self._reading[run] for run in runs if run in self._reading]

    async def _read_in_turn(self, namespace: str, wanted: WantedLogs, request: LogRequest) -> None:
        of_owner = self._lanes.setdefault((namespace, wanted.owner), asyncio.Semaphore(PER_OWNER))
        of_namespace = self._lanes.setdefault((namespace,), asyncio.Semaphore(PER_NAMESPACE))
        async with of_owner, of_namespace, self._in_all:
            text = None
            try:
                await self._pace.acquire(urgent=True)
                text = await self._read(namespace, wanted.pod, request)
            finally:
                self._keep(_run(wanted, request), text)
            for _ in range(min(len(text or "") // CHARACTERS_A_READ, MOST_READS_A_LOG - 1)):
                await self._pace.acquire(urgent=False)

    async def _read(self, namespace: str, pod: str, request: LogRequest) -> str | None:
        # A single read races the pod's deletion. A burst of them gives way to the requests that run jobs.
        client = replace(self._client, urgent=len(self._reading) <= IN_ALL)
        try:
            return (await read_log_tail(client, namespace, pod, request.container, request.previous))[-MAX_LOG:]
        except ApiError as error:
            if error.status == 403 and not self._has_warned:
                self._has_warned = True
                log.warning("the operator may not get pods/log in %s: grant it, or pass --no-read-logs", namespace)
            return None

    def _keep(self, run: _Run, text: str | None) -> None:
        self._kept[run] = _Kept(self._clock(), text)
        self._kept_characters += len(text or "")
        self._forget_old()
        if not (reading := self._reading.pop(run)).cancelled():
            reading.set_result(None)

    def _forget_old(self) -> None:
        while self._kept:
            oldest = next(iter(self._kept.values()))
            if self._kept_characters <= MOST_KEPT_CHARACTERS and self._clock() < oldest.at + KEPT_SECONDS:
                break
            self._kept.popitem(last=False)
            self._kept_characters -= len(oldest.text or "")


def _run(wanted: WantedLogs, request: LogRequest) -> _Run:
    return _Run(wanted.uid, request.container, request.run_id)
