"""The operator's memory with 10,000 full profiles and 10,000 OOM-killed pods of 200 KB, which do not compress well.

    PYTHONPATH=tests:benchmarks .venv/bin/python -m speed.large_objects

Those pods would fill etcd's default quota, so a stand-in for the API server makes them up as they are asked for.
"""

import asyncio
import base64
import itertools
import json
import os
import random
import tempfile
import time
from pathlib import Path

import orjson
from aiohttp import web

from memoryaware.api import names
from memoryaware.api.timestamps import format_time
from speed.kubelets import ended
from speed.stage import OperatorProcess
from support.policies import task_pod
from support.running import ROOT, free_port

COUNT = 10_000
NAMESPACES = 10
_PADDING = base64.b64encode(random.Random(0).randbytes(150_000)).decode()
_NOW = int(time.time())


def _metadata(name, number):
    namespace, created = f"team-{number % NAMESPACES}", format_time(_NOW - 60)
    return {"name": name, "namespace": namespace, "uid": name, "resourceVersion": "1", "creationTimestamp": created}


def pod(number):
    body = task_pod(f"task-{number}", env=[{"name": "CONFIG", "value": _PADDING}], pod={"nodeName": "node"})
    body["spec"]["containers"][0]["name"] = "main"
    body["metadata"] |= _metadata(f"pod-{number}", number)
    body["metadata"]["annotations"] = {names.PROFILE_ANNOTATION: f"profile-{number}"}
    return body | ended(137, "OOMKilled")


def profile(number):
    """Of a workload that has run every hour for 30 days."""
    chance = random.Random(number)
    runs = [{"limitMi": 512, "peakMi": chance.randint(99, 500), "seconds": chance.randint(1, 999)} for _ in range(64)]
    days = [
        {"date": format_time(_NOW - 86400 * day)[:10], "pods": 24, "reserved": chance.getrandbits(32)}
        for day in range(30, 0, -1)
    ]
    status = {
        "containers": [{"name": "main", "history": {"runs": 720, "recentRuns": runs}}],
        "activity": {"workload": f"profile-{number}", "lastAt": _NOW - 3600, "days": days},
        "policy": {"usedAt": _NOW - 3600},
    }
    metadata = _metadata(f"profile-{number}", number) | {"labels": {names.POLICY_LABEL: "default"}}
    return {"metadata": metadata, "status": status}


class StandIn:
    def __init__(self):
        self.recorded, self.pods_read, self._versions = set(), 0, itertools.count(2)

    async def answer(self, request):
        *_, kind, last = request.path.split("/")
        if "watch" in request.query:
            await web.StreamResponse().prepare(request)
            await asyncio.Future()
        if request.method != "GET":
            body = orjson.loads(await request.read())
            if kind == "memoryprofiles":
                self.recorded.add(last)
            body.setdefault("metadata", {})["resourceVersion"] = str(next(self._versions))
        elif last == "version":
            body = {"gitVersion": "v1.34.0"}
        elif last == "memorypolicies":
            raise web.HTTPNotFound
        elif kind == "pods":
            body, self.pods_read = pod(int(last.removeprefix("pod-"))), self.pods_read + 1
        else:
            body = self._page(last, request.query)
        return web.Response(body=orjson.dumps(body), content_type="application/json")

    def _page(self, plural, query):
        is_batch_pods = plural == "pods" and "restartPolicy" in query.get("fieldSelector", "")
        make = pod if is_batch_pods else profile if plural == "memoryprofiles" else None
        first = int(query.get("continue", 0))
        end = min(first + int(query.get("limit", COUNT)), COUNT) if make else 0
        metadata = {"resourceVersion": "1", "continue": str(end) if make and end < COUNT else ""}
        return {"metadata": metadata, "items": [make(number) for number in range(first, end)]}


async def main(kubeconfig):
    server, port = StandIn(), free_port()
    runner = web.ServerRunner(web.Server(server.answer, handler_cancellation=True), shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", port).start()
    config = {
        "clusters": [{"name": "a", "cluster": {"server": f"http://127.0.0.1:{port}"}}],
        "users": [{"name": "a", "user": {"token": "unchecked"}}],
        "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
        "current-context": "a",
    }
    await asyncio.to_thread(kubeconfig.write_text, json.dumps(config))
    os.environ["KUBECONFIG"] = str(kubeconfig)
    operator = OperatorProcess(10_000, ROOT)
    operator.argv += ['--default-policy={"mode": "Observe"}']
    await operator.start()
    try:
        print(
            f"with the profiles: {operator.mib('VmHWM'):.0f} MiB, {operator.cpu_seconds():.0f} CPU-seconds", flush=True
        )
        while len(server.recorded) < COUNT and operator.process.returncode is None:  # noqa: ASYNC110
            await asyncio.sleep(1)
        print(
            f"with every pod recorded: {operator.mib('VmHWM'):.0f} MiB, {operator.cpu_seconds():.0f} CPU-seconds; "
            f"{server.pods_read} pods were read again"
        )
    finally:
        await operator.stop()
        await runner.cleanup()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(Path(folder, "kubeconfig")))
