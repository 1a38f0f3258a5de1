"""Carrying out what a plan asks of pods. Every write is safe to repeat, and safe on a stale view."""

import logging
import math
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.resources import PODS
from memoryaware.controller.informers.job_cache import CachedJob, JobCache, JobKey
from memoryaware.controller.jobs.state import JobState
from memoryaware.controller.runtime.concurrency import each, in_flight_for
from memoryaware.controller.runtime.workqueue import Queue
from memoryaware.jobs.actions import Create, PatchMetadata, RemoveFinalizer, Resize, StopPod
from memoryaware.views.job_pod import PodView

log = logging.getLogger(__name__)


def finalizer_removal(uid: str) -> Json:
    """A strategic merge patch. The UID keeps it off a later pod of the same name."""
    return {"metadata": {"uid": uid, "$deleteFromPrimitiveList/finalizers": [names.FINALIZER]}}


@dataclass
class PodWriter:
    """For one pass over one job."""

    urgent: Client
    bulk: Client
    cache: JobCache
    queue: Queue[JobKey]
    entry: CachedJob
    state: JobState
    clock: Callable[[], float]
    _was_refused: bool = False

    @property
    def at_once(self) -> int:
        """For requests in bulk."""
        limiter = self.bulk.limiter
        return in_flight_for(limiter.per_second if limiter else math.inf, self.state.fastest_create)

    async def create_all(self, creates: Sequence[Create]) -> None:
        """Until a pod has been accepted, one goes first, so that a refusal costs one request and not a batch."""
        is_proven = self.entry.active_pods > 0 and self.state.admission.refusal is None
        first = 0 if is_proven else 1
        await each(creates[:first], self._create)
        await each(creates[first:], self._create, self.at_once)

    async def _create(self, create: Create) -> None:
        if self._was_refused:
            return
        client = self.urgent if create.attempt > 1 else self.bulk
        began = time.perf_counter()
        try:
            # The dry run has checked the template's fields.
            pod = await client.create(PODS, create.pod, strict=False)
        except ApiError as error:
            if not error.is_refusal:
                self.cache.mark_pod_stale(self.entry, create.pod["metadata"]["name"])
            if not self._was_refused:
                self.state.admission.refused(error, self.clock(), create.index, create.attempt)
                self._was_refused = True
                self.queue.add(self.entry.key)
            return
        self.state.fastest_create = min(self.state.fastest_create, time.perf_counter() - began)
        self.cache.put_pod(pod)
        if not self._was_refused:
            self.state.admission.accepted(pod["spec"])

    async def stop(self, stop: StopPod) -> None:
        pod = stop.pod
        mark = {"metadata": {"resourceVersion": str(pod.version), "annotations": {names.STOPPED_ANNOTATION: stop.mark}}}
        if stop.keep_logs:
            try:
                await self._change(pod, self._patch(pod, mark | {"spec": {"activeDeadlineSeconds": 1}}))
                return
            except ApiError as error:
                # A deadline moves a pod into the scope of other quotas, which may refuse it.
                if not error.is_refusal:
                    raise
        if marked := await self._change(pod, self._patch(pod, mark)):
            await self._delete(pod, marked["metadata"]["resourceVersion"])

    async def resize(self, resize: Resize) -> None:
        pod = resize.pod
        patch = {"metadata": {"resourceVersion": str(pod.version)}, "spec": resize.spec}
        try:
            await self._change(pod, self.urgent.patch(PODS, pod.namespace, pod.name, patch, "strategic", "resize"))
        except ApiError as error:
            if not error.is_refusal:
                raise
            log.warning("pod %s/%s cannot be grown in place: %s", pod.namespace, pod.name, error.message)
            self.state.refused_resizes = {uid for uid in self.state.refused_resizes if uid in self.cache.pods}
            self.state.refused_resizes.add(pod.uid)
            self.queue.add(self.entry.key)

    async def patch_metadata(self, patch: PatchMetadata) -> None:
        await self._change(patch.pod, self._patch(patch.pod, {"metadata": {"uid": patch.pod.uid, **patch.metadata}}))

    async def remove_finalizer(self, removal: RemoveFinalizer) -> None:
        pod, patch = removal.pod, finalizer_removal(removal.pod.uid)
        if removal.cause:
            patch["metadata"]["annotations"] = {names.CAUSE_ANNOTATION: removal.cause.value}
        if removal.clears_managed_fields:
            patch["metadata"]["managedFields"] = [{}]
        await self._change(pod, self.bulk.patch(PODS, pod.namespace, pod.name, patch, "strategic"))

    async def delete(self, pod: PodView) -> None:
        await self._delete(pod, str(pod.version))

    async def _delete(self, pod: PodView, version: str) -> None:
        preconditions = {"uid": pod.uid, "resourceVersion": version}
        await self._change(pod, self.bulk.delete(PODS, pod.namespace, pod.name, preconditions))

    def _patch(self, pod: PodView, patch: Json) -> Awaitable[Json]:
        return self.urgent.patch(PODS, pod.namespace, pod.name, patch)

    async def _change(self, pod: PodView, request: Awaitable[Json]) -> Json | None:
        """None if the pod had changed or gone. It is then read again, and the job is planned again."""
        try:
            answer = await request
        except ApiError as error:
            self.cache.mark_pod_stale(self.cache.entries.get(JobKey(pod.namespace, pod.job_uid), self.entry), pod.name)
            if error.status not in (404, 409):
                raise
            self.queue.add(JobKey(pod.namespace, pod.job_uid))
            return None
        self.cache.put_pod(answer)
        return answer
