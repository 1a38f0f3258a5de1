"""A Job that a policy took over keeps a Job's rules, where one that chose us follows ours."""

import json
from dataclasses import replace

import pytest

from memoryaware.api import names
from memoryaware.api.quantity import MI
from memoryaware.api.quota_demand import DayDemand
from memoryaware.api.tally import Obstacle, Tally
from memoryaware.api.timestamps import format_time
from memoryaware.jobs.actions import Plan
from memoryaware.jobs.adoption.spec import job_for
from memoryaware.jobs.leftovers import hold_back
from memoryaware.jobs.observe.attempts import Judged, Observed
from memoryaware.jobs.rules.create_errors import decide_creating
from memoryaware.jobs.rules.pending import decide_pending
from memoryaware.jobs.rules.retry import decide_retry
from memoryaware.jobs.snapshot import Refusal
from memoryaware.memory.caution import Neighbours
from memoryaware.views.batch_job import annotation_for
from memoryaware.views.job import JobView
from support.deciding import LIVE, NEW, NOW, context, ended, ledger, pod, pods, size, verdict
from support.manifests import as_batch_job, container, job
from support.planned import node, planned
from unit.jobs.test_real_clusters import refuse
from unit.policies.namespace import quota
from unit.policies.test_other_sizes import SIZED


def both(manifest=None, **surroundings):
    """The contexts of a Job that names us itself, and of one that a policy gave us."""
    batch_job = as_batch_job(manifest or job(""), adopted=True)
    for labels in ({}, {names.POLICY_LABEL: "default"}):
        batch_job["metadata"] |= {"namespace": "team", "uid": "job", "labels": labels}
        body = job_for(batch_job)
        body["metadata"] |= {"uid": "ours", "resourceVersion": "1"}
        known = context(manifest, **surroundings)
        yield replace(known, snapshot=replace(known.snapshot, job=JobView(body)))


KILL, GUESS = verdict("OOMKilled", "GrowLimit"), verdict("Killed", "GrowLimit", sure=False)
DRAIN = verdict("Disrupted", "Rerun")
PER_INDEX = {"completionMode": "Indexed", "completions": 2, "backoffLimitPerIndex": 0}


def on_137(action):
    return {"podFailurePolicy": {"rules": [{"action": action, "onExitCodes": {"operator": "In", "values": [137]}}]}}


@pytest.mark.parametrize(
    ("why", "spec", "by_choice", "taken_over"),
    [
        (KILL, {"backoffLimit": 0}, "grown", "grown"),
        (GUESS, {"backoffLimit": 0}, "grown", "BackoffLimitExceeded"),
        (DRAIN, {"backoffLimit": 0}, "again", "BackoffLimitExceeded"),
        (GUESS, PER_INDEX, "grown", "FailedIndexes"),
        (GUESS, {"backoffLimit": 1}, "grown", "grown"),
        (KILL, on_137("FailJob"), "grown", "PodFailurePolicy"),
        (DRAIN, on_137("FailJob"), "again", "PodFailurePolicy"),
        (KILL, PER_INDEX | on_137("FailIndex"), "grown", "FailedIndexes"),
        (KILL, on_137("Ignore"), "grown", "grown"),
        (GUESS, on_137("Ignore") | {"backoffLimit": 0}, "again", "again"),
    ],
)
def test_what_follows_exit_code_137(why, spec, by_choice, taken_over):
    def outcome(known):
        retry = decide_retry(known, Tally(), LIVE._replace(size=size(32)), ended(why, code=137), known.ceilings())
        return retry.task.reason or ("grown" if retry.task.size == size(64) else "again")

    assert list(map(outcome, both(job("", **spec)))) == [by_choice, taken_over]


@pytest.mark.parametrize(("mebibytes", "stopped"), [(32, [True, False]), (64, [True, True])], ids=["written", "raised"])
def test_a_blocked_pod_waits_as_long_as_it_must_at_its_written_size(mebibytes, stopped):
    observed = Observed(pending=[Judged(pod(0, mebibytes, "Pending"), verdict("ConfigError", "Wait"))])
    blocked = ledger(LIVE._replace(blocked_for=9999))
    assert [bool(decide_pending(each, blocked, observed).stops) for each in both(room=300)] == stopped


def test_a_refused_pod_is_tried_again_for_as_long_as_it_takes():
    refusal = Refusal(400, 'admission webhook "no.example.com" denied the request', NOW, index=0)
    blocked = ledger(NEW, obstacle=Obstacle(cause="PolicyRefused", what="No", advice="", since=int(NOW) - 9999))
    assert [decide_creating(each, blocked, pods(), 1, False).may_create for each in both(refusal=refusal)] == [
        False,
        True,
    ]


def test_a_sidecar_that_takes_it_above_the_cap_does_not_fail_it():
    sidecar = size(2048).containers[0]._replace(name="proxy")
    admitted = size(32)._replace(containers=(*size(32).containers, sidecar))
    assert [decide_creating(each, ledger(NEW), pods(), 1, False).may_create for each in both(admitted=admitted)] == [
        False,
        True,
    ]


