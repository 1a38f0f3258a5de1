"""Whether the job's outcome is settled."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from memoryaware.api.causes import Cause, Reason, read_cause
from memoryaware.api.indexes import mask_of, parse_ranges
from memoryaware.api.ledger import State
from memoryaware.api.quantity import describe_bytes
from memoryaware.api.spec import SuccessRule
from memoryaware.api.status import Attempt
from memoryaware.api.tally import Ending
from memoryaware.api.text import count_of, sentences
from memoryaware.api.timestamps import describe_duration
from memoryaware.jobs.context import Context
from memoryaware.jobs.decisions import NEVER, Wait, failed
from memoryaware.jobs.headline import latest_failure, main_wait
from memoryaware.jobs.observe.classify import Pods
from memoryaware.jobs.progress import LedgerView, is_wanted, tasks_to_run


class Completion(NamedTuple):
    ending: Ending | None = None
    wake_at: float = NEVER


def decide_completion(
    context: Context,
    ledger: LedgerView,
    pods: Pods,
    waits: Sequence[Wait],
    attempts: Sequence[Attempt],
    finishing: Collection[int] = (),
) -> Completion:
    """The deadline comes last, unlike in a Job: what was settled in time beats a deadline that we noticed late."""
    latest = latest_failure(attempts)
    ending = (
        ledger.tally.ending
        or _too_many_failures(context, ledger, latest)
        or _all_tasks_ended_badly(context, ledger, pods)
        or _success_policy(context, ledger)
        or _all_succeeded(ledger, pods)
    )
    return Completion(ending) if ending else _deadline(context, ledger, pods, waits, latest, finishing)


def _too_many_failures(context: Context, ledger: LedgerView, latest: Attempt | None) -> Ending | None:
    spec, failures = context.spec, ledger.tally.failures
    if failures > spec.job_backoff_limit:
        lowered = f"The job has had {count_of(failures, 'failure')} (backoffLimit: {spec.job_backoff_limit})."
        cause = read_cause(latest.cause) if latest else None
        message = sentences(lowered, f"The last was {cause}." if cause else "")
        return failed(Reason.BACKOFF_LIMIT_EXCEEDED, message, cause)
    if spec.max_failed_indexes is not None and ledger.count(State.FAILED) > spec.max_failed_indexes:
        remark = f", more than maxFailedIndexes ({spec.max_failed_indexes})"
        return _failed_for_tasks(context, ledger, Reason.MAX_FAILED_INDEXES_EXCEEDED, remark)
    return None


def _nothing_is_left(ledger: LedgerView, pods: Pods) -> bool:
    if pods.current or ledger.live:
        return False
    if not ledger.tally.work_queue:
        return not ledger.due and not ledger.count(State.NEW)
    return len(ledger) > 0 and not any(not task.finished and is_wanted(ledger, task) for task, _ in ledger.groups())


def _all_tasks_ended_badly(context: Context, ledger: LedgerView, pods: Pods) -> Ending | None:
    if not (ledger.count(State.FAILED) and _nothing_is_left(ledger, pods)):
        return None
    reasons = {task.reason for task, _ in ledger.groups() if task.state is State.FAILED}
    return _failed_for_tasks(context, ledger, reasons.pop() if len(reasons) == 1 else Reason.FAILED_INDEXES)


def _failed_for_tasks(context: Context, ledger: LedgerView, reason: str, remark: str = "") -> Ending:
    latest = ledger.tally.last_failure
    if latest and not context.is_array:
        return failed(reason, latest.message, latest.cause)
    causes: Counter[Cause] = Counter()
    for task, count in ledger.groups():
        if task.state is State.FAILED and task.cause:
            causes[task.cause] += count
    by_cause = ", ".join(f"{count:,} {cause}" for cause, count in causes.most_common(5))
    head = f"{ledger.count(State.FAILED):,} of {count_of(tasks_to_run(ledger), 'task')} failed{remark}: {by_cause}."
    commonest = causes.most_common(1)[0][0] if causes else None
    return failed(reason, sentences(head, f"The last: {latest.message}" if latest else ""), commonest)


def _success_policy(context: Context, ledger: LedgerView) -> Ending | None:
    policy, succeeded = context.spec.success_policy, ledger.count(State.SUCCEEDED)
    for position, rule in enumerate(policy.rules if policy and succeeded else ()):
        if _is_met(ledger, rule, succeeded):
            done = f"{succeeded:,} of {count_of(tasks_to_run(ledger), 'task')} succeeded"
            message = f"{done}, which meets successPolicy rule {position}."
            return Ending(succeeded=True, reason=Reason.SUCCESS_POLICY, message=message)
    return None


def _is_met(ledger: LedgerView, rule: SuccessRule, succeeded: int) -> bool:
    if rule.succeeded_indexes is None:
        return succeeded >= (rule.succeeded_count or 1)
    total = len(ledger)
    named = int.from_bytes(mask_of(parse_ranges(rule.succeeded_indexes, total), total))
    done = int.from_bytes(ledger.mask(lambda task: task.state is State.SUCCEEDED))
    return (named & done).bit_count() >= (rule.succeeded_count or named.bit_count())


def _all_succeeded(ledger: LedgerView, pods: Pods) -> Ending | None:
    if not _nothing_is_left(ledger, pods):
        return None
    succeeded, retries = ledger.count(State.SUCCEEDED), ledger.tally.retries
    if len(ledger) == succeeded == 1 and (task := ledger[0]).size:
        memory = f", with {describe_bytes(task.size.total_limit)}" if task.size.total_limit else ""
        message = f"Succeeded on attempt {task.attempt}{memory}."
    else:
        after = f", after {retries:,} {'retry' if retries == 1 else 'retries'}" if retries else ""
        message = f"{count_of(succeeded, 'worker' if ledger.tally.work_queue else 'task')} succeeded{after}."
    return Ending(succeeded=True, reason=Reason.COMPLETIONS_REACHED, message=message)


def _deadline(
    context: Context,
    ledger: LedgerView,
    pods: Pods,
    waits: Sequence[Wait],
    latest: Attempt | None,
    finishing: Collection[int],
) -> Completion:
    allowed = context.spec.active_deadline_seconds
    if allowed is None or context.started_at is None:
        return Completion()
    if context.now < context.started_at + allowed:
        return Completion(wake_at=context.started_at + allowed)
    if pods.current and all(pod.ended or index in finishing for index, pod in pods.current.items()):
        # Their outcomes are about to be recorded, and may complete the job.
        return Completion()
    message = f"The job was active for longer than {describe_duration(allowed)} (activeDeadlineSeconds)."
    cause: Cause | None = Cause.DEADLINE_EXCEEDED
    if wait := main_wait(context, ledger, waits):
        message = f"{message} At that moment: {wait.message}"
        cause = cause if wait.cause is Cause.RUNNING else wait.cause
    elif latest and latest.index in ledger.due:
        message, cause = f"{message} Its last failure was {latest.cause}.", read_cause(latest.cause)
    return Completion(failed(Reason.DEADLINE_EXCEEDED, message, cause))
