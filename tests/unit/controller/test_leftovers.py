"""Pods whose job is gone: orphans are let go, and restored copies hold up the restored job."""

import copy

import pytest

from memoryaware.controller.informers.job_cache import JobCache, JobKey
from memoryaware.jobs import leftovers
from memoryaware.jobs.actions import Plan
from memoryaware.views.job import JobView
from support.manifests import job
from support.planned import planned
from unit.controller.test_job_cache import NoQueue

KEY = JobKey("default", "job-uid")
VELERO = {"velero.io/restore-name": "r"}


def unowned(pod, labels=None, **metadata):
    changed = copy.deepcopy(pod)
    changed["metadata"] |= {"ownerReferences": [], "resourceVersion": "9", **metadata}
    changed["metadata"]["labels"] |= labels or {}
    return changed


def held_back(cache, running):
    restored = JobView(running.body | {"metadata": running.body["metadata"] | {"uid": "new-uid"}})
    return leftovers.hold_back(
        Plan(creates=["a pod"]), restored, None, cache.pods_of_unseen_jobs(restored.namespace, restored.name), 0
    )


def plan_for_deleted_job(cache):
    entry = cache.entries[KEY]
    return leftovers.plan_for_deleted_job(entry.pods.values(), entry.was_seen, None)


def test_a_pod_that_we_saw_being_orphaned_is_released_and_holds_nothing_up():
    running, cache = planned(job("true")), JobCache(lambda: 0, NoQueue())
    cache.put_job(running.body)
    cache.put_pod(running.start())
    cache.delete_job(KEY)
    cache.put_pod(unowned(running.live[0]))
    plan = plan_for_deleted_job(cache)
    assert (len(plan.finalizer_removals), list(plan.deletes)) == (1, [])
    assert held_back(cache, running)[0].creates == ["a pod"]


@pytest.mark.parametrize("saw_the_job", [False, True])
@pytest.mark.parametrize(
    ("labels", "init_container", "is_deleted"), [({}, "", False), (VELERO, "", True), (VELERO, "restore-wait", False)]
)
def test_a_restored_pod_holds_the_job_up_and_goes_only_if_velero_is_done_with_it(
    saw_the_job, labels, init_container, is_deleted
):
    running, cache = planned(job("true")), JobCache(lambda: 0, NoQueue())
    if saw_the_job:
        cache.put_job(running.body)
        cache.delete_job(KEY)
    restored = unowned(running.live[0], labels, uid="copy")
    restored["spec"]["initContainers"] = [{"name": init_container}] if init_container else []
    cache.put_pod(restored)
    plan, notice = held_back(cache, running)
    assert (plan.creates, bool(plan.deletes), notice.reason) == ([], is_deleted, "WaitingForEarlierPod")
    assert not plan_for_deleted_job(cache).finalizer_removals