def taken_over(*containers, **spec):
    batch_job = as_batch_job(job(*containers, **spec), adopted=True)
    batch_job["metadata"] |= {"namespace": "default", "uid": "job", "labels": {names.POLICY_LABEL: "default"}}
    batch_job["metadata"]["annotations"][annotation_for("max")] = "1Gi"
    return batch_job, planned(job_for(batch_job))


def test_at_its_ceiling_it_keeps_its_own_retries():
    _, run = taken_over(container("", "512Mi"), backoffLimit=2)
    limits = []
    while run.live:
        limits.append(run.limit())
        run.oom().wait(700)
    assert limits == ["512Mi", "1Gi", "1Gi", "1Gi"] and run.status["reason"] == "MemoryCapReached"


@pytest.mark.parametrize(
    ("written", "retries", "limits"),
    [("512Mi", 2, ["512Mi"] * 3), ("256Mi", 1, ["256Mi", "512Mi", "512Mi"]), ("512Mi", 0, ["512Mi"])],
)
def test_on_a_node_that_it_fills_it_keeps_its_own_retries(written, retries, limits):
    _, run = taken_over(container("", written), backoffLimit=retries)
    run.surroundings["nodes"], ran = {"node": node(memory="512Mi")}, []
    for _ in range(20):
        if run.live and run.limit() == "1Gi":
            refuse(run.live[0], "0/1 nodes are available: 1 Insufficient memory.")
            run.settle()
        elif run.live:
            ran.append(run.limit())
            run.oom()
        run.wait(700)
    assert ran == limits and run.status["reason"] == "MemoryCapReached"
    assert "the largest node" in run.status["message"]


def test_a_size_that_a_vertical_autoscaler_sets_is_left_to_it():
    _, run = taken_over(container("", "256Mi"), backoffLimit=1)
    limits = []
    while run.live:
        limits.append(run.limit())
        run.live[0]["metadata"]["annotations"]["vpaUpdates"] = SIZED
        run.oom().wait(700)
    assert limits == ["256Mi", "256Mi"] and run.status["message"].count('VerticalPodAutoscaler "etl-vpa"') == 1


def test_under_a_vertical_autoscaler_its_pod_failure_policy_still_wins():
    _, run = taken_over(container("", "256Mi"), backoffLimit=0, **on_137("Ignore"))
    run.live[0]["metadata"]["annotations"]["vpaUpdates"] = SIZED
    assert run.oom().wait(700).limit() == "256Mi"


@pytest.mark.parametrize(("reason", "is_stopped"), [("Error", False), ("OOMKilled", True)])
def test_its_work_goes_on_after_a_helper_has_failed(reason, is_stopped):
    _, run = taken_over(container("", "256Mi"), container("", "64Mi", name="metrics"), backoffLimit=0)
    running = run.start()
    end = {"exitCode": 1, "reason": reason, "finishedAt": format_time(run.now)}
    running["status"]["containerStatuses"][1]["state"] = {"terminated": end}
    run.seen_ago = 100
    run.wait(100)
    assert (names.STOPPED_ANNOTATION in running["metadata"]["annotations"]) == is_stopped


@pytest.mark.parametrize(("seen", "limit"), [("nearLimit", "300Mi"), ("thrashingAt", "512Mi")])
def test_near_its_limit_it_grows_only_into_spare_quota(seen, limit):
    _, run = taken_over(container("", "256Mi"))
    day = DayDemand(day=run.now // 86400, used={"team/limits.memory": 956 * MI}, batch=256 * MI)
    run.surroundings |= {"quotas": [quota("limits.memory", "1000Mi", "256Mi")], "neighbours": Neighbours(0, [day])}
    report = {"containers": {"main": {seen: 256 * MI}}}
    run.start()["metadata"]["annotations"][names.REPORT_ANNOTATION] = json.dumps(report)
    (resize,) = run.plan().resizes
    assert resize.spec["containers"][0]["resources"]["limits"]["memory"] == limit


def test_with_no_spare_quota_the_brake_is_not_asked_to_wait_for_a_resize():
    _, run = taken_over(container("", "256Mi"))
    run.surroundings["quotas"] = [quota("limits.memory", "1000Mi", "256Mi")]
    report = {"containers": {"main": {"nearLimit": 256 * MI}}}
    run.start()["metadata"]["annotations"] |= {
        names.REPORT_ANNOTATION: json.dumps(report),
        names.GROWABLE_ANNOTATION: "main",
    }
    done = run.plan()
    assert not done.resizes and [each[-1]["annotations"][names.GROWABLE_ANNOTATION] or "" for each in done.patches] == [
        ""
    ]


def test_a_job_that_an_uninstall_marked_failed_gets_no_more_pods():
    batch_job, run = taken_over(container("", "256Mi"))
    failed = batch_job | {"status": {"conditions": [{"type": "Failed", "status": "True"}]}}
    creates = [
        hold_back(Plan(creates=["pod"]), JobView(run.body), each, [], 0)[0].creates for each in (batch_job, failed)
    ]
    assert creates == [["pod"], []]


@pytest.mark.parametrize(
    ("spec", "tries"), [({}, [True, True]), (PER_INDEX, [True, False]), (on_137("FailJob"), [False, False])]
)
def test_the_written_size_is_tried_again_only_where_any_failure_may_be_retried(spec, tries):
    assert [each.sizing().retry_follows for each in both(job("", **spec))] == tries
