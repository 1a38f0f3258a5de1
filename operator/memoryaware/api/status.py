"""The status of a MemoryAwareJob. The docstrings are what `kubectl explain` prints.

`kubectl describe` sorts keys, and `summary` must print last: give no field a name that sorts after it.
"""

from enum import StrEnum
from typing import Annotated, Literal

from pydantic import Field, WithJsonSchema

from memoryaware.api.base import Model

MAX_ATTEMPTS_SHOWN = 10

Time = Annotated[str, WithJsonSchema({"type": "string", "format": "date-time"})]


class Phase(StrEnum):
    PENDING = "Pending"
    RUNNING = "Running"
    SUSPENDED = "Suspended"
    SUCCEEDED = "Succeeded"
    FAILED = "Failed"


class ConditionType(StrEnum):
    COMPLETE = "Complete"
    FAILED = "Failed"
    SUSPENDED = "Suspended"
    FAILURE_TARGET = "FailureTarget"
    SUCCESS_CRITERIA_MET = "SuccessCriteriaMet"
    BLOCKED = "Blocked"
    RECONCILING = "Reconciling"
    STALLED = "Stalled"


class Condition(Model):
    type: str
    """Complete, Failed, Suspended, FailureTarget and SuccessCriteriaMet, as on a Job; Blocked; and kstatus's
    Reconciling and Stalled."""
    status: Literal["True", "False", "Unknown"]
    """Whether it holds."""
    reason: str
    """Why, in one word."""
    message: str = ""
    """Why, for people."""
    last_transition_time: Time
    """When the status last changed."""


class NextStep(Model):
    lead: str
    """What the message says before it."""
    how: str | None = None
    """How the task is retried. Left out if it has reached its cap."""
    advice: str | None = None
    """What the message says after it."""


class Attempt(Model):
    index: int
    """The task."""
    task: str | None = None
    """The task's name, if it has one."""
    attempt: int
    """Counted from 1."""
    pod: str
    """The pod, whose logs stay readable for as long as it is kept."""
    node: str | None = None
    """Where it ran."""
    container: str | None = None
    """The container that decided the outcome. The sizes below are its own; with no container, the pod's."""
    request: str | None = None
    """The memory request."""
    limit: str | None = None
    """The memory limit in force at the end."""
    peak: str | None = None
    """The most memory seen in use, without reclaimable page cache. Needs the node agent."""
    exit_code: int | None = None
    """The container's exit code."""
    cause: str
    """What happened."""
    confidence: Literal["Confirmed", "Suspected"]
    """How sure the cause is."""
    message: str
    """What happened, with its numbers, and what was done about it."""
    next_step: NextStep | None = None
    """The parts of the message, for as long as what it says of a retry may change."""
    evidence: list[str] | None = None
    """What the cause rests on."""
    started_at: Time | None = None
    """When the pod started on its node."""
    finished_at: Time | None = None
    """When it ended."""


class CauseCount(Model):
    cause: str
    """A cause that ended attempts."""
    count: int
    """How many attempts it ended."""
    indexes: str
    """The tasks that met it. A list that ends in "..." is cut; `kubectl maj status -o json` has them all."""
    failed_indexes: str | None = None
    """The tasks that failed of it for good, cut likewise."""
    tasks: str | None = None
    """The names of `indexes`, if the tasks have names. A long list ends as in "and 12 more"."""
    failed_tasks: str | None = None
    """The names of `failedIndexes`, cut likewise."""


class MemoryHours(Model):
    reserved: str
    """GiB-hours requested by all ended attempts."""
    lost: str
    """The part of them that went to attempts that did not succeed."""


class Status(Model):
    phase: Phase = Phase.PENDING
    """Pending, Running, Suspended, Succeeded or Failed. The last two are final."""
    reason: str = "NotSeen"
    """The cause that matters most now, or the reason for which the job ended."""
    cause: str | None = None
    """On a failed job: the cause underneath the reason."""
    display_reason: str | None = None
    """The REASON column: the reason, followed by the cause underneath where the reason alone would hide it."""
    message: str = (
        "The operator has not seen this job yet. If this stays, check that it runs and watches this namespace."
    )
    """One line on what happened, with its numbers, and what comes next or what to do."""
    summary: list[str] = Field(default_factory=list)
    """The job's story in a few plain lines."""
    conditions: list[Condition] = Field(
        default_factory=list,
        json_schema_extra={"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["type"]},
    )
    """The final ones, Complete and Failed, are set only once no pod is live."""
    active: int = 0
    """Tasks that have a live pod."""
    ready: int = 0
    """Tasks whose pod is ready."""
    succeeded: int = 0
    """Tasks that succeeded."""
    failed: int = 0
    """Tasks that failed for good. An attempt that is retried does not count."""
    retries: int = 0
    """Attempts that failed and were given another try."""
    progress: str | None = None
    """The COMPLETIONS column: tasks succeeded, out of those to run."""
    completed_indexes: str | None = None
    """The tasks that succeeded. For display: a list that ends in "..." is cut."""
    failed_indexes: str | None = None
    """The tasks that failed, cut likewise."""
    failed_tasks: str | None = None
    """Their names, if the tasks have names. A long list ends as in "and 12 more"."""
    memory: str | None = None
    """The total limit of a pod, or its range over the tasks."""
    memory_hours: MemoryHours | None = None
    """What the job's attempts reserved, and how much of that was lost."""
    learned: str | None = None
    """Set when tasks start at a learned size: the size, and what it was learned from."""
    causes: list[CauseCount] = Field(default_factory=list)
    """What ended the attempts that did not succeed, the commonest first."""
    attempts: list[Attempt] = Field(default_factory=list, max_length=MAX_ATTEMPTS_SHOWN)
    """At most 10 ended attempts, failures preferred, oldest first."""
    start_time: Time | None = None
    """When the job started, or was last resumed."""
    completion_time: Time | None = None
    """When the job succeeded."""
    observed_generation: int = -1
    """The generation of the spec that this status is about."""
    ledger: str | None = None
    """The operator's compressed record of every task. `kubectl maj status` reads it. Do not edit."""

    def condition(self, kind: ConditionType) -> Condition | None:
        return next((each for each in self.conditions if each.type == kind), None)

    @property
    def finished(self) -> bool:
        return self.phase in (Phase.SUCCEEDED, Phase.FAILED)
