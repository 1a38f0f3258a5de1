"""Pods that have no node yet: queued, waiting for room or for a new node, or too large for any."""

import re
from dataclasses import replace

from memoryaware.api.causes import Cause, Confidence
from memoryaware.api.names import KUEUE_QUEUE_LABEL
from memoryaware.api.quantity import describe_bytes
from memoryaware.api.text import clean
from memoryaware.diagnosis.reading import Case, Event, condition, objects, quote, requested_memory, status_of, text
from memoryaware.diagnosis.verdict import Capacity, Remedy, Verdict

# Autoscalers give a node 15 minutes to appear, and can go on promising one for ever.
NODE_PATIENCE_SECONDS = 1200

_PROMISES = ("TriggeredScaleUp", "Nominated")
_HELD_BACK = re.compile(
    r"in backoff after failed scale-up|not ready for scale-up|max node group size reached|exceeded quota"
    r"|max total nodes in cluster reached|max cluster [\w, ]{1,40} limit reached|exceed limits for nodepool"
    r"|node limits have been exhausted|offering"
)
_NEVER = re.compile(
    r"Insufficient |didn't match|untolerated taint|didn't tolerate|did not tolerate|no instance type|incompatible"
)
_MAY_PASS = re.compile(
    r"unschedulable|node\.kubernetes\.io/|Too many pods|free ports|pod (?:anti-)?affinity|anti-affinity|topology spread"
    r"|No preemption victims"
)
_MISSING_CLAIM = re.compile(r'persistentvolumeclaim "[^"]{1,253}" (?:not found|is being deleted)')


def refusal_to_schedule(case: Case) -> str | None:
    """The scheduler's words, if it has tried and failed."""
    scheduled = condition(case.pod, "PodScheduled")
    if status_of(scheduled) == "False" and text(scheduled, "reason") != "SchedulingGated":
        return text(scheduled, "message")
    events = [each for each in case.events_of("FailedScheduling") if not _is_karpenters(each)]
    return events[-1].message if events and not scheduled else None


def unscheduled(case: Case) -> Verdict | None:
    if gated := _gated(case):
        return gated
    said = refusal_to_schedule(case)
    if said is None or (case.node_name and status_of(condition(case.pod, "PodScheduled")) != "False"):
        return None
    verdict = _unschedulable(case, said)
    return replace(verdict, evidence=(f"Scheduler: {clean(said)}", *verdict.evidence))


def _waiting(cause: Cause, what: str, advice: str = "", *, sure: bool = True, event: Event | None = None) -> Verdict:
    confidence = Confidence.CONFIRMED if sure else Confidence.SUSPECTED
    return Verdict(cause, confidence, Remedy.WAIT, what, advice, (str(event),) if event else ())


def _gated(case: Case) -> Verdict | None:
    gates = [text(each, "name") for each in objects(case.spec, "schedulingGates")]
    if not gates and text(condition(case.pod, "PodScheduled"), "reason") != "SchedulingGated":
        return None
    if any(gate.startswith("kueue.x-k8s.io/") for gate in gates):
        queue = clean(text(case.pod, "metadata", "labels", KUEUE_QUEUE_LABEL), 63)
        what = "The pod waits for Kueue to admit it" + (queue and f' from queue "{queue}"')
        return _waiting(Cause.QUEUED, what, "Its Workload says what it waits for.")
    return _waiting(Cause.QUEUED, f"The pod is held by a scheduling gate ({clean(', '.join(gates), 200) or 'unnamed'})")


def _is_karpenters(event: Event) -> bool:
    return "karpenter" in event.source or event.message.startswith("Failed to schedule pod")


def _reasons(said: str) -> str:
    """The scheduler's reasons without its counts of nodes, which change as the cluster does."""
    listed = said.partition(" preemption:")[0].split("are available: ")[-1].split(". ")[0]
    reasons = {re.sub(r"^\d+ ", "", each.strip(". ")) for each in re.split(r", (?=\d+ )", listed)}
    return quote(", ".join(sorted(reasons)), 240) or "the scheduler gives no reason"


