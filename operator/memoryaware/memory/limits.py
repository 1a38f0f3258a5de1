"""The limit at which a task starts. Sizes are in Mi."""

import math

from memoryaware.api.profile import Run
from memoryaware.api.quantity import MI
from memoryaware.api.report import NEAR_SHARE
from memoryaware.api.spec import Shrink
from memoryaware.memory.basis import Advice, Ground
from memoryaware.memory.growth import next_amount, on_grid, to_mi
from memoryaware.memory.history import SUCCESSES_PER_TRY
from memoryaware.memory.input_sizes import for_input, trend_of
from memoryaware.memory.past import PartLessons, Past
from memoryaware.memory.task import Sizing, Work

# A lowered limit is this many times the largest peak, plus the headroom.
_OVER_LARGEST_PEAK = 2
_HEADROOM = 128
PEAKS_TO_LOWER = 8
# Tasks stop starting at a size once it was too small for this many of them, and for more than this share.
MANY_TASKS = 3
_MANY_SHARE = 0.25
# Inputs within this factor of each other count as the same size.
_ALIKE = 1.25


def learned_limit(lessons: PartLessons, written: int, work: Work, sizing: Sizing) -> Advice | None:
    """None if it starts as written."""
    kind, own = lessons
    if kind.inner:
        # A heap or /dev/shm shrinks with the limit, so a peak below the limit does not show that a lower one will do.
        kind, own = kind._replace(runs=_unmeasured(kind)), own and own._replace(runs=_unmeasured(own))
    if not work.has_siblings:
        return _raised(kind.of_one_task, written, sizing) or _lowered(kind, written, sizing, PEAKS_TO_LOWER)
    usual = _predicted(kind, written, work.input_size, sizing) or _raised_for_many(
        kind, written, work.input_size, sizing
    )
    usual = usual or _lowered(kind, written, sizing, PEAKS_TO_LOWER)
    if own is None:
        return usual if usual and usual.size != written else None
    advice = _raised(own, written, sizing) or _lowered(own, written, sizing, 1)
    if not advice and not own.deaths and usual and usual.size > written:
        enough = max(own.runs[-1].limit_mi, written)
        advice = Advice(min(enough, usual.size), Ground.HAD_ENOUGH, enough)
    return advice._replace(is_by_name=True) if advice and advice.size != written else None


def _unmeasured(past: Past) -> tuple[Run, ...]:
    return tuple(each.model_copy(update={"peak_mi": None}) for each in past.runs)


def _raised(past: Past, written: int, sizing: Sizing) -> Advice | None:
    """For a task that ran out in an earlier run."""
    death = next((each for each in reversed(past.deaths) if each.limit_mi >= written), None)
    if death is None or _tries_written(past, written, sizing):
        return None
    worked, is_guess = past.worked_above(death.limit_mi), bool(death.guesses)
    if not worked:
        size = max(to_mi(next_amount(death.limit_mi * MI, sizing.memory)), death.needed_mi or 0)
        return Advice(size, Ground.RAN_OUT, death.limit_mi, is_guess=is_guess)
    largest = max(_needs(past), default=0)
    if largest and largest <= NEAR_SHARE * written:
        return None
    if largest and _with_room(largest) < worked:
        return Advice(max(_with_room(largest), written), Ground.LARGEST_PEAK, largest, past.run_count)
    return Advice(worked, Ground.WORKED, death.limit_mi, is_guess=is_guess)


def _raised_for_many(past: Past, written: int, input_size: int | None, sizing: Sizing) -> Advice | None:
    """Tasks with a much larger input say nothing by dying, nor those with a much smaller one by succeeding."""
    if len(past.deaths) < MANY_TASKS or _tries_written(past, written, sizing):
        return None
    deaths, runs = past.deaths, past.runs
    if input_size is not None:
        deaths = tuple(each for each in deaths if (each.input_size or 0) <= _ALIKE * input_size)
        runs = tuple(each for each in runs if each.input_size is None or _ALIKE * each.input_size >= input_size)
    trusts_peaks = bool(past.measured)
    held = [min(run.limit_mi, (trusts_peaks and _need(run)) / NEAR_SHARE or math.inf) for run in runs]
    advice, size = None, written
    while True:
        killed = sum(each.limit_mi >= size for each in deaths)
        fitted = sum(each <= size for each in held)
        if killed < MANY_TASKS or killed <= _MANY_SHARE * (killed + fitted) or not past.worked_above(size):
            return advice
        advice = Advice(past.worked_above(size), Ground.WORKED_FOR_MANY, size, killed)
        size = advice.size


def _tries_written(past: Past, written: int, sizing: Sizing) -> bool:
    """No try is made that the latest peaks show would fail."""
    latest = past.runs[-SUCCESSES_PER_TRY:]
    return past.is_try_due and sizing.retry_follows and all((each.peak_mi or 0) <= written for each in latest)


def _lowered(past: Past, written: int, sizing: Sizing, fewest_peaks: int) -> Advice | None:
    if not _may_lower(past, sizing, fewest_peaks):
        return None
    largest = max(_needs(past))
    return (
        Advice(_with_margin(largest), Ground.LARGEST_PEAK, largest, past.run_count)
        if _with_margin(largest) < written
        else None
    )


def _predicted(past: Past, written: int, input_size: int | None, sizing: Sizing) -> Advice | None:
    """None unless the agent's peaks clearly rise with the input."""
    runs = [each for each in past.measured if _need(each)]
    trend = trend_of(runs, input_size)
    if trend is None:
        return None
    amounts = [(_need(each), each.input_size) for each in runs]
    largest = max(
        for_input(trend, amounts + [(each.limit_mi, each.input_size) for each in past.recent_deaths], input_size)
    )
    size = _with_room(largest) if largest > written else written
    if largest <= written and _may_lower(past, sizing, PEAKS_TO_LOWER):
        size = min(_with_margin(largest), written)
    return Advice(size, Ground.INPUT_SIZE, largest, past.run_count)


def _may_lower(past: Past, sizing: Sizing, fewest_peaks: int) -> bool:
    if sizing.shrink is not Shrink.REQUESTS_AND_LIMITS or not _needs(past):
        return False
    return sum(_need(each) > 0 for each in past.runs) >= fewest_peaks


def _need(run: Run) -> int:
    """Its peak with the files that it mapped: under a lower limit it would thrash. 0 unless the agent measured both."""
    return run.peak_mi + run.mapped_mi if run.peak_mi and run.mapped_mi else 0


def _needs(past: Past) -> list[int]:
    """A task that died needed at least its limit. Empty unless the latest run was measured."""
    if not (past.measured and _need(past.runs[-1])):
        return []
    return [*(_need(each) or each.peak_mi or 0 for each in past.runs), *(each.limit_mi for each in past.recent_deaths)]


def _with_margin(peak: int) -> int:
    """Below the written limit every kill is our doing, so the margin is wide."""
    return on_grid(peak * _OVER_LARGEST_PEAK + _HEADROOM)


def _with_room(peak: int) -> int:
    """A limit that keeps this peak below the share at which the agent grows a pod."""
    return on_grid(math.ceil(peak / NEAR_SHARE) + _HEADROOM)
