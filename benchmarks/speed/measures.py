"""python -m speed.measures NAME ours|other|job QPS CHECKOUT: one measurement, as JSON, on the cluster's network."""

import asyncio
import gc
import json
import pkgutil
import secrets
import statistics
import sys
import time

import uvloop

from memoryaware.cluster.resources import BATCH_JOBS, MEMORY_AWARE_JOBS, PODS
from memoryaware.controller.runtime.concurrency import each
from speed.kubelets import NODE
from speed.named import named_10000  # noqa: F401
from speed.stage import NAMESPACE, staged
from support import manifests

PARALLELISM = 1000
IDLE_SECONDS = 75


async def _array(stage, tasks, parallelism=PARALLELISM):
    writes, cpu = await stage.writes(), stage.operator.cpu_seconds() if stage.operator else 0
    began = time.monotonic()
    seconds = await stage.run(stage.manifest("array", completions=tasks, parallelism=parallelism))
    # A Job is Complete only after its pods' finalizers are gone. Ours may be before.
    figures = {"seconds": seconds, "until the last release": await stage.last_release() - began}
    figures["writes an attempt"] = (await stage.writes() - writes) / tasks
    return figures | ({"operator CPU seconds": stage.operator.cpu_seconds() - cpu} if stage.operator else {})


async def tasks_1000(stage):
    return await _array(stage, 1000)


async def tasks_1000_narrow(stage):
    return await _array(stage, 1000, parallelism=50)


async def tasks_10000(stage):
    return await _array(stage, 10_000)


async def jobs_1000(stage):
    seconds = await stage.run(*(stage.manifest(f"job-{number}") for number in range(1000)))
    return {"seconds": seconds} | ({"operator CPU seconds": stage.operator.cpu_seconds()} if stage.operator else {})


async def first_pod(stage):
    """From submitting a plain Job until a watch shows its pod. Ours is the same Job with `managedBy`."""

    async def delay(name, script):
        job = manifests.job(script, name=name, pod={"nodeName": NODE})
        job["metadata"]["namespace"] = NAMESPACE
        job["spec"]["template"]["metadata"] = {"labels": {"behaviour": "wait"}}
        seen, began = stage.kubelets.first_pod(name), time.monotonic()
        await stage.client.create(BATCH_JOBS, manifests.as_batch_job(job, adopted=stage.is_ours))
        seconds = await seen - began
        await asyncio.sleep(0.2)  # for the status writes that follow
        return seconds * 1000

    new = [await delay(f"new-{number}", f"echo {number}") for number in range(50)]
    same = [await delay(f"same-{number}", "true") for number in range(50)]
    return {"median ms": statistics.median(new), "median ms with a repeated template": statistics.median(same)}


async def _replacements(stage, go_on):
    delays = []
    while go_on(len(delays)):
        name = f"oom-{len(delays)}"
        await stage.submit(stage.manifest(name, "oom"))
        delays.append(await stage.kubelets.replacement_delay(name) * 1000)
        await stage.outcome(name)
    p99 = statistics.quantiles(delays, n=100, method="inclusive")[98]
    return {"median ms": statistics.median(delays), "p99 ms": p99, "samples": len(delays)}


async def replacement(stage):
    figures = await _replacements(stage, lambda done: done < (200 if stage.is_ours else 3))
    return figures | ({"operator CPU seconds": stage.operator.cpu_seconds()} if stage.operator else {})


async def replacement_beside_10000(stage):
    beside = asyncio.create_task(stage.run(stage.manifest("array", completions=10_000, parallelism=PARALLELISM)))
    return await _replacements(stage, lambda _: not beside.done())


async def no_node_fits(stage):
    """From submitting a job that is larger than the node, until its status says so."""
    delays = []
    for number in range(10):
        manifest = stage.manifest(f"large-{number}", "wait")
        manifest["spec"]["memory"]["max"] = "1Pi"
        manifest["spec"]["template"]["spec"] = {"containers": [manifests.container("true", "200Ti")]}
        began = time.monotonic()
        await stage.submit(manifest)
        path = MEMORY_AWARE_JOBS, NAMESPACE, f"large-{number}"
        while (await stage.client.get(*path))["status"]["reason"] != "NoNodeFits":  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        delays.append(time.monotonic() - began)
    return {"longest of ten, seconds": max(delays)}


