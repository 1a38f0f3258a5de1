"""What a learned size rests on."""

from enum import Enum, auto
from typing import NamedTuple


class Ground(Enum):
    WORKED = auto()
    """It was enough for this task, after `other` was not."""
    WORKED_FOR_MANY = auto()
    """It was enough for others, after `other` was too small for `tasks` of them."""
    RAN_OUT = auto()
    """The task ran out at `other`, and did not recover."""
    HAD_ENOUGH = auto()
    """It needs less than others of its kind."""
    LARGEST_PEAK = auto()
    TYPICAL_PEAK = auto()
    INPUT_SIZE = auto()
    EVICTIONS = auto()


class Advice(NamedTuple):
    """A learned limit or request. Sizes are in Mi."""

    size: int
    ground: Ground
    other: int = 0
    """The size that was too small, or the peak."""
    tasks: int = 0
    """How many runs, deaths or evictions show it."""
    is_guess: bool = False
    is_by_name: bool = False
