"""Work that ended as its engine's `Lifecycle` has it, although Kubernetes shows a failure or a deletion."""

from memoryaware.api.causes import Cause, Confidence
from memoryaware.diagnosis.disruptions import FINAL_DELETE_LAG, Disruption, was_told_to_stop
from memoryaware.diagnosis.reading import SIGTERM_EXIT, Case
from memoryaware.diagnosis.verdict import SIGKILL_EXIT, Remedy, Verdict
from memoryaware.views.container import Container
from memoryaware.views.lifecycle import Lifecycle


def after_helpers(case: Case) -> Verdict | None:
    """All the work returned 0, and only helpers that were stopped afterwards did not."""
    if not (case.stopped_helpers and case.work_is_done) or case.failures or case.reason:
        return None
    helper = case.stopped_helpers[0]
    if case.lifecycle and not case.lifecycle.leaves_helpers:
        what, advice = f'The work succeeded, and {case.lifecycle.engine} then stopped container "{helper.name}"', ""
    elif case.deleting:
        what, advice = f'The work succeeded, and the pod was then deleted, which stopped "{helper.name}"', ""
    else:
        what = f'The work succeeded, and container "{helper.name}" then exited with code {helper.exit_code}'
        advice = "Kubernetes counts the pod as failed. To avoid that, make that container a native sidecar."
    return Verdict(Cause.COMPLETED, Confidence.CONFIRMED, Remedy.NONE, what, advice, helper.facts, exit_code=0)


def after_signal(case: Case) -> Verdict | None:
    """A daemon that was stopped because the work that it served was over. A SIGKILL may have been for memory."""
    lifecycle = case.lifecycle
    if not (lifecycle and case.failures and lifecycle.is_daemon(case.view)) or case.reason:
        return None
    has_ended = all(each.exit for each in case.mains if each.name in lifecycle.workers(case.view))
    if not has_ended or any(each.exit_code != SIGTERM_EXIT for each in case.failures):
        return None
    what = f"The daemon{case.on_node} ended on SIGTERM, which is how {lifecycle.engine} stops it"
    return Verdict(Cause.COMPLETED, Confidence.SUSPECTED, Remedy.NONE, what, evidence=case.failures[0].facts)


def is_engines_deletion(case: Case, disruption: Disruption | None) -> bool:
    """A plain deletion of a pod that ran, under an engine that ends its pods so. It is then never the cause."""
    if not (disruption and not disruption.is_explicit and case.lifecycle and case.lifecycle.is_deleted):
        return False
    # The kubelet also makes up an exit for a container that never started.
    return any(
        each.running or (each.exit and not each.exit.is_made_up) or was_told_to_stop(case, each) for each in case.mains
    )


def after_deletion(case: Case, disruption: Disruption) -> Verdict | None:
    """None if a container had failed by itself."""
    lifecycle = case.lifecycle
    if lifecycle is None or not all(
        _was_stopped(case, lifecycle, each, disruption.began or 0) for each in case.failures
    ):
        return None
    if not case.ended:
        what = f"{lifecycle.engine} is deleting the pod{case.on_node}, which is how its pods end"
        return Verdict(Cause.RUNNING, Confidence.CONFIRMED, Remedy.NONE, what)
    workers = lifecycle.workers(case.view)
    returned_0 = all(each.succeeded for each in case.mains if each.name in workers)
    what = f"{lifecycle.engine} deleted the pod{case.on_node}, which is how its pods end, and no lack of memory showed"
    return Verdict(
        Cause.COMPLETED,
        Confidence.CONFIRMED if returned_0 else Confidence.SUSPECTED,
        Remedy.NONE,
        what if returned_0 else f"{what}; only {lifecycle.engine} knows the result",
        evidence=(disruption.fact, *(fact for each in case.mains[:3] for fact in each.facts)),
        exit_code=0 if returned_0 else None,
    )


def _was_stopped(case: Case, lifecycle: Lifecycle, container: Container, began: float) -> bool:
    """These engines also delete a pod within a second of its failure, so a kill needs proof that it came second."""
    end = container.exit
    if end is None or end.is_made_up:
        return True
    is_usual = end.code in (SIGTERM_EXIT, lifecycle.deletion_code) or container.name not in lifecycle.workers(case.view)
    if not is_usual and end.code != SIGKILL_EXIT:
        return False
    if was_told_to_stop(case, container) or (end.at or 0) > began:
        return True
    # Where the kubelet's Events did arrive, the missing one shows that the container had already ended.
    in_doubt = case.view.ended and (end.code == SIGTERM_EXIT or not case.events_of("Started"))
    return is_usual and (end.at or 0) >= began - FINAL_DELETE_LAG * in_doubt
