"""Pods that have no node yet: queued, waiting for room or for a new node, or too large for any."""

from collections.abc import Sequence
from dataclasses import replace

from memoryaware.api.causes import Cause, Confidence
from memoryaware.api.quantity import describe_bytes
from memoryaware.api.text import clean
from memoryaware.diagnosis import autoscalers, claims, kueue
from memoryaware.diagnosis.autoscalers import Answer, Reply
from memoryaware.diagnosis.reading import Case
from memoryaware.diagnosis.scheduler_message import SchedulerMessage
from memoryaware.diagnosis.units import one_unit
from memoryaware.diagnosis.verdict import Capacity, Remedy, Verdict
from memoryaware.views.container import requested_memory
from memoryaware.views.fields import condition, status_of, text

# Autoscalers give a node 15 minutes to appear, and can go on promising one for ever.
NODE_PATIENCE_SECONDS = 1200

_AUTOSCALER_SAYS = {
    Answer.COMING: "the node that the autoscaler promised has not come",
    Answer.GROUP_FULL: "the autoscaler has only a full node group left, and no node of it suits the pod",
    Answer.REFUSED: "the autoscaler has no node for it either",
}


def refusal_to_schedule(case: Case) -> str | None:
    """The scheduler's words, if it has tried and failed."""
    scheduled = condition(case.pod, "PodScheduled")
    events = [each for each in case.events_of("FailedScheduling") if not autoscalers.is_karpenters(each)]
    # An autoscaler only speaks of a pod that the scheduler has refused.
    latest = events[-1].message if events else "" if autoscalers.latest_reply(case) else None
    if status_of(scheduled) == "False" and text(scheduled, "reason") != "SchedulingGated":
        return text(scheduled, "message") or latest or ""
    return None if scheduled or case.events_of("Scheduled") else latest


def unscheduled(case: Case) -> Verdict | None:
    if gated := _gated(case):
        return gated
    said = refusal_to_schedule(case)
    if said is None or (case.node_name and status_of(condition(case.pod, "PodScheduled")) != "False"):
        return None
    message = SchedulerMessage(said)
    verdict = claims.unready_claim(case, said) or _unschedulable(case, message)
    evidence = f"Scheduler: {clean(said)}", *verdict.evidence
    # The scheduler speaks only of today's nodes. One that is yet to be added may be too small.
    waits_for_room = verdict.cause is Cause.WAITING_FOR_CAPACITY and message.is_about_nodes
    reply = autoscalers.latest_reply(case)
    lacks_memory = "memory" in said or (reply is not None and "memory" in reply.event.message)
    return replace(verdict, evidence=evidence, memory_is_no_obstacle=waits_for_room and not lacks_memory)


def _waiting(cause: Cause, what: str, advice: str = "", *, sure: bool = True, reply: Reply | None = None) -> Verdict:
    confidence = Confidence.CONFIRMED if sure else Confidence.SUSPECTED
    return Verdict(cause, confidence, Remedy.WAIT, what, advice, (str(reply.event),) if reply else ())


def _gated(case: Case) -> Verdict | None:
    gates = case.view.scheduling_gates
    if not gates and text(condition(case.pod, "PodScheduled"), "reason") != "SchedulingGated":
        return None
    if kueue.is_held(case.view):
        return kueue.held_by_kueue(case.view, case.workload)
    return _waiting(Cause.QUEUED, f"The pod is held by a scheduling gate ({clean(', '.join(gates), 200) or 'unnamed'})")


def _unschedulable(case: Case, said: SchedulerMessage) -> Verdict:
    # The scheduler names a device that a node lacks, unless a DeviceClass serves it.
    if case.capacity and said.passes_over(case.capacity.missing_devices):
        case.capacity = case.capacity.without_devices
    if case.capacity and case.capacity.knows_volumes:
        said.lasting = [each for each in said.lasting if not each.is_about_bound_volume]
    request = requested_memory(case.spec)
    pod = f"The pod requests {describe_bytes(request)} and" if request else "The pod"
    is_too_large = case.capacity is not None and not _has_room(case.capacity, request)
    if said.said and not (
        said.is_about_nodes or said.looks_permanent or said.waits_for_claimed_devices or is_too_large
    ):
        return _held_by_scheduler(case, said)
    if waiting := _room_will_come(case, said, request, pod):
        return waiting
    reply = autoscalers.latest_reply(case)
    if reply and (coming := _node_coming(case, reply, pod)):
        return coming
    refused = reply is not None and reply.answer is Answer.REFUSED
    if case.capacity and not _has_room(case.capacity, request):
        what, advice = _nothing_fits(case.capacity, request)
    # An autoscaler only knows the nodes that it can add. A busy device may be on one of the others.
    elif case.capacity or said.looks_permanent or (refused and not said.devices):
        what = f"{pod} fits no node ({said})"
        advice = _lasting_advice(said) or _plugin_advice(said.devices)
        advice = advice or "Lower its requests, loosen its selectors, or add a node that suits it."
    else:
        advice = "Without the nodes' sizes, a full cluster cannot be told from one that is too small."
        if said.has_unnamed_taint:
            advice += " The scheduler does not name the taints, which may pass: see kubectl describe nodes."
        advice = " ".join(filter(None, (advice, _plugin_advice(said.devices), _lasting_advice(said))))
        what = f"{pod} waits for room on a node ({said})"
        return _waiting(Cause.WAITING_FOR_CAPACITY, what, advice, sure=False, reply=reply)
    if reply and reply.answer in _AUTOSCALER_SAYS:
        what += f"; {_AUTOSCALER_SAYS[reply.answer]}"
    sure = case.capacity is not None or (refused and said.looks_permanent)
    return _waiting(Cause.NO_NODE_FITS, what, advice, sure=sure, reply=reply)


