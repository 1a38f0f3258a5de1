"""What diagnosis takes and gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, Self

from memoryaware.api.base import Json
from memoryaware.api.causes import Cause, Confidence
from memoryaware.api.spec import Memory

SIGKILL_EXIT = 137


class NodeRoom(NamedTuple):
    """What one node could give to a pod if all other work left it. In bytes."""

    name: str
    allocatable: int
    reserved: int
    """Requested by its DaemonSet and static pods."""
    unavailable: str = ""
    """Why it takes no pods for the moment (cordoned, not ready, under pressure), if so."""

    @property
    def room(self) -> int:
        return self.allocatable - self.reserved


class Capacity(NamedTuple):
    """Where pods of one template could run, whatever their memory."""

    largest: NodeRoom | None
    """The eligible node with the most room."""
    obstacle: str = ""
    """With no eligible node: what rules them out (selector, taints, CPU, GPUs)."""
    rooms: tuple[int, ...] = ()
    """The room on each eligible node."""
    missing_devices: tuple[str, ...] = ()
    """Extended resources that the pod requests and no node at all offers."""
    without_devices: "Capacity | None" = None
    """What the survey finds if dynamic resource allocation serves those, since no node lists such a device."""
    knows_volumes: bool = False
    """Only the nodes that can reach the pod's volumes were surveyed."""


@dataclass(frozen=True, slots=True)
class Evidence:
    """One pod and what is known around it, as plain API objects."""

    pod: Json
    now: float
    events: Sequence[Json] = ()
    """The pod's own Events."""
    node: Json | None = None
    node_is_gone: bool = False
    """The pod's node is known not to exist, rather than just not looked up."""
    node_events: Sequence[Json] = ()
    capacity: Capacity | None = None
    logs: Mapping[str, str] = field(default_factory=dict)
    """The end of a failed container's log, by the container's name. Absent where it was not read."""
    claim_events: Sequence[Json] = ()
    """The Events of the pod's PersistentVolumeClaims."""
    workload: Json | None = None
    """The pod's Kueue Workload."""


@dataclass(frozen=True, slots=True)
class Options:
    """What the job's spec adds to the evidence."""

    error_patterns: Sequence[str] = ()
    accept_zero_exit: bool = False
    cap: int | None = None
    quote_logs: bool = True
    """If false, no verdict holds a line of a log, a termination message or a probe's output."""
    heap_follows: bool = False
    shm_follows: bool = False
    """These two say that more memory comes with a larger heap, or a larger /dev/shm."""

    @classmethod
    def of(cls, memory: Memory, cap: int | None, quote_logs: bool = True) -> Self:
        follows = memory.heap == "Follow", memory.shm == "Follow"
        return cls(memory.error_patterns, memory.on_zero_exit == "Accept", cap, quote_logs, *follows)


class Remedy(StrEnum):
    NONE = "None"
    """It succeeded, or nothing is wrong so far."""
    WAIT = "Wait"
    """It has not ended: it waits, is blocked, is being deleted, or its node is silent."""
    GROW_LIMIT = "GrowLimit"
    RAISE_REQUEST = "RaiseRequest"
    RERUN = "Rerun"
    """Not the program's fault: the same size again, within `disruptionLimit`."""
    FIX = "Fix"
    """An ordinary failure: the backoff limits apply."""


class Shortage(NamedTuple):
    """A container that had too little memory. The name is empty where only the pod as a whole is known."""

    container: str
    at_least: int = 0
    """Bytes that it is known to need: reported usage, a failed allocation, a runtime's floor."""


class Full(NamedTuple):
    """A heap or /dev/shm that was full, and that grows with the limit."""

    kind: str
    size: int
    """In bytes; 0 if no flag shows it."""
    may_be_overruled: bool = False
    """A flag that is hidden in the image may be the one in force."""


@dataclass(frozen=True, slots=True)
class Verdict:
    cause: Cause
    confidence: Confidence
    remedy: Remedy
    what: str
    """What happened, with its numbers. One sentence with no full stop, so that the attempt can be added."""
    advice: str = ""
    """What a person should do about it. Whole sentences."""
    evidence: tuple[str, ...] = ()
    container: str | None = None
    exit_code: int | None = None
    shortages: tuple[Shortage, ...] = ()
    """Whom to grow, for GROW_LIMIT and RAISE_REQUEST."""
    avoid_node: bool = False
    permanent: bool = False
    """Blocked in a way that can never heal."""
    warnings: tuple[str, ...] = ()
    """Kills that do not decide the outcome: a native sidecar's, or one accepted by `onZeroExit`."""
    queue_quota: int = 0
    """If the pod requests more memory than its Kueue queue has in all: what the queue has, in bytes."""
    full: Full | None = None
    heap_share: float = 0
    """The share of the limit that the full heap was written as, if it was."""
    node_is_promised: bool = False
    """An autoscaler is adding a node for it."""
    memory_is_no_obstacle: bool = False
    """The scheduler ruled out no node for its memory."""

    @property
    def more_memory_helps(self) -> bool:
        return self.remedy in (Remedy.GROW_LIMIT, Remedy.RAISE_REQUEST)

    @property
    def is_bare_kill(self) -> bool:
        """A SIGKILL that nothing explains. Container runtimes sometimes lose the reason of an OOM kill."""
        return self.cause is Cause.KILLED and self.more_memory_helps and self.exit_code == SIGKILL_EXIT

    @property
    def message(self) -> str:
        return " ".join(filter(None, (f"{self.what}.", *self.warnings, self.advice)))


class LogRequest(NamedTuple):
    container: str
    previous: bool
    """It waits to restart, so the run that failed is the previous one."""
    run_id: str = ""


class Needs(NamedTuple):
    """Evidence beyond the pod and its node that could change the verdict."""

    events: bool = False
    settle: bool = False
    """An Event may be the only trace and may come late: wait a moment before reading."""
    node_events: bool = False
    capacity: bool = False
    log: bool = False
    """Nothing explains a container's failure yet. `logs_wanted` names the containers."""
    claim_events: bool = False
    workload: bool = False
