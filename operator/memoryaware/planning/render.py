"""The status, written out from the ledger and the pods."""

from collections import Counter
from collections.abc import Callable

from memoryaware.api import ledger_format
from memoryaware.api.causes import BLOCKING_CAUSES, MEMORY_CAUSES, WAITING_CAUSES, Cause, Reason
from memoryaware.api.indexes import format_ranges, runs_in
from memoryaware.api.ledger import State, Task
from memoryaware.api.quantity import GI, describe_bytes
from memoryaware.api.size import Size
from memoryaware.api.status import MAX_ATTEMPTS_SHOWN, Attempt, CauseCount, ConditionType, MemoryHours, Phase, Status
from memoryaware.api.timestamps import format_time
from memoryaware.planning import story
from memoryaware.planning.conditions import Conditions
from memoryaware.planning.draft import Draft

_INDEX_CHARACTERS = 1024
_INDEX_CHARACTERS_A_CAUSE = 120
# These say that a limit was reached, but not by what.
_VAGUE_REASONS = frozenset(Reason) - {Reason.MEMORY_CAP_REACHED}


def render(draft: Draft) -> None:
    ledger, tally = draft.ledger, draft.tally
    phase, now = _phase(draft), story.headline(draft)
    attempts, causes = _attempts(draft), _causes(draft)
    succeeded = ledger.count(State.SUCCEEDED)
    hides_cause = now.reason in _VAGUE_REASONS and now.cause and now.cause != now.reason
    status = Status.model_construct(
        phase=phase,
        reason=str(now.reason),
        cause=now.cause.value if now.cause and tally.ending else None,
        display_reason=f"{now.reason}:{now.cause}" if hides_cause else str(now.reason),
        message=now.message,
        summary=story.summary(draft, now, attempts, causes),
        conditions=_conditions(draft, phase, now).all,
        active=len(draft.live),
        ready=sum(pod.ready for pod in draft.live.values()),
        succeeded=succeeded,
        failed=ledger.count(State.FAILED),
        retries=tally.retries,
        progress=f"{succeeded}/1 of {len(ledger)}"
        if tally.work_queue and draft.is_array
        else f"{succeeded}/{draft.to_run}",
        completed_indexes=_indexes(draft, lambda task: task.state is State.SUCCEEDED, _INDEX_CHARACTERS) or None,
        failed_indexes=_indexes(draft, lambda task: task.state is State.FAILED, _INDEX_CHARACTERS) or None,
        memory=_memory(draft),
        memory_hours=_memory_hours(draft),
        learned=tally.notes.get("learned"),
        causes=causes,
        attempts=attempts,
        start_time=None if draft.started_at is None else format_time(draft.started_at),
        completion_time=format_time(draft.now) if phase is Phase.SUCCEEDED else None,
        observed_generation=draft.job.generation,
        ledger=ledger_text(draft),
    )
    _announce_wait(draft, now)
    set_status(draft, status)


def ledger_text(draft: Draft) -> str | None:
    stored = draft.job.ledger
    if stored is not None and not draft.ledger.changed and draft.tally == stored.tally:
        return draft.job.status.ledger
    return ledger_format.encode(draft.ledger)


def set_status(draft: Draft, status: Status) -> None:
    if status.__dict__ != draft.job.status.__dict__:
        draft.plan.status, draft.plan.ledger = status, draft.ledger


def _phase(draft: Draft) -> Phase:
    ending = draft.tally.ending
    if ending and not draft.live and not draft.lingering:
        return Phase.SUCCEEDED if ending.succeeded else Phase.FAILED
    if draft.spec.suspend and not ending:
        return Phase.SUSPENDED
    return Phase.RUNNING if draft.has_run else Phase.PENDING


