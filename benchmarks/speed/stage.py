"""What a measurement needs: a namespace, the stand-in kubelets, and a controller to measure."""

import asyncio
import os
import sys
import tempfile
import time
from collections import Counter
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from memoryaware.cluster.client import Client
from memoryaware.cluster.connection import Connection
from memoryaware.cluster.resources import BATCH_JOBS, MEMORY_AWARE_JOBS, PODS
from memoryaware.controller.runtime.concurrency import each
from speed.kubelets import NODE, Kubelets, follow
from support import manifests
from support.spaces import final_condition

NAMESPACE = "default"
_QUIET_LOOKS = 15
_PODS_THEMSELVES = 'resource="pods",scope="resource",subresource=""'


def _cpu_by_program():
    """Seconds so far. SHOW_CPU=1 prints where a run's went."""
    used = Counter()
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            name, _, rest = path.read_text().partition("(")[2].rpartition(")")
            used[name] += sum(map(int, rest.split()[11:13])) / os.sysconf("SC_CLK_TCK")
    return used


class OperatorProcess:
    def __init__(self, qps, checkout):
        self.argv = [
            *os.environ.get("OPERATOR_WRAPPER", "").split(),
            Path(sys.executable).parent / "memoryaware-operator",
        ]
        self.argv += ["--health-port=0", f"--qps={qps}"]
        # Any checkout runs on our dependencies, so that only its own code differs.
        self.env = os.environ | {"PYTHONPATH": str(Path(checkout, "operator"))}
        self.process = None

    async def start(self, wait=True):
        with tempfile.NamedTemporaryFile("w+") as log:
            self.process = await asyncio.create_subprocess_exec(*self.argv, stderr=log, env=self.env)
            while wait and '"read ' not in await asyncio.to_thread(Path(log.name).read_text):  # noqa: ASYNC110
                await asyncio.sleep(0.1)

    async def stop(self):
        self.process.terminate()
        await self.process.wait()

    def mib(self, field="VmRSS"):
        lines = Path(f"/proc/{self.process.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024

    def cpu_seconds(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Stage:
    def __init__(self, connection, is_ours, qps, checkout):
        self.connection, self.client, self.is_ours = connection, Client(connection), is_ours
        self.resource = MEMORY_AWARE_JOBS if is_ours else BATCH_JOBS
        self.kubelets = Kubelets(self.client, NAMESPACE)
        self.operator = OperatorProcess(qps, checkout) if is_ours else None
        self._finished = {}

    def manifest(self, name, behaviour="succeed", **spec):
        manifest = manifests.job(
            "true", name=name, pod={"nodeName": NODE}, completionMode="Indexed", **{"completions": 1, **spec}
        )
        manifest["metadata"]["namespace"] = NAMESPACE
        manifest["spec"]["template"]["metadata"] = {"labels": {"behaviour": behaviour}}
        return manifest if self.is_ours else manifests.as_batch_job(manifest)

    async def submit(self, *jobs):
        await each(jobs, lambda job: self.client.create(self.resource, job))

    async def run(self, *jobs):
        """The seconds from the first submission until the last job is Complete."""
        began, cpu = time.monotonic(), _cpu_by_program()
        await self.submit(*jobs)
        for job in jobs:
            assert await self.outcome(job["metadata"]["name"]) == "Complete"
        if "SHOW_CPU" in os.environ and jobs[0]["metadata"]["name"] != "warm-up":
            print({name: round(used, 1) for name, used in (_cpu_by_program() - cpu).most_common(6)}, file=sys.stderr)
        return time.monotonic() - began

    def outcome(self, name):
        return self._finished.setdefault(name, asyncio.Future())

    async def watch_jobs(self):
        async for job in follow(self.client, self.resource, NAMESPACE):
            final = final_condition(job.get("status", {}))
            if final and not (outcome := self.outcome(job["metadata"]["name"])).done():
                outcome.set_result(final["type"])

    async def requests(self, verbs, subjects):
        text = b"".join([piece async for piece in self.connection.stream("/metrics", {})]).decode()
        lines = [line for line in text.splitlines() if line.startswith("apiserver_request_total{")]
        lines = [line for line in lines if any(f'verb="{verb}"' in line for verb in verbs)]
        return sum(float(line.split()[-1]) for line in lines if any(each in line for each in subjects))

    async def writes(self):
        """By the API server's count, without the stand-in's and without deletions, which are pruning."""
        subjects = (_PODS_THEMSELVES, 'resource="events"', f'resource="{self.resource.plural}"')
        return await self.requests(("POST", "PUT", "PATCH"), subjects)

    async def lists(self, resource):
        return await self.requests(("LIST",), (f'resource="{resource.plural}"',))

    async def last_release(self):
        """When the last finalizer went, by `time.monotonic`. Ask as soon as the job is Complete.

        Listing the pods again and again would slow the controller, so etcd's revision is noted until it stands still.
        """
        noted = []
        while True:
            page = await anext(self.client.pages(PODS, "kube-public"))
            noted.append((int(page["metadata"]["resourceVersion"]), time.monotonic()))
            if len(noted) > _QUIET_LOOKS and noted[-1][0] - noted[-_QUIET_LOOKS][0] < _QUIET_LOOKS / 2:
                pods = [pod["metadata"] async for pod in self.client.items(PODS, NAMESPACE)]
                if not any(pod.get("finalizers") for pod in pods):
                    last = max(int(pod["resourceVersion"]) for pod in pods)
                    return next((at for revision, at in noted if revision >= last), time.monotonic())
            await asyncio.sleep(0.1)

    async def until(self, check):
        while not check():  # noqa: ASYNC110
            await asyncio.sleep(0.05)


@asynccontextmanager
async def staged(is_ours, qps, checkout):
    connection = await Connection.open(timeout=120)
    stage = Stage(connection, is_ours, qps, checkout)
    async with asyncio.TaskGroup() as group:
        helpers = [group.create_task(each) for each in (stage.kubelets.run(), stage.watch_jobs())]
        try:
            if stage.operator:
                await stage.operator.start()
            # Until one job has run, the controller may still be starting its watches.
            await asyncio.wait_for(stage.run(stage.manifest("warm-up")), 60)
            yield stage
        finally:
            if stage.operator:
                await stage.operator.stop()
            for task in helpers:
                task.cancel()
            await connection.close()
