"""What an ended pod cost, and the 30-day history of that."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memoryaware.accounting.activity import DAY, activity_of, date_of, merge
from memoryaware.accounting.cost import EndedPod, end_of, ended_pod
from memoryaware.api.causes import Cause
from memoryaware.api.profile import Observation, ProfileStatus
from memoryaware.api.quantity import GI
from memoryaware.api.size import ContainerSize, Role, Size
from memoryaware.diagnosis import Evidence, diagnose
from memoryaware.memory.profiles import Update, read_profile, record
from memoryaware.views.pod import Pod
from unit.memory.workloads import sizing, work

NOW = 20_000 * DAY + 7200


def size(amount):
    return Size((ContainerSize("main", Role.MAIN, amount, amount),))


def pod(cause=Cause.COMPLETED, at=NOW, had=GI, **more):
    return EndedPod("p", at, 10, cause, "It died.", size(had), **more)


def history(*pods):
    activity = None
    for each in pods:
        activity = merge(activity, activity_of(each, workload="nightly", engine="CronJob"), NOW)
    return ProfileStatus(activity=activity)


@pytest.mark.parametrize(
    ("ended", "saved"),
    [
        (pod(), None),
        (pod(written=size(GI)), 0),
        (pod(written=size(4 * GI)), 3 * 1024 * 10),
        (pod(had=4 * GI, written=size(GI)), -3 * 1024 * 10),
        (pod(Cause.OOM_KILLED, written=size(4 * GI)), -1024 * 10),
        (pod(Cause.APPLICATION_ERROR, written=size(4 * GI)), 3 * 1024 * 10),
    ],
)
def test_savings_are_against_the_written_size_and_a_death_below_it_is_a_loss(ended, saved):
    assert history(ended).activity.days[0].saved == saved


def test_a_day_adds_up_and_use_covers_only_measured_pods():
    (day,) = history(pod(peak=GI // 2, rescued=True), pod(Cause.OOM_KILLED, false_success=True), pod()).activity.days
    assert day.to_json() == {
        "date": date_of(NOW),
        "pods": 3,
        "causes": {"OOMKilled": 1},
        "falseSuccesses": 1,
        "rescued": 1,
        "reserved": 30720,
        "lost": 10240,
        "measured": 10240,
        "used": 5120,
        "seconds": 30,
    }


def test_what_is_older_than_30_days_goes():
    profile = history(pod(Cause.OOM_KILLED, at=NOW - 30 * DAY), pod(at=NOW - 31 * DAY))
    assert [day.date for day in profile.activity.days] == [date_of(NOW - 30 * DAY)]
    later = merge(profile.activity, activity_of(pod(at=NOW + DAY)), NOW + DAY)
    assert ([day.date for day in later.days], later.failures) == ([date_of(NOW + DAY)], ())
    assert later.workload == "nightly"


def test_a_flood_of_one_cause_does_not_hide_another():
    flood = [pod(Cause.APPLICATION_ERROR, at=NOW - 50 + second) for second in range(20)]
    failures = history(pod(Cause.OOM_KILLED, at=NOW - 100), *flood).activity.failures
    assert [NOW - each.at for each in failures] == [100, 34, 33, 32, 31]


def test_the_largest_history_is_small():
    worst = replace(pod(had=1 << 62, peak=1 << 59, written=size(1)), seconds=10**9, name="n" * 999, message="m" * 9999)
    pods = [replace(worst, cause=cause, finished_at=NOW - day * DAY) for day in range(40) for cause in Cause]
    stored = history(*pods).to_json()
    assert len(json.dumps(stored)) < 32 * 1024
    assert read_profile(stored).to_json() == stored


pods = st.builds(
    pod,
    st.sampled_from([Cause.COMPLETED, Cause.OOM_KILLED, Cause.DISRUPTED]),
    st.integers(NOW - 40 * DAY, NOW),
    st.integers(0, 8 * GI),
    peak=st.integers(0, GI),
    written=st.none() | st.just(size(GI)),
)


@given(st.lists(pods, min_size=1, max_size=20), st.randoms())
def test_the_order_of_pods_does_not_change_the_counts(ended, random):
    days = history(*ended).activity.days
    assert days == history(*random.sample(ended, len(ended))).activity.days
    assert sum(day.pods for day in days) == sum(date_of(each.finished_at) >= date_of(NOW - 30 * DAY) for each in ended)


def test_learning_keeps_the_history_and_a_profile_without_one_stores_none():
    profile = history(pod())
    learned = record(
        profile, "uid", Update(0, [Observation(index=0, container="main", limit=GI)], work(1024), sizing())
    )
    assert (learned.runs, learned.activity) == (1, profile.activity)
    assert "activity" not in ProfileStatus().to_json()


def test_a_pod_that_succeeded_with_a_killed_child_is_a_false_success_and_no_rescue():
    terminated = {"exitCode": 0, "reason": "OOMKilled", "finishedAt": "2024-01-01T01:00:00Z"}
    body = {
        "metadata": {"name": "p"},
        "spec": {"containers": [{"name": "main", "resources": {"requests": {"memory": "1Gi"}}}]},
        "status": {
            "phase": "Succeeded",
            "startTime": "2024-01-01T00:00:00Z",
            "containerStatuses": [{"name": "main", "state": {"terminated": terminated}}],
        },
    }
    ended = ended_pod(Pod(body), diagnose(Evidence(body, NOW)), NOW)
    assert (ended.false_success, ended.rescued, ended.reserved, ended.used) == (True, False, 1024 * 3600, None)


def test_a_pod_with_no_exit_time_has_the_same_end_whenever_it_is_asked():
    conditions = [{"type": "Ready", "status": "False", "lastTransitionTime": "1970-01-02T00:00:00Z"}]
    evicted = Pod({"status": {"phase": "Failed", "conditions": conditions}})
    assert end_of(evicted, NOW) == end_of(evicted, NOW + DAY) == DAY
    assert end_of(Pod({"status": {"phase": "Running", "conditions": conditions}}), NOW) == NOW
