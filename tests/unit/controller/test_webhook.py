"""The webhook's server: its answers to what the API server would never send, and its certificate."""

import asyncio
import json
import shutil
import ssl
import time
from dataclasses import dataclass
from types import SimpleNamespace

import pytest
from aiohttp import ClientError, ClientSession, web
from aiohttp.test_utils import TestClient, TestServer

from memoryaware.api import names
from memoryaware.api.settings import Settings
from memoryaware.cluster.errors import ApiError
from memoryaware.controller.informers.refusals import Refusals
from memoryaware.controller.informers.related import Related
from memoryaware.controller.policies.cache import PolicyCache
from memoryaware.controller.policies.certificate import ServingCertificate
from memoryaware.controller.policies.size_checks import SizeChecks
from memoryaware.controller.policies.webhook import PATH, Webhook
from memoryaware.controller.runtime.metrics import Metrics
from support.running import free_port
from testbed.embedded.pki import Authority
from unit.diagnosis.pods import exited
from unit.policies.namespace import Namespace, apply, container, job_pod, mi, pod, policy


def answer(has_synced=True, **body):
    settings = Settings(expects_agent=True)
    cache = PolicyCache(Related(time.time), lambda: settings, time.time)
    metadata = {"name": "default", "namespace": "team", "uid": "1", "resourceVersion": "1"}
    cache.store.put({"metadata": metadata, "spec": {"mode": "Manage", "memory": {"max": "1Gi"}}})

    async def ask():
        async with TestClient(
            TestServer(Webhook(cache, None, lambda: has_synced, Metrics(), time.time).application())
        ) as client:
            response = await client.post(PATH, **body)
            return (await response.json())["response"] if response.ok else response.status

    return asyncio.run(ask())


def review(body, kind="Pod", namespace="team"):
    return {
        "request": {"uid": "7", "operation": "CREATE", "namespace": namespace, "kind": {"kind": kind}, "object": body}
    }


def test_a_patch_comes_only_under_a_policy_and_from_full_caches():
    assert answer(json=review(pod()))["patchType"] == "JSONPatch"
    assert answer(json=review(pod(), namespace="other")) == {"uid": "7", "allowed": True}
    assert answer(json=review(pod()), has_synced=False) == {"uid": "7", "allowed": True}


@pytest.mark.parametrize("kind", ["Pod", "Job", "Other"])
@pytest.mark.parametrize(
    "body", [None, {}, [], {"metadata": {"name": "a"}, "spec": {"restartPolicy": "Never", "containers": 1}}]
)
def test_a_malformed_object_is_admitted_unchanged(kind, body):
    assert answer(json=review(body, kind)) == {"uid": "7", "allowed": True}


@pytest.mark.parametrize(("data", "status"), [(b"", 400), (b"[", 400), (b"[]", 400), (b'{"request": {}}', 400)])
def test_what_is_no_review_is_a_bad_request(data, status):
    assert answer(data=data) == status


@dataclass
class Guardrail:
    """A client whose dry runs refuse a request below this many Mi."""

    least: int
    may_write: object = None

    async def create(self, _, body, **options):
        if mi(body)[0] < self.least:
            raise ApiError(422, "ValidatingAdmissionPolicy 'requests' with binding 'all' denied request")


@pytest.mark.parametrize(("least", "expected"), [(0, (132, 1024)), (1024, (1024, 1024))])
def test_a_lowered_request_that_a_guardrail_refuses_is_not_used(least, expected):
    space, body = Namespace(policy(shrink="Requests")), job_pod("a", None, "etl", container(limit="1Gi"))
    report = json.dumps({"containers": {"main": {"peak": 100 << 20}}, "final": True})
    admitted = space.admit(body)
    admitted["metadata"]["annotations"][names.REPORT_ANNOTATION] = report
    space.record(space.ended(admitted, exited(0)))
    cache = SimpleNamespace(unrecorded_need=lambda _: None, bounds=lambda _: space.bounds)
    webhook = Webhook(cache, SizeChecks(Guardrail(least), Refusals(time.time), time.time), None, Metrics(), time.time)
    patch = asyncio.run(webhook._checked_patch(space.subject(body), time.monotonic() + 60))
    assert mi(apply(body, patch.operations)) == expected


@dataclass
class NoVolumes:
    is_enforced: bool
    may_write: object = None

    async def create(self, _, body, **options):
        if self.is_enforced and body["spec"].get("volumes"):
            raise ApiError(422, "ValidatingAdmissionPolicy 'volumes' with binding 'all' denied request")


@pytest.mark.parametrize(("is_enforced", "limit", "volumes"), [(False, 200, 1), (True, 100, 0)])
def test_a_volume_for_shm_that_a_guardrail_refuses_is_not_added(is_enforced, limit, volumes):
    space, body = Namespace(), job_pod()
    ended = exited(1)
    ended["terminated"]["message"] = "dd: error writing '/dev/shm/batch': No space left on device"
    space.run(body, ended)
    cache = SimpleNamespace(unrecorded_need=lambda _: None, bounds=lambda _: space.bounds)
    checks = SizeChecks(NoVolumes(is_enforced), Refusals(time.time), time.time)
    webhook = Webhook(cache, checks, None, Metrics(), lambda: space.now)
    admitted = apply(body, asyncio.run(webhook._checked_patch(space.subject(body), time.monotonic() + 60)).operations)
    assert (mi(admitted)[1], len(admitted["spec"].get("volumes", ()))) == (limit, volumes)


def test_the_certificate_may_come_late_be_renewed_or_be_damaged(tmp_path):
    served, port = ServingCertificate(), free_port()
    first, second = Authority(tmp_path / "first"), Authority(tmp_path / "second")

    def install(authority):
        for source, name in zip(authority.issue("a", "a", hosts=["127.0.0.1"]), ("tls.crt", "tls.key"), strict=True):
            shutil.copy(source, tmp_path / name)
        served.read(tmp_path)

    async def is_trusted_by(authority):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(authority.certificate)
        try:
            async with ClientSession() as session, session.get(f"https://127.0.0.1:{port}/", ssl=context):
                return True
        except ClientError:
            return False

    async def scenario():
        runner = web.AppRunner(web.Application())
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", port, ssl_context=served.context).start()
        seen = [await is_trusted_by(first)]
        install(first)
        seen.append(await is_trusted_by(first))
        install(second)
        seen += [await is_trusted_by(first), await is_trusted_by(second)]
        (tmp_path / "tls.key").write_text("half written")
        served.read(tmp_path)
        seen.append(await is_trusted_by(second))
        await runner.cleanup()
        return seen

    assert asyncio.run(scenario()) == [False, True, False, True, True]
