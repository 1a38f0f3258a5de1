"""How long a pod may wait or be blocked before it is stopped.

A task's blocked time adds up over its pods. It does not count while a pod merely waits, and a run sets it back to 0.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from memoryaware.api.causes import BLOCKING_CAUSES, Cause, Confidence
from memoryaware.api.ledger import Task
from memoryaware.api.quantity import MI
from memoryaware.diagnosis import Remedy, Verdict
from memoryaware.diagnosis.scheduling import NODE_PATIENCE_SECONDS
from memoryaware.jobs.context import Context
from memoryaware.jobs.decisions import NEVER, StopRequest, Wait
from memoryaware.jobs.observe.attempts import Judged, Observed
from memoryaware.jobs.progress import LedgerView
from memoryaware.jobs.rules.caution import is_unproven, written_size
from memoryaware.jobs.stops import Why
from memoryaware.memory.caution import take_back_at
from memoryaware.views.job_pod import PodView

# An autoscaler says nothing while a node boots. Where giving up would fail the task, we wait this many times as long.
_LAST_CHANCE_WAITS = 5
_NO_NODE = (Cause.WAITING_FOR_CAPACITY, Cause.WAITING_FOR_NODE, Cause.NO_NODE_FITS)


class Pending(NamedTuple):
    tasks: Mapping[int, Task]
    """Those whose blocked time starts, pauses or ends."""
    waits: Sequence[Wait]
    stops: Sequence[StopRequest]
    queue_quota: int
    """If a pod that we grew is too large for its Kueue queue: the most that the queue can give."""
    needs_nodes: bool
    wake_at: float


class _Timeout(NamedTuple):
    at: float
    why: Why


def decide_pending(context: Context, ledger: LedgerView, observed: Observed) -> Pending:
    now = int(context.now)
    tasks = {}
    for view in (*observed.running, *(each.view for each in observed.running_with_news)):
        task = ledger[view.index]
        if task.blocked_since or task.blocked_for:
            tasks[view.index] = task._replace(blocked_since=0, blocked_for=0)
    for view in observed.starting:
        if (task := ledger[view.index]).blocked_since:
            tasks[view.index] = _paused(task, now)

    stops, needs_nodes, wake_at = [], False, NEVER
    pending = _checked_against_siblings(observed)
    for view, verdict in pending:
        task = ledger[view.index]
        is_blocked = verdict.cause in BLOCKING_CAUSES
        if is_blocked != bool(task.blocked_since):
            task = tasks[view.index] = task._replace(blocked_since=now) if is_blocked else _paused(task, now)
        if _may_be_too_large(context, task, view, verdict) and not context.snapshot.findings.surveyed:
            needs_nodes = True
        elif timeout := _timeout(context, task, view, verdict):
            if context.now < timeout.at:
                wake_at = min(wake_at, timeout.at)
            elif not view.terminating:
                stops.append(StopRequest(view, timeout.why, verdict))
    waits = [Wait(view.index, verdict) for view, verdict in pending if verdict.remedy is Remedy.WAIT]
    # A running pod has advice only if a container holds it open.
    waits += (
        Wait(view.index, replace(each, remedy=Remedy.WAIT)) for view, each in observed.running_with_news if each.advice
    )
    quotas = (each.verdict.queue_quota for each in stops if each.verdict and each.why is Why.OVER_QUOTA)
    return Pending(tasks, [*waits, *observed.last_known], stops, max(quotas, default=0), needs_nodes, wake_at)


def _checked_against_siblings(observed: Observed) -> Sequence[Judged]:
    """While a pod of this job runs, one that asks for no more fits a node too, whatever we made of the nodes."""
    if not any(each.verdict.cause is Cause.NO_NODE_FITS for each in observed.pending):
        return observed.pending
    running = (*observed.running, *(each.view for each in observed.running_with_news))
    most = max((size.total_request for size in {view.size for view in running}), default=-1)
    what = "The pod waits for room on a node; other tasks of this job run with as much"
    busy = Verdict(Cause.WAITING_FOR_CAPACITY, Confidence.SUSPECTED, Remedy.WAIT, what, "It can start when one ends.")
    return [
        Judged(view, busy if verdict.cause is Cause.NO_NODE_FITS and view.size.total_request <= most else verdict)
        for view, verdict in observed.pending
    ]


def _paused(task: Task, now: int) -> Task:
    return task._replace(blocked_since=0, blocked_for=task.blocked_for + max(0, now - task.blocked_since))


def _may_be_too_large(context: Context, task: Task, view: PodView, verdict: Verdict) -> bool:
    """The pod has no node, and we chose its size, so a smaller one is an option."""
    if verdict.cause not in (Cause.NO_NODE_FITS, Cause.WAITING_FOR_NODE) or task.held_to_node:
        return False
    return view.size.total_request > context.admitted_start.total_request


def _timeout(context: Context, task: Task, view: PodView, verdict: Verdict) -> _Timeout | None:
    request, largest = view.size.total_request, context.largest_node
    is_raised = is_unproven(context, task) and request > written_size(context, view.index).total_request
    if is_raised and verdict.cause in _NO_NODE and (at := take_back_at(view.created, verdict)) < NEVER:
        return _Timeout(at, Why.TOO_LARGE)
    # If the last pod was refused too, a smaller one did not help.
    if verdict.queue_quota and request > context.admitted_start.total_request and task.cause is not verdict.cause:
        return _Timeout(0, Why.OVER_QUOTA)
    room = largest.room if largest and _may_be_too_large(context, task, view, verdict) else request
    if verdict.cause not in BLOCKING_CAUSES:
        return _Timeout(view.created + NODE_PATIENCE_SECONDS, Why.TOO_LARGE) if room < request else None
    began, timeout = task.blocked_since - task.blocked_for, context.spec.pending_timeout_seconds
    if room >= request:
        if (
            context.job.is_taken_over
            and not verdict.permanent
            and view.size.total_limit <= context.admitted_start.total_limit
        ):
            return None  # Kubernetes would let a pod wait at its written size
        return _Timeout(began + (0 if verdict.permanent else timeout), Why.BLOCKED)
    is_last_chance = context.may_autoscale and task.too_small is not None and task.too_small.total_request + MI > room
    wait = context.snapshot.settings.autoscaler_wait * (_LAST_CHANCE_WAITS if is_last_chance else 1)
    return _Timeout(began + min(wait, timeout), Why.TOO_LARGE)
