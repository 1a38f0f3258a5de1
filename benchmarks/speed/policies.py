"""What a policy costs: the time that admission adds, and the memory and writes of observing."""

import asyncio
import base64
import itertools
import statistics
import tempfile
import time
from contextlib import asynccontextmanager
from pathlib import Path

from chart.rendering import only, render
from memoryaware.api import names
from memoryaware.cluster.resources import NAMESPACES, PODS, POLICIES, Resource
from memoryaware.controller.runtime.concurrency import each
from speed.kubelets import NODE
from speed.stage import NAMESPACE
from support.policies import LABELLED, limit_of, task_pod
from support.running import free_port
from testbed.embedded.pki import Authority

HOOKS = Resource("admissionregistration.k8s.io", "v1", "mutatingwebhookconfigurations", namespaced=False)
WITHOUT = "without-policy"
PODS_OBSERVED = 10_000
WORKLOADS = 20
SAMPLES = 1000


@asynccontextmanager
async def serving_webhook(stage, values, *flags):
    """The operator restarted with its webhook, and the webhook configuration that the chart makes of these values."""
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        authority = Authority(Path(folder, "pki"))
        authority.issue("tls", "webhook", hosts=["127.0.0.1"])
        await stage.operator.stop()
        stage.operator.argv += [f"--webhook-port={port}", f"--webhook-certificates={folder}/pki", *flags]
        await stage.operator.start()
        hooks = only(render(values), "MutatingWebhookConfiguration")
        bundle = base64.b64encode(authority.certificate.read_bytes()).decode()
        for hook in hooks["webhooks"]:
            hook["clientConfig"] = {"url": f"https://127.0.0.1:{port}/mutate", "caBundle": bundle}
        await stage.client.create(HOOKS, hooks)
        yield


@asynccontextmanager
async def under_policy(stage, **memory):
    """In mode Assist."""
    client, spec = stage.client, {"memory": {"max": "8Gi", **memory}}
    async with serving_webhook(stage, {}):
        await client.patch(NAMESPACES, None, NAMESPACE, {"metadata": {"labels": LABELLED}})
        await client.create(NAMESPACES, {"metadata": {"name": WITHOUT}})
        policy = {"apiVersion": names.API_VERSION, "kind": names.POLICY_KIND, "spec": spec}
        await client.create(POLICIES, policy | {"metadata": {"name": "default", "namespace": NAMESPACE}})
        await until_status(stage, lambda status: status.get("admission") == "Active")
        yield


async def until_status(stage, check):
    while not check(status := (await stage.client.get(POLICIES, NAMESPACE, "default")).get("status", {})):  # noqa: ASYNC110
        await asyncio.sleep(0.5)
    return status


def airflow_pod(workload, behaviour, namespace=NAMESPACE, index=0):
    pod = task_pod(workload, "true", pod={"nodeName": NODE})
    pod["metadata"]["labels"] |= {"behaviour": behaviour, "map_index": str(index)}
    pod["metadata"]["namespace"] = namespace
    pod["spec"]["containers"][0]["name"] = "main"  # as the stand-in kubelets report it
    return pod


async def _added_by_admission(stage, go_on):
    """Dry runs of a retry that is raised, in turns with the same pod in a namespace that has no policy."""
    killed = await stage.client.create(PODS, airflow_pod("retried", "wait"))
    await stage.kubelets.kill(killed["metadata"]["name"])
    await until_status(stage, lambda status: status.get("outOfMemory"))
    times, missed = {NAMESPACE: [], WITHOUT: []}, 0
    for namespace in itertools.cycle(times):
        if not go_on(len(times[WITHOUT])):
            break
        pod, began = airflow_pod("retried", "wait", namespace), time.monotonic()
        admitted = await stage.client.create(PODS, pod, dry_run=True)
        times[namespace].append((time.monotonic() - began) * 1000)
        missed += namespace == NAMESPACE and limit_of(admitted) != "64Mi"
        await asyncio.sleep(0.005)
    assert missed < len(times[NAMESPACE]), "no pod was raised, so this measured the wrong thing"
    ours, plain = (statistics.quantiles(each, n=100, method="inclusive") for each in times.values())
    return {
        "median ms added": ours[49] - plain[49],
        "p99 ms added": ours[98] - plain[98],
        "median ms without": plain[49],
        "p99 ms without": plain[98],
        "samples": len(times[NAMESPACE]),
        "not raised": missed,
    }


async def admission(stage):
    async with under_policy(stage):
        return await _added_by_admission(stage, lambda done: done < SAMPLES)


async def admission_beside_10000(stage):
    async with under_policy(stage):
        beside = asyncio.create_task(stage.run(stage.manifest("array", completions=10_000, parallelism=1000)))
        return await _added_by_admission(stage, lambda _: not beside.done())


async def observed_10000(stage):
    """10,000 pods of 20 workloads are admitted and succeed. Then the operator restarts, and lists them all."""

    async def create(number):
        await stage.client.create(PODS, airflow_pod(f"task-{number % WORKLOADS}", "succeed", index=number))

    async def writes():
        kinds = [f'resource="{kind}"' for kind in ("memoryprofiles", "memorypolicies", "events")]
        return await stage.requests(("POST", "PUT", "PATCH", "DELETE"), kinds)

    async with under_policy(stage):
        operator = stage.operator
        mib, cpu, before = operator.mib(), operator.cpu_seconds(), await writes()
        await each(range(PODS_OBSERVED), create)
        await until_status(stage, lambda status: status["pods"] >= PODS_OBSERVED)
        figures = {
            "more MiB": operator.mib("VmHWM") - mib,
            "writes for ten pods": (await writes() - before) / PODS_OBSERVED * 10,
            "operator CPU ms a pod": (operator.cpu_seconds() - cpu) / PODS_OBSERVED * 1000,
        }
        await operator.stop()
        await operator.start()
        await create(0)
        status = await until_status(stage, lambda status: status["pods"] > PODS_OBSERVED)
        return figures | {
            "more MiB after a restart": operator.mib("VmHWM") - mib,
            "pods counted twice": status["pods"] - PODS_OBSERVED - 1,
        }
