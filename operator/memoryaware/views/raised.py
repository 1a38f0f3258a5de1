"""The annotation that says what a pod's owner wrote, and what we made of it."""

from memoryaware.api import names
from memoryaware.api.inner import AppliedLimit, InnerLimit
from memoryaware.api.policy_record import Quantities, Raised, read_raised
from memoryaware.api.quantity import format_quantity, parse_bytes
from memoryaware.api.size import POD_LEVEL, Size
from memoryaware.views.fields import integer, objects
from memoryaware.views.pod import Pod

# The API server calls a webhook again within one request. An older annotation came with a copy of another pod.
ONE_REQUEST_SECONDS = 60


def raised_of(pod: Pod, now: float) -> Raised | None:
    """The webhook has removed a copied annotation from any pod that is stored, so only one in admission is dated."""
    raised = read_raised(pod.annotations.get(names.RAISED_ANNOTATION))
    return raised if raised and (pod.created_at or abs(now - raised.at) <= ONE_REQUEST_SECONDS) else None


def grown_of(pod: Pod) -> Raised | None:
    """What a policy changed in place."""
    return read_raised(pod.annotations.get(names.GROWN_ANNOTATION))


def applied_to(pod: Pod) -> tuple[AppliedLimit, ...]:
    """The heaps and /dev/shm that we gave it."""
    raised = read_raised(pod.annotations.get(names.RAISED_ANNOTATION))
    return raised.inner if raised else ()


def inner_of(pod: Pod) -> tuple[InnerLimit, ...]:
    """The same, for its next attempt."""
    return tuple(InnerLimit.model_validate(each.model_dump()) for each in applied_to(pod))


def size_at_start(pod: Pod) -> Size:
    """Before any growth in place. A policy notes that in an annotation; a job's containers have it in a variable."""
    size = pod.size
    if grown := grown_of(pod):
        return with_quantities(size, grown.written)
    for each in pod.containers if pod.report else ():
        variables = (one for one in objects(each.spec, "env") if one.get("name") == names.LIMIT_BYTES_VARIABLE)
        limit, container = integer(next(variables, {}), "value") or 0, size.container(each.name)
        if container and 0 < limit < container.limit:
            size = size.with_container(
                container._replace(request=container.request * limit // container.limit, limit=limit)
            )
    return size


def size_as_written(pod: Pod, now: float) -> Size:
    """Of a pod under a policy."""
    raised = raised_of(pod, now)
    return with_quantities(size_at_start(pod), raised.written if raised else {})


def size_outgrown(pod: Pod, now: float) -> Size | None:
    """For a retry, the size with which its task ran short. 0.2.0 noted only the written size."""
    raised = raised_of(pod, now)
    return with_quantities(size_at_start(pod), raised.too_small or raised.written) if raised and raised.retry else None


def _amounts(size: Size) -> dict[str, tuple[int, int]]:
    pod = {POD_LEVEL: (size.pod_request, size.pod_limit)} if size.pod_request or size.pod_limit else {}
    return pod | {each.name: (each.request, each.limit) for each in size.containers}


def with_quantities(size: Size, quantities: dict[str, Quantities]) -> Size:
    for name, each in quantities.items():
        request, limit = parse_bytes(each.request) or 0, parse_bytes(each.limit) or 0
        if container := size.container(name):
            size = size.with_container(container._replace(request=request, limit=limit))
        elif name in _amounts(size):
            size = size._replace(pod_request=request, pod_limit=limit)
    return size


def quantities_where_changed(size: Size, other: Size) -> dict[str, Quantities]:
    """Those of `size`, for the containers that are different in `other`, and for the pod level."""
    others = _amounts(other)
    return {
        name: Quantities(request=_quantity(request), limit=_quantity(limit))
        for name, (request, limit) in _amounts(size).items()
        if others.get(name) not in (None, (request, limit))
    }


def _quantity(amount: int) -> str | None:
    return format_quantity(amount) if amount else None


def change_between(before: Size, after: Size, reason: str, now: float) -> Raised:
    return Raised(
        written=quantities_where_changed(before, after),
        new=quantities_where_changed(after, before),
        reason=reason,
        at=int(now),
    )


def as_retry(raised: Raised, size: Size, too_small: Size, cause: str, guesses: int) -> Raised:
    outgrown = quantities_where_changed(too_small, size)
    return raised.model_copy(update={"retry": True, "cause": cause, "guesses": guesses, "too_small": outgrown})


def annotation_of(raised: Raised) -> str:
    return raised.model_dump_json(by_alias=True, exclude_defaults=True)
