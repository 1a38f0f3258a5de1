"""What is said about an ended pod, and what is recorded."""

import json

import pytest

from memoryaware.api import names
from memoryaware.api.causes import Cause, Confidence
from memoryaware.api.policy import Admission, PolicyStatus
from memoryaware.api.profile import ProfileStatus
from memoryaware.api.quantity import MI
from memoryaware.diagnosis import Remedy, Verdict
from memoryaware.memory.profiles import read_profile
from memoryaware.policies.bounds import Bounds
from memoryaware.policies.in_place import grown_size, grown_to
from memoryaware.policies.needs import need_after
from memoryaware.policies.policies import JobFacts
from memoryaware.policies.record import MAX_BATCH, record_outcomes, was_recorded, without_lessons
from memoryaware.policies.status import policy_status
from memoryaware.policies.summary import counts_of
from memoryaware.views.pod import Pod
from memoryaware.views.raised import annotation_of
from unit.diagnosis.pods import END, RUNNING, exited, oom
from unit.policies import shapes
from unit.policies.namespace import Namespace, container, job_pod, limit_range, mi, policy, quota
from unit.policies.test_caution import with_quota

HEAP_ERROR = "java.lang.OutOfMemoryError: Java heap space"
LEAVE = {"in_force": policy(heap="Leave")}
JAVA = job_pod("1", None, "etl", container(args=["java", "-Xmx64m", "Main"]))


@pytest.mark.parametrize(
    ("body", "state", "around", "reason", "says"),
    [
        (job_pod(), oom(), {"job": JobFacts(retries=6)}, "OOMKilled", "Its next pod gets 200Mi instead of 100Mi."),
        (job_pod(), oom(), {"job": JobFacts(retries=0)}, "OOMKilled", "no retries: set the Job's backoffLimit"),
        (job_pod(restartPolicy="OnFailure"), oom(), {}, "OOMKilled", "set restartPolicy: Never"),
        (shapes.dagster("a", 0, 0, 0), oom(), {}, "OOMKilled", "If none comes, set a RetryPolicy on the op."),
        (shapes.spark_executor("a", 0, 0, 0), oom(), LEAVE, "OOMKilled", "raise spark.executor.memory"),
        (JAVA, exited(1, log=HEAP_ERROR), LEAVE, "RuntimeOutOfMemory", "-Xmx64m"),
        (JAVA, exited(1, log=HEAP_ERROR), {}, "RuntimeOutOfMemory", "200Mi instead of 100Mi and a heap of 128Mi."),
        (job_pod(), oom(0), {}, "FalseSuccess", "or the policy's mode to Manage"),
        (job_pod(), oom(0), {"in_force": policy(onZeroExit="Accept")}, "FalseSuccess", "may be incomplete"),
        (job_pod(), oom(), {"in_force": policy(max="100Mi")}, "OOMKilled", "Raise memory.max"),
        (job_pod(), oom(), {"in_force": policy(name="cluster-default", max="100Mi")}, "OOMKilled", "maj enable --max"),
        (job_pod(), oom(), {"bounds": Bounds([limit_range(max="150Mi")])}, "OOMKilled", 'all that LimitRange "sizes"'),
        (job_pod(), oom(), {"in_force": policy("Observe")}, "OOMKilled", "With mode: Assist"),
        (job_pod(), exited(137), {}, "Killed", "guess 1 of 2"),
        (
            job_pod("1", None, "etl", container(limit=None), resources={"limits": {"memory": "1Gi"}}),
            oom(),
            {},
            "OOMKilled",
            "for the pod",
        ),
    ],
)
def test_the_event_names_what_follows_or_the_setting_to_change(body, state, around, reason, says):
    space = Namespace(**around)
    space.run(body, state)
    assert (space.note.reason, space.note.warning) == (reason, True)
    assert says in space.note.message and "MEMORYAWARE_" not in space.note.message


def test_a_plain_success_gets_no_event_and_a_rescue_does():
    space = Namespace()
    space.run(job_pod("a"), exited(0))
    assert space.note is None
    space.finish(job_pod("b"), 350)
    assert space.note[:3] == ("Rescued", "The task succeeded with 400Mi instead of 100Mi.", False)
    profiles = [*map(counts_of, space.profiles.values())]
    status = policy_status(space.policy, 3, Admission.ACTIVE, profiles, PolicyStatus(), space.now)
    counts = status.workloads, status.pods, status.failed, status.out_of_memory, status.raised, status.rescued
    assert counts == (1, 4, 2, 2, 2, 1)
    assert policy_status(space.policy, 3, Admission.ACTIVE, profiles, status, space.now + 60) == status


