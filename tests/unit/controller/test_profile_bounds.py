"""Thousands of profiles: what they take in memory, which go at the bound, and what is said of damaged ones."""

import asyncio
import tracemalloc
from unittest.mock import AsyncMock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memoryaware.api import names
from memoryaware.api.policy import Admission, PolicyStatus
from memoryaware.controller.informers import profile_store
from memoryaware.controller.informers.profile_store import ProfileStore
from memoryaware.controller.policies.profile_keeper import ProfileKeeper
from memoryaware.policies.expiry import namespace_limit
from memoryaware.policies.status import policy_status
from unit.diagnosis.pods import START
from unit.policies.namespace import policy

DAY = 86400
NEED = {"task": "a", "at": 1, "reason": "OOMKilled", "containers": []}


def profile(name, namespace="team", days=1, used_at=START, needs=(), version=1, is_made=True, **status):
    metadata = {"name": name, "namespace": namespace, "uid": f"{namespace}/{name}", "resourceVersion": str(version)}
    activity = {"days": [{"date": f"2026-01-{day + 1:02}", "pods": 1} for day in range(days)]}
    return {
        "metadata": metadata | {"labels": {names.POLICY_LABEL: "default"} if is_made else {}},
        "status": {"policy": {"usedAt": int(used_at), "needs": needs}, "activity": activity, **status},
    }


class Kept:
    def __init__(self, most):
        self.now, self.events = START, []
        self.store = ProfileStore(lambda: self.now)
        self.keeper = ProfileKeeper(AsyncMock(), self.store, most, self._record, lambda: self.now)

    def _record(self, about, event):
        self.events.append((about["name"], event.reason))

    def add(self, *profiles):
        for each in profiles:
            self.store.put(each)
        asyncio.run(self.keeper.tidy())

    def names(self, namespace="team"):
        return set(self.store.by_name(namespace))


def test_only_the_profiles_in_use_stay_parsed_and_the_rest_read_the_same(monkeypatch):
    monkeypatch.setattr(profile_store, "_MOST_PARSED_JSON_BYTES", 20_000)
    history = {"runs": 64, "recentRuns": [{"limitMi": 512, "peakMi": 100 + n, "seconds": 7 * n} for n in range(64)]}
    bodies = [profile(str(n), days=30, containers=[{"name": "main", "history": history}]) for n in range(200)]
    store = ProfileStore(lambda: START)
    store.put(bodies[0])
    first = store.read("team", "0")
    tracemalloc.start()
    for body in bodies:
        store.put(body)
        assert store.read("team", body["metadata"]["name"]) == first
    used, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert store.read("team", "0") == first and used / len(bodies) < 5000
    store.put(profile("0", version=2, runs=7))
    assert store.read("team", "0")[0].runs == 7


def test_a_stream_of_one_off_work_pushes_out_no_history_and_the_status_says_so():
    kept = Kept(most=40)
    nightly = [profile(f"nightly-{n}", days=20, used_at=START - DAY) for n in range(10)]
    kept.add(*nightly[1:], profile("a-jobs-own", is_made=False))
    assert not kept.keeper.limit_reached("team")
    kept.add(nightly[0], profile("killed", needs=[NEED]))
    for number in range(30):
        kept.add(profile(f"once-{number}", used_at=START + number))
    assert kept.names() == {each["metadata"]["name"] for each in nightly} | {"a-jobs-own", "killed", "once-29"}
    assert kept.events == []
    limit = kept.keeper.limit_reached("team")
    status = policy_status(policy(), 1, Admission.ACTIVE, [], PolicyStatus(), START, "", limit)
    assert [(each.type, each.status) for each in status.conditions] == [("Ready", "True"), ("ProfilesFull", "True")]
    assert "its limit of 10 profiles" in status.message


def test_a_history_that_must_go_is_the_least_useful_and_gets_an_event():
    kept = Kept(most=8)
    kept.add(profile("long", days=20), profile("short", days=3), profile("killed", days=2, needs=[NEED]))
    assert (kept.names(), kept.events) == ({"long", "killed"}, [("short", "ProfileEvicted")])


def test_past_the_bound_for_all_the_largest_namespaces_give_way():
    kept, counts = Kept(most=40), {"a": 10, "b": 10, "c": 10, "d": 10, "small": 4}
    for namespace, count in counts.items():
        kept.add(*(profile(str(number), namespace) for number in range(count)))
    assert [len(kept.names(each)) for each in counts] == [9, 9, 9, 9, 4]


@given(st.lists(st.integers(1, 3000), max_size=50), st.integers(200, 20_000))
def test_the_limit_is_the_largest_that_keeps_the_bound(counts, most):
    limit = namespace_limit(counts, most)
    assert sum(min(each, limit) for each in counts) <= most
    assert limit == most // 4 or sum(min(each, limit + 1) for each in counts) > most


def test_profiles_expire_after_30_days_without_a_pod_or_a_job():
    kept = Kept(most=400)
    of_a_job = profile("of-a-job", activity={"lastAt": int(START + DAY)})
    newer_format = profile("newer-format", used_at=START + DAY, formatVersion=2)
    kept.add(profile("old"), profile("new", used_at=START + DAY), of_a_job, newer_format, profile("own", is_made=False))
    kept.now += 30 * DAY + 1
    kept.add()
    assert kept.names() == {"new", "of-a-job", "newer-format", "own"}


@pytest.mark.parametrize("is_made", [True, False])
def test_a_damaged_profile_gets_an_event_at_once_and_every_hour(is_made):
    kept = Kept(most=400)
    kept.add(profile("a", is_made=is_made))
    for version in (2, 3):
        kept.add(profile("a", version=version, is_made=is_made, runs=-1))
    assert kept.events == [("a", "ProfileDamaged")]
    assert kept.store.read("team", "a") == (None, "status.runs: Input should be greater than or equal to 0")
    kept.now += 3600
    kept.add()
    assert len(kept.events) == 2
