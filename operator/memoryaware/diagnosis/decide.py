"""The order in which evidence is weighed."""

from dataclasses import replace

from memoryaware.api.base import Json
from memoryaware.api.causes import Cause, Confidence
from memoryaware.api.names import REPORT_ANNOTATION
from memoryaware.api.size import Role
from memoryaware.api.text import clean
from memoryaware.diagnosis import disruptions, endings, evictions, exits, kills, mesh, nodes, scheduling, starting
from memoryaware.diagnosis.reading import Case, quote
from memoryaware.diagnosis.thrashing import with_thrashing
from memoryaware.diagnosis.verdict import Evidence, Options, Remedy, Verdict
from memoryaware.views.fields import dig, mapping, objects, text

# The phase follows the containers within seconds, and brings the reason for an eviction with it.
PHASE_LAG_SECONDS = 30

COMPLETED = Verdict(Cause.COMPLETED, Confidence.CONFIRMED, Remedy.NONE, "The pod succeeded", exit_code=0)
_DEFAULTS = Options()


def diagnose(evidence: Evidence, options: Options = _DEFAULTS) -> Verdict:
    """What happened to the pod, or what it waits for. Takes any pod, however incomplete."""
    if not evidence.events and is_plain_success(evidence.pod):
        return COMPLETED
    case = Case(evidence, options)
    return _with_remarks(case, _outcome(case, options) or _progress(case))


def diagnose_lost(evidence: Evidence, options: Options = _DEFAULTS) -> Verdict:
    """The outcome of a pod that vanished, from the last sight of it. Never WAIT."""
    case = Case(evidence, options)
    # Read first: a pod that had not ended is one whose node may have failed it.
    fate = nodes.node_fate(case)
    was_due = not fate and endings.is_engines_deletion(case, disruptions.find_disruption(case))
    case.ended = case.ended or bool(case.failures) or case.work_is_done or was_due
    verdict = _outcome(case, options)
    if verdict is None or verdict.remedy is Remedy.WAIT:
        case.ended = True
        disruption = disruptions.find_disruption(case)
        if fate:
            verdict = nodes.node_lost(case, fate, final=True)
        elif disruption:
            verdict = evictions.eviction(case) or disruptions.disrupted(case, disruption)
        else:
            what = f"The pod{case.on_node} was removed before its outcome was seen"
            advice = "Someone may have deleted it by force. The same size should do."
            verdict = evictions.eviction(case) or Verdict(
                Cause.DISRUPTED, Confidence.CONFIRMED, Remedy.RERUN, what, advice, ("The pod no longer exists",)
            )
    return _with_remarks(case, verdict)


def is_plain_success(pod: Json) -> bool:
    """Succeeded, with nothing in the pod itself to say otherwise."""
    status, metadata = mapping(pod, "status"), mapping(pod, "metadata")
    if status.get("phase") != "Succeeded" or status.get("reason") or status.get("message"):
        return False
    if metadata.get("deletionTimestamp") or dig(metadata, "annotations", REPORT_ANNOTATION):
        return False
    return not any(text(each, "type").endswith("Target") for each in objects(status, "conditions")) and all(
        dig(each, "state", "terminated", "reason") == "Completed"
        and not dig(each, "state", "terminated", "exitCode")
        and not each.get("lastState")
        for each in (*objects(status, "containerStatuses"), *objects(status, "initContainerStatuses"))
    )


def _with_remarks(case: Case, verdict: Verdict) -> Verdict:
    verdict = with_thrashing(case, verdict)
    if verdict.more_memory_helps and (name := case.view.vertical_autoscaler):
        way_out = "Raise its minAllowed, or drop memory from its controlledResources."
        verdict = replace(verdict, advice=f'Its size is left to the VerticalPodAutoscaler "{name}". {way_out}')
    warnings = kills.kill_warnings(case, verdict)
    return replace(verdict, warnings=verdict.warnings + warnings) if warnings else verdict


