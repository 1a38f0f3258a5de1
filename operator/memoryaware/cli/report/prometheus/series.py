"""The queries, and what each answer says about a pod.

Several scrapers give the same series more than once, so every query takes the largest, and never a sum.

Only the pods' owners are a must. Without the series of start and completion times, pods are dated to one step. Without
those of Jobs' owners, phases, reasons, restart policies, containers and nodes, names, endings and services are told
less exactly.
"""

import math
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import orjson

from memoryaware.api.base import Json

# Use is read in steps of this length, which also date a pod whose start and end have no series.
STEP_SECONDS = 300
OWNER, REQUESTS = "kube_pod_owner", "kube_pod_container_resource_requests"
ENDINGS, USE = "kube_pod_container_status_terminated_reason", "container_memory_working_set_bytes"
LABELS = "kube_pod_labels"
_SERVICE_OWNERS = "ReplicaSet|ReplicationController|StatefulSet|DaemonSet|Node"
_OF_CONTAINERS = 'container!="",container!="POD"'
# Above any size or time, and still exact.
_LARGEST = 1 << 53

Labels = dict[str, str]


@dataclass(slots=True)
class SeenContainer:
    image: str = ""
    request: int = 0
    limit: int = 0
    cores: float = 0
    reasons: tuple[str, ...] = ()
    """Why it ended. One that restarts can have several."""
    restarted_after_kill: bool = False
    peak: int = 0


@dataclass(slots=True)
class SeenPod:
    uid: str
    noticed: int
    """The end of the first stretch of time that showed it."""
    owner: tuple[str, str] = ("", "")
    """Its kind and name."""
    containers: dict[str, SeenContainer] = field(default_factory=dict)
    phase: str = ""
    """Only a final one."""
    reason: str = ""
    started: int = 0
    finished: int = 0
    first_step: int = 0
    last_step: int = 0
    steps: int = 0
    """In how many its use was sampled."""
    samples: int = 0
    labels: bytes = b"{}"
    annotations: bytes = b"{}"
    """Both as JSON, which takes a third of the memory."""

    def container(self, labels: Labels) -> SeenContainer:
        return self.containers.setdefault(sys.intern(labels.get("container", "")), SeenContainer())


class Scraped:
    """What Prometheus remembers of batch pods."""

    def __init__(self) -> None:
        self.pods: dict[tuple[str, str], list[SeenPod]] = {}
        """By namespace and name. A name can be used again."""
        self.cron_jobs: dict[tuple[str, str], str] = {}
        """By the namespace and name of a Job."""
        self.allocatable: Counter[str] = Counter()
        """The nodes' cores and bytes, together."""
        self.found: set[str] = set()
        """The metrics that had any series."""
        self.notes: list[str] = []


class Query(NamedTuple):
    metric: str
    apply: Callable[[SeenPod, Labels, float], None]
    by: str | None = ""
    """The labels to keep beside the pod's own; None keeps all."""
    matchers: str = ""


def _owner(pod: SeenPod, labels: Labels, _: float) -> None:
    if labels.get("owner_name", "<none>") != "<none>":
        pod.owner = sys.intern(labels.get("owner_kind", "")), labels["owner_name"]


def _request(pod: SeenPod, labels: Labels, value: float) -> None:
    container = pod.container(labels)
    if labels.get("resource") == "cpu":
        container.cores = value
    else:
        container.request = max(container.request, int(value))


def _limit(pod: SeenPod, labels: Labels, value: float) -> None:
    container = pod.container(labels)
    container.limit = max(container.limit, int(value))


def _image(pod: SeenPod, labels: Labels, _: float) -> None:
    pod.container(labels).image = sys.intern(labels.get("image_spec") or labels.get("image", ""))


def _ending(pod: SeenPod, labels: Labels, _: float) -> None:
    container, reason = pod.container(labels), sys.intern(labels.get("reason", ""))
    if reason not in container.reasons:
        container.reasons += (reason,)


def _restart(pod: SeenPod, labels: Labels, _: float) -> None:
    pod.container(labels).restarted_after_kill = True


def _label_as(name: str) -> Callable[[SeenPod, Labels, float], None]:
    return lambda pod, labels, _: setattr(pod, name, sys.intern(labels.get(name, "")))


