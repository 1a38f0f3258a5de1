"""A policy as decisions see it, and which one applies to a pod."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.policy import CLUSTER_POLICY_NAME, Mode, PolicySpec
from memoryaware.api.policy_record import PolicyRecord
from memoryaware.api.profile import ProfileStatus
from memoryaware.api.quantity import MAX_SIZE
from memoryaware.api.settings import Settings
from memoryaware.api.spec import Memory, Shrink
from memoryaware.memory.ceilings import Ceiling, cap_of
from memoryaware.policies.identity import Identity, identify, is_batch, is_ignored, opts_out
from memoryaware.views.fields import condition, integer, mapping, status_of, text
from memoryaware.views.pod import Pod, owners_of

_NO_RECORD = PolicyRecord()
_CRON_JOB = "batch/v1", "CronJob"


@dataclass(frozen=True)
class Policy:
    name: str
    spec: PolicySpec
    operator_max: int | None = None
    has_agent: bool = False
    quotes_logs: bool = False
    reads_logs: bool = False
    can_resize_down: bool = True
    autoscaler_wait: int = 60
    can_resize: bool = False
    """The cluster can resize pods, and the spec allows it."""

    @property
    def assists(self) -> bool:
        return self.spec.mode is not Mode.OBSERVE

    @cached_property
    def cap(self) -> Ceiling:
        cap = cap_of(self.spec.memory.max or MAX_SIZE, self.operator_max)
        if self.name != CLUSTER_POLICY_NAME or cap.amount != self.spec.memory.max:
            return cap
        return cap._replace(way_out="It is the cluster's default: set this namespace's with kubectl maj enable --max.")

    @cached_property
    def memory(self) -> Memory:
        return self.spec.memory.for_job(self.spec.memory.max or MAX_SIZE)

    @cached_property
    def without_shrink(self) -> "Policy":
        memory = self.spec.memory.model_copy(update={"shrink": Shrink.NONE})
        return replace(self, spec=self.spec.model_copy(update={"memory": memory}))


def policy_of(name: str, spec: PolicySpec, settings: Settings) -> Policy:
    return Policy(
        name,
        spec,
        settings.max_memory,
        settings.expects_agent,
        settings.quote_logs,
        settings.reads_logs,
        settings.can_resize_down,
        settings.autoscaler_wait,
        settings.can_resize and spec.memory.grow_in_place,
    )


class JobFacts(NamedTuple):
    """What a pod does not say about its Job."""

    cron_job: str = ""
    ignored: bool = False
    retries: int | None = None
    not_managed: str = ""
    """Why the webhook left it to Kubernetes' controller under Manage."""
    cron_job_uid: str = ""
    has_failed: bool = False
    may_skip_retry: bool = False
    """A deadline, a podFailurePolicy or a backoffLimit that several tasks share may fail it in place of a retry."""
    tasks: int = 1
    at_once: int = 1
    queue: str = ""
    """The Kueue queue that admits the whole Job."""


def job_facts(job: Json) -> JobFacts:
    metadata = mapping(job, "metadata")
    annotations = mapping(metadata, "annotations")
    cron_job = next((each for each in owners_of(metadata) if (each.api_version, each.kind) == _CRON_JOB), None)
    retries = integer(job, "spec", "backoffLimitPerIndex")
    tasks = max(integer(job, "spec", key) or 1 for key in ("completions", "parallelism"))
    return JobFacts(
        cron_job.name if cron_job else "",
        opts_out(annotations),
        integer(job, "spec", "backoffLimit") if retries is None else retries,
        text(annotations, names.NOT_MANAGED_ANNOTATION),
        cron_job.uid if cron_job else "",
        status_of(condition(job, "Failed")) == "True",
        (retries is None and tasks > 1)
        or not {"podFailurePolicy", "activeDeadlineSeconds"}.isdisjoint(mapping(job, "spec")),
        tasks,
        min(tasks, max(1, integer(job, "spec", "parallelism") or 1)),
        text(metadata, "labels", names.KUEUE_QUEUE_LABEL),
    )


class Subject(NamedTuple):
    """A pod that a policy applies to."""

    pod: Pod
    policy: Policy
    identity: Identity
    job: JobFacts | None = None
    profile: ProfileStatus = ProfileStatus()
    """Its workload's."""

    @property
    def record(self) -> PolicyRecord:
        return self.profile.policy or _NO_RECORD

    @property
    def learns(self) -> bool:
        """Whether other tasks and earlier runs bear on its size."""
        return self.policy.memory.learn_from_siblings and not self.identity.mixed


def policy_for(policies: Iterable[Policy], labels: Json, workload: str) -> Policy | None:
    selecting = (each for each in policies if each.spec.selects(labels, workload))
    return min(selecting, key=lambda each: each.name, default=None)


def subject_of(pod: Pod, policies: Iterable[Policy], job: JobFacts | None, now: float) -> Subject | None:
    """None for a service's pod, a MemoryAwareJob's, one that opted out, and one that no policy selects."""
    is_ours = names.JOB_UID_LABEL in pod.labels or any(each.is_memory_aware_job for each in pod.owners)
    is_mirror = "kubernetes.io/config.mirror" in pod.annotations
    if is_ours or is_mirror or not is_batch(pod) or is_ignored(pod) or (job and job.ignored):
        return None
    identity = identify(pod, now, job.cron_job if job else None)
    policy = policy_for(policies, pod.labels, identity.workload)
    return Subject(pod, policy, identity, job) if policy else None
