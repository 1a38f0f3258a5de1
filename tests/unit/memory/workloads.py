"""Histories and small workloads for the learning tests. Sizes are in Mi unless they go into the product."""

from collections.abc import Iterable, Sequence

from hypothesis import strategies as st

from memoryaware.api.causes import Cause, Confidence
from memoryaware.api.profile import History, Observation
from memoryaware.api.quantity import GI, MI, TI
from memoryaware.api.size import ContainerSize, Role, Size
from memoryaware.api.spec import Memory, Shrink
from memoryaware.diagnosis import Remedy, Verdict
from memoryaware.memory import Sizing, Work, first_size, recall
from memoryaware.memory.ceilings import NamespaceRules
from memoryaware.memory.history import add_observation
from memoryaware.replay.in_flight import replay_in_flight
from memoryaware.replay.policies import Peaks, Profiles
from memoryaware.replay.traces import Task

KILL = Verdict(Cause.OOM_KILLED, Confidence.CONFIRMED, Remedy.GROW_LIMIT, "", container="main")


def size(limit, request=None):
    return Size((ContainerSize("main", Role.MAIN, (limit if request is None else request) * MI, limit * MI),))


def work(limit, request=None, **fields):
    return Work(size(limit, request), frozenset(["main"]), frozenset(["main"]), **fields)


def sizing(shrink=Shrink.NONE, rules=None, retry_follows=True, **memory):
    return Sizing(Memory(max=TI, **memory), shrink, rules or NamespaceRules(), (), retry_follows)


def lessons(story, of):
    return recall(of, {"main": history_after(story, "job")})


def start(story, shrink=Shrink.NONE, request=None, limit=8192, rules=None, **fields):
    """The (request, limit) of one of many tasks."""
    task = work(limit, request, **{"has_siblings": True, **fields})
    (learned,) = first_size(task, lessons(story, task), sizing(shrink, rules)).size.containers
    return learned.request / MI, learned.limit / MI


def success(limit: int, peak: int | None = None, index: int = 0, seconds: int = 3600, **more) -> Observation:
    more = {"mapped": MI, **more}
    return Observation(
        index=index, limit=limit * MI, peak=peak and peak * MI, seconds=seconds, container="main", **more
    )


def death(limit: int, index: int = 0, **more) -> Observation:
    return Observation(index=index, limit=limit * MI, killed=True, seconds=3600, container="main", **more)


def eviction(request: int, used: int, limit: int = 8192, **more) -> Observation:
    sizes = {"request": request * MI, "limit": limit * MI, "peak": used * MI}
    return Observation(index=0, evicted=True, container="main", **sizes, **more)


def history_after(observations: Iterable[Observation], job_uid: str | None = None) -> History:
    history = History()
    for observation in observations:
        history = add_observation(history, observation, job_uid)
    return history


def tasks(needs: Sequence[int], written: int) -> list[Task]:
    return [Task("main", written * MI, need * MI, 3600) for need in needs]


def simulate(tasks, policy, in_flight=16, cap=128 * GI):
    return replay_in_flight(tasks, policy, in_flight, cap)


class Siblings(Profiles):
    """A replay that lowers nothing, and notes each task's first limit."""

    def __init__(self, peaks: bool = False) -> None:
        super().__init__(Shrink.NONE, Peaks.AGENT if peaks else Peaks.NONE)
        self.first_sizes: list[int] = []

    def first_size(self, task):
        amounts = super().first_size(task)
        self.first_sizes.append(amounts.limit // MI)
        return amounts


SIZES = st.sampled_from([256 * MI, 1024 * MI, 4096 * MI]) | st.integers(1, 1 << 62)
OBSERVATIONS = st.builds(
    Observation,
    index=st.integers(0, 20),
    limit=SIZES | st.just(0),
    killed=st.booleans(),
    peak=st.none() | st.just(0) | SIZES,
    seconds=st.integers(-5, 10**10),
    evicted=st.sampled_from([False, False, False, True]),
    request=st.none() | st.just(0) | SIZES,
    input_size=st.none() | st.integers(0, 9) | SIZES,
    mapped=st.none() | SIZES,
    guesses=st.integers(0, 3),
    rescued=st.booleans(),
    container=st.sampled_from(["main", "sidecar"]),
)
# Repeating a short pattern reaches the bounds of a history at a fraction of the cost of drawing that many.
LONG_STORIES = st.builds(
    lambda pattern, times, ending: pattern * times + ending,
    st.lists(OBSERVATIONS, max_size=6),
    st.integers(1, 40),
    st.lists(OBSERVATIONS, max_size=6),
)
