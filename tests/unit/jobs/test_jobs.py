"""The course of whole jobs."""

import json
import random

import pytest

from memoryaware.api import ledger_format, names
from memoryaware.api.causes import Cause
from memoryaware.api.ledger import State, Task
from memoryaware.api.quantity import MI
from memoryaware.api.size import ContainerSize, Role, Size
from support.manifests import container, job
from support.planned import Planned, planned
from support.spaces import limits


def conditions(run):
    return {each["type"] for each in run.status["conditions"] if each["status"] == "True"}


def test_the_final_condition_waits_for_the_last_pod():
    run = planned(job("", completions=2, parallelism=2, backoffLimit=0))
    run.start(1)["metadata"]["deletionTimestamp"] = "2100-01-01T00:00:00Z"
    assert conditions(run.end(0, code=1)) == {"FailureTarget", "Reconciling"}
    assert conditions(run.end(1, code=143)) == {"FailureTarget", "Failed", "Stalled"}


def test_a_finished_job_stays_as_it_is():
    run = planned(job("", cap="32Mi")).oom()
    before = dict(run.status)
    assert run.change(memory={"max": "1Gi"}).wait(9999).status == before | {"observedGeneration": 2}
    assert not run.live


def test_a_work_queue_reruns_only_what_died_for_memory_once_a_worker_has_succeeded():
    run = planned(job("", parallelism=3)).end(0)
    assert run.end(1, code=1).wait(60).oom(2).live.keys() == {2}
    assert run.end(2).status["phase"] == "Succeeded"


def test_a_work_queue_takes_more_workers_but_one_task_does_not_become_a_queue():
    assert len(planned(job("", parallelism=0)).change(parallelism=3).live) == 3
    assert len(planned(job("")).change(parallelism=3).live) == 1


def test_a_deadline_counts_from_the_last_resumption_and_names_what_held_the_job_up():
    run = planned(job("", activeDeadlineSeconds=100)).wait(90).change(suspend=True).wait(500).change(suspend=False)
    run.live[0]["spec"]["schedulingGates"] = [{"name": "kueue.x-k8s.io/admission"}]
    assert run.wait(99).status["reason"] == "Queued"
    assert run.wait(1).status["displayReason"] == "DeadlineExceeded:Queued"


def test_work_that_was_all_done_beats_a_deadline_that_is_noticed_late():
    assert planned(job("", activeDeadlineSeconds=100)).end(settle=False).wait(500).status["phase"] == "Succeeded"


def test_memory_failures_count_toward_max_failed_indexes():
    run = planned(job("", cap="32Mi", completions=5, parallelism=2, maxFailedIndexes=1)).oom(0)
    assert run.live.keys() == {1, 2}
    assert run.oom(1).status["displayReason"] == "MaxFailedIndexesExceeded:OOMKilled"


def test_a_lowered_cap_is_obeyed():
    run = planned(job("", completions=2)).oom().oom().change(memory={"max": "100Mi"})
    assert run.preempt().limit() == "100Mi"
    run.change(memory={"max": "16Mi"}).end()
    assert (run.live, run.status["reason"]) == ({}, "PolicyRefused")


def test_a_retry_starts_from_the_sizes_that_were_reached():
    failed = planned(job("", cap="100Mi", completions=2, parallelism=2)).end(0).oom(1).oom(1).oom(1)
    for cap, limit in (("100Mi", "100Mi"), ("1Gi", "200Mi")):
        manifest = job("", cap=cap, completions=2, indexes="1")
        manifest["metadata"]["annotations"] = {names.RESUME_ANNOTATION: failed.status["ledger"]}
        assert planned(manifest).limit(1) == limit


def test_an_unreadable_ledger_holds_the_job_and_loses_nothing():
    run = planned(job(""))
    good, run.status["ledger"] = run.status["ledger"], "v9:from a later version"
    run.oom()
    assert (run.status["reason"], run.status["ledger"], len(run.pods)) == (
        "UnreadableLedger",
        "v9:from a later version",
        1,
    )
    run.status["ledger"] = good
    assert run.settle().limit() == "64Mi"


def test_fields_newer_than_us_reach_the_pod():
    pod = planned(job(container("", futureField=1), pod={"futureSpec": {"a": [1]}})).live[0]
    assert (pod["spec"]["futureSpec"], pod["spec"]["containers"][0]["futureField"]) == ({"a": [1]}, 1)


