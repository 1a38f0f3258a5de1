"""Pods that the cluster or a person stopped."""

import re
from typing import NamedTuple

from memoryaware.api.causes import Cause, Confidence
from memoryaware.api.text import clean
from memoryaware.api.timestamps import parse_time
from memoryaware.diagnosis.reading import SIGTERM_EXIT, Case, quote
from memoryaware.diagnosis.verdict import SIGKILL_EXIT, Remedy, Verdict
from memoryaware.views.container import Container
from memoryaware.views.fields import condition, dig, integer, status_of, text
from memoryaware.views.lifecycle import CLOCK_SLACK, outlives_work

# The kubelet's final delete moves deletionTimestamp to a moment after the containers ended.
FINAL_DELETE_LAG = 5

_SHUTDOWN = "stopped by its node's shutdown"
_PREEMPTED = "preempted by a pod of higher priority"
# Kueue names the preempting workload by UIDs, which would crowd out its reason.
_UIDS = re.compile(r" \(UID: [^)]{0,200}\)")
_TAKEN_AWAY = re.compile(r"node shutdown|preempt|spot.?(?:instance|interrupt)", re.IGNORECASE)
_BY_CONDITION = {
    "PreemptionByScheduler": _PREEMPTED,
    "PreemptionByKubeScheduler": _PREEMPTED,
    "EvictionByEvictionAPI": "evicted through the Eviction API, as in a node drain",
    "DeletionByTaintManager": "removed by a NoExecute taint on its node",
    "DeletionByDeviceTaintManager": "removed by a NoExecute taint on one of its devices",
}
_BY_POD_REASON = {
    "Terminated": _SHUTDOWN,
    "Shutdown": _SHUTDOWN,
    "NodeShutdown": _SHUTDOWN,
    "Preempting": "preempted by the kubelet for a critical pod",
    "Evicted": "evicted",
}
_BY_EVENT = {
    **dict.fromkeys(("Evicted", "Evict", "Descheduled", "EvictedByVPA"), "evicted"),
    "ScaleDown": "evicted as the autoscaler removed its node",
    "TaintManagerEviction": _BY_CONDITION["DeletionByTaintManager"],
}


class Disruption(NamedTuple):
    how: str
    fact: str
    began: float | None = None
    """None where the kubelet did it: it only stops pods that are still active."""
    is_explicit: bool = True
    """Someone said why, as opposed to a plain deletion."""


def find_disruption(case: Case) -> Disruption | None:
    if case.reason in _BY_POD_REASON:
        return Disruption(_BY_POD_REASON[case.reason], case.facts[0])
    # Cloud providers and virtual kubelets have reasons of their own.
    if case.ended and _TAKEN_AWAY.search(f"{case.reason} {case.message}"):
        return Disruption(f"stopped by the cluster ({quote(case.message or case.reason, 160)})", case.facts[0])
    for kind in ("DisruptionTarget", "TerminationTarget"):
        mark = condition(case.pod, kind)
        reason, message = text(mark, "reason"), text(mark, "message")
        # The mark comes before the deletion, which may never follow.
        if status_of(mark) != "True" or not (case.ended or case.deleting or reason == "TerminationByKubelet"):
            continue
        fact = f"Condition {kind} {clean(reason, 60)}: {clean(message)}"
        if reason == "TerminationByKubelet":
            return Disruption(_SHUTDOWN if "shutdown" in message else "stopped by the kubelet", fact)
        who = "Kueue" if kind == "TerminationTarget" else "the cluster"
        how = (
            _BY_CONDITION.get(reason)
            or f"stopped by {who} ({quote(_UIDS.sub('', message) or reason, 160) or 'no reason given'})"
        )
        return Disruption(how, fact, parse_time(mark.get("lastTransitionTime")))
    for event in case.events_of("Preempted"):
        return Disruption(_PREEMPTED, str(event), event.first)
    if case.deleting:
        due = parse_time(dig(case.pod, "metadata", "deletionTimestamp"))
        grace = integer(case.pod, "metadata", "deletionGracePeriodSeconds")
        began = None if due is None else due - (case.view.grace_period if grace is None else grace)
        return Disruption("deleted", "The pod has a deletionTimestamp", began, is_explicit=False)
    return _announced(case) if case.ended else None


def _announced(case: Case) -> Disruption | None:
    """Karpenter, the descheduler and others write an Event. A saved pod may no longer show its deletion."""
    for event in case.events_of(*_BY_EVENT):
        if not event.message.startswith("Cancelling"):
            return Disruption(_BY_EVENT[event.reason], str(event), event.first)
    return None


def ended_first(case: Case, disruption: Disruption) -> bool:
    """The outcome was settled before the disruption began, so the disruption is not its cause."""
    if case.failures:
        return _ended_before(case, case.failures[0], disruption)
    proxies = (each for each in case.stopped_helpers if outlives_work(each, case.lifecycle))
    return (
        case.work_is_done
        and all(_ended_before(case, each, disruption) for each in case.mains)
        and not any(_hides_the_deletion(case, each, disruption) for each in proxies)
    )


def _hides_the_deletion(case: Case, proxy: Container, disruption: Disruption) -> bool:
    """The kubelet's final delete overwrites the first one's time. While a proxy drains, that may be a grace period."""
    is_overwritten = not disruption.is_explicit and integer(case.pod, "metadata", "deletionGracePeriodSeconds") == 0
    if not (is_overwritten and proxy.exit) or was_told_to_stop(case, proxy) or _ended_before(case, proxy, disruption):
        return False
    work_ended = max((each.exit.at or 0 for each in case.mains if each.exit), default=0)
    return (proxy.exit.at or 0) - work_ended <= case.view.grace_period + CLOCK_SLACK


def was_told_to_stop(case: Case, container: Container) -> bool:
    """The kubelet writes this Event only for a container that still runs."""
    return any(event.is_about(container.name) for event in case.events_of("Killing") if "probe" not in event.message)


def _ended_before(case: Case, container: Container, disruption: Disruption) -> bool:
    end = container.exit
    if end is None or end.at is None or end.is_made_up or disruption.began is None:
        return False
    if was_told_to_stop(case, container):
        return False
    if end.code in (SIGKILL_EXIT, SIGTERM_EXIT):
        slack = max(case.view.grace_period, FINAL_DELETE_LAG)
    elif disruption.is_explicit:
        slack = CLOCK_SLACK
    else:
        # Where the kubelet's Events did arrive, the missing one is proof enough.
        slack = 0 if case.events_of("Started") else FINAL_DELETE_LAG
    return end.at < disruption.began - slack


def disrupted(case: Case, disruption: Disruption) -> Verdict:
    evidence = (disruption.fact, *(fact for each in case.mains[:3] for fact in each.facts))
    if not case.ended:
        what = f"The pod{case.on_node} was {disruption.how}, and has not stopped yet"
        return Verdict(Cause.DISRUPTED, Confidence.CONFIRMED, Remedy.WAIT, what, evidence=(disruption.fact,))
    what = f"The pod{case.on_node} was {disruption.how}"
    if case.work_is_done:
        what += "; it returned 0 as it was stopped, so its work may be unfinished"
    return Verdict(
        Cause.DISRUPTED,
        Confidence.CONFIRMED,
        Remedy.RERUN,
        what,
        "The program is not at fault, and the same size should do.",
        evidence,
        exit_code=next((each.exit_code for each in case.failures or case.mains), None),
    )
