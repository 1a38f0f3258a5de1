"""What a CronJob gets that was taught 400Mi and is written at 100Mi, and when that is taken back."""

import asyncio
import math
from dataclasses import replace
from functools import partial

import pytest

from memoryaware.api import names
from memoryaware.api.causes import Cause, Confidence
from memoryaware.api.quantity import MI
from memoryaware.api.quota_demand import DayDemand
from memoryaware.api.timestamps import format_time
from memoryaware.cluster.client import Client
from memoryaware.controller.informers.refusals import Refusals
from memoryaware.controller.policies.size_checks import SizeChecks
from memoryaware.diagnosis import Remedy, Verdict
from memoryaware.memory.caution import Neighbours
from memoryaware.memory.ceilings import NamespaceRules
from memoryaware.memory.quotas import with_demand
from memoryaware.policies import guardrails
from memoryaware.policies.bounds import Bounds
from memoryaware.policies.in_place import growable
from memoryaware.policies.kueue import queue_ceiling
from memoryaware.policies.policies import JobFacts
from memoryaware.policies.take_back import due_at, take_back, waits_with_raised_request
from unit.diagnosis.pods import START, exited, oom
from unit.memory.workloads import size
from unit.policies.namespace import Namespace, container, job_pod, limit_range, mi, pod, policy, quota

DAY = 86400
GUARANTEED = container(resources={key: {"memory": "100Mi", "cpu": "1"} for key in ("requests", "limits")})
OLD = replace(policy(), can_resize_down=False)


def taught():
    space = Namespace()
    space.finish(job_pod("last night"), 350)
    return space