def _unschedulable(case: Case, said: str) -> Verdict:
    request = requested_memory(case.spec)
    pod = f"The pod requests {describe_bytes(request)} and" if request else "The pod"
    if claim := _MISSING_CLAIM.search(said):
        advice = "Create the claim, and the pod starts by itself."
        return _waiting(Cause.CONFIG_ERROR, f"The pod cannot be scheduled: {clean(claim[0])}", advice)
    if nominated := clean(text(case.pod, "status", "nominatedNodeName"), 253):
        return _waiting(Cause.WAITING_FOR_CAPACITY, f"{pod} waits for room to be made on {nominated}")
    largest = case.capacity.largest if case.capacity else None
    if largest and largest.room >= request:
        what = f"{pod} waits for room on a node ({_reasons(said)})"
        if largest.unavailable:
            what += f"; {clean(largest.name, 253)} is large enough, but {largest.unavailable}"
        return _waiting(Cause.WAITING_FOR_CAPACITY, what, "A node is large enough for it, so it can start later.")

    spoken = [
        each
        for each in case.events_of(*_PROMISES, "NotTriggerScaleUp", "FailedScaleUp", "FailedScheduling")
        if each.reason != "FailedScheduling" or _is_karpenters(each)
    ]
    latest = spoken[-1] if spoken else None
    if coming := _node_coming(case, spoken, pod):
        return coming
    refused = latest is not None and latest.reason not in _PROMISES and bool(_NEVER.search(latest.message))
    if case.capacity:
        what, advice = _nothing_fits(case.capacity, request)
    elif refused or _looks_permanent(said):
        what = f"{pod} fits no node ({_reasons(said)})"
        advice = "Lower its requests, loosen its selectors, or add a node that suits it."
    else:
        what = f"{pod} waits for room on a node ({_reasons(said)})"
        advice = "Without the nodes' sizes, a full cluster cannot be told from one that is too small."
        return _waiting(Cause.WAITING_FOR_CAPACITY, what, advice, sure=False, event=latest)
    if refused:
        what += "; the autoscaler has no node for it either"
    elif latest and latest.reason in _PROMISES:
        what += "; the node that the autoscaler promised has not come"
    return _waiting(Cause.NO_NODE_FITS, what, advice, sure=refused or case.capacity is not None, event=latest)


def _node_coming(case: Case, spoken: list[Event], pod: str) -> Verdict | None:
    if not spoken:
        return None
    latest = spoken[-1]
    if latest.reason in _PROMISES:
        since = min((each.first for each in spoken if each.reason in _PROMISES and each.first), default=case.now)
        if case.capacity and case.now - since > NODE_PATIENCE_SECONDS:
            return None
        return _waiting(Cause.WAITING_FOR_NODE, f"{pod} waits for a node that the autoscaler is adding", event=latest)
    reasons = sorted(set(_HELD_BACK.findall(latest.message)))
    if not reasons and latest.reason != "FailedScaleUp":
        return None
    why = clean(", ".join(reasons).replace("offering", "no offering available")) or "the scale-up failed"
    what = f"{pod} waits for a node that the autoscaler cannot add now ({why})"
    return _waiting(Cause.WAITING_FOR_NODE, what, "Check the autoscaler's limits and the cloud's quota.", event=latest)


def _looks_permanent(said: str) -> bool:
    if _MAY_PASS.search(said) or not _NEVER.search(said):
        return False
    # The scheduler finds preemption "not helpful" where the request exceeds all that a node has.
    return "Insufficient " not in said or (
        "Preemption is not helpful" in said and "Insufficient " not in said.partition(" preemption:")[2]
    )


def _nothing_fits(capacity: Capacity, request: int) -> tuple[str, str]:
    node = capacity.largest
    if node is None:
        what = f"No node can take the pod: {capacity.obstacle or 'none is eligible'}"
        return what, "Check its nodeSelector, affinity, tolerations and requests, or add a node that suits it."
    what = (
        f"No node can hold the pod: it requests {describe_bytes(request)}, and the largest eligible node, "
        f"{clean(node.name, 253)}, has {describe_bytes(node.allocatable)} allocatable"
    )
    taken = describe_bytes(node.reserved) if node.reserved else "none"
    room = describe_bytes(max(node.room, 0))
    return f"{what}, of which its DaemonSets take {taken}", f"Request at most {room}, or add a larger node."
