"""The pods to create."""

from functools import cache, partial

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.ledger import Task
from memoryaware.api.policy_record import Raised
from memoryaware.api.quantity import describe_bytes
from memoryaware.api.size import Size
from memoryaware.jobs.actions import Create
from memoryaware.jobs.context import Context
from memoryaware.jobs.pods.build import build_pod
from memoryaware.jobs.progress import LedgerView
from memoryaware.jobs.rules.in_place import growable
from memoryaware.jobs.rules.learning import work_of
from memoryaware.jobs.rules.start import Starts
from memoryaware.memory import with_inner
from memoryaware.memory.learning import as_written
from memoryaware.views.raised import annotation_of, as_retry, change_between


def creates(context: Context, ledger: LedgerView, starts: Starts) -> list[Create]:
    growable_at = cache(partial(growable, context))
    actions = []
    for index, size in starts.sizes:
        task = ledger[index]
        pod = build_pod(context, index, task.attempt, size, growable_at(size), task.avoid_node)
        inner = starts.inner.get(index, ())
        if task.too_small or inner:
            written = as_written(work_of(context, index), context.sizing())
            pod["spec"], applied = with_inner(pod["spec"], written, size, inner, context.spec.memory)
            raised = _raised(context, task, written, size).model_copy(update={"inner": applied})
            pod["metadata"]["annotations"][names.RAISED_ANNOTATION] = annotation_of(raised)
        actions.append(Create(index, task.attempt, pod))
    return actions


def _raised(context: Context, task: Task, written: Size, size: Size) -> Raised:
    """As on a policy's pods, so that the report reads both alike."""
    if task.too_small is None:
        return change_between(written, size, "learned from earlier tasks", context.now)
    reason = f"this task was {task.cause} at {describe_bytes(task.too_small.total_limit)}"
    raised = change_between(written, size, reason, context.now)
    return as_retry(raised, size, task.too_small, task.cause or "", task.guesses)


def trial_pod(context: Context) -> Json:
    """For a dry run. It is attempt 0, so that its name is never taken."""
    return build_pod(context, 0, 0, context.start.size)
