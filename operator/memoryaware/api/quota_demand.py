"""How much of its memory quotas a namespace has needed lately. This is a stored format."""

from pydantic import Field

from memoryaware.api.activity import Amount
from memoryaware.api.base import Model

# The MemoryProfile that holds it, in each namespace that has a memory quota and a workload that we size.
DEMAND_PROFILE = "namespace-quota-demand"
DEMAND_DAYS = 7
MAX_DEMAND_KEYS = 64


class DayDemand(Model):
    day: Amount
    """In days since the epoch."""
    used: dict[str, Amount] = Field(default_factory=dict, max_length=MAX_DEMAND_KEYS)
    """The most in use, in bytes, by quota and resource, as in team/limits.memory."""
    batch: Amount = 0
    """The most that batch pods were written with at one time, in bytes."""
