"""Policies at scale: a thousand namespaces, a thousand policies, and thousands of tasks that are killed at once."""

import asyncio
import json
import os
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path
from types import SimpleNamespace

from memoryaware.api import names
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.resources import NAMESPACES, PODS, POLICIES
from memoryaware.controller.runtime.concurrency import each
from speed.kubelets import ended, running
from speed.policies import airflow_pod, serving_webhook, under_policy, until_status
from speed.stage import NAMESPACE
from support.policies import LABELLED, limit_of
from support.proxy import FaultyProxy
from testbed.api import Api

TEAMS = [f"team-{number}" for number in range(1000)]
BATCH_PODS = 10_000
SERVICE_PODS = 50_000
KILLED = 5000
IDLE_SECONDS = 60
ASSIST = {"mode": "Assist", "memory": {"max": "8Gi"}}


@asynccontextmanager
async def _counting_requests(stage, values, *flags):
    """The operator as the chart runs it, behind a proxy that notes each request, watches too."""
    api, requests = Api(Path(os.environ["KUBECONFIG"])), []
    with tempfile.TemporaryDirectory() as folder, FaultyProxy(SimpleNamespace(api=api), Path(folder)) as proxy:
        proxy.refuses = lambda request, _: requests.append(request.rel_url)
        stage.operator.env["KUBECONFIG"] = str(proxy.kubeconfig)
        async with serving_webhook(stage, values, "--leader-elect", f"--lease-namespace={NAMESPACE}", *flags):
            yield requests


async def _idle(stage, requests):
    before, cpu = len(requests), stage.operator.cpu_seconds()
    await asyncio.sleep(IDLE_SECONDS)
    return {
        "idle requests a second": (len(requests) - before) / IDLE_SECONDS,
        "idle % of a core": (stage.operator.cpu_seconds() - cpu) / IDLE_SECONDS * 100,
        "peak MiB": stage.operator.mib("VmHWM"),
    }


async def _create_pod(stage, pod):
    """A new namespace refuses pods until it has its service account."""
    while True:
        try:
            return await stage.client.create(PODS, pod, strict=False)
        except ApiError as error:
            if "serviceaccount" not in error.message:
                raise
        await asyncio.sleep(1)


async def _webhook_calls(stage):
    text = b"".join([piece async for piece in stage.connection.stream("/metrics", {})]).decode()
    lines = (line for line in text.splitlines() if line.startswith("apiserver_admission_webhook_request_total"))
    # Without the operator's own pings.
    return sum(float(line.split()[-1]) for line in lines if "policy.memoryaware.dev" in line)


async def idle_policies(stage):
    async def enable(name):
        await stage.client.create(NAMESPACES, {"metadata": {"name": name, "labels": LABELLED}})
        policy = {"apiVersion": names.API_VERSION, "kind": names.POLICY_KIND, "spec": ASSIST}
        await stage.client.create(POLICIES, policy | {"metadata": {"name": "default", "namespace": name}})

    async def ready():
        statuses = [policy.get("status", {}) async for policy in stage.client.items(POLICIES, None)]
        return sum(one.get("admission") == "Active" and one["conditions"][0]["status"] == "True" for one in statuses)

    async with _counting_requests(stage, {}) as requests:
        await each(TEAMS, enable)
        while await ready() < len(TEAMS):  # noqa: ASYNC110
            await asyncio.sleep(5)
        return await _idle(stage, requests) | {"still ready": await ready()}


async def namespaces_1000(stage):
    """Under the default policy, with namespaces made after the install. The batch pods run for ever."""

    async def create_batch_pod(number):
        namespace = TEAMS[number % len(TEAMS)]
        pod = await _create_pod(stage, airflow_pod(f"task-{number}", "wait", namespace))
        await stage.client.patch(PODS, namespace, pod["metadata"]["name"], running(), subresource="status")

    async def create_service_pod(number):
        pod = airflow_pod("service", "wait", TEAMS[number % len(TEAMS)])
        pod["spec"]["restartPolicy"] = "Always"
        await _create_pod(stage, pod)

    async with _counting_requests(
        stage, {"defaultPolicy": ASSIST}, f"--default-policy={json.dumps(ASSIST)}"
    ) as requests:
        operator = stage.operator
        await each(TEAMS, lambda name: stage.client.create(NAMESPACES, {"metadata": {"name": name}}))
        await each(range(BATCH_PODS), create_batch_pod)
        calls, mib = await _webhook_calls(stage), operator.mib()
        await each(range(SERVICE_PODS), create_service_pod)
        figures = {
            "webhook calls for batch pods": calls,
            "webhook calls for services": await _webhook_calls(stage) - calls,
            "more MiB for services": operator.mib() - mib,
        }
        of_pods = [url.query for url in requests if url.path == PODS.path() and "watch" in url.query]
        figures["watches that could bring a service"] = sum(
            "restartPolicy!=Always" not in query.get("fieldSelector", "")
            and query.get("labelSelector") != names.JOB_UID_LABEL
            for query in of_pods
        )
        return figures | await _idle(stage, requests)


async def killed_5000(stage):
    """No task learns from another, and the operator restarts before the retries, so each is raised from the profile."""
    limits = []

    async def kill(number):
        pod = await stage.client.create(PODS, airflow_pod("mapped", "wait", index=number))
        await stage.client.patch(
            PODS, NAMESPACE, pod["metadata"]["name"], ended(137, "OOMKilled"), subresource="status"
        )

    async def retry(number):
        pod = airflow_pod("mapped", "wait", index=number)
        limits.append(limit_of(await stage.client.create(PODS, pod, dry_run=True)))

    async with under_policy(stage, learnFromSiblings=False):
        await each(range(KILLED), kill)
        await until_status(stage, lambda status: status["outOfMemory"] >= KILLED)
        figures = {"peak MiB": stage.operator.mib("VmHWM")}
        await stage.operator.stop()
        await stage.operator.start()
        while limits[-1:] != ["64Mi"]:
            await retry(KILLED - 1)
        limits.clear()
        await each(range(KILLED), retry)
        return figures | {"raised": limits.count("64Mi")}
