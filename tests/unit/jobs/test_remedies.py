"""Who decides a failure, and what the task gets next."""

import pytest

from memoryaware.api.timestamps import format_time
from support.manifests import container, job
from support.planned import START, node, planned


def rule(action, **match):
    return {"podFailurePolicy": {"rules": [{"action": action, **match}]}}


ANY_CODE = {"onExitCodes": {"operator": "NotIn", "values": [0]}}
DISRUPTED = {"onPodConditions": [{"type": "DisruptionTarget"}]}
ENDS = {
    "oom": lambda run: run.oom(),
    "oom with exit 0": lambda run: run.oom(code=0),
    "bare 137": lambda run: run.end(code=137),
    "preempted": lambda run: run.preempt(),
    "preempted with exit 0": lambda run: run.preempt(code=0),
    "exit 1": lambda run: run.end(code=1),
}


@pytest.mark.parametrize(
    ("end", "spec", "expected"),
    [
        ("oom", {}, "64Mi"),
        ("oom with exit 0", {}, "64Mi"),
        ("oom with exit 0", {"memory": {"onZeroExit": "Accept"}}, "Completed"),
        ("oom", rule("FailJob", **ANY_CODE), "64Mi"),
        ("oom", {"cap": "32Mi"}, "MemoryCapReached"),
        ("preempted", {}, "32Mi"),
        ("preempted with exit 0", {}, "32Mi"),
        ("preempted", rule("FailJob", **ANY_CODE), "32Mi"),
        ("preempted", rule("FailJob", **DISRUPTED), "PodFailurePolicy"),
        ("preempted", rule("Count", **DISRUPTED), "BackoffLimitExceeded"),
        ("preempted", {"disruptionLimit": 0}, "DisruptionLimitReached"),
        ("bare 137", {}, "64Mi"),
        ("bare 137", rule("FailJob", **ANY_CODE), "PodFailurePolicy"),
        ("bare 137", {"memory": {"maxGuesses": 0}}, "BackoffLimitExceeded"),
        ("bare 137", {"cap": "32Mi"}, "BackoffLimitExceeded"),
        ("exit 1", {}, "BackoffLimitExceeded"),
        ("exit 1", rule("FailIndex", **ANY_CODE) | {"backoffLimit": 6, "backoffLimitPerIndex": 6}, "FailedIndexes"),
    ],
)
def test_the_first_match_decides(end, spec, expected):
    run = ENDS[end](planned(job("", **{"backoffLimit": 0} | spec)))
    assert (run.limit() if run.live else run.status["reason"]) == expected


@pytest.mark.parametrize("limit", ["backoffLimit", "backoffLimitPerIndex"])
def test_ordinary_failures_wait_as_a_jobs_do_and_keep_the_grown_size(limit):
    run = planned(job("", **{limit: 9})).oom()
    for delay in (10, 20, 40, 80, 160, 320, 600, 600):
        assert not run.end(code=1).wait(delay - 1).live
        assert run.wait(1).limit() == "64Mi"


def test_a_backoff_holds_up_new_tasks_but_no_memory_retry_and_a_success_ends_it():
    run = planned(job("", completions=9, parallelism=3)).end(0, code=1)
    assert run.oom(1).live.keys() == {1, 2}
    assert run.end(2).live.keys() == {0, 1, 3}


def test_our_own_stop_counts_for_nothing():
    run = planned(job("", backoffLimit=0, disruptionLimit=0)).oom().change(suspend=True)
    assert (run.live, run.status["phase"]) == ({}, "Suspended")
    assert run.change(suspend=False).limit() == "64Mi"
    assert run.status["retries"] == 1


def test_a_kill_that_came_before_a_suspension_is_not_wiped_out_by_it():
    run = planned(job(""))
    run.end(code=137, reason="OOMKilled", settle=False, phase="Running")
    assert run.change(suspend=True).change(suspend=False).limit() == "64Mi"


def test_a_webhook_that_undoes_growth_is_named_and_not_chased():
    run = planned(job("")).oom()
    run.live[0]["spec"]["containers"][0]["resources"] = {"limits": {"memory": "32Mi"}, "requests": {"memory": "32Mi"}}
    assert "webhook" in run.oom().status["message"] and run.status["phase"] == "Failed"


