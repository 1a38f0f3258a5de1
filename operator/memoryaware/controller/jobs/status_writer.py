"""Writing a job's status, and then its Events and metrics."""

import logging
from contextlib import suppress

from memoryaware.api import names
from memoryaware.api.events import Event
from memoryaware.api.status import Phase, Status
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError, NotLeaderError
from memoryaware.cluster.resources import MEMORY_AWARE_JOBS
from memoryaware.controller.informers.job_cache import CachedJob, JobCache
from memoryaware.controller.jobs.metrics import JobMetrics
from memoryaware.controller.runtime.recorder import RecordEvent
from memoryaware.jobs.actions import Plan
from memoryaware.views.job import JobView

log = logging.getLogger(__name__)


class StatusWriter:
    """A notice is something that the controller knows and the planner does not. It takes the status's first line."""

    def __init__(self, client: Client, cache: JobCache, metrics: JobMetrics, record_event: RecordEvent) -> None:
        self._client, self._cache, self._metrics, self._record_event = client, cache, metrics, record_event

    async def write(self, entry: CachedJob, job: JobView, planned: Plan, notice: Event | None) -> None:
        """Raises ApiError 409 or 404 if the job has changed since the version that was planned."""
        status = planned.status
        if notice:
            status = _with_notice(status or job.status, notice)
            if vars(status) == vars(job.status):
                return
        if status is None:
            return
        if (written := await self._replace(entry, job, status)) and planned.ledger:
            written.ledger = planned.ledger
        has_just_failed = status.phase is Phase.FAILED and not job.status.finished
        self._metrics.add(job.namespace, planned.counts, has_just_failed)
        for event in planned.events:
            self.announce(job, event)

    async def try_to_show(self, entry: CachedJob, job: JobView, notice: Event) -> None:
        """For when no plan gets as far as `write`, or its status is what cannot be written."""
        self.announce(job, notice)
        status = _with_notice(job.status, notice)
        if vars(status) != vars(job.status):
            with suppress(ApiError, NotLeaderError):
                await self._replace(entry, job, status)

    def announce(self, job: JobView, event: Event) -> None:
        log.info(event.message, extra={"namespace": job.namespace, "job": job.name, "reason": str(event.reason)})
        for subject in job.event_subjects:
            self._record_event(subject, event)

    async def _replace(self, entry: CachedJob, job: JobView, status: Status) -> JobView | None:
        metadata = {"name": job.name, "namespace": job.namespace, "uid": job.uid, "resourceVersion": str(job.version)}
        body = {"apiVersion": names.API_VERSION, "kind": names.JOB_KIND, "metadata": metadata}
        try:
            answer = await self._client.replace(MEMORY_AWARE_JOBS, body | {"status": status.to_json()}, "status")
        except ApiError:
            self._cache.mark_stale(entry)
            raise
        if written := self._cache.put_job(answer):
            written.status = status
        return written


def _with_notice(status: Status, notice: Event) -> Status:
    if status.finished:
        return status
    reason, rest = str(notice.reason), [each for each in status.summary if each != status.message]
    summary = [notice.message, *rest[: max(len(status.summary) - 1, 0)]]
    return status.model_copy(
        update={"reason": reason, "display_reason": reason, "message": notice.message, "summary": summary}
    )
