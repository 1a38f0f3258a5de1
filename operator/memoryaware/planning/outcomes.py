"""Entering an ended attempt in the ledger."""

from dataclasses import replace

from memoryaware.api.causes import Cause, Reason
from memoryaware.api.ledger import State, Task
from memoryaware.api.status import MAX_ATTEMPTS_SHOWN
from memoryaware.api.tally import Failure
from memoryaware.planning.decision import Decision, again, sentences
from memoryaware.planning.draft import Draft
from memoryaware.planning.ended import Ended
from memoryaware.planning.lessons import learn_from_death, learn_from_success
from memoryaware.planning.more_memory import short_parts
from memoryaware.planning.remedies import decide
from memoryaware.planning.stops import Why


def record(draft: Draft, ended: Ended) -> None:
    """Does nothing while the task's ceilings are being looked up."""
    task = draft.ledger[ended.index]
    ceilings = draft.ceilings(task.held_to_node and ended.verdict.more_memory_helps)
    if ceilings is None:
        return
    if pod := draft.live.pop(ended.index, None):
        draft.past.append(pod)
    draft.lingering.discard(ended.index)
    if ended.has_run:
        task = task._replace(blocked_since=0, blocked_for=0)
    ended = replace(ended, size=draft.as_written(ended.size))
    byte_seconds = ended.size.total_request * ended.seconds
    draft.tally.reserved_byte_seconds += byte_seconds
    if ended.verdict.cause is Cause.COMPLETED:
        _record_success(draft, task, ended)
        return
    draft.tally.lost_byte_seconds += byte_seconds
    draft.plan.counts.lost_byte_seconds += byte_seconds
    if ended.stopped in (Why.PAUSED, Why.JOB_ENDED) and ended.verdict.cause is Cause.DISRUPTED:
        # Nothing went wrong, so it counts for nothing.
        draft.ledger[ended.index] = again(task._replace(blocked_since=0), skips_backoff=True)
    else:
        _record_failure(draft, ended, decide(draft, task._replace(size=ended.size), ended, ceilings))


def _record_success(draft: Draft, task: Task, ended: Ended) -> None:
    verdict = ended.verdict
    draft.ledger[ended.index] = Task(State.SUCCEEDED, task.attempt, ended.size, causes=task.causes)
    draft.tally.failures_in_a_row = draft.tally.not_before = 0
    draft.plan.counts.attempts.append(Cause.COMPLETED)
    message = sentences(f"{verdict.what} ({draft.label(ended.index, ended.attempt)}).", *verdict.warnings)
    if verdict.warnings:
        warn(draft, message)
    else:
        learn_from_success(draft, ended)
    if verdict.warnings or task.attempt > 1 or len(draft.attempts) < MAX_ATTEMPTS_SHOWN:
        draft.attempts.append(ended.entry(message))


def warn(draft: Draft, message: str) -> None:
    """Of a kill that does not decide the outcome."""
    draft.note("warning", f"Warning: {message}")
    draft.announce("KillTolerated", message, warning=True)


def _record_failure(draft: Draft, ended: Ended, decision: Decision) -> None:
    verdict, tally, counts, task = ended.verdict, draft.tally, draft.plan.counts, decision.task
    task = task._replace(
        causes=(*(each for each in task.causes if each is not verdict.cause), verdict.cause),
        container=verdict.container or "",
        exit_code=verdict.exit_code,
        avoid_node=ended.node if verdict.avoid_node and not task.finished else "",
    )
    retried, next_step = task.state is State.DUE, decision.next_step
    if retried and (tally.ending or not draft.is_wanted(task)):
        why = "the job has ended" if tally.ending else "another worker has succeeded"
        retried, next_step = False, f"It is not retried, since {why}."
    message = sentences(f"{verdict.what} ({draft.label(ended.index, ended.attempt)}).", *verdict.warnings, next_step)
    capped = task.reason == Reason.MEMORY_CAP_REACHED
    if decision.grew or capped:
        learn_from_death(draft, ended, short_parts(draft, ended))
    tally.attempts_by_cause = tally.attempts_by_cause | {
        verdict.cause: tally.attempts_by_cause.get(verdict.cause, 0) + 1
    }
    tally.retries += retried
    counts.attempts.append(verdict.cause)
    counts.retries_with_more += decision.grew and retried
    draft.attempts.append(ended.entry(message))
    draft.announce(verdict.cause, message, warning=True)
    if task.finished:
        fail_task(draft, ended.index, task, verdict.cause, message)
    else:
        draft.ledger[ended.index] = task
    if decision.fails_job:
        draft.end(False, task.reason, message, verdict.cause)


def fail_task(draft: Draft, index: int, task: Task, cause: Cause, message: str) -> None:
    draft.ledger[index] = task
    draft.tally.last_failure = Failure(index=index, cause=cause, reason=task.reason, message=message)
    draft.plan.counts.capped += task.reason == Reason.MEMORY_CAP_REACHED
