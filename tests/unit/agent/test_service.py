"""The agent's loops against a stand-in API server, and its command line."""

import asyncio
from contextlib import suppress

import aiohttp
import orjson
from click.testing import CliRunner

from memoryaware.agent import health
from memoryaware.agent.main import main
from memoryaware.agent.service import Service
from memoryaware.api import names
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError
from support.running import free_port
from unit.agent.machine import Machine


class Server:
    def __init__(self, machine):
        self.machine, self.events, self.refusals, self.requests = machine, asyncio.Queue(), [], []

    async def send(self, method, path, params, body=None, content_type=""):
        self.requests.append((method, path, params))
        if self.refusals:
            raise ApiError(self.refusals.pop(), "not now")
        if method == "GET" and params["labelSelector"] != names.JOB_UID_LABEL:
            return {"metadata": {"resourceVersion": "1"}, "items": []}
        if method == "GET":
            return {"metadata": {"resourceVersion": "1"}, "items": [pod.body for pod in self.machine.pods.values()]}
        pod = self.machine.pods[body["metadata"]["uid"]]
        pod.annotations.update(body["metadata"]["annotations"])
        return pod.body

    async def stream(self, path, params, idle_timeout=None):
        self.requests.append(("WATCH", path, params))
        if params["labelSelector"] != names.JOB_UID_LABEL:
            await asyncio.Future()
        while True:
            yield orjson.dumps(await self.events.get()) + b"\n"


async def until(check):
    async with asyncio.timeout(60):
        while not check():  # noqa: ASYNC110
            await asyncio.sleep(0.01)


def test_it_outlasts_errors_and_an_expired_watch_and_lifts_its_brakes_at_the_end(tmp_path):
    machine = Machine(tmp_path, brake=True)
    stays, goes = machine.add("stays", show=False), machine.add("goes", show=False)

    async def scenario():
        server = Server(machine)
        server.refusals.append(503)
        service = Service(Client(server), machine.node, "node-7", ["work"])
        assert not service.is_ready
        running = asyncio.create_task(service.run())
        await until(lambda: service.is_ready and stays.main.high and goes.main.high)

        del machine.pods[goes.uid]
        server.events.put_nowait({"type": "BOOKMARK", "object": {"metadata": {"resourceVersion": "2"}}})
        server.events.put_nowait({"type": "ERROR", "object": {"code": 410}})
        await until(lambda: not goes.main.high)

        server.refusals += [500, 0]
        machine.kill(stays.main, stays.main.path)
        await until(lambda: stays.report().kills)
        running.cancel()
        with suppress(asyncio.CancelledError):
            await running
        return server.requests

    requests = asyncio.run(scenario())
    assert not stays.main.high and not stays.report().braked_at
    assert all(path.startswith("/api/v1/namespaces/work/pods") for _, path, _ in requests)
    selectors = {(each["labelSelector"], each["fieldSelector"]) for method, _, each in requests if method != "PATCH"}
    assert selectors == {
        (labels, "spec.nodeName=node-7")
        for labels in (names.JOB_UID_LABEL, f"{names.POLICY_LABEL},!{names.JOB_UID_LABEL}")
    }


def test_the_command_says_what_it_lacks(tmp_path):
    nameless = CliRunner().invoke(main, [f"--cgroups={tmp_path}"], env={"NODE_NAME": None})
    assert nameless.exit_code == 2 and "--node" in nameless.output
    unmounted = CliRunner().invoke(main, ["--node=a", f"--cgroups={tmp_path}"])
    assert unmounted.exit_code == 1 and "found no kubepods cgroup" in unmounted.output


def test_its_probes_tell_liveness_from_readiness():
    async def scenario():
        port, ready = free_port(), []
        async with health.serving(port, lambda: bool(ready)), aiohttp.ClientSession(f"http://127.0.0.1:{port}") as http:
            before = [(await http.get(path)).status for path in ("/healthz", "/readyz", "/other")]
            ready.append(True)
            return *before, (await http.get("/readyz")).status

    assert asyncio.run(scenario()) == (200, 503, 404, 200)
