"""Sampling the memory of running batch pods from the metrics API, where no node agent measures it."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from memoryaware.api.base import Json
from memoryaware.api.timestamps import parse_time
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.resources import POD_METRICS
from memoryaware.controller.runtime import concurrency
from memoryaware.memory import Sampled
from memoryaware.memory.observations import SAMPLE_EVERY_SECONDS
from memoryaware.views.fields import dig, memory, objects, text

log = logging.getLogger(__name__)

# A pod's outcome is recorded well within this time of its end.
_KEPT_SECONDS = 600
# Few, so that a metrics server that hangs cannot take the connections that jobs need.
_LISTS_AT_ONCE = 4
# Past this many namespaces, one list serves all. The selector leaves out Deployments, StatefulSets and DaemonSets.
_MOST_LISTED_SINGLY = 20
_NOT_SERVICES = "!pod-template-hash,!controller-revision-hash"


class RunningPod(NamedTuple):
    namespace: str
    name: str
    uid: str
    created: float


class Sampler:
    def __init__(
        self,
        client: Client,
        samples: dict[str, Sampled],
        running: Callable[[], Iterable[RunningPod]],
        clock: Callable[[], float],
        sees_all_namespaces: bool = True,
    ) -> None:
        """It fills `samples`, by the pods' UIDs."""
        # The metrics API has no pages, and its failures must not raise the alert on the API server's.
        self._client = replace(client, urgent=False, page_bytes=None, on_answer=lambda method, status: None)
        self._samples, self._running, self._clock = samples, running, clock
        self._last_running: dict[str, float] = {}
        self._sees_all_namespaces, self._problem = sees_all_namespaces, ""

    async def run(self) -> None:
        while True:
            await concurrency.all_of(self.sample(), asyncio.sleep(SAMPLE_EVERY_SECONDS))

    async def sample(self) -> None:
        """One list for each namespace that has running pods, or one for all if they are many."""
        now, pods = self._clock(), defaultdict[str, dict[str, RunningPod]](dict)
        for pod in self._running():
            pods[pod.namespace][pod.name], self._last_running[pod.uid] = pod, now
        for uid in [uid for uid, at in self._last_running.items() if now - at > _KEPT_SECONDS]:
            del self._last_running[uid]
            self._samples.pop(uid, None)
        problems: list[str] = []

        async def read(namespace: str | None) -> None:
            try:
                answer = await self._list(namespace)
            except ApiError as error:
                problems.append(f"it answered {error.status}" if error.status else "it did not answer")
                return
            if answer is None:
                problems.append("this cluster does not serve it")
            for item in objects(answer, "items"):
                self._add(item, pods.get(namespace or text(item, "metadata", "namespace"), {}))

        as_one = self._sees_all_namespaces and len(pods) > _MOST_LISTED_SINGLY
        await concurrency.each([None] if as_one else pods, read, _LISTS_AT_ONCE)
        problem = min(problems, default="")
        if problem and problem != self._problem:
            log.warning("Memory use is not sampled from the metrics API, so no request is lowered: %s.", problem)
        self._problem = problem if pods else self._problem

    async def _list(self, namespace: str | None) -> Json | None:
        if namespace:
            return await self._client.get(POD_METRICS, namespace, "")
        return {"items": [each async for each in self._client.items(POD_METRICS, None, _NOT_SERVICES)]}

    def _add(self, item: Json, pods: Mapping[str, RunningPod]) -> None:
        pod = pods.get(text(item, "metadata", "name"))
        # Metrics carry no UID, so a sample from before the pod was made is of an earlier pod with its name.
        if pod is None or (parse_time(dig(item, "timestamp")) or 0) < pod.created:
            return
        before = self._samples.get(pod.uid) or Sampled({}, 0)
        peaks = dict(before.peaks)
        for container in objects(item, "containers"):
            if use := memory(container, "usage"):
                name = text(container, "name")
                peaks[name] = max(use, peaks.get(name, 0))
        self._samples[pod.uid] = Sampled(peaks, before.seconds + SAMPLE_EVERY_SECONDS)
