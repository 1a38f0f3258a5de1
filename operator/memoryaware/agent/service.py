"""The agent's loops: watching this node's pods, looking at their cgroups, and writing reports."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import aclosing, suppress

from memoryaware.agent.node import TICK_SECONDS, Node
from memoryaware.agent.outbox import Outbox
from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.report import Report
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.resources import PODS

log = logging.getLogger(__name__)

_LONGEST_BACKOFF_SECONDS = 10
_FAREWELL_SECONDS = 5
_COMPLAINT_SECONDS = 30


class Service:
    def __init__(self, client: Client, node: Node, node_name: str, namespaces: Sequence[str] = ()) -> None:
        self._client = client
        self._node = node
        self._fields = f"spec.nodeName={node_name}"
        self._namespaces: list[str | None] = [*namespaces] or [None]
        self._listed: set[str | None] = set()
        self._complain_at = 0.0

    @property
    def is_ready(self) -> bool:
        return self._listed == set(self._namespaces)

    async def run(self) -> None:
        """Until cancelled. However it ends, no brake stays on."""
        try:
            async with asyncio.TaskGroup() as tasks:
                for namespace in self._namespaces:
                    tasks.create_task(self._follow(namespace))
                await self._look(tasks)
        finally:
            last = self._node.shut_down()
            with suppress(TimeoutError):
                async with asyncio.timeout(_FAREWELL_SECONDS):
                    await asyncio.gather(*(self._write(*each) for each in last))

    async def _look(self, tasks: asyncio.TaskGroup) -> None:
        while True:
            now = time.monotonic()
            self._node.tick(now, time.time())
            for outbox, report in self._node.take_reports(now):
                tasks.create_task(self._write(outbox, report))
            await asyncio.sleep(TICK_SECONDS)

    async def _write(self, outbox: Outbox, report: Report) -> None:
        facts = outbox.pod.facts
        annotations = {names.REPORT_ANNOTATION: report.model_dump_json(by_alias=True, exclude_defaults=True)}
        try:
            # The UID keeps a report off a later pod of the same name.
            patch = {"metadata": {"uid": facts.uid, "annotations": annotations}}
            await self._client.patch(PODS, facts.namespace, facts.name, patch)
        except ApiError as error:
            outbox.failed(time.monotonic())
            if error.status != 404:
                self._complain(f"cannot report on pod {facts.namespace}/{facts.name}: {error}")
        else:
            outbox.sent(report, time.monotonic())

    async def _follow(self, namespace: str | None) -> None:
        known: set[str] = set()
        version, pause = "", 0.25
        while True:
            try:
                version = version or await self._list(namespace, known)
                watch = self._client.watch(PODS, namespace, version, names.JOB_UID_LABEL, self._fields)
                async with aclosing(watch) as events:
                    async for kind, pod in events:
                        self._apply(kind, pod, known)
                        version, pause = pod["metadata"]["resourceVersion"], 0.25
            except ApiError as error:
                if error.status != 410:
                    self._complain(f"cannot watch this node's pods: {error}")
                version, pause = "", min(2 * pause, _LONGEST_BACKOFF_SECONDS)
            await asyncio.sleep(pause)

    async def _list(self, namespace: str | None, known: set[str]) -> str:
        gone, version = set(known), ""
        async for page in self._client.pages(PODS, namespace, names.JOB_UID_LABEL, self._fields):
            version = page["metadata"]["resourceVersion"]
            for pod in page["items"] or ():
                self._apply("ADDED", pod, known)
                gone.discard(pod["metadata"]["uid"])
        for uid in gone:
            self._apply("DELETED", {"metadata": {"uid": uid}}, known)
        self._listed.add(namespace)
        return version

    def _apply(self, kind: str, pod: Json, known: set[str]) -> None:
        if kind == "DELETED":
            known.discard(pod["metadata"]["uid"])
            self._node.forget(pod["metadata"]["uid"])
        elif kind != "BOOKMARK":
            known.add(pod["metadata"]["uid"])
            self._node.observe(pod, time.monotonic())

    def _complain(self, message: str) -> None:
        if time.monotonic() >= self._complain_at:
            self._complain_at = time.monotonic() + _COMPLAINT_SECONDS
            log.warning("%s", message)
