"""One watch of Jobs and one of batch pods, for all namespaces, while any policy exists.

The API server leaves services' pods out. What comes from a namespace that no policy covers is dropped, and is listed
again if a policy comes to cover it.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.informer import Informer
from memoryaware.cluster.resources import BATCH_JOBS, PODS
from memoryaware.cluster.store import Handlers, Listing, Store, Tombstones, version_of
from memoryaware.controller.policies.cache import PolicyCache
from memoryaware.controller.policies.held_pods import RecentlyDeleted
from memoryaware.controller.policies.observer import Observer

log = logging.getLogger(__name__)

_NOT_OURS = f"!{names.JOB_UID_LABEL}"
_NOT_SERVICES = "spec.restartPolicy!=Always"
# For more namespaces than this, one list of them all is cheaper.
_MOST_LISTED_SINGLY = 20
_RETRY_SECONDS = 2


class CoveredStore:
    """Passes on the changes in covered namespaces. A list may run beside the watch: no version follows a later one."""

    def __init__(
        self,
        covers: Callable[[str], bool],
        on_update: Callable[[Json], object],
        on_delete: Callable[[Json], object],
        clock: Callable[[], float],
    ) -> None:
        self._covers, self._on_update, self._on_delete = covers, on_update, on_delete
        self._tombstones = Tombstones(clock)
        self.versions: dict[str, dict[str, int]] = defaultdict(dict)
        """By namespace and UID."""
        self.skipped: set[str] = set()
        """The namespaces of which something was dropped."""

    def put(self, body: Json) -> None:
        namespace, uid, version = body["metadata"]["namespace"], body["metadata"]["uid"], version_of(body)
        if not self._covers(namespace):
            self.skipped.add(namespace)
        elif not self._tombstones.covers(uid, version) and version >= self.versions[namespace].get(uid, 0):
            self.versions[namespace][uid] = version
            self._on_update(body)

    def delete(self, body: Json) -> None:
        namespace, uid = body["metadata"]["namespace"], body["metadata"]["uid"]
        if self._covers(namespace):
            self._tombstones.add(uid, version_of(body))
            self.versions[namespace].pop(uid, None)
            if not self.versions[namespace]:
                del self.versions[namespace]
            self._on_delete(body)

    def prune(self, listing: Listing) -> None:
        for namespace, known in list(self.versions.items()):
            for uid in [uid for uid, version in known.items() if listing.proves_deleted(namespace, uid, version)]:
                self.delete({"metadata": {"namespace": namespace, "uid": uid, "resourceVersion": str(listing.version)}})

    def forget(self, namespace: str) -> list[str]:
        """For one that is no longer covered. Returns the UIDs that it had."""
        if uids := list(self.versions.pop(namespace, ())):
            self.skipped.add(namespace)
        return uids


class Watches:
    def __init__(
        self, client: Client, served: Sequence[str], cache: PolicyCache, observer: Observer, clock: Callable[[], float]
    ) -> None:
        """No `served` namespaces means all."""
        self._client, self._served, self._cache, self._observer = client, served, cache, observer
        self._jobs = CoveredStore(cache.covers, self._job_changed, self._job_deleted, clock)
        self._pods = CoveredStore(cache.covers, self._pod_changed, self._pod_deleted, clock)
        self._deleted = RecentlyDeleted(clock)
        self._informers: Sequence[Informer] = ()
        self._leads = self._has_started = False
        self._list_error = ""
        self._to_list: set[str] = set()
        self._being_listed: set[str] = set()
        self._has_lists_to_do, self._policies_changed = asyncio.Event(), asyncio.Event()
        cache.subscribe(self._coverage_changed)

    async def start_leading(self) -> None:
        self._leads = True
        # A standby keeps no pods.
        self._list_later(*self._pods.versions)
        for body in self._deleted.drain():
            if self._cache.covers(body["metadata"]["namespace"]):
                self._observer.pod_changed(body, is_news=False)
                self._observer.pod_deleted(body)
            await asyncio.sleep(0)

    def problem(self, namespace: str) -> str:
        """Why the namespace's pods are not being observed, or else empty."""
        problem = next((each.problem for each in self._informers if each.problem), "")
        return problem or ("" if self._is_listed(namespace) else self._list_error or "they have not been listed yet")

    @property
    def knows_jobs(self) -> bool:
        """They are listed after every other cache. Until then, the webhook cannot tell which Jobs have opted out."""
        return bool(self._informers) and self._informers[0].has_synced

    def startup_problem(self) -> str:
        """Only a new replica waits for the Jobs. A first policy must not make all replicas unready at once."""
        return "" if self._has_started or self.knows_jobs else "jobs have not been listed yet"

    def is_starting(self, namespace: str) -> bool:
        """Its first list is under way, and nothing has failed."""
        return (
            not self._is_listed(namespace)
            and not self._list_error
            and all(each.error is None for each in self._informers)
        )

    async def run(self, wait_for_caches: Callable[[], Awaitable[None]]) -> None:
        await wait_for_caches()
        self._has_started = not self._cache.has_policies
        async with asyncio.TaskGroup() as group:
            while True:
                await self._wait_until(has_policies=True)
                following = group.create_task(self._follow())
                await self._wait_until(has_policies=False)
                self._has_started = True
                following.cancel()
                await asyncio.wait([following])

    async def _wait_until(self, has_policies: bool) -> None:
        while self._cache.has_policies != has_policies:
            self._policies_changed.clear()
            await self._policies_changed.wait()

    async def _follow(self) -> None:
        self._jobs.skipped, self._pods.skipped, self._to_list, self._being_listed = set(), set(), set(), set()
        self._informers = self._informers_for(self._served, self._jobs, self._pods)
        try:
            async with asyncio.TaskGroup() as group:
                # Jobs first, since a pod's workload may be its Job's CronJob.
                for informer in self._informers:
                    group.create_task(informer.run())
                    await informer.wait_for_sync()
                    self._has_started = True
                while True:
                    await self._has_lists_to_do.wait()
                    self._has_lists_to_do.clear()
                    await self._list_again()
        finally:
            self._informers = ()

    def _informers_for(self, namespaces: Sequence[str], jobs: Store, pods: Store) -> Sequence[Informer]:
        return (
            Informer(self._client, BATCH_JOBS, jobs, namespaces),
            Informer(self._client, PODS, pods, namespaces, _NOT_OURS, _NOT_SERVICES),
        )

    async def _list_again(self) -> None:
        """Beside the watches, which go on and bring every deletion."""
        due = self._being_listed = self._to_list
        self._to_list = set()

        def into(store: Store) -> Store:
            return Handlers(lambda body: store.put(body) if body["metadata"]["namespace"] in due else None, bool)

        namespaces = sorted(due) if self._served or len(due) <= _MOST_LISTED_SINGLY else ()
        try:
            for informer in self._informers_for(namespaces, into(self._jobs), into(self._pods)) if due else ():
                await informer.list_once()
            self._list_error = ""
        except ApiError as error:
            log.warning("cannot list the Jobs and pods under a policy: %s", error)
            self._list_error = f"they cannot be listed: {error}"
            self._list_later(*due)
            await asyncio.sleep(_RETRY_SECONDS)
        self._being_listed = set()

    def _list_later(self, *namespaces: str) -> None:
        self._to_list.update(namespaces)
        self._has_lists_to_do.set()

    def _is_listed(self, namespace: str) -> bool:
        has_synced = bool(self._informers) and self._informers[-1].has_synced
        return has_synced and namespace not in self._to_list and namespace not in self._being_listed

    def _coverage_changed(self, namespace: str) -> None:
        self._policies_changed.set()
        if not self._cache.covers(namespace):
            self._pods.forget(namespace)
            self._observer.forget_namespace(namespace)
            for uid in self._jobs.forget(namespace):
                self._cache.jobs.delete(uid)
        elif namespace in self._jobs.skipped or namespace in self._pods.skipped:
            self._jobs.skipped.discard(namespace)
            self._pods.skipped.discard(namespace)
            self._list_later(namespace)

    def _job_changed(self, job: Json) -> None:
        before, facts = self._cache.jobs.get(job["metadata"]["uid"]), self._cache.jobs.put(job)
        if self._leads and (before or self._is_listed(job["metadata"]["namespace"])):
            self._observer.job_changed(job, before, facts)

    def _job_deleted(self, job: Json) -> None:
        self._cache.jobs.delete(job["metadata"]["uid"])

    def _pod_changed(self, pod: Json) -> None:
        is_news = self._is_listed(pod["metadata"]["namespace"])
        if self._leads:
            self._observer.pod_changed(pod, is_news)
            return
        self._observer.note_need(pod)
        if is_news:
            self._observer.read_log(pod)

    def _pod_deleted(self, pod: Json) -> None:
        if not self._leads:
            self._observer.note_need(pod)
            self._deleted.add(pod)
            return
        if "status" in pod and not self._is_listed(pod["metadata"]["namespace"]):
            # The list may not have brought it, and an earlier leader may have recorded it.
            self._observer.pod_changed(pod, is_news=False)
        self._observer.pod_deleted(pod)
