"""The operator's life: serve probes, wait for the Lease, fill the caches, and reconcile until told to stop."""

import asyncio
import gc
import logging
import re
import signal
import socket
import ssl
import uuid
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence, Sized
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, replace

import kopf
from aiohttp import web

from memoryaware import __version__
from memoryaware.cluster.client import PAGE_BYTES, Client
from memoryaware.cluster.connection import Connection
from memoryaware.cluster.errors import ApiError, NotLeaderError
from memoryaware.cluster.informer import Informer
from memoryaware.cluster.limiter import Limiter
from memoryaware.cluster.resources import Resource
from memoryaware.cluster.store import Store
from memoryaware.controller.runtime import health, kopf_runner
from memoryaware.controller.runtime.kopf_login import register_login
from memoryaware.controller.runtime.kopf_watch import KopfWatch
from memoryaware.controller.runtime.leader_election import LeaderElection
from memoryaware.controller.runtime.metrics import Metrics
from memoryaware.controller.runtime.recorder import Recorder
from memoryaware.controller.runtime.workqueue import Key, WorkQueue

log = logging.getLogger(__name__)

Task = Callable[[], Coroutine[None, None, object]]

_RETRY_SECONDS = 2
_FLUSH_SECONDS = 0.5
_PING_SECONDS = 5


@dataclass(frozen=True)
class Config:
    namespaces: Sequence[str]
    qps: float
    health_port: int
    leader_elect: bool
    lease_name: str
    lease_namespace: str | None


