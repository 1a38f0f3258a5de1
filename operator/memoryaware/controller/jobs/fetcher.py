"""Reading from the API server what a job's plan asks for, and what the cache cannot be trusted for."""

import asyncio
import hashlib
from collections.abc import Callable

import orjson

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.resources import MEMORY_AWARE_JOBS, PODS
from memoryaware.controller.informers.job_cache import CachedJob, JobCache
from memoryaware.controller.informers.lookups import Lookups
from memoryaware.controller.informers.related import Related
from memoryaware.controller.jobs.state import Admission
from memoryaware.controller.runtime.concurrency import all_of, each
from memoryaware.diagnosis.wants import Findings, WantedLogs, Wants
from memoryaware.jobs.observe.placement import placement_to_survey
from memoryaware.jobs.snapshot import Snapshot
from memoryaware.views.job_pod import PodView, position_in
from memoryaware.views.packed import Packed

_DRY_RUN_SECONDS = 60
_MOST_DRY_RUNS_KEPT = 128
_LARGEST_DRY_RUN_KEPT = 64 << 10
_IDENTITY_LABELS = {
    *names.BATCH_JOB_NAME_LABELS,
    *names.BATCH_JOB_UID_LABELS,
    names.JOB_NAME_LABEL,
    names.JOB_UID_LABEL,
}


class Fetcher:
    def __init__(
        self, client: Client, cache: JobCache, related: Related, lookups: Lookups, clock: Callable[[], float]
    ) -> None:
        self._client, self._cache, self._related, self._lookups, self._clock = client, cache, related, lookups, clock
        # By a digest of what admission sees: until when the answer holds, and the pod's spec as admitted.
        self._dry_runs: dict[bytes, tuple[float, Packed]] = {}
        self._dry_run_locks: dict[bytes, asyncio.Lock] = {}

    async def refresh_stale(self, entry: CachedJob) -> Findings:
        found = Findings()
        if entry.is_stale or (entry.job is None and not entry.is_deleted):
            name = entry.name
            body = await self._client.get(MEMORY_AWARE_JOBS, entry.key.namespace, name) if name else None
            self._cache.refresh_job(entry, name, body)
        if entry.stale_pods:
            await each(sorted(entry.stale_pods), lambda name: self._read_pod(entry, name, found))
        return found

    async def fetch(self, entry: CachedJob, admission: Admission, snapshot: Snapshot, wants: Wants) -> None:
        """Adds the answers to the snapshot's findings."""
        job, found = snapshot.job, snapshot.findings
        await all_of(
            each(sorted(wants.pods), lambda name: self._look_for_pod(entry, name, found)),
            self._read_pod_events(job.namespace, wants.pod_events, found),
            each(sorted(wants.node_events), lambda node: self._read_node_events(node, found)),
            each(sorted(wants.workloads), lambda uid: self._read_workload(job.namespace, uid, found)),
            each(sorted(wants.logs), lambda wanted: self._read_logs(job.namespace, wanted, found)),
        )
        found.claim_events |= await self._lookups.claim_events(job.namespace, wants.claim_events)
        if wants.capacity:
            found.capacity = await self._lookups.capacity(placement_to_survey(snapshot), job.namespace)
            found.surveyed = True
        if wants.trial:
            await self.dry_run(admission, wants.trial)

    async def _read_pod(self, entry: CachedJob, name: str, found: Findings) -> bool:
        """Whether the job has a pod of that name."""
        known = entry.pods.get(name)
        body = await self._client.get(PODS, entry.key.namespace, name)
        self._cache.refresh_pod(entry, name, known, body)
        if body is None:
            return False
        view = PodView(body, self._clock(), (entry.name, entry.key.uid))
        if view.job_uid == entry.key.uid and not view.is_foreign:
            return True
        if position_in(name, entry.name, entry.key.uid):
            found.taken_pod_names.add(name)
        return False

    async def _look_for_pod(self, entry: CachedJob, name: str, found: Findings) -> None:
        if not await self._read_pod(entry, name, found):
            found.absent_pods.add(name)

    async def _read_pod_events(self, namespace: str, uids: frozenset[str], found: Findings) -> None:
        found.pod_events.update(await self._lookups.pod_events(namespace, uids))

    async def _read_node_events(self, node: str, found: Findings) -> None:
        found.node_events[node] = await self._lookups.node_events(node)

    async def _read_logs(self, namespace: str, wanted: WantedLogs, found: Findings) -> None:
        found.logs[wanted.uid] = await self._lookups.logs.read(namespace, wanted)

    async def _read_workload(self, namespace: str, pod_uid: str, found: Findings) -> None:
        found.workloads[pod_uid] = await self._lookups.workload(namespace, pod_uid)

    async def dry_run(self, admission: Admission, pod: Json) -> None:
        """It shows what admission adds to a pod. Jobs with one template, submitted together, share the answer."""
        digest = self._digest(pod)
        async with self._dry_run_locks.setdefault(digest, asyncio.Lock()):
            known = self._dry_runs.get(digest)
            try:
                if known and self._clock() < known[0]:
                    admitted = known[1].unpack()
                else:
                    admitted = (await self._client.create(PODS, pod, dry_run=True))["spec"]
                    self._keep_dry_run(digest, admitted)
                admission.tried(pod["spec"], admitted)
            except ApiError as error:
                admission.refused(error, self._clock())
            finally:
                self._dry_run_locks.pop(digest, None)

    def _keep_dry_run(self, digest: bytes, admitted: Json) -> None:
        now, packed = self._clock(), Packed(admitted)
        self._dry_runs.pop(digest, None)
        if packed.size <= _LARGEST_DRY_RUN_KEPT:
            self._dry_runs[digest] = now + _DRY_RUN_SECONDS, packed
        for oldest in list(self._dry_runs):
            if now < self._dry_runs[oldest][0] and len(self._dry_runs) <= _MOST_DRY_RUNS_KEPT:
                break
            del self._dry_runs[oldest]

    def _digest(self, pod: Json) -> bytes:
        """Of all that admission sees, but for the job's name and UID."""
        metadata = pod["metadata"]
        labels = {key: value for key, value in metadata["labels"].items() if key not in _IDENTITY_LABELS}
        owners = [each["kind"] for each in metadata["ownerReferences"]]
        limit_ranges = [each["spec"] for each in self._related.limit_ranges.in_namespace(metadata["namespace"])]
        anonymous = metadata | {"name": "", "labels": labels, "ownerReferences": owners}
        seen = [anonymous, pod["spec"] | {"hostname": ""}, limit_ranges]
        return hashlib.sha256(orjson.dumps(seen, option=orjson.OPT_SORT_KEYS)).digest()
