"""Which tasks get a pod now, and of what size."""

from itertools import islice

from memoryaware.api.causes import MEMORY_CAUSES, Cause, Confidence, Reason
from memoryaware.api.ledger import Task
from memoryaware.api.quantity import describe_bytes
from memoryaware.api.size import Size
from memoryaware.diagnosis import Remedy, Verdict
from memoryaware.planning import refusals
from memoryaware.planning.actions import Create
from memoryaware.planning.decision import given_up
from memoryaware.planning.draft import Draft
from memoryaware.planning.in_place import growable
from memoryaware.planning.lessons import Learned, first_size, note_learned
from memoryaware.planning.manifest import build_pod
from memoryaware.planning.more_memory import at_ceiling
from memoryaware.planning.outcomes import fail_task
from memoryaware.sizing.ceilings import Ceiling
from memoryaware.sizing.fitting import fit


def start_tasks(draft: Draft) -> None:
    ready = [] if draft.is_winding_down else _ready_tasks(draft)
    if not ready:
        draft.tally.obstacle = None
        return
    if _is_above_cap(draft) or not refusals.may_try(draft, len(ready)):
        return
    if draft.snapshot.admitted is None:
        # Attempt 0, so that the name is never taken.
        draft.plan.wants.trial = build_pod(draft, 0, 0, draft.start.size)
        return
    _note_filled_limits(draft)
    learned = first_size(draft)
    sized = [(index, size) for index in ready if (size := _size_for(draft, index, learned))]
    if draft.tally.obstacle and not draft.live:
        # None of ours will end and make room, so a large task must not hold up small ones.
        sized.sort(key=lambda each: each[1].total_request)
    for index, size in sized:
        task = draft.ledger[index]
        pod = build_pod(draft, index, task.attempt, size, growable(draft, size), task.avoid_node)
        draft.plan.creates.append(Create(index, task.attempt, pod))


def _ready_tasks(draft: Draft) -> list[int]:
    """Retries go before new tasks. A task in its own backoff keeps its slot, as in a Job."""
    ledger, tally, batch = draft.ledger, draft.tally, draft.snapshot.settings.batch
    taken = draft.live.keys() | draft.lingering
    free = draft.spec.slots - len(taken)
    due = sorted(
        (index for index in ledger.due if index not in taken), key=lambda at: (not ledger[at].skips_backoff, at)
    )
    if tally.work_queue:
        due = [index for index in due if draft.is_wanted(ledger[index])]
    chosen = due[: max(0, free)]
    if draft.is_wanted(Task()):
        chosen += islice(
            (index for index in ledger.new() if index not in taken), max(0, min(free - len(chosen), batch))
        )
    ready = []
    for index in chosen:
        task = ledger[index]
        not_before = max(task.not_before, 0 if task.skips_backoff else tally.not_before)
        if draft.now >= not_before:
            ready.append(index)
        else:
            draft.plan.wake(not_before)
    return ready[:batch]


def _is_above_cap(draft: Draft) -> bool:
    size = draft.start.size
    if draft.cap.holds(size):
        return False
    added = any(each.name not in draft.own_containers for each in size.containers) or size.overhead
    source = "spec.template's containers" + (", with what admission adds," if added else "")
    what = f"The resources of {source} come to {describe_bytes(size.total_limit)} of memory, more than {draft.cap}"
    if draft.start.filled and draft.cap.holds(draft.as_admitted(draft.written)):
        what = f'Container "{draft.start.filled[0]}" has no memory limit, and the others take all that {draft.cap}'
    advice = (
        "Raise spec.memory.max, or ask for less." if draft.cap.amount == draft.spec.memory.max else draft.cap.way_out
    )
    if draft.has_started:
        refusals.meet_obstacle(draft, Verdict(Cause.POLICY_REFUSED, Confidence.CONFIRMED, Remedy.WAIT, what, advice))
    else:
        draft.end(False, Reason.INVALID_SPEC, f"{what}. {advice}")
    return True


def _note_filled_limits(draft: Draft) -> None:
    filled = [each for each in draft.start.size.containers if each.name in draft.start.filled]
    if filled:
        given = ", ".join(f'"{each.name}" got {describe_bytes(each.limit)}' for each in filled[:5])
        line = (
            f"Containers with no memory limit were given one: {given}. To run as written: memory.missingLimits: Leave."
        )
        draft.note("filled", line, "LimitsFilled")


def _size_for(draft: Draft, index: int, learned: Learned) -> Size | None:
    """None if the task cannot have a pod now."""
    task, start = draft.ledger[index], draft.start.size
    is_learned = task.size is None and bool(learned.basis)
    ceilings = draft.ceilings(task.held_to_node or (is_learned and draft.tally.no_larger_node))
    if ceilings is None:
        return None
    wanted = draft.as_admitted(task.size or learned.size)
    fitted = fit(draft.as_admitted(task.too_small or start), wanted, ceilings)
    if task.too_small and not fitted.grew:
        _cap_without_pod(draft, index, task, fitted.ceiling)
        return None
    size = fitted.size if draft.cap.holds(fitted.size) else start
    if is_learned and size != start:
        note_learned(draft, size, learned.basis)
    return size


def _cap_without_pod(draft: Draft, index: int, task: Task, ceiling: Ceiling | None) -> None:
    """A ceiling came down after its retry was decided."""
    assert task.too_small is not None
    cause = next((each for each in reversed(task.causes) if each in MEMORY_CAUSES), Cause.OOM_KILLED)
    subject = f"Task {index}" if draft.is_array else "It"
    ran_out = f"{subject} ran out of memory ({cause}) with {describe_bytes(task.too_small.total_limit)}."
    message = f"{ran_out} {at_ceiling(draft, ceiling)}"
    last = task._replace(attempt=task.attempt - 1, causes=(*(each for each in task.causes if each is not cause), cause))
    fail_task(draft, index, given_up(last, Reason.MEMORY_CAP_REACHED), cause, message)
    draft.announce(Reason.MEMORY_CAP_REACHED, message, warning=True)
    draft.plan.wake(draft.now)
