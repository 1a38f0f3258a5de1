"""Running tasks under a sizing policy, a fixed number at a time."""

import heapq
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple, Protocol

from memoryaware.api.quantity import GI, MI
from replay.traces import Task

FLOOR = 128 * MI
CAP = 128 * GI
IN_FLIGHT = 16
_GIB_HOUR = GI * 3600


class Attempt(NamedTuple):
    position: int
    size: int
    task: Task

    @property
    def killed(self) -> bool:
        return self.size < self.task.peak


class Policy(Protocol):
    """Sees a task's peak only in `ended`."""

    def first_size(self, process: str, requested: int) -> int: ...

    def ended(self, attempt: Attempt) -> None: ...

    def retry_size(self, process: str, requested: int, killed: int) -> int: ...


class Result(NamedTuple):
    tasks: int = 0
    kills: int = 0
    waste: float = 0
    """In GiB·h: what successes left unused, and all that killed attempts held."""
    over_cap: int = 0
    """Tasks that died at the cap."""

    @property
    def kills_per_100(self) -> float:
        return 100 * self.kills / self.tasks if self.tasks else 0


def total(results: Iterable[Result]) -> Result:
    return Result(*map(sum, zip(*results, strict=True)))


def simulate(tasks: Sequence[Task], policy: Policy, in_flight: int = IN_FLIGHT, cap: int = CAP) -> Result:
    """An attempt with less than its task's peak dies at the end of the runtime, and is retried at once."""
    running: list[tuple[float, Attempt]] = []
    waiting = enumerate(tasks)
    now = waste = 0.0
    kills = over_cap = 0

    def start(position: int, size: int, task: Task) -> None:
        heapq.heappush(running, (now + task.seconds, Attempt(position, min(max(size, FLOOR), cap), task)))

    while True:
        for position, task in islice(waiting, in_flight - len(running)):
            start(position, policy.first_size(task.process, task.requested), task)
        if not running:
            return Result(len(tasks), kills, waste / _GIB_HOUR, over_cap)
        now, attempt = heapq.heappop(running)
        task = attempt.task
        policy.ended(attempt)
        waste += (attempt.size if attempt.killed else attempt.size - task.peak) * task.seconds
        kills += attempt.killed
        if attempt.killed and attempt.size >= cap:
            over_cap += 1
        elif attempt.killed:
            size = policy.retry_size(task.process, task.requested, attempt.size)
            start(attempt.position, size, task)
