"""Thousands of tasks that wait for their retries."""

import base64
import random
import zlib

import pytest

from memoryaware.api.policy_record import MAX_NEEDS, MAX_OLDER_NEEDS, ContainerNeed, PolicyRecord, TaskNeed
from memoryaware.memory.profiles import read_profile
from memoryaware.policies.marks import digest
from memoryaware.policies.need_list import NeedList, find_need
from memoryaware.policies.needs import KEPT_SECONDS
from memoryaware.policies.record import MAX_BATCH, record_outcomes
from unit.diagnosis.pods import END, START, exited, oom
from unit.policies.namespace import Namespace, job_pod, mi, policy


def record_all(space, bodies):
    outcomes = [space.outcome(each) for each in bodies]
    for first in range(0, len(outcomes), MAX_BATCH):
        profile = record_outcomes(space.profile(bodies[0]), outcomes[first : first + MAX_BATCH], space.now + END)
        space.profiles[outcomes[0].identity.profile] = read_profile(profile.to_json())


def need(number, containers=None, **fields):
    containers = containers or (ContainerNeed(name="main", limit=200, failed_limit=100),)
    fields = {"at": int(START), "reason": "OOMKilled at 100Mi", "unfinished": 1, **fields}
    return TaskNeed(task=digest(number, length=12), containers=containers, **fields)


def stored(needs, record=None, now=START):
    listed = NeedList(record or PolicyRecord(), now)
    for each in needs:
        listed.put(each)
    return PolicyRecord.model_validate(PolicyRecord().model_copy(update=listed.to_fields()).to_json())


@pytest.mark.parametrize("tasks", [600, pytest.param(5000, marks=pytest.mark.slow)])
def test_all_tasks_that_are_killed_at_once_are_raised_from_the_profile_alone(tasks):
    space = Namespace(policy(learnFromSiblings=False))
    record_all(space, [space.ended(job_pod("a", index), oom()) for index in range(tasks)])
    retries = [space.admit(job_pod("a", index)) for index in range(tasks + 1)]
    assert [mi(each)[1] for each in retries] == [200] * tasks + [100]

    record_all(space, [space.ended(retries[0], oom()), *(space.ended(each, exited(0)) for each in retries[1:tasks])])
    assert [mi(space.admit(job_pod("a", index)))[1] for index in (0, 1, tasks - 1)] == [400, 100, 100]
    assert space.profile(retries[0]).policy.older_needs is None


def test_past_the_bound_the_oldest_go():
    needs = [need(number, guesses=number % 3) for number in range(MAX_NEEDS + MAX_OLDER_NEEDS + 5)]
    record = stored(needs)
    assert [find_need(record, each.task) for each in needs[:5]] == [None] * 5
    assert all(find_need(record, each.task) == each for each in needs[5::7])


def test_needs_that_do_not_compress_still_fit_the_profile():
    chance = random.Random(1)
    needs = [
        need(number, [ContainerNeed(name=chance.randbytes(120).hex(), limit=chance.getrandbits(40))])
        for number in range(3000)
    ]
    record = stored(needs)
    assert find_need(record, needs[0].task) is None and find_need(record, needs[1500].task) == needs[1500]


def test_older_needs_expire():
    record = stored(map(need, range(MAX_NEEDS + 1)))
    assert stored([], record).older_needs and not stored([], record, START + KEPT_SECONDS).older_needs


@pytest.mark.parametrize(
    "rows", [b"\xff", b"a", b"a b c", b"a 1 {", b'a 1 {"containers":3}', b"a " + b"9" * 5000 + b" {}"]
)
def test_rows_that_cannot_be_read_cost_only_themselves(rows):
    for text in ("v1:" + base64.b64encode(zlib.compress(rows)).decode(), "v1:?"):
        record = PolicyRecord(older_needs=text)
        assert find_need(record, "a") is None
        assert find_need(stored([need(1)], record), need(1).task) == need(1)