def test_each_pod_is_counted_once_and_the_profile_stays_small():
    space, profile, batches = Namespace(), ProfileStatus(), []
    for number in range(4):
        indexes = range(number * MAX_BATCH, (number + 1) * MAX_BATCH)
        batches.append([space.outcome(space.ended(job_pod("a", index), oom())) for index in indexes])
        profile = read_profile(record_outcomes(profile, batches[-1], space.now + END).to_json())
        assert record_outcomes(profile, batches[-1], space.now + END) is profile
        space.now += 1
    assert sum(day.pods for day in profile.activity.days) == 4 * MAX_BATCH
    for outcome in (each for batch in batches for each in batch):
        assert was_recorded(profile, outcome.key) or outcome.at <= profile.policy.counted_until
    later = space.outcome(space.ended(job_pod("a", 0), exited(0)))
    assert not was_recorded(profile, later.key) and later.at > profile.policy.counted_until
    assert len(json.dumps(profile.to_json())) < 160 * 1024


def running(space, near_mi, **status):
    body = space.admit(job_pod())
    report = {"containers": {"main": {"nearLimit": near_mi * MI}}}
    body["metadata"]["annotations"][names.REPORT_ANNOTATION] = json.dumps(report)
    return body | {"status": {"phase": "Running", "containerStatuses": [{"name": "main", "state": RUNNING}], **status}}


@pytest.mark.parametrize(
    ("around", "near_mi", "status", "expected"),
    [
        ({}, 100, {}, 200),
        ({}, 50, {}, None),
        ({}, 100, {"conditions": [{"type": "PodResizePending"}]}, None),
        ({"in_force": policy(agent=True, max="120Mi")}, 100, {}, 120),
        ({"in_force": policy("Observe", agent=True)}, 100, {}, None),
        ({"bounds": Bounds(quotas=[quota("limits.memory", "1Gi", "1000Mi")])}, 100, {}, None),
        ({"bounds": with_quota(needed=960, batch=100)}, 100, {}, 140),
        ({"bounds": with_quota(needed=1000, batch=100)}, 100, {}, None),
    ],
)
def test_a_pod_near_its_limit_is_grown_within_its_bounds(around, near_mi, status, expected):
    space = Namespace(**{"in_force": policy(agent=True), **around})
    size = grown_size(space.subject(running(space, near_mi, **status)), space.bounds, space.now)
    assert (size and size.total_limit // MI) == expected


@pytest.mark.parametrize("seen", [{"thrashingAt": 100 * MI}, {"kills": 1, "limitAtKill": 100 * MI}])
def test_a_pod_that_has_run_short_may_take_what_is_left_of_a_quota(seen):
    space = Namespace(policy(agent=True), bounds=Bounds(quotas=[quota("limits.memory", "1Gi", "1000Mi")]))
    body = running(space, 100)
    body["metadata"]["annotations"][names.REPORT_ANNOTATION] = json.dumps({"containers": {"main": seen}})
    assert grown_size(space.subject(body), space.bounds, space.now).total_limit == 124 * MI


def test_growth_in_place_is_a_rescue_and_the_next_run_starts_there():
    space = Namespace(policy(agent=True))
    body = running(space, 100)
    size = grown_size(space.subject(body), space.bounds, space.now)
    body["metadata"]["annotations"] = {names.GROWN_ANNOTATION: annotation_of(grown_to(Pod(body), size, space.now))}
    body["spec"]["containers"] = [container(limit="200Mi")]
    space.record(space.ended(body, exited(0)))
    assert space.note.reason == "Rescued"
    assert space.attempt(job_pod("next"), 150) == 200


@pytest.mark.parametrize(("node_was_short", "limit"), [(False, 100), (True, 200)])
def test_a_lost_node_raises_the_retry_only_if_it_was_short_of_memory_as_for_a_job(node_was_short, limit):
    space, remedy = Namespace(), Remedy.GROW_LIMIT if node_was_short else Remedy.RERUN
    lost = space.subject(space.ended(job_pod(), exited(137)))
    need = need_after(lost, Verdict(Cause.NODE_LOST, Confidence.CONFIRMED, remedy, "Its node was lost"), space.now)
    assert mi(space.admit(job_pod(), need))[1] == limit


def test_a_pod_that_teaches_nothing_still_ends_the_recommendation_for_the_work_as_it_was():
    space, edited = Namespace(), job_pod("later", None, "etl", container(limit="120Mi"))
    space.finish(job_pod(), 150)
    assert space.profile(edited).recommended == "200Mi"
    space.run(edited, exited(1))
    assert space.profile(edited).recommended == "120Mi"


@pytest.mark.parametrize("index", [None, 7])
def test_after_forget_a_workload_starts_as_written_and_keeps_its_history(index):
    space = Namespace()
    if index:
        space.run(job_pod("a", 0), exited(0))
    space.finish(job_pod("a", index), 350)
    killed = space.ended(space.admit(job_pod("b", index)), oom())
    space.record(killed)
    pods = [job_pod(run, index) for run in "bc"]
    assert [mi(space.admit(each))[1] for each in pods] == [800, 800]
    ((name, before),) = space.profiles.items()
    after = space.profiles[name] = read_profile(without_lessons(before).to_json())
    assert [mi(space.admit(each))[1] for each in pods] == [100, 100]
    assert after.activity == before.activity and was_recorded(after, space.outcome(killed).key)
    assert space.finish(job_pod("c", index), 150) == [100, 200]
