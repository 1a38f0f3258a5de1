"""What is remembered about memory use: within a job, and across runs in a MemoryProfile."""

from typing import Annotated

from pydantic import Field

from memoryaware.api.activity import Activity
from memoryaware.api.base import Model
from memoryaware.api.inner import InnerLimits
from memoryaware.api.policy_record import PolicyRecord
from memoryaware.api.quota_demand import DEMAND_DAYS, DayDemand

PROFILE_FORMAT = 1
MAX_RUNS = 64
MAX_DEATHS = 16
MAX_EVICTIONS = 16
MAX_CONTAINERS = 32
MAX_CURSORS = 256
MAX_NAMES = 12_000
MAX_MI = 1 << 30
MAX_SECONDS = 10**9

Mebibytes = Annotated[int, Field(ge=1, le=MAX_MI)]
WorkDigest = Annotated[str, Field(pattern="^[0-9a-f]{8}$")]
Count = Annotated[int, Field(ge=0, le=1 << 53)]


class Observation(Model):
    """One ended attempt of one container: a success, a death for lack of memory, or an eviction."""

    index: Count
    """The task."""
    limit: int = Field(ge=0)
    """The container's limit, in bytes; 0 if it had none."""
    killed: bool = False
    """It ran out of memory."""
    peak: int | None = Field(default=None, ge=0)
    """The most that the node agent or a sample saw in use, in bytes. Only a lower bound if it was killed."""
    seconds: int = 0
    """How long it ran."""
    container: str
    """The container's name."""
    evicted: bool = False
    """Its node ran out of memory while it used more than its request. `peak` is then the use that was reported."""
    request: int | None = Field(default=None, ge=0)
    """The container's request, in bytes. Needed only if it was evicted or had no limit."""
    input_size: int | None = Field(default=None, ge=0)
    """The size of the task's input, in bytes."""
    has_own_memory: bool = False
    """It started at a size that was written for this task alone."""
    work: WorkDigest | None = None
    """Identifies the work as it was written."""
    mapped: int | None = Field(default=None, ge=0)
    """The most that the node agent saw in mapped files, in bytes."""
    needed: int | None = Field(default=None, ge=0)
    """What its failure showed that it needs at least, in bytes."""
    guesses: int = Field(default=0, ge=0, le=255)
    """How many steps of its next size rest on a cause that was only Suspected."""
    rescued: bool = False
    """It succeeded after a smaller limit had failed it."""
    inner: InnerLimits | None = None
    """The heaps and /dev/shm that its next attempt gets, or with which it was rescued."""
    failed_with_variable: bool = False
    """A variable of ours set its heap, and it failed for another reason than memory. `limit` is then 0."""


class Run(Model):
    """A task that succeeded."""

    limit_mi: Mebibytes
    """The memory that the container had, in Mi. With no limit, the larger of its request and its peak."""
    peak_mi: Mebibytes | None = None
    """The most that the node agent or a sample saw in use, in Mi."""
    seconds: int = Field(ge=0, le=MAX_SECONDS)
    """How long it ran."""
    input_size: Count | None = None
    """The size of the task's input, in bytes."""
    work: WorkDigest | None = None
    """Identifies the work as it was written. Only entries of the same work count toward a size."""
    mapped_mi: Mebibytes | None = None
    """The most that the node agent saw in mapped files, in Mi. A limit is lowered only where this is known."""


class Death(Model):
    """A task that ran out of memory, once or more."""

    job_uid: str | None = Field(default=None, max_length=128)
    """The task's job. Left out in a job's own history."""
    index: Count
    """The task."""
    limit_mi: Mebibytes
    """The largest size that was too small for it, in Mi."""
    after_runs: Count
    """How many runs had succeeded when it died."""
    recovered: bool = False
    """It then succeeded with more."""
    recovered_peak_mi: Mebibytes | None = None
    """The peak of that success, in Mi. One below `limitMi` shows that the measurements miss spikes."""
    input_size: Count | None = None
    """The size of the task's input, in bytes."""
    work: WorkDigest | None = None
    """Identifies the work as it was written. Only entries of the same work count toward a size."""
    guesses: int | None = Field(default=None, ge=1, le=255)
    """If memory was only suspected: how many steps of the next size up are guesses."""
    needed_mi: Mebibytes | None = None
    """What its failure showed that it needs at least, in Mi."""
    inner: InnerLimits | None = None
    """The heaps and /dev/shm that its next attempt gets."""


