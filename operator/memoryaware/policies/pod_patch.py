"""The patch for a pod that is being created."""

from typing import NamedTuple

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.inner import InnerLimit
from memoryaware.api.policy_record import Raised, TaskNeed
from memoryaware.api.size import POD_LEVEL, Size
from memoryaware.api.spec import Shrink
from memoryaware.memory import holds_more_than_sizes, with_inner, without_inner
from memoryaware.memory.fitting import is_above, is_consistent, parts_of, with_part
from memoryaware.memory.sentences import describe_change
from memoryaware.policies.bounds import Bounds
from memoryaware.policies.in_place import growable
from memoryaware.policies.json_patch import changed_lists, has_room, set_keys
from memoryaware.policies.policies import Subject
from memoryaware.policies.safe_size import SafeSize, safe_size
from memoryaware.policies.wanted import Wanted, wanted_size
from memoryaware.views.fields import mapping, objects, text
from memoryaware.views.pod import Pod
from memoryaware.views.raised import (
    annotation_of,
    as_retry,
    change_between,
    quantities_where_changed,
    raised_of,
    with_quantities,
)

_MAX_CONTAINERS = 100


class PodPatch(NamedTuple):
    operations: list[Json]
    raised: Raised | None = None
    sizes: tuple[Size, Size] | None = None
    """As written and as patched, if they differ."""
    inner: tuple[InnerLimit, ...] = ()
    """The heaps and /dev/shm that follow its size."""


def patch_pod(subject: Subject, unrecorded: TaskNeed | None, bounds: Bounds, now: float) -> PodPatch:
    """It works from the written size, so a second call in the same request gives the same size, not a larger one."""
    pod, policy = subject.pod, subject.policy
    if not policy.assists or not _is_well_formed(pod):
        return PodPatch([])
    current = pod.size_in_spec
    written = _written(pod, current, now)
    rules = bounds.rules(pod.spec)
    wanted = wanted_size(subject, written, unrecorded, rules, now)
    spec, safe = spec_as_written(pod, now), SafeSize(written)
    if wanted.size != written:
        keeps_limits = holds_more_than_sizes(with_inner(spec, written, wanted.size, wanted.inner, policy.memory).inner)
        safe = safe_size(subject, written, wanted, keeps_limits, rules, bounds, now)
    size, raised = safe.size, _raised(written, wanted, safe, policy.spec.memory.shrink, now)
    if raised and safe.ceiling in bounds.refusals:
        raised = raised.model_copy(update={"refused_by": str(safe.ceiling)})
    if raised and wanted.inner:
        spec, inner = with_inner(spec, written, size, wanted.inner, policy.memory)
        raised = raised.model_copy(update={"inner": inner})
    annotations = {
        names.RAISED_ANNOTATION: annotation_of(raised) if raised else None,
        names.GROWN_ANNOTATION: None,
        names.GROWABLE_ANNOTATION: ",".join(growable(subject, size, rules)) or None,
    }
    if not has_room(pod.annotations, annotations):
        return PodPatch([])
    # The agent watches pods by this label. One that is there stays, since a selector may rest on it.
    is_marked = (raised or policy.has_agent) and names.POLICY_LABEL not in pod.labels
    label = {names.POLICY_LABEL: policy.name} if is_marked else {}
    operations = [
        *_resize(pod.spec, current, size),
        *changed_lists(pod.spec, spec),
        *set_keys(pod.metadata, "/metadata", "annotations", annotations),
        *set_keys(pod.metadata, "/metadata", "labels", label),
    ]
    return PodPatch(operations, raised, (written, size) if size != written else None, wanted.inner)


def spec_as_written(pod: Pod, now: float) -> Json:
    """Without the heaps and /dev/shm that an earlier call in the same request gave it."""
    earlier = raised_of(pod, now)
    return without_inner(pod.spec, earlier.inner if earlier else ())


def _raised(written: Size, wanted: Wanted, safe: SafeSize, shrink: Shrink, now: float) -> Raised | None:
    """A pod is marked at its written size too, if a raise was withheld, or it ran short at a lowered size."""
    size, retry, too_small = safe.size, wanted.retry, safe.size
    for part, amounts in wanted.too_small.items():
        too_small = with_part(too_small, part, amounts)
    was_lowered = shrink is not Shrink.NONE and is_above(size, too_small)
    if size == written and not (was_lowered or safe.is_withheld):
        return None
    reasons = [wanted.reason]
    if safe.is_withheld:
        reasons.append(f"it needed {describe_change(written, wanted.size)}")
    if safe.risk:
        reasons.append(f"its request stays, since {safe.risk.value}")
    if safe.ceiling:
        reasons.append(f"this is all that {safe.ceiling}")
    raised = change_between(written, size, "; ".join(reasons), now)
    raised = raised.model_copy(update={"is_proven": wanted.is_proven, "withheld": safe.is_withheld})
    return as_retry(raised, size, too_small, retry.cause, retry.guesses) if retry else raised


def _is_well_formed(pod: Pod) -> bool:
    """Admission comes before validation. A pod that is about to be refused is left for the API server to explain."""
    containers = [each for key in ("initContainers", "containers") for each in pod.spec.get(key) or ()]
    if not pod.metadata or not 0 < len(containers) <= _MAX_CONTAINERS:
        return False
    size = pod.size_in_spec
    has_unique_names = len({each.name for each in size.containers} - {POD_LEVEL}) == len(containers)
    return has_unique_names and is_consistent(size) and all(each.request <= each.reach for each in size.containers)


def _written(pod: Pod, current: Size, now: float) -> Size:
    """A container that another webhook has changed since our first call keeps what that gave it."""
    raised = raised_of(pod, now)
    if raised is None:
        return current
    found, ours = parts_of(current), parts_of(with_quantities(current, raised.new))
    untouched = {
        name: each for name, each in raised.written.items() if name in raised.new and ours.get(name) == found.get(name)
    }
    written = with_quantities(current, untouched)
    if pod.vertical_autoscaler:
        written = _without_our_limits(written, raised)
    pairs = ((old, found[part]) for part, old in parts_of(written).items())
    is_plausible = (
        parts_of(written).keys() == found.keys()
        and is_consistent(written)
        and all(bool(old.limit) == bool(new.limit) and old.request <= old.reach for old, new in pairs)
    )
    return written if is_plausible else current


def _without_our_limits(size: Size, raised: Raised) -> Size:
    """A VerticalPodAutoscaler that sets only requests leaves the limits of our first call behind."""
    written, ours = with_quantities(size, raised.written), with_quantities(size, raised.new)
    for now, before, first in zip(size.containers, written.containers, ours.containers, strict=True):
        if now.limit == first.limit and now.request <= before.limit:
            size = size.with_container(now._replace(limit=before.limit))
    return size


def _resize(pod_spec: Json, current: Size, size: Size) -> list[Json]:
    changed = quantities_where_changed(size, current)
    holders = [("/spec", POD_LEVEL, pod_spec)] + [
        (f"/spec/{key}/{position}", text(container, "name"), container)
        for key in ("initContainers", "containers")
        for position, container in enumerate(objects(pod_spec, key))
    ]
    operations = []
    for path, part, holder in holders:
        if new := changed.get(part):
            resources = dict(mapping(holder, "resources"))
            for kind, amount in (("requests", new.request), ("limits", new.limit)):
                if amount or "memory" in mapping(resources, kind):
                    resources[kind] = {**mapping(resources, kind), "memory": amount or "0"}
            operations.append({"op": "add", "path": f"{path}/resources", "value": resources})
    return operations
