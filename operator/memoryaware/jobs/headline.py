"""What matters most about a job right now. The status says it, and so does a job that meets its deadline."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from memoryaware.api.causes import BLOCKING_CAUSES, Cause
from memoryaware.api.status import Attempt
from memoryaware.api.text import count_of, sentences
from memoryaware.diagnosis import Remedy
from memoryaware.jobs.context import Context
from memoryaware.jobs.decisions import Wait
from memoryaware.jobs.progress import LedgerView


class Headline(NamedTuple):
    reason: str
    message: str
    cause: Cause | None = None


def latest_failure(attempts: Sequence[Attempt]) -> Attempt | None:
    return next((each for each in reversed(attempts) if each.cause != Cause.COMPLETED), None)


def main_wait(context: Context, ledger: LedgerView, waits: Sequence[Wait]) -> Headline | None:
    """What is blocked comes before what merely waits, and many tasks before few."""
    obstacle = ledger.tally.obstacle
    counts = Counter(wait.verdict.cause for wait in waits)
    cause = max(
        counts, key=lambda each: (each in BLOCKING_CAUSES, each is not Cause.RUNNING, counts[each], each), default=None
    )
    if obstacle and cause not in BLOCKING_CAUSES:
        return Headline(obstacle.cause, sentences(f"{obstacle.what}.", obstacle.advice), obstacle.cause)
    if cause is None:
        return None
    first = min((wait for wait in waits if wait.verdict.cause is cause), key=lambda wait: wait.task_index)
    index, verdict = first
    who = context.label(index, ledger[index].attempt)
    if counts[cause] > 1:
        who += f"; also {count_of(counts[cause] - 1, 'other task')}"
    next_step = verdict.advice if verdict.remedy is Remedy.WAIT else "Waiting for the pod to end."
    if cause is Cause.NODE_LOST and verdict.remedy is Remedy.WAIT and not context.spec.replaces_lost_pods:
        next_step = "With podReplacementPolicy: Failed, it is replaced only once the node answers or is deleted."
    return Headline(cause, sentences(f"{verdict.what} ({who}).", next_step), cause)
