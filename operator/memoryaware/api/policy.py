"""The spec and status of a MemoryPolicy. The docstrings are what `kubectl explain` prints."""

from collections.abc import Mapping
from enum import StrEnum
from fnmatch import fnmatchcase
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, WithJsonSchema, model_validator

from memoryaware.api import names
from memoryaware.api.base import Json, Model
from memoryaware.api.rules import MAX_NAME_LENGTH, checked_by, rule
from memoryaware.api.spec import Factor, Memory, Quantity, Shrink
from memoryaware.api.status import Condition

DEFAULT_POLICY_NAME = "default"
CLUSTER_POLICY_NAME = "cluster-default"
"""What pods and profiles call the chart's `defaultPolicy`."""
MAX_SELECTOR_TERMS = 32

_LABEL_NAME = "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
_LABEL_KEY = f"^([a-z0-9]([-a-z0-9.]{{0,251}}[a-z0-9])?/)?{_LABEL_NAME}$"
_LABEL_VALUE = f"^({_LABEL_NAME})?$"
_NEEDS_MAX = "is required unless mode is Observe: give the most memory that one pod may get, such as 8Gi"

POLICY_RULES = [
    rule(
        f"size(self.metadata.name) <= {MAX_NAME_LENGTH}",
        f"metadata.name must be at most {MAX_NAME_LENGTH} characters, since it is a label on pods: shorten it",
    )
]


LabelValue = Annotated[str, Field(max_length=63, pattern=_LABEL_VALUE)]
Labels = Annotated[
    dict[str, LabelValue],
    WithJsonSchema(
        {
            "type": "object",
            "maxProperties": MAX_SELECTOR_TERMS,
            "additionalProperties": {"type": "string", "maxLength": 63, "pattern": _LABEL_VALUE},
            "x-kubernetes-validations": [
                rule(f"self.all(key, key.matches('{_LABEL_KEY}'))", "every key must be a label's key, such as team")
            ],
        }
    ),
]


class Mode(StrEnum):
    OBSERVE = "Observe"
    ASSIST = "Assist"
    MANAGE = "Manage"


class Requirement(Model):
    model_config = checked_by(
        rule(
            "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)",
            "In and NotIn need at least one value; Exists and DoesNotExist take none",
            fieldPath=".values",
        )
    )

    key: str = Field(max_length=317, pattern=_LABEL_KEY)
    """The label."""
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"]
    """How it is compared with the values."""
    values: list[LabelValue] = Field(default_factory=list, max_length=256)
    """For In and NotIn."""

    def matches(self, labels: Mapping[str, object]) -> bool:
        if self.operator in ("Exists", "DoesNotExist"):
            return (self.key in labels) == (self.operator == "Exists")
        return (labels.get(self.key) in self.values) == (self.operator == "In")


class Selector(Model):
    match_labels: Labels = Field(default_factory=dict)
    """Labels that a pod must have."""
    match_expressions: list[Requirement] = Field(default_factory=list, max_length=MAX_SELECTOR_TERMS)
    """Requirements that a pod's labels must all meet."""

    def matches(self, labels: Mapping[str, object]) -> bool:
        return all(labels.get(key) == value for key, value in self.match_labels.items()) and all(
            each.matches(labels) for each in self.match_expressions
        )


class PolicyMemory(Model):
    max: Quantity | None = None
    """The most memory that one pod is raised to, all its containers together. A pod that is written above it runs as
    written. Required unless the mode is Observe."""
    factor: Factor | None = None
    """What a limit is multiplied by when it proves too small, from 1.1 to 10. It is 2 unless only `step` is given."""
    step: Quantity | None = None
    """Grow by at least this much. Given without `factor`, growth is by this step alone."""
    shrink: Shrink = Shrink.NONE
    """What a learned size may lower below what was written: nothing, the request alone, or the request and the
    limit."""
    on_zero_exit: Literal["Retry", "Accept"] = "Retry"
    """For a container that returned 0 although one of its processes was OOM-killed. Both give a warning. Retry: its
    next pod gets more memory, and under Manage it is run again. Accept: count it as a success."""
    max_guesses: int = Field(default=2, ge=0, le=100)
    """How many steps above its written or last confirmed size a task is grown, over all its runs, for a cause that
    is only Suspected."""
    error_patterns: list[Annotated[str, Field(min_length=1, max_length=200)]] = Field(
        default_factory=list, max_length=32
    )
    """More plain substrings that suggest "out of memory" in the last log lines of a failed container."""
    learn_from_siblings: bool = True
    """Start tasks at a size learned from the workload's earlier tasks and runs. If false, only retries are raised."""
    heap: Literal["Follow", "Leave"] = "Follow"
    """For a JVM or Node.js whose heap was full. Follow: its heap flag grows with the limit, and one that is hidden in
    the image is overruled by a variable. Leave: flags and variables stay as written."""
    shm: Literal["Follow", "Leave"] = "Follow"
    """For a container whose /dev/shm was full. Follow: it gets a Memory emptyDir there, or a larger sizeLimit, and the
    limit grows to hold it. Leave: volumes stay as written."""
    grow_in_place: bool = True
    """Resize a container that ran out of memory under restartPolicy OnFailure. Where the node agent runs, also grow a
    live pod that nears its limit, thrashes or loses a child process. Never under Kueue."""

    def for_job(self, cap: int) -> Memory:
        """The same settings as a job's. A policy never fills in a missing limit."""
        shared = self.model_dump(include=set(Memory.model_fields), exclude_none=True)
        return Memory.model_validate(shared | {"max": cap, "missing_limits": "Leave"})


