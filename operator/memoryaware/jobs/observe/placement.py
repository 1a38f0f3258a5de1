"""A job's pod as admitted. Admission adds tolerations and selectors and may raise sizes, so templates mislead."""

from memoryaware.api.base import Json
from memoryaware.api.size import ContainerSize, size_of
from memoryaware.jobs.snapshot import Snapshot

_PLACEMENT_FIELDS = (
    "nodeSelector",
    "affinity",
    "tolerations",
    "overhead",
    "resources",
    "resourceClaims",
    "priority",
    "preemptionPolicy",
    "schedulerName",
)
_CONTAINER_FIELDS = ("name", "resources", "restartPolicy")


def placement_of(pod_spec: Json) -> Json:
    """The parts of a pod's spec that decide which nodes can take it. The node that it was bound to is left out."""
    placement = {field: pod_spec[field] for field in _PLACEMENT_FIELDS if field in pod_spec}
    for key in ("initContainers", "containers"):
        containers = pod_spec.get(key) or ()
        placement[key] = [{field: each[field] for field in _CONTAINER_FIELDS if field in each} for each in containers]
    return placement


def placement_to_survey(snapshot: Snapshot) -> Json:
    """What the nodes are compared with. A pod that the scheduler has seen is best: Kueue adds its selectors last."""
    written: Json = (snapshot.template or snapshot.job.raw_spec["template"])["spec"]
    readable = (view for view in snapshot.pods if view.has_body and not view.is_foreign)
    view = min(
        readable, key=lambda view: (view.waiting_kind != "Unschedulable", not view.node, view.created), default=None
    )
    admitted = placement_of(view.read().spec) if view else snapshot.admitted_placement
    return written if admitted is None else admitted | {key: written.get(key) for key in ("nodeName", "volumes")}


def raised_containers(asked: Json, admitted: Json) -> tuple[ContainerSize, ...]:
    """The containers that have more memory in the admitted pod spec than in the one that we sent."""
    before = size_of(asked)
    return tuple(
        each
        for each in size_of(admitted).containers
        if (own := before.container(each.name))
        and (each.limit > own.limit or each.request > (own.request or own.limit))
    )
