"""Histories and small workloads for the learning tests. Sizes are in Mi unless they go into the product."""

from collections.abc import Iterable, Sequence

from hypothesis import strategies as st

from memoryaware.api.profile import History, Observation
from memoryaware.api.quantity import MI
from memoryaware.sizing.learning import advise_sibling, observe
from replay.simulation import Attempt
from replay.traces import Task


def success(limit: int, peak: int | None = None, index: int = 0, seconds: int = 3600) -> Observation:
    return Observation(index=index, limit=limit * MI, peak=peak and peak * MI, seconds=seconds, container="main")


def death(limit: int, index: int = 0) -> Observation:
    return Observation(index=index, limit=limit * MI, killed=True, seconds=3600, container="main")


def history_after(observations: Iterable[Observation], job_uid: str | None = None) -> History:
    history = History()
    for observation in observations:
        history = observe(history, observation, job_uid)
    return history


def tasks(needs: Sequence[int], written: int) -> list[Task]:
    return [Task("main", written * MI, need * MI, 3600) for need in needs]


class Siblings:
    """A replay policy for one job without a profile."""

    def __init__(self, peaks: bool = False) -> None:
        self.peaks = peaks
        self.history = History()
        self.first_sizes: list[int] = []

    def first_size(self, process: str, requested: int) -> int:
        advice = advise_sibling(self.history, requested)
        size = advice.limit if advice else requested
        self.first_sizes.append(size // MI)
        return size

    def ended(self, attempt: Attempt) -> None:
        peak = min(attempt.task.peak, attempt.size) if self.peaks else None
        seen = Observation(index=attempt.position, limit=attempt.size, killed=attempt.killed, peak=peak, container="c")
        self.history = observe(self.history, seen)

    def retry_size(self, process: str, requested: int, killed: int) -> int:
        return 2 * killed


SIZES = st.sampled_from([256 * MI, 1024 * MI, 4096 * MI]) | st.integers(1, 1 << 62)
OBSERVATIONS = st.builds(
    Observation,
    index=st.integers(0, 20),
    limit=SIZES | st.just(0),
    killed=st.booleans(),
    peak=st.none() | st.just(0) | SIZES,
    seconds=st.integers(-5, 10**10),
    container=st.sampled_from(["main", "sidecar"]),
)
# Repeating a short pattern reaches the bounds of a history at a fraction of the cost of drawing that many.
LONG_STORIES = st.builds(
    lambda pattern, times, ending: pattern * times + ending,
    st.lists(OBSERVATIONS, max_size=6),
    st.integers(1, 40),
    st.lists(OBSERVATIONS, max_size=6),
)
