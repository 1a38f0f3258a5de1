"""How far a pod can be raised within its Kueue queue."""

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.quantity import MI, parse_bytes
from memoryaware.api.size import Size
from memoryaware.api.text import clean
from memoryaware.memory.ceilings import Ceiling, Measure
from memoryaware.policies.policies import Subject
from memoryaware.views.fields import objects, text


def queue_of(subject: Subject) -> str:
    """The LocalQueue that admits the pod, or its whole Job."""
    return (subject.job and subject.job.queue) or text(subject.pod.labels, names.KUEUE_QUEUE_LABEL)


def is_queued(subject: Subject) -> bool:
    """Kueue has admitted it, its Job or a parent such as a JobSet, at its written size."""
    keys = (*subject.pod.labels, *subject.pod.annotations)
    return bool(queue_of(subject)) or any(key.startswith("kueue.x-k8s.io/") for key in keys)


def queue_ceiling(subject: Subject, written: Size, cluster_queue: Json | None) -> Ceiling | None:
    """`cluster_queue` is None if it could not be read. Quota that might be borrowed is not counted on."""
    if not queue_of(subject):
        source, way_out = "Kueue, which admitted its owner as written,", "Write more memory in that owner."
        return Ceiling(written.total_request, Measure.POD_REQUEST, source, way_out)
    source, way_out = f'Kueue queue "{clean(queue_of(subject), 63)}"', "Ask for more memory in that queue's quota."
    if cluster_queue is None:
        way_out = "Let the operator get LocalQueues and ClusterQueues."
        return Ceiling(written.total_request, Measure.POD_REQUEST, f"{source}, which could not be read,", way_out)
    flavors = [each for group in objects(cluster_queue, "spec", "resourceGroups") for each in objects(group, "flavors")]
    quotas, reserved = (
        _memory(flavors, "nominalQuota"),
        _memory(objects(cluster_queue, "status", "flavorsReservation"), "total"),
    )
    if not quotas:
        return None
    if not (subject.job and subject.job.queue):
        return Ceiling(max(quotas.values()), Measure.POD_REQUEST, source, way_out)
    # Kueue admitted the Job at its written size, and never sees its pods grow, nor those of other Jobs. So each pod
    # gets the share of what is unused that it has of what is reserved. Its flavor is not known here.
    own = max(1, written.total_request)
    shares = (
        (quota - reserved.get(flavor, 0)) * own // max(reserved.get(flavor, 0), own * subject.job.at_once)
        for flavor, quota in quotas.items()
    )
    share = max(0, min(shares)) // MI * MI
    return Ceiling(
        written.total_request + share, Measure.POD_REQUEST, f"its share of what is unused in {source}", way_out
    )


def _memory(flavors: list[Json], field: str) -> dict[str, int]:
    pairs = (
        (flavor, each) for flavor in flavors for each in objects(flavor, "resources") if each.get("name") == "memory"
    )
    return {text(flavor, "name"): parse_bytes(each.get(field)) or 0 for flavor, each in pairs}
