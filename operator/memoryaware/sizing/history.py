"""Keeping one container's bounded history."""

from memoryaware.api.profile import MAX_DEATHS, MAX_MI, MAX_RUNS, MAX_SECONDS, Death, History, Observation, Run
from memoryaware.api.quantity import MI

# Each task that dies keeps the deaths in mind for this many more successes. Trying a failed size again therefore
# costs about one task in this many, however many tasks run at once.
RUNS_PER_DEATH = 32


def to_mi(size: int) -> int:
    return min(max(1, -(-size // MI)), MAX_MI)


def observe(history: History, observation: Observation, job_uid: str | None = None) -> History:
    """The history after one more attempt. `job_uid` tells tasks apart where several jobs feed one history."""
    if not observation.limit:
        return history
    earlier = next(
        (
            death
            for death in history.deaths
            if death.index == observation.index and death.job_uid == job_uid and death.recovered_mi is None
        ),
        None,
    )
    if observation.killed:
        return _after_death(history, observation, job_uid, earlier)
    return _after_success(history, observation, earlier)


def _after_death(history: History, observation: Observation, job_uid: str | None, earlier: Death | None) -> History:
    limit = max(to_mi(observation.limit), earlier.limit_mi if earlier else 0)
    death = Death(job_uid=job_uid, index=observation.index, limit_mi=limit, after_runs=history.runs)
    others = [each for each in history.deaths if each is not earlier]
    # A job that fails at its cap night after night must not pile up years of caution.
    adds_up = earlier is None and (
        any(each.job_uid == job_uid for each in others) or any(run.limit_mi > limit for run in history.recent_runs)
    )
    keep_until = history.keep_deaths_until_runs + (RUNS_PER_DEATH if adds_up else 0)
    return history.model_copy(
        update={
            "deaths": (*others, death)[-MAX_DEATHS:],
            "keep_deaths_until_runs": max(keep_until, history.runs + RUNS_PER_DEATH),
        }
    )


def _after_success(history: History, observation: Observation, earlier: Death | None) -> History:
    limit = to_mi(observation.limit)
    peak = min(to_mi(observation.peak), limit) if observation.peak else None
    run = Run(limit_mi=limit, peak_mi=peak, seconds=min(max(0, observation.seconds), MAX_SECONDS))
    deaths = history.deaths
    if history.runs + 1 >= history.keep_deaths_until_runs:
        deaths = ()
    elif earlier:
        recovered = earlier.model_copy(update={"recovered_mi": limit, "recovered_peak_mi": peak})
        deaths = tuple(recovered if each is earlier else each for each in deaths)
    return history.model_copy(
        update={"runs": history.runs + 1, "recent_runs": (*history.recent_runs, run)[-MAX_RUNS:], "deaths": deaths}
    )


def peaks_mislead(history: History) -> bool:
    """Most tasks that died went on to show a peak below the size that killed them: polling misses their spikes."""
    missed = [death.recovered_peak_mi < death.limit_mi for death in history.deaths if death.recovered_peak_mi]
    return 2 * sum(missed) > len(missed)
