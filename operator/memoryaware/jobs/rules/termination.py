"""Which pods to end because they will not end by themselves, or are no longer wanted."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from memoryaware.api.causes import Cause, Confidence, Reason
from memoryaware.api.size import Role
from memoryaware.diagnosis import Remedy, Verdict
from memoryaware.diagnosis.decide import PHASE_LAG_SECONDS
from memoryaware.jobs.context import Context
from memoryaware.jobs.decisions import NEVER, StopRequest, Wait
from memoryaware.jobs.observe.attempts import Observed, Stopping
from memoryaware.jobs.observe.classify import Pods
from memoryaware.jobs.progress import LedgerView
from memoryaware.jobs.stops import Stop, Why, stop_of
from memoryaware.views.job_pod import PodView
from memoryaware.views.lifecycle import MESH_PROXIES
from memoryaware.views.pod import Pod

_STOP_TAKES_SECONDS = 60


class Termination(NamedTuple):
    stops: Sequence[StopRequest]
    deletes: Sequence[PodView]
    waits: Sequence[Wait]
    wake_at: float


def decide_termination(context: Context, pods: Pods, observed: Observed) -> Termination:
    """For pods that have failed without ending, pods that were stopped earlier, and pods with a recorded outcome."""
    stops, waits, wake_at = [], [], NEVER
    deletes = [view for view in pods.duplicates if not view.terminating]
    stopping = list(observed.stopping)
    for view in pods.proxy_only:
        if stop := stop_of(view.body):
            stopping.append(Stopping(view, stop))
        elif not view.terminating:
            stops.append(StopRequest(view, Why.FINISHED))
    for view, verdict in observed.failing:
        pod = view.read()
        if not _phase_will_follow(pod):
            waits.append(Wait(view.index, verdict))
        if context.job.is_taken_over and _other_work_goes_on(pod, verdict):
            continue
        due = min(view.seen_at, pod.finished_at(context.now)) + _seconds_before_stopping(pod, verdict)
        if context.now < due:
            wake_at = min(wake_at, due)
        elif not view.terminating:
            stops.append(StopRequest(view, Why.DEAD, verdict))
    for view, stop in stopping:
        if shown := _while_stopping(context, view, stop):
            waits.append(Wait(view.index, shown))
        if view.terminating:
            continue
        # We lowered its deadline. It gets time to end by that, which keeps its logs.
        due = min(stop.at, view.seen_at) + _STOP_TAKES_SECONDS + view.read().grace_period
        if context.now < due:
            wake_at = min(wake_at, due)
        else:
            deletes.append(view)
    return Termination(stops, deletes, waits, wake_at)


def _other_work_goes_on(pod: Pod, verdict: Verdict) -> bool:
    """Kubernetes would let it finish. Only a certain lack of memory, which a retry mends, is worth stopping it for."""
    is_mendable = verdict.more_memory_helps and verdict.confidence is Confidence.CONFIRMED
    return not is_mendable and any(each.running and each.name not in MESH_PROXIES for each in pod.mains)


def _phase_will_follow(pod: Pod) -> bool:
    return all(each.terminated for each in pod.mains) or any(
        each.terminated and each.exit_code for each in pod.containers if each.role is Role.INIT
    )


def _seconds_before_stopping(pod: Pod, verdict: Verdict) -> int:
    if _phase_will_follow(pod):
        return PHASE_LAG_SECONDS  # stopping it before its phase follows would gain nothing
    # After an ordinary failure, a helper gets its usual time to save what it can.
    return pod.grace_period if verdict.remedy is Remedy.FIX and pod.exits else 0


def _while_stopping(context: Context, view: PodView, stop: Stop) -> Verdict | None:
    """What the status says until a stopped pod has ended."""
    if view.node in context.snapshot.unreachable_nodes:
        what = f"Node {view.node} stopped answering, so the pod that is being stopped there cannot end"
        advice = "Check the node. If it is down for good, deleting it releases the pod."
        return Verdict(Cause.NODE_LOST, Confidence.CONFIRMED, Remedy.WAIT, what, advice)
    is_news = stop.verdict or not (context.is_array or stop.why is Why.FINISHED)
    return stop.outcome if is_news else None


def decide_surplus(
    context: Context, ledger: LedgerView, pods: Pods, observed: Observed, stopping: Collection[int]
) -> list[StopRequest]:
    """The pods beyond `parallelism`, or all of them once the job is suspended or has ended.

    Those that have got least far go first. `stopping` are the tasks whose attempts are ending anyway.
    """
    ending = ledger.tally.ending
    keep = 0 if ending or context.spec.suspend else context.spec.slots
    if len(pods.current) <= keep:
        return []
    why, verdict = Why.JOB_ENDED if ending else Why.PAUSED, None
    if ending and ending.reason == Reason.DEADLINE_EXCEEDED:
        what = "The pod was stopped at the job's activeDeadlineSeconds"
        verdict = Verdict(Cause.DEADLINE_EXCEEDED, Confidence.CONFIRMED, Remedy.FIX, what)
    active = [view for view in pods.current.values() if not (view.ended or view.terminating or view.index in stopping)]
    active.sort(key=lambda view: (view.running, bool(view.node), -view.created, -view.index))
    # A pod that had failed before we came to stop it keeps that verdict.
    failing = {view.index: StopRequest(view, Why.DEAD, own) for view, own in observed.failing}
    return [failing.get(view.index) or StopRequest(view, why, verdict) for view in active[: max(0, len(active) - keep)]]
