"""What ends up on a Job and its CronJob, in whatever order the news comes, and at what cost."""

import asyncio
import itertools

import pytest

from memoryaware.accounting.last_failure import Amount, job_deadline, pod_failure
from memoryaware.api import names
from memoryaware.api.quantity import MI
from memoryaware.api.timestamps import format_time
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError
from memoryaware.controller.last_failures import LastFailures, targets_of

PAST = "Succeeded since. Earlier: "


def killed(at, **more):
    return pod_failure(at, "OOMKilled", Amount(64 * MI), "its next pod gets 128Mi", **more)


class World:
    """It stands in for the API server, the queue and the clock."""

    def __init__(self):
        self.now, self.due, self.requests, self.refusal = 0, {}, [], None
        self.objects = {"nightly": {"metadata": {"uid": "nightly", "annotations": {}}}}
        self.restart()

    def restart(self):
        self.writer, self.due = LastFailures(Client(self), self, lambda: self.now), {}
        for name in self.objects.keys() - {"nightly"}:
            self.writer.job_changed(self.objects[name])

    def add_after(self, key, seconds):
        self.due[key] = min(self.due.get(key, self.now + seconds), self.now + seconds)

    async def send(self, method, path, params, body=None, content_type=""):
        name = path.rpartition("/")[2]
        self.requests.append((method, name))
        if self.refusal or name not in self.objects:
            raise ApiError(self.refusal or 404, "no")
        if body:
            assert body.keys() == {"metadata"}
            self.objects[name]["metadata"]["annotations"] |= body["metadata"]["annotations"]
        return self.objects[name]

    def job(self, name):
        owner = {"apiVersion": "batch/v1", "kind": "CronJob", "name": "nightly", "uid": "nightly"}
        metadata = {"namespace": "ns", "name": name, "uid": name, "ownerReferences": [owner], "annotations": {}}
        return self.objects.setdefault(name, {"metadata": metadata | {"creationTimestamp": format_time(self.now)}})

    def fail(self, name, failure):
        self.writer.failed(*targets_of(self.job(name)), failure)

    def end(self, name, how="Complete", seen=True):
        status = {"conditions": [{"type": how, "status": "True"}], "completionTime": format_time(self.now)}
        self.job(name)["status"] = status
        if seen:
            self.writer.job_changed(self.job(name))

    def wait(self, seconds=10):
        until = self.now + seconds
        while self.due and self.due[key := min(self.due, key=self.due.get)] <= until:
            self.now = max(self.now, self.due.pop(key))
            self.add_after(key, asyncio.run(self.writer.reconcile(key)))
        self.now = until

    def shown(self, *which):
        self.wait()
        return [self.objects[each]["metadata"]["annotations"].get(names.LAST_FAILURE_ANNOTATION) for each in which]


@pytest.mark.parametrize("restarts", [False, True])
def test_a_later_runs_success_makes_it_past_on_the_cron_job_alone(restarts):
    world, line = World(), "1970-01-01T00:00:00Z OOMKilled at 64Mi; its next pod gets 128Mi"
    world.end("earlier")
    world.wait()
    world.fail("first", killed(10))
    world.end("first", "Failed")
    line = line.replace(":00Z", ":10Z")
    assert world.shown("first", "nightly") == [line, line]
    if restarts:
        world.restart()
        assert world.shown("first", "nightly") == [line, line]
    world.end("second", seen=not restarts)
    if restarts:
        world.restart()
    assert world.shown("first", "second", "nightly") == [line, None, PAST + line]
    world.fail("third", killed(world.now))
    assert world.shown("nightly") == [str(killed(world.now - 10))]


@pytest.mark.parametrize("verdict_is_late", [False, True])
@pytest.mark.parametrize(("is_false_success", "prefix"), [(False, PAST), (True, "")])
def test_a_jobs_own_success_makes_up_for_all_but_a_false_one(verdict_is_late, is_false_success, prefix):
    world, failure = World(), killed(5, is_false_success=is_false_success)
    world.job("run")
    world.wait()
    steps = [lambda: world.fail("run", failure), lambda: world.end("run")]
    for step in steps[:: -1 if verdict_is_late else 1]:
        step()
        world.wait()
    assert world.shown("run", "nightly") == [f"{prefix}{failure}"] * 2
    world.end("next")
    assert world.shown("nightly") == [f"{PAST}{failure}"]


@pytest.mark.parametrize("restarts", [False, True])
def test_the_pods_that_a_failing_job_deletes_do_not_hide_why_it_failed(restarts):
    deleted = pod_failure(9, "Disrupted", Amount(64 * MI), "not raised", was_deleted=True)
    for order in itertools.permutations([killed(5), job_deadline(7), deleted]):
        world = World()
        for failure in order:
            world.fail("run", failure)
            world.wait(60)
            if restarts:
                world.restart()
        assert world.shown("run", "nightly") == [str(killed(5))] * 2


def test_a_new_leader_passes_a_jobs_own_success_on_to_its_cron_job():
    world = World()
    world.fail("run", killed(5))
    world.wait()
    world.restart()
    world.end("run")
    assert world.shown("run", "nightly") == [f"{PAST}{killed(5)}"] * 2


def test_the_success_of_an_earlier_run_does_not_make_it_past():
    world = World()
    world.job("monday")
    world.wait(1000)
    world.fail("tuesday", killed(1000))
    world.end("tuesday", "Failed")
    world.wait()
    world.end("monday")
    assert world.shown("nightly") == [str(killed(1000))]


@pytest.mark.parametrize(("cause", "is_deadline_shown"), [("Disrupted", True), ("ImageUnavailable", False)])
def test_a_deadline_is_shown_over_a_failure_long_before_unless_the_pod_was_stuck(cause, is_deadline_shown):
    early, deadline = pod_failure(5, cause, Amount(64 * MI), "not raised"), job_deadline(30_000)
    for order in itertools.permutations([early, deadline]):
        world = World()
        for failure in order:
            world.fail("run", failure)
        assert world.shown("run", "nightly") == [str(deadline if is_deadline_shown else early)] * 2


def test_a_cron_job_gets_it_although_its_job_is_gone():
    world = World()
    world.fail("run", killed(0))
    del world.objects["run"]
    assert world.shown("nightly") == [str(killed(0))]


@pytest.mark.parametrize(("seconds", "most"), [(100, 8), (86_400, 17)])
def test_ten_thousand_failures_cost_a_few_writes_and_the_last_is_shown(seconds, most):
    world = World()
    for _ in range(10_000):
        world.fail("run", last := killed(world.now))
        world.wait(seconds / 10_000)
    world.end("run", "Failed")
    assert world.shown("run", "nightly") == [str(last)] * 2
    assert world.requests.count(("PATCH", "nightly")) == world.requests.count(("PATCH", "run")) <= most
    assert [each for each in world.requests if each[0] == "GET"] == [("GET", "run"), ("GET", "nightly")]


@pytest.mark.parametrize("refusal", [None, 403])
def test_a_cron_job_that_never_fails_is_read_once(refusal):
    world = World()
    world.refusal = refusal
    for run in range(20):
        world.end(f"run-{run}")
        world.wait(60)
    assert world.requests == [("GET", "nightly")]


def test_what_waits_for_its_pause_is_written_before_the_operator_stops():
    world = World()
    for at in (1, 2):
        world.fail("run", killed(at))
        world.wait(0)
    asyncio.run(world.writer.flush())
    world.restart()
    assert world.shown("run", "nightly") == [str(killed(2))] * 2
