"""Whether a pod that the ledger does not know yet may stay. Admission can have made it larger than we asked."""

from typing import NamedTuple

from memoryaware.api.causes import Cause, Confidence
from memoryaware.api.ledger import Task
from memoryaware.api.quantity import describe_bytes
from memoryaware.diagnosis import Remedy, Verdict
from memoryaware.jobs.context import Context
from memoryaware.jobs.decisions import StopRequest
from memoryaware.jobs.observe.classify import Pods
from memoryaware.jobs.progress import LedgerView
from memoryaware.jobs.stops import Why, stop_of
from memoryaware.views.job_pod import PodView


class NewPods(NamedTuple):
    accepted: list[PodView]
    stops: list[StopRequest]
    """Of those above the cap. They stay unrecorded, and so are looked at again, until they have been stopped."""


def decide_new_pods(context: Context, ledger: LedgerView, pods: Pods) -> NewPods:
    accepted, stops = [], []
    for view in pods.new:
        if view.size.total_limit <= context.cap.amount or view.ended or view.terminating:
            accepted.append(view)
        elif stop_of(view.body) is None:
            stops.append(_above_cap(context, ledger[view.index], view))
    return NewPods(accepted, stops)


def _above_cap(context: Context, task: Task, view: PodView) -> StopRequest:
    """The next pod leaves room for the containers that this one was given. If that does not help, nothing will."""
    what = f"The pod was stopped: once admitted it had {describe_bytes(view.size.total_limit)}, more than {context.cap}"
    advice = "Check what admission webhooks add to it, or raise the cap."
    if task.cause is Cause.POLICY_REFUSED:
        verdict = Verdict(Cause.POLICY_REFUSED, Confidence.CONFIRMED, Remedy.WAIT, what, advice, permanent=True)
        return StopRequest(view, Why.BLOCKED, verdict)
    return StopRequest(view, Why.DEAD, Verdict(Cause.POLICY_REFUSED, Confidence.CONFIRMED, Remedy.RERUN, what, advice))
