"""The policies that are compared."""

from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Callable

from memoryaware.api.profile import Observation, ProfileStatus
from memoryaware.api.quantity import MI
from memoryaware.sizing.learning import advise_profile, advise_retry, history_of, record
from replay.simulation import Attempt, Policy

_CONTAINER = "main"
_JOB_UID = "replay"


class Doubling:
    """The user's request, doubled after each death."""

    def first_size(self, process: str, requested: int) -> int:
        return requested

    def ended(self, attempt: Attempt) -> None:
        pass

    def retry_size(self, process: str, requested: int, killed: int) -> int:
        return 2 * killed


class LikeVerticalPodAutoscaler:
    """The 90th percentile of past peaks plus 15%. A death counts as a peak a fifth, or 100Mi, above its size."""

    def __init__(self) -> None:
        self._peaks: defaultdict[str, list[int]] = defaultdict(list)

    @staticmethod
    def _bumped(size: int) -> int:
        return max(round(1.2 * size), size + 100 * MI)

    def first_size(self, process: str, requested: int) -> int:
        peaks = self._peaks[process]
        return round(1.15 * peaks[9 * len(peaks) // 10]) if peaks else requested

    def ended(self, attempt: Attempt) -> None:
        insort(self._peaks[attempt.task.process], self._bumped(attempt.size) if attempt.killed else attempt.task.peak)

    def retry_size(self, process: str, requested: int, killed: int) -> int:
        return max(self._bumped(killed), self.first_size(process, requested))


class Profiles:
    """The operator's own code, with one profile a process. `measure` gives the peak that the agent reports."""

    def __init__(self, measure: Callable[[Attempt], int | None]) -> None:
        self._measure = measure
        self._profiles: defaultdict[str, ProfileStatus] = defaultdict(ProfileStatus)
        self._recorded: Counter[str] = Counter()

    def first_size(self, process: str, requested: int) -> int:
        advice = advise_profile(history_of(self._profiles[process], _CONTAINER), requested)
        return advice.limit if advice else requested

    def ended(self, attempt: Attempt) -> None:
        process = attempt.task.process
        observation = Observation(
            index=attempt.position,
            limit=attempt.size,
            killed=attempt.killed,
            peak=self._measure(attempt),
            seconds=round(attempt.task.seconds),
            container=_CONTAINER,
        )
        self._profiles[process] = record(
            self._profiles[process],
            _JOB_UID,
            self._recorded[process],
            [observation],
            {_CONTAINER: attempt.task.requested},
        )
        self._recorded[process] += 1

    def retry_size(self, process: str, requested: int, killed: int) -> int:
        return advise_retry(history_of(self._profiles[process], _CONTAINER), requested, killed, 2 * killed)


def exact_peak(attempt: Attempt) -> int:
    """A killed attempt never shows what it would have needed."""
    return min(attempt.task.peak, attempt.size)


def no_peak(attempt: Attempt) -> None:
    return None


POLICIES: dict[str, Callable[[], Policy]] = {
    "the user's request, doubled": Doubling,
    "like the Vertical Pod Autoscaler": LikeVerticalPodAutoscaler,
    "ours, peaks known": lambda: Profiles(exact_peak),
    "ours, no peaks": lambda: Profiles(no_peak),
}
