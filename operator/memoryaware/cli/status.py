"""`status`: what to fetch, and in which form to print it."""

import io
import sys
from dataclasses import dataclass, field

from memoryaware.api.ledger import State
from memoryaware.api.status import Phase
from memoryaware.cli import status_costs, status_csv, status_view, tasks, terminal, watching
from memoryaware.cli.errors import JOB_FAILED_EXIT, CliError
from memoryaware.cli.record import Record
from memoryaware.cli.selection import Selection
from memoryaware.cli.session import Session, if_allowed


@dataclass(frozen=True)
class StatusRequest:
    selection: Selection = field(default_factory=Selection)
    watch: bool = False
    output: str | None = None


async def show_status(session: Session, argument: str, request: StatusRequest) -> int:
    """Returns the exit code."""
    job, output = Record(await session.job(argument)), request.output
    # Before the wait, so that a mistyped name is refused at once.
    chosen = request.selection.of(job)
    if request.watch:
        job = await watching.wait_for_end(session, job.body, quiet_stdout=bool(output))
        chosen = request.selection.of(job)
    if job.damage:
        if output == "csv":
            raise CliError(f"{job.damage}, so the tasks' outcomes are not known")
        terminal.note(f"warning: {job.damage}")
    chosen = [index for index in chosen if job.task(index).state is not State.SKIPPED]
    if request.selection and not chosen:
        terminal.note("note: of the tasks that this job runs, none matches")
    wanted = set(chosen)
    in_detail = chosen if output or len(chosen) <= tasks.MAX_TASKS_IN_DETAIL else ()
    of_pods = await if_allowed(tasks.attempts_in_pods(session, job, in_detail))
    if of_pods is None:
        terminal.note("note: you may not list pods, so only the attempts in the job's status are shown")
    attempts = [each for each in tasks.known_attempts(job, of_pods or ()) if each["index"] in wanted]
    recorded = chosen if len(job.ledger) else ()
    if output == "csv":
        # UTF-8 whatever the locale, so that no name loses a letter.
        table = io.StringIO()
        status_csv.write(table, job, chosen, attempts)
        sys.stdout.buffer.write(table.getvalue().encode(errors="replace"))
    else:
        costs = await status_costs.costs_of(session, job)
        failures = await status_costs.failures_of(session, job, recorded, attempts)
        if output:
            more = {"gibHours": costs.to_json(), "failures": [each._asdict() for each in failures]}
            sys.stdout.write(terminal.serialize(tasks.report(job, recorded, attempts) | more, output))
        else:
            terminal.show(status_view.render(job, recorded, attempts, costs.describe(), failures))
    return JOB_FAILED_EXIT if request.watch and job.status.phase is Phase.FAILED else 0
