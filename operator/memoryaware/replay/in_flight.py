"""A replay with a fixed number of tasks in flight, and memory enough for all of them."""

import heapq
from collections.abc import Sequence
from itertools import islice

from memoryaware.memory.fitting import Amounts
from memoryaware.replay.policies import Attempt, Outcome, Policy, bounded
from memoryaware.replay.results import BYTE_SECONDS_PER_GIB_HOUR, Result
from memoryaware.replay.traces import Task


def replay_in_flight(tasks: Sequence[Task], policy: Policy, in_flight: int, cap: int) -> Result:
    """An attempt whose limit is below its task's peak dies at the end of the runtime, and is retried at once."""
    running: list[tuple[float, int, Amounts]] = []
    waiting = enumerate(tasks)
    now = waste = 0.0
    kills = over_cap = 0

    def start(position: int, size: Amounts) -> None:
        heapq.heappush(running, (now + tasks[position].seconds, position, bounded(size, cap)))

    while True:
        for position, task in islice(waiting, in_flight - len(running)):
            start(position, policy.first_size(task))
        if not running:
            return Result(len(tasks), kills, waste / BYTE_SECONDS_PER_GIB_HOUR, now / 3600, over_cap)
        now, position, size = heapq.heappop(running)
        task = tasks[position]
        outcome = Outcome.KILLED if size.limit < task.peak else Outcome.SUCCEEDED
        attempt = Attempt(position, task, size, outcome, min(task.peak, size.limit), task.seconds)
        policy.ended(attempt)
        if outcome is Outcome.SUCCEEDED:
            waste += max(0, size.request - task.peak) * task.seconds
            continue
        waste += size.limit * task.seconds
        kills += 1
        if size.limit >= cap:
            over_cap += 1
        else:
            start(position, policy.retry_size(attempt))
