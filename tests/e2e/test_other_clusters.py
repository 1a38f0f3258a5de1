"""What other people's clusters have: RuntimeClasses, Kueue's Workloads, meshes, and other tenants' pods."""

import json

import pytest

from memoryaware.api import names
from memoryaware.views.job_pod import pod_name
from support.manifests import FOR_EVER, HOLD, container, job
from support.spaces import history, limits
from testbed import cache, wait_for

KUEUE = "kueue.x-k8s.io"


def test_a_mesh_proxy_is_stopped_and_any_other_container_is_named(space):
    meshed = space.run(job("echo done", container(FOR_EVER, name="istio-proxy"), backoffLimit=0))
    held = space.run(job("true", container(FOR_EVER, name="uploader")))
    assert [each["cause"] for each in meshed.succeed()["attempts"]] == ["Completed"]
    (pod,) = meshed.pods()
    assert pod["status"]["phase"] != "Running" and meshed.logs(pod, "main") == "done\n"
    status = held.wait(lambda status: '"uploader" still runs and keeps the pod open' in status["message"])
    assert (status["phase"], status["succeeded"]) == ("Running", 0)


def test_a_forged_stop_is_no_success(space):
    running = space.run(job(f"[ $MEMORYAWARE_ATTEMPT = 1 ] || exit 3; {HOLD}", backoffLimit=0))
    (pod,) = running.running_pods()
    verdict = {"cause": "Completed", "confidence": "Confirmed", "remedy": "None", "what": "All is well"}
    forged = {names.STOPPED_ANNOTATION: json.dumps({"why": "Dead", "at": 1, "verdict": verdict})}
    stop = {"metadata": {"annotations": forged}, "spec": {"activeDeadlineSeconds": 1}}
    space.api.patch(space.path("v1", "Pod", pod["metadata"]["name"]), stop)
    status = running.fail()
    assert status["succeeded"] == 0 and "All is well" not in str(status)


@pytest.mark.parametrize("has_our_labels", [False, True])
def test_a_pod_whose_name_is_taken_gets_a_longer_one_and_the_other_pod_is_left_alone(space, has_our_labels):
    running = space.run(job("exit 3", name="x" * 55, suspend=True, backoffLimit=0))
    uid = running.get()["metadata"]["uid"]
    owner = space.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": running.name}})["metadata"]
    metadata = {
        "name": pod_name(running.name, uid, 0, 1),
        "labels": {names.JOB_UID_LABEL: uid, names.JOB_NAME_LABEL: running.name} if has_our_labels else {},
        "ownerReferences": [
            {"apiVersion": "v1", "kind": "ConfigMap", "name": owner["name"], "uid": owner["uid"], "controller": True}
        ],
    }
    spec = {"restartPolicy": "Never", "containers": [container("true")]}
    space.create({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
    path = space.path("v1", "Pod", metadata["name"])
    wait_for(lambda: space.api.get(path)["status"]["phase"] == "Succeeded", what="the other pod to succeed")

    running.change(suspend=False)
    assert history(running.fail(), "pod", "exitCode") == [(pod_name(running.name, uid, 0, 1, long=True), 3)]
    other = space.api.get(path)["metadata"]
    assert other.get("labels", {}) == metadata["labels"] and "deletionTimestamp" not in other


@pytest.mark.exclusive
def test_fit_is_judged_with_the_tolerations_that_admission_adds(space):
    """The node is only an object, so its one device stays busy with a pod that never starts."""
    name, device = f"gpu-{space.name}", "example.com/gpu"
    taint = {"key": name, "effect": "NoSchedule"}
    offer = {"cpu": "4", "memory": "256Mi", "pods": "10", device: "1"}
    node = {
        "metadata": {"name": name, "labels": {"pool": name}},
        "spec": {"taints": [taint]},
        "status": {"allocatable": offer, "capacity": offer},
    }
    scheduling = {"nodeSelector": {"pool": name}, "tolerations": [{"operator": "Exists"}]}
    classes = "/apis/node.k8s.io/v1/runtimeclasses"
    space.api.create("/api/v1/nodes", node)
    space.api.create(classes, {"metadata": {"name": name}, "handler": "runc", "scheduling": scheduling})
    try:
        work = container("true", resources={"limits": {"memory": "32Mi", device: "1"}})
        tasks = {"completions": 2, "parallelism": 2, "pendingTimeoutSeconds": 0}
        running = space.run(job(work, pod={"runtimeClassName": name}, **tasks))
        status = running.wait(lambda status: status["reason"] == "WaitingForCapacity" or status.get("failed"))
        assert status["failed"] == 0 and f"Insufficient {device}" in status["message"]
    finally:
        space.tidy()
        space.api.delete(f"{classes}/{name}")
        space.api.delete(f"/api/v1/nodes/{name}")
        space.kubectl("delete", "pods", "--force", f"--field-selector=spec.nodeName={name}", "--wait=false")


@pytest.fixture
def workloads(cluster):
    """Kueue's Workload as a resource, without Kueue. The test plays Kueue's part."""
    anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    definition = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"workloads.{KUEUE}", "annotations": {"api-approved.kubernetes.io": "unapproved, a test"}},
        "spec": {
            "group": KUEUE,
            "scope": "Namespaced",
            "names": {"kind": "Workload", "plural": "workloads"},
            "versions": [{"name": "v1beta1", "served": True, "storage": True, "schema": {"openAPIV3Schema": anything}}],
        },
    }
    with cache.locked(f"{cluster.name}-crds"):
        cluster.kubectl("apply", "-f", "-", input=json.dumps(definition))
        cluster.kubectl("wait", "--for=condition=Established", f"crd/workloads.{KUEUE}")


