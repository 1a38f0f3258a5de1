"""What a job's attempts cost, and how that reaches its workload's 30-day history exactly once.

Attempts add up in the ledger. That sum is closed as a batch and stored, and then added to the MemoryProfile, which
notes the batch's number. Only then is the batch dropped, and the next one closed.
"""

from typing import NamedTuple

from memoryaware.accounting.cost import EndedPod, end_of, is_rescued, pod_peak
from memoryaware.api.activity import Activity, Batch
from memoryaware.api.causes import Cause
from memoryaware.api.ledger import Task
from memoryaware.api.size import Size
from memoryaware.api.tally import Tally
from memoryaware.jobs.context import Context
from memoryaware.jobs.observe.ended import Ended
from memoryaware.jobs.rules.learning import work_of
from memoryaware.jobs.rules.outcome import Failure, Outcome
from memoryaware.memory.learning import as_written
from memoryaware.memory.observations import peaks_of


def cost_of(context: Context, task: Task, ended: Ended, outcome: Outcome) -> EndedPod:
    """`task` is as it stood before this outcome."""
    cause = ended.verdict.cause
    succeeded = cause is Cause.COMPLETED
    peaks, source = peaks_of(ended.pod, ended.seconds, context.snapshot.samples.get(ended.pod.uid))
    return EndedPod(
        name=ended.pod.name,
        job=ended.pod.job_name,
        # As the report dates it, which is how it knows that a pod is already in the history.
        finished_at=end_of(ended.pod, context.now),
        seconds=ended.seconds,
        cause=cause,
        message="" if succeeded else _lasting_message(ended, outcome),
        size=ended.size,
        written=_written(context, ended),
        peak=pod_peak(ended.size, peaks),
        peaks_from=source,
        false_success=not succeeded and ended.pod.phase == "Succeeded" and ended.stopped is None,
        rescued=is_rescued(ended.pod, cause, task.too_small),
    )


def _lasting_message(ended: Ended, outcome: Outcome) -> str:
    """The history is read for 30 days, so it announces no retry."""
    return outcome.message if isinstance(outcome, Failure) and not outcome.is_retried else ended.verdict.message


def _written(context: Context, ended: Ended) -> Size:
    """The pod as it would have been had nothing been learned or grown. What admission added to it stays."""
    work, size = work_of(context, ended.index)._replace(written=context.admitted_start), ended.size
    start = as_written(work, context.sizing())
    containers = tuple(
        (each.name in context.own_containers and start.container(each.name)) or each for each in size.containers
    )
    pod_level = start if start.pod_request or start.pod_limit else size
    return Size(containers, pod_level.pod_request, pod_level.pod_limit, size.overhead)


class HistoryHandover(NamedTuple):
    unsent: Activity | None
    batch: Batch | None
    """To be added to the profile, once the ledger that holds it is stored."""


def hand_over_history(context: Context, tally: Tally) -> HistoryHandover:
    snapshot = context.snapshot
    if not snapshot.keeps_history:
        return HistoryHandover(None, None)
    if tally.history_batch and tally.history_batch.number > snapshot.last_batch_added:
        return HistoryHandover(tally.unsent_history, tally.history_batch)
    if tally.unsent_history is None:
        return HistoryHandover(None, None)
    # A job's resourceVersion only rises, so no counter has to be kept, or can be lost in a rollback.
    number = max(context.job.version, snapshot.last_batch_added + 1)
    return HistoryHandover(None, Batch(number=number, activity=tally.unsent_history))