def _time_as(name: str) -> Callable[[SeenPod, Labels, float], None]:
    return lambda pod, _, value: setattr(pod, name, max(getattr(pod, name), int(value)))


def _marks_as(name: str, prefix: str) -> Callable[[SeenPod, Labels, float], None]:
    def apply(pod: SeenPod, labels: Labels, _: float) -> None:
        if marks := {key.removeprefix(prefix): value for key, value in labels.items() if key.startswith(prefix)}:
            # A copy, since orjson's own bytes keep a kilobyte or more of spare room.
            setattr(pod, name, bytes(memoryview(orjson.dumps(marks))))

    return apply


POD_QUERIES = (
    Query(OWNER, _owner, "owner_kind,owner_name"),
    Query(REQUESTS, _request, "container,resource", 'resource=~"memory|cpu"'),
    Query("kube_pod_container_resource_limits", _limit, "container", 'resource="memory"'),
    Query("kube_pod_container_info", _image, "container,image,image_spec"),
    # The first has the kills under restartPolicy Never, and the second those before a restart.
    Query(ENDINGS, _ending, "container,reason"),
    Query("kube_pod_container_status_last_terminated_reason", _restart, "container", 'reason="OOMKilled"'),
    Query("kube_pod_status_phase", _label_as("phase"), "phase", 'phase=~"Succeeded|Failed"'),
    Query("kube_pod_status_reason", _label_as("reason"), "reason"),
    Query("kube_pod_start_time", _time_as("started")),
    Query("kube_pod_completion_time", _time_as("finished")),
    Query(LABELS, _marks_as("labels", "label_"), None),
    Query("kube_pod_annotations", _marks_as("annotations", "annotation_"), None),
)


def _range(metric: str, matchers: str, namespace: str | None, seconds: int) -> str:
    """`namespace` must be a valid name, which needs no escaping."""
    selector = ",".join(filter(None, (matchers, namespace and f'namespace="{namespace}"')))
    return f"{metric}{{{selector}}}[{seconds}s]"


def largest(metric: str, matchers: str, namespace: str | None, seconds: int) -> str:
    return f"max_over_time({_range(metric, matchers, namespace, seconds)})"


def _without_services(expression: str, namespace: str | None, seconds: int) -> str:
    restarting = largest("kube_pod_restart_policy", 'type="Always"', namespace, seconds)
    owned = largest(OWNER, f'owner_kind=~"{_SERVICE_OWNERS}"', namespace, seconds)
    return f"{expression} unless on (namespace,pod) ({restarting} or {owned})"


def about_pods(query: Query, namespace: str | None, seconds: int) -> str:
    expression = largest(query.metric, query.matchers, namespace, seconds)
    if query.by is not None:
        expression = f"max by (namespace,pod,uid,{query.by}) ({expression})"
    return _without_services(f"({expression} > 0)", namespace, seconds)


def about_use(namespace: str | None) -> str:
    use = largest(USE, _OF_CONTAINERS, namespace, STEP_SECONDS)
    return _without_services(f"max by (namespace,pod,container) ({use})", namespace, 2 * STEP_SECONDS)


def about_samples(namespace: str | None, seconds: int) -> str:
    counts = f"count_over_time({_range(USE, _OF_CONTAINERS, namespace, seconds)})"
    return _without_services(f"max by (namespace,pod) ({counts})", namespace, seconds)


def about_cron_jobs(namespace: str | None, seconds: int) -> str:
    owners = largest("kube_job_owner", 'owner_kind="CronJob"', namespace, seconds)
    return f"max by (namespace,job_name,owner_name) ({owners})"


def about_nodes(seconds: int) -> str:
    allocatable = largest("kube_node_status_allocatable", 'resource=~"memory|cpu"', None, seconds)
    return f"sum by (resource) (max by (node,resource) ({allocatable}))"


def points(series: Json) -> Iterator[tuple[int, float]]:
    """Times and values, of an instant query or a range, without those that no size or time can be."""
    for moment, value in series.get("values") or [series["value"]]:
        if math.isfinite(number := float(value)) and 0 < number < _LARGEST:
            yield int(float(moment)), number
