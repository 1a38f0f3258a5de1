"""The status, written from the ledger, the pods, and the attempts in the stored status."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

from memoryaware.api.causes import BLOCKING_CAUSES, WAITING_CAUSES, Cause, Reason
from memoryaware.api.events import Event
from memoryaware.api.indexes import format_ranges
from memoryaware.api.ledger import State, Task
from memoryaware.api.quantity import GI, describe_bytes, describe_hours
from memoryaware.api.status import MAX_ATTEMPTS_SHOWN, Attempt, CauseCount, ConditionType, MemoryHours, Phase, Status
from memoryaware.api.tasks import list_names
from memoryaware.api.timestamps import format_time
from memoryaware.jobs.headline import Headline
from memoryaware.jobs.progress import tasks_to_run
from memoryaware.jobs.status import messages
from memoryaware.jobs.status.conditions import conditions_of
from memoryaware.jobs.status.facts import Facts
from memoryaware.jobs.status.retries import up_to_date

_WAITS = BLOCKING_CAUSES | WAITING_CAUSES
_INDEX_CHARACTERS = 1024
_INDEX_CHARACTERS_A_CAUSE = 120
_NAME_CHARACTERS_A_CAUSE = 200
# These say that a limit was reached, but not by what.
_VAGUE_REASONS = frozenset(Reason) - {Reason.MEMORY_CAP_REACHED}


class NewStatus(NamedTuple):
    status: Status
    events: list[Event]
    """Of the changes from the stored status."""
    blocked: dict[Cause, int]
    """How many tasks wait or are blocked, by cause."""


def build_status(facts: Facts, ledger_text: str | None) -> NewStatus:
    ledger, tally = facts.ledger, facts.tally
    facts = replace(facts, attempts=[up_to_date(each, ledger) for each in facts.attempts])
    phase, headline = _phase(facts), messages.headline_of(facts)
    attempts, causes = [_with_name(facts, each) for each in _attempts(facts)], _causes(facts)
    succeeded = ledger.count(State.SUCCEEDED)
    hides_cause = headline.reason in _VAGUE_REASONS and headline.cause and headline.cause != headline.reason
    status = Status.model_construct(
        phase=phase,
        reason=str(headline.reason),
        cause=headline.cause.value if headline.cause and tally.ending else None,
        display_reason=f"{headline.reason}:{headline.cause}" if hides_cause else str(headline.reason),
        message=headline.message,
        summary=messages.summary(facts, headline, attempts, causes),
        conditions=conditions_of(facts, phase, headline),
        active=len(facts.pods.current),
        ready=sum(pod.ready for pod in facts.pods.current.values()),
        succeeded=succeeded,
        failed=ledger.count(State.FAILED),
        retries=tally.retries,
        progress=f"{succeeded}/1 of {len(ledger)}"
        if tally.work_queue and facts.context.is_array
        else f"{succeeded}/{tasks_to_run(facts.ledger)}",
        completed_indexes=_indexes(facts, lambda task: task.state is State.SUCCEEDED, _INDEX_CHARACTERS) or None,
        failed_indexes=_indexes(facts, lambda task: task.state is State.FAILED, _INDEX_CHARACTERS) or None,
        failed_tasks=_names(facts, lambda task: task.state is State.FAILED, _INDEX_CHARACTERS),
        memory=_memory(facts),
        memory_hours=_memory_hours(facts),
        learned=tally.notes.get("learned"),
        causes=causes,
        attempts=attempts,
        start_time=None if facts.context.started_at is None else format_time(facts.context.started_at),
        completion_time=format_time(facts.context.now) if phase is Phase.SUCCEEDED else None,
        observed_generation=facts.context.job.generation,
        ledger=ledger_text,
    )
    blocked = _waits_by_cause(facts)
    events = [*_transitions(facts, status), *_new_wait(facts, headline, blocked)]
    return NewStatus(status, events, {cause: count for cause, count in blocked.items() if cause in _WAITS})


def _phase(facts: Facts) -> Phase:
    ending = facts.tally.ending
    if ending and not facts.pods.busy:
        return Phase.SUCCEEDED if ending.succeeded else Phase.FAILED
    if facts.context.spec.suspend and not ending:
        return Phase.SUSPENDED
    return Phase.RUNNING if facts.has_run else Phase.PENDING


def _transitions(facts: Facts, status: Status) -> Iterator[Event]:
    ending, earlier = facts.tally.ending, facts.context.job.status.condition(ConditionType.SUSPENDED)
    was_suspended = earlier is not None and earlier.status == "True"
    if status.phase is Phase.SUSPENDED and not was_suspended:
        yield Event("Suspended", "Job suspended")
    elif status.phase is not Phase.SUSPENDED and was_suspended and not ending:
        yield Event("Resumed", "Job resumed")
    if ending and status.finished:
        yield Event(status.reason, ending.message, warning=not ending.succeeded)


def _waits_by_cause(facts: Facts) -> Counter[Cause]:
    waits = Counter(wait.verdict.cause for wait in facts.waits)
    if facts.tally.obstacle:
        waits[facts.tally.obstacle.cause] += 1
    return waits


def _new_wait(facts: Facts, headline: Headline, waits: Counter[Cause]) -> Iterator[Event]:
    is_news = headline.reason != facts.context.job.status.reason and not facts.tally.ending
    if is_news and headline.reason in waits and (headline.reason in _WAITS or headline.reason == Cause.NODE_LOST):
        yield Event(headline.reason, headline.message, warning=headline.reason not in WAITING_CAUSES)


def _attempts(facts: Facts) -> list[Attempt]:
    """Of too many, plain successes are dropped first; then the oldest failures whose cause a later one also shows."""
    attempts = list(facts.attempts)
    if len(attempts) <= MAX_ATTEMPTS_SHOWN:
        return attempts
    last_of_cause = {each.cause: position for position, each in enumerate(attempts)}

    def worth(position: int) -> tuple[bool, bool, int]:
        cause = attempts[position].cause
        tells_end = cause != Cause.COMPLETED or not facts.context.is_array
        return tells_end, last_of_cause[cause] == position, position

    return [attempts[position] for position in sorted(sorted(range(len(attempts)), key=worth)[-MAX_ATTEMPTS_SHOWN:])]


def _causes(facts: Facts) -> list[CauseCount]:
    def entry(cause: Cause, count: int) -> CauseCount:
        def met(task: Task) -> bool:
            return cause in task.causes

        def failed(task: Task) -> bool:
            return task.state is State.FAILED and task.cause is cause

        return CauseCount(
            cause=cause.value,
            count=count,
            indexes=_indexes(facts, met, _INDEX_CHARACTERS_A_CAUSE),
            failed_indexes=_indexes(facts, failed, _INDEX_CHARACTERS_A_CAUSE) or None,
            tasks=_names(facts, met, _NAME_CHARACTERS_A_CAUSE),
            failed_tasks=_names(facts, failed, _NAME_CHARACTERS_A_CAUSE),
        )

    return [
        entry(*each) for each in sorted(facts.tally.attempts_by_cause.items(), key=lambda each: (-each[1], each[0]))
    ]


def _indexes(facts: Facts, wanted: Callable[[Task], bool], characters: int) -> str:
    return format_ranges(facts.ledger.runs(wanted), characters)


def _names(facts: Facts, wanted: Callable[[Task], bool], characters: int) -> str | None:
    if not facts.context.spec.tasks:
        return None
    mask = facts.ledger.mask(wanted)
    return (
        list_names((each.name for each in compress(facts.context.spec.tasks, mask)), mask.count(1), characters) or None
    )


def _with_name(facts: Facts, attempt: Attempt) -> Attempt:
    task = facts.context.named_task(attempt.index)
    return attempt.model_copy(update={"task": task.name}) if task and not attempt.task else attempt


def _memory(facts: Facts) -> str | None:
    sizes = {task.last_size for task in facts.ledger.samples()}
    totals = [size.total_limit for size in sizes if size] or [facts.context.start.size.total_limit]
    least, most = min(totals), max(totals)
    if not most:
        return None
    return describe_bytes(most) if least == most else f"{describe_bytes(least)}-{describe_bytes(most)}"


def _memory_hours(facts: Facts) -> MemoryHours | None:
    reserved, lost = facts.tally.reserved_byte_seconds / GI / 3600, facts.tally.lost_byte_seconds / GI / 3600
    return MemoryHours(reserved=describe_hours(reserved), lost=describe_hours(lost)) if reserved else None
