"""For `status`: what a job and its retries cost, and a message for each cause that failed its tasks."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.causes import Cause
from memoryaware.api.ledger import State
from memoryaware.api.quantity import MI, describe_bytes, describe_hours
from memoryaware.api.status import Phase
from memoryaware.api.text import clean, count_of
from memoryaware.cli import tasks, terminal
from memoryaware.cli.record import Record
from memoryaware.cli.report.model import Totals, gib_hours
from memoryaware.cli.session import Session, if_allowed
from memoryaware.cluster.resources import MEMORY_AWARE_JOBS
from memoryaware.views.fields import text

_NAMED_RETRIES = 3


class Costs(NamedTuple):
    totals: Totals
    retries: list[str]
    """The jobs that `retry` made of this one, and of those."""

    def to_json(self) -> Json:
        figures = ("reserved", "lost", "measured", "used", "saved")
        return {name: gib_hours(getattr(self.totals, name)) for name in figures} | {"retryJobs": self.retries}

    def describe(self) -> str:
        """Empty until an attempt has ended."""
        totals = self.totals
        if not totals.reserved:
            return ""
        line = f"{_hours(totals.reserved)} GiB-hours reserved, {_hours(totals.lost)} lost to failed attempts"
        if totals.used is not None:
            line += f"; {_hours(totals.used)} used of {_hours(totals.measured)} measured"
        if totals.saved:
            line += f"; {_hours(totals.saved)} saved against the written size"
        if len(self.retries) > _NAMED_RETRIES:
            return f"{line} (with its {len(self.retries)} retry jobs)"
        return f"{line} (with {', '.join(self.retries)})" if self.retries else line


def _hours(mi_seconds: int | None) -> str:
    return describe_hours(gib_hours(mi_seconds) or 0.0)


async def costs_of(session: Session, job: Record) -> Costs:
    # Only a finished job with tasks left can have been retried, so most calls need no list.
    is_retryable = job.status.finished and (job.status.phase is Phase.FAILED or job.status.failed > 0)
    others = await if_allowed(_retry_jobs(session)) if is_retryable else []
    if others is None:
        terminal.note("note: you may not list jobs, so the hours leave out any retry of this one")
    return add_up(job, others or [])


async def _retry_jobs(session: Session) -> list[Json]:
    jobs = session.client.items(MEMORY_AWARE_JOBS, session.namespace)
    return [each async for each in jobs if text(each, "metadata", "annotations", names.RETRY_OF_ANNOTATION)]


def add_up(job: Record, others: Sequence[Json]) -> Costs:
    retries_of: defaultdict[str, list[Json]] = defaultdict(list)
    for each in others:
        retries_of[text(each, "metadata", "annotations", names.RETRY_OF_ANNOTATION)].append(each)
    family, totals = [job], Totals()
    for member in family:
        totals.add(_totals_of(member))
        # An older one is the retry of an earlier job that had this name.
        family += (
            Record(each)
            for each in retries_of.pop(member.name, ())
            if _created(each) >= _created(member.body) and each["metadata"]["name"] != job.name
        )
    return Costs(totals, [member.name for member in family[1:]])


def _created(job: Json) -> str:
    return text(job, "metadata", "creationTimestamp")


def _totals_of(job: Record) -> Totals:
    tally = job.ledger.tally
    if not tally.reserved_byte_seconds:
        return Totals()
    # A ledger holds no savings of 0, and those of the first release hold none at all.
    is_known = tally.saved_mi_seconds or not (tally.retries or tally.growth_count or job.status.learned)
    return Totals(
        reserved=tally.reserved_byte_seconds // MI,
        lost=tally.lost_byte_seconds // MI,
        measured=tally.measured_mi_seconds or None,
        used=tally.used_mi_seconds if tally.measured_mi_seconds else None,
        saved=tally.saved_mi_seconds if is_known else None,
    )


class FailedOf(NamedTuple):
    cause: str
    tasks: int
    message: str
    """From the last attempt of one of those tasks."""


async def failures_of(session: Session, job: Record, chosen: Sequence[int], attempts: list[Json]) -> list[FailedOf]:
    """The status keeps ten attempts, so some causes' messages have to come from the failed pods."""
    failed = _failed_tasks(job, chosen)
    untold = [indexes[-1] for cause, indexes in failed.items() if not _recorded_message(job, cause, indexes, attempts)]
    of_pods = await if_allowed(tasks.attempts_in_pods(session, job, untold))
    return summarize_failures(job, chosen, [*attempts, *(of_pods or ())])


def summarize_failures(job: Record, chosen: Sequence[int], attempts: list[Json]) -> list[FailedOf]:
    """The commonest cause first."""
    return [
        FailedOf(
            cause, len(indexes), _recorded_message(job, cause, indexes, attempts) or _from_ledger(job, indexes[-1])
        )
        for cause, indexes in sorted(_failed_tasks(job, chosen).items(), key=lambda each: -len(each[1]))
    ]


def _failed_tasks(job: Record, chosen: Sequence[int]) -> dict[str, list[int]]:
    failed: defaultdict[str, list[int]] = defaultdict(list)
    for index in chosen if job.status.failed and len(job.ledger) else ():
        if (task := job.ledger[index]).state is State.FAILED:
            failed[str(task.cause or task.reason)].append(index)
    return failed


def _recorded_message(job: Record, cause: str, indexes: Sequence[int], attempts: list[Json]) -> str:
    """An attempt that was retried will not do: its message says what was tried next, not why the task was given up."""
    among, latest = set(indexes), job.ledger.tally.last_failure
    if latest and latest.index in among:
        return latest.message
    final = (
        str(each["message"])
        for each in reversed(attempts)
        if each["index"] in among and each["cause"] == cause and each["attempt"] == job.ledger[each["index"]].attempt
    )
    return next(final, "")


def _from_ledger(job: Record, index: int) -> str:
    task = job.ledger[index]
    size = (task.too_small if task.cause is Cause.OOM_KILLED else None) or task.size
    facts = (
        task.container and f'container "{clean(task.container)}"',
        task.exit_code is not None and f"exit code {task.exit_code}",
        size and f"{describe_bytes(size.total_limit)} of memory",
        task.reason,
    )
    detail = ", ".join(each for each in facts if isinstance(each, str) and each)
    return f"Task {job.label(index)} failed after {count_of(task.attempt, 'attempt')} ({detail}). Its pod is gone."