def test_under_kueue_the_workload_says_why_and_the_quota_is_a_ceiling(space, workloads):
    running = space.run(job("exec hog 34", pod={"schedulingGates": [{"name": f"{KUEUE}/admission"}]}))
    typo = space.run(job("true", pod={"schedulingGates": [{"name": f"{KUEUE}/admission"}]}))

    def queued(each, attempt, message=None):
        pod = wait_for(
            lambda: each.pods()[-1:] and number(each.pods()[-1]) == attempt and each.pods()[-1], what="a pod"
        )
        name, uid = pod["metadata"]["name"], pod["metadata"]["uid"]
        if message:
            status = {"conditions": [{"type": "QuotaReserved", "status": "False", "message": message}]}
            metadata = {"name": f"pod-{name}", "labels": {f"{KUEUE}/job-uid": uid}}
            space.create({"apiVersion": f"{KUEUE}/v1beta1", "kind": "Workload", "metadata": metadata, "status": status})
        return pod

    def number(pod):
        return int(pod["metadata"]["labels"][names.ATTEMPT_LABEL])

    def admit(pod):
        space.api.patch(space.path("v1", "Pod", pod["metadata"]["name"]), {"spec": {"schedulingGates": None}})

    queued(typo, 1, "LocalQueue typo doesn't exist")
    first = queued(running, 1, "insufficient unused quota for memory in flavor f, 28Mi more needed")
    assert running.wait(lambda status: "28Mi more needed" in status["message"])["reason"] == "Queued"
    admit(first)
    queued(running, 2, "insufficient quota for memory in flavor f, request > maximum capacity (64Mi > 60Mi)")
    third = queued(running, 3)
    assert limits(third) == {"main": "60Mi"}
    admit(third)
    assert history(running.succeed()) == [("OOMKilled", "32Mi"), ("PolicyRefused", "64Mi"), ("Completed", "60Mi")]
    blocked = next(each for each in typo.wait_for_reason("ConfigError")["conditions"] if each["type"] == "Blocked")
    assert "LocalQueue typo doesn't exist" in blocked["message"]
