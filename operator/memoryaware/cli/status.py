"""`status`: what to fetch, and in which form to print it."""

import sys
import time
from collections.abc import Sequence

from memoryaware.api import names
from memoryaware.api.indexes import mask_of, parse_ranges, runs_in
from memoryaware.api.status import Phase
from memoryaware.cli import status_view, tasks, terminal, watching
from memoryaware.cli.errors import JOB_FAILED_EXIT, CliError
from memoryaware.cli.record import Record
from memoryaware.cli.session import Session, if_allowed

# For more tasks than this, the screen has no room for what their pods would add.
MAX_TASKS_IN_DETAIL = 100


async def show_status(session: Session, argument: str, indexes: str | None, watch: bool, output: str | None) -> int:
    """Returns the exit code."""
    job = Record(await session.job(argument))
    chosen = _choose(job, indexes)
    if watch:
        job = await watching.wait_for_end(session, job.body, quiet_stdout=bool(output))
        chosen = _choose(job, indexes)
    if job.damage:
        terminal.note(f"warning: {job.damage}")
    pods = []
    if output or len(chosen) <= MAX_TASKS_IN_DETAIL:
        few = indexes and len(chosen) <= MAX_TASKS_IN_DETAIL
        labels = f"{names.INDEX_LABEL} in ({','.join(map(str, chosen))})" if few else ""
        if (found := await if_allowed(session.pods_of(job.body, labels))) is None:
            terminal.note("note: you may not list pods, so only the attempts in the job's status are shown")
        pods = found or []
    wanted = set(chosen)
    attempts = [each for each in tasks.known_attempts(job, pods, time.time()) if each["index"] in wanted]
    recorded = chosen if len(job.ledger) else ()
    if output:
        sys.stdout.write(terminal.serialize(tasks.report(job, recorded, attempts), output))
    else:
        terminal.show(status_view.render(job, recorded, attempts))
    return JOB_FAILED_EXIT if watch and job.status.phase is Phase.FAILED else 0


def _choose(job: Record, indexes: str | None) -> Sequence[int]:
    if indexes is None:
        return range(job.task_count)
    try:
        ranges = parse_ranges(indexes, job.task_count)
    except ValueError as error:
        raise CliError(f"--index: {error}") from error
    return [index for run in runs_in(mask_of(ranges, job.task_count)) for index in run]
