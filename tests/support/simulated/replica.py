"""One operator process. Its requests, answers and watch events each wait until the schedule lets them through."""

import asyncio
import math
from dataclasses import dataclass

from memoryaware.api import names
from memoryaware.api.settings import Settings
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError, NotLeaderError
from memoryaware.cluster.informer import Informer
from memoryaware.cluster.resources import MEMORY_AWARE_JOBS, NODES, PODS, PROFILES
from memoryaware.controller.informers.job_cache import JobCache
from memoryaware.controller.informers.job_stores import JobStore, PodStore
from memoryaware.controller.informers.lookups import Lookups
from memoryaware.controller.informers.related import Related
from memoryaware.controller.informers.unlabelled_pods import find_unlabelled_pods
from memoryaware.controller.jobs.metrics import JobMetrics
from memoryaware.controller.runtime.metrics import Metrics

_METRICS = JobMetrics(Metrics())


@dataclass(eq=False)
class Request:
    sender: "Replica"
    method: str
    path: str
    params: dict
    body: object
    future: asyncio.Future
    is_applied: bool = False
    answer: object = None

    def finish(self, answer):
        if not self.future.done():
            (self.future.set_exception if isinstance(answer, Exception) else self.future.set_result)(answer)


class Replica:
    def __init__(self, world, reconciler_type):
        self._world = world
        self.events, self.due, self.tasks = [], {}, {}
        self.failed_at = {}
        """By job UID, since when every pass has ended in an error."""
        self.is_frozen = self.is_deposed = self.is_fenced = self.has_read = False
        client = Client(self, may_write=lambda: not self.is_fenced)
        cache, related = JobCache(world.clock, self), Related(world.clock)
        stores = {
            NODES: related.nodes,
            PROFILES: related.profiles,
            MEMORY_AWARE_JOBS: JobStore(cache),
            PODS: PodStore(cache),
        }
        self._find_unlabelled = lambda: find_unlabelled_pods(client, cache, ["ns"])
        self._stores = {resource.plural: store for resource, store in stores.items()}
        self._informers = [
            Informer(client, resource, store, ["ns"], names.JOB_UID_LABEL if resource is PODS else "")
            for resource, store in stores.items()
        ]
        settings = Settings(autoscaler_wait=5, batch=world.chance.choice([2, 100]))
        lookups = Lookups(client, related, world.clock)
        self._reconciler = reconciler_type(
            client, cache, related, lookups, self, lambda: settings, _METRICS, world.record_event, world.clock
        )
        world.server.watchers.append(self.events)
        self.relist()

    async def send(self, method, path, params, body=None, content_type=""):
        if method == "GET" and not any(plural in path for plural in self._world.server.changing):
            return self._world.server.handle(method, path, params, body)
        request = Request(self, method, path, dict(params), body, asyncio.get_running_loop().create_future())
        self._world.requests.append(request)
        return await request.future

    def add(self, key, priority=None):
        self.add_after(key, 0)

    def add_after(self, key, seconds):
        self.due[key] = min(self.due.get(key, math.inf), self._world.clock() + seconds)

    def take_event(self, position):
        plural, kind, body = self.events.pop(position)
        store = self._stores[plural]
        (store.delete if kind == "DELETED" else store.put)(body)

    def relist(self):
        async def read():
            while True:
                try:
                    for informer in self._informers:
                        await informer.list_once()
                    if not self.has_read:
                        await self._find_unlabelled()
                except ApiError:
                    continue
                self.has_read = True
                return

        if "list" not in self.tasks:
            self._start("list", read())

    def ready_keys(self):
        now = self._world.clock()
        return [key for key, due in self.due.items() if due <= now and key not in self.tasks] if self.has_read else []

    def reconcile(self, key):
        async def work():
            try:
                self.add_after(key, max(0.001, await self._reconciler.reconcile(key)))
                self.failed_at.pop(key.uid, None)
            except (ApiError, NotLeaderError):
                self.failed_at.setdefault(key.uid, self._world.clock())
                self.add_after(key, 1)

        del self.due[key]
        self._start(key, work())

    def _start(self, key, work):
        def finished(task):
            del self.tasks[key]
            if not task.cancelled() and task.exception():
                self._world.bugs.append(task.exception())

        self.tasks[key] = asyncio.create_task(work)
        self.tasks[key].add_done_callback(finished)

    def die(self):
        self._world.server.watchers[:] = [each for each in self._world.server.watchers if each is not self.events]
        self.is_fenced = True
        for task in self.tasks.values():
            task.cancel()
