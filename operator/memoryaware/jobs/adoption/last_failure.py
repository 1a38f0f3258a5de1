"""What `memoryaware.dev/last-failure` says of a Job that we manage."""

from memoryaware.accounting.last_failure import LastFailure, amount_in, amount_of, job_deadline, pod_failure
from memoryaware.api.causes import Cause, Confidence, Reason
from memoryaware.api.ledger import State, Task
from memoryaware.api.quantity import describe_bytes, parse_bytes
from memoryaware.api.status import Attempt, ConditionType
from memoryaware.api.timestamps import parse_time
from memoryaware.views.job import JobView


def last_failure_of(job: JobView) -> LastFailure | None:
    status, ledger = job.status, job.ledger
    failures = [each for each in status.attempts if each.cause != Cause.COMPLETED and each.index < len(ledger or ())]
    if not (failures and ledger):
        failed = status.condition(ConditionType.FAILED)
        ran_over = failed and failed.reason == Reason.DEADLINE_EXCEEDED
        return job_deadline(parse_time(failed.last_transition_time) or 0) if failed and ran_over else None
    # A task that was given up matters more than a later failure that was retried.
    attempt = max(reversed(failures), key=lambda each: ledger[each.index].state is State.FAILED)
    amount = amount_of(attempt.cause, parse_bytes(attempt.request) or 0, parse_bytes(attempt.limit) or 0)
    return pod_failure(
        parse_time(attempt.finished_at) or 0,
        attempt.cause,
        amount,
        _step(attempt, ledger[attempt.index], amount.size, status.finished),
        exit_code=attempt.exit_code,
        is_suspected=attempt.confidence == Confidence.SUSPECTED.value,
    )


def _step(attempt: Attempt, task: Task, had: int, has_ended: bool) -> str:
    if task.reason == Reason.MEMORY_CAP_REACHED:
        return "not raised: it is at its ceiling"
    if task.attempt <= attempt.attempt or (has_ended and task.state is State.DUE):
        return f"not retried: {task.reason}" if task.reason else "not retried"
    # A large ledger drops the sizes of tasks that have ended.
    size = amount_in(task.size, attempt.container, attempt.cause).size if task.size else 0
    return f"retried with {describe_bytes(size)}" if size > had else "retried"
