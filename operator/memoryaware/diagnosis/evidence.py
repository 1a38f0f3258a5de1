"""Gathering the evidence on one pod. It needs no job, so it serves any pod."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from memoryaware.api.base import Json
from memoryaware.diagnosis import Evidence, Needs, logs_wanted, needs
from memoryaware.diagnosis.further import is_unexplained
from memoryaware.diagnosis.reading import claim_names
from memoryaware.diagnosis.wants import Findings, WantedLogs, Wants
from memoryaware.views.pod import Pod

# How long to wait for an Event that may come late, and for the node agent's last report.
SETTLE_SECONDS = 2
AGENT_REPORT_SECONDS = 2
# Logs are read at a limited rate. In a burst of failures, a pod waits this long for its turn.
LOG_PATIENCE_SECONDS = 600


@dataclass(frozen=True)
class Sources:
    """What is known so far, beside the pod itself."""

    now: float
    findings: Findings = field(default_factory=Findings)
    nodes: Mapping[str, Json] = field(default_factory=dict)
    unreachable_nodes: Collection[str] = ()
    expects_agent: bool = False
    reads_logs: bool = False
    """The caller answers `Wants.logs`."""


class Incomplete(NamedTuple):
    """Ask again once the lookups in `wants` are made, or at `until`."""

    wants: Wants = Wants()
    until: float = math.inf


def gather(pod: Pod, seen_at: float, sources: Sources) -> Evidence | Incomplete:
    """`seen_at` is when this version of the pod was first seen."""
    need = needs(pod.body, sources.now)
    patience = max(SETTLE_SECONDS * need.settle, AGENT_REPORT_SECONDS * _awaits_agent(pod, sources))
    if sources.now < seen_at + patience:
        return Incomplete(until=seen_at + patience)
    reads_log = need.log and sources.reads_logs and pod.node not in sources.unreachable_nodes
    was_put_off = reads_log and sources.findings.logs.get(pod.uid, {}) is None
    if was_put_off and sources.now < seen_at + LOG_PATIENCE_SECONDS:
        return Incomplete(until=sources.now + 1)
    return _gather(pod, need._replace(log=reads_log), sources)


def gather_for_lost(pod: Pod, sources: Sources) -> Evidence | Incomplete:
    """For a pod whose end we shall never see."""
    is_silent = pod.node in sources.unreachable_nodes
    reads_log = sources.reads_logs and not is_silent and is_unexplained(pod.body, sources.now)
    if reads_log and sources.findings.logs.get(pod.uid, {}) is None:
        return Incomplete(until=sources.now + 1)
    return _gather(pod, Needs(events=True, node_events=is_silent, log=reads_log), sources)


def unexplained_logs(pod: Pod, now: float) -> WantedLogs | None:
    return _logs_of(pod) if is_unexplained(pod.body, now) else None


def _logs_of(pod: Pod) -> WantedLogs:
    return WantedLogs(pod.uid, pod.name, tuple(logs_wanted(pod.body)), next((each.uid for each in pod.owners), ""))


def _awaits_agent(pod: Pod, sources: Sources) -> bool:
    """The agent's last report may hold a kill that the kubelet missed."""
    if not (sources.expects_agent and pod.ended and pod.node) or pod.node in sources.unreachable_nodes:
        return False
    return not (pod.report and pod.report.final)


def _gather(pod: Pod, need: Needs, sources: Sources) -> Evidence | Incomplete:
    found = sources.findings
    lacks_events = need.events and pod.uid not in found.pod_events
    lacks_node_events = need.node_events and pod.node and pod.node not in found.node_events
    lacks_capacity = need.capacity and not found.surveyed
    lacks_workload = need.workload and pod.uid not in found.workloads
    lacks_log = need.log and pod.uid not in found.logs
    claims = claim_names(pod) if need.claim_events else []
    unread_claims = frozenset(claims).difference(found.claim_events)
    if lacks_events or lacks_node_events or lacks_capacity or lacks_workload or lacks_log or unread_claims:
        return Incomplete(
            Wants(
                pod_events=frozenset([pod.uid] if lacks_events else ()),
                node_events=frozenset([pod.node] if lacks_node_events else ()),
                capacity=lacks_capacity,
                logs=frozenset([_logs_of(pod)] if lacks_log else ()),
                claim_events=unread_claims,
                workloads=frozenset([pod.uid] if lacks_workload else ()),
            )
        )
    node = sources.nodes.get(pod.node)
    return Evidence(
        pod.body,
        sources.now,
        events=found.pod_events.get(pod.uid, ()),
        node=node,
        node_is_gone=node is None and pod.node in sources.unreachable_nodes,
        node_events=found.node_events.get(pod.node, ()),
        capacity=found.capacity,
        logs=found.logs.get(pod.uid) or {},
        claim_events=[event for name in claims for event in found.claim_events[name]],
        workload=found.workloads.get(pod.uid),
    )
