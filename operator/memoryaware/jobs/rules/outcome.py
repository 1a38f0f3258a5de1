"""What an ended attempt means for its task and its job."""

from dataclasses import replace
from typing import NamedTuple

from memoryaware.api.causes import Cause, Reason
from memoryaware.api.ledger import State, Task
from memoryaware.api.profile import Observation
from memoryaware.api.status import NextStep
from memoryaware.api.text import sentences
from memoryaware.jobs.context import Ceilings, Context
from memoryaware.jobs.decisions import Retry, again, with_cause
from memoryaware.jobs.observe.ended import Ended
from memoryaware.jobs.progress import LedgerView, is_wanted
from memoryaware.jobs.rules.learning import learns_from_siblings, memory_of
from memoryaware.jobs.rules.retry import decide_retry
from memoryaware.jobs.stops import Why
from memoryaware.memory import Growth, measured, observe
from memoryaware.views.raised import inner_of


class Success(NamedTuple):
    task: Task
    message: str
    observations: tuple[Observation, ...]


class Failure(NamedTuple):
    retry: Retry
    is_retried: bool
    message: str
    observations: tuple[Observation, ...]
    next_step: NextStep | None = None


class Interruption(NamedTuple):
    """We stopped the pod although nothing was wrong with it, so the attempt counts for nothing."""

    task: Task


Outcome = Success | Failure | Interruption


def decide_outcome(context: Context, ledger: LedgerView, ended: Ended) -> Outcome | None:
    """None if that depends on the nodes, and they have not been looked up yet."""
    task = ledger[ended.index]
    ceilings = context.ceilings(task.held_to_node and ended.verdict.more_memory_helps)
    if ceilings is None:
        return None
    if ended.verdict.cause is Cause.COMPLETED:
        observations = _observations(context, task, ended)
        succeeded = Task(
            State.SUCCEEDED, task.attempt, ended.size, causes=task.causes, later_columns=task.later_columns
        )
        return Success(succeeded, _message(context, ended), observations)
    if ended.has_run:
        task = task._replace(blocked_since=0, blocked_for=0)
    if ended.stopped in (Why.PAUSED, Why.JOB_ENDED) and ended.verdict.cause is Cause.DISRUPTED:
        return Interruption(again(task._replace(blocked_since=0), skips_backoff=True))
    return _failure(
        context, ledger, task._replace(size=ended.size, inner=inner_of(ended.pod) or task.inner), ended, ceilings
    )


def _failure(context: Context, ledger: LedgerView, task: Task, ended: Ended, ceilings: Ceilings) -> Failure:
    if ended.verdict.avoid_node and not context.can_avoid_nodes:
        ended = replace(ended, verdict=replace(ended.verdict, avoid_node=False))
    before, verdict = task, ended.verdict
    retry = decide_retry(context, ledger.tally, task, ended, ceilings)
    task = with_cause(retry.task, verdict.cause)._replace(
        container=verdict.container or "",
        exit_code=verdict.exit_code,
        avoid_node=ended.pod.node if verdict.avoid_node and not retry.task.finished else "",
    )
    is_retried = task.state is State.DUE
    if is_retried and (ledger.tally.ending or not is_wanted(ledger, task)):
        why = "the job has ended" if ledger.tally.ending else "another worker has succeeded"
        is_retried, retry = False, retry._replace(lead=f"It is not retried, since {why}.", how=None, advice="")
    may_change = retry.how is not None or task.reason == Reason.MEMORY_CAP_REACHED
    step = NextStep(lead=_message(context, ended, retry.lead), how=retry.how, advice=retry.advice or None)
    message = _message(context, ended, retry.next_step)
    observations = _observations(context, before, ended, retry.growth)
    return Failure(retry._replace(task=task), is_retried, message, observations, step if may_change else None)


def _observations(context: Context, task: Task, ended: Ended, growth: Growth | None = None) -> tuple[Observation, ...]:
    if not (context.spec.memory.profile or learns_from_siblings(context)):
        return ()
    memory = memory_of(context, ended.index, task, ended.size)
    figures = measured(ended.pod, ended.seconds, context.snapshot.samples.get(ended.pod.uid))
    return tuple(observe(memory, ended.verdict, figures, growth))


def _message(context: Context, ended: Ended, next_step: str = "") -> str:
    what = f"{ended.verdict.what} ({context.label(ended.index, ended.attempt)})."
    return sentences(what, *ended.verdict.warnings, next_step)
