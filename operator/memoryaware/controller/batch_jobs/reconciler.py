"""One pass over a plain Job that names us in `managedBy`: make its MemoryAwareJob, and mirror that one's status."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from memoryaware.api.base import Json
from memoryaware.api.causes import Reason
from memoryaware.api.events import Event
from memoryaware.api.timestamps import parse_time
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError, NotLeaderError
from memoryaware.cluster.resources import BATCH_JOBS, MEMORY_AWARE_JOBS, PODS
from memoryaware.cluster.store import ObjectStore
from memoryaware.controller.informers.batch_job_store import template_of
from memoryaware.controller.informers.job_cache import BATCH_SECONDS, JobCache, JobKey
from memoryaware.controller.last_failures import LastFailures, targets_of
from memoryaware.controller.runtime.concurrency import all_of, each
from memoryaware.controller.runtime.failures import FailureStreak, describe_failure
from memoryaware.controller.runtime.recorder import RecordEvent
from memoryaware.controller.runtime.workqueue import NEVER, ObjectKey, Queue
from memoryaware.jobs.adoption import ownership
from memoryaware.jobs.adoption import spec as adoption
from memoryaware.jobs.adoption import status as mirror
from memoryaware.jobs.adoption.last_failure import last_failure_of
from memoryaware.jobs.adoption.ownership import RESTORE_SECONDS, Remedy
from memoryaware.views.batch_job import BadAnnotationError, in_job_terms, is_finished, is_ours
from memoryaware.views.job import JobView
from memoryaware.views.job_pod import PodView
from memoryaware.views.packed import MAX_DEPTH

_SILENT_WAIT_SECONDS = 5


@dataclass
class _Trouble:
    last_warning: str = ""
    has_lost_its_job: bool = False
    """Its MemoryAwareJob was deleted, perhaps before the Job's status showed that it had begun."""
    failures: FailureStreak = field(default_factory=FailureStreak)


