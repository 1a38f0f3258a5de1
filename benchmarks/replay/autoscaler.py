"""An untuned imitation of the Vertical Pod Autoscaler, to compare with."""

from bisect import insort
from collections import defaultdict

from memoryaware.api.quantity import MI
from memoryaware.memory.fitting import Amounts
from memoryaware.replay.policies import Attempt, Outcome
from memoryaware.replay.traces import Task


def _bumped(size: int) -> int:
    return max(round(1.2 * size), size + 100 * MI)


class LikeVerticalPodAutoscaler:
    """The 90th percentile of past peaks plus 15%. A death counts as a peak a fifth, or 100Mi, above its size."""

    def __init__(self) -> None:
        self._peaks: defaultdict[str, list[int]] = defaultdict(list)

    def first_size(self, task: Task) -> Amounts:
        peaks = self._peaks[task.process]
        size = round(1.15 * peaks[9 * len(peaks) // 10]) if peaks else task.requested
        return Amounts(size, size)

    def ended(self, attempt: Attempt) -> None:
        peak = attempt.used if attempt.outcome is Outcome.SUCCEEDED else _bumped(attempt.size.limit)
        insort(self._peaks[attempt.task.process], peak)

    def retry_size(self, attempt: Attempt) -> Amounts:
        size = max(_bumped(attempt.size.limit), self.first_size(attempt.task).limit)
        return Amounts(size, size)
