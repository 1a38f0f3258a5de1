"""Sidecars, pod-level resources, injected containers, LimitRanges and quotas."""

import base64
import json
import subprocess
import sys

import pytest

from memoryaware.api.size import resize_patch, size_of
from support.manifests import FOR_EVER, HOLD, container, job
from support.running import ROOT, free_port
from support.spaces import history, limits
from testbed import wait_for


@pytest.mark.main_case
def test_a_native_sidecar_counts_toward_the_cap_and_is_not_grown_with_the_work(space):
    sidecar = container(FOR_EVER, "20Mi", name="proxy", restartPolicy="Always")
    running = space.run(job("exec hog 500", cap="70Mi", pod={"initContainers": [sidecar]}))
    assert history(running.fail()) == [("OOMKilled", "32Mi"), ("OOMKilled", "50Mi")]
    assert limits(running.pods()[-1]) == {"proxy": "20Mi", "main": "50Mi"}


def test_a_native_sidecars_kill_only_warns_if_the_work_succeeded(space):
    once = "[ -e /shared/died ] && exec sleep 600; touch /shared/died; sleep 2; exec hog 90"
    sidecar = container(
        once, name="proxy", restartPolicy="Always", volumeMounts=[{"name": "shared", "mountPath": "/shared"}]
    )
    running = space.run(job(HOLD, pod={"initContainers": [sidecar], "volumes": [{"name": "shared", "emptyDir": {}}]}))
    (pod,) = running.running_pods()
    running.wait_for_event("KillTolerated")
    space.let_go(pod)
    status = running.succeed()
    assert len(status["attempts"]) == 1 and any('"proxy"' in line for line in status["summary"])


@pytest.mark.kubernetes(34)
def test_a_request_that_was_not_written_can_be_taken_back(space):
    written = container("true", limit=None) | {"resources": {"requests": {"cpu": "10m"}}}
    raised = written | {"resources": {"requests": {"cpu": "10m", "memory": "1Ti"}}}
    spec = {"restartPolicy": "Never", "containers": [raised]}
    space.create({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "taken-back"}, "spec": spec})
    patch = {"spec": resize_patch(size_of(spec), size_of({"containers": [written]}))}
    space.kubectl("patch", "pod", "taken-back", "--subresource=resize", "--patch", json.dumps(patch))
    path = space.path("v1", "Pod", "taken-back")
    wait_for(lambda: space.api.get(path)["status"]["phase"] == "Succeeded", what="the pod to run")
    space.api.delete(path)


@pytest.mark.kubernetes(34)
def test_a_pod_level_limit_grows(space):
    pod = {"resources": {"limits": {"memory": "48Mi", "cpu": "1"}, "requests": {"memory": "24Mi", "cpu": "10m"}}}
    running = space.run(job(container("exec hog 60", limit=None), pod=pod))
    assert history(running.succeed()) == [("OOMKilled", "48Mi"), ("Completed", "96Mi")]
    resources = running.pods()[-1]["spec"]["resources"]
    assert (resources["requests"]["memory"], resources["limits"]["memory"], limits(running.pods()[-1])) == (
        "48Mi",
        "96Mi",
        {"main": None},
    )


def test_an_injected_container_counts_toward_the_cap_and_is_reported_but_not_grown(own_space, embedded):
    space, port = own_space(), free_port()
    certificate, key, authority = embedded.certificate_for("127.0.0.1")
    command = [sys.executable, ROOT / "tests/support/injector.py", port, certificate, key]
    hook = {
        "name": "inject.example.com",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": space.name}},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}],
        "clientConfig": {
            "url": f"https://127.0.0.1:{port}/",
            "caBundle": base64.b64encode(authority.read_bytes()).decode(),
        },
    }
    hooks = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations"
    with subprocess.Popen(embedded.inside(command), stdout=subprocess.PIPE) as injector:
        try:
            injector.stdout.readline()
            space.api.create(hooks, {"metadata": {"name": space.name}, "webhooks": [hook]})
            trial = {"metadata": {"name": "trial"}, "spec": {"containers": [container("true")]}}
            wait_for(lambda: "injected" in limits(space.api.create(space.path("v1", "Pod"), trial, dryRun="All")))

            capped = space.run(job("exec hog 500", cap="80Mi"))
            killed = space.run(job(container("true", env=[{"name": "INJECT", "value": "exec hog 90"}]), backoffLimit=0))
            too_large = space.run(job("true", cap="40Mi"))
            assert history(capped.fail()) == [("OOMKilled", "32Mi"), ("OOMKilled", "56Mi")]
            assert limits(capped.pods()[-1]) == {"main": "56Mi", "injected": "24Mi"}
            status = killed.fail()
            assert (
                history(status, "cause", "container") == [("OOMKilled", "injected")] and "webhook" in status["message"]
            )
            assert "with what admission adds" in too_large.fail()["message"]
            injector.terminate()
            assert "inject.example.com" in space.run(job("echo other")).wait_for_reason("PolicyRefused")["message"]
        finally:
            injector.terminate()
            space.api.delete(f"{hooks}/{space.name}")


@pytest.mark.main_case
def test_a_limit_range_gives_the_start_and_the_ceiling(own_space):
    space = own_space()
    space.add_limit_range(default="40Mi", defaultRequest="20Mi", max="100Mi")
    status = space.run(job(container("exec hog 500", limit=None))).fail()
    assert history(status, "request", "limit") == [("20Mi", "40Mi"), ("40Mi", "80Mi"), ("50Mi", "100Mi")]
    assert status["reason"] == "MemoryCapReached" and 'LimitRange "sizes"' in status["message"]

    refused = space.run(job(container("true", "200Mi")))
    assert "LimitRange" in refused.wait_for_reason("PolicyRefused")["message"]
    space.api.delete(space.path("v1", "LimitRange", "sizes"))
    refused.succeed()


def test_a_quota_is_a_reason_to_wait_and_then_the_ceiling(own_space):
    space = own_space()
    space.add_quota({"limits.memory": "100Mi"})
    lodger = space.run(job(container(HOLD, "50Mi")))
    (pod,) = lodger.running_pods()
    running = space.run(job("exec hog 500"))
    assert 'ResourceQuota "team"' in running.wait_for_reason("WaitingForQuota")["message"]
    space.let_go(pod)
    status = running.fail()
    assert history(status) == [("OOMKilled", "32Mi"), ("OOMKilled", "64Mi"), ("OOMKilled", "100Mi")]
    assert 'ResourceQuota "team"' in status["message"]


def test_finished_pods_that_use_up_a_quota_do_not_hang_the_job(own_space):
    space = own_space()
    space.add_quota({"count/pods": "2"})
    status = space.run(job("true", completions=5)).succeed()
    assert any("count/pods" in line for line in status["summary"])


def test_the_operators_ceiling_is_over_every_cap(own_space):
    status = own_space("--max-memory=50Mi").run(job("exec hog 500")).fail()
    assert history(status) == [("OOMKilled", "32Mi"), ("OOMKilled", "50Mi")] and "--max-memory" in status["message"]
