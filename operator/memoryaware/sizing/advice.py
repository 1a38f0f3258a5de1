"""A learned size, and the grid that keeps such sizes few."""

from typing import NamedTuple

from memoryaware.api.profile import MAX_MI
from memoryaware.api.quantity import MI, describe_bytes

_SIGNIFICANT_BITS = 6


class Advice(NamedTuple):
    limit: int
    """In bytes; whole Mi."""
    basis: str
    """What it was learned from, as a short phrase."""


def on_grid(size_mi: int) -> int:
    """Rounded up to one of 32 sizes per doubling, which adds 3% at most."""
    step = 1 << max(0, size_mi.bit_length() - _SIGNIFICANT_BITS)
    return min(-(-size_mi // step) * step, MAX_MI)


def describe_mi(size_mi: int) -> str:
    return describe_bytes(size_mi * MI)
