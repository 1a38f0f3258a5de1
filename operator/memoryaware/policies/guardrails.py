"""Finding the largest size that admission rules accept, which only a dry run can show."""

from collections.abc import Generator, Iterable

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.inner import InnerLimit
from memoryaware.api.quantity import MI
from memoryaware.api.size import Size, spec_with_size
from memoryaware.diagnosis.refusals import refusing_rule
from memoryaware.memory import with_inner
from memoryaware.memory.ceilings import Ceiling, Measure
from memoryaware.memory.fitting import fit
from memoryaware.policies.pod_patch import spec_as_written
from memoryaware.policies.policies import Subject
from memoryaware.views.fields import objects

_MOST_HALVINGS = 10


def search(written: Size, wanted: Size) -> Generator[tuple[Size, Ceiling | None], str | None, Ceiling | None]:
    """Yields each size to try, with the ceiling as far as it is known, and is sent the refusal of that size, if any."""
    refusal = yield wanted, None
    if not refusal:
        return None
    ceiling = ceiling_at(written, wanted, refusal)
    if (yield written, ceiling):
        return None  # It is not the size that is refused, or it is we who may not create this pod.
    refused = _measure(wanted, ceiling.measure)
    for _ in range(_MOST_HALVINGS):
        between = ceiling._replace(amount=(ceiling.amount + refused) // 2 // MI * MI)
        if between.amount <= ceiling.amount:
            break
        if (yield fit(written, wanted, (between,)).size, ceiling):
            refused = between.amount
        else:
            ceiling = between
    return ceiling


def ceiling_at(written: Size, wanted: Size, refusal: str) -> Ceiling:
    """One that allows nothing above the written size."""
    measure = Measure.POD_LIMIT if wanted.total_limit > written.total_limit else Measure.POD_REQUEST
    return Ceiling(_measure(written, measure), measure, refusing_rule(refusal), "Ask for an exception from that rule.")


def _measure(size: Size, measure: Measure) -> int:
    return size.total_limit if measure is Measure.POD_LIMIT else size.total_request


def trial_pod(subject: Subject, written: Size, size: Size, inner: Iterable[InnerLimit], now: float) -> Json:
    """The pod at that size, with its heaps and /dev/shm, and marked so that our own webhook passes it by."""
    pod = subject.pod
    spec = with_inner(spec_as_written(pod, now), written, size, inner, subject.policy.memory).spec
    # To block an owner's deletion takes a right to that owner, which we may lack.
    owners = [each | {"blockOwnerDeletion": False} for each in objects(pod.metadata, "ownerReferences")]
    annotations = {**pod.annotations, names.IGNORE_ANNOTATION: "true"}
    metadata: Json = {key: pod.metadata[key] for key in ("name", "generateName", "labels") if key in pod.metadata}
    metadata |= {"namespace": pod.namespace, "annotations": annotations, "ownerReferences": owners}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec_with_size(spec, size)}
