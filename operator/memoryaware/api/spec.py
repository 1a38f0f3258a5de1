"""The spec of a MemoryAwareJob. The docstrings are what `kubectl explain` prints."""

from enum import StrEnum
from functools import cached_property
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, WithJsonSchema

from memoryaware.api import rules
from memoryaware.api.base import Json, Model
from memoryaware.api.quantity import GI, parse_bytes
from memoryaware.api.tasks import NamedTasks, approximate_bytes

_CEL = "x-kubernetes-validations"
_INT32_MAX = 2**31 - 1
_INDEX_LIST = r"^[0-9]{1,5}(-[0-9]{1,5})?(, ?[0-9]{1,5}(-[0-9]{1,5})?)*$"


def _to_bytes(value: object) -> int:
    size = parse_bytes(value)
    if not size:
        raise ValueError("must be a size such as 512Mi, 1.5Gi or 16G")
    return size


def _passed_through(description: str) -> Json:
    return {"type": "object", "description": description, "x-kubernetes-preserve-unknown-fields": True}


Quantity = Annotated[
    int,
    BeforeValidator(_to_bytes),
    WithJsonSchema({"x-kubernetes-int-or-string": True, "maxLength": 32, _CEL: rules.QUANTITY_RULES}),
]
Factor = Annotated[float, Field(ge=1.1, le=10), WithJsonSchema({"type": "number", _CEL: rules.FACTOR_RULES})]
Count = Annotated[int, Field(ge=0, le=_INT32_MAX)]
Template = Annotated[
    Json,
    WithJsonSchema(
        {
            "type": "object",
            "required": ["spec"],
            "properties": {
                "metadata": _passed_through("Labels and annotations for the pods."),
                "spec": _passed_through("A pod's spec: see `kubectl explain pod.spec`."),
            },
            _CEL: rules.TEMPLATE_RULES,
        }
    ),
]


class Shrink(StrEnum):
    """What a learned size may go below."""

    NONE = "None"
    REQUESTS = "Requests"
    REQUESTS_AND_LIMITS = "RequestsAndLimits"


class Memory(Model):
    max: Quantity
    """The most memory that one pod is given, all its containers together. Raising it while the job is unfinished runs
    the tasks that had reached it again."""
    factor: Factor | None = None
    """What a limit is multiplied by when it proves too small, from 1.1 to 10. It is 2 unless only `step` is given."""
    step: Quantity | None = None
    """Grow by at least this much. Given without `factor`, growth is by this step alone."""
    missing_limits: Literal["Fill", "Leave"] = "Fill"
    """For a container that gets no memory limit from the template, a LimitRange or the pod level. Fill: give it the
    larger of twice its request and `initial`, within the cap, and half of that as its request if it has none. Leave:
    run it as written, and grow only its request."""
    initial: Quantity = Field(default=GI, json_schema_extra={"default": "1Gi"})
    """The limit for a container that has none; see `missingLimits`."""
    on_zero_exit: Literal["Retry", "Accept"] = "Retry"
    """For a container that returned 0 although one of its processes was OOM-killed. Retry: run it again with more
    memory. Accept: count it as a success, with a warning."""
    max_guesses: int = Field(default=2, ge=0, le=100)
    """How many steps above its written or last confirmed size a task is grown, over all its runs, for a cause that
    is only Suspected. After that, it is an ordinary failure."""
    error_patterns: list[Annotated[str, Field(min_length=1, max_length=200)]] = Field(
        default_factory=list, max_length=32
    )
    """More plain substrings that suggest "out of memory" in the last log lines of a failed container."""
    learn_from_siblings: bool = True
    """Start tasks at a size learned from this job's earlier tasks, never below the size written."""
    profile: str | None = Field(
        default=None, max_length=253, pattern=r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"
    )
    """The MemoryProfile, in this namespace, under which sizes are remembered across runs. It is made on first use."""
    shrink: Shrink | None = None
    """What the profile may lower below the size written, from measured peaks. None: nothing; it only raises. Requests:
    the request alone; the limit stays, and the pod may become Burstable. RequestsAndLimits: both. Left out, it is
    Requests, or None for a Guaranteed pod."""
    heap: Literal["Follow", "Leave"] = "Follow"
    """For a JVM or Node.js whose heap was full. Follow: its heap flag grows with the limit, and one that is hidden in
    the image is overruled by a variable. Leave: flags and variables stay as written."""
    shm: Literal["Follow", "Leave"] = "Follow"
    """For a container whose /dev/shm was full. Follow: it gets a Memory emptyDir there, or a larger sizeLimit, and the
    limit grows to hold it. Leave: volumes stay as written."""
    grow_in_place: bool = True
    """Where the node agent runs, grow a live pod as it nears its limit. Never for a container that uses the
    MEMORYAWARE_* size variables, nor under Kueue."""


class OnExitCodes(Model):
    model_config = rules.checked_by(*rules.EXIT_CODES_RULES)

    container_name: str | None = Field(default=None, max_length=63)
    """Look at this container only."""
    operator: Literal["In", "NotIn"]
    """Whether a non-zero exit code must be among the values, or outside them."""
    values: list[int] = Field(min_length=1, max_length=255)
    """Exit codes."""


class OnPodCondition(Model):
    type: str = Field(max_length=316)
    """The type of a pod condition, such as DisruptionTarget."""
    status: Literal["True", "False", "Unknown"] = "True"
    """The status that it must have."""


