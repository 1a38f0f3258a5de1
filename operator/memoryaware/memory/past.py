"""What is known of one part of a task, from its own earlier runs and from others of its kind."""

from collections.abc import Mapping
from typing import NamedTuple

from memoryaware.api.inner import InnerLimit
from memoryaware.api.profile import MAX_RUNS, Death, Eviction, History, ProfileStatus, Run
from memoryaware.memory.by_name import Need, need_of
from memoryaware.memory.history import is_try_due
from memoryaware.memory.inner import largest
from memoryaware.memory.task import Work


class Past(NamedTuple):
    """Only what belongs to the work as it is written now, oldest first. Sizes are in Mi."""

    runs: tuple[Run, ...] = ()
    deaths: tuple[Death, ...] = ()
    evictions: tuple[Eviction, ...] = ()
    """Those no older than the runs."""
    recent_deaths: tuple[Death, ...] = ()
    """Those no older than the runs."""
    worked: tuple[int, ...] = ()
    """The limits that were enough since the first of the deaths."""
    run_count: int = 0
    """How many runs it rests on."""
    is_try_due: bool = False
    outgrown: frozenset[int] = frozenset()
    """The limits that have been too small since they last worked."""

    @property
    def of_one_task(self) -> "Past":
        """Among siblings, a size that failed one may still do for the others. For a single task it no longer counts."""
        return self._replace(worked=tuple(each for each in self.worked if each not in self.outgrown))

    @property
    def measured(self) -> list[Run]:
        """The runs with a peak. Empty if spikes are missed: most rescued tasks peaked below what had killed them."""
        missed = [each.recovered_peak_mi < each.limit_mi for each in self.deaths if each.recovered_peak_mi]
        return [] if 2 * sum(missed) > len(missed) else [each for each in self.runs if each.peak_mi]

    @property
    def inner(self) -> tuple[InnerLimit, ...]:
        shortages: tuple[Death | Eviction, ...] = (*self.deaths, *self.evictions)
        return largest(one for each in shortages for one in each.inner or ())

    def worked_above(self, limit: int) -> int:
        """The smallest limit that was enough after one of at least `limit` was not; 0 if there is none."""
        if all(each.limit_mi < limit for each in self.deaths):
            return 0
        return min((each for each in self.worked if each > limit), default=0)

    def guesses_behind(self, limit: int) -> int:
        """How many steps of this limit were guesses, as the latest of the largest deaths below it says."""
        below = (each for each in reversed(self.deaths) if each.limit_mi < limit)
        death = max(below, key=lambda each: each.limit_mi, default=None)
        return (death and death.guesses) or 0


class PartLessons(NamedTuple):
    kind: Past
    """All tasks of the workload."""
    own: Past | None = None
    """This task alone, where it has siblings and is remembered by name."""


Lessons = Mapping[str, PartLessons]
"""By part."""


def recall(work: Work, histories: Mapping[str, History]) -> Lessons:
    """From the workload's histories, by container."""
    return {
        part: PartLessons(past_of(history, work.digest(part, written)))
        for part, written in work.learned_parts().items()
        if (history := histories.get(work.key_of(part)))
    }


def with_own_past(lessons: Lessons, work: Work, profile: ProfileStatus) -> Lessons:
    """With what the profile remembers under the task's name. The same object comes back if that is nothing."""
    if not (work.has_siblings and work.name and profile.tasks):
        return lessons
    own = {
        part: lessons.get(part, PartLessons(Past()))._replace(own=_own_past(need))
        for part, written in work.learned_parts().items()
        if (need := need_of(profile, work.name, work.key_of(part), work.digest(part, written)))
    }
    return {**lessons, **own} if own else lessons


def recall_inner(work: Work, lessons: Lessons) -> tuple[InnerLimit, ...]:
    """The heaps and /dev/shm that were full in the workload's past."""
    return work.recalled(one for each in lessons.values() for one in each.kind.inner)


def recall_profile(work: Work, profile: ProfileStatus) -> Lessons:
    return with_own_past(recall(work, profile.histories), work, profile)


def past_of(history: History, work: str | None) -> Past:
    first = history.runs - len(history.recent_runs)
    numbered = [each for each in enumerate(history.recent_runs, first) if each[1].work in (work, None)]
    deaths = tuple(each for each in history.deaths if each.work in (work, None))
    evictions = (each for each in history.evictions or () if each.work in (work, None))
    since = min((each.after_runs for each in deaths), default=history.runs)
    last_worked = {run.limit_mi: number for number, run in numbered if number >= since}
    outgrown = (
        limit
        for limit, number in last_worked.items()
        if any(each.limit_mi >= limit and each.after_runs > number for each in deaths)
    )
    return Past(
        tuple(run for _, run in numbered),
        deaths,
        tuple(each for each in evictions if history.runs - each.after_runs < MAX_RUNS),
        tuple(each for each in deaths if history.runs - each.after_runs < MAX_RUNS),
        tuple(run.limit_mi for number, run in numbered if number >= since),
        history.runs if len(numbered) == len(history.recent_runs) else len(numbered),
        is_try_due(history),
        frozenset(outgrown),
    )


def _own_past(need: Need) -> Past:
    runs: tuple[Run, ...] = ()
    deaths: tuple[Death, ...] = ()
    if need.enough:
        runs = (
            Run.model_construct(
                limit_mi=need.enough, peak_mi=need.peak or None, mapped_mi=need.mapped or None, seconds=0
            ),
        )
    if need.too_small:
        deaths = (
            Death.model_construct(
                index=0,
                limit_mi=need.too_small,
                after_runs=0,
                recovered_peak_mi=need.peak or None,
                guesses=need.guesses,
            ),
        )
    return Past(runs, deaths, (), deaths, (need.enough,), len(runs), need.is_try_due)
