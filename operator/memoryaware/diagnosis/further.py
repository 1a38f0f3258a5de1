"""Which further evidence could change a verdict. Each kind costs a request, so common outcomes ask for none."""

from memoryaware.api.base import Json
from memoryaware.api.causes import Cause
from memoryaware.api.timestamps import parse_time
from memoryaware.diagnosis import claims, disruptions, exits, kueue, nodes, scheduling
from memoryaware.diagnosis.decide import diagnose, diagnose_lost, is_plain_success
from memoryaware.diagnosis.reading import SIGTERM_EXIT, Case
from memoryaware.diagnosis.verdict import Evidence, LogRequest, Needs, Remedy, Verdict
from memoryaware.views.container import container_specs
from memoryaware.views.fields import condition, dig, objects, status_of

# Most pods start sooner than this, and their Events are not worth reading.
SLOW_START_SECONDS = 5

_MOST_LOGS = 3
_NOTHING = Needs()
_LATE_EVENTS = Needs(events=True, settle=True)


def needs(pod: Json, now: float) -> Needs:
    if is_plain_success(pod):
        return _LATE_EVENTS if _may_be_stopped_silently(dig(pod, "spec")) else _NOTHING
    evidence = Evidence(pod, now)
    case, verdict = Case(evidence), diagnose(evidence)
    return _beside_the_log(case, verdict)._replace(log=bool(exits.unread_logs(case, verdict)))


def is_unexplained(pod: Json, now: float) -> bool:
    """Whether a container has failed for a reason that only its log can show. The pod's phase may not say so yet."""
    evidence = Evidence(pod, now)
    case = Case(evidence)
    return bool(case.failures and exits.unread_logs(case, diagnose_lost(evidence)))


def logs_wanted(pod: Json) -> list[LogRequest]:
    """What to read where `needs` asks for the log: the first few containers that failed."""
    failures = Case(Evidence(pod, 0)).failures[:_MOST_LOGS]
    return [LogRequest(each.name, bool(each.waiting), each.exit.run_id) for each in failures if each.exit]


def _beside_the_log(case: Case, verdict: Verdict) -> Needs:
    if verdict.cause is Cause.NODE_LOST:
        return Needs(events=True, node_events=True)
    if verdict.remedy is Remedy.WAIT or verdict.cause in (Cause.STARTING, Cause.RUNNING, Cause.THRASHING):
        return _while_waiting(case, verdict.cause)
    if verdict.cause is Cause.KILLED:
        return Needs(events=True, settle=True, node_events=True)
    if verdict.cause in (Cause.OOM_KILLED, Cause.NODE_OUT_OF_MEMORY, Cause.OOM_AT_START, Cause.REJECTED):
        return _NOTHING
    if disruption := disruptions.find_disruption(case):
        if disruption.began is None:
            return Needs(events=verdict.cause is Cause.EVICTED_FOR_MEMORY and not verdict.shortages)
        # Only an Event tells a container that was stopped from one that had just finished.
        in_doubt = verdict.cause is not Cause.DISRUPTED or not disruption.is_explicit
        return Needs(events=True, settle=in_doubt, node_events=nodes.was_tainted_off(case))
    if verdict.cause is Cause.COMPLETED:
        return _LATE_EVENTS if _may_be_stopped_silently(case.spec) else _NOTHING
    stopped = verdict.cause is Cause.DISRUPTED or verdict.exit_code == SIGTERM_EXIT
    return _LATE_EVENTS if stopped or not case.ended or _has_fatal_probe(case.spec) else _NOTHING


def _while_waiting(case: Case, cause: Cause) -> Needs:
    if cause is Cause.QUEUED:
        return Needs(workload=kueue.is_held(case.view))
    if not case.node_name:
        said = scheduling.refusal_to_schedule(case)
        refused = said is not None
        return Needs(events=refused, capacity=refused, claim_events=claims.waits_for_binding(said or ""))
    if cause is Cause.STARTING:
        scheduled = parse_time(condition(case.pod, "PodScheduled").get("lastTransitionTime"))
        since = scheduled or parse_time(dig(case.pod, "metadata", "creationTimestamp")) or 0
        nothing_ran = not any(each.running or each.exit for each in case.containers)
        return Needs(events=nothing_ran and case.now - since >= SLOW_START_SECONDS)
    if cause in (Cause.RUNNING, Cause.THRASHING, Cause.DISRUPTED):
        # The node controller marks the pods of a silent node unready, and deletes them later.
        unready = status_of(condition(case.pod, "Ready")) == "False"
        return Needs(node_events=unready and nodes.was_tainted_off(case))
    return Needs(events=True)


def _has_fatal_probe(pod_spec: object) -> bool:
    return any(spec.get("livenessProbe") or spec.get("startupProbe") for spec, _ in container_specs(pod_spec))


def _may_be_stopped_silently(pod_spec: object) -> bool:
    """A stop for storage, a probe or a deadline can leave only an Event, if the program then returns 0."""
    holders = (pod_spec, *(spec for spec, _ in container_specs(pod_spec)))
    return (
        any(dig(each, "resources", "limits", "ephemeral-storage") for each in holders)
        or any(dig(volume, "emptyDir", "sizeLimit") for volume in objects(pod_spec, "volumes"))
        or bool(dig(pod_spec, "activeDeadlineSeconds"))
        or _has_fatal_probe(pod_spec)
    )
