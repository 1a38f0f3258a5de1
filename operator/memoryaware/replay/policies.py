"""The settings that a replay compares. All but the first call the code that the operator calls."""

import math
from collections import defaultdict
from collections.abc import Callable
from enum import Enum, auto
from functools import partial
from typing import NamedTuple, Protocol

from memoryaware.api.activity import METRICS
from memoryaware.api.causes import Cause, Confidence
from memoryaware.api.profile import History
from memoryaware.api.quantity import MI, TI
from memoryaware.api.size import ContainerSize, Role, Size
from memoryaware.api.spec import Memory, Shrink
from memoryaware.diagnosis import Remedy, Shortage, Verdict
from memoryaware.memory import Lessons, Measured, Sizing, TaskMemory, Work, after_failure, first_size, observe, recall
from memoryaware.memory.fitting import Amounts, parts_of
from memoryaware.memory.history import add_observation
from memoryaware.memory.observations import SAMPLE_EVERY_SECONDS, Sampled, sampled_peaks
from memoryaware.replay.traces import SAMPLE_SECONDS, Task

FLOOR = 128 * MI
# metrics-server shows no container that is younger.
_FIRST_SAMPLE_SECONDS = 10
_CONTAINER = "main"
_PARTS = frozenset([_CONTAINER])
# The default growth. The replay applies its own cap.
_MEMORY = Memory(max=TI)


class Outcome(Enum):
    SUCCEEDED = auto()
    KILLED = auto()
    EVICTED = auto()


class Peaks(Enum):
    """Where a profile gets them."""

    AGENT = auto()
    SAMPLED = auto()
    NONE = auto()


class Attempt(NamedTuple):
    """One that has ended."""

    position: int
    task: Task
    size: Amounts
    outcome: Outcome
    used: int
    """Its peak; its limit if it was killed; its use at that moment if it was evicted."""
    seconds: float


class Policy(Protocol):
    """It may look at a task's process, request and input size, but learns a peak only from an ended attempt."""

    def first_size(self, task: Task) -> Amounts: ...

    def ended(self, attempt: Attempt) -> None: ...

    def retry_size(self, attempt: Attempt) -> Amounts: ...


def bounded(size: Amounts, cap: int) -> Amounts:
    """With the limit between the floor and the cap. A request that equals its limit follows it."""
    limit = min(max(size.limit, FLOOR), cap)
    return Amounts(limit if size.request >= size.limit else min(size.request, limit), limit)


class AsWritten:
    """The user's request, doubled after each death: the usual Nextflow recipe."""

    def first_size(self, task: Task) -> Amounts:
        return Amounts(task.requested, task.requested)

    def ended(self, attempt: Attempt) -> None:
        pass

    def retry_size(self, attempt: Attempt) -> Amounts:
        return Amounts(2 * attempt.size.limit, 2 * attempt.size.limit)


class Profiles:
    """One MemoryProfile for each process."""

    def __init__(self, shrink: Shrink, peaks: Peaks = Peaks.AGENT) -> None:
        self._sizing, self._peaks = Sizing(_MEMORY, shrink, retry_follows=True), peaks
        self._histories: defaultdict[str, History] = defaultdict(History)
        self._retries: dict[int, TaskMemory] = {}

    def first_size(self, task: Task) -> Amounts:
        work = _work(task, 0)
        return parts_of(first_size(work, self._recall(task, work), self._sizing).size)[_CONTAINER]

    def ended(self, attempt: Attempt) -> None:
        task, earlier = attempt.task, self._retries.pop(attempt.position, None)
        work, verdict, growth = _work(task, attempt.position), _verdict(attempt), None
        memory = TaskMemory(work, _size(attempt.size), earlier and earlier.too_small)
        if attempt.outcome is not Outcome.SUCCEEDED:
            growth = after_failure(memory, verdict, self._recall(task, work), self._sizing)
            self._retries[attempt.position] = growth.task
        for seen in observe(memory, verdict, self._figures(attempt), growth):
            self._histories[task.process] = add_observation(self._histories[task.process], seen)

    def retry_size(self, attempt: Attempt) -> Amounts:
        return parts_of(self._retries[attempt.position].current)[_CONTAINER]

    def _figures(self, attempt: Attempt) -> Measured:
        seconds = round(attempt.seconds)
        if self._peaks is Peaks.AGENT:
            return Measured(seconds, {_CONTAINER: attempt.used}, {_CONTAINER: 0})
        peaks = sampled_peaks(sample(attempt), seconds) if self._peaks is Peaks.SAMPLED else {}
        return Measured(seconds, peaks, {}, peaks_from=METRICS)

    def _recall(self, task: Task, work: Work) -> Lessons:
        return recall(work, {_CONTAINER: self._histories[task.process]})


def sample(attempt: Attempt) -> Sampled | None:
    """What the metrics API would have shown. A task with no curve holds its peak, so only its length matters."""
    # The scrapes fall at another moment of each task.
    first = _FIRST_SAMPLE_SECONDS + 7 * attempt.position % SAMPLE_EVERY_SECONDS
    moments, curve = range(first, math.ceil(attempt.seconds), SAMPLE_EVERY_SECONDS), attempt.task.curve
    if not moments:
        return None
    largest = max(curve[each // SAMPLE_SECONDS] for each in moments) * MI if curve else attempt.used
    return Sampled({_CONTAINER: min(largest, attempt.size.limit)}, len(moments) * SAMPLE_EVERY_SECONDS)


def _size(amounts: Amounts) -> Size:
    return Size((ContainerSize(_CONTAINER, Role.MAIN, *amounts),))


def _work(task: Task, position: int) -> Work:
    written = _size(Amounts(task.requested, task.requested))
    return Work(written, _PARTS, _PARTS, has_siblings=True, number=position, input_size=task.input_size)


def _verdict(attempt: Attempt) -> Verdict:
    cause, remedy, used = {
        Outcome.SUCCEEDED: (Cause.COMPLETED, Remedy.NONE, 0),
        Outcome.KILLED: (Cause.OOM_KILLED, Remedy.GROW_LIMIT, 0),
        Outcome.EVICTED: (Cause.EVICTED_FOR_MEMORY, Remedy.RAISE_REQUEST, attempt.used),
    }[attempt.outcome]
    return Verdict(cause, Confidence.CONFIRMED, remedy, "", shortages=(Shortage(_CONTAINER, used),))


POLICIES: dict[str, Callable[[], Policy]] = {
    "as written": AsWritten,
    **{f"shrink: {shrink}": partial(Profiles, shrink) for shrink in Shrink},
    "shrink: None, no agent": partial(Profiles, Shrink.NONE, Peaks.NONE),
    "shrink: Requests, sampled": partial(Profiles, Shrink.REQUESTS, Peaks.SAMPLED),
    "shrink: RequestsAndLimits, no agent": partial(Profiles, Shrink.REQUESTS_AND_LIMITS, Peaks.NONE),
}