class Manager:
    """Add informers, controllers, tasks, servers and kopf handlers, and then call `run`.

    Servers run on every replica. The rest runs on the leader alone, unless it is added with `on_standby`.
    """

    def __init__(self, connection: Connection, config: Config) -> None:
        self.config = config
        self.namespace = connection.namespace
        """The operator's own."""
        self.metrics = Metrics()
        # The Lease bypasses the limiter, so that a backlog cannot cost us the leadership.
        unlimited = Client(connection, on_answer=self.metrics.on_answer)
        identity = f"{socket.gethostname()}_{uuid.uuid4().hex[:8]}"
        lease_namespace = config.lease_namespace or connection.namespace
        self.election = LeaderElection(unlimited, lease_namespace, config.lease_name, identity)
        self.client = replace(unlimited, limiter=Limiter(config.qps), may_write=self.is_leader, page_bytes=PAGE_BYTES)
        """Its writes raise NotLeaderError unless this replica leads."""
        self.recorder = Recorder(replace(self.client, urgent=False))
        self.kopf_registry = kopf.OperatorRegistry()
        """Its handlers run on every replica."""
        self.server_version: tuple[int, ...] = ()
        """Such as (1, 34). It is known before any controller starts."""

        self._connection = connection
        self._informers: list[Informer | KopfWatch] = []
        self._started_informers: list[Informer | KopfWatch] = []
        self._kopf_watches: list[KopfWatch] = []
        self._standby_tasks: list[Task] = [self._ping, self._run_kopf]
        self._leader_tasks: list[Task] = [self.recorder.run]
        self._servers: list[tuple[web.Application, int, ssl.SSLContext | None]] = []
        self._last_writes: list[Task] = [self.recorder.flush]
        self._queues: list[Sized] = []
        self._readiness_checks: list[Callable[[], str]] = []
        self._running: set[asyncio.Task[object]] = set()
        self._ping_problem = "the API server has not answered yet"
        self._knows_version = asyncio.Event()
        self._stop = asyncio.Event()

        register_login(self.kopf_registry, connection, self._kopf_watches)
        self.metrics.queue_depth.set_function(lambda: sum(map(len, self._queues)))
        self.metrics.leader.set_function(self.is_leader)
        self.add_server(health.application(self.metrics.registry, self.problems), config.health_port)

    def is_leader(self) -> bool:
        return not self.config.leader_elect or self.election.may_write()

    def problems(self) -> list[str]:
        """What keeps this replica from reading the cluster, or from acting on it when its turn comes."""
        found = [self._ping_problem, self.election.problem, *(each.problem for each in self._started_informers)]
        return [each for each in (*found, *(check() for check in self._readiness_checks)) if each]

    def add_readiness_check(self, problem: Callable[[], str]) -> None:
        self._readiness_checks.append(problem)

    def add_informer(
        self,
        resource: Resource,
        store: Store,
        labels: str = "",
        fields: str = "",
        optional: bool = False,
        on_standby: bool = False,
    ) -> Informer:
        """It follows the operator's namespaces, and the replica is ready only while it is healthy."""
        informer = Informer(self.client, resource, store, self.config.namespaces, labels, fields, optional)
        self._informers.append(informer)

        async def run() -> None:
            self._started_informers.append(informer)
            await informer.run()

        self.add_task(run, on_standby)
        return informer

    def add_kopf_watch(self, resource: Resource, store: Store) -> KopfWatch:
        """Like an optional informer on every replica, but kopf lists and watches."""
        watch = KopfWatch(self.kopf_registry, resource, store, self.config.namespaces)
        for each in (self._informers, self._started_informers, self._kopf_watches):
            each.append(watch)
        return watch

    def add_controller(
        self,
        queue: WorkQueue[Key],
        reconcile: Callable[[Key], Awaitable[float]],
        log_fields: Callable[[Key], Mapping[str, str]] = lambda key: {},
    ) -> None:
        """Its workers start once the informers that were added before it have synced."""
        informers = list(self._informers)

        def on_error(key: Key, error: Exception) -> None:
            self.metrics.reconcile_errors.inc()
            _log_reconcile_error(error, log_fields(key))

        async def run() -> None:
            await self._wait_for_sync(informers)
            await queue.run(reconcile, on_error)

        self._queues.append(queue)
        self.add_task(run)

    def add_task(self, task: Task, on_standby: bool = False) -> None:
        """It must run until it is cancelled. If it ends, the operator exits."""
        (self._standby_tasks if on_standby else self._leader_tasks).append(task)

    def before_stopping(self, write: Task) -> None:
        """It gets a moment to write what is still in memory, while this replica leads. It may fail."""
        self._last_writes.append(write)

    def add_server(self, application: web.Application, port: int, tls: ssl.SSLContext | None = None) -> None:
        """Port 0 serves nothing."""
        if port:
            self._servers.append((application, port, tls))

    async def run(self) -> None:
        """Until SIGTERM or SIGINT. Raises the error of any task that fails."""
        log.info("memoryaware-operator %s, for %s", __version__, ", ".join(self.config.namespaces) or "all namespaces")
        self._catch_signals()
        async with AsyncExitStack() as stack:
            for application, port, tls in self._servers:
                runner = web.AppRunner(application, access_log=None, shutdown_timeout=0.1)
                await runner.setup()
                stack.push_async_callback(runner.cleanup)
                await web.TCPSite(runner, port=port, ssl_context=tls).start()
            for task in (*self._standby_tasks, self._lead):
                self._start(task)
            await self._stop.wait()
            await self._shut_down()

    def _catch_signals(self) -> None:
        for each in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(each, self._stop.set)

    def _start(self, task: Task) -> None:
        running = asyncio.create_task(task())
        running.add_done_callback(lambda _: self._stop.set())
        self._running.add(running)

    async def _shut_down(self) -> None:
        ended = [task for task in self._running if task.done() and not task.cancelled()]
        with suppress(TimeoutError):
            writes = asyncio.gather(*(write() for write in self._last_writes), return_exceptions=True)
            await asyncio.wait_for(writes, _FLUSH_SECONDS)
        for task in self._running:
            task.cancel()
        if self.config.leader_elect:
            await self.election.release()
        await asyncio.wait(self._running, timeout=1)
        for task in ended:
            task.result()

    async def _lead(self) -> None:
        if self.config.leader_elect:
            await self.election.acquire()
            log.info("this replica leads")
            self._start(self.election.hold)
        for task in self._leader_tasks:
            self._start(task)
        await self._wait_for_sync(self._informers)
        log.info("read the cluster")
        # What is loaded by now stays, so the garbage collector need not walk it again and again.
        gc.freeze()
        await self._stop.wait()

    async def _wait_for_sync(self, informers: Sequence[Informer | KopfWatch]) -> None:
        await self._knows_version.wait()
        for informer in informers:
            await informer.wait_for_sync()

    async def _ping(self) -> None:
        """A watch whose packets are dropped looks like a quiet one for minutes. This notices in seconds."""
        while True:
            try:
                async with asyncio.timeout(2 * _PING_SECONDS):
                    about = await self._connection.send("GET", "/version", {})
            except (ApiError, TimeoutError) as error:
                if not self._knows_version.is_set():
                    log.warning("cannot reach the API server yet: %s", str(error) or "timed out")
                self._ping_problem = f"cannot reach the API server: {str(error) or 'timed out'}"
                await asyncio.sleep(_RETRY_SECONDS)
            else:
                self.server_version = tuple(map(int, re.findall(r"\d+", about["gitVersion"])[:2]))
                self._ping_problem = ""
                self._knows_version.set()
                await asyncio.sleep(_PING_SECONDS)

    async def _run_kopf(self) -> None:
        await self._knows_version.wait()
        while True:
            try:
                for watch in self._kopf_watches:
                    await watch.wait_for_crd(self.client)
                await kopf_runner.run_kopf(
                    self.kopf_registry, kopf_runner.default_settings(), self.config.namespaces, self._catch_signals
                )
                return
            except Exception as error:  # kopf gives up on, say, a list that expires between its pages.
                self.metrics.reconcile_errors.inc()
                log.warning("kopf stopped, and starts again: %r", error)
                await asyncio.sleep(_RETRY_SECONDS)


def _log_reconcile_error(error: Exception, fields: Mapping[str, str]) -> None:
    if isinstance(error, NotLeaderError):
        log.warning("writes are held back until the Lease is renewed", extra=fields)
    elif isinstance(error, ApiError):
        log.warning("a request failed, and will be tried again: %s", error, extra=fields)
    else:
        log.error("reconciling failed", exc_info=error, extra=fields)