class PolicySpec(Model):
    model_config = checked_by(
        rule(
            "self.mode == 'Observe' || (has(self.memory) && has(self.memory.max))", _NEEDS_MAX, fieldPath=".memory.max"
        )
    )

    mode: Mode = Mode.ASSIST
    """Observe explains failures and keeps each workload's history. Assist also raises retries and later runs when
    their pods are created. Manage also takes over new Jobs that are safe to, and retries them itself."""
    selector: Selector | None = None
    """Only pods with these labels. Of several policies that match a pod, the first by name applies."""
    workloads: list[Annotated[str, Field(min_length=1, max_length=200)]] | None = Field(
        default=None, min_length=1, max_length=64
    )
    """Only workloads whose names, as `kubectl maj report` prints them, match one of these globs, such as
    cronjob/etl-*. A * also matches a slash."""
    memory: PolicyMemory = Field(default_factory=PolicyMemory)
    """How far and how fast memory grows."""

    @model_validator(mode="after")
    def _has_cap(self) -> "PolicySpec":
        if self.mode is not Mode.OBSERVE and self.memory.max is None:
            raise ValueError(f"memory.max {_NEEDS_MAX}")
        return self

    def selects(self, labels: Json, workload: str) -> bool:
        is_named = self.workloads is None or any(fnmatchcase(workload, each) for each in self.workloads)
        return is_named and (self.selector is None or self.selector.matches(labels))


class DefaultPolicy(PolicySpec):
    """The policy of every namespace that has no MemoryPolicy of its own."""

    model_config = ConfigDict(extra="forbid")

    exclude_namespaces: list[Annotated[str, Field(pattern="^[-a-z0-9*]{1,63}$")]] = Field(default_factory=list)
    """Names, in which * matches anything. The chart adds the operator's own."""
    namespaces: list[str] = Field(default_factory=list)
    """Those that the release serves. Empty means all."""

    def covers(self, namespace: str, admission_label: str = "") -> bool:
        """Unless the namespace has a policy of its own. `admission_label` is its value for that label, if any."""
        is_excluded = any(fnmatchcase(namespace, each) for each in ("kube-*", *self.exclude_namespaces))
        is_served = not self.namespaces or namespace in self.namespaces
        return is_served and not is_excluded and admission_label != names.ADMISSION_DISABLED


class Admission(StrEnum):
    ACTIVE = "Active"
    NOT_NEEDED = "NotNeeded"
    NOT_LABELLED = "NamespaceNotLabelled"
    DISABLED = "Disabled"
    UNREACHABLE = "Unreachable"


class PolicyStatus(Model):
    observed_generation: int | None = None
    """The generation of the spec that this status describes."""
    admission: Admission | None = None
    """Whether the namespace's new pods reach the webhook, as a dry run last showed. NotNeeded: the mode is Observe.
    Disabled: the operator was installed without admission."""
    message: str | None = None
    """What the policy does now, or what is missing."""
    conditions: list[Condition] = Field(default_factory=list)
    """Ready: the policy does all that its mode says. ProfilesFull: the namespace has as many as it may keep."""
    workloads: int = 0
    """The workloads that have a profile. The counts below are of their pods."""
    pods: int = 0
    """Pods that ended."""
    failed: int = 0
    """Pods that failed, for any cause."""
    out_of_memory: int = 0
    """Pods that ran out of memory."""
    false_successes: int = 0
    """Pods that returned 0 although one of their processes was OOM-killed."""
    raised: int = 0
    """Ended pods that were given more memory than was written."""
    rescued: int = 0
    """Tasks that ran out of memory and then succeeded, or that succeeded after they were grown in place."""