class Eviction(Model):
    """A task that lost its node for using more than it requested."""

    need_mi: Mebibytes
    """The request that it should have had, in Mi."""
    after_runs: Count
    """How many runs had succeeded when it was evicted."""
    input_size: Count | None = None
    """The size of the task's input, in bytes."""
    work: WorkDigest | None = None
    """Identifies the work as it was written. Only entries of the same work count toward a size."""
    inner: InnerLimits | None = None
    """The heaps and /dev/shm that its next attempt gets."""


class History(Model):
    """The recent past of one container."""

    runs: Count = 0
    """How many runs have succeeded in all."""
    recent_runs: tuple[Run, ...] = Field(default=(), max_length=MAX_RUNS)
    """The latest successes, oldest first."""
    deaths: tuple[Death, ...] = Field(default=(), max_length=MAX_DEATHS)
    """The latest tasks that ran out of memory, oldest first."""
    trust_deaths_until_runs: Count = 0
    """When `runs` reaches this number, the written size may be tried again: the workload may have shrunk."""
    evictions: tuple[Eviction, ...] | None = Field(default=None, max_length=MAX_EVICTIONS)
    """The latest evictions, oldest first."""
    latest_work: WorkDigest | None = None
    """Identifies the work as it was last written."""


class ContainerProfile(Model):
    """What has been learned about one container."""

    name: str = Field(min_length=1, max_length=253)
    """The container's name."""
    recommended: str = Field(default="", max_length=32)
    """The size at which its next task starts, before that job's cap is applied."""
    recommended_request: str | None = Field(default=None, max_length=32)
    """The request with which its next task starts, where that is learned apart from the limit."""
    basis: str = Field(default="", max_length=200)
    """What the recommended size rests on."""
    history: History = Field(default_factory=History)
    """Its recent successes and deaths."""


class Cursor(Model):
    """How far one job's observations have been recorded, so that none is counted twice."""

    job_uid: str = Field(min_length=1, max_length=128)
    """The job's UID."""
    next_sequence: Count
    """The number of its first observation that has not been recorded."""


class ProfileStatus(Model):
    """What a MemoryProfile has learned. The operator writes it; delete the profile to reset it."""

    format_version: int = Field(default=PROFILE_FORMAT, ge=1)
    """The version of this layout. An operator leaves alone a profile that is newer than it knows."""
    recommended: str = Field(default="", max_length=200)
    """The size at which the next task starts; with several containers, the largest ones by name."""
    runs: Count = 0
    """How many successful task runs the profile rests on."""
    containers: tuple[ContainerProfile, ...] = Field(default=(), max_length=MAX_CONTAINERS)
    """The containers, the most recently seen last."""
    cursors: tuple[Cursor, ...] = Field(default=(), max_length=MAX_CURSORS)
    """The jobs that reported, the most recent last."""
    tasks: str | None = Field(default=None, max_length=300_000)
    """What single tasks needed when they last ran, compressed. It holds the 12,000 most recent."""
    task_details: str | None = Field(default=None, max_length=300_000)
    """More on the same tasks, such as when their written size is tried again."""
    has_siblings: bool | None = None
    """Its runs have several tasks, so what one of them needed is not given to all."""
    quota_demand: tuple[DayDemand, ...] | None = Field(default=None, max_length=DEMAND_DAYS + 1)
    """Only in the profile namespace-quota-demand: how much of its memory quotas the namespace needed on recent days."""
    activity: Activity | None = None
    """What its pods did in the last 30 days. `kubectl maj report` shows it."""
    policy: PolicyRecord | None = None
    """What a MemoryPolicy remembers of this workload."""

    @property
    def histories(self) -> dict[str, History]:
        return {each.name: each.history for each in self.containers}
