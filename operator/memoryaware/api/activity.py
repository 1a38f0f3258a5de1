"""A workload's last 30 days, as stored in its MemoryProfile. `accounting/` writes it, and the report reads it.

It takes about 40KiB at most.

This is a stored format. Add fields with defaults; never rename or reuse one.
"""

from typing import Annotated

from pydantic import Field

from memoryaware.api.base import Model

# Where a peak comes from.
AGENT, METRICS, PROMETHEUS = "agent", "metrics", "prometheus"
KEPT_DAYS = 30
MAX_FAILURES = 5
MAX_CAUSES = 40
MAX_WRITTEN = 8
MAX_MESSAGE = 400
MAX_JOBS = 256
# Sums stop here: JSON readers keep larger numbers inexactly.
MAX_AMOUNT = 1 << 53

Amount = Annotated[int, Field(ge=0, le=MAX_AMOUNT)]
Seconds = Annotated[int, Field(ge=0, le=1 << 37)]
BatchMark = Annotated[str, Field(pattern=r"^[0-9a-f]{10}:[0-9]{1,20}$", max_length=31)]


class Day(Model):
    """The pods that ended on one day. Memory over time is in Mi-seconds."""

    date: str = Field(pattern=r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$", max_length=10)
    """The day, in UTC."""
    pods: Amount = 0
    """How many pods ended."""
    causes: dict[str, Amount] | None = Field(default=None, max_length=MAX_CAUSES)
    """How many of them did not succeed, by cause."""
    false_successes: Amount | None = None
    """Pods that Kubernetes reported as Succeeded although their work was cut short."""
    rescued: Amount | None = None
    """Pods that succeeded because they were given more memory."""
    reserved: Amount = 0
    """Each pod's request, times how long it ran."""
    lost: Amount | None = None
    """The part of `reserved` that went to pods that did not succeed."""
    measured: Amount | None = None
    """The part of `reserved` that went to pods whose peak was measured."""
    used: Amount | None = None
    """Each measured pod's peak, times how long it ran."""
    saved: int | None = Field(default=None, ge=-MAX_AMOUNT, le=MAX_AMOUNT)
    """How much less was reserved than at the written size. Negative if it was more."""
    added: Amount | None = None
    """What pods that were given more memory reserved above the written size. `saved` is less by this much."""
    seconds: Amount | None = None
    """How long the pods ran, together."""


class RecentFailure(Model):
    """A pod that did not succeed."""

    at: Seconds
    """When it ended, in seconds since the epoch."""
    pod: str = Field(max_length=253)
    """The pod's name."""
    cause: str = Field(max_length=64)
    """What happened."""
    message: str = Field(max_length=MAX_MESSAGE)
    """What happened, with its numbers."""
    job: str | None = Field(default=None, max_length=63)
    """The name of its Job, if it had one."""


class WrittenSize(Model):
    """One container's memory as its owner wrote it."""

    name: str = Field(max_length=253)
    """The container's name."""
    request: Amount = 0
    """In bytes; 0 if it is not set."""
    limit: Amount = 0
    """In bytes; 0 if it is not set."""


class Activity(Model):
    """What a workload's pods did in the last 30 days. `kubectl maj report` shows it."""

    workload: str = Field(default="", max_length=253)
    """The workload's name, for people."""
    engine: str = Field(default="", max_length=64)
    """What makes its pods."""
    first_at: Seconds = 0
    """When the earliest pod that was counted ended, in seconds since the epoch."""
    last_at: Seconds = 0
    """When the latest one ended."""
    written: tuple[WrittenSize, ...] = Field(default=(), max_length=MAX_WRITTEN)
    """The written sizes of the latest pod's containers."""
    days: tuple[Day, ...] = Field(default=(), max_length=KEPT_DAYS + 1)
    """Today and the 30 days before it, oldest first. A day on which no pod ended is left out."""
    failures: tuple[RecentFailure, ...] = Field(default=(), max_length=MAX_FAILURES)
    """The last few failures, oldest first. The latest of each cause is kept longest."""
    peaks_from: str | None = Field(default=None, max_length=16)
    """Where the latest peak came from: agent, or metrics for samples of the metrics API."""
    batches: tuple[BatchMark, ...] | None = Field(default=None, max_length=MAX_JOBS)
    """For the MemoryAwareJobs that reported last, a digest of the UID and the last batch, so that none counts twice."""


class Batch(Model):
    """Ended pods of one MemoryAwareJob, on their way from its ledger to a history."""

    number: int = Field(ge=1)
    """Higher than that of the job's earlier batches."""
    activity: Activity
