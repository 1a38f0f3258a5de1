"""The facts about a job that follow from the snapshot alone, and so hold for a whole plan."""

from dataclasses import dataclass, replace
from functools import cached_property

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.ledger import State
from memoryaware.api.size import POD_LEVEL, QosClass, Size, containers_of, qos_class, size_of
from memoryaware.api.spec import Shrink, Spec
from memoryaware.api.tasks import NamedTask, short_name
from memoryaware.api.timestamps import parse_time
from memoryaware.diagnosis import NodeRoom, Options
from memoryaware.jobs.snapshot import Snapshot
from memoryaware.memory import Sizing, Work
from memoryaware.memory.ceilings import Ceiling, Measure, NamespaceRules, cap_of, namespace_rules, node_ceiling
from memoryaware.memory.initial import Start, starting_size, with_additions
from memoryaware.views.fields import mapping, text
from memoryaware.views.job import JobView

Ceilings = tuple[Ceiling, ...]


@dataclass(frozen=True)
class Context:
    snapshot: Snapshot
    spec: Spec

    @cached_property
    def job(self) -> JobView:
        return self.snapshot.job

    @cached_property
    def now(self) -> float:
        return self.snapshot.now

    @property
    def template(self) -> Json:
        return self.snapshot.template or self.spec.template

    @cached_property
    def started_at(self) -> float | None:
        """When the job started or was last resumed. None while it is suspended."""
        return None if self.spec.suspend else parse_time(self.job.status.start_time) or int(self.now)

    @cached_property
    def task_count(self) -> int:
        """A work queue gains workers when `parallelism` is raised, until one of them succeeds."""
        stored = self.job.ledger
        if stored is None:
            return self.spec.slots if self.spec.task_count is None else self.spec.task_count
        is_open = stored.tally.work_queue and stored.tally.ending is None and not stored.count(State.SUCCEEDED)
        return max(len(stored), self.spec.slots) if is_open else len(stored)

    @property
    def is_array(self) -> bool:
        return self.task_count > 1

    @cached_property
    def written(self) -> Size:
        """The size in the template."""
        return size_of(self.template["spec"])

    @cached_property
    def own_containers(self) -> frozenset[str]:
        """Those of the template, as opposed to those that a webhook injects."""
        return frozenset(container["name"] for container, _ in containers_of(self.template["spec"]))

    @cached_property
    def cap(self) -> Ceiling:
        return cap_of(self.spec.memory.max, self.snapshot.settings.max_memory)

    @cached_property
    def rules(self) -> NamespaceRules:
        pod_spec = {"priorityClassName": self.snapshot.priority_class} | self.template["spec"]
        return namespace_rules(self.snapshot.limit_ranges, self.snapshot.quotas, pod_spec)

    @cached_property
    def start(self) -> Start:
        """The size of a first attempt, before anything is learned."""
        memory = self.spec.memory
        fill = memory.initial if memory.missing_limits == "Fill" else None
        return starting_size(self.written, self.snapshot.admitted, self.rules, self.cap, fill)

    @cached_property
    def work(self) -> Work:
        """What all its tasks have in common."""
        has_siblings = self.is_array or bool(self.spec.tasks)
        parts = self.own_containers | {POD_LEVEL}
        return Work(self.start.size, parts, self.own_containers, self.snapshot.definition, has_siblings)

    def sizing(self, ceilings: Ceilings | None = None) -> Sizing:
        return self._sizing if ceilings is None else replace(self._sizing, ceilings=ceilings)

    @cached_property
    def _sizing(self) -> Sizing:
        spec, memory = self.spec, self.spec.memory
        shrink = memory.shrink or (Shrink.NONE if self._is_guaranteed else Shrink.REQUESTS)
        forbids_retries = self.job.is_taken_over and 0 in (spec.job_backoff_limit, spec.backoff_limit_per_index)
        has_own_rules = spec.pod_failure_policy or forbids_retries
        retry_follows = memory.on_zero_exit == "Retry" and not (spec.active_deadline_seconds or has_own_rules)
        is_lowered = self.snapshot.profile is not None
        return Sizing(memory, shrink if is_lowered else Shrink.NONE, self.rules, self.ceilings() or (), retry_follows)

    @property
    def _is_guaranteed(self) -> bool:
        return qos_class(self.admitted_spec) is QosClass.GUARANTEED

    @cached_property
    def admitted_spec(self) -> Json:
        """The template's, with what admission gave the trial pod: its priority, and a LimitRange's defaults."""
        spec: Json = self.template["spec"] | (self.snapshot.admitted_placement or {})
        return spec

    @cached_property
    def is_queued(self) -> bool:
        return bool(self.job.queue or names.KUEUE_QUEUE_LABEL in mapping(self.template, "metadata", "labels"))

    @cached_property
    def options(self) -> Options:
        return Options.of(self.spec.memory, self.cap.amount, self.snapshot.settings.quote_logs)

    def as_written(self, size: Size) -> Size:
        """Without the pod-level limit that newer API servers derive from the containers', and that must not grow."""
        return size._replace(pod_limit=0) if size.pod_limit and not self.written.pod_limit else size

    def as_admitted(self, size: Size) -> Size:
        """Our own containers at this size, with what admission adds to a pod today."""
        size = self.as_written(size)
        if self.snapshot.admitted is None:
            return size
        own = tuple(each for each in size.containers if each.name in self.own_containers)
        return with_additions(size._replace(containers=own), self.snapshot.admitted)

    def ceilings(self, with_largest_node: bool = False) -> Ceilings | None:
        """What bounds a pod's memory. None if that takes the nodes, and they have not been looked up yet."""
        ceilings = (self.cap, *self.rules.ceilings, *self._queue_ceilings)
        if not with_largest_node:
            return ceilings
        if not self.snapshot.findings.surveyed:
            return None
        largest = self.largest_node
        return (*ceilings, node_ceiling(largest.name, largest.room)) if largest else ceilings

    @cached_property
    def _queue_ceilings(self) -> Ceilings:
        stored = self.job.ledger
        quota = stored.tally.queue_quota if stored is not None and stored.tally.cap == self.cap.amount else 0
        way_out = "Ask for more memory in that queue's quota."
        return (Ceiling(quota, Measure.POD_REQUEST, "its Kueue queue", way_out),) if quota else ()

    @cached_property
    def admitted_start(self) -> Size:
        """The size of a first attempt once admitted. Some clusters raise small requests to a minimum."""
        size = self.as_admitted(self.start.size)
        for raised in self.snapshot.raised_by_admission:
            if own := size.container(raised.name):
                larger = own._replace(request=max(own.request, raised.request), limit=max(own.limit, raised.limit))
                size = size.with_container(larger)
        return size

    @cached_property
    def long_pod_names(self) -> bool:
        """Whether new pods get the longer suffix. That is recorded before the first such pod is made."""
        is_recorded = self.job.ledger is not None and self.job.ledger.tally.long_pod_names
        return is_recorded or bool(self.snapshot.findings.taken_pod_names)

    @cached_property
    def can_avoid_nodes(self) -> bool:
        """Karpenter adds no node for a pod that would rather stay off one, whether by field or by hostname label."""
        nodes = self.snapshot.nodes.values()
        return not any("karpenter.sh/nodepool" in (each["metadata"].get("labels") or ()) for each in nodes)

    @cached_property
    def may_autoscale(self) -> bool:
        """Autoscalers work only on nodes that a cloud provider knows. kind and k3s fill in that field by themselves."""
        providers = (text(each, "spec", "providerID").partition(":")[0] for each in self.snapshot.nodes.values())
        return any(each not in ("", "kind", "k3s") for each in providers)

    @property
    def largest_node(self) -> NodeRoom | None:
        capacity = self.snapshot.findings.capacity
        return capacity.largest if capacity else None

    def command(self, verb: str, name: str) -> str:
        """A kubectl command that the reader can paste."""
        namespace = "" if self.job.namespace == "default" else f" -n {self.job.namespace}"
        return f"kubectl {verb} {name}{namespace}"

    def named_task(self, index: int) -> NamedTask | None:
        tasks = self.spec.tasks
        return tasks[index] if tasks and index < len(tasks) else None

    def task_name(self, index: int) -> str:
        """What messages call a task: its name, or else its index."""
        return short_name(task.name) if (task := self.named_task(index)) else str(index)

    def label(self, index: int, attempt: int) -> str:
        """How messages name an attempt."""
        which = f"task {self.task_name(index)}, " if self.is_array or self.spec.tasks else ""
        return f"{which}attempt {attempt}"
