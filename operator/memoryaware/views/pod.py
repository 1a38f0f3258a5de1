"""Any pod, typed. This is the one place that knows where things stand in a pod's JSON.

It takes any input, however incomplete: a field that is missing or mistyped reads as empty. Costly fields are read on
first use.
"""

import re
from functools import cached_property
from typing import NamedTuple

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.report import Report, read_report
from memoryaware.api.size import Role, Size, size_in_force, size_of
from memoryaware.api.timestamps import parse_time
from memoryaware.views.container import Container, Exit, read_containers
from memoryaware.views.fields import dig, integer, mapping, objects, status_of, strings, text

_VPA_SET_MEMORY = re.compile(r"Pod resources updated by ([a-z0-9.-]{1,253}): .*\bmemory\b")


class Owner(NamedTuple):
    api_version: str
    kind: str
    name: str
    uid: str
    is_controller: bool

    @property
    def is_batch_job(self) -> bool:
        return (self.api_version, self.kind) == ("batch/v1", "Job")

    @property
    def is_memory_aware_job(self) -> bool:
        return self.kind == names.JOB_KIND and self.api_version.startswith(f"{names.GROUP}/")


def owners_of(metadata: Json) -> list[Owner]:
    return [
        Owner(
            text(each, "apiVersion"),
            text(each, "kind"),
            text(each, "name"),
            text(each, "uid"),
            bool(each.get("controller")),
        )
        for each in objects(metadata, "ownerReferences")
    ]


class Pod:
    def __init__(self, body: Json) -> None:
        self.body = body
        self.metadata = mapping(body, "metadata")
        self.spec, self.status = mapping(body, "spec"), mapping(body, "status")
        self.name, self.uid = text(self.metadata, "name"), text(self.metadata, "uid")
        self.namespace = text(self.metadata, "namespace")
        self.labels, self.annotations = mapping(self.metadata, "labels"), mapping(self.metadata, "annotations")
        self.node = text(self.spec, "nodeName")
        self.phase = text(self.status, "phase")
        self.ended = self.phase in ("Succeeded", "Failed")
        self.terminating = bool(self.metadata.get("deletionTimestamp"))

    @property
    def version(self) -> int:
        return integer(self.metadata, "resourceVersion") or 0

    @property
    def reason(self) -> str:
        return text(self.status, "reason")

    @cached_property
    def created_at(self) -> float | None:
        return parse_time(self.metadata.get("creationTimestamp"))

    @property
    def started_at(self) -> float | None:
        return parse_time(self.status.get("startTime"))

    @property
    def delete_by(self) -> float | None:
        """When the grace period of a terminating pod ends."""
        return parse_time(self.metadata.get("deletionTimestamp"))

    @property
    def finalizers(self) -> list[str]:
        return strings(self.metadata, "finalizers")

    @property
    def was_applied(self) -> bool:
        """Someone manages some of its fields by server-side apply."""
        return any(text(each, "operation") == "Apply" for each in objects(self.metadata, "managedFields"))

    @cached_property
    def owners(self) -> list[Owner]:
        return owners_of(self.metadata)

    @property
    def controller(self) -> Owner | None:
        return next((each for each in self.owners if each.is_controller), None)

    @property
    def restart_policy(self) -> str:
        return text(self.spec, "restartPolicy") or "Always"

    @property
    def grace_period(self) -> int:
        seconds = integer(self.spec, "terminationGracePeriodSeconds")
        return 30 if seconds is None else seconds

    @property
    def active_deadline(self) -> int | None:
        return integer(self.spec, "activeDeadlineSeconds")

    @property
    def stop_mark(self) -> object:
        """Why we stopped it. We delete the pod or lower its deadline too, so a mark without either is not ours."""
        return self.annotations.get(names.STOPPED_ANNOTATION) if self.terminating or self.active_deadline == 1 else None

    @property
    def scheduler(self) -> str:
        return text(self.spec, "schedulerName") or "default-scheduler"

    @property
    def scheduling_gates(self) -> list[str]:
        return [text(each, "name") for each in objects(self.spec, "schedulingGates")]

    @property
    def nominated_node(self) -> str:
        return text(self.status, "nominatedNodeName")

    @cached_property
    def conditions(self) -> dict[str, Json]:
        return {text(each, "type"): each for each in objects(self.status, "conditions")}

    def condition_status(self, kind: str) -> str:
        """Empty if the pod has no such condition."""
        return status_of(self.conditions.get(kind, {}))

    @cached_property
    def report(self) -> Report | None:
        """The node agent's."""
        return read_report(self.annotations.get(names.REPORT_ANNOTATION))

    @property
    def peaks(self) -> dict[str, int]:
        """The most memory that the node agent saw in use, by container."""
        return {name: each.peak for name, each in self.report.containers.items() if each.peak} if self.report else {}

    @property
    def job_name(self) -> str:
        """Labels keep it after a Job was deleted without its pods."""
        owner = next((each.name for each in self.owners if each.is_batch_job), "")
        return owner or text(self.labels, names.BATCH_JOB_NAME_LABELS[0])

    @property
    def vertical_autoscaler(self) -> str:
        """The name of the VerticalPodAutoscaler that set its memory, if one did."""
        found = _VPA_SET_MEMORY.match(text(self.annotations, "vpaUpdates"))
        return found[1] if found else ""

    @property
    def growable(self) -> str:
        """The containers that may grow in place, with commas between them."""
        return text(self.annotations, names.GROWABLE_ANNOTATION)

    @cached_property
    def containers(self) -> list[Container]:
        """In the order in which they start."""
        return read_containers(self.body, self.report)

    @property
    def mains(self) -> list[Container]:
        return [each for each in self.containers if each.role is Role.MAIN]

    @property
    def exits(self) -> dict[str, Exit]:
        """The containers that have ended, by name."""
        return {each.name: ended for each in self.containers if (ended := each.terminated)}

    @property
    def had_a_break(self) -> bool:
        """A main container waits or has ended, or any has run before. This is cheaper than reading `containers`."""
        mains = objects(self.status, "containerStatuses")
        for each in (*objects(self.status, "initContainerStatuses"), *mains):
            if mapping(each, "lastState", "terminated"):
                return True
        return any(mapping(each, "state", "terminated") or text(each, "state", "waiting", "reason") for each in mains)

    def finished_at(self, now: float) -> float:
        """When its last container ended. A node's clock may be ahead of ours, and a failed start is dated 1970."""
        return min(now, self._last_end or now)

    @cached_property
    def _last_end(self) -> float:
        created = self.created_at or 1
        # Read directly: for most pods this is all that is wanted of their containers.
        statuses = (*objects(self.status, "initContainerStatuses"), *objects(self.status, "containerStatuses"))
        times = (parse_time(dig(each, "state", "terminated", "finishedAt")) for each in statuses)
        return max((time for time in times if time and time >= created), default=0)

    @property
    def main_seconds(self) -> float:
        """The longest run of a main container that has ended: without the pull of images, and init containers."""
        ends = (mapping(each, "state", "terminated") for each in objects(self.status, "containerStatuses"))
        spans = ((parse_time(each.get("startedAt")), parse_time(each.get("finishedAt"))) for each in ends)
        return max((end - start for start, end in spans if start and end), default=0)

    @cached_property
    def size(self) -> Size:
        """As the kubelet applied it. Only for a pod that the API server has accepted."""
        return size_in_force(self.body)

    @property
    def size_in_spec(self) -> Size:
        """It differs from `size` while a resize is pending. Only for a pod that the API server has accepted."""
        return size_of(self.spec)
