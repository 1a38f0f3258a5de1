"""As much of the wanted size as a pod can be given without stopping it or harming another."""

from dataclasses import replace
from typing import NamedTuple

from memoryaware.api import names
from memoryaware.api.size import Role, Size, qos_class
from memoryaware.memory.caution import Risk, risk_of, with_same_qos, with_written_requests
from memoryaware.memory.ceilings import Ceiling, NamespaceRules
from memoryaware.memory.fitting import is_above
from memoryaware.memory.quotas import spare_share
from memoryaware.policies.bounds import Bounds, fit_within
from memoryaware.policies.policies import Subject
from memoryaware.policies.wanted import Wanted
from memoryaware.policies.work import sizing_of, work_under_policy
from memoryaware.views.fields import text


class SafeSize(NamedTuple):
    size: Size
    ceiling: Ceiling | None = None
    """What kept it below the wanted size."""
    risk: Risk | None = None
    """Why its request was not raised."""
    is_withheld: bool = False
    """It got less than its own bounds allow, out of caution or because a guardrail or a queue said no."""


def safe_size(
    subject: Subject,
    written: Size,
    wanted: Wanted,
    keeps_limits: bool,
    rules: NamespaceRules,
    bounds: Bounds,
    now: float,
) -> SafeSize:
    """`keeps_limits` says that a heap or /dev/shm grows with the pod, so that no resize may lower its limits."""
    spec, sizing = subject.pod.spec, sizing_of(subject, rules)
    size, risk, ceilings = with_same_qos(written, wanted.size, spec, sizing), None, bounds.refusals
    if wanted.is_proven and not keeps_limits and can_resize_back(subject, written, size):
        # An autoscaler adds a node only for a pod that waits. If none comes, the pod is resized to what fits.
        bounds = replace(bounds, largest_node=lambda _: None)
    if not wanted.is_proven and is_above(size, written):
        at_once = subject.job.at_once if subject.job else 1
        ceilings += spare_share(bounds.quotas, spec, written, at_once, bounds.neighbours.demand, now)
    if not wanted.is_proven and size.total_request > written.total_request:
        limits_alone = with_written_requests(written, size, sizing)
        risk = risk_of(spec, bounds.neighbours, names.KUEUE_QUEUE_LABEL in subject.pod.labels)
        # A LimitRange's ratio may forbid the written requests under these limits.
        breaks_ratio = keeps_limits and limits_alone.total_limit < size.total_limit
        if breaks_ratio or not can_resize_back(subject, limits_alone if keeps_limits else written, size):
            risk = risk or Risk.CANNOT_RESIZE
        size = with_same_qos(written, limits_alone, spec, sizing) if risk else size
    elif size.total_request > written.total_request and _would_preempt_for_a_sibling(subject, written, bounds):
        risk, size = Risk.PREEMPTS, with_same_qos(written, with_written_requests(written, size, sizing), spec, sizing)
    fitted = fit_within(
        written, size, spec, subject.policy.cap, rules._replace(ceilings=(*rules.ceilings, *ceilings)), bounds
    )
    size = with_same_qos(written, fitted.size, spec, sizing)
    return SafeSize(size, fitted.ceiling, risk, bool(risk) or fitted.ceiling in ceilings)


def _would_preempt_for_a_sibling(subject: Subject, written: Size, bounds: Bounds) -> bool:
    """Among tasks that look alike, even a proven raise may go to a new one."""
    may_preempt = risk_of(subject.pod.spec, bounds.neighbours, is_queued=False) is Risk.PREEMPTS
    return may_preempt and work_under_policy(subject, written).looks_like_siblings


def can_resize_back(subject: Subject, smaller: Size, size: Size) -> bool:
    """Whether the API server would let a pod of this size that has no node yet be resized to the smaller one."""
    spec = subject.pod.spec
    changed = (new for old, new in zip(smaller.containers, size.containers, strict=True) if new != old)
    is_resizable = all(each.role is not Role.INIT for each in changed) and not spec.get("resources")
    is_held = spec.get("nodeName") or spec.get("schedulingGates") or names.KUEUE_QUEUE_LABEL in subject.pod.labels
    keeps_class = qos_class(spec, smaller) is qos_class(spec, size)
    is_linux = text(spec, "os", "name") != "windows"
    return subject.policy.can_resize_down and is_resizable and keeps_class and is_linux and not is_held