def lose_node(run, name):
    pod = run.start(node=name)
    run.surroundings |= {"nodes": {name: node(name, ready="Unknown")}, "unreachable_nodes": {name}}
    assert run.wait(60).status["reason"] == "NodeLost"
    pod["metadata"]["deletionTimestamp"] = format_time(run.now + 30)
    attempts = len(run.pods)
    assert len(run.wait(29).pods) == attempts
    return run.wait(1)


def test_a_lost_node_costs_no_memory():
    run = planned(job("", backoffLimit=0))
    assert lose_node(run, "a").limit() == "32Mi"
    (avoidance,) = run.live[0]["spec"]["affinity"]["nodeAffinity"]["preferredDuringSchedulingIgnoredDuringExecution"]
    assert avoidance["preference"]["matchFields"] == [{"key": "metadata.name", "operator": "NotIn", "values": ["a"]}]
    del run.pods[0, 1]
    assert lose_node(run, "b").limit() == "32Mi"


def test_memory_trouble_before_the_loss_of_a_node_is_reported_and_grown_for():
    run = planned(job(""))
    about = {"kind": "Node", "name": "a"}
    run.node_events = [
        {
            "reason": "SystemOOM",
            "message": "System OOM encountered",
            "involvedObject": about,
            "lastTimestamp": format_time(START + 20),
        }
    ]
    assert lose_node(run, "a").limit() == "64Mi"
    (attempt,) = run.status["attempts"]
    assert (attempt["cause"], attempt["confidence"]) == ("NodeLost", "Suspected") and "SystemOOM" in str(
        attempt["evidence"]
    )


def test_a_vanished_pod_is_a_disruption_never_a_success():
    run = planned(job("", backoffLimit=0))
    run.pods.clear()
    assert run.settle().status["attempts"][0]["cause"] == "Disrupted" and run.limit() == "32Mi"


def test_the_blocked_clock_pauses_in_a_queue_and_outlives_a_pod_that_never_started():
    unschedulable = [
        {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "Insufficient memory"}
    ]
    run = planned(job(container("", "2Gi"), cap="2Gi", pendingTimeoutSeconds=100), nodes={"node": node()})
    run.live[0]["status"]["conditions"] = unschedulable
    assert run.settle().wait(60).status["reason"] == "NoNodeFits"

    # As Kueue does: it deletes the pod, and holds the next one back.
    del run.pods[0, 1]
    run.settle().live[0]["spec"]["schedulingGates"] = [{"name": "kueue.x-k8s.io/admission"}]
    assert run.settle().wait(5000).status["reason"] == "Queued"
    del run.live[0]["spec"]["schedulingGates"]
    run.live[0]["status"]["conditions"] = unschedulable
    assert run.settle().wait(39).status["phase"] == "Pending"
    assert (run.wait(1).status["phase"], run.status["reason"]) == ("Failed", "NoNodeFits")


def test_a_larger_node_gets_a_minute_to_appear():
    run = planned(job(container("", "800Mi"), cap="8Gi"), nodes={"node": node()}).oom()
    run.live[0]["status"]["conditions"] = [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]
    assert run.settle().wait(59).limit() == "1600Mi"
    assert run.wait(1).limit() == "1Gi"


def test_a_failure_policy_does_not_see_the_exit_code_that_our_own_stop_caused():
    ignoring = rule("Ignore", onExitCodes={"operator": "In", "values": [143]})
    run = planned(job("", container("", name="helper"), backoffLimit=0, **ignoring))
    main, helper = run.start()["status"]["containerStatuses"]
    main["state"] = {"terminated": {"exitCode": 1, "reason": "Error", "finishedAt": format_time(run.now)}}
    run.now += 1
    assert run.plan().stops
    helper["state"] = {"terminated": {"exitCode": 143, "reason": "Error"}}
    assert run.settle().status["reason"] == "BackoffLimitExceeded"


def test_the_blocked_clock_starts_afresh_after_a_run_that_no_plan_saw():
    def block(pod):
        waiting = {"name": "main", "state": {"waiting": {"reason": "ErrImagePull"}}}
        pod["spec"]["nodeName"], pod["status"]["containerStatuses"] = "node", [waiting]

    run = planned(job(""))
    block(run.live[0])
    assert run.wait(5).status["reason"] == "ImageUnavailable"
    run.now += 5000
    block(run.oom().live[0])
    assert (run.wait(5).status["reason"], run.limit()) == ("ImageUnavailable", "64Mi")
