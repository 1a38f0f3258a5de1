"""With a profile: the size for a task's first attempt, and for its retries."""

from memoryaware.api.profile import History
from memoryaware.api.quantity import MI, round_up_to_mi
from memoryaware.sizing.advice import Advice
from memoryaware.sizing.from_outcomes import size_from_outcomes, smallest_success_above
from memoryaware.sizing.from_peaks import has_usable_peaks, size_from_peaks
from memoryaware.sizing.history import to_mi


def advise_profile(history: History, written: int) -> Advice | None:
    """The size that past runs suggest, above or below `written`. None if there is nothing to go by yet."""
    if not history.recent_runs and not history.deaths:
        return None
    rule = size_from_peaks if has_usable_peaks(history) else size_from_outcomes
    return rule(history, to_mi(written))


def advise_retry(history: History, written: int, killed: int, grown: int) -> int:
    """The size after a death at `killed`, where the job's own rule gives `grown`. Always above `killed`."""
    size = grown if grown > killed else round_up_to_mi(killed + 1)
    if has_usable_peaks(history):
        size = max(size, size_from_peaks(history, to_mi(written)).limit)
    else:
        too_small = max([to_mi(killed), *(death.limit_mi for death in history.deaths)])
        worked = smallest_success_above(history, too_small)
        if worked:
            return worked * MI
    # If learning went below the written size, the user's own figure is tried before anything larger.
    return min(size, written) if killed < written else size
