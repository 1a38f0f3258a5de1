"""When the API server will not take our pods."""

from memoryaware.api.causes import BLOCKING_CAUSES, Cause, Confidence, Reason
from memoryaware.api.ledger import State
from memoryaware.api.tally import Obstacle
from memoryaware.api.text import clean
from memoryaware.api.timestamps import describe_duration
from memoryaware.diagnosis import Remedy, Verdict, diagnose_refusal, refused_quota_resources
from memoryaware.planning.decision import given_up, sentences
from memoryaware.planning.draft import Draft
from memoryaware.planning.outcomes import fail_task
from memoryaware.planning.snapshot import Refusal

_TRIES_IN_SILENCE = 2


def may_try(draft: Draft, waiting: int) -> bool:
    """Whether to create pods now, with this many tasks ready for one."""
    refusal = draft.snapshot.refusal
    if refusal is None or _is_outdated(draft, refusal):
        if draft.saw_new_pod or refusal:
            draft.tally.obstacle = None
        return True
    verdict = _verdict_on(refusal)
    if verdict and verdict.permanent and not draft.has_started:
        message = f"The API server refuses the pod of spec.template: {_tidy(refusal.message)}"
        draft.end(False, Reason.INVALID_SPEC, message)
        return False
    if verdict and meet_obstacle(draft, verdict, refusal.index):
        return False
    if not refusal.made_room and "count/pods" in refused_quota_resources(refusal.message):
        draft.pods_to_free = waiting
    if draft.now < refusal.retry_at:
        draft.plan.wake(refusal.retry_at)
        return False
    return True


def _verdict_on(refusal: Refusal) -> Verdict | None:
    """An error that usually passes is reported only if it does not."""
    verdict = diagnose_refusal(refusal.status, refusal.message)
    if verdict or refusal.tries <= _TRIES_IN_SILENCE:
        return verdict
    what = f"No pod can be created: {_tidy(refusal.message)}"
    return Verdict(Cause.POLICY_REFUSED, Confidence.SUSPECTED, Remedy.WAIT, what)


def _is_outdated(draft: Draft, refusal: Refusal) -> bool:
    if refusal.index is None:
        return draft.snapshot.admitted is not None
    task = draft.ledger[refusal.index]
    return task.state not in (State.NEW, State.DUE) or task.attempt != refusal.attempt


def _tidy(message: str) -> str:
    """Without the preamble, and the name of a pod that never existed."""
    for preamble in (" is invalid: ", " is forbidden: ", "cannot be handled as a Pod: "):
        message = message.partition(preamble)[2] or message
    return clean(message, 600).rstrip(".")


def meet_obstacle(draft: Draft, verdict: Verdict, index: int | None = None) -> bool:
    """Put it on record. True if it has now ended a task or the job."""
    earlier, blocks = draft.tally.obstacle, verdict.cause in BLOCKING_CAUSES
    since = earlier.since if earlier and (earlier.cause in BLOCKING_CAUSES) == blocks else int(draft.now)
    draft.tally.obstacle = Obstacle(cause=verdict.cause, what=verdict.what, advice=verdict.advice, since=since)
    timeout = 0 if verdict.permanent else draft.spec.pending_timeout_seconds
    if not blocks:
        return False
    if draft.now < since + timeout:
        draft.plan.wake(since + timeout)
        return False
    waited = f"It was blocked for {describe_duration(timeout)} (pendingTimeoutSeconds)." if timeout else ""
    if index is not None and (task := draft.ledger[index]).too_small:
        # Its size may be all that is wrong, so the other tasks go on.
        message = sentences(f"{verdict.what} ({draft.label(index, task.attempt)}).", waited, verdict.advice)
        task = task._replace(attempt=task.attempt - 1)
        fail_task(draft, index, given_up(task, verdict.cause), task.cause or verdict.cause, message)
        draft.announce(verdict.cause, message, warning=True)
        draft.tally.obstacle = None
        draft.plan.wake(draft.now)
        return True
    if draft.live:
        return False
    draft.end(False, verdict.cause, sentences(f"{verdict.what}.", waited, verdict.advice), verdict.cause)
    return True