def _outcome(case: Case, options: Options) -> Verdict | None:
    """None while the pod is still on its way."""
    eviction = evictions.eviction(case)
    if killed := kills.deciding_kills(case, options):
        # Together they point at the node's memory, and the eviction has the numbers.
        return eviction if eviction and eviction.more_memory_helps and case.ended else kills.oom_killed(case, killed)
    if never_ran := evictions.rejection(case) or starting.oom_at_start(case):
        return never_ran
    stopped = eviction or evictions.deadline(case)
    if stopped and case.ended:
        return stopped
    if interrupted := _interruption(case, stopped):
        return interrupted
    if not (case.ended or _is_dead(case)):
        return endings.after_helpers(case)
    failure = exits.probe_kill(case) or endings.after_signal(case) or _failure(case, options)
    return failure or endings.after_helpers(case) or _ending(case)


def _interruption(case: Case, stopped: Verdict | None) -> Verdict | None:
    disruption = disruptions.find_disruption(case)
    if disruption and disruptions.ended_first(case, disruption):
        return None
    fate = nodes.node_fate(case)
    if disruption and not (fate or stopped) and endings.is_engines_deletion(case, disruption):
        return endings.after_deletion(case, disruption)
    # A shutdown or a drain explains a restart; it is the better answer.
    if fate and not (fate == nodes.RESTARTED and disruption and disruption.is_explicit):
        return nodes.node_lost(case, fate, final=case.ended)
    if stopped:
        disruption = disruptions.Disruption("told to stop by the kubelet", stopped.evidence[0])
    return disruptions.disrupted(case, disruption) if disruption else None


def _is_dead(case: Case) -> bool:
    """It can no longer succeed, and its phase is not about to say so."""
    if not case.failures:
        return False
    if any(each.running or (each.waiting and not each.exit) for each in case.mains) and case.work_has_begun:
        return True
    first = case.failures[0]
    ended_at = first.exit.at if first.exit else None
    return bool(first.waiting) or ended_at is None or case.now - ended_at > PHASE_LAG_SECONDS


def _failure(case: Case, options: Options) -> Verdict | None:
    verdict = exits.failure(case, options)
    if verdict and verdict.cause is Cause.APPLICATION_ERROR:
        # The work failed for no reason of its own that we can see, and a sidecar that it relies on was killed.
        sidecars = [each for each in case.containers if each.role is Role.SIDECAR and each.was_oom_killed]
        if sidecars:
            killed = kills.oom_killed(case, sidecars)
            return replace(killed, warnings=(f"{verdict.what}.",), evidence=killed.evidence + verdict.evidence)
    return verdict


def _ending(case: Case) -> Verdict:
    """The pod has ended, and no container's exit is to blame."""
    # The garbage collector fails the pods of a vanished node, even those whose work was done.
    failed_for_a_reason = case.phase == "Failed" and not disruptions.find_disruption(case)
    if case.phase == "Succeeded" or (case.work_is_done and not failed_for_a_reason):
        return COMPLETED
    detail = quote(case.message) or clean(case.reason, 60)
    if case.reason and not any(each.exit or each.running for each in case.containers):
        what = f"The kubelet{case.on_node} refused the pod: {detail}"
        return Verdict(Cause.REJECTED, Confidence.SUSPECTED, Remedy.RERUN, what, evidence=case.facts)
    what = f"The pod failed{case.on_node}" + (f": {detail}" if detail else ", and its status does not say why")
    advice = "Read the pod's Events and logs."
    return Verdict(Cause.APPLICATION_ERROR, Confidence.SUSPECTED, Remedy.FIX, what, advice, case.facts)


def _progress(case: Case) -> Verdict:
    if waiting := starting.blocked(case) or scheduling.unscheduled(case):
        return waiting
    if case.restarting:
        first = case.restarting[0]
        what = f"{first.title} exited with code {first.exit_code}{case.on_node}, and the kubelet will restart it"
        return Verdict(Cause.RUNNING, Confidence.CONFIRMED, Remedy.NONE, what)
    if case.phase == "Running" or case.work_has_begun:
        return exits.restart_loop(case) or mesh.held_open(case.view) or _running(case)
    return Verdict(Cause.STARTING, Confidence.CONFIRMED, Remedy.NONE, f"The pod is starting{case.on_node}")


def _running(case: Case) -> Verdict:
    what = f"The pod is running{case.on_node}"
    if restarted := next((each for each in case.workers if each.earlier and each.earlier.is_failure), None):
        code = restarted.earlier.code if restarted.earlier else None
        what += f'; container "{restarted.name}" was restarted after it exited with code {code}'
    return Verdict(Cause.RUNNING, Confidence.CONFIRMED, Remedy.NONE, what)
