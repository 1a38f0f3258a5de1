"""Pods whose size is not only their containers', or not ours to set."""

import json

import pytest

from memoryaware.api import names
from memoryaware.api.quantity import MI
from memoryaware.diagnosis import Evidence, NodeRoom, diagnose_lost
from memoryaware.policies.bounds import Bounds
from memoryaware.policies.outcome import outcome_of
from memoryaware.views.pod import Pod
from unit.diagnosis.pods import NOW, RUNNING, exited, oom
from unit.policies import shapes
from unit.policies.endings import gitlab
from unit.policies.namespace import Namespace, container, job_pod, limit_range, mi, policy, quota

SIZED = "Pod resources updated by etl-vpa: container 0: cpu request, memory request, memory limit"


def shared(run="run-1", own_limit=None):
    resources = {"requests": {"memory": "50Mi", "cpu": "1"}, "limits": {"memory": "100Mi"}}
    return job_pod(run, None, "etl", container(limit=own_limit), resources=resources)


def pod_level(body):
    size = Pod(body).size_in_spec
    return size.pod_request // MI, size.pod_limit // MI


def test_a_pod_level_limit_grows_and_is_learned():
    space = Namespace()
    tries = [space.run(shared(), state) for state in (oom(), oom(), exited(0))]
    assert list(map(pod_level, tries)) == [(50, 100), (100, 200), (200, 400)]
    assert space.note[:2] == ("Rescued", "The task succeeded with 400Mi instead of 100Mi for the pod.")
    tomorrow = space.admit(shared("run-2"))
    assert (pod_level(tomorrow), mi(tomorrow)) == ((50, 400), (0, 0))
    assert tomorrow["spec"]["resources"]["requests"]["cpu"] == "1" and space.admit(tomorrow) == tomorrow


def test_a_containers_limit_grows_with_the_pods():
    space = Namespace()
    space.run(shared(own_limit="40Mi"), oom())
    retry = space.admit(shared(own_limit="40Mi"))
    assert (pod_level(retry), mi(retry)) == ((100, 200), (80, 80))


@pytest.mark.parametrize(
    ("cap", "bounds"),
    [
        ("150Mi", Bounds()),
        ("8Gi", Bounds([limit_range("Pod", max="150Mi")])),
        ("8Gi", Bounds(quotas=[quota("requests.memory", "75Mi", "0")])),
    ],
)
def test_a_pod_level_limit_stays_under_the_ceilings(cap, bounds):
    space = Namespace(policy(max=cap), bounds)
    space.run(shared(), oom())
    assert "150Mi instead of 100Mi for the pod" in space.note.message
    assert pod_level(space.admit(shared())) == (75, 150)


def by_vpa(body, updates=SIZED):
    body["metadata"]["annotations"] |= {"vpaUpdates": updates, "vpaObservedContainers": "main"}
    return body


def test_a_pod_that_a_vpa_sizes_is_explained_and_left_to_it():
    space = Namespace(policy(agent=True))
    space.run(by_vpa(job_pod()), oom())
    assert space.note.reason == "OOMKilled" and 'VerticalPodAutoscaler "etl-vpa"' in space.note.message
    assert "next pod" not in space.note.message
    # We are called before the VPA too, and then cannot tell.
    for body in (by_vpa(job_pod()), job_pod(), job_pod("run-2")):
        assert space.admit(body)["spec"] == body["spec"]
    assert names.GROWABLE_ANNOTATION not in space.admit(by_vpa(job_pod()))["metadata"]["annotations"]


@pytest.mark.parametrize(
    ("updates", "resources", "expected"),
    [
        (SIZED, {"requests": {"memory": "70Mi"}, "limits": {"memory": "70Mi"}}, (70, 70)),
        (SIZED.removesuffix(", memory limit"), {"requests": {"memory": "70Mi"}}, (70, 100)),
        (SIZED.removesuffix(", memory limit"), {"requests": {"memory": "150Mi"}}, (150, 200)),
    ],
)
def test_a_raise_from_before_the_vpa_is_taken_back_in_the_second_call(updates, resources, expected):
    space = Namespace()
    space.run(job_pod(), oom())
    first = by_vpa(space.admit(job_pod()), updates)
    first["spec"]["containers"][0]["resources"] |= resources
    second = space.admit(first)
    assert mi(second) == expected and names.RAISED_ANNOTATION not in second["metadata"]["annotations"]


@pytest.mark.parametrize("updates", ["container 0: cpu request", "container 0: "])
def test_a_vpa_that_sets_no_memory_is_not_in_the_way(updates):
    body = by_vpa(job_pod(), f"Pod resources updated by memory-vpa: {updates}")
    assert Namespace().finish(body, 150) == [100, 200]


def test_the_event_does_not_tie_the_retry_to_the_node_that_failed():
    space = Namespace(
        bounds=Bounds(largest_node=lambda spec: NodeRoom("n", (100 if "nodeName" in spec else 900) * MI, 0))
    )
    space.run(job_pod(), oom())
    assert "Its next pod gets 200Mi" in space.note.message and not space.note.at_ceiling


def test_no_larger_retry_is_promised_where_it_cannot_be_recognised():
    space = Namespace()
    space.run(shapes.nextflow_long("X" * 70, "sample_1"), oom())
    assert names.TASK_ANNOTATION in space.note.message and "next pod gets" not in space.note.message


@pytest.mark.parametrize(("final", "peak"), [(False, None), (True, 30 * MI)])
def test_a_peak_from_before_the_end_of_a_deleted_pod_is_not_learned(final, peak):
    body = gitlab(RUNNING)
    report = {"containers": {"build": {"peak": 30 * MI}}, "final": final}
    body["metadata"]["annotations"][names.REPORT_ANNOTATION] = json.dumps(report)
    outcome = outcome_of(Namespace().subject(body), diagnose_lost(Evidence(body, NOW)), NOW)
    assert [each.peak for each in outcome.observations] == [peak]
