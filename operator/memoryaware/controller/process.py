"""The operator's life: wait for the Lease, read the cluster, work until told to stop."""

import asyncio
import gc
import logging
import re
import signal
import socket
import time
import uuid
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from memoryaware import __version__
from memoryaware.cluster.client import Client
from memoryaware.cluster.connection import Connection
from memoryaware.cluster.errors import ApiError, NotLeaderError
from memoryaware.cluster.limiter import Limiter
from memoryaware.controller import health
from memoryaware.controller.adopter import Adopter
from memoryaware.controller.cache import Cache
from memoryaware.controller.events import Recorder
from memoryaware.controller.feed import Feed
from memoryaware.controller.leadership import Leadership
from memoryaware.controller.metrics import Metrics
from memoryaware.controller.queue import WorkQueue
from memoryaware.controller.reconciler import Reconciler
from memoryaware.controller.surroundings import Surroundings
from memoryaware.controller.watches import watch
from memoryaware.planning.snapshot import Settings

log = logging.getLogger(__name__)

_RETRY_SECONDS = 2
_FLUSH_SECONDS = 0.5
_FIRST_VERSION_THAT_RESIZES = (1, 33)


@dataclass(frozen=True)
class Config:
    namespaces: Sequence[str]
    qps: float
    health_port: int
    leader_elect: bool
    lease_name: str
    lease_namespace: str | None
    settings: Settings


class Operator:
    def __init__(self, connection: Connection, config: Config) -> None:
        self._connection, self._config = connection, config
        self._queue = WorkQueue()
        self._cache = Cache(time.time, self._queue.add)
        self._around = Surroundings(self._cache, time.time)
        self._metrics = Metrics(self._cache)
        self._metrics.queue_depth.set_function(self._queue.__len__)
        # The Lease goes past the limiter, so that a backlog cannot cost us the leadership.
        unlimited = Client(connection, on_answer=self._metrics.on_answer)
        identity = f"{socket.gethostname()}_{uuid.uuid4().hex[:8]}"
        self._leadership = Leadership(
            unlimited, config.lease_namespace or connection.namespace, config.lease_name, identity
        )
        self._client = replace(unlimited, limiter=Limiter(config.qps), may_write=self._may_write)
        self._recorder = Recorder(replace(self._client, urgent=False))
        self._feed = Feed(self._client, self._cache, self._around, config.namespaces)
        self._stop = asyncio.Event()
        self._is_ready = config.leader_elect
        self._tasks: set[asyncio.Task[object]] = set()

    def _may_write(self) -> bool:
        return not self._config.leader_elect or self._leadership.may_write()

    def _catch_signals(self) -> None:
        for each in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(each, self._stop.set)

    def _spawn(self, work: Coroutine[None, None, object]) -> None:
        """Its end, for whatever reason, is the operator's."""
        task = asyncio.create_task(work)
        task.add_done_callback(lambda _: self._stop.set())
        self._tasks.add(task)

    async def run(self) -> None:
        self._catch_signals()
        async with health.serving(self._config.health_port, self._metrics.registry, lambda: self._is_ready):
            self._spawn(self._work())
            await self._stop.wait()
            failed = [task for task in self._tasks if task.done() and not task.cancelled()]
            with suppress(TimeoutError):
                await asyncio.wait_for(self._recorder.flush(), _FLUSH_SECONDS)
            for task in self._tasks:
                task.cancel()
            if self._config.leader_elect:
                await self._leadership.release()
            await asyncio.wait(self._tasks, timeout=1)
            for task in failed:
                task.result()

    async def _work(self) -> None:
        where = ", ".join(self._config.namespaces) or "all namespaces"
        log.info("memoryaware-operator %s, for %s", __version__, where)
        if self._config.leader_elect:
            await self._leadership.acquire()
            log.info("this replica leads")
            self._spawn(self._leadership.hold())
        self._metrics.leader.set_function(self._may_write)
        self._is_ready = False
        settings = await self._read_cluster()
        self._is_ready = True
        log.info("read %d jobs and %d pods", len(self._cache.jobs), len(self._cache.pods))
        # What is loaded by now stays, so the collector need not walk it again and again.
        gc.freeze()
        announce = self._recorder.record
        jobs = Reconciler(self._client, self._cache, self._around, settings, self._metrics, announce, time.time)
        plain_jobs = Adopter(self._client, self._cache, self._around, announce, time.time)
        self._spawn(self._queue.run(lambda key: (jobs if "/" in key else plain_jobs).reconcile(key), self._on_error))
        self._spawn(self._recorder.run())
        self._spawn(self._feed.follow_pods())
        self._spawn(self._feed.keep_sweeping())
        await self._watch()

    async def _watch(self) -> None:
        while True:
            try:
                await watch(self._connection, self._feed, self._config.namespaces, self._catch_signals)
                return
            except Exception as error:  # kopf gives up on, say, a list that expires between its pages
                self._metrics.reconcile_errors.inc()
                log.warning("the watches stopped, and start again: %r", error)
                await asyncio.sleep(_RETRY_SECONDS)
                # kopf looks for its resources only once, so they must be there when it starts.
                await self._read_cluster()

    async def _read_cluster(self) -> Settings:
        """Nothing is planned before this, since a job seen without its pods would look as if it had lost them."""
        while True:
            try:
                about = await self._connection.send("GET", "/version", {})
                await self._feed.fill()
            except ApiError as error:
                hint = " Are the CRDs installed?" if error.status == 404 else ""
                log.warning("cannot read the cluster yet: %s.%s", error, hint)
                await asyncio.sleep(_RETRY_SECONDS)
            else:
                version = tuple(map(int, re.findall(r"\d+", about["gitVersion"])[:2]))
                return replace(self._config.settings, can_resize=version >= _FIRST_VERSION_THAT_RESIZES)

    def _on_error(self, key: str, error: Exception) -> None:
        self._metrics.reconcile_errors.inc()
        state = self._cache.jobs.get(key)
        about = {"namespace": state.namespace, "job": state.name} if state else {}
        if isinstance(error, NotLeaderError):
            log.warning("writes are held back until the Lease is renewed", extra=about)
        elif isinstance(error, ApiError):
            log.warning("a request failed, and the job will be planned again: %s", error, extra=about)
        else:
            log.error("the job could not be planned", exc_info=error, extra=about)
