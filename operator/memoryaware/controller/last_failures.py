"""Keeping `memoryaware.dev/last-failure` on Jobs and their CronJobs.

Each pause between two writes to a Job is twice the one before, and the Job's end starts the pauses afresh. So the
writes grow with the logarithm of a Job's duration, and not at all with the number of its failures.
"""

import logging
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from memoryaware.accounting.last_failure import LastFailure, Success, read_last_failure
from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.timestamps import parse_time
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.resources import BATCH_JOBS, CRON_JOBS, Resource
from memoryaware.cluster.store import Listing, Store
from memoryaware.controller.runtime.concurrency import each
from memoryaware.controller.runtime.workqueue import NEVER, Queue
from memoryaware.policies.policies import job_facts
from memoryaware.views.batch_job import is_finished
from memoryaware.views.fields import condition, dig, status_of, text

log = logging.getLogger(__name__)

_FIRST_PAUSE_SECONDS = 2
_OWN_SUCCESS = Success(is_own=True)
_REMEMBERED = 10_000
_WARN_EVERY_SECONDS = 600


class Target(NamedTuple):
    resource: Resource
    namespace: str
    name: str
    uid: str


def targets_of(job: Json) -> tuple[Target, Target | None]:
    """The Job, and its CronJob."""
    metadata, facts = job["metadata"], job_facts(job)
    cron_job = Target(CRON_JOBS, metadata["namespace"], facts.cron_job, facts.cron_job_uid)
    own = Target(BATCH_JOBS, metadata["namespace"], metadata["name"], metadata["uid"])
    return own, cron_job if facts.cron_job else None


@dataclass(slots=True)
class _Entry:
    failure: LastFailure | None = None
    success: Success | None = None
    written: str | None = None
    """None until the object has been read. Nobody else writes the annotation, so once is enough."""
    is_gone: bool = False
    cron_job: Target | None = None
    withdrawn: str = ""
    """For a CronJob: a line that its Job has since replaced, perhaps with a failure that came earlier."""
    has_ended: bool = False
    pause: float = _FIRST_PAUSE_SECONDS
    not_before: float = 0

    @property
    def wanted(self) -> str:
        return str(self.failure.after(self.success) if self.success else self.failure) if self.failure else ""


class LastFailures:
    def __init__(self, client: Client, queue: Queue[Target], clock: Callable[[], float]) -> None:
        self._client, self._queue, self._clock = client, queue, clock
        self._entries: OrderedDict[Target, _Entry] = OrderedDict()
        self._warned_at = -NEVER

    def failed(self, job: Target, cron_job: Target | None, failure: LastFailure, replace: bool = False) -> None:
        """With `replace`, the caller has weighed all of the Job's failures itself."""
        entry = self._entry(job)
        entry.cron_job = cron_job
        if replace or entry.failure is None or failure.outranks(entry.failure):
            entry.failure = failure
            self._schedule(job, entry)

    def job_changed(self, body: Json) -> None:
        """For every Job, those of a new leader's first list too, since a success may have come while nobody led."""
        if not is_finished(body):
            return
        (job, cron_job), success = targets_of(body), _success_of(body)
        if success and cron_job:
            entry = self._entry(cron_job)
            entry.success = max(entry.success or success, success)
            self._schedule(cron_job, entry)
        shown = read_last_failure(_annotation_of(body))
        if job in self._entries or (shown and success and shown.after(_OWN_SUCCESS) != shown):
            entry = self._entry(job)
            if not entry.has_ended:
                entry.has_ended, entry.pause, entry.not_before = True, _FIRST_PAUSE_SECONDS, 0
            entry.success, entry.cron_job = success and _OWN_SUCCESS, cron_job
            self._schedule(job, entry)

    def _entry(self, target: Target) -> _Entry:
        entry = self._entries.setdefault(target, _Entry())
        self._entries.move_to_end(target)
        if len(self._entries) > _REMEMBERED:
            self._entries.popitem(last=False)
        return entry

    def _schedule(self, target: Target, entry: _Entry) -> None:
        if entry.wanted != entry.written:
            self._queue.add_after(target, max(0, entry.not_before - self._clock()))

    async def reconcile(self, target: Target) -> float:
        entry = self._entries.get(target)
        if entry is None:
            return NEVER
        if (wait := entry.not_before - self._clock()) > 0:
            return wait
        await self._write(target, entry)
        return NEVER

    async def flush(self) -> None:
        for resource in (BATCH_JOBS, CRON_JOBS):
            due = [pair for pair in self._entries.items() if pair[0].resource is resource and pair[1].failure]
            await each([pair for pair in due if pair[1].wanted != pair[1].written], lambda pair: self._write(*pair))

    async def _write(self, target: Target, entry: _Entry) -> None:
        try:
            if entry.written is None:
                await self._read(target, entry)
            wanted = entry.wanted
            if wanted == entry.written:
                return
            if target.resource is BATCH_JOBS:
                entry.not_before, entry.pause = self._clock() + entry.pause, 2 * entry.pause
                self._pass_on(entry)
            if not entry.is_gone:
                metadata = {"uid": target.uid, "annotations": {names.LAST_FAILURE_ANNOTATION: wanted}}
                await self._client.patch(target.resource, target.namespace, target.name, {"metadata": metadata})
            entry.written = wanted
        except ApiError as error:
            if not (error.is_refusal or error.status in (404, 409)):
                raise
            entry.written = entry.wanted
            if error.is_refusal and self._clock() > self._warned_at + _WARN_EVERY_SECONDS:
                self._warned_at = self._clock()
                log.warning("cannot keep %s: %s", names.LAST_FAILURE_ANNOTATION, error)

    async def _read(self, target: Target, entry: _Entry) -> None:
        body = await self._client.get(target.resource, target.namespace, target.name)
        if body is None or body["metadata"]["uid"] != target.uid:
            entry.is_gone, entry.written = True, ""
            return
        stored, is_job = read_last_failure(_annotation_of(body)), target.resource is BATCH_JOBS
        entry.written = str(stored or "")
        known = [each for each in (entry.failure, stored) if each and str(each) != entry.withdrawn]
        if is_job and known:
            entry.failure = known[0] if known[0].outranks(known[-1]) else known[-1]
        else:
            entry.failure = max(known, key=lambda each: (each.at, each.is_past), default=None)
        if is_job and _success_of(body):
            entry.success = _OWN_SUCCESS

    def _pass_on(self, job: _Entry) -> None:
        if job.cron_job and (failure := read_last_failure(job.wanted)):
            entry = self._entry(job.cron_job)
            if entry.failure is None or str(entry.failure) == job.written or failure.at >= entry.failure.at:
                entry.failure, entry.withdrawn = failure, job.written or ""
                self._schedule(job.cron_job, entry)


class AlsoTo:
    """A store of Jobs that also shows each to `LastFailures`."""

    def __init__(self, store: Store, last_failures: LastFailures) -> None:
        self._store, self._last_failures = store, last_failures

    def put(self, body: Json) -> None:
        self._last_failures.job_changed(body)
        self._store.put(body)

    def delete(self, body: Json) -> None:
        self._store.delete(body)

    def prune(self, listing: Listing) -> None:
        self._store.prune(listing)


def _annotation_of(body: Json) -> str:
    return text(body, "metadata", "annotations", names.LAST_FAILURE_ANNOTATION)


def _success_of(job: Json) -> Success | None:
    if status_of(condition(job, "Complete")) != "True":
        return None
    return Success(parse_time(dig(job, "metadata", "creationTimestamp")) or 0)
