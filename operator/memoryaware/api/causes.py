"""Why an attempt ended or waits, and why a job ended."""

from enum import StrEnum
from functools import lru_cache


class Confidence(StrEnum):
    CONFIRMED = "Confirmed"
    SUSPECTED = "Suspected"


class Cause(StrEnum):
    COMPLETED = "Completed"

    OOM_KILLED = "OOMKilled"
    OOM_AT_START = "OOMAtStart"
    RUNTIME_OUT_OF_MEMORY = "RuntimeOutOfMemory"
    KILLED = "Killed"
    NODE_OUT_OF_MEMORY = "NodeOutOfMemory"
    EVICTED_FOR_MEMORY = "EvictedForMemory"
    THRASHING = "Thrashing"

    NODE_LOST = "NodeLost"
    DISRUPTED = "Disrupted"
    REJECTED = "Rejected"

    EVICTED_FOR_DISK = "EvictedForDisk"
    VOLUME_FULL = "VolumeFull"
    SHARED_MEMORY_EXHAUSTED = "SharedMemoryExhausted"
    GPU_OUT_OF_MEMORY = "GPUOutOfMemory"
    PROCESS_LIMIT_REACHED = "ProcessLimitReached"
    PROBE_FAILED = "ProbeFailed"
    DEADLINE_EXCEEDED = "DeadlineExceeded"
    START_FAILED = "StartFailed"
    APPLICATION_ERROR = "ApplicationError"

    QUEUED = "Queued"
    WAITING_FOR_CAPACITY = "WaitingForCapacity"
    WAITING_FOR_NODE = "WaitingForNode"
    WAITING_FOR_QUOTA = "WaitingForQuota"

    NO_NODE_FITS = "NoNodeFits"
    IMAGE_UNAVAILABLE = "ImageUnavailable"
    CONFIG_ERROR = "ConfigError"
    POLICY_REFUSED = "PolicyRefused"

    # Nothing is wrong so far.
    STARTING = "Starting"
    RUNNING = "Running"


@lru_cache(maxsize=256)
def read_cause(name: str) -> Cause:
    """A stored cause. One that a later version wrote is kept under its own name, and is in none of the sets below."""
    try:
        return Cause(name)
    except ValueError:
        if not (isinstance(name, str) and name.isascii() and name.isalnum() and len(name) <= 64):
            raise
    kept = str.__new__(Cause, name)
    kept._name_ = kept._value_ = name
    return kept


class Reason(StrEnum):
    """What a job's `reason` can be, beside a cause."""

    MEMORY_CAP_REACHED = "MemoryCapReached"
    DISRUPTION_LIMIT_REACHED = "DisruptionLimitReached"
    INVALID_SPEC = "InvalidSpec"
    SUSPENDED = "Suspended"
    UNREADABLE_LEDGER = "UnreadableLedger"
    RECONCILE_ERROR = "ReconcileError"
    WAITING_FOR_EARLIER_POD = "WaitingForEarlierPod"
    OPERATOR_UNINSTALLED = "OperatorUninstalled"
    JOB_DELETED = "MemoryAwareJobDeleted"

    # As batch/v1 spells them.
    BACKOFF_LIMIT_EXCEEDED = "BackoffLimitExceeded"
    DEADLINE_EXCEEDED = "DeadlineExceeded"
    FAILED_INDEXES = "FailedIndexes"
    MAX_FAILED_INDEXES_EXCEEDED = "MaxFailedIndexesExceeded"
    POD_FAILURE_POLICY = "PodFailurePolicy"
    COMPLETIONS_REACHED = "CompletionsReached"
    SUCCESS_POLICY = "SuccessPolicy"


MEMORY_CAUSES = frozenset(
    {
        Cause.OOM_KILLED,
        Cause.OOM_AT_START,
        Cause.RUNTIME_OUT_OF_MEMORY,
        Cause.KILLED,
        Cause.NODE_OUT_OF_MEMORY,
        Cause.EVICTED_FOR_MEMORY,
        Cause.THRASHING,
        Cause.SHARED_MEMORY_EXHAUSTED,
    }
)
WAITING_CAUSES = frozenset({Cause.QUEUED, Cause.WAITING_FOR_CAPACITY, Cause.WAITING_FOR_NODE, Cause.WAITING_FOR_QUOTA})
BLOCKING_CAUSES = frozenset({Cause.NO_NODE_FITS, Cause.IMAGE_UNAVAILABLE, Cause.CONFIG_ERROR, Cause.POLICY_REFUSED})
