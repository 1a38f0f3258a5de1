"""Outcomes that only an Event or a message shows."""

import pytest

from memoryaware.diagnosis import diagnose
from unit.diagnosis.pods import END, RUNNING, container, event, exited, pod, seen, unschedulable, waiting


@pytest.mark.parametrize(
    ("said", "cause"),
    [
        (event("Evicted", "Evicted pod: Underutilized"), "Disrupted"),
        (event("ScaleDown", "deleting pod for node scale down"), "Disrupted"),
        (event("TaintManagerEviction", "Marking for deletion Pod lab/align"), "Disrupted"),
        (event("TaintManagerEviction", "Cancelling deletion of Pod lab/align"), "Killed"),
        (event("Evicted", "Evicted pod: Underutilized", when=END + 100), "Killed"),
        (event("Killing", "Stopping container main", when=END - 30), "Disrupted"),
        (event("Killing", "Stopping container main", when=END - 300), "Killed"),
        (event("Killing", "Stopping container main", when=END + 5), "Killed"),
    ],
)
def test_a_stop_explains_a_kill_that_follows_it(said, cause):
    assert diagnose(seen(pod("Failed", exited(137)), said)).cause == cause


NO_TOKEN = event("FailedMount", "write /pods/u1/volumes/kubernetes.io~projected/api/token: no space left on device")


@pytest.mark.parametrize(
    ("events", "limit", "cause"),
    [
        (
            [event("FailedCreatePodSandBox", "init was OOM-killed"), event("FailedMount", when=END + 1)],
            "4Mi",
            "OOMAtStart",
        ),
        ([NO_TOKEN], "128m", "OOMAtStart"),
        ([NO_TOKEN], "16Mi", "ConfigError"),
    ],
)
def test_a_mount_that_fails_in_a_tiny_pod(events, limit, cause):
    pending = pod("Pending", waiting("ContainerCreating"))
    pending["spec"]["containers"][0]["resources"] = {"limits": {"memory": limit}}
    assert diagnose(seen(pending, *events)).cause == cause


def test_an_eviction_that_stopped_nothing_is_not_a_disruption():
    assert diagnose(seen(pod("Running", RUNNING), event("Evicted", "Evicted pod"))).cause == "Running"


def test_an_autoscalers_answer_shows_that_the_pod_was_refused():
    pending = pod("Pending", container({}), spec={"nodeName": ""})
    assert diagnose(seen(pending, event("TriggeredScaleUp", "pod triggered scale-up"))).cause == "WaitingForNode"


@pytest.mark.parametrize(
    ("reasons", "cause"),
    [
        ("MatchNodeSelector (2), PodToleratesNodeTaints (1).", "NoNodeFits"),
        ("Insufficient cpu (2), PodToleratesNodeTaints (1).", "WaitingForCapacity"),
    ],
)
def test_an_old_schedulers_words(reasons, cause):
    said = f"No nodes are available that match all of the following predicates:: {reasons}"
    assert diagnose(seen(unschedulable(said))).cause == cause


@pytest.mark.parametrize(
    ("subject", "cause"),
    [
        (pod("Failed", exited(137), reason="SpotInterruption"), "Disrupted"),
        (pod("Failed", exited(137), message="Pod was terminated in response to imminent node shutdown."), "Disrupted"),
        (pod("Failed", reason="Evicted", message='emptyDir usage exceeds the limit "1Gi"'), "EvictedForDisk"),
        (pod("Running", waiting("RunContainerError", "OCI runtime create failed: not a directory")), "StartFailed"),
        (pod("Pending", waiting("CreateContainerError", "context deadline exceeded")), "ConfigError"),
        (unschedulable('storageclass.storage.k8s.io "fast" not found'), "ConfigError"),
        (unschedulable("Pod not supported on Fargate: volumes not supported"), "NoNodeFits"),
    ],
)
def test_messages(subject, cause):
    assert diagnose(seen(subject)).cause == cause


@pytest.mark.parametrize(("reason", "part"), [("NetworkNotReady", "network"), ("FailedMapVolume", "volumes")])
def test_the_part_that_cannot_be_set_up_is_named(reason, part):
    assert f"the pod's {part}" in diagnose(seen(pod("Pending", waiting("ContainerCreating")), event(reason))).what
