"""Nodes that stopped answering, restarted or vanished."""

from memoryaware.api.causes import Cause, Confidence
from memoryaware.api.timestamps import parse_time
from memoryaware.diagnosis.kills import is_node_oom
from memoryaware.diagnosis.reading import Case, Event
from memoryaware.diagnosis.verdict import Remedy, Shortage, Verdict
from memoryaware.views.fields import condition, dig, objects, status_of, text

# How long before the loss memory trouble still counts as its likely cause.
TROUBLE_SECONDS = 600

GONE = "no longer exists"
SILENT = "stopped answering"
RESTARTED = "restarted, or its container runtime did"


def _mark(case: Case) -> tuple[str, str]:
    mark = condition(case.pod, "DisruptionTarget")
    return (text(mark, "reason"), text(mark, "message")) if status_of(mark) == "True" else ("", "")


def was_tainted_off(case: Case) -> bool:
    return _mark(case)[0] == "DeletionByTaintManager"


def _is_silent(case: Case) -> bool:
    if case.node:
        taints = (text(each, "key") for each in objects(case.node, "spec", "taints"))
        ready = status_of(condition(case.node, "Ready"))
        return ready == "Unknown" or (ready != "True" and "node.kubernetes.io/unreachable" in taints)
    # With no node to look at, the node controller's traces on the pod must do.
    return bool(case.events_of("NodeNotReady")) and status_of(condition(case.pod, "Ready")) != "True"


def node_fate(case: Case) -> str:
    """What became of the node, if the pod's own end was never reported by it."""
    reason, message = _mark(case)
    if reason == "DeletionByPodGC" or "node no longer exists" in message:
        return GONE
    if case.reason == "NodeLost" or case.phase == "Unknown":
        return SILENT
    if any(each.exit and (each.exit.reason, each.exit_code) == ("Unknown", 255) for each in case.failures[:1]):
        return RESTARTED
    if case.ended and was_tainted_off(case) and case.events_of("NodeNotReady"):
        return SILENT
    # A kubelet never ends a pod while a container runs, so someone else did.
    forced = case.phase == "Failed" and not case.reason and any(each.running for each in case.workers)
    if case.ended and not forced:
        return ""
    if case.node_is_gone:
        return GONE
    return SILENT if _is_silent(case) or (forced and not reason and not case.failures) else ""


def _is_memory_trouble(event: Event) -> bool:
    if event.reason == "EvictionThresholdMet":
        return "memory" in event.message
    return event.reason == "NodeHasInsufficientMemory" or is_node_oom(event)


def _lost_at(case: Case) -> float:
    conditions = (condition(case.node, "Ready"), condition(case.pod, "Ready"))
    times = (
        *(parse_time(each.get("lastTransitionTime")) for each in conditions if status_of(each) != "True"),
        *(event.first for event in case.events_of("NodeNotReady")),
        parse_time(condition(case.pod, "DisruptionTarget").get("lastTransitionTime")),
    )
    return next((time for time in times if time), case.now)


def _memory_trouble(case: Case) -> list[str]:
    if not any(each.running or each.exit for each in case.containers):
        return []  # A pod that never ran starved nothing.
    lost_at = _lost_at(case)
    since = max(lost_at - TROUBLE_SECONDS, parse_time(dig(case.pod, "status", "startTime")) or 0)
    trouble = [
        f"Node {event}"
        for event in case.node_events
        if _is_memory_trouble(event) and (event.last or 0) >= since and (event.first or 0) <= lost_at + 60
    ][-3:]
    # The node controller turns the condition Unknown, so the taint may be what is left of it.
    tainted = any(text(each, "key").endswith("/memory-pressure") for each in objects(case.node, "spec", "taints"))
    if tainted or status_of(condition(case.node, "MemoryPressure")) == "True":
        trouble.append("The node was last seen under memory pressure")
    return trouble


def node_lost(case: Case, fate: str, *, final: bool) -> Verdict:
    node = f"Node {case.node_name}" if case.node_name else "The pod's node"
    evidence = (f"{node} {fate}", *case.facts)
    if not final:
        what = f"{node} {fate}, and the pod's fate is not known"
        advice = "" if fate == GONE else "Check the node. If it is down for good, deleting it releases the pod."
        return Verdict(Cause.NODE_LOST, Confidence.CONFIRMED, Remedy.WAIT, what, advice, evidence)
    if trouble := _memory_trouble(case):
        return Verdict(
            Cause.NODE_LOST,
            Confidence.SUSPECTED,
            Remedy.GROW_LIMIT,
            f"{node} {fate}; it had just been short of memory, and the pod may have starved it",
            "Give every container a memory limit, and a request close to what it uses.",
            (*evidence, *trouble),
            shortages=(Shortage(""),),
            avoid_node=True,
        )
    what = f"{node} {fate}, and the pod's work was lost with it"
    advice = "No memory trouble was seen on the node before."
    return Verdict(Cause.NODE_LOST, Confidence.CONFIRMED, Remedy.RERUN, what, advice, evidence, avoid_node=True)
