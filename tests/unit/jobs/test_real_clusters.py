"""Clusters unlike our own: admission that changes pods, autoscalers, Kueue, meshes, and other people's pods."""

import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memoryaware.api import names
from memoryaware.api.causes import Cause
from memoryaware.api.quantity import MI, format_quantity, parse_bytes
from memoryaware.api.timestamps import format_time
from memoryaware.diagnosis import Remedy
from memoryaware.views.job_pod import PodView, pod_name, position_in
from support.ledgers import header_of, pack
from support.manifests import container, job
from support.planned import node, planned
from support.simulated.server import merge
from support.spaces import history

GPU = "nvidia.com/gpu"


def refuse(pod, message=""):
    pod["status"]["conditions"] = [
        {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message}
    ]


def cloud_node(name="node", memory="1Gi", **labels):
    return merge(node(name, memory), {"metadata": {"labels": labels}, "spec": {"providerID": f"aws:///a/{name}"}})


def test_a_task_that_waits_for_a_busy_gpu_never_fails_its_job():
    tainted = {"spec": {"taints": [{"key": GPU, "effect": "NoSchedule"}]}, "status": {"allocatable": {GPU: "1"}}}
    work = container("")
    work["resources"]["limits"][GPU] = "1"
    run = planned(
        job(work),
        webhook=lambda spec: spec.update(tolerations=[{"key": GPU, "operator": "Exists"}]),
        nodes={"cpu": node("cpu"), "gpu": merge(node("gpu"), tainted)},
    )
    refuse(run.live[0], f"0/2 nodes are available: 1 Insufficient {GPU}, 1 node(s) had untolerated taint(s).")
    status = run.settle().wait(86400).status
    assert (status["phase"], status["reason"]) == ("Pending", "WaitingForCapacity")


def test_nodes_are_compared_with_the_selector_that_kueue_added_later():
    nodes = {"small": merge(node("small", "100Mi"), {"metadata": {"labels": {"pool": "a"}}}), "large": node("large")}
    run = planned(job(container("", "200Mi")), nodes=nodes)
    run.live[0]["spec"]["nodeSelector"] = {"pool": "a"}
    refuse(run.live[0])
    assert run.settle().status["reason"] == "NoNodeFits" and "small" in run.status["message"]


def test_a_running_sibling_proves_that_a_node_fits():
    run = planned(job(container("", "2Gi"), cap="2Gi", completions=2, parallelism=2), nodes={"node": node()})
    run.start(0)
    refuse(run.live[1])
    assert run.settle().wait(86400).status["reason"] == "WaitingForCapacity"
    assert run.end(0).status["reason"] == "NoNodeFits"


