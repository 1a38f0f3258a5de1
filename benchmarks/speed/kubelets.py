"""A stand-in for the scheduler and the kubelets. A pod's `behaviour` label says how it ends, at once."""

import asyncio
import time
from contextlib import suppress
from datetime import UTC, datetime

from memoryaware.api.timestamps import format_time
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.resources import LEASES, NODES, PODS

NODE = "stand-in"
_WRITERS = 16


def _status(phase, state):
    container = {"name": "main", "image": "none", "imageID": "", "ready": phase == "Running", "restartCount": 0}
    return {
        "status": {
            "phase": phase,
            "startTime": format_time(time.time()),
            "containerStatuses": [container | {"state": state}],
        }
    }


def running():
    return _status("Running", {"running": {"startedAt": format_time(time.time())}})


def ended(code, reason):
    now = format_time(time.time())
    state = {"terminated": {"exitCode": code, "reason": reason, "startedAt": now, "finishedAt": now}}
    return _status("Failed" if code else "Succeeded", state)


async def follow(client, resource, namespace, fields=""):
    """Every object, and every later version of it."""
    while True:
        async for page in client.pages(resource, namespace, fields=fields):
            since = page["metadata"]["resourceVersion"]
            for item in page["items"]:
                yield item
        with suppress(ApiError):
            async for kind, item in client.watch(resource, namespace, since, fields=fields):
                if kind in ("ADDED", "MODIFIED"):
                    yield item


class Kubelets:
    """`succeed`; `run`, for ever; `oom`, for the first pod of each job; `wait`, untouched."""

    def __init__(self, client, namespace):
        self._client, self._namespace = client, namespace
        self._queue = asyncio.Queue()
        self._seen = set()
        self._killed_at = {}
        self._replaced = {}
        self._kills = []
        self._first_pods = {}
        self.written = 0

    async def run(self):
        await asyncio.gather(self._watch(), self._keep_node_alive(), *(self._write() for _ in range(_WRITERS)))

    async def replacement_delay(self, job):
        """From just before the kill is reported, until the watch shows the next pod."""
        return await self._replaced.setdefault(job, asyncio.Future())

    def first_pod(self, job):
        """Ask before submitting the job. The future gets the time at which the watch showed a pod of it."""
        return self._first_pods.setdefault(job, asyncio.Future())

    async def _watch(self):
        async for pod in follow(self._client, PODS, self._namespace, "status.phase=Pending"):
            self._take(pod)

    def _take(self, pod):
        metadata = pod["metadata"]
        if metadata["uid"] in self._seen:
            return
        self._seen.add(metadata["uid"])
        job, behaviour = metadata["labels"].get("job-name"), metadata["labels"]["behaviour"]
        if job in self._first_pods:
            self._first_pods.pop(job).set_result(time.monotonic())
        if job in self._killed_at:
            self._replaced.setdefault(job, asyncio.Future()).set_result(time.monotonic() - self._killed_at.pop(job))
            behaviour = "succeed"
        if behaviour == "oom":
            # Past the queue, whose length is no part of the delay that is measured.
            self._kills.append(asyncio.create_task(self._kill(metadata["name"], job)))
        elif behaviour != "wait":
            self._queue.put_nowait((metadata["name"], behaviour))

    async def _kill(self, name, job):
        self._killed_at[job] = time.monotonic()
        await self.kill(name)

    async def kill(self, name):
        await self._client.patch(PODS, self._namespace, name, ended(137, "OOMKilled"), subresource="status")

    async def _write(self):
        while True:
            name, behaviour = await self._queue.get()
            status = running() if behaviour == "run" else ended(0, "Completed")
            with suppress(ApiError):
                await self._client.patch(PODS, self._namespace, name, status, subresource="status")
            self.written += 1

    async def _keep_node_alive(self):
        ready = {"conditions": [{"type": "Ready", "status": "True"}], "allocatable": {"memory": "100Ti", "pods": "1M"}}
        with suppress(ApiError):
            await self._client.create(NODES, {"metadata": {"name": NODE}})
        with suppress(ApiError):
            await self._client.create(LEASES, {"metadata": {"name": NODE, "namespace": "kube-node-lease"}})
        await self._client.patch(NODES, None, NODE, {"status": ready}, subresource="status")
        while True:
            renewal = {"spec": {"renewTime": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")}}
            await self._client.patch(LEASES, "kube-node-lease", NODE, renewal)
            await asyncio.sleep(3)
