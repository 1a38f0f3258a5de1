"""The size of a task's next attempt, after one that failed."""

from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from memoryaware.api.causes import Cause, Confidence
from memoryaware.api.inner import InnerLimit
from memoryaware.api.quantity import MI
from memoryaware.api.size import Size
from memoryaware.api.spec import Shrink
from memoryaware.diagnosis import Remedy, Verdict
from memoryaware.memory.basis import Ground
from memoryaware.memory.fitting import Amounts, Fit, fit, is_above, parts_of, request_in_ratio, with_part
from memoryaware.memory.growth import grow_limits, parts_to_grow, raise_requests, to_mi, with_room_in_pod
from memoryaware.memory.inner import after_full, largest, room_of
from memoryaware.memory.learning import first_size, learned_amounts
from memoryaware.memory.past import Lessons, PartLessons, recall_inner
from memoryaware.memory.task import Sizing, TaskMemory


class Step(Enum):
    GROWN = auto()
    AT_CEILING = auto()
    NOT_MEMORY = auto()
    NO_GUESS_LEFT = auto()
    NO_ROOM_TO_GUESS = auto()
    NOT_OURS = auto()
    """We may not change the part that ran short."""
    NODE_WAS_SHORT = auto()
    """Its request equals its limit already."""
    TRY_FAILED = auto()
    """The written size was being tried again. Too little memory has many faces, so any failure ends the try."""


class Growth(NamedTuple):
    step: Step
    task: TaskMemory
    """If it ran short, `current` is the size that it should have next, before ceilings."""
    fitted: Fit
    """That size under the ceilings."""
    shortages: dict[str, int]
    """The parts that ran short, each with the least that it is known to need."""
    is_guess: bool = False
    is_like_earlier_kill: bool = False
    failed_the_same_way: bool = False

    @property
    def ran_short(self) -> bool:
        return self.step in (Step.GROWN, Step.AT_CEILING)


def after_failure(task: TaskMemory, verdict: Verdict, lessons: Lessons, sizing: Sizing) -> Growth:
    """`task.current` is the size at which it failed."""
    tried = _tried_parts(task, verdict, lessons, sizing)
    growth = _grow(task, verdict, lessons, sizing, tried)
    if not (tried and growth.step in (Step.NOT_MEMORY, Step.NO_GUESS_LEFT) and _is_own_failure(verdict)):
        return growth
    size, parts = _at_least(task.current, tried), dict.fromkeys(tried, 0)
    inner = _inner_that_worked(task, lessons, size)
    restored = task._replace(current=size, guesses=max(1, _guesses_behind(size, parts, lessons, task)), inner=inner)
    return Growth(Step.TRY_FAILED, restored, fit(task.current, size, sizing.ceilings), parts)


def _is_own_failure(verdict: Verdict) -> bool:
    """The program failed, and not its node or its cluster."""
    return verdict.remedy in (Remedy.FIX, Remedy.GROW_LIMIT) and verdict.cause is not Cause.NODE_LOST


def _tried_parts(task: TaskMemory, verdict: Verdict, lessons: Lessons, sizing: Sizing) -> dict[str, Amounts]:
    """Those that had less than they have learned because a try was due, each with its learned size."""
    if not (lessons and sizing.retry_follows) or task.too_small or verdict.cause in task.causes:
        return {}
    had = parts_of(task.current)
    trying, learned = (
        parts_of(first_size(task.work, lessons, each).size) for each in (sizing, replace(sizing, retry_follows=False))
    )
    return {
        part: each
        for part, each in learned.items()
        if part in had and each.limit > max(trying[part].limit, had[part].limit)
    }


def _at_least(size: Size, parts: dict[str, Amounts]) -> Size:
    for part, least in reversed(parts.items()):
        size = with_part(size, part, Amounts(*map(max, parts_of(size)[part], least)))
    return with_room_in_pod(size) if parts else size


def _inner_that_worked(task: TaskMemory, lessons: Lessons, size: Size) -> tuple[InnerLimit, ...]:
    """The remembered heaps and /dev/shm that need more than it had, and that fit `size`."""
    known = recall_inner(task.work, lessons)
    return tuple(
        each for each in known if room_of(task.current, each.container) < each.limit_mi <= room_of(size, each.container)
    )


