"""What a policy stores: its part of a MemoryProfile's status, and the annotation on a pod that it changed.

These are stored formats. Add fields with defaults; never rename or reuse one.
"""

from typing import Annotated

from pydantic import Field, ValidationError

from memoryaware.api.activity import Amount, Seconds
from memoryaware.api.base import Model
from memoryaware.api.inner import MAX_INNER_LIMITS, AppliedLimit, InnerLimits

MAX_NEEDS = 256
MAX_OLDER_NEEDS = 12_000
MAX_OLDER_NEEDS_LENGTH = 400_000
MAX_CONTAINERS_A_NEED = 8
MAX_RECENT_TASKS = 8
MAX_COUNTED_SECONDS = 2048
MAX_REASON = 200
_MAX_ANNOTATION = 32 * 1024

Digest = Annotated[str, Field(max_length=32)]


class ContainerNeed(Model):
    """In bytes; 0 means not set."""

    name: str = Field(max_length=253)
    """The container's name."""
    request: Amount = 0
    """The request to give it, before any ceiling."""
    limit: Amount = 0
    """The limit to give it, before any ceiling."""
    failed_request: Amount = 0
    """The request with which it ran short."""
    failed_limit: Amount = 0
    """The limit with which it ran short."""


class TaskNeed(Model):
    """A task that ran short of memory."""

    task: Digest
    """Identifies the task across its retries."""
    item: Digest = ""
    """Identifies the same piece of work, such as an index, in later runs."""
    at: Seconds
    """When it ran short, in seconds since the epoch."""
    reason: str = Field(max_length=MAX_REASON)
    """What happened."""
    cause: str = Field(default="", max_length=63)
    """The cause for which it is raised."""
    containers: tuple[ContainerNeed, ...] = Field(max_length=MAX_CONTAINERS_A_NEED)
    """The containers that ran short."""
    inner: InnerLimits | None = None
    """The heaps and /dev/shm to give it."""
    guesses: Amount = 0
    """How often it was raised for a cause that was only Suspected."""
    unfinished: Amount = 0
    """How many of its pods are still to succeed. At 0, the sizes are ones that worked."""
    is_repeated: bool | None = None
    """A pod that was left without its raise, since it might have been a new task, ran short too."""


class RecentTask(Model):
    """A task whose pod ended."""

    run: Digest
    """Identifies its run."""
    task: Digest
    """Identifies the task."""
    succeeded: bool = False
    """The pod succeeded."""


class CountedPods(Model):
    """The pods that ended in one second."""

    at: Seconds
    """In seconds since the epoch."""
    pods: str = Field(max_length=32 * 1024)
    """A digest of each, with spaces between them."""


class PolicyRecord(Model):
    policy: str = Field(default="", max_length=253)
    """The MemoryPolicy that last applied."""
    used_at: Seconds = 0
    """When a pod was last recorded, in seconds since the epoch."""
    raised: Amount = 0
    """How many ended pods had been given more memory than was written."""
    has_siblings: bool = False
    """A run has had several tasks, so what one of them needed is not given to all."""
    retried: bool | None = None
    """Whether a retry followed its latest lack of memory. False after a false success, which nobody retries."""
    recent_tasks: tuple[RecentTask, ...] = Field(default=(), max_length=MAX_RECENT_TASKS)
    """The latest tasks, oldest first."""
    needs: tuple[TaskNeed, ...] = Field(default=(), max_length=MAX_NEEDS)
    """The latest tasks that ran short, oldest first. A retry is raised from this, even if the failed pod is gone."""
    older_needs: str | None = Field(default=None, max_length=MAX_OLDER_NEEDS_LENGTH)
    """Up to 12,000 earlier ones that are still to succeed, compressed."""
    counted: tuple[CountedPods, ...] = Field(default=(), max_length=MAX_COUNTED_SECONDS)
    """The latest pods that were recorded, so that a restart does not count them again."""
    counted_until: Seconds = 0
    """After a restart, a pod that ended by this time is taken to have been recorded."""


class Quantities(Model):
    """A container's memory."""

    request: str | None = None
    limit: str | None = None


class Restart(Model):
    """A resize for a container that ran short and restarts in its pod."""

    container: str = Field(max_length=253)
    run: Amount
    """Its restart count when the resize was last asked for."""
    in_force: bool = False
    """It was applied while that run lasted."""


class Raised(Model):
    """The annotation `memoryaware.dev/raised`, as JSON."""

    written: dict[str, Quantities]
    """By container, for those that were changed. Pod-level resources have the name `(pod)`."""
    new: dict[str, Quantities]
    reason: str
    at: Seconds
    retry: bool = False
    """An earlier pod of the same task ran short."""
    guesses: Amount = 0
    cause: str = Field(default="", max_length=63)
    """For a retry, the cause for which it was raised."""
    too_small: dict[str, Quantities] = Field(default_factory=dict)
    """For a retry, the containers that ran short, with what they had."""
    inner: tuple[AppliedLimit, ...] = Field(default=(), max_length=MAX_INNER_LIMITS)
    """The heaps and /dev/shm that were full before."""
    is_proven: bool = False
    """Its task had just run out of memory, for certain, so it may wait for room."""
    withheld: bool = False
    """It got less than it needed, for the reason given."""
    refused_by: str = Field(default="", max_length=400)
    """The guardrail or queue that allows no more, and how much that is."""
    restart: Restart | None = None
    """Only in `memoryaware.dev/grown`, where `too_small` is then the size that failed."""


def read_raised(annotation: object) -> Raised | None:
    if not isinstance(annotation, str) or len(annotation) > _MAX_ANNOTATION:
        return None
    try:
        return Raised.model_validate_json(annotation)
    except ValidationError:
        return None
