"""Growing a running pod when the node agent reports that it nears its limit."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from memoryaware import memory
from memoryaware.api.causes import Cause, Confidence
from memoryaware.api.quantity import describe_bytes
from memoryaware.api.report import BRAKE_RENEWAL_SECONDS, Report
from memoryaware.api.size import Size
from memoryaware.diagnosis import Remedy, Verdict
from memoryaware.diagnosis.resizing import resize_obstacle
from memoryaware.jobs.context import Context
from memoryaware.jobs.decisions import NEVER, Note, StopRequest
from memoryaware.jobs.observe.attempts import Observed
from memoryaware.jobs.observe.classify import Pods
from memoryaware.jobs.progress import LedgerView, is_winding_down
from memoryaware.jobs.rules.caution import spare_quota, written_size
from memoryaware.jobs.stops import Why, stop_of
from memoryaware.memory import Sizing
from memoryaware.memory.fitting import fit
from memoryaware.memory.in_place import is_only_near
from memoryaware.memory.sentences import describe_change
from memoryaware.views.job_pod import PodView
from memoryaware.views.pod import Pod

_BRAKE_ABANDONED_SECONDS = 3 * BRAKE_RENEWAL_SECONDS


class InPlace(NamedTuple):
    resizes: Mapping[PodView, Size]
    growable: Mapping[PodView, str]
    """Pods whose list of growable containers has changed. The agent slows down only what is listed."""
    stops: Sequence[StopRequest]
    notes: Sequence[Note]
    wake_at: float


class NewSize(NamedTuple):
    """A resize that the kubelet has applied, whoever asked for it."""

    task_index: int
    size: Size
    line: str
    """For the summary. Empty unless the pod grew."""


def _sizing(context: Context, is_guess: bool) -> Sizing:
    """The author of a Job that a policy took over never asked for guesses, so they take only spare quota."""
    sizing = context.sizing()
    if not (is_guess and context.job.is_taken_over):
        return sizing
    return context.sizing((*sizing.ceilings, *spare_quota(context, written_size(context, 0))))


def growable(context: Context, size: Size, is_guess: bool = True) -> str:
    """The containers of a pod of this size that may grow in place, as the annotation lists them."""
    if context.is_queued or not context.snapshot.settings.can_resize:
        return ""
    return ",".join(memory.growable(context.template["spec"], size, context.own_containers, _sizing(context, is_guess)))


def decide_in_place(context: Context, ledger: LedgerView, observed: Observed) -> InPlace:
    growable_at = cache(partial(growable, context))
    refused = context.snapshot.refused_resizes
    listed: dict[PodView, str] = {}
    resizes, stops, wake_at = {}, [], NEVER
    notes: list[Note] = []
    for view in observed.running:
        if view.growable is not None:
            listed[view] = "" if view.kueue or view.uid in refused else growable_at(view.size)
    for view, verdict in observed.running_with_news:
        pod = view.read()
        if pod.report is None:
            continue
        abandoned_at = _brake_abandoned_at(pod.report)
        if context.now >= abandoned_at:
            note, stop = _abandoned_brake(view, pod.report)
            notes.append(note)
            stops += [stop] if stop else []
            continue
        wake_at = min(wake_at, abandoned_at)
        notes += _troubles(context, view, pod, pod.report)
        if verdict.cause is Cause.THRASHING:
            line = f"{verdict.what} ({context.label(view.index, view.attempt)})."
            notes.append(Note("thrashing", line, verdict.cause, warning=True))
        is_stuck = view.kueue or view.uid in refused or "PodResizePending" in pod.conditions
        is_guess = is_only_near(pod)
        listed[view] = "" if is_stuck else growable_at(view.size, is_guess)
        grown = memory.grow_in_place(pod, view.size, listed[view].split(","), _sizing(context, is_guess))
        if grown and not is_winding_down(context, ledger):
            resizes[view] = grown
    notes += (_refused(view) for view in listed if view.uid in refused)
    changed = {view: containers for view, containers in listed.items() if containers != view.growable}
    return InPlace(resizes, changed, stops, notes, wake_at)


def _troubles(context: Context, view: PodView, pod: Pod, report: Report) -> Iterator[Note]:
    where = context.label(view.index, view.attempt)
    if any(each.throttled for each in report.containers.values()):
        yield Note("throttled", f"The agent's brake slowed a pod while it waited for more memory ({where}).", "Braked")
    if obstacle := resize_obstacle(pod):
        line = f"{obstacle.what} ({where}). If it runs out, it is retried with more."
        yield Note("resize", line, obstacle.reason, warning=True)


def _refused(view: PodView) -> Note:
    line = f"The API server refused to grow a pod on {view.node} in place. If it runs out, it is retried with more."
    return Note("resize", line, "NoRoomToGrow", warning=True)


def _brake_abandoned_at(report: Report) -> float:
    """A brake stays on if its agent dies, and under it a program can crawl for ever without being killed."""
    renewed = [each.braked_at for each in report.containers.values() if each.braked_at]
    return max(renewed) + _BRAKE_ABANDONED_SECONDS if renewed else NEVER


def _abandoned_brake(view: PodView, report: Report) -> tuple[Note, StopRequest | None]:
    what = f"The agent on {view.node} stopped reporting while its brake was set"
    advice = "A pod there slows to a crawl near its limit. Restart that agent, which releases the brake."
    note = Note("brake", f"{what}. {advice}", "BrakeAbandoned", warning=True)
    if not any(each.braked_at and each.throttled for each in report.containers.values()):
        return note, None
    verdict = Verdict(Cause.DISRUPTED, Confidence.CONFIRMED, Remedy.RERUN, what, advice, avoid_node=True)
    return note, StopRequest(view, Why.DEAD, verdict)


def applied_resizes(context: Context, ledger: LedgerView, pods: Pods) -> list[NewSize]:
    applied = []
    for view in pods.resized:
        before, line = ledger[view.index].size, ""
        grew = before is not None and fit(before, view.size, ()).grew
        if before and view.ended and not grew:
            continue
        if before and grew and not stop_of(view.body):
            line = (
                f"Grown in place from {describe_bytes(before.total_limit)} to {describe_change(before, view.size)}, "
                f"with no restart ({context.label(view.index, view.attempt)})."
            )
        applied.append(NewSize(view.index, view.size, line))
    return applied
