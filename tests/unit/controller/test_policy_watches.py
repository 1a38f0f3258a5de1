"""The watches and the observer against a made-up API server: coverage, a change of leader, and large pods."""

import asyncio
import copy
import itertools
import random
from contextlib import asynccontextmanager
from unittest.mock import AsyncMock, Mock

import orjson
import pytest

from memoryaware.api import names
from memoryaware.api.policy import Admission, DefaultPolicy
from memoryaware.api.profile import ProfileStatus
from memoryaware.api.settings import Settings
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError
from memoryaware.controller.informers.lookups import Lookups
from memoryaware.controller.informers.related import Related
from memoryaware.controller.policies import observer as observer_module
from memoryaware.controller.policies import probe as probe_module
from memoryaware.controller.policies.cache import PolicyCache
from memoryaware.controller.policies.examiner import Examiner
from memoryaware.controller.policies.held_pods import PodShelf
from memoryaware.controller.policies.observer import Observer, PodKey
from memoryaware.controller.policies.probe import AdmissionProbe
from memoryaware.controller.policies.watches import Watches
from memoryaware.policies.record import record_outcomes, without_lessons
from memoryaware.views.pod import Pod
from unit.controller.test_informer import until
from unit.diagnosis.pods import NOW, exited, oom
from unit.policies.namespace import Namespace, job_pod

ASSIST = {"mode": "Assist", "memory": {"max": "8Gi"}}
_versions = itertools.count(1)


def named(name, namespace=None, labels=None, **more):
    metadata = {"name": name, "uid": f"{namespace}/{name}", "resourceVersion": str(next(_versions)), "labels": labels}
    return {"metadata": metadata | ({"namespace": namespace} if namespace else {}), **more}