def with_quota(needed, days_ago=1, batch=100):
    day = DayDemand(day=START // DAY - days_ago, used={"team/limits.memory": needed * MI}, batch=batch * MI)
    return Bounds(quotas=[quota("limits.memory", "1000Mi", "0")], neighbours=Neighbours(0, [day]))


@pytest.mark.parametrize(
    ("main", "spec", "around", "expected"),
    [
        (container(), {}, {}, (400, 400)),
        (GUARANTEED, {}, {}, (400, 400)),
        (container(), {}, {"policy": OLD}, (100, 400)),
        (GUARANTEED, {}, {"policy": OLD}, (100, 100)),
        (GUARANTEED, {"priority": 9}, {}, (100, 100)),
        (container(), {"schedulingGates": [{"name": "a"}]}, {}, (100, 400)),
        (container(), {"priority": 9}, {"bounds": Bounds([limit_range(maxLimitRequestRatio=2)])}, (100, 200)),
        (container(), {}, {"bounds": with_quota(700)}, (400, 400)),
        (container(), {}, {"bounds": with_quota(950)}, (150, 150)),
        pytest.param(container(), {}, {"bounds": with_quota(700, batch=600)}, (150, 150), id="six share it"),
        pytest.param(container(), {}, {"bounds": with_quota(0, days_ago=9)}, (100, 100), id="no record, no spare"),
    ],
)
def test_a_first_attempt(main, spec, around, expected):
    space = taught()
    vars(space).update(around)
    assert mi(space.admit(job_pod("tonight", None, "etl", main, **spec))) == expected


@pytest.mark.parametrize(("ending", "expected"), [(oom(), (200, 200)), (exited(137), (100, 200))])
def test_a_retry_may_preempt_only_after_a_certain_lack_of_memory(ending, expected):
    space = Namespace()
    space.run(job_pod(priority=9), ending)
    assert mi(space.admit(job_pod(priority=9))) == expected


@pytest.mark.parametrize(
    ("run", "cause", "facts", "seconds"),
    [
        ("tonight", Cause.WAITING_FOR_CAPACITY, {}, 60),
        ("tonight", Cause.WAITING_FOR_CAPACITY, {"memory_is_no_obstacle": True}, math.inf),
        ("tonight", Cause.WAITING_FOR_NODE, {}, 60),
        ("tonight", Cause.WAITING_FOR_NODE, {"node_is_promised": True}, 1200),
        ("retry", Cause.WAITING_FOR_CAPACITY, {}, math.inf),
        ("retry", Cause.NO_NODE_FITS, {}, 60),
        ("retry", Cause.WAITING_FOR_NODE, {"node_is_promised": True}, 1200),
    ],
)
def test_how_long_a_raised_pod_waits(run, cause, facts, seconds):
    space = taught()
    space.run(job_pod("retry"), oom())
    subject = space.subject(space.admit(job_pod(run)))
    assert due_at(subject, Verdict(cause, Confidence.CONFIRMED, Remedy.WAIT, "", **facts), 0, space.now) == seconds


@pytest.mark.parametrize(("index", "priority", "request_"), [(None, 9, 100), (None, 0, 200), (3, 9, 200)])
def test_a_retry_that_may_be_a_new_task_preempts_nobody(index, priority, request_):
    space, body = Namespace(job=JobFacts(tasks=5)), job_pod("tonight", index, priority=priority)
    space.run(body, oom())
    assert mi(space.admit(body)) == (request_, 200)


@pytest.mark.parametrize(("index", "seconds"), [(None, 60), (3, math.inf)])
def test_a_retry_that_may_be_a_new_task_is_taken_back_like_one(index, seconds):
    space, body = Namespace(job=JobFacts(tasks=5)), job_pod("tonight", index)
    space.run(body, oom())
    waiting = Verdict(Cause.WAITING_FOR_CAPACITY, Confidence.CONFIRMED, Remedy.WAIT, "")
    assert due_at(space.subject(space.admit(body)), waiting, 0, space.now) == seconds


@pytest.mark.parametrize(
    ("main", "spec", "around", "tries"),
    [
        (GUARANTEED, {}, {"policy": OLD}, [100, 100, 200, 400]),
        (container(), {}, {"bounds": with_quota(1000)}, [100, 100, 200, 400]),
        (GUARANTEED, {"priority": 9}, {}, [100] * 8),
    ],
)
def test_tasks_that_look_alike_are_raised_once_care_has_cost_a_pod(main, spec, around, tries):
    space, body = Namespace(job=JobFacts(tasks=5, retries=9)), job_pod("tonight", None, "etl", main, **spec)
    vars(space).update(around)
    first = space.attempt(body, 350)
    assert "gets 200Mi" not in space.note.message
    assert [first, *space.finish(body, 350)][:8] == tries


def test_a_copy_of_a_raised_pod_is_not_taken_back():
    space = taught()
    body = space.admit(job_pod("tonight"))
    body["metadata"]["creationTimestamp"] = format_time(space.now + DAY)
    edited = body | {"spec": job_pod("x", None, "etl", container(limit="6Gi"))["spec"]}
    observing = Namespace(policy("Observe"))
    subjects = space.subject(body), space.subject(edited), observing.subject(body)
    assert [waits_with_raised_request(each, space.now) for each in subjects] == [True, False, False]


def test_a_request_is_not_raised_where_a_ratio_would_forbid_taking_it_back():
    space = Namespace(bounds=Bounds([limit_range(maxLimitRequestRatio="1.5")]))
    java = container(args=["java", "-Xmx80m"])
    space.run(job_pod("last night", None, "etl", java), exited(1, log="java.lang.OutOfMemoryError: Java heap space"))
    assert mi(space.admit(job_pod("tonight", None, "etl", java))) == (100, 150)


@pytest.mark.parametrize(("jobs", "each_gets"), [(1, 400), (5, 160), (8, 100)])
def test_the_jobs_of_a_queue_together_grow_by_no_more_than_it_has_unused(jobs, each_gets):
    def flavors(**amount):
        return [{"name": "f", "resources": [{"name": "memory", **amount}]}]

    queue = {
        "spec": {"resourceGroups": [{"flavors": flavors(nominalQuota="800Mi")}]},
        "status": {"flavorsReservation": flavors(total=f"{100 * jobs}Mi")},
    }
    space = taught()
    space.job = JobFacts(queue="q")
    space.bounds = Bounds(refusals=(queue_ceiling(space.subject(job_pod("tonight")), size(100), queue),))
    assert mi(space.admit(job_pod("tonight")))[0] == each_gets


def test_a_pod_whose_owner_kueue_admitted_keeps_its_request():
    space, body = taught(), job_pod("tonight")
    body["metadata"]["labels"]["kueue.x-k8s.io/podset"] = "workers"
    ceiling = asyncio.run(
        SizeChecks(Client(None), Refusals(lambda: 0), lambda: 0).queue(space.subject(body), size(100), 0)
    )
    space.bounds = Bounds(refusals=(ceiling,))
    assert mi(space.admit(body))[0] == 100


def test_a_pod_whose_heap_grew_gives_back_its_request_alone():
    space, java = Namespace(), container(args=["java", "-Xmx80m"])
    space.run(job_pod("last night", None, "etl", java), exited(1, log="java.lang.OutOfMemoryError: Java heap space"))
    admitted = space.admit(job_pod("tonight", None, "etl", java))
    assert (mi(admitted), admitted["spec"]["containers"][0]["args"][1]) == ((200, 200), "-Xmx160m")
    assert take_back(space.subject(admitted), None, space.now - 60, space.now).size == size(200, 100)


@pytest.mark.parametrize(("most", "found"), [(999, None), (333, 333), (100, 100), (0, None)])
def test_dry_runs_find_what_a_guardrail_allows_unless_it_refuses_any_size(most, found):
    steps, refusal = guardrails.search(size(100), size(400)), None
    with pytest.raises(StopIteration) as done:
        for _ in range(13):
            trial, _ = steps.send(refusal)
            refusal = 'admission webhook "gatekeeper" denied the request: [cap] no' * (trial.total_limit > most * MI)
    ceiling = done.value.value
    assert (ceiling and str(ceiling)) == (found and f'admission webhook "gatekeeper" (cap) allows ({found}Mi)')


def test_demand_keeps_each_days_peak_for_a_week():
    demand = ()
    for day in range(20):
        for used in (day, 0):
            demand = with_demand(demand, {"q": used}, used, START + day * DAY)
    assert [(each.used["q"], each.batch) for each in demand] == [(day, day) for day in range(12, 20)]


def test_a_refusal_for_quota_is_remembered_for_an_hour():
    now = START
    refusals = Refusals(lambda: now)
    message = "exceeded quota: team, requested: limits.memory=1Gi, used: limits.memory=1Gi, limited: limits.memory=1Gi"
    refusals.put({"metadata": {"namespace": "a"}, "message": message, "lastTimestamp": format_time(START - 60)})
    assert refusals.lacked_quota("a") and not refusals.lacked_quota("b")
    now += 3600
    assert not refusals.lacked_quota("a")


def test_a_pod_with_pod_level_cpu_cannot_be_resized_back():
    assert mi(taught().admit(job_pod("tonight", resources={"limits": {"cpu": "2"}}))) == (100, 400)


@pytest.mark.parametrize(("later", "expected"), [(0, (200, 200)), (DAY, (100, 200))])
def test_a_stated_task_that_comes_much_later_is_no_certain_retry(later, expected):
    space, (first, second) = Namespace(), (job_pod(run, priority=9) for run in "ab")
    for each in (first, second):
        each["metadata"]["annotations"][names.TASK_ANNOTATION] = "import"
    space.run(first, oom())
    space.now += later
    assert mi(space.admit(second)) == expected


def test_a_retry_gets_back_the_request_that_its_first_attempt_was_denied():
    space = taught()
    assert mi(space.run(job_pod("tonight", priority=9), oom())) == (100, 400)
    assert mi(space.admit(job_pod("tonight", priority=9))) == (800, 800)


@pytest.mark.parametrize(("retries", "ending"), [(0, oom()), (3, exited(137))], ids=["next run", "guess"])
def test_no_raise_is_announced_that_will_be_withheld(retries, ending):
    space, body = Namespace(OLD, job=JobFacts("etl", retries=retries)), partial(job_pod, "a", None, "etl", GUARANTEED)
    space.run(body(), ending)
    said = space.note.message
    assert mi(space.admit(body() if retries else job_pod("b", None, "etl", GUARANTEED))) == (100, 100)
    assert "gets 200Mi" not in said and "could not be taken back" in said and "write 200Mi instead of 100Mi" in said
    space.run(body(), ending)
    assert "after it was grown" not in space.note.message


def test_no_larger_next_run_is_announced_for_one_of_many_tasks_that_look_alike():
    space = Namespace(job=JobFacts("etl", retries=0, tasks=9))
    space.run(job_pod("a"), oom())
    assert mi(space.admit(job_pod("b"))) == (100, 100) and "next run gets" not in space.note.message


@pytest.mark.parametrize(
    ("queue", "spec", "expected"),
    [("", {}, ["main"]), ("team", {}, []), ("", {"resources": {"limits": {"cpu": 2}}}, [])],
)
def test_no_pod_grows_in_place_whose_job_kueue_admitted_or_that_has_pod_level_resources(queue, spec, expected):
    subject = Namespace(policy(agent=True), job=JobFacts(queue=queue)).subject(job_pod(**spec))
    assert growable(subject, size(100), NamespaceRules()) == expected


def test_an_edited_size_counts_where_the_last_run_was_never_retried_and_no_run_is_named():
    space, small = Namespace(), pod(container(limit="100Mi"))
    space.run(pod(container(limit="4Gi")), oom())
    space.now += DAY
    assert space.finish(small, 150) == [100, 200]
