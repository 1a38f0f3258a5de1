"""A job's tasks as `memory` sees them, what the status says of learned sizes, and the way to the profile."""

from typing import NamedTuple

from memoryaware.api.ledger import Task
from memoryaware.api.quantity import describe_bytes
from memoryaware.api.size import Size
from memoryaware.api.spec import Shrink
from memoryaware.api.tally import Tally
from memoryaware.api.tasks import short_name
from memoryaware.jobs.context import Context
from memoryaware.jobs.decisions import Note
from memoryaware.memory import Lessons, TaskMemory, Work, recall
from memoryaware.memory.basis import Advice
from memoryaware.memory.ceilings import Ceiling
from memoryaware.memory.fitting import parts_of
from memoryaware.memory.past import with_own_past
from memoryaware.memory.profiles import Update, cursor_of
from memoryaware.memory.sentences import describe_basis


def work_of(context: Context, index: int) -> Work:
    task = context.named_task(index)
    if task is None:
        return context.work._replace(number=index, name=str(index))
    own_memory = (context.spec.first_container, task.memory) if task.memory else None
    return context.work._replace(number=index, name=task.name, input_size=task.input_size, own_memory=own_memory)


def memory_of(context: Context, index: int, task: Task, size: Size) -> TaskMemory:
    return TaskMemory(work_of(context, index), size, task.too_small, task.causes, task.guesses, task.grown, task.inner)


def learns_from_siblings(context: Context) -> bool:
    return context.spec.memory.learn_from_siblings and context.is_array


def shared_lessons(context: Context, tally: Tally) -> Lessons:
    """What holds for every task: from the profile, or else from the job's own attempts."""
    if context.snapshot.profile is not None:
        return recall(context.work, context.snapshot.profile.histories)
    return recall(context.work, tally.siblings) if learns_from_siblings(context) else {}


def lessons_for(context: Context, shared: Lessons, work: Work) -> Lessons:
    return shared if context.snapshot.profile is None else with_own_past(shared, work, context.snapshot.profile)


def learned_note(context: Context, work: Work, size: Size, basis: Advice) -> Note:
    written, request = context.start.size, f"with a request of {describe_bytes(size.total_request)}"
    if [each.limit for each in parts_of(size).values()] == [each.limit for each in parts_of(written).values()]:
        how = f"{request} instead of {describe_bytes(written.total_request)}"
    else:
        how = f"at {describe_bytes(size.total_limit)} instead of {describe_bytes(written.total_limit)}"
        how += f", {request}" if context.spec.memory.shrink is Shrink.REQUESTS else ""
    source = "this job's earlier tasks"
    if context.snapshot.profile is not None:
        source = (
            f'MemoryProfile "{context.spec.memory.profile}"' + f" for task {short_name(work.name)}" * basis.is_by_name
        )
    return Note("learned", f"Started {how}, as learned from {source}: {describe_basis(basis)}.", "SizeLearned")


def shrink_notes(context: Context, lessons: Lessons) -> list[Note]:
    """Why a `shrink` that the user wrote lowers nothing."""
    memory = context.spec.memory
    if memory.shrink in (None, Shrink.NONE):
        return []
    if not memory.profile:
        line = f"memory.shrink: {memory.shrink} lowers nothing until memory.profile names a profile."
        return [Note("shrink", line, "NothingLowered", warning=True)]
    settings, pasts = context.snapshot.settings, [each.kind for each in lessons.values()]
    samples_do = memory.shrink is Shrink.REQUESTS
    if any(samples_do or settings.expects_agent or run.mapped_mi for past in pasts for run in past.measured):
        return []
    what = "Install it with the Helm value agent.enabled=true."
    if settings.expects_agent or (settings.samples_use and samples_do):
        if not any(past.run_count for past in pasts):
            return []
        sampling = f"The metrics API, which could stand in for it, is missing or did not see the latest runs. {what}"
        on_nodes = "The latest runs have no usable peak: check that it runs on their nodes."
        what = on_nodes if settings.expects_agent else sampling
    line = f"Nothing was lowered: memory.shrink: {memory.shrink} needs the node agent, which measures peaks. {what}"
    return [Note("shrink", line, "AgentNeeded", warning=True)]


def lowered_note(context: Context, work: Work, size: Size, ceiling: Ceiling | None) -> list[Note]:
    """For a first attempt that gets less than its own `memory`."""
    own = size.container(context.spec.first_container)
    if not (work.own_memory and own and own.limit < work.own_memory[1]):
        return []
    line = (
        f"Task {short_name(work.name)} starts at {describe_bytes(own.limit)}, not at its own memory of "
        f"{describe_bytes(work.own_memory[1])}: the pod has all that {ceiling or context.cap}."
    )
    return [Note("own-memory", line, "MemoryLowered", warning=True)]


class Handover(NamedTuple):
    """How far the job's MemoryProfile has got with the observations in the ledger's outbox."""

    taken: int
    """How many of them it has recorded."""
    update: Update | None
    """The rest."""
    problem: Note | None


def hand_over(context: Context, tally: Tally) -> Handover:
    name, snapshot = context.spec.memory.profile, context.snapshot
    problem = None
    if snapshot.profile_problem:
        line = f'MemoryProfile "{name}" is ignored: {snapshot.profile_problem}. Delete it to start afresh.'
        problem = Note("profile", line, "ProfileIgnored", warning=True)
    if name is None or snapshot.profile is None:
        return Handover(len(tally.outbox), None, problem)
    taken = min(max(0, cursor_of(snapshot.profile, context.job.uid) - tally.outbox_start), len(tally.outbox))
    if not (rest := tally.outbox[taken:]):
        return Handover(taken, None, problem)
    names = [work_of(context, each.index).name for each in rest] if context.work.has_siblings else []
    always = context.spec.first_container if context.spec.tasks else ""
    return Handover(
        taken, Update(tally.outbox_start + taken, rest, context.work, context.sizing(), names, always), problem
    )
