"""The ledger's job-wide part: what the planner must remember that belongs to no single task.

This is a stored format. Add fields with defaults; never rename or reuse one.
"""

from pydantic import BaseModel, Field

from memoryaware.api.base import Model
from memoryaware.api.causes import Cause
from memoryaware.api.profile import History, Observation


class Ending(Model):
    """The job's verdict. It is fixed before the remaining pods are stopped, and never changes."""

    succeeded: bool
    reason: str
    message: str
    cause: Cause | None = None


class Obstacle(Model):
    """Why no pod can be created."""

    cause: Cause
    what: str
    advice: str = ""
    since: int


class Failure(Model):
    """The latest task that failed for good."""

    index: int
    cause: Cause
    reason: str
    message: str


class Tally(BaseModel):
    """A plan changes a shallow copy of this, so replace collections instead of changing them."""

    work_queue: bool = False
    """Fixed at first sight: a later change of `parallelism` must not turn one task into a queue."""
    cap: int = 0
    """The cap when the job was last planned, to notice a raise."""
    no_larger_node: bool = False
    """An autoscaler had its turn and brought none, so learned sizes are held to the largest node."""
    ending: Ending | None = None
    obstacle: Obstacle | None = None
    last_failure: Failure | None = None

    failures: int = 0
    """Those that count against `backoffLimit`."""
    failures_in_a_row: int = 0
    not_before: int = 0
    """The end of the job-wide backoff."""
    retries: int = 0
    attempts_by_cause: dict[Cause, int] = Field(default_factory=dict)
    reserved_byte_seconds: int = 0
    lost_byte_seconds: int = 0

    notes: dict[str, str] = Field(default_factory=dict)
    """Lines for the summary, by topic."""
    growths: tuple[str, ...] = ()
    """The latest growths in place, as lines for the summary."""
    growth_count: int = 0

    siblings: dict[str, History] = Field(default_factory=dict)
    """What this job's own attempts showed, by container."""
    outbox: tuple[Observation, ...] = ()
    """Recorded here first, then added to the MemoryProfile."""
    outbox_start: int = 0
    """The sequence number of the outbox's first observation."""