def _held_by_scheduler(case: Case, said: SchedulerMessage) -> Verdict:
    name = clean(text(case.spec, "schedulerName"), 63)
    scheduler = f'scheduler "{name}"' if name else "its scheduler"
    advice = "It names no node. Look at the pod's group and queue, and their Events."
    return _waiting(Cause.WAITING_FOR_CAPACITY, f"The pod is held by {scheduler}: {said}", advice, sure=False)


def _has_room(capacity: Capacity, request: int) -> bool:
    return capacity.largest is not None and capacity.largest.room >= request


def _room_will_come(case: Case, said: SchedulerMessage, request: int, pod: str) -> Verdict | None:
    """A node that exists can take the pod once other work has left it."""
    if nominated := clean(case.view.nominated_node, 253):
        return _waiting(Cause.WAITING_FOR_CAPACITY, f"{pod} waits for room to be made on {nominated}")
    if said.waits_for_claimed_devices:
        advice = (
            "They may be in use. If it never starts, check with kubectl get resourceslices that a node offers them."
        )
        return _waiting(Cause.WAITING_FOR_CAPACITY, f"{pod} waits for the devices that it claims", advice, sure=False)
    if case.capacity is None:
        return None
    what, largest = f"{pod} waits for room on a node ({said})", case.capacity.largest
    if largest is None:
        # Admission adds tolerations, so a survey made from a template can see a taint that the scheduler does not.
        contradicted = "taint" in case.capacity.obstacle and "taint" not in said.said and "Insufficient" in said.said
        return _waiting(Cause.WAITING_FOR_CAPACITY, what, sure=False) if contradicted else None
    if largest.room < request or _lasting_reasons_cover(case.capacity, said, request):
        return None
    if largest.unavailable:
        what += f"; {clean(largest.name, 253)} is large enough, but {largest.unavailable}"
    if said.lasting:
        return _waiting(Cause.WAITING_FOR_CAPACITY, what, f"If it never starts: {_lasting_advice(said)}", sure=False)
    if any("pod affinity" in each.words for each in said.reasons):
        advice = "It starts only once a pod that its podAffinity asks for runs on a node with room."
        return _waiting(Cause.WAITING_FOR_CAPACITY, what, advice, sure=False)
    return _waiting(Cause.WAITING_FOR_CAPACITY, what, "A node is large enough for it, so it can start later.")


def _lasting_reasons_cover(capacity: Capacity, said: SchedulerMessage, request: int) -> bool:
    """A volume or a topology label rules out every node that is large enough.

    The scheduler checks those only on nodes that have room for the pod, so it is enough to compare the counts.
    """
    if not said.lasting:
        return False
    large_enough = sum(room >= request for room in capacity.rooms)
    return said.looks_permanent or 0 < large_enough <= sum(each.nodes for each in said.lasting)


def _lasting_advice(said: SchedulerMessage) -> str:
    return said.lasting[0].lasting_advice if said.lasting else ""


def _plugin_advice(devices: Sequence[str]) -> str:
    if not devices:
        return ""
    return f"If no node lists {clean(devices[0], 130)} in kubectl describe nodes, check that its device plugin runs."


def _node_coming(case: Case, reply: Reply, pod: str) -> Verdict | None:
    overdue = case.now - (reply.since or case.now) > NODE_PATIENCE_SECONDS
    if reply.answer is Answer.COMING and not (case.capacity and overdue):
        what = f"{pod} waits for a node that the autoscaler is adding"
        return replace(_waiting(Cause.WAITING_FOR_NODE, what, reply=reply), node_is_promised=True)
    # A full group's nodes exist, unless they are still booting, and the survey found none that suits the pod.
    may_fit_group = reply.answer is Answer.GROUP_FULL and not (case.capacity and (overdue or reply.rules_out_a_group))
    if reply.answer is Answer.HELD_BACK or may_fit_group:
        what = f"{pod} waits for a node that the autoscaler cannot add now ({clean(reply.why)})"
        advice = "Check the autoscaler's limits and the cloud's quota."
        if may_fit_group:
            advice += " It does not say whether a node of the full group would be large enough."
        return _waiting(Cause.WAITING_FOR_NODE, what, advice, sure=not may_fit_group, reply=reply)
    return None


def _nothing_fits(capacity: Capacity, request: int) -> tuple[str, str]:
    node = capacity.largest
    if capacity.missing_devices:
        device = clean(capacity.missing_devices[0], 130)
        advice = "Check that the device plugin for it runs on the nodes that have the device, or add such a node."
        return f"No node can take the pod: it requests {device}, which no node offers", advice
    if node is None:
        what = f"No node can take the pod: {capacity.obstacle or 'none is eligible'}"
        return what, "Check its nodeSelector, affinity, tolerations and requests, or add a node that suits it."
    show = one_unit(request, node.allocatable, node.reserved)
    which = " that its volumes allow" if capacity.knows_volumes else ""
    what = (
        f"No node{which} can hold the pod: it requests {show(request)}, and the largest eligible node, "
        f"{clean(node.name, 253)}, has {show(node.allocatable)} allocatable"
    )
    taken = show(node.reserved) if node.reserved else "none"
    room = show(max(node.room, 0), round_down=True)
    return f"{what}, of which its DaemonSets take {taken}", f"Request at most {room}, or add a larger node."
