"""With a profile: the size for a task's first attempt, and for its retries."""

import math

from memoryaware.api.profile import History
from memoryaware.api.quantity import MI, round_up_to_mi
from memoryaware.api.text import count_of
from memoryaware.sizing.advice import Advice, describe_mi, on_grid
from memoryaware.sizing.history import peaks_mislead, to_mi

FLOOR_MI = 128


def advise_profile(history: History, written: int) -> Advice | None:
    """The size that past runs suggest, above or below `written`. None means as written."""
    bad = max((death.limit_mi for death in history.deaths), default=0)
    good = min((run.limit_mi for run in history.recent_runs if run.limit_mi > bad), default=0)
    if not good:
        return Advice(on_grid(2 * bad) * MI, f"a task that ran out at {describe_mi(bad)}") if bad else None
    peaks = [run.peak_mi for run in history.recent_runs if run.peak_mi]
    runs = count_of(history.runs, "run")
    if peaks and not peaks_mislead(history):
        size = max(int(max(peaks) * 1.15) + FLOOR_MI, to_mi(written) >> min(history.runs, 32))
        return Advice(on_grid(size) * MI, f"{runs}, the largest peak {describe_mi(max(peaks))}")
    size = min(good, on_grid(max(good // 2, math.isqrt(good * bad), FLOOR_MI))) if good > 1.3 * bad else good
    return Advice(size * MI, f"{runs}, the smallest size that worked {describe_mi(good)}")


def advise_retry(history: History, written: int, killed: int, grown: int) -> int:
    """The size after a death at `killed`, where the job's own rule gives `grown`. Always above `killed`."""
    good = min((run.limit_mi for run in history.recent_runs if run.limit_mi > to_mi(killed)), default=0)
    return good * MI or round_up_to_mi(max(grown, killed + 1))
