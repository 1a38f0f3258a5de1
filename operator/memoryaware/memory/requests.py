"""The request that peaks and evictions call for. Sizes are in Mi."""

from memoryaware.api.profile import MAX_RUNS
from memoryaware.memory.basis import Advice, Ground
from memoryaware.memory.growth import on_grid
from memoryaware.memory.input_sizes import for_input, trend_of
from memoryaware.memory.limits import MANY_TASKS, PEAKS_TO_LOWER
from memoryaware.memory.past import PartLessons, Past
from memoryaware.memory.task import Work

_HEADROOM = 32
_EARLY_DIVISOR = 8


def request_from_peaks(lessons: PartLessons, written: int, work: Work) -> Advice | None:
    """Room for the typical peak. Tasks seldom peak together, so a node absorbs those that go above it."""
    (kind, own), input_size = lessons, work.input_size
    if own and own.measured:
        peak = own.runs[-1].peak_mi or 0
        return Advice(on_grid(peak + _HEADROOM), Ground.TYPICAL_PEAK, peak, 1, is_by_name=True)
    if not (runs := kind.measured):
        return None
    trend = trend_of(runs, input_size)
    peaks = sorted(for_input(trend, [(each.peak_mi or 0, each.input_size) for each in runs], input_size))
    typical = peaks[3 * len(peaks) // 4]
    # The first siblings to end are often the smallest. Unless their inputs allow for that, it takes far more peaks.
    is_early = len(peaks) < (MAX_RUNS if work.has_siblings and not trend else PEAKS_TO_LOWER)
    size = on_grid(max(typical + _HEADROOM, written // _EARLY_DIVISOR * is_early))
    if peaks[-1] <= written:
        size = min(size, written)
    return Advice(size, Ground.INPUT_SIZE if trend else Ground.TYPICAL_PEAK, typical, kind.run_count)


def request_from_evictions(past: Past, written: int, work: Work) -> Advice | None:
    """The most that a recently evicted task should have asked for. A few among siblings only undo a lowering."""
    if not past.evictions:
        return None
    needs = [(each.need_mi, each.input_size) for each in past.evictions]
    size = on_grid(max(for_input(trend_of(past.measured, work.input_size), needs, work.input_size)))
    is_rare = work.has_siblings and len(needs) < MANY_TASKS
    return Advice(min(size, written) if is_rare else size, Ground.EVICTIONS, tasks=len(needs))
