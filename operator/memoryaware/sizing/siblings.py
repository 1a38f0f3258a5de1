"""Within a job: the size for tasks that have not started."""

from memoryaware.api.profile import MAX_DEATHS, Death, History
from memoryaware.api.quantity import MI
from memoryaware.api.text import count_of
from memoryaware.sizing.advice import Advice, describe_mi, on_grid
from memoryaware.sizing.history import deaths_are_stale, peaks_mislead, to_mi

# A size is given up when it killed at least two tasks, and more than one in four of those that put it to the test.
_QUORUM = 2
_ONE_IN = 4
_PEAK_MARGIN = 1.1


def advise_sibling(history: History, written: int) -> Advice | None:
    """The smallest size above `written` that is not known to kill many tasks. None means as written."""
    if len(history.deaths) < _QUORUM or deaths_are_stale(history):
        return None
    enough = _sizes_that_sufficed(history)
    written_mi = to_mi(written)
    victims = _victims(history, enough, written_mi)
    if not victims:
        return None
    for size in _candidates(history, written_mi):
        next_victims = _victims(history, enough, size)
        if not next_victims:
            break
        victims = next_victims
    smallest = min(death.limit_mi for death in victims)
    at_least = "at least " if len(victims) == MAX_DEATHS else ""
    basis = f"{at_least}{count_of(len(victims), 'task')} that ran out at {describe_mi(smallest)}"
    return Advice(max(size, written_mi) * MI, basis)


def _sizes_that_sufficed(history: History) -> list[int]:
    """For each recent success, the smallest size that it is known to fit in."""
    if peaks_mislead(history):
        return [run.limit_mi for run in history.recent_runs]
    return [
        min(run.limit_mi, round(run.peak_mi * _PEAK_MARGIN)) if run.peak_mi else run.limit_mi
        for run in history.recent_runs
    ]


def _candidates(history: History, written_mi: int) -> list[int]:
    """Sizes that worked, and twice a size that killed where too little above it has worked. The last killed none."""
    worked = sorted(run.limit_mi for run in history.recent_runs)
    proven = worked[-_QUORUM] if len(worked) >= _QUORUM else 0
    guesses = [on_grid(2 * death.limit_mi) for death in history.deaths if death.limit_mi >= proven]
    return sorted({size for size in (*worked, *guesses) if size > written_mi}) or [written_mi]


def _victims(history: History, enough: list[int], size: int) -> list[Death]:
    """The tasks for which `size` was too small, if they are enough to give it up."""
    victims = [death for death in history.deaths if death.limit_mi >= size]
    # Deaths and successes are weighed over the same stretch of time: that which both lists still cover.
    start = history.runs - len(enough)
    if len(history.deaths) == MAX_DEATHS and history.deaths[0].after_runs > start:
        enough = enough[history.deaths[0].after_runs - start :]
    fitted = sum(each <= size for each in enough)
    if fitted:
        victims = [death for death in victims if death.after_runs >= start]
    return victims if len(victims) >= _QUORUM and _ONE_IN * len(victims) > len(victims) + fitted else []