def _conditions(draft: Draft, phase: Phase, now: story.Headline) -> Conditions:
    conditions, ending = Conditions(draft.job.status.conditions, draft.now), draft.tally.ending
    if phase is Phase.SUSPENDED:
        if conditions.set(ConditionType.SUSPENDED, True, "JobSuspended", "Job suspended"):
            draft.announce("Suspended", "Job suspended")
    elif conditions.lift(ConditionType.SUSPENDED, "JobResumed", "Job resumed") and not ending:
        draft.announce("Resumed", "Job resumed")
    if now.reason in BLOCKING_CAUSES and (draft.waits or draft.tally.obstacle) and not ending:
        conditions.set(ConditionType.BLOCKED, True, now.reason, now.message)
    else:
        conditions.lift(ConditionType.BLOCKED, "JobEnded" if ending else "Unblocked")
    if ending:
        target = ConditionType.SUCCESS_CRITERIA_MET if ending.succeeded else ConditionType.FAILURE_TARGET
        conditions.set(target, True, ending.reason, ending.message)
    if ending and phase in (Phase.SUCCEEDED, Phase.FAILED):
        conditions.set_final(ending.succeeded, ending.reason, ending.message)
        draft.announce(now.reason, ending.message, warning=not ending.succeeded)
    else:
        conditions.set(ConditionType.RECONCILING, True, "Unfinished")
    return conditions


def _announce_wait(draft: Draft, now: story.Headline) -> None:
    waits = Counter(wait.verdict.cause for wait in draft.waits)
    if draft.tally.obstacle:
        waits[draft.tally.obstacle.cause] += 1
    draft.plan.blocked = {cause: count for cause, count in waits.items() if cause in BLOCKING_CAUSES | WAITING_CAUSES}
    is_news = now.reason != draft.job.status.reason and not draft.tally.ending
    if is_news and (now.reason in draft.plan.blocked or (now.reason == Cause.NODE_LOST and now.reason in waits)):
        draft.announce(now.reason, now.message, warning=now.reason not in WAITING_CAUSES)


def _attempts(draft: Draft) -> list[Attempt]:
    """Plain successes go first; then, oldest first, failures whose cause a later one also shows."""
    attempts = [*draft.job.status.attempts, *draft.attempts]
    if len(attempts) <= MAX_ATTEMPTS_SHOWN:
        return attempts
    last_of_cause = {each.cause: position for position, each in enumerate(attempts)}

    def worth(position: int) -> tuple[bool, bool, int]:
        cause = attempts[position].cause
        tells_end = cause != Cause.COMPLETED or not draft.is_array
        return tells_end, last_of_cause[cause] == position, position

    return [attempts[position] for position in sorted(sorted(range(len(attempts)), key=worth)[-MAX_ATTEMPTS_SHOWN:])]


def _causes(draft: Draft) -> list[CauseCount]:
    def entry(cause: Cause, count: int) -> CauseCount:
        met = _indexes(draft, lambda task: cause in task.causes, _INDEX_CHARACTERS_A_CAUSE)
        failed = _indexes(
            draft, lambda task: task.state is State.FAILED and task.cause is cause, _INDEX_CHARACTERS_A_CAUSE
        )
        return CauseCount(cause=cause.value, count=count, indexes=met, failed_indexes=failed or None)

    return [
        entry(*each) for each in sorted(draft.tally.attempts_by_cause.items(), key=lambda each: (-each[1], each[0]))
    ]


def _indexes(draft: Draft, wanted: Callable[[Task], bool], characters: int) -> str:
    return format_ranges(runs_in(draft.ledger.mask(wanted)), characters)


def _memory(draft: Draft) -> str | None:
    sizes = {_shown(task) for task, _ in draft.ledger.groups()}
    totals = [size.total_limit for size in sizes if size] or [draft.start.size.total_limit]
    least, most = min(totals), max(totals)
    if not most:
        return None
    return describe_bytes(most) if least == most else f"{describe_bytes(least)}-{describe_bytes(most)}"


def _shown(task: Task) -> Size | None:
    """A size that is only wanted may be above the cap."""
    if task.state is State.DUE:
        return task.too_small if task.cause in MEMORY_CAUSES and task.too_small else task.size
    return None if task.state is State.NEW else task.last_size


def _memory_hours(draft: Draft) -> MemoryHours | None:
    reserved, lost = draft.tally.reserved_byte_seconds, draft.tally.lost_byte_seconds
    return MemoryHours(reserved=_gib_hours(reserved), lost=_gib_hours(lost)) if reserved else None


def _gib_hours(byte_seconds: int) -> str:
    hours = byte_seconds / GI / 3600
    return f"{hours:.{1 if hours >= 10 else 3 if hours >= 0.1 else 6}f}".rstrip("0").rstrip(".")
