"""Keeping one container's bounded history."""

import math

from memoryaware.api.profile import (
    MAX_DEATHS,
    MAX_EVICTIONS,
    MAX_RUNS,
    MAX_SECONDS,
    Death,
    Eviction,
    History,
    Observation,
    Run,
)
from memoryaware.memory.growth import ABOVE_REPORTED_USE, to_mi

# The written size is tried again after this many successes for each task that had to be rescued. So tries grow rarer
# as they fail, and cost at most one retry in this many tasks however many run at once.
SUCCESSES_PER_TRY = 32
_LONGEST_WAIT = 4096
_LARGEST_INPUT = 1 << 53


def add_observation(history: History, seen: Observation, job_uid: str | None = None, written: int = 0) -> History:
    """The history after one more attempt. `job_uid` tells tasks apart where several jobs feed one history.

    `written` is the written limit in Mi, for a task with no siblings.
    """
    if seen.failed_with_variable:
        return _without_unproven_variables(history)
    if not seen.limit and seen.request is None:
        return history
    if seen.has_own_memory and seen.input_size is None:
        return history  # It was sized apart from the other tasks, so it says nothing about them.
    history = with_work(history, seen.work)
    if seen.evicted or (seen.killed and not seen.limit):
        return _after_eviction(history, seen)
    unrecovered = (each for each in history.deaths if not each.recovered)
    earlier = next((each for each in unrecovered if (each.job_uid, each.index) == (job_uid, seen.index)), None)
    if seen.killed:
        return _after_death(history, seen, job_uid, earlier)
    if not seen.limit and not seen.peak:
        # With no limit, a success does not show which size is enough.
        return history.model_copy(update={"runs": history.runs + 1})
    return _after_success(history, seen, earlier, written)


def is_try_due(history: History) -> bool:
    return history.runs >= history.trust_deaths_until_runs


def with_work(history: History, work: str | None) -> History:
    """Earlier releases did not note which work an entry belongs to. It is taken for the first that is seen."""
    if work in (None, history.latest_work):
        return history
    lists = {"recent_runs": history.recent_runs, "deaths": history.deaths, "evictions": history.evictions}
    update = {
        field: tuple(each if each.work else each.model_copy(update={"work": work}) for each in entries)
        for field, entries in lists.items()
        if entries
    }
    return history.model_copy(update={"latest_work": work, **update})


def _without_unproven_variables(history: History) -> History:
    """Unless a run has succeeded since a variable was first given, later runs go without it."""
    first = history.runs - len(history.recent_runs)
    given = [each for each in history.deaths if any(one.by_variable for one in each.inner or ())]
    since = ((death, run) for death in given for run in history.recent_runs[max(0, death.after_runs - first) :])
    if any(run.limit_mi > death.limit_mi for death, run in since):
        return history

    def without(death: Death) -> Death:
        inner = tuple(each.model_copy(update={"by_variable": False}) for each in death.inner or ())
        return death.model_copy(update={"inner": inner or None})

    return history.model_copy(update={"deaths": tuple(map(without, history.deaths))})


def _input_size(seen: Observation) -> int | None:
    return None if seen.input_size is None else min(seen.input_size, _LARGEST_INPUT)


def _after_eviction(history: History, seen: Observation) -> History:
    request, used = seen.request or 0, seen.peak or 0
    need = math.ceil(used * ABOVE_REPORTED_USE) if used > request else 2 * request
    if not need:
        return history
    need_mi = to_mi(min(need, seen.limit or need))
    eviction = Eviction(
        need_mi=need_mi, after_runs=history.runs, input_size=_input_size(seen), work=seen.work, inner=seen.inner
    )
    return history.model_copy(update={"evictions": (*(history.evictions or ()), eviction)[-MAX_EVICTIONS:]})


def _after_death(history: History, seen: Observation, job_uid: str | None, earlier: Death | None) -> History:
    death = Death(
        job_uid=job_uid,
        index=seen.index,
        limit_mi=max(to_mi(seen.limit), earlier.limit_mi if earlier else 0),
        after_runs=history.runs,
        input_size=_input_size(seen),
        work=seen.work,
        guesses=seen.guesses or None,
        needed_mi=to_mi(seen.needed) if seen.needed else None,
        inner=seen.inner,
    )
    deaths = (*(each for each in history.deaths if each is not earlier), death)[-MAX_DEATHS:]
    next_try = max(history.trust_deaths_until_runs, history.runs + SUCCESSES_PER_TRY)
    return history.model_copy(update={"deaths": deaths, "trust_deaths_until_runs": next_try})


def _after_success(history: History, seen: Observation, earlier: Death | None, written: int) -> History:
    limit = to_mi(seen.limit or max(seen.request or 0, seen.peak or 0))
    peak = min(to_mi(seen.peak), limit) if seen.peak else None
    run = Run(
        limit_mi=limit,
        peak_mi=peak,
        mapped_mi=to_mi(seen.mapped) if peak and seen.mapped is not None else None,
        seconds=min(max(0, seen.seconds), MAX_SECONDS),
        input_size=_input_size(seen),
        work=seen.work,
    )
    deaths, next_try, runs = history.deaths, history.trust_deaths_until_runs, history.runs + 1
    if earlier:
        recovered = earlier.model_copy(
            update={"recovered": True, "recovered_peak_mi": peak, "inner": seen.inner or earlier.inner}
        )
        deaths = tuple(recovered if each is earlier else each for each in deaths)
    if earlier or seen.rescued:
        rescues = sum(each.recovered for each in deaths)
        next_try = max(next_try + SUCCESSES_PER_TRY * (rescues != 1), runs + SUCCESSES_PER_TRY * rescues)
        next_try = min(next_try, runs + _LONGEST_WAIT)
    elif is_try_due(history):
        # A size that once failed has now worked. Unless it is the written one, the written size is still in doubt.
        stale = [each for each in deaths if each.limit_mi >= limit and each.work == seen.work]
        doubts = [each.model_copy(update={"limit_mi": written}) for each in stale if 0 < written < limit]
        deaths = (*doubts[-1:], *(each for each in deaths if each not in stale))
    recent = (*history.recent_runs, run)[-MAX_RUNS:]
    update = {"runs": runs, "recent_runs": recent, "deaths": deaths, "trust_deaths_until_runs": next_try}
    return history.model_copy(update=update)
