"""Following a job until it ends, through expired watches and an API server that restarts."""

import asyncio
import math
import sys
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing

from rich.live import Live
from rich.text import Text

from memoryaware.api.base import Json
from memoryaware.api.causes import Cause
from memoryaware.api.ledger import State
from memoryaware.api.text import clean
from memoryaware.cli import terminal
from memoryaware.cli.errors import CliError
from memoryaware.cli.record import Record
from memoryaware.cli.session import Session
from memoryaware.cli.status_view import counts
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.informer import Informer
from memoryaware.cluster.resources import MEMORY_AWARE_JOBS
from memoryaware.cluster.store import Listing

OUTAGE_SECONDS = 120
# Longer than a request can hang, so errors this far apart had a working watch between them.
_NEW_OUTAGE_AFTER_SECONDS = 90
_LINE_EVERY_SECONDS = 2


class _OneJob:
    """An informer's store that queues each version of one job, and then None if it is deleted."""

    def __init__(self, uid: str) -> None:
        self._uid = uid
        self.changes: asyncio.Queue[Json | None] = asyncio.Queue()
        self._failing_since = self._failed_at = -math.inf

    def put(self, body: Json) -> None:
        self.changes.put_nowait(body if body["metadata"]["uid"] == self._uid else None)

    def delete(self, body: Json) -> None:
        self.put(body)
        self.changes.put_nowait(None)

    def prune(self, listing: Listing) -> None:
        if self._uid not in listing.uids:
            self.changes.put_nowait(None)

    def give_up_if_lasting(self, error: ApiError) -> None:
        now = time.monotonic()
        if now - self._failed_at > _NEW_OUTAGE_AFTER_SECONDS:
            self._failing_since = now
        self._failed_at = now
        if error.is_refusal or error.status == 404 or now - self._failing_since > OUTAGE_SECONDS:
            raise error


async def versions(session: Session, job: Json) -> AsyncGenerator[Record]:
    """The job now and after each change. The last is the finished job."""
    metadata = job["metadata"]
    store, fields = _OneJob(metadata["uid"]), f"metadata.name={metadata['name']}"
    informer = Informer(
        session.client, MEMORY_AWARE_JOBS, store, [session.namespace], fields=fields, on_error=store.give_up_if_lasting
    )
    store.put(job)
    watching = asyncio.create_task(informer.run(since=metadata["resourceVersion"]))
    watching.add_done_callback(lambda _: store.changes.put_nowait(None))
    try:
        while body := await store.changes.get():
            record = Record(body)
            yield record
            if record.status.finished:
                return
        if watching.done():
            watching.result()
        raise CliError(f'job "{metadata["name"]}" was deleted before it finished')
    finally:
        watching.cancel()
        await asyncio.gather(watching, return_exceptions=True)


async def wait_for_end(session: Session, job: Json, quiet_stdout: bool) -> Record:
    """A bar on a terminal. Elsewhere a line for each change, to standard error if the output is for a program."""
    record = Record(job)
    async with aclosing(versions(session, job)) as records:
        if sys.stdout.isatty() and not quiet_stdout:
            with Live(console=terminal.console(), auto_refresh=False, transient=True, redirect_stdout=False) as live:
                live.console.soft_wrap = False  # it must know how many lines to erase
                async for record in records:
                    live.update(_progress(record), refresh=True)
            return record
        told, told_reason, told_at = "", "", 0.0
        async for record in records:
            status = record.status
            line = f"{status.phase}: {counts(record)}. {_news(record)}".rstrip()
            is_due = status.reason != told_reason or time.monotonic() - told_at >= _LINE_EVERY_SECONDS
            if line != told and is_due and not status.finished:
                print(clean(line, len(line)), file=sys.stderr if quiet_stdout else sys.stdout, flush=True)
                told, told_reason, told_at = line, status.reason, time.monotonic()
    return record


def _progress(job: Record) -> Text:
    status = job.status
    to_run = job.task_count - job.ledger.count(State.SKIPPED)
    return Text.assemble(
        (job.name, "bold"),
        " ",
        terminal.bar(status.succeeded + status.failed, to_run, 30),
        " ",
        terminal.coloured(status.phase),
        f": {clean(counts(job))}\n{_news(job)}",
    )


def _news(job: Record) -> str:
    """The status's message, unless it only repeats the counts."""
    is_plain = job.task_count > 1 and job.status.reason in (Cause.STARTING, Cause.RUNNING)
    return "" if is_plain else clean(job.status.message, terminal.MESSAGE_CHARACTERS)
