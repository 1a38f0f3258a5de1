"""Whether to create pods now, given that the API server has refused one or that the cap rules them out."""

from typing import NamedTuple

from memoryaware.api.causes import BLOCKING_CAUSES, Cause, Confidence, Reason
from memoryaware.api.ledger import State
from memoryaware.api.quantity import describe_bytes
from memoryaware.api.tally import Ending, Obstacle
from memoryaware.api.text import clean, sentences
from memoryaware.api.timestamps import describe_duration
from memoryaware.diagnosis import Remedy, Verdict, diagnose_refusal, refused_quota_resources
from memoryaware.jobs.context import Context
from memoryaware.jobs.decisions import NEVER, TaskFailure, failed, given_up
from memoryaware.jobs.observe.classify import Pods
from memoryaware.jobs.progress import LedgerView, has_started
from memoryaware.jobs.snapshot import Refusal

# An error that usually passes is reported only after this many tries.
_TRIES_BEFORE_REPORTING = 2


class CreateDecision(NamedTuple):
    may_create: bool
    obstacle: Obstacle | None = None
    """What keeps pods from being created, for the ledger."""
    ending: Ending | None = None
    failure: TaskFailure | None = None
    pods_to_free: int = 0
    """Finished pods that must go because they use up a quota."""
    wake_at: float = NEVER


def decide_creating(context: Context, ledger: LedgerView, pods: Pods, ready: int, saw_new_pod: bool) -> CreateDecision:
    """`ready` is the number of tasks that are ready for a pod."""
    refusal, obstacle = context.snapshot.refusal, ledger.tally.obstacle
    if not ready:
        return CreateDecision(False)
    # A Job that was taken over runs as written, even if an injected sidecar takes it above the cap.
    if not context.job.is_taken_over and not context.cap.holds(context.admitted_start):
        verdict = _above_cap(context)
        if has_started(ledger):
            return _obstructed(context, ledger, pods, verdict)
        return CreateDecision(False, obstacle, failed(Reason.INVALID_SPEC, verdict.message))
    if refusal is None:
        # After a restart we have forgotten the refusal. The obstacle stays until a pod has been created.
        return CreateDecision(True, None if saw_new_pod else obstacle)
    if _is_outdated(context, ledger, refusal):
        return CreateDecision(True)
    return _after_refusal(context, ledger, pods, ready, refusal)


def _after_refusal(context: Context, ledger: LedgerView, pods: Pods, ready: int, refusal: Refusal) -> CreateDecision:
    verdict, decision = _verdict_on(refusal), CreateDecision(False, ledger.tally.obstacle)
    if verdict and verdict.permanent and not has_started(ledger):
        message = f"The API server refuses the pod of spec.template: {_tidy(refusal.message)}"
        return decision._replace(ending=failed(Reason.INVALID_SPEC, message))
    if verdict:
        decision = _obstructed(context, ledger, pods, verdict, refusal.index)
        if decision.ending or decision.failure:
            return decision
    if not refusal.made_room and "count/pods" in refused_quota_resources(refusal.message):
        decision = decision._replace(pods_to_free=ready)
    if context.now < refusal.retry_at:
        return decision._replace(wake_at=min(decision.wake_at, refusal.retry_at))
    return decision._replace(may_create=True)


def _above_cap(context: Context) -> Verdict:
    size, cap = context.admitted_start, context.cap
    injected = any(each.name not in context.own_containers for each in size.containers)
    added = injected or size.overhead or context.snapshot.raised_by_admission
    source = "spec.template's containers" + (", with what admission adds," if added else "")
    what = f"The resources of {source} come to {describe_bytes(size.total_limit)} of memory, more than {cap}"
    if context.start.filled and not cap.holds(context.start.size) and cap.holds(context.as_admitted(context.written)):
        what = f'Container "{context.start.filled[0]}" has no memory limit, and the others take all that {cap}'
    advice = "Raise spec.memory.max, or ask for less." if cap.amount == context.spec.memory.max else cap.way_out
    return Verdict(Cause.POLICY_REFUSED, Confidence.CONFIRMED, Remedy.WAIT, what, advice)


def _verdict_on(refusal: Refusal) -> Verdict | None:
    verdict = diagnose_refusal(refusal.status, refusal.message)
    if verdict or refusal.tries <= _TRIES_BEFORE_REPORTING:
        return verdict
    what = f"No pod can be created: {_tidy(refusal.message)}"
    return Verdict(Cause.POLICY_REFUSED, Confidence.SUSPECTED, Remedy.WAIT, what)


def _is_outdated(context: Context, ledger: LedgerView, refusal: Refusal) -> bool:
    if refusal.index is None:
        return context.snapshot.admitted is not None
    task = ledger[refusal.index]
    return task.state not in (State.NEW, State.DUE) or task.attempt != refusal.attempt


def _tidy(message: str) -> str:
    """Without the preamble, and the name of a pod that never existed."""
    for preamble in (" is invalid: ", " is forbidden: ", "cannot be handled as a Pod: "):
        message = message.partition(preamble)[2] or message
    return clean(message, 600).rstrip(".")


def _obstructed(
    context: Context, ledger: LedgerView, pods: Pods, verdict: Verdict, index: int | None = None
) -> CreateDecision:
    """An obstacle that blocks for `pendingTimeoutSeconds` fails the refused task, or the whole job."""
    earlier, blocks = ledger.tally.obstacle, verdict.cause in BLOCKING_CAUSES
    since = earlier.since if earlier and (earlier.cause in BLOCKING_CAUSES) == blocks else int(context.now)
    obstacle = Obstacle(cause=verdict.cause, what=verdict.what, advice=verdict.advice, since=since)
    timeout = 0 if verdict.permanent else context.spec.pending_timeout_seconds
    if context.job.is_taken_over and (index is None or not ledger[index].too_small or ledger[index].guesses):
        return CreateDecision(False, obstacle)  # Kubernetes would go on trying to create the pod as written
    if not blocks or context.now < since + timeout:
        return CreateDecision(False, obstacle, wake_at=since + timeout if blocks else NEVER)
    waited = f"It was blocked for {describe_duration(timeout)} (pendingTimeoutSeconds)." if timeout else ""
    if index is not None and (task := ledger[index]).too_small:
        # Its grown size may be all that is wrong, so the other tasks go on.
        message = sentences(f"{verdict.what} ({context.label(index, task.attempt)}).", waited, verdict.advice)
        last = given_up(task._replace(attempt=task.attempt - 1), verdict.cause)
        failure = TaskFailure(index, last, task.cause or verdict.cause, message)
        return CreateDecision(False, failure=failure, wake_at=context.now)
    if pods.current:
        return CreateDecision(False, obstacle)
    message = sentences(f"{verdict.what}.", waited, verdict.advice)
    return CreateDecision(False, obstacle, failed(verdict.cause, message, verdict.cause))