def _grow(task: TaskMemory, verdict: Verdict, lessons: Lessons, sizing: Sizing, tried: dict[str, Amounts]) -> Growth:
    died = task.current
    unchanged = Growth(Step.NOT_MEMORY, task, Fit(died, grew=False), {})
    if not verdict.more_memory_helps:
        return unchanged
    # Container runtimes sometimes lose the reason, so after an OOM kill a bare 137 is taken for another.
    is_like_kill = (
        verdict.is_bare_kill
        and Cause.OOM_KILLED in task.causes
        and verdict.container in (task.grown or [verdict.container])
    )
    is_guess = not is_like_kill and (verdict.confidence is Confidence.SUSPECTED or verdict.cause is Cause.NODE_LOST)
    parts = _short_parts(task, verdict)
    was_grown = task.guesses > 0 and task.too_small is not None and is_above(died, task.too_small)
    same_way = is_guess and was_grown and task.causes[-1:] == (verdict.cause,)
    unchanged = Growth(Step.NOT_OURS, task, unchanged.fitted, parts, is_guess, is_like_kill, same_way)
    guesses = max(task.guesses, _guesses_behind(died, parts, lessons, task)) + 1 if is_guess else 0
    if guesses > sizing.memory.max_guesses:
        return unchanged._replace(step=Step.NO_GUESS_LEFT)
    if not parts:
        return unchanged
    if verdict.remedy is Remedy.RAISE_REQUEST:
        wanted = raise_requests(died, parts, sizing.memory)
    else:
        wanted = _with_higher_limits(task, parts, lessons, sizing)
    if not is_above(wanted, died):
        return unchanged._replace(step=Step.NODE_WAS_SHORT)
    guesses = max(guesses, _guesses_behind(wanted, parts, lessons, task)) if is_guess else 0
    changed = [each.name for each in wanted.containers if each != died.container(each.name)]
    # A try may cost one retry, so that gets all that had worked.
    wanted = _at_least(wanted, tried)
    full = verdict.container, verdict.full and verdict.full.kind
    worked = (
        each for each in _inner_that_worked(task, lessons, wanted) if tried or (each.container, each.kind) == full
    )
    inner = largest((*after_full(task.inner, verdict, died, wanted), *worked))
    grown = tuple(sorted({*task.grown, *changed}))
    task = task._replace(current=wanted, too_small=died, guesses=guesses, grown=grown, inner=inner)
    if fit(died, wanted, sizing.ceilings).ceiling:
        task = task._replace(current=without_learned(task))
    fitted = fit(died, task.current, sizing.ceilings)
    if is_guess and not fitted.grew:
        return unchanged._replace(step=Step.NO_ROOM_TO_GUESS)
    return unchanged._replace(step=Step.GROWN if fitted.grew else Step.AT_CEILING, task=task, fitted=fitted)


def without_learned(task: TaskMemory) -> Size:
    """Under a ceiling, sizes that were only learned give way to what this task needs."""
    size = task.current
    for written in task.work.written.containers:
        own = size.container(written.name)
        if own and own.limit > written.limit and not (own.name in task.grown or task.work.has_own_memory(own.name)):
            size = size.with_container(written)
    return size


def _short_parts(task: TaskMemory, verdict: Verdict) -> dict[str, int]:
    shortages, work = dict(verdict.shortages) or {verdict.container or "": 0}, task.work
    named = work.parts & {*work.workers, *shortages} & {each.name for each in task.current.containers}
    return {part: least for part, least in parts_to_grow(task.current, shortages, named).items() if part in work.parts}


def _guesses_behind(size: Size, parts: dict[str, int], lessons: Lessons, task: TaskMemory) -> int:
    """Guesses of earlier runs count too, so that they do not build up over nights."""
    limits, written = parts_of(size), parts_of(task.work.written)
    raised = (part for part in parts if part in lessons and limits[part].limit > written[part].limit)
    pasts = ((lessons[part].own or lessons[part].kind, limits[part].limit) for part in raised)
    return max((past.guesses_behind(to_mi(limit)) for past, limit in pasts), default=0)


def _with_higher_limits(task: TaskMemory, parts: dict[str, int], lessons: Lessons, sizing: Sizing) -> Size:
    grown, died, written = (
        grow_limits(task.current, parts, sizing.memory),
        parts_of(task.current),
        parts_of(task.work.written),
    )
    for part, least in parts.items():
        old, limit = died[part], parts_of(grown)[part].limit
        if not (old.limit and part in written and written[part].limit):
            continue
        if not task.work.has_own_memory(part):
            if max(old.limit + 1, least) <= written[part].limit:
                limit = written[part].limit  # We had lowered it, so the user's own figure comes next.
            elif part in lessons:
                limit = max(limit, _known_to_work(lessons[part], old.limit, written[part], task, sizing))
        request = request_in_ratio(old, limit)
        if old.request < request_in_ratio(written[part], old.limit):
            # We had kept its request low. It uses all of its old limit, and would be the first to be evicted.
            is_lowered = sizing.shrink is Shrink.REQUESTS
            request = max(request, old.limit if is_lowered else request_in_ratio(written[part], limit))
        grown = with_part(grown, part, Amounts(request, limit))
    return with_room_in_pod(grown)


def _known_to_work(lessons: PartLessons, killed: int, written: Amounts, task: TaskMemory, sizing: Sizing) -> int:
    """Retries can be few, so one goes straight to a size that has worked, or that its input is known to need."""
    own = lessons.own.worked_above(to_mi(killed)) if lessons.own else 0
    amounts, basis = learned_amounts(lessons, written, task.work, sizing)
    predicted = amounts.limit if basis and basis.ground is Ground.INPUT_SIZE else 0
    kind = lessons.kind if task.work.has_siblings else lessons.kind.of_one_task
    return max((own or kind.worked_above(to_mi(killed))) * MI, predicted)
