"""What each release stored for policies and named tasks still means the same. It is read as of the day it was saved."""

from types import SimpleNamespace

import pytest
import yaml

from memoryaware.accounting.last_failure import read_last_failure
from memoryaware.api import ledger_format, names
from memoryaware.api.policy import PolicySpec
from memoryaware.api.quantity import MI
from memoryaware.memory import first_size, recall_profile, without_inner
from memoryaware.memory.by_name import need_of
from memoryaware.memory.fitting import Amounts
from memoryaware.memory.profiles import Update, read_profile, record
from memoryaware.policies.outcome import outcome_key
from memoryaware.policies.record import was_recorded
from memoryaware.views.pod import Pod
from memoryaware.views.raised import raised_of
from support.policies import task_pod
from support.running import ROOT
from unit.memory.workloads import size, sizing, success, work
from unit.policies.namespace import Namespace, job_pod, mi

SAVED = ROOT / "tests/saved"


def read(release, name):
    return list(yaml.safe_load_all((SAVED / release / f"{name}.yaml").read_text()))


@pytest.fixture(params=sorted(each.parent.name for each in SAVED.glob("*/policy.yaml")))
def saved(request):
    policy, profile, *pods = read(request.param, "policy")
    (job_profile,) = read(request.param, "profile")
    at = profile["status"]["policy"]["usedAt"]
    return SimpleNamespace(policy=policy, profile=profile, pods=pods, job_profile=job_profile, at=at)


def holds(whole, part):
    """A later version may add fields."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def test_a_profile_is_written_back_whole(saved):
    for each in (saved.profile, saved.job_profile):
        assert holds(read_profile(each["status"]).to_json(), each["status"])


def test_the_policy_is_read_whole(saved):
    in_bytes = saved.policy["spec"] | {"memory": saved.policy["spec"]["memory"] | {"max": 512 << 20}}
    assert holds(PolicySpec.model_validate(saved.policy["spec"]).to_json(), in_bytes)


def test_the_task_is_still_recognised_and_its_retry_is_raised(saved):
    space = Namespace()
    space.now, space.profiles = saved.at, {saved.profile["metadata"]["name"]: read_profile(saved.profile["status"])}
    assert mi(space.admit(task_pod("transform"))) == (128, 128)


def test_its_pods_are_not_counted_again(saved):
    profile = read_profile(saved.profile["status"])
    assert [was_recorded(profile, outcome_key(Pod(each))) for each in saved.pods] == [True, True]


def test_a_raised_pod_still_says_what_was_written(saved):
    (raised,) = filter(None, (raised_of(Pod(each), saved.at) for each in saved.pods))
    assert (raised.written["base"].limit, raised.new["base"].limit, raised.cause) == ("32Mi", "64Mi", "OOMKilled")


def test_a_named_task_is_still_remembered(saved):
    need = need_of(read_profile(saved.job_profile["status"]), "liver", "main")
    assert (need.too_small, need.enough) == (32, 64)


@pytest.mark.parametrize(("release", "limit"), [("0.1.0", 64), ("0.2.0", 40)])
def test_a_saved_profile_keeps_its_history_through_a_write_and_still_gives_its_size(release, limit):
    saved = read(release, "profile")[0]["status"]
    profile, task = read_profile(saved), work(32)
    assert holds(profile.to_json(), saved)
    assert first_size(task, recall_profile(task, profile), sizing()).size == size(limit)
    later = record(
        profile,
        "next",
        Update(0, [success(limit, work=task.digest("main", Amounts(32 * MI, 32 * MI)))], task, sizing()),
    )
    assert holds(later.histories["main"].to_json()["deaths"], saved["containers"][0]["history"]["deaths"])
    assert later.runs == profile.runs + 1 and first_size(task, recall_profile(task, later), sizing()).size == size(
        limit
    )


def test_the_index_that_a_job_of_the_first_release_raised_is_still_raised():
    profile = read_profile(read("0.1.0", "profile")[0]["status"])
    tasks = [work(32, has_siblings=True, name=index) for index in "01"]
    assert [first_size(each, recall_profile(each, profile), sizing()).size for each in tasks] == [size(64), size(32)]


def test_what_one_index_needed_under_a_policy_is_still_given_to_it():
    space, body = Namespace(), job_pod("tonight", 7)
    identity = space.subject(body).identity
    amounts = {
        "name": "main",
        "request": 400 * MI,
        "limit": 400 * MI,
        "failedRequest": 200 * MI,
        "failedLimit": 200 * MI,
    }
    need = {
        "task": "last night",
        "item": identity.item,
        "at": space.now,
        "reason": "OOMKilled",
        "containers": [amounts],
    }
    space.profiles[identity.profile] = read_profile({"policy": {"hasSiblings": True, "needs": [need]}})
    assert [mi(space.admit(each))[1] for each in (body, job_pod("tonight", 8))] == [400, 100]


def test_what_was_stored_about_a_heap_and_a_quota_is_read_whole():
    cron_job, pod, profile, demand, job = read("0.3.0", "heap")
    for each in (profile, demand):
        assert holds(read_profile(each["status"]).to_json(), each["status"])
    line = cron_job["metadata"]["annotations"][names.LAST_FAILURE_ANNOTATION]
    assert str(read_last_failure(line)) == line and read_last_failure(line).is_past
    raised = raised_of(Pod(pod), profile["status"]["policy"]["usedAt"])
    written = cron_job["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"][0]["command"]
    assert pod["spec"]["containers"][0]["command"] != written
    assert without_inner(pod["spec"], raised.inner)["containers"][0]["command"] == written
    (heap,) = ledger_format.decode(job["status"]["ledger"])[0].inner
    assert (heap.kind, heap.size_mi, heap.limit_mi) == ("JVM", 256, 512)
