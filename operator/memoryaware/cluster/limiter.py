"""A limit on requests a second, under which urgent requests go first."""

import asyncio
import time
from collections import deque

_LONGEST_PAUSE_SECONDS = 30


class Limiter:
    """A token bucket that holds one second's worth."""

    def __init__(self, per_second: float) -> None:
        self.per_second = per_second
        self._burst = self._tokens = max(1.0, per_second)
        self._filled_at = time.monotonic()
        self._urgent: deque[asyncio.Future[None]] = deque()
        self._bulk: deque[asyncio.Future[None]] = deque()
        self._timer: asyncio.TimerHandle | None = None

    async def acquire(self, urgent: bool) -> None:
        self._refill()
        if self._tokens >= 1 and not self._urgent and (urgent or not self._bulk):
            self._tokens -= 1
            return
        turn = asyncio.get_running_loop().create_future()
        (self._urgent if urgent else self._bulk).append(turn)
        self._schedule()
        await turn

    def pause(self, seconds: float) -> None:
        """Send nothing for this long, as a Retry-After header asks."""
        self._refill()
        self._tokens = min(self._tokens, -min(seconds, _LONGEST_PAUSE_SECONDS) * self.per_second)

    def _refill(self) -> None:
        now = time.monotonic()
        self._tokens = min(self._burst, self._tokens + (now - self._filled_at) * self.per_second)
        self._filled_at = now

    def _schedule(self) -> None:
        if self._timer is None and (self._urgent or self._bulk):
            delay = max(0.001, (1 - self._tokens) / self.per_second)
            self._timer = asyncio.get_running_loop().call_later(delay, self._hand_out)

    def _hand_out(self) -> None:
        self._timer = None
        self._refill()
        while self._tokens >= 1 and (waiting := self._urgent or self._bulk):
            turn = waiting.popleft()
            if not turn.done():
                self._tokens -= 1
                turn.set_result(None)
        self._schedule()
