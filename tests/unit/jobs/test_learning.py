"""`memory.shrink` and input sizes in whole jobs."""

import json

import pytest

from memoryaware.api import names
from memoryaware.api.profile import ContainerProfile, ProfileStatus
from memoryaware.api.quantity import GI, MI, parse_bytes
from memoryaware.api.settings import Settings
from memoryaware.api.spec import Shrink
from memoryaware.memory.fitting import Amounts
from memoryaware.replay.policies import Attempt, Outcome, Profiles
from memoryaware.replay.traces import Task
from support.manifests import container, job
from support.planned import planned
from unit.memory.workloads import history_after, success

WITH_AGENT = Settings(expects_agent=True)
MEASURED = [success(512, 96)] * 20
EVICTED = "The node was low on resource: memory. Container main was using 400Mi, request is 128Mi."


def profile_of(story):
    return ProfileStatus(containers=[ContainerProfile(name="main", history=history_after(story))])


def run(shrink, story=MEASURED, main=None, settings=WITH_AGENT, profile="p", **spec):
    memory = {key: value for key, value in {"profile": profile, "shrink": shrink}.items() if value}
    manifest = job(main or container("", "1Gi"), cap="8Gi", memory=memory, **spec)
    return planned(manifest, profile=profile_of(story) if profile else None, settings=settings)


def memory_of(running, index=0):
    resources = running.live[index]["spec"]["containers"][0]["resources"]
    return resources["requests"]["memory"], resources["limits"]["memory"]


def evict(running):
    running.end(code=137, settle=False)
    running.pods[0, 1]["status"] |= {"reason": "Evicted", "message": EVICTED}
    return running.settle()


@pytest.mark.parametrize(
    ("shrink", "expected", "line"),
    [
        (None, ("128Mi", "1Gi"), "Started with a request of 128Mi instead of 1Gi"),
        ("RequestsAndLimits", ("328Mi", "328Mi"), "Started at 328Mi instead of 1Gi"),
        ("Requests", ("128Mi", "1Gi"), "Started with a request of 128Mi instead of 1Gi"),
        ("None", ("1Gi", "1Gi"), ""),
    ],
)
def test_what_is_lowered(shrink, expected, line):
    running = run(shrink)
    assert memory_of(running) == expected
    assert running.status.get("learned", "").partition(",")[0] == line


def test_an_evicted_task_comes_back_with_a_larger_request_and_tells_the_profile():
    running = evict(run("Requests"))
    assert memory_of(running) == ("504Mi", "1Gi")
    (seen,) = running.last.profile_update.observations
    assert (seen.evicted, seen.killed, seen.request, seen.peak) == (True, False, 128 * MI, 400 * MI)


@pytest.mark.parametrize(("shrink", "request_"), [(None, "1Gi"), ("Requests", "128Mi")])
def test_a_guaranteed_pod_stays_guaranteed_unless_shrink_is_written(shrink, request_):
    main = container("", "1Gi")
    main["resources"]["limits"]["cpu"] = main["resources"].setdefault("requests", {})["cpu"] = "1"
    assert memory_of(run(shrink, main=main)) == (request_, "1Gi")


@pytest.mark.parametrize(("peak", "learned"), [(900, [(1024, False)]), (1500, [(1024, True), (2048, False)])])
def test_growth_in_place_is_learned_only_if_the_pod_would_have_run_out(peak, learned):
    running = run("None", [])
    pod = running.start()
    pod["spec"]["containers"][0]["resources"] = {key: {"memory": "2Gi"} for key in ("requests", "limits")}
    pod["metadata"]["annotations"][names.REPORT_ANNOTATION] = json.dumps({"containers": {"main": {"peak": peak * MI}}})
    assert [(each.limit // MI, each.killed) for each in running.end().ledger.tally.outbox] == learned


def test_a_killed_task_requests_the_limit_that_it_filled():
    assert memory_of(run("Requests").oom()) == ("1Gi", "2Gi")


@pytest.mark.parametrize(
    ("options", "reason", "words"),
    [
        ({"story": [], "settings": Settings()}, "AgentNeeded", "agent.enabled=true"),
        ({"story": [success(1024)]}, "AgentNeeded", "check that it runs on their nodes"),
        ({"story": [success(1024)], "settings": Settings(samples_use=True)}, "AgentNeeded", "The metrics API"),
        ({"profile": None}, "NothingLowered", "until memory.profile names a profile"),
    ],
)
def test_the_status_says_why_nothing_is_lowered(options, reason, words):
    running = run("Requests", **options)
    assert memory_of(running) == ("1Gi", "1Gi")
    assert words in " ".join(running.status["summary"])
    assert [event.reason for event in running.events if event.warning] == [reason]


@pytest.mark.parametrize(
    "options",
    [{"story": []}, {"story": [], "settings": Settings(samples_use=True)}, {"settings": Settings()}],
    ids=["first run", "first sampled run", "peaks are known"],
)
def test_the_agent_is_not_asked_for_without_need(options):
    assert "agent" not in " ".join(run("Requests", **options).status["summary"])


def test_a_retry_goes_straight_to_what_other_jobs_have_since_shown_its_input_to_need():
    running = run("None", [], tasks=[{"name": "large", "inputSize": "50Gi"}])
    running.surroundings["profile"] = profile_of([success(8192, 100 * n, input_size=n * GI) for n in range(1, 9)])
    running.oom()
    assert memory_of(running) == ("6400Mi", "6400Mi")
    assert running.last.profile_update.observations[0].input_size == 50 * GI


@pytest.mark.parametrize("input_size", [None, 3 * GI, 30 * GI])
@pytest.mark.parametrize("shrink", Shrink)
def test_the_replay_sizes_a_task_and_its_retry_as_the_planner_does(shrink, input_size):
    replayed, story = Profiles(shrink), []
    for size in range(1, 9):
        past = Task("a", GI, 100 * size * MI, 3600, size * GI)
        replayed.ended(Attempt(0, past, Amounts(GI, GI), Outcome.SUCCEEDED, past.peak, past.seconds))
        story.append(success(1024, 100 * size, input_size=past.input_size))
    task = Task("a", GI, 0, 0, input_size)
    running = run(shrink.value, story, tasks=[{"name": "new", **({"inputSize": input_size} if input_size else {})}])
    first = replayed.first_size(task)
    assert tuple(map(parse_bytes, memory_of(running))) == first
    replayed.ended(killed := Attempt(0, task, first, Outcome.KILLED, first.limit, 0))
    retry = replayed.retry_size(killed)
    assert tuple(map(parse_bytes, memory_of(running.oom()))) == retry
