"""Whether the job's outcome is settled, and stopping the pods that are no longer wanted."""

from collections import Counter

from memoryaware.api.causes import Cause, Confidence, Reason
from memoryaware.api.indexes import mask_of, parse_ranges
from memoryaware.api.ledger import State
from memoryaware.api.quantity import describe_bytes
from memoryaware.api.spec import SuccessRule
from memoryaware.api.text import count_of
from memoryaware.api.timestamps import describe_duration
from memoryaware.diagnosis import Remedy, Verdict
from memoryaware.planning.decision import sentences
from memoryaware.planning.draft import Draft
from memoryaware.planning.stopping import stop_surplus
from memoryaware.planning.stops import Why
from memoryaware.planning.story import latest_failed_attempt, what_waits


def conclude(draft: Draft) -> None:
    """The deadline comes last, unlike in a Job: what was settled in time beats a deadline that we noticed late."""
    for check in (_too_many_failures, _all_tasks_ended_badly, _success_policy, _all_succeeded, _deadline):
        if draft.tally.ending is None:
            check(draft)


def stop_unwanted_pods(draft: Draft) -> None:
    ending = draft.tally.ending
    if ending is None:
        stop_surplus(draft, 0 if draft.spec.suspend else draft.spec.slots, Why.PAUSED)
    elif ending.reason == Reason.DEADLINE_EXCEEDED:
        what = "The pod was stopped at the job's activeDeadlineSeconds"
        stop_surplus(draft, 0, Why.JOB_ENDED, Verdict(Cause.DEADLINE_EXCEEDED, Confidence.CONFIRMED, Remedy.FIX, what))
    else:
        stop_surplus(draft, 0, Why.JOB_ENDED)


def _too_many_failures(draft: Draft) -> None:
    spec, tally = draft.spec, draft.tally
    failed = draft.ledger.count(State.FAILED)
    if tally.failures > spec.job_backoff_limit:
        latest = latest_failed_attempt(draft)
        lowered = f"The job has had {count_of(tally.failures, 'failure')} (backoffLimit: {spec.job_backoff_limit})."
        cause = Cause(latest.cause) if latest else None
        draft.end(
            False, Reason.BACKOFF_LIMIT_EXCEEDED, sentences(lowered, f"The last was {cause}." if cause else ""), cause
        )
    elif spec.max_failed_indexes is not None and failed > spec.max_failed_indexes:
        _fail_for_tasks(
            draft, Reason.MAX_FAILED_INDEXES_EXCEEDED, f", more than maxFailedIndexes ({spec.max_failed_indexes})"
        )


def _nothing_is_left(draft: Draft) -> bool:
    if draft.live or draft.ledger.live:
        return False
    if draft.tally.work_queue and not len(draft.ledger):
        return False
    return not draft.count(lambda task: not task.finished and draft.is_wanted(task))


def _all_tasks_ended_badly(draft: Draft) -> None:
    reasons = {task.reason for task, _ in draft.ledger.groups() if task.state is State.FAILED}
    if reasons and _nothing_is_left(draft):
        _fail_for_tasks(draft, reasons.pop() if len(reasons) == 1 else Reason.FAILED_INDEXES)


def _fail_for_tasks(draft: Draft, reason: str, remark: str = "") -> None:
    causes: Counter[Cause] = Counter()
    for task, count in draft.ledger.groups():
        if task.state is State.FAILED and task.cause:
            causes[task.cause] += count
    latest = draft.tally.last_failure
    commonest = causes.most_common(1)[0][0] if causes else None
    if latest and not draft.is_array:
        draft.end(False, reason, latest.message, latest.cause)
        return
    by_cause = ", ".join(f"{count:,} {cause}" for cause, count in causes.most_common(5))
    head = f"{draft.ledger.count(State.FAILED):,} of {count_of(draft.to_run, 'task')} failed{remark}: {by_cause}."
    draft.end(False, reason, sentences(head, f"The last: {latest.message}" if latest else ""), commonest)


def _success_policy(draft: Draft) -> None:
    policy, succeeded = draft.spec.success_policy, draft.ledger.count(State.SUCCEEDED)
    for position, rule in enumerate(policy.rules if policy and succeeded else ()):
        if _is_met(draft, rule, succeeded):
            done = f"{succeeded:,} of {count_of(draft.to_run, 'task')} succeeded"
            draft.end(True, Reason.SUCCESS_POLICY, f"{done}, which meets successPolicy rule {position}.")


def _is_met(draft: Draft, rule: SuccessRule, succeeded: int) -> bool:
    if rule.succeeded_indexes is None:
        return succeeded >= (rule.succeeded_count or 1)
    total = len(draft.ledger)
    named = int.from_bytes(mask_of(parse_ranges(rule.succeeded_indexes, total), total))
    done = int.from_bytes(draft.ledger.mask(lambda task: task.state is State.SUCCEEDED))
    return (named & done).bit_count() >= (rule.succeeded_count or named.bit_count())


def _all_succeeded(draft: Draft) -> None:
    if not _nothing_is_left(draft):
        return
    succeeded, retries = draft.ledger.count(State.SUCCEEDED), draft.tally.retries
    if len(draft.ledger) == succeeded == 1 and (task := draft.ledger[0]).size:
        memory = f", with {describe_bytes(task.size.total_limit)}" if task.size.total_limit else ""
        message = f"Succeeded on attempt {task.attempt}{memory}."
    else:
        after = f", after {retries:,} {'retry' if retries == 1 else 'retries'}" if retries else ""
        message = f"{count_of(succeeded, 'worker' if draft.tally.work_queue else 'task')} succeeded{after}."
    draft.end(True, Reason.COMPLETIONS_REACHED, message)


def _deadline(draft: Draft) -> None:
    allowed = draft.spec.active_deadline_seconds
    if allowed is None or draft.started_at is None:
        return
    if draft.now < draft.started_at + allowed:
        draft.plan.wake(draft.started_at + allowed)
        return
    if draft.live and all(pod.ended for pod in draft.live.values()):
        return  # their outcomes are about to be recorded, and may complete the job
    wait, latest = what_waits(draft), latest_failed_attempt(draft)
    message = f"The job was active for longer than {describe_duration(allowed)} (activeDeadlineSeconds)."
    if wait:
        draft.end(False, Reason.DEADLINE_EXCEEDED, f"{message} At that moment: {wait.message}", wait.cause)
    elif latest and latest.index in draft.ledger.due:
        draft.end(
            False, Reason.DEADLINE_EXCEEDED, f"{message} Its last failure was {latest.cause}.", Cause(latest.cause)
        )
    else:
        draft.end(False, Reason.DEADLINE_EXCEEDED, message, Cause.DEADLINE_EXCEEDED)
