"""Which tasks get a pod now, and of what size."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from memoryaware.api.causes import MEMORY_CAUSES, Cause, Reason
from memoryaware.api.inner import InnerLimit
from memoryaware.api.ledger import Task
from memoryaware.api.quantity import describe_bytes
from memoryaware.api.size import Size, size_of
from memoryaware.jobs.context import Context
from memoryaware.jobs.decisions import NEVER, Note, TaskFailure, given_up, with_cause
from memoryaware.jobs.observe.classify import Pods
from memoryaware.jobs.progress import LedgerView, has_started, is_wanted, is_winding_down
from memoryaware.jobs.rules.caution import below_refusal, is_raise_denied, is_unproven, without_harm
from memoryaware.jobs.rules.growth import at_ceiling
from memoryaware.jobs.rules.learning import (
    learned_note,
    lessons_for,
    lowered_note,
    shared_lessons,
    shrink_notes,
    work_of,
)
from memoryaware.memory import Learned, first_size
from memoryaware.memory.ceilings import Ceiling
from memoryaware.memory.fitting import fit
from memoryaware.views.task_variables import hidden_variables


class Ready(NamedTuple):
    tasks: Sequence[int] = ()
    wake_at: float = NEVER
    """When the first backoff ends."""


class Starts(NamedTuple):
    sizes: Sequence[tuple[int, Size]] = ()
    """The tasks to start, in order."""
    failures: Sequence[TaskFailure] = ()
    notes: Sequence[Note] = ()
    needs_trial: bool = False
    """First a dry run must show what admission does to the pod."""
    needs_nodes: bool = False
    inner: Mapping[int, Sequence[InnerLimit]] = {}
    """By task, the heaps and /dev/shm that follow its size."""


def ready_tasks(context: Context, ledger: LedgerView, pods: Pods, vacated: int = 0) -> Ready:
    """Retries go before new tasks. A task in its own backoff keeps its slot, as in a Job.

    `vacated` counts the current pods that have succeeded, and so no longer need their slots.
    """
    if is_winding_down(context, ledger):
        return Ready()
    busy, batch = pods.busy, context.snapshot.settings.batch
    free = max(0, context.spec.slots - len(busy) + vacated)
    due = [index for index in ledger.due - busy if is_wanted(ledger, ledger[index])] if free else []
    chosen = sorted(due, key=lambda index: (not ledger[index].skips_backoff, index))[:free]
    if is_wanted(ledger, Task()):
        chosen += islice((index for index in ledger.new() if index not in busy), min(free - len(chosen), batch))
    ready, wake_at = [], NEVER
    for index in chosen:
        task = ledger[index]
        not_before = max(task.not_before, 0 if task.skips_backoff else ledger.tally.not_before)
        if context.now >= not_before:
            ready.append(index)
        else:
            wake_at = min(wake_at, not_before)
    return Ready(ready[:batch], wake_at)


def decide_starts(context: Context, ledger: LedgerView, pods: Pods, ready: Sequence[int]) -> Starts:
    if context.snapshot.admitted is None:
        return Starts(needs_trial=True)
    start, shared = context.start.size, shared_lessons(context, ledger.tally)
    alike: dict[object, Learned] = {}
    sizes, inner, failures, needs_nodes = [], {}, [], False
    notes = [*_filled_limits(context), *shrink_notes(context, shared)]
    notes += [] if has_started(ledger) else _hidden_variables(context)
    for index in ready:
        task, work = ledger[index], work_of(context, index)
        lessons = lessons_for(context, shared, work)
        likeness = work.input_size, work.own_memory, None if lessons is shared else index
        if likeness not in alike:
            alike[likeness] = first_size(work, lessons, context.sizing())
        learned = alike[likeness]
        is_learned = task.size is None and learned.basis is not None
        ceilings = context.ceilings(task.held_to_node or (is_learned and ledger.tally.no_larger_node))
        if ceilings is None:
            needs_nodes = True
            continue
        wanted = context.as_admitted(_at_least_as_rewritten(context, task.size) if task.size else learned.size)
        fitted = fit(context.as_admitted(task.too_small or start), wanted, ceilings)
        if task.too_small and not fitted.grew:
            failures.append(_capped(context, index, task, task.too_small, fitted.ceiling))
            continue
        size = fitted.size if context.cap.holds(fitted.size) else start
        withheld: list[Note] = []
        if is_unproven(context, task):
            size, withheld = without_harm(context, index, task, size)
        elif task.too_small:
            size, withheld = below_refusal(context, index, context.as_admitted(task.too_small), size)
        notes += withheld
        if learned.basis and is_learned and size != start:
            notes.append(learned_note(context, work, size, learned.basis))
        notes += lowered_note(context, work, size, fitted.ceiling) if task.size is None else []
        sizes.append((index, size))
        # A guardrail may have refused a learned /dev/shm volume or variable, and not the size.
        inherits = not task.too_small and not is_raise_denied(context)
        inner[index] = task.inner or (learned.inner if inherits else ())
    if ledger.tally.obstacle and not pods.current:
        # No pod of ours will end and make room, so a large task must not hold up small ones.
        sizes.sort(key=lambda each: each[1].total_request)
    return Starts(sizes, failures, notes, needs_nodes=needs_nodes, inner=inner)


def _at_least_as_rewritten(context: Context, size: Size) -> Size:
    """A suspended Job's resources can be changed. A larger size that the user wrote since beats the recorded one."""
    if context.snapshot.template is None:
        return size
    first = size_of(context.spec.pod_spec)
    for written in context.written.containers:
        own, start = size.container(written.name), context.start.size.container(written.name)
        if own and start and written != first.container(written.name):
            request, limit = max(own.request, start.request), max(own.limit, start.limit)
            size = size.with_container(own._replace(request=request, limit=limit))
    return size


def _filled_limits(context: Context) -> list[Note]:
    filled = [each for each in context.start.size.containers if each.name in context.start.filled]
    given = ", ".join(f'"{each.name}" got {describe_bytes(each.limit)}' for each in filled[:5])
    line = f"Containers with no memory limit were given one: {given}. To run as written: memory.missingLimits: Leave."
    return [Note("filled", line, "LimitsFilled")] if filled else []


def _capped(context: Context, index: int, task: Task, too_small: Size, ceiling: Ceiling | None) -> TaskFailure:
    """A ceiling came down after the task's retry was decided."""
    cause = next((each for each in reversed(task.causes) if each in MEMORY_CAUSES), Cause.OOM_KILLED)
    subject = f"Task {context.task_name(index)}" if context.is_array else "It"
    ran_out = f"{subject} ran out of memory ({cause}) with {describe_bytes(too_small.total_limit)}."
    last = given_up(with_cause(task, cause)._replace(attempt=task.attempt - 1), Reason.MEMORY_CAP_REACHED)
    return TaskFailure(index, last, cause, f"{ran_out} {at_ceiling(context, ceiling)}")


def _hidden_variables(context: Context) -> list[Note]:
    hidden = hidden_variables(context.template, context.spec.tasks) if context.spec.tasks else []
    return [
        Note(
            "variables",
            f'Container "{container}" sets {variable} itself, so it gets that value and not each task\'s.',
            "VariableHidden",
            warning=True,
        )
        for container, variable in hidden[:1]
    ]