def rounding_up_to(step):
    def webhook(spec):
        for amounts in spec["containers"][0]["resources"].values():
            amounts["memory"] = format_quantity(-(-parse_bytes(amounts["memory"]) // (step * MI)) * step * MI)

    return webhook


def test_a_minimum_above_the_cap_is_named_and_no_pod_is_made():
    run = planned(job("", cap="256Mi"), webhook=rounding_up_to(512))
    assert (run.pods, run.status["reason"]) == ({}, "InvalidSpec")
    assert "with what admission adds, come to 512Mi" in run.status["message"]


def test_growth_goes_on_from_the_size_as_admitted():
    assert planned(job(""), webhook=rounding_up_to(512)).oom().limit() == "1Gi"


def test_a_retry_that_admission_keeps_rounding_past_the_cap_costs_two_pods():
    run = planned(job("", cap="900Mi"), webhook=rounding_up_to(512)).oom()
    assert history(run.status) == [("OOMKilled", "512Mi"), ("PolicyRefused", "1Gi"), ("PolicyRefused", "1Gi")]
    assert (run.status["phase"], run.status["reason"]) == ("Failed", "PolicyRefused")
    assert "once admitted it had 1Gi, more than memory.max allows (900Mi)" in run.status["message"]


def held_to_the_largest_node(largest):
    run = planned(job(container("", "800Mi"), cap="8Gi"), nodes={"node": largest}).oom()
    refuse(run.live[0])
    assert run.settle().wait(60).limit() == "1Gi"
    return run


@pytest.mark.parametrize("largest", [node(), cloud_node()])
def test_a_node_that_came_late_is_used(largest):
    run = held_to_the_largest_node(largest)
    run.surroundings["nodes"]["late"] = node("late", "4Gi")
    assert run.oom().limit() == "2Gi"


def test_a_silent_autoscaler_is_asked_again_and_for_longer_before_the_node_is_the_ceiling():
    run = held_to_the_largest_node(cloud_node()).oom()
    refuse(run.live[0])
    assert run.settle().wait(299).limit() == "2Gi"
    assert (run.wait(1).status["phase"], run.status["reason"]) == ("Failed", "MemoryCapReached")
    assert "the largest node" in run.status["message"]


def test_where_nothing_can_add_a_node_the_largest_is_the_ceiling_at_once():
    assert held_to_the_largest_node(node()).oom().status["reason"] == "MemoryCapReached"


def test_under_karpenter_a_retry_avoids_no_node():
    run = planned(job(""), nodes={"node": cloud_node(**{"karpenter.sh/nodepool": "default"})})
    run.end(code=137, settle=False, reason="Error")
    run.pods[0, 1]["status"] |= {"reason": "Evicted", "message": "The node was low on resource: memory."}
    plain = copy.deepcopy(run)
    plain.surroundings["nodes"] = {"node": cloud_node()}
    assert "affinity" in plain.settle().wait(5).live[0]["spec"]
    assert "affinity" not in run.settle().wait(5).live[0]["spec"] and "if one fits" not in run.status["message"]


@pytest.mark.parametrize(("rewritten", "limit"), [("32Mi", "64Mi"), ("48Mi", "64Mi"), ("500Mi", "500Mi")])
def test_a_larger_size_written_into_a_suspended_job_wins(rewritten, limit):
    run = planned(job("")).oom().change(suspend=True)
    run.surroundings["template"] = job(container("", rewritten))["spec"]["template"]
    assert run.change(suspend=False).limit() == limit


ABOVE = (
    "couldn't assign flavors to pod set main: insufficient quota for memory in flavor f, previously considered podsets "
    "requests (0) + current podset request (256Mi) > maximum capacity (200Mi)"
)


def queued(run, message):
    run.workload = {"status": {"conditions": [{"type": "QuotaReserved", "status": "False", "message": message}]}}
    run.live[0]["spec"]["schedulingGates"] = [{"name": "kueue.x-k8s.io/admission"}]
    return run.settle()


def test_a_queues_whole_quota_is_a_ceiling():
    run = queued(planned(job(container("", "128Mi"))).oom(), ABOVE)
    assert run.limit() == "200Mi" and "That quota is now its ceiling" in run.status["summary"][1]
    assert run.oom().status["reason"] == "MemoryCapReached" and "its Kueue queue allows (200Mi" in run.status["message"]


@pytest.mark.parametrize(
    ("message", "reason", "phase"),
    [
        (ABOVE, "PolicyRefused", "Failed"),
        ("LocalQueue typo doesn't exist", "ConfigError", "Failed"),
        ("insufficient unused quota for memory in flavor f, 28Mi more needed", "Queued", "Pending"),
    ],
)
def test_only_a_queue_that_can_never_admit_the_pod_blocks_it(message, reason, phase):
    run = queued(planned(job(container("", "256Mi"))), message)
    assert (run.status["reason"], run.wait(1199).status["phase"]) == (reason, "Pending")
    assert run.wait(1).status["phase"] == phase


def beside(name, **spec):
    """The work has ended, and an injected container of this name runs on."""
    run = planned(job("", **spec), webhook=lambda pod: pod["containers"].append(container("", name=name)))
    run.start()
    return run


def end_work(run, code=0, reason="Completed"):
    ended = {"exitCode": code, "reason": reason, "finishedAt": format_time(run.now)}
    run.live[0]["status"]["containerStatuses"][0]["state"] = {"terminated": ended}
    return run


@pytest.mark.parametrize("proxy", ["istio-proxy", "linkerd-proxy"])
def test_a_mesh_proxy_is_stopped_only_after_the_success_is_recorded(proxy):
    run = end_work(beside(proxy))
    first = run.plan()
    assert (first.status.succeeded, first.status.finished, first.stops) == (1, False, [])
    (stop,) = run.plan().stops
    assert stop.keep_logs and run.settle().status["phase"] == "Succeeded"
    assert (history(run.status), len(run.pods)) == ([("Completed", "64Mi")], 1)


@pytest.mark.parametrize("change", [{"suspend": True}, {"parallelism": 0}, {"activeDeadlineSeconds": 1}])
def test_finished_work_is_not_lost_while_its_proxy_gets_time_to_exit(change):
    run = end_work(beside("istio-proxy"))
    run.seen_ago = 0
    run.now += 1
    assert not run.change(**change).last.stops and run.live
    assert history(run.wait(5).status) == [("Completed", "64Mi")] and run.status["phase"] == "Succeeded"


def test_a_proxy_on_a_lost_node_holds_the_job_only_until_its_grace_period_ends():
    run = end_work(beside("istio-proxy"))
    run.plan()
    run.surroundings["unreachable_nodes"] = {"node"}
    run.live[0]["metadata"]["deletionTimestamp"] = format_time(run.now + 30)
    assert run.settle().last.wake_at == run.now + 30
    assert run.wait(30).status["phase"] == "Succeeded"


def test_under_a_mesh_a_real_failure_keeps_its_pod_longer_than_a_success():
    run = beside("istio-proxy", finishedPodsLimit=1)
    end_work(run, 137, "OOMKilled").settle().wait(10).start()
    assert end_work(run).settle().status["phase"] == "Succeeded"
    assert list(run.pods) == [(0, 1)]


@pytest.mark.parametrize("phase", ["Running", "Failed"])
@pytest.mark.parametrize("code", [1, 137, 143])
def test_a_mesh_proxy_that_fails_after_the_work_does_not_fail_the_attempt(code, phase):
    run = end_work(beside("istio-proxy", backoffLimit=0))
    status = run.live[0]["status"]
    ended = {"exitCode": code, "reason": "Error", "finishedAt": format_time(run.now + 2)}
    status["containerStatuses"][1]["state"], status["phase"] = {"terminated": ended}, phase
    run.wait(3)
    status["phase"] = "Failed"
    assert (run.wait(3).status["phase"], history(run.status)) == ("Succeeded", [("Completed", "64Mi")])


@pytest.mark.parametrize(("code", "causes"), [(42, []), (1, ["ApplicationError"])])
def test_a_container_that_its_own_rule_restarts_is_left_to_the_kubelet(code, causes):
    rules = [{"action": "Restart", "exitCodes": {"operator": "In", "values": [42]}}]
    main = container("") | {"restartPolicy": "Never", "restartPolicyRules": rules}
    run = planned(job(main), webhook=lambda pod: pod["containers"].append(container("", name="uploader")))
    run.start()
    status = end_work(run, code, "Error").wait(600).status
    assert [each["cause"] for each in status.get("attempts", ())] == causes


def test_a_mesh_proxy_hides_no_false_success():
    assert end_work(beside("istio-proxy"), 0, "OOMKilled").settle().wait(60).limit() == "64Mi"


def test_any_other_container_that_holds_a_pod_open_is_named_and_left_alone():
    run = end_work(beside("uploader", activeDeadlineSeconds=9000)).wait(8000)
    assert run.live and run.status["reason"] == "Running"
    assert (
        'Container "main" finished, but container "uploader" still runs and keeps the pod open' in run.status["message"]
    )
    assert run.wait(1000).status["displayReason"] == "DeadlineExceeded" and '"uploader"' in run.status["message"]


text = st.text(max_size=20) | st.just("\x1b[2J\n" + "x" * 20_000)
verdicts = st.fixed_dictionaries(
    {
        "cause": st.sampled_from([Cause.COMPLETED, *Cause, "CosmicRay"]),
        "confidence": st.sampled_from(["Confirmed", "Suspected"]),
        "remedy": st.sampled_from(Remedy),
        "what": text,
    },
    optional={
        "advice": text,
        "container": text,
        "exit_code": st.integers(),
        "evidence": st.lists(text, max_size=2),
        "warnings": st.lists(text, max_size=2),
        "shortages": st.lists(st.tuples(st.just("main") | text, st.integers()), max_size=2),
    },
)
reasons = st.sampled_from(["Dead", "Blocked", "TooLarge", "Paused", "JobEnded", "OverQuota", "Finished", "Later"])
stops = st.fixed_dictionaries({"why": reasons, "at": st.integers()}, optional={"verdict": verdicts})


@given(stops.map(json.dumps) | text)
def test_a_forged_stop_is_never_a_success_and_stays_bounded_text(forged):
    run = planned(job(""))
    run.live[0]["metadata"]["annotations"][names.STOPPED_ANNOTATION] = forged
    run.live[0]["spec"]["activeDeadlineSeconds"] = 1
    status = run.end(code=1).status
    assert status["succeeded"] == 0 and all(line.isprintable() for line in status["summary"])
    assert len(json.dumps(status)) < 20_000
    assert all(parse_bytes(run.limit(index)) <= 1024 * MI for index in run.live)


@pytest.mark.parametrize("mark", ["", "true", '{"why":"Paused","at":1}', '{"why":"Finished","at":1}'])
@pytest.mark.parametrize(("code", "phase", "cause"), [(0, "Succeeded", "Completed"), (3, "Failed", "ApplicationError")])
def test_a_stop_annotation_that_admission_puts_on_every_pod_changes_nothing(mark, code, phase, cause):
    run = planned(job("", backoffLimit=0))
    run.start()["metadata"]["annotations"][names.STOPPED_ANNOTATION] = mark
    status = run.wait(600).end(code=code).status
    assert (status["phase"], history(status), list(run.pods)) == (phase, [(cause, "32Mi")], [(0, 1)])


def test_an_unreadable_stop_counts_against_the_disruption_limit():
    run = planned(job("", disruptionLimit=2))
    for _ in range(3):
        pod = run.start()
        pod["metadata"]["annotations"][names.STOPPED_ANNOTATION], pod["spec"]["activeDeadlineSeconds"] = "true", 1
        run.end(code=143).wait(600)
    assert run.status["phase"] == "Failed"


def owner(kind, name, api_version, controller=True):
    return {"apiVersion": api_version, "kind": kind, "name": name, "uid": "job-uid", "controller": controller}


OURS, ALSO_OURS = (owner(names.JOB_KIND, "job", names.API_VERSION, each) for each in (True, False))


@pytest.mark.parametrize(
    ("owners", "counts"),
    [
        ([OURS], True),
        ([], True),
        ([owner("Job", "job", "batch/v1"), ALSO_OURS], True),
        ([owner("Job", "job", "batch/v1")], False),
        ([owner("Job", "other", "batch/v1"), ALSO_OURS], False),
        ([owner("ReplicaSet", "job", "apps/v1")], False),
        ([owner("Workflow", "job", "argoproj.io/v1alpha1"), ALSO_OURS], False),
    ],
)
def test_another_controllers_pod_is_no_success_whatever_its_name_and_labels(owners, counts):
    run = planned(job(""))
    run.live[0]["metadata"]["ownerReferences"] = owners
    run.end(settle=False).plan()
    assert run.status["succeeded"] == counts


def test_a_pod_with_our_name_and_nothing_else_of_ours_is_not_taken_for_ours():
    pod = planned(job("")).live[0]
    pod["metadata"] |= {"labels": {}, "ownerReferences": [], "finalizers": []}
    assert not PodView(pod, 0, ("job", "job-uid")).is_foreign
    del pod["spec"]["containers"][0]["env"]
    assert PodView(pod, 0, ("job", "job-uid")).is_foreign


def test_long_names_tell_apart_jobs_whose_short_names_collide():
    jobs = [("x" * 53 + f"-{number}", f"uid-{number}") for number in range(5000)]
    assert len({pod_name(*each, 0, 1) for each in jobs}) < len(jobs)
    longer = {pod_name(*each, 99_999, 1000, long=True): each for each in jobs}
    assert len(longer) == len(jobs)
    assert all(len(name) <= 63 and position_in(name, *each) == (99_999, 1000) for name, each in longer.items())


def test_once_a_name_was_taken_new_pods_get_long_names_and_earlier_ones_still_count():
    run = planned(job("", completions=2, parallelism=2))
    run.taken_pod_names.add("any")
    run.settle().taken_pod_names.clear()
    assert run.oom(0).live[0]["metadata"]["name"] == pod_name("job", "job-uid", 0, 2, long=True)
    assert run.end(0).end(1).status["phase"] == "Succeeded"


def test_a_job_with_a_cause_from_a_later_version_goes_on():
    run = planned(job("", activeDeadlineSeconds=5)).end(code=1)
    header, planes = header_of(run.status["ledger"])
    later = json.loads(json.dumps([run.status, header]).replace("ApplicationError", "CosmicRay"))
    run.body["status"] = later[0] | {"ledger": pack(later[1], planes)}
    status = run.wait(5).status
    assert (status["cause"], status["causes"][0]["cause"], run.ledger[0].cause) == ("CosmicRay",) * 3