def test_log_lines_reach_the_status_as_plain_bounded_text():
    run = planned(job("", backoffLimit=0)).end(code=1, settle=False)
    run.pods[0, 1]["status"]["containerStatuses"][0]["state"]["terminated"]["message"] = "\x1b[2Jbad\x07" + "x" * 4000
    message = run.settle().status["message"]
    assert message.isprintable() and len(message) < 1000


def run_array(needs, parallelism, **memory):
    run = planned(job("", completions=len(needs), parallelism=parallelism, finishedPodsLimit=0, memory=memory))
    while run.live:
        for index in run.live:
            fits = int(run.limit(index).replace("Gi", "024").removesuffix("Mi")) >= needs[index]
            run.end(index, *((0,) if fits else (137, "OOMKilled")), settle=False)
        run.settle()
    assert run.status["phase"] == "Succeeded"
    return run


@pytest.mark.parametrize(("learns", "deaths"), [(True, range(18, 25)), (False, [400])])
def test_siblings_spare_each_other_their_deaths(learns, deaths):
    assert run_array([128] * 200, 10, learnFromSiblings=learns).status["retries"] in deaths


def test_one_greedy_task_of_2000_grows_alone():
    ledger = run_array([500 if index == 7 else 32 for index in range(2000)], 100).ledger
    assert {task.size.total_limit // MI: count for task, count in ledger.groups()} == {32: 1999, 512: 1}


def test_the_status_of_100000_tasks_half_of_them_failed_at_random_stays_under_256_kib():
    run = Planned(job("", completions=100_000, parallelism=10_000, suspend=True)).settle()
    ledger, chance = run.ledger, random.Random(1)
    sizes = [Size((ContainerSize("main", Role.MAIN, MI << power, MI << power),)) for power in range(5, 12)]
    causes = [Cause.OOM_KILLED, Cause.APPLICATION_ERROR, Cause.DISRUPTED, Cause.KILLED]
    for index in range(len(ledger)):
        attempt, cause = chance.randint(1, 6), chance.choice(causes)
        if chance.random() < 0.5:
            ledger[index] = Task(State.SUCCEEDED, attempt, sizes[attempt - 1], causes=(cause,) * (attempt > 1))
        else:
            ledger[index] = Task(
                State.FAILED, attempt, sizes[attempt], sizes[attempt - 1], (cause,), "FailedIndexes", "main", 1
            )
    ledger.tally.attempts_by_cause = dict.fromkeys(causes, 50_000)
    run.status["ledger"] = ledger_format.encode(ledger)

    status = run.settle().status
    assert status["failed"] > 49_000 and status["failedIndexes"].endswith("...")
    assert len(json.dumps(status)) < 256 * 1024
    assert [run.ledger[index].cause for index in ledger.indexes(State.FAILED)[:500]] == [
        ledger[index].cause for index in ledger.indexes(State.FAILED)[:500]
    ]


def test_a_work_queue_is_not_complete_while_it_owes_a_memory_retry():
    assert planned(job("", parallelism=2)).oom(0).end(1).preempt(0).limit() == "64Mi"


def test_a_deadline_does_not_blame_a_kill_that_was_cured():
    run = planned(job("", activeDeadlineSeconds=100)).oom()
    run.start()
    assert run.wait(100).status["cause"] == "DeadlineExceeded"


def test_a_pod_that_no_scheduler_looks_at_does_not_wait_in_silence():
    assert '"volcanoo"' in planned(job("", pod={"schedulerName": "volcanoo"})).wait(60).status["message"]


def test_a_learned_size_gives_way_to_what_another_container_needs():
    run = planned(job("", container("", name="helper"), cap="96Mi", completions=4, parallelism=3)).oom(0).oom(1).oom(2)
    assert run.end(0).limit(3) == "64Mi"
    helper = run.end(3, settle=False).pods[3, 1]["status"]["containerStatuses"][1]
    helper["state"]["terminated"] |= {"reason": "OOMKilled", "exitCode": 137}
    assert limits(run.settle().live[3]) == {"main": "32Mi", "helper": "64Mi"}


def test_a_pod_level_limit_that_the_api_server_derived_is_not_grown():
    run = planned(job("", container("", "400Mi", name="helper")))
    run.live[0]["spec"]["resources"] = {"limits": {"memory": "432Mi"}}
    assert run.oom().limit() == "64Mi" and "resources" not in run.live[0]["spec"]
