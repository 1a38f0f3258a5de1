"""Keys to reconcile: each by one worker at a time, the urgent first, and with backoff after an error."""

import asyncio
import math
import random
from collections.abc import Awaitable, Callable

_FIRST_BACKOFF_SECONDS = 0.05
_LONGEST_BACKOFF_SECONDS = 15
_WORKERS = 16
# These take only urgent keys, so that a retry never waits for a worker that is busy with bulk work.
_URGENT_WORKERS = 8


class WorkQueue:
    def __init__(self) -> None:
        # Ordered sets.
        self._urgent: dict[str, None] = {}
        self._ready: dict[str, None] = {}
        self._timers: dict[str, tuple[float, asyncio.TimerHandle]] = {}
        self._running: dict[str, float] = {}
        """With the time by which each was asked for again."""
        self._failures: dict[str, int] = {}
        self._has_work = asyncio.Event()

    def __len__(self) -> int:
        return len(self._urgent) + len(self._ready)

    def add(self, key: str, delay: float) -> None:
        """Reconcile it in `delay` seconds at the latest. Exactly 0 is urgent."""
        loop = asyncio.get_running_loop()
        due = loop.time() + delay if delay else 0
        if key in self._running:
            self._running[key] = min(self._running[key], due)
        elif key in self._failures or key in self._urgent:
            return
        elif not delay:
            self._make_ready(key, self._urgent)
        elif key not in self._ready and (key not in self._timers or due < self._timers[key][0]):
            self._wait(key, delay)

    def _wait(self, key: str, delay: float) -> None:
        self._cancel_timer(key)
        loop = asyncio.get_running_loop()
        self._timers[key] = loop.time() + delay, loop.call_later(delay, self._make_ready, key, self._ready)

    def _cancel_timer(self, key: str) -> None:
        if key in self._timers:
            self._timers.pop(key)[1].cancel()

    def _make_ready(self, key: str, lane: dict[str, None]) -> None:
        self._cancel_timer(key)
        self._ready.pop(key, None)
        lane[key] = None
        self._has_work.set()

    async def run(
        self, reconcile: Callable[[str], Awaitable[float]], on_error: Callable[[str, Exception], None]
    ) -> None:
        """`reconcile` returns the seconds until it is due again, or infinity."""
        running: set[asyncio.Task[None]] = set()

        def finished(task: asyncio.Task[None]) -> None:
            running.remove(task)
            self._has_work.set()

        async with asyncio.TaskGroup() as group:
            while True:
                await self._has_work.wait()
                self._has_work.clear()
                for lane, most in ((self._urgent, _WORKERS + _URGENT_WORKERS), (self._ready, _WORKERS)):
                    while lane and len(running) < most:
                        key = next(iter(lane))
                        del lane[key]
                        self._running[key] = math.inf
                        task = group.create_task(self._work(key, reconcile, on_error))
                        running.add(task)
                        task.add_done_callback(finished)

    async def _work(
        self, key: str, reconcile: Callable[[str], Awaitable[float]], on_error: Callable[[str, Exception], None]
    ) -> None:
        try:
            delay = await reconcile(key)
        except Exception as error:  # one job's trouble must not end the others
            on_error(key, error)
            del self._running[key]
            failures = self._failures[key] = self._failures.get(key, 0) + 1
            backoff = min(_FIRST_BACKOFF_SECONDS * 2 ** min(failures - 1, 20), _LONGEST_BACKOFF_SECONDS)
            self._wait(key, backoff * random.uniform(0.75, 1))
            return
        self._failures.pop(key, None)
        asked_by = self._running.pop(key)
        delay = min(delay, asked_by - asyncio.get_running_loop().time())
        if not asked_by:
            self.add(key, 0)
        elif delay <= 0:
            self._make_ready(key, self._ready)
        elif delay < math.inf:
            self._wait(key, delay)
