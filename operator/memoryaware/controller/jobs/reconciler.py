"""One pass over one MemoryAwareJob: plan, record, and only then act."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from memoryaware.accounting.batches import last_batch_added
from memoryaware.api.base import Json
from memoryaware.api.causes import Reason
from memoryaware.api.events import Event
from memoryaware.api.settings import Settings
from memoryaware.api.status import Phase
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError, NotLeaderError
from memoryaware.cluster.resources import MEMORY_AWARE_JOBS
from memoryaware.controller.informers.batch_job_store import template_of
from memoryaware.controller.informers.job_cache import BATCH_SECONDS, CachedJob, JobCache, JobKey
from memoryaware.controller.informers.lookups import Lookups
from memoryaware.controller.informers.related import Related
from memoryaware.controller.jobs.fetcher import Fetcher
from memoryaware.controller.jobs.history import HistoryTarget, PoliciesIn, history_target
from memoryaware.controller.jobs.metrics import JobMetrics
from memoryaware.controller.jobs.outbox import send_outbox
from memoryaware.controller.jobs.planner import Planner
from memoryaware.controller.jobs.pod_writer import PodWriter
from memoryaware.controller.jobs.state import JobState
from memoryaware.controller.jobs.status_writer import StatusWriter
from memoryaware.controller.profile_writer import ProfileWriter
from memoryaware.controller.runtime.concurrency import all_of, each
from memoryaware.controller.runtime.failures import FailureStreak, describe_failure
from memoryaware.controller.runtime.recorder import RecordEvent
from memoryaware.controller.runtime.workqueue import NEVER, Priority, Queue
from memoryaware.controller.sampler import RunningPod
from memoryaware.diagnosis.wants import Findings
from memoryaware.jobs import leftovers
from memoryaware.jobs.actions import Plan
from memoryaware.jobs.adoption.ownership import seconds_until_restored
from memoryaware.jobs.snapshot import Snapshot
from memoryaware.memory.caution import Neighbours
from memoryaware.views.job import JobView

# Each answer may call for another: a pod, its Events, the nodes, a dry run. A plan that still lacks some is safe.
_MOST_ROUNDS = 5
# After this many in a row, a conflict is treated like any other error.
_MOST_CONFLICTS = 10
_POLL_SECONDS = 5
# A pass holds several parsed copies of a spec, so large ones take turns. That also leaves workers for the other jobs.
_SMALL_SPEC_BYTES = 64 << 10
_MOST_BYTES_IN_WORK = 3 << 19
_LARGE_SPEC_WAIT_SECONDS = 0.1
_NO_UID = "00000000-0000-0000-0000-000000000000"
_RETRY_AFTER_QUOTA_CHANGE_SECONDS = 0.25


class JobReconciler:
    def __init__(
        self,
        client: Client,
        cache: JobCache,
        related: Related,
        lookups: Lookups,
        queue: Queue[JobKey],
        settings: Callable[[], Settings],
        metrics: JobMetrics,
        record_event: RecordEvent,
        clock: Callable[[], float],
        policies_in: PoliciesIn = lambda namespace: (),
    ) -> None:
        self.states: dict[JobKey, JobState] = {}
        self._client, self._bulk = client, replace(client, urgent=False)
        self._cache, self._related, self._queue, self._settings = cache, related, queue, settings
        self._metrics, self._clock = metrics, clock
        self._status = StatusWriter(client, cache, metrics, record_event)
        self._fetcher = Fetcher(client, cache, related, lookups, clock)
        self._profiles = ProfileWriter(self._bulk, related)
        self._policies_in = policies_in
        self._planner = Planner()
        self._bytes_in_work = 0
        related.limit_ranges.subscribe(self._limits_changed)
        related.quotas.subscribe(self._limits_changed)
        related.subscribe_to_reachability(self._node_changed)

    def running_pods(self) -> Iterator[RunningPod]:
        """Of the jobs that name a profile or run under a policy."""
        for key, state in self.states.items():
            if state.keeps_history and (entry := self._cache.entries.get(key)):
                running = (pod for pod in entry.pods.values() if pod.running)
                yield from (RunningPod(pod.namespace, pod.name, pod.uid, pod.created) for pod in running)

    def log_fields(self, key: JobKey) -> dict[str, str]:
        entry = self._cache.entries.get(key)
        return {"namespace": key.namespace, "job": entry.name} if entry else {}

    async def reconcile(self, key: JobKey) -> float:
        """Returns the seconds until the job must be looked at again."""
        entry = self._cache.entries.get(key)
        if entry is None:
            return NEVER
        if entry.job and self._planner.is_busy_for(entry.job):
            return BATCH_SECONDS / 4
        size = entry.job.spec_bytes if entry.job else 0
        if size > _SMALL_SPEC_BYTES and self._bytes_in_work > _MOST_BYTES_IN_WORK:
            return _LARGE_SPEC_WAIT_SECONDS
        state = self.states.get(key) or self.states.setdefault(key, JobState())
        self._bytes_in_work += size
        try:
            delay = await self._reconcile(entry, state)
        except NotLeaderError:
            raise
        except Exception as error:
            if state.failures.add(self._clock()) and entry.job:
                state.failure_notice = Event(Reason.RECONCILE_ERROR, describe_failure(error), warning=True)
                await self._status.try_to_show(entry, entry.job, state.failure_notice)
            raise
        finally:
            self._bytes_in_work -= size
            if entry.job:
                self._cache.done_reading(entry.job)
        if state.failures.count and not state.conflicts:
            # If the status tells of the failure, one more pass puts that right.
            delay = 0 if state.failure_notice else delay
            state.failures, state.failure_notice = FailureStreak(), None
        is_finished = entry.job and entry.job.phase in (Phase.SUCCEEDED, Phase.FAILED)
        if self._cache.forget_if_done(entry) or (is_finished and delay > BATCH_SECONDS):
            del self.states[key]
        return delay

    async def _reconcile(self, entry: CachedJob, state: JobState) -> float:
        found = await self._fetcher.refresh_stale(entry)
        if entry.job and (wait := seconds_until_restored(entry.job, self._clock())) > 0:
            return wait
        job, planned = await self._plan(entry, state, found)
        notice = state.failure_notice
        if job and planned.creates:
            earlier = self._cache.pods_of_unseen_jobs(job.namespace, job.name)
            planned, waiting = leftovers.hold_back(planned, job, self._batch_job_of(job), earlier, self._clock())
            notice = notice or waiting
        if job and not await self._write_status(entry, state, job, planned, notice):
            return 0
        self._remember(entry, state, planned)
        await self._act(entry, state, planned)
        self._cache.expire_unwatched(entry)
        return min(self._time_until_next(planned), _POLL_SECONDS if entry.unwatched_pods else NEVER)

    async def dry_run_ahead(self, manifest: Json) -> None:
        """Start the dry run for a job that is still being created, so that its first pod waits for only one of them."""
        job = JobView(manifest | {"metadata": manifest["metadata"] | {"uid": _NO_UID, "resourceVersion": "0"}})
        entry, state = CachedJob(JobKey(job.namespace, job.uid), job.name), JobState()
        snapshot = self._snapshot(entry, state, job, Findings())
        if trial := (await self._planner.plan(snapshot)).wants.trial:
            # The job's own pass will meet any error again, and report it.
            with suppress(ApiError):
                await self._fetcher.dry_run(state.admission, trial)

    async def _plan(self, entry: CachedJob, state: JobState, found: Findings) -> tuple[JobView | None, Plan]:
        for rounds_left in reversed(range(_MOST_ROUNDS)):
            job = entry.job
            if job is None:
                batch_job = self._related.batch_jobs.get(entry.key.namespace, entry.name)
                return None, leftovers.plan_for_deleted_job(entry.pods.values(), entry.was_seen, batch_job)
            snapshot = self._snapshot(entry, state, job, found)
            self._cache.mark_planned(entry)
            with self._metrics.plan_duration.time():
                planned = await self._planner.plan(snapshot)
            if not (planned.wants and rounds_left):
                break
            await self._fetcher.fetch(entry, state.admission, snapshot, planned.wants)
        return job, planned

    def _snapshot(self, entry: CachedJob, state: JobState, job: JobView, found: Findings) -> Snapshot:
        related, spec = self._related, job.reading.spec
        profile, problem = (
            related.profile(job.namespace, spec.memory.profile) if spec and spec.memory.profile else (None, "")
        )
        is_paused = self._clock() < state.profile_problem_until
        if is_paused and profile is not None:
            profile, problem = None, state.profile_problem
        target = None if is_paused else self._history_target(job, state)
        history = related.profile(job.namespace, target.identity.profile)[0] if target else None
        batch_job, state.keeps_history = self._batch_job_of(job), history is not None
        return Snapshot(
            job=job,
            pods=entry.pods.values(),
            now=self._clock(),
            settings=self._settings(),
            template=template_of(batch_job) if batch_job else None,
            nodes=related.nodes.by_name(),
            unreachable_nodes=related.unreachable_nodes,
            limit_ranges=related.limit_ranges.in_namespace(job.namespace),
            quotas=related.quotas.in_namespace(job.namespace),
            neighbours=related.neighbours(job.namespace) if profile else Neighbours(),
            profile=profile,
            profile_problem=problem,
            definition=target.definition if target else (),
            keeps_history=state.keeps_history,
            samples=related.samples,
            last_batch_added=max(state.last_batch_added, last_batch_added(history, job.uid)) if history else 0,
            admitted=state.admission.size,
            admitted_placement=state.admission.placement,
            raised_by_admission=state.admission.raised,
            priority_class=state.admission.priority_class,
            refusal=state.admission.refusal,
            refused_resizes=state.refused_resizes,
            vanished=entry.vanished,
            status_written_at=state.status_written_at,
            cached_verdicts=state.cached_verdicts,
            findings=found,
        )

    def _history_target(self, job: JobView, state: JobState) -> HistoryTarget | None:
        spec, policies = job.reading.spec, tuple(self._policies_in(job.namespace))
        if spec is None or not (spec.memory.profile or policies):
            return None
        batch_job = self._batch_job_of(job)
        inputs = job.generation, batch_job is None, policies
        if state.history_target[0] != inputs:
            state.history_target = inputs, history_target(job, batch_job, policies)
        return state.history_target[1]

    def _batch_job_of(self, job: JobView) -> Json | None:
        """Anyone can write any UID into an owner reference, so the namespace and the name must match too."""
        batch_job = self._related.batch_jobs.get(job.namespace, job.name)
        return batch_job if batch_job and batch_job["metadata"]["uid"] == job.batch_job_uid else None

    async def _write_status(
        self, entry: CachedJob, state: JobState, job: JobView, planned: Plan, notice: Event | None
    ) -> bool:
        """False if the job has changed since the version that was planned."""
        try:
            await self._status.write(entry, job, planned, notice)
        except ApiError as error:
            if error.status not in (404, 409) or state.conflicts >= _MOST_CONFLICTS:
                raise
            state.conflicts += 1
            return False
        state.conflicts = 0
        return True

    def _remember(self, entry: CachedJob, state: JobState, planned: Plan) -> None:
        if planned.status:
            state.status_written_at = self._clock()
        if not planned.is_partial:
            state.cached_verdicts, state.blocked = planned.cached_verdicts, planned.blocked
        if planned.prunes:
            state.admission.made_room()
        for pod in planned.settled:
            pod.forget_body()
        if entry.vanished:
            ledger = planned.ledger or (entry.job.ledger if entry.job and planned.wants else None)
            self._cache.forget_vanished(entry, except_indexes=ledger.live if ledger else ())

    async def _act(self, entry: CachedJob, state: JobState, planned: Plan) -> None:
        """The steps run side by side, so that no finalizer waits on a create that could be refused."""
        pods = PodWriter(self._client, self._bulk, self._cache, self._queue, entry, state, self._clock)
        steps: list[Awaitable[object]] = []
        if planned.creates:
            steps.append(pods.create_all(planned.creates))
        if planned.resizes or planned.stops or planned.patches or planned.deletes:
            steps += (each(planned.resizes, pods.resize), each(planned.stops, pods.stop))
            steps += (each(planned.patches, pods.patch_metadata), each(planned.deletes, pods.delete))
        if planned.finalizer_removals:
            steps.append(each(planned.finalizer_removals, pods.remove_finalizer, pods.at_once))
        if planned.prunes:
            steps.append(each(planned.prunes, pods.delete, pods.at_once))
        has_news = planned.profile_update or planned.history_batch
        if has_news and entry.job and (target := self._history_target(entry.job, state)):
            steps.append(send_outbox(self._profiles, entry.key, state, target, planned, self._clock))
        if planned.delete_job and entry.job:
            steps.append(self._delete_job(entry, entry.job))
        await all_of(*steps)

    async def _delete_job(self, entry: CachedJob, job: JobView) -> None:
        self._cache.mark_stale(entry)
        try:
            await self._bulk.delete(
                MEMORY_AWARE_JOBS, job.namespace, job.name, {"uid": job.uid, "resourceVersion": str(job.version)}
            )
        except ApiError as error:
            if error.status not in (404, 409):
                raise
            self._queue.add(entry.key, Priority.URGENT)

    def _time_until_next(self, done: Plan) -> float:
        batches = done.creates, done.finalizer_removals, done.prunes
        if any(len(batch) >= self._settings().batch for batch in batches):
            return 0
        needs_follow_up = (
            done.creates or done.finalizer_removals or done.profile_update or done.history_batch or done.wants
        )
        return min(BATCH_SECONDS if needs_follow_up else NEVER, done.wake_at - self._clock())

    def _limits_changed(self, before: Json | None, after: Json | None) -> None:
        """A quota or a LimitRange has changed, so a pod that was refused may be accepted now."""
        namespace = (after or before or {})["metadata"]["namespace"]
        for key, state in self.states.items():
            if state.admission.refusal and key.namespace == namespace:
                state.admission.retry_by(self._clock() + _RETRY_AFTER_QUOTA_CHANGE_SECONDS)
                self._queue.add_after(key, _RETRY_AFTER_QUOTA_CHANGE_SECONDS)

    def _node_changed(self, name: str) -> None:
        for key, entry in self._cache.entries.items():
            if entry.active_pods and any(pod.node == name for pod in entry.pods.values()):
                if state := self.states.get(key):
                    state.cached_verdicts = {}
                self._queue.add(key)
