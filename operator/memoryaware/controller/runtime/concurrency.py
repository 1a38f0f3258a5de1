"""Running requests side by side."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

T = TypeVar("T")
IN_FLIGHT = 16
_LEAST_IN_FLIGHT = 3
# A healthy server may take this many times as long as it did at its fastest.
_SLOWDOWN = 3


def in_flight_for(per_second: float, fastest_seconds: float) -> int:
    """Enough requests at once to reach that rate. More would only queue in a busy API server, ahead of any retry."""
    return max(_LEAST_IN_FLIGHT, round(min(per_second * fastest_seconds * _SLOWDOWN, IN_FLIGHT)))


async def each(items: Iterable[T], act: Callable[[T], Awaitable[object]], at_once: int = IN_FLIGHT) -> None:
    """A few at a time, in order. After an error no more are begun, and it is raised once the rest have ended."""
    left = list(items)[::-1]

    async def work() -> None:
        try:
            while left:
                await act(left.pop())
        finally:
            left.clear()

    await all_of(*(work() for _ in range(min(len(left), at_once))))


async def all_of(*steps: Awaitable[object]) -> None:
    """One step's error does not keep the others from their end."""
    if len(steps) == 1:
        await steps[0]
    elif steps:
        for outcome in await asyncio.gather(*steps, return_exceptions=True):
            if isinstance(outcome, BaseException):
                raise outcome