class BatchJobReconciler:
    """A Job and its MemoryAwareJob have the same namespace and name, which is the key."""

    def __init__(
        self,
        client: Client,
        cache: JobCache,
        batch_jobs: ObjectStore,
        queue: Queue[ObjectKey],
        record_event: RecordEvent,
        clock: Callable[[], float],
        prepare: Callable[[Json], Awaitable[None]],
        last_failures: LastFailures,
    ) -> None:
        """`prepare` is given each new MemoryAwareJob, and runs while that is being created."""
        self._client, self._bulk = client, replace(client, urgent=False)
        self._cache, self._batch_jobs, self._queue = cache, batch_jobs, queue
        self._record_event, self._clock, self._prepare = record_event, clock, prepare
        self._last_failures = last_failures
        self._troubles: dict[str, _Trouble] = {}
        """By the Job's UID."""
        batch_jobs.subscribe(self._batch_job_changed)
        cache.subscribe(self._job_changed)

    def _batch_job_changed(self, before: Json | None, after: Json | None) -> None:
        if before and (after is None or after["metadata"]["uid"] != before["metadata"]["uid"]):
            self._troubles.pop(before["metadata"]["uid"], None)
        metadata = (after or before or {})["metadata"]
        self._queue.add(ObjectKey(metadata["namespace"], metadata["name"]))

    def _job_changed(self, job: JobView, is_deleted: bool) -> None:
        key = ObjectKey(job.namespace, job.name)
        if is_deleted and (batch_job := self._batch_jobs.get(*key)):
            if job.made_for_uid == batch_job["metadata"]["uid"]:
                self._trouble(batch_job).has_lost_its_job = True
            # The Job's own deletion may be on its way.
            self._queue.add_after(key, BATCH_SECONDS)
        elif not is_deleted and (job.batch_job_uid or job.made_for_uid):
            self._queue.add(key)

    async def reconcile(self, key: ObjectKey) -> float:
        try:
            delay = await self._reconcile(key)
        except NotLeaderError:
            raise
        except Exception as error:
            if (batch_job := self._batch_jobs.get(*key)) and self._trouble(batch_job).failures.add(self._clock()):
                self._record_event(_subject(batch_job), Event(Reason.RECONCILE_ERROR, describe_failure(error), True))
            raise
        finally:
            if job := self._cache.named(key):
                self._cache.done_reading(job)
        if (batch_job := self._batch_jobs.get(*key)) and (trouble := self._troubles.get(batch_job["metadata"]["uid"])):
            trouble.failures = FailureStreak()
        return delay

    async def _reconcile(self, key: ObjectKey) -> float:
        batch_job, job = self._batch_jobs.get(*key), self._cache.named(key)
        is_unowned = job and job.batch_job_uid is None and not job.terminating
        may_be_ours = job and (job.made_for_uid or (job.restored_by and batch_job))
        if job and is_unowned and may_be_ours and (delay := await self._handle_unowned(job)) is not None:
            return delay
        if batch_job is None or "deletionTimestamp" in batch_job["metadata"]:
            return NEVER
        if job is None or job.batch_job_uid != batch_job["metadata"]["uid"]:
            return NEVER if is_finished(batch_job) else await self._adopt(batch_job)
        if job.made_for_uid != job.batch_job_uid:
            # The first release made it, without the annotation.
            marks = {"annotations": ownership.ownership_of(batch_job)["annotations"]}
            await self._patch(job, {"metadata": marks}, self._bulk)
        return NEVER if is_finished(batch_job) else await self._keep_in_step(batch_job, job)

    async def _keep_in_step(self, batch_job: Json, job: JobView) -> float:
        if batch_job["spec"].get("completions") != job.raw_spec.get("completions"):
            # To go on would report as complete a Job whose new indexes never ran.
            await self._client.delete(MEMORY_AWARE_JOBS, job.namespace, job.name, {"uid": job.uid})
            return await self._fail(batch_job, "spec.completions was changed, which this operator cannot follow.")
        if not job.status.finished:
            await self._pass_on_changes(batch_job, job)
        if job.status.observed_generation < 0:
            return NEVER
        if failure := last_failure_of(job):
            self._last_failures.failed(*targets_of(batch_job), failure, replace=True)
        return NEVER if await self._write_status(batch_job, mirror.mirrored(batch_job, job, self._clock())) else 0

    async def _handle_unowned(self, job: JobView) -> float | None:
        """None if it is not ours. The cache may not show a deletion yet, so the Job is read from the API server."""
        known = self._batch_jobs.get(job.namespace, job.name)
        current = await self._client.get(BATCH_JOBS, job.namespace, job.name)
        self._batch_jobs.refresh(known, current)
        batch_job = current if current and is_ours(current) else None
        remedy, version = ownership.remedy_for_unowned(job, batch_job, self._clock()), str(job.version)
        try:
            if remedy is Remedy.ATTACH and batch_job:
                await self._patch(job, {"metadata": ownership.ownership_of(batch_job) | {"resourceVersion": version}})
            elif remedy is Remedy.DELETE:
                await self._cancel(job)
        except ApiError as error:
            if error.status not in (404, 409):
                raise
        return None if remedy is Remedy.LEAVE else BATCH_SECONDS

    async def _cancel(self, job: JobView) -> None:
        """Some engines delete the pods first and the Job second. A replacement made in between must not start."""

        async def delete(pod: PodView) -> None:
            with suppress(ApiError):
                await self._client.delete(PODS, pod.namespace, pod.name, {"uid": pod.uid})

        entry = self._cache.entries.get(JobKey(job.namespace, job.uid))
        pods = entry.pods.values() if entry else ()
        await each([pod for pod in pods if pod.attempt > 1 and not (pod.running or pod.ended)], delete)
        preconditions = {"uid": job.uid, "resourceVersion": str(job.version)}
        await self._client.delete(MEMORY_AWARE_JOBS, job.namespace, job.name, preconditions, propagation="Orphan")

    async def _adopt(self, batch_job: Json) -> float:
        metadata = batch_job["metadata"]
        key = ObjectKey(metadata["namespace"], metadata["name"])
        age = self._clock() - (parse_time(metadata["creationTimestamp"]) or 0)
        if ownership.restored_by(batch_job) and age < RESTORE_SECONDS:
            # Its MemoryAwareJob, with the tasks' states, may be restored next.
            return RESTORE_SECONDS - age
        trouble = self._troubles.get(metadata["uid"])
        has_begun = mirror.has_begun(batch_job) or (trouble and trouble.has_lost_its_job)
        if not has_begun and self._cache.named(key) is None:
            try:
                return await self._create(batch_job)
            except ApiError as error:
                if error.status != 409:
                    raise
                await self._read_job(key, unless_missing=error)
                return 0
        existing = await self._read_job(key)
        if existing is None and has_begun:
            # To start afresh would run finished tasks a second time.
            return await self._fail(batch_job, "Its MemoryAwareJob was deleted.", Reason.JOB_DELETED)
        if existing is None or existing.batch_job_uid or existing.made_for_uid or existing.terminating:
            # It is ours and new to the cache, or that of an earlier Job of this name and about to be deleted.
            if existing and existing.batch_job_uid != metadata["uid"] and age > _SILENT_WAIT_SECONDS:
                message = (
                    "It waits until an earlier MemoryAwareJob of this name is deleted. Check that one's finalizers."
                )
                self._warn(batch_job, message, Reason.RECONCILE_ERROR)
            return BATCH_SECONDS
        return await self._fail(batch_job, "A MemoryAwareJob of this name exists already: rename the Job.")

    async def _read_job(self, key: ObjectKey, unless_missing: ApiError | None = None) -> JobView | None:
        body = await self._client.get(MEMORY_AWARE_JOBS, *key)
        if body is None and unless_missing:
            raise unless_missing
        if body:
            self._cache.put_job(body)
        return JobView(body) if body else None

    async def _create(self, batch_job: Json) -> float:
        async def create(job: Json) -> None:
            self._cache.put_job(await self._client.create(MEMORY_AWARE_JOBS, job))

        try:
            job = adoption.job_for(_with_template(batch_job))
            await all_of(create(job), self._prepare(job))
        except BadAnnotationError as error:
            return await self._fail(batch_job, str(error))
        except ApiError as error:
            if error.status == 403:
                self._warn(batch_job, f"Its MemoryAwareJob cannot be created: {error.message}")
            if error.status not in (400, 422):
                raise
            return await self._fail(batch_job, in_job_terms(error.message))
        return NEVER

    async def _pass_on_changes(self, batch_job: Json, job: JobView) -> None:
        try:
            await self._patch_spec(job, adoption.changes_to(job.reading.spec, _with_template(batch_job)))
            return
        except BadAnnotationError as error:
            problem = str(error)
        except ApiError as error:
            if not error.is_refusal:
                raise
            problem = in_job_terms(error.message)
        self._warn(batch_job, f"The earlier memory settings stay in force. {problem}")
        await self._patch_spec(job, adoption.essential_changes_to(job.reading.spec, batch_job))

    async def _patch_spec(self, job: JobView, changes: Json) -> None:
        if changes:
            await self._patch(job, {"metadata": {}, "spec": changes})

    async def _patch(self, job: JobView, patch: Json, client: Client | None = None) -> None:
        patch = patch | {"metadata": patch["metadata"] | {"uid": job.uid}}
        self._cache.put_job(await (client or self._client).patch(MEMORY_AWARE_JOBS, job.namespace, job.name, patch))

    async def _fail(self, batch_job: Json, message: str, reason: Reason = Reason.INVALID_SPEC) -> float:
        if not await self._write_status(batch_job, mirror.refused(batch_job, message, self._clock(), reason)):
            return 0
        self._warn(batch_job, message, reason)
        return NEVER

    def _trouble(self, batch_job: Json) -> _Trouble:
        return self._troubles.setdefault(batch_job["metadata"]["uid"], _Trouble())

    def _warn(self, batch_job: Json, message: str, reason: Reason = Reason.INVALID_SPEC) -> None:
        trouble = self._trouble(batch_job)
        if trouble.last_warning != message:
            trouble.last_warning = message
            self._record_event(_subject(batch_job), Event(reason, message, warning=True))

    async def _write_status(self, batch_job: Json, status: Json) -> bool:
        """False if the Job had changed, and must be looked at again."""
        if status == batch_job.get("status"):
            return True
        metadata = batch_job["metadata"]
        body = {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "status": status}
        try:
            self._batch_jobs.put(await self._client.replace(BATCH_JOBS, body, "status"))
            return True
        except ApiError as error:
            if error.status not in (404, 409):
                raise
            current = await self._client.get(BATCH_JOBS, metadata["namespace"], metadata["name"])
            if current and current["metadata"]["resourceVersion"] == metadata["resourceVersion"]:
                raise  # Nothing had changed, so trying again at once would not help.
        self._batch_jobs.refresh(batch_job, current)
        return False


def _with_template(batch_job: Json) -> Json:
    template = template_of(batch_job)
    if template is None:
        raise BadAnnotationError(f"spec.template is nested more than {MAX_DEPTH} levels deep.")
    return batch_job | {"spec": batch_job["spec"] | {"template": template}}


def _subject(batch_job: Json) -> Json:
    identity = {key: batch_job["metadata"][key] for key in ("name", "namespace", "uid")}
    return {"apiVersion": "batch/v1", "kind": "Job"} | identity