def ended(state, namespace="team", padding=0):
    body = Namespace().ended(job_pod(), state)
    body["metadata"] |= {"namespace": namespace, "resourceVersion": str(next(_versions))}
    body["metadata"]["annotations"]["padding"] = random.Random(1).randbytes(padding // 2).hex()
    return body


class Server:
    """It has pods, and no Jobs or Events."""

    def __init__(self):
        self.pods, self.requests, self._events = {}, [], asyncio.Queue()
        self.after_listing = AsyncMock()

    def tell(self, kind, body):
        body = copy.deepcopy(body)
        body["metadata"]["resourceVersion"] = str(next(_versions))
        self.pods[body["metadata"]["name"]] = body
        if kind == "DELETED":
            del self.pods[body["metadata"]["name"]]
        self._events.put_nowait(orjson.dumps({"type": kind, "object": body}) + b"\n")

    async def settle(self):
        await until(self._events.empty)
        for _ in range(50):
            await asyncio.sleep(0)

    async def send(self, method, path, params, body=None, content_type=""):
        self.requests.append(path)
        if "/pods/" in path:
            if found := self.pods.get(path.rpartition("/")[2]):
                return found
            raise ApiError(404, "gone")
        wanted = ("/api/v1/pods", "/api/v1/namespaces/{namespace}/pods")
        items = [each for each in self.pods.values() if path in (form.format_map(each["metadata"]) for form in wanted)]
        page = {"metadata": {"resourceVersion": str(next(_versions))}, "items": items}
        if items:
            await self.after_listing()
        return page

    async def stream(self, path, params, idle_timeout=None):
        self.requests.append(f"watch {path}")
        while True:
            yield await (self._events.get() if path.endswith("/pods") else asyncio.Future())


class Replica:
    def __init__(self, default=None):
        self.now, self.server, self.outcomes, self._due = NOW + 60, Server(), [], {}
        settings, client = Settings(default_policy=default and DefaultPolicy(**default)), Client(self.server)
        related = Related(self.clock)
        self.cache = PolicyCache(related, lambda: settings, self.clock)
        queue = Mock(add=lambda key, *_: self._due.setdefault(key))
        profiles = Mock(add=lambda namespace, outcome: self.outcomes.append(outcome))
        examiner = Examiner(Lookups(client, related, self.clock), related, self.clock)
        take_back = AsyncMock()
        self.observer = Observer(
            self.cache, queue, examiner, AsyncMock(), profiles, Mock(), Mock(), take_back, Mock(), self.clock
        )
        self.watches = Watches(client, (), self.cache, self.observer, self.clock)

    def clock(self):
        return self.now

    def label(self, namespace, value):
        self.cache.labelled_namespaces.put(named(namespace, labels={names.ADMISSION_LABEL: value}))

    @asynccontextmanager
    async def running(self, leads=True):
        if leads:
            await self.watches.start_leading()
        task = asyncio.create_task(self.watches.run(AsyncMock()))
        await self.server.settle()
        yield self.server
        task.cancel()

    async def causes(self):
        """Of all that it has recorded, once nothing is left to do."""
        await self.server.settle()
        self.now += 60
        due, self._due = self._due, {}
        for key in due:
            await self.observer.reconcile(PodKey(*key))
        return [str(each.ended.cause) for each in self.outcomes]


def test_a_namespaces_own_policy_wins_over_the_default_and_the_label_opts_out():
    replica = Replica(ASSIST | {"excludeNamespaces": ["vault"]})
    replica.label("opted-out", "disabled")
    for namespace in ("own", "kube-own"):
        replica.cache.store.put(named("mine", namespace, spec={"mode": "Observe"}))
    replica.cache.store.put(named("mine", "invalid", spec={"mode": "Assist"}))
    expected = {"new": ["cluster-default"], "own": ["mine"], "kube-own": ["mine"]}
    for namespace in ("new", "own", "kube-own", "opted-out", "vault", "kube-system", "invalid"):
        assert [each.name for each in replica.cache.policies(namespace)] == expected.get(namespace, [])


def test_a_cron_job_opts_its_jobs_out_and_in_again():
    cache, cron_job = Replica(ASSIST).cache, named("nightly", "team")
    owner = {"apiVersion": "batch/v1", "kind": "CronJob", "name": "nightly", "uid": "team/nightly"}
    cache.jobs.put({"metadata": {"uid": "run-1", "ownerReferences": [owner]}})
    for value in ("true", "false"):
        cron_job["metadata"]["annotations"] = {names.IGNORE_ANNOTATION: value}
        cache.jobs.cron_job_changed(cron_job)
        assert (cache.subject(Pod(ended(oom()))) is None) == (value == "true")


def test_a_thousand_policies_share_two_watches_and_only_a_namespace_that_was_dropped_is_listed_again():
    async def scenario():
        replica = Replica()
        replica.cache.store.put(named("default", "first", spec=ASSIST))
        async with replica.running() as server:
            server.tell("ADDED", ended(oom(), "team-7"))
            assert await replica.causes() == []
            for number in range(1000):
                replica.cache.store.put(named("default", f"team-{number}", spec=ASSIST))
            assert replica.watches.problem("team-7") and not replica.watches.problem("team-8")
            assert await replica.causes() == ["OOMKilled"]
        return [each for each in server.requests if not each.endswith("/events")]

    assert asyncio.run(scenario()) == [
        *("/apis/batch/v1/jobs", "watch /apis/batch/v1/jobs", "/api/v1/pods", "watch /api/v1/pods"),
        *("/apis/batch/v1/namespaces/team-7/jobs", "/api/v1/namespaces/team-7/pods"),
    ]


@pytest.mark.parametrize("default", [ASSIST, None])
def test_a_new_replica_is_ready_once_it_knows_the_jobs_and_a_first_policy_does_not_undo_that(default):
    async def scenario():
        replica = Replica(default)
        assert replica.watches.startup_problem()
        async with replica.running(leads=False) as server:
            replica.cache.store.put(named("default", "team", spec=ASSIST))
            assert (replica.watches.startup_problem(), replica.watches.knows_jobs) == ("", bool(default))
            await server.settle()
            assert replica.watches.knows_jobs

    asyncio.run(scenario())


def test_a_namespace_that_opts_out_is_left_alone_until_it_comes_back():
    async def scenario():
        replica = Replica(ASSIST)
        async with replica.running() as server:
            replica.label("team", "disabled")
            server.tell("ADDED", ended(oom()))
            assert await replica.causes() == []
            replica.cache.labelled_namespaces.delete(named("team"))
            assert await replica.causes() == ["OOMKilled"]

    asyncio.run(scenario())


@pytest.mark.parametrize("deleted", ["as a standby", "as it takes over", "while it lists"])
@pytest.mark.parametrize(
    ("state", "cause"), [(oom(), "OOMKilled"), (exited(3), "ApplicationError"), (exited(0), "Completed")]
)
def test_a_pod_that_is_deleted_while_the_leader_changes_is_recorded_once(deleted, state, cause):
    async def scenario():
        replica, pod = Replica(ASSIST), ended(state)
        async with replica.running(leads=False) as server:

            async def delete(when):
                if when == deleted:
                    server.tell("DELETED", pod)
                    await server.settle()

            server.tell("ADDED", pod)
            await server.settle()
            await delete("as a standby")
            server.after_listing = lambda: delete("while it lists")
            await asyncio.gather(delete("as it takes over"), replica.watches.start_leading())
            await until(lambda: not replica.watches.problem("team"))
            return await replica.causes()

    assert asyncio.run(scenario()) == [cause]


def test_what_the_old_leader_recorded_is_not_recorded_again():
    async def scenario():
        replica, pod = Replica(ASSIST), ended(exited(3))
        outcome = Namespace().outcome(pod)
        status = record_outcomes(ProfileStatus(), [outcome], NOW).to_json()
        replica.cache.related.profiles.put(named(outcome.identity.profile, "team", status=status))
        async with replica.running(leads=False) as server:
            server.tell("DELETED", pod)
            await server.settle()
            await replica.watches.start_leading()
            return await replica.causes()

    assert asyncio.run(scenario()) == []


@pytest.mark.parametrize("are_deleted", [False, True])
def test_large_pods_take_bounded_room_and_are_all_recorded(monkeypatch, are_deleted):
    shelf = PodShelf(300_000)
    monkeypatch.setattr(observer_module, "PodShelf", lambda: shelf)

    async def scenario():
        replica = Replica(ASSIST)
        async with replica.running() as server:
            for pod in [ended(oom(), padding=200_000) for _ in range(20)]:
                for kind in ("ADDED", "DELETED")[: 1 + are_deleted]:
                    server.tell(kind, pod)
            await server.settle()
            assert 300_000 < shelf.used_bytes < 800_000
            return await replica.causes()

    assert asyncio.run(scenario()) == ["OOMKilled"] * 20
    assert shelf.used_bytes == 0


def test_forget_also_drops_what_a_replica_noted_for_itself():
    replica, pod = Replica(ASSIST), ended(oom())
    cache, outcome = replica.cache, Namespace().outcome(pod)
    profile = record_outcomes(ProfileStatus(), [outcome], NOW)
    replica.observer.note_need(pod)
    for status, is_raised in ((profile, True), (without_lessons(profile), False)):
        cache.related.profiles.put(named(outcome.identity.profile, "team", status=status.to_json()))
        assert bool(cache.unrecorded_need(cache.subject(Pod(pod)))) is is_raised


def test_one_dry_run_keeps_a_thousand_statuses_and_a_change_takes_one_of_its_own(monkeypatch):
    monkeypatch.setattr(probe_module, "PATIENCE", (0,))
    replica, client = Replica(ASSIST), AsyncMock()
    probe = AdmissionProbe(client, replica.cache, lambda: True, replica.clock)

    async def check_all(before):
        client.create.reset_mock()
        replica.now += 31
        return {await probe.check(f"team-{number}", before) for number in range(1000)}, client.create.call_count

    async def scenario():
        client.create.return_value = {"metadata": {"annotations": {names.PROBE_LABEL: "seen"}}}
        assert await check_all(Admission.ACTIVE) == ({Admission.ACTIVE}, 1)
        client.create.return_value = {}
        assert await check_all(Admission.ACTIVE) == ({Admission.UNREACHABLE}, 1000)
        assert await check_all(Admission.UNREACHABLE) == ({Admission.UNREACHABLE}, 1)
        replica.label("team-0", "disabled")
        for namespace in ("team-0", "kube-system"):
            assert await probe.check(namespace, Admission.ACTIVE) is Admission.NOT_LABELLED

    asyncio.run(scenario())