async def live_10000(stage):
    """Memory with 10,000 running pods; then a restart, with one of them killed while the operator is away."""
    before = stage.kubelets.written
    await stage.submit(stage.manifest("array", "run", completions=10_000, parallelism=10_000))
    await stage.until(lambda: stage.kubelets.written == before + 10_000)
    await asyncio.sleep(10)
    figures = {"peak MiB": stage.operator.mib("VmHWM")}
    stage.operator.process.kill()
    await stage.operator.process.wait()
    victim = await anext(stage.client.items(PODS, NAMESPACE, labels="memoryaware.dev/index=9999"))
    await stage.kubelets.kill(victim["metadata"]["name"])
    began = time.monotonic()
    await stage.operator.start(wait=False)
    await stage.until(lambda: stage.kubelets.written > before + 10_000)
    figures["seconds from restart to retry"] = time.monotonic() - began
    await asyncio.sleep(40)
    return figures | {"peak MiB after the restart": stage.operator.mib("VmHWM")}


async def attempts_50000(stage):
    await stage.submit(stage.manifest("array", completions=50_000, parallelism=PARALLELISM))
    figures = {}
    for attempts in range(10_000, 50_001, 10_000):
        await stage.until(lambda done=attempts: stage.kubelets.written >= done)
        figures[f"MiB at {attempts:,}"] = stage.operator.mib()
    return figures


async def foreign_10000(stage):
    def pod(number):
        metadata = {"name": f"other-{number}", "namespace": NAMESPACE, "labels": {"behaviour": "run"}}
        return {"metadata": metadata, "spec": {"nodeName": NODE, "containers": [manifests.container("true")]}}

    await asyncio.sleep(5)
    mib, cpu, before = stage.operator.mib(), stage.operator.cpu_seconds(), stage.kubelets.written
    await each(range(10_000), lambda number: stage.client.create(PODS, pod(number)))
    await stage.until(lambda: stage.kubelets.written == before + 10_000)
    return {"more MiB": stage.operator.mib() - mib, "operator CPU seconds": stage.operator.cpu_seconds() - cpu}


async def _restart(stage):
    """Returns once the new process has nothing left to do."""
    await stage.operator.stop()
    await stage.operator.start()
    used = -1
    while stage.operator.cpu_seconds() - used > 0.1:
        used = stage.operator.cpu_seconds()
        await asyncio.sleep(3)


async def large_templates(stage):
    """100 running jobs with 1 MB templates that do not compress well: half as one string, half as 10,000 variables."""

    def job(number):
        manifest = stage.manifest(f"large-{number}", "run")
        count, length = (1, 1_000_000) if number % 2 else (10_000, 70)
        env = [{"name": f"V{each}", "value": secrets.token_urlsafe(length)[:length]} for each in range(count)]
        manifest["spec"]["template"]["spec"]["containers"][0]["env"] = env
        return manifest

    before = stage.kubelets.written
    for number in range(100):
        await stage.submit(job(number))
        async with asyncio.timeout(60):
            await stage.until(lambda made=number + 1: stage.kubelets.written >= before + made)
    figures = {"peak MiB": stage.operator.mib("VmHWM")}
    await _restart(stage)
    return figures | {"peak MiB after a restart": stage.operator.mib("VmHWM")}


async def finished_10000(stage):
    """10,000 finished jobs with their pods, beside 50,000 Jobs of another controller."""

    def foreign(number):
        job = manifests.as_batch_job(manifests.job("true", name=f"foreign-{number}"))
        job["metadata"]["namespace"], job["spec"]["managedBy"] = NAMESPACE, "example.com/other"
        return job

    for first in range(0, 10_000, 1000):
        await stage.run(*(stage.manifest(f"job-{number}") for number in range(first, first + 1000)))
    await each(range(50_000), lambda number: stage.client.create(BATCH_JOBS, foreign(number)))
    figures = {"peak MiB": stage.operator.mib("VmHWM")}
    await _restart(stage)
    lists = await stage.lists(BATCH_JOBS)
    await asyncio.sleep(IDLE_SECONDS)
    figures["peak MiB after a restart"] = stage.operator.mib("VmHWM")
    return figures | {f"pages of Jobs listed in {IDLE_SECONDS} idle seconds": await stage.lists(BATCH_JOBS) - lists}


async def _measure(name, who, qps, checkout):
    """`name` is a function of this module, or MODULE:FUNCTION."""
    measure = globals().get(name) or pkgutil.resolve_name(name)
    async with staged(who != "job", qps, checkout) as stage:
        print(json.dumps(await measure(stage)))


if __name__ == "__main__":
    gc.set_threshold(50_000)
    uvloop.run(_measure(*sys.argv[1:]))
