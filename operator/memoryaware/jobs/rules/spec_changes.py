"""What follows from the spec alone: the sizes that a retried job resumes at, and a cap that was raised."""

from collections.abc import Mapping
from typing import NamedTuple

from memoryaware.api import ledger_format
from memoryaware.api.causes import Reason
from memoryaware.api.ledger import State, Task
from memoryaware.api.size import Size
from memoryaware.jobs.context import Context
from memoryaware.jobs.decisions import Note, again
from memoryaware.jobs.progress import LedgerView
from memoryaware.memory.fitting import fit

_MAX_BYTES = 1 << 60


class Resumption(NamedTuple):
    tasks: Mapping[int, Task]
    problem: Note | None = None


def decide_resumption(context: Context, ledger: LedgerView) -> Resumption:
    """A job made by `kubectl maj retry` starts its tasks at the sizes that they had reached."""
    if context.job.ledger is not None or not context.job.resume_from:
        return Resumption({})
    try:
        earlier = ledger_format.decode(context.job.resume_from)
    except ledger_format.DamagedLedgerError as error:
        return _unusable(str(error))
    reached = {index: earlier[index].size for index in ledger.new() if index < len(earlier)}
    sizes = set(reached.values())
    if not all(_is_possible(size) for size in sizes if size):
        return _unusable("it holds an impossible size")
    usable = {size for size in sizes if size and all(map(size.container, context.own_containers))}
    return Resumption(
        {index: Task(size=size, inner=earlier[index].inner) for index, size in reached.items() if size in usable}
    )


def _unusable(why: str) -> Resumption:
    return Resumption(
        {}, Note("resume", f"Tasks start as written: the record of the earlier job is unusable, as {why}.")
    )


def _is_possible(size: Size) -> bool:
    amounts = (amount for each in size.containers for amount in (each.request, each.limit))
    return all(0 <= amount <= _MAX_BYTES for amount in (*amounts, size.pod_request, size.pod_limit, size.overhead))


class CapChange(NamedTuple):
    reopened: Mapping[int, Task]
    """Tasks that had failed at the old cap, and get another try."""
    needs_nodes: bool = False
    """Some tasks can be decided only once the nodes are looked up."""


def decide_cap_change(context: Context, ledger: LedgerView) -> CapChange | None:
    """None if the cap is as it was, or no longer matters."""
    if ledger.tally.ending or context.cap.amount == ledger.tally.cap:
        return None
    reopened, needs_nodes = {}, False
    for index in ledger.indexes(State.FAILED) if context.cap.amount > ledger.tally.cap else ():
        task = ledger[index]
        if task.reason != Reason.MEMORY_CAP_REACHED or not task.size or not task.too_small:
            continue
        ceilings = context.ceilings(task.held_to_node)
        needs_nodes |= ceilings is None
        if ceilings and fit(task.too_small, task.size, ceilings).grew:
            reopened[index] = again(task, skips_backoff=True)._replace(reason="")
    return CapChange(reopened, needs_nodes)
