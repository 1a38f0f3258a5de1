"""When a job with a long `spec.tasks` may put off writing its status.

The API server decodes, checks and stores the whole job for each write, which for 10,000 tasks takes it a third of a
second or more. While nothing goes wrong, one write can cover many pods. Their finalizers keep the evidence until then,
and first attempts need no record before they start, since a pod's name follows from its task.
"""

from memoryaware.api.causes import BLOCKING_CAUSES, WAITING_CAUSES
from memoryaware.api.ledger import State
from memoryaware.api.quantity import KI
from memoryaware.jobs.context import Context
from memoryaware.jobs.observe.attempts import MAX_OUTCOMES_A_PLAN
from memoryaware.jobs.observe.classify import Pods
from memoryaware.jobs.progress import LedgerView, is_winding_down
from memoryaware.views.job_pod import PodView

# So a status is at most about 5 seconds behind.
_BYTES_PER_SECOND_OF_DELAY = 100 * KI
_SMALLEST_BYTES = 16 * KI


def write_due_at(context: Context) -> float:
    """Until when the status may wait, if `may_defer` agrees. In the past for most jobs."""
    weight = context.spec.tasks_bytes
    if weight < _SMALLEST_BYTES or context.snapshot.status_written_at > context.now:
        return 0
    due_at = context.snapshot.status_written_at + weight / _BYTES_PER_SECOND_OF_DELAY
    allowed, started_at = context.spec.active_deadline_seconds, context.started_at
    return due_at if allowed is None or started_at is None else min(due_at, started_at + allowed)


def may_defer(context: Context, ledger: LedgerView, pods: Pods) -> bool:
    """Whether nothing needs a decision but starting more first attempts."""
    snapshot, job = context.snapshot, context.job
    is_steady = (
        job.status.observed_generation == job.generation
        and snapshot.admitted is not None
        and not (snapshot.refusal or ledger.tally.obstacle or is_winding_down(context, ledger))
        and not (pods.held_back or pods.later_attempts or context.spec.success_policy)
        and context.cap.amount == ledger.tally.cap
        and context.long_pod_names == ledger.tally.long_pod_names
        and context.cap.holds(context.start.size)
    )
    if not is_steady or not all(_is_well(context, pod) for pod in pods.current.values()):
        return False
    ended = sum(pod.ended for pod in pods.current.values())
    unstarted = ledger.count(State.NEW) + len(ledger.due) - len(pods.new)
    # With no work left, the job's end is to be recorded at once.
    return ended < MAX_OUTCOMES_A_PLAN and (unstarted > 0 or ended < len(pods.current))


def _is_well(context: Context, view: PodView) -> bool:
    if view.terminating or view.size.total_limit > context.cap.amount:
        return False
    if view.ended:
        return not view.failed
    if view.waiting_kind not in (None, "New"):
        # That pods wait is news only the first time.
        return context.job.status.reason in BLOCKING_CAUSES | WAITING_CAUSES
    if view.quiet or not view.running:
        return True
    # Its containers may just have succeeded, ahead of its phase.
    return not any(each.failed or (each.report and each.report.has_news) for each in view.read().containers)
