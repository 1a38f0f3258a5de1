"""What the sizes of past tasks' inputs say about a task with another input.

A task that the agent's peaks show would pass its written limit starts with 1.25 times its need, plus 128Mi. Without
peaks, kills with an input over a quarter larger are passed over, and so are successes with one that much smaller.
"""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from statistics import correlation, linear_regression
from typing import NamedTuple

from memoryaware.api.profile import MAX_MI, Run

# A trend is believed if it explains a quarter of the variance of the peaks, and its slope is three standard errors.
_FEWEST_POINTS = 3
_LEAST_EXPLAINED = 0.25
_STANDARD_ERRORS = 3


class Trend(NamedTuple):
    """How peaks rise with the input: along a straight line, or along a logarithm, which levels off."""

    shape: Callable[[float], float]
    slope: float
    smallest_input: int
    largest_input: int


def trend_of(runs: Sequence[Run], input_size: int | None) -> Trend | None:
    """None if the task has no input size, or past input sizes do not explain the peaks."""
    if input_size is None:
        return None
    return _fit(tuple((run.input_size, run.peak_mi) for run in runs if run.peak_mi and run.input_size is not None))


@lru_cache(maxsize=256)
def _fit(points: tuple[tuple[int, int], ...]) -> Trend | None:
    if len(points) < _FEWEST_POINTS:
        return None
    inputs, peaks = zip(*points, strict=True)
    shapes: tuple[Callable[[float], float], ...] = (float, math.log1p)
    best, trend = math.sqrt(_LEAST_EXPLAINED), None
    for shape in shapes:
        shaped = list(map(shape, inputs))
        if len(set(shaped)) == 1 or len(set(peaks)) == 1:
            continue
        r = correlation(shaped, peaks)
        # The tolerance lets the straight line win a tie, as when there are only two different inputs.
        if r > best + 1e-9 and r * r * (len(points) - 2) >= _STANDARD_ERRORS**2 * (1 - r * r):
            best, trend = r, Trend(shape, linear_regression(shaped, peaks).slope, min(inputs), max(inputs))
    return trend


def for_input(trend: Trend | None, amounts: list[tuple[int, int | None]], input_size: int | None) -> list[int]:
    """Past amounts in Mi, each given with its task's input, as they would have been with this task's input.

    Each is moved along the trend. Only an input beyond all those seen may need more than the largest amount, and then
    at most in proportion. Without a trend they stay as they are.
    """
    if trend is None or input_size is None or not amounts:
        return [amount for amount, _ in amounts]
    shape, slope, smallest_input, largest_input = trend
    here, largest = shape(max(input_size, smallest_input)), max(amount for amount, _ in amounts)
    beyond = min(slope * (here - shape(largest_input)), largest * (input_size / largest_input - 1))
    most = min(largest + max(0, beyond), MAX_MI)
    return [
        amount if there is None else max(1, round(min(amount + slope * (here - shape(there)), most)))
        for amount, there in amounts
    ]
