"""Growing another's running pod, when the node agent reports that it is short of memory."""

from memoryaware import memory
from memoryaware.api.policy_record import Raised
from memoryaware.api.size import Size
from memoryaware.memory.ceilings import Ceiling, NamespaceRules
from memoryaware.memory.fitting import fit
from memoryaware.memory.in_place import is_only_near
from memoryaware.memory.quotas import spare_share
from memoryaware.policies.bounds import Bounds, fit_within
from memoryaware.policies.kueue import is_queued
from memoryaware.policies.policies import Subject
from memoryaware.policies.work import sizing_of
from memoryaware.views.pod import Pod
from memoryaware.views.raised import change_between, grown_of, size_as_written, size_at_start


def growable(subject: Subject, size: Size, rules: NamespaceRules) -> list[str]:
    """The containers of a pod of this size that may grow in place."""
    pod, policy = subject.pod, subject.policy
    if not (policy.has_agent and is_ours_to_resize(subject)):
        return []
    return memory.growable(pod.spec, size, subject.identity.workers, sizing_of(subject, rules))


def is_ours_to_resize(subject: Subject) -> bool:
    pod, policy = subject.pod, subject.policy
    return policy.assists and policy.can_resize and not (is_queued(subject) or pod.vertical_autoscaler)


def grown_size(subject: Subject, bounds: Bounds, now: float) -> Size | None:
    """What to resize a running pod to now, if anything."""
    pod, size = subject.pod, subject.pod.size
    rules = bounds.rules(pod.spec, in_quota=size)
    wanted = memory.grow_in_place(pod, size, growable(subject, size, rules), sizing_of(subject, rules))
    if wanted is None or pod.terminating:
        return None
    fitted = fit_within(size, wanted, pod.spec, subject.policy.cap, rules, bounds)
    if is_only_near(pod):
        fitted = fit(size, fitted.size, spare_quota(subject, size_as_written(pod, now), bounds, now))
    return fitted.size if fitted.grew else None


def spare_quota(subject: Subject, written: Size, bounds: Bounds, now: float) -> tuple[Ceiling, ...]:
    """What growth on a guess may take, so that no other pod is refused for it."""
    at_once = subject.job.at_once if subject.job else 1
    return spare_share(bounds.quotas, subject.pod.spec, written, at_once, bounds.neighbours.demand, now)


def grown_to(pod: Pod, size: Size, now: float) -> Raised:
    """It keeps the size with which the pod was admitted, which its spec no longer shows after a resize."""
    grown, earlier = change_between(size_at_start(pod), size, "it was short of memory", now), grown_of(pod)
    return grown.model_copy(update={"restart": earlier.restart, "too_small": earlier.too_small}) if earlier else grown