class PodFailureRule(Model):
    model_config = rules.checked_by(*rules.FAILURE_RULE_RULES)

    action: Literal["FailJob", "FailIndex", "Ignore", "Count"]
    """FailJob ends the job, FailIndex ends the task, Ignore retries without counting, Count applies the backoff
    limits."""
    on_exit_codes: OnExitCodes | None = None
    """Match on the containers' exit codes."""
    on_pod_conditions: list[OnPodCondition] | None = Field(default=None, max_length=20)
    """Match if the pod has any of these conditions."""


class PodFailurePolicy(Model):
    rules: list[PodFailureRule] = Field(max_length=20)
    """The first rule that matches decides."""


class SuccessRule(Model):
    model_config = rules.checked_by(*rules.SUCCESS_RULE_RULES)

    succeeded_indexes: str | None = Field(default=None, max_length=65536, pattern=_INDEX_LIST)
    """The tasks that must succeed, as in "0,2-4"."""
    succeeded_count: int | None = Field(default=None, ge=1, le=rules.MAX_TASKS)
    """How many tasks must succeed; with `succeededIndexes`, how many of those."""


class SuccessPolicy(Model):
    rules: list[SuccessRule] = Field(min_length=1, max_length=20)
    """The job succeeds as soon as one rule is met."""


class Spec(Model):
    model_config = rules.checked_by(*rules.SPEC_RULES)

    template: Template
    """The pod that each attempt runs, as in a Job. `restartPolicy` may be left out; every retry is a new pod."""
    memory: Memory
    """How far and how fast memory grows."""
    completions: int | None = Field(default=None, ge=0, le=rules.MAX_TASKS)
    """The number of tasks, at most 100,000. Left out, it is 1; but `parallelism` alone makes a work queue."""
    tasks: NamedTasks | None = None
    """In place of `completions`: tasks with names, variables and sizes of their own. A task's index is its position. At
    most 10,000, and 512KiB as JSON. `kubectl maj submit` makes them from a sheet."""
    parallelism: int | None = Field(default=None, ge=0, le=rules.MAX_PARALLELISM)
    """How many tasks run at once: 1 if left out, at most 10,000. It can be changed while the job runs."""
    completion_mode: Literal["NonIndexed", "Indexed"] = "NonIndexed"
    """Every task has an index in either mode. Indexed also gives each pod the hostname NAME-INDEX."""
    indexes: str | None = Field(default=None, max_length=400_000, pattern=_INDEX_LIST)
    """Run only these tasks, as in "3,7,10-12"."""
    suspend: bool = False
    """Stop the running pods and start none. Tasks keep their sizes and budgets."""
    backoff_limit: Count | None = None
    """Ordinary failures that the job may have before it fails: 6, or no limit if `backoffLimitPerIndex` is set. Memory
    retries and disruptions are not counted."""
    backoff_limit_per_index: Count | None = None
    """Ordinary failures that one task may have before it fails. The other tasks go on."""
    max_failed_indexes: int | None = Field(default=None, ge=0, le=rules.MAX_TASKS)
    """The job stops as soon as more tasks than this have failed."""
    pod_failure_policy: PodFailurePolicy | None = None
    """What to do about a failed pod, as in a Job. A Confirmed memory cause is grown whatever the rules say, and only an
    `onPodConditions` rule applies to a disruption."""
    success_policy: SuccessPolicy | None = None
    """When the job has succeeded before all its tasks have, as in a Job."""
    pod_replacement_policy: Literal["TerminatingOrFailed", "Failed"] | None = None
    """A replacement always waits until the old pod has ended. With TerminatingOrFailed, a pod on a node that stopped
    answering is replaced once its deletion is overdue. The default is Failed if there is a `podFailurePolicy`, else
    TerminatingOrFailed."""
    active_deadline_seconds: int | None = Field(default=None, ge=0, le=_INT32_MAX)
    """How long the job may be active, counted from its start or its last resumption."""
    ttl_seconds_after_finished: Count | None = None
    """Delete the job and its pods this long after it has finished."""
    disruption_limit: Count = 10
    """Retries at the same size, per task, for causes that are not the program's fault."""
    pending_timeout_seconds: Count = 1200
    """How long a task may be blocked (NoNodeFits, ImageUnavailable, ConfigError, PolicyRefused) before it fails."""
    finished_pods_limit: Count = 1000
    """Finished pods kept for their logs. Beyond it the oldest go, successes first."""

    @property
    def task_count(self) -> int | None:
        """None if the spec has neither `tasks` nor `completions`."""
        return len(self.tasks) if self.tasks else self.completions

    @cached_property
    def tasks_bytes(self) -> int:
        return approximate_bytes(self.tasks or ())

    @property
    def first_container(self) -> str:
        """The one that a named task's `memory` is for."""
        name: str = self.pod_spec["containers"][0]["name"]
        return name

    @property
    def slots(self) -> int:
        return 1 if self.parallelism is None else self.parallelism

    @property
    def job_backoff_limit(self) -> int:
        if self.backoff_limit is not None:
            return self.backoff_limit
        return 6 if self.backoff_limit_per_index is None else _INT32_MAX

    @property
    def replaces_lost_pods(self) -> bool:
        if self.pod_replacement_policy is None:
            return self.pod_failure_policy is None
        return self.pod_replacement_policy == "TerminatingOrFailed"

    @property
    def pod_spec(self) -> Json:
        spec: Json = self.template["spec"]
        return spec
