"""What the tests that install the product share: a cluster without it, jobs to run, and a change of leader."""

import time
import uuid
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import testbed
from memoryaware.api import names
from testbed import TOOLBOX, wait_for
from testbed.commands import run
from testbed.embedded import node_config

# A first attempt waits to be told, so that a test decides when it runs out of memory.
_WHEN_TOLD = 'until [ "$MEMORYAWARE_ATTEMPT" != 1 ] || [ -e /tmp/go ]; do sleep 0.2; done; '


@contextmanager
def fresh_cluster():
    """One of the test's own: the shared cluster already has the CRDs, and other operators."""
    with testbed.start(f"install-{uuid.uuid4().hex[:8]}", nodes=[3072]) as cluster:
        yield cluster


def restricted_namespace(cluster, name):
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    cluster.api.create("/api/v1/namespaces", {"metadata": {"name": name, "labels": labels}})
    accounts = f"/api/v1/namespaces/{name}/serviceaccounts"
    wait_for(lambda: cluster.api.get(accounts)["items"], what="the default service account")
    return name


def main_job(name, *, when_told=False, **spec):
    """Each task is OOM-killed at 64Mi and succeeds at 128Mi."""
    container = {
        "name": "main",
        "image": TOOLBOX,
        "command": ["sh", "-c", (_WHEN_TOLD if when_told else "") + "exec hog 90"],
        "resources": {"limits": {"memory": "64Mi"}},
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }
    pod = {
        "containers": [container],
        "terminationGracePeriodSeconds": 1,
        "securityContext": {"runAsNonRoot": True, "runAsUser": 65534, "seccompProfile": {"type": "RuntimeDefault"}},
    }
    return {
        "apiVersion": names.API_VERSION,
        "kind": names.JOB_KIND,
        "metadata": {"name": name},
        "spec": {"memory": {"max": "256Mi"}, "backoffLimit": 0, "template": {"spec": pod}, **spec},
    }


class Job:
    def __init__(self, cluster, namespace, name):
        self.cluster, self.namespace, self.name = cluster, namespace, name

    @classmethod
    def create(cls, cluster, namespace, manifest):
        cluster.api.create(f"/apis/{names.API_VERSION}/namespaces/{namespace}/memoryawarejobs", manifest)
        return cls(cluster, namespace, manifest["metadata"]["name"])

    def status(self):
        path = f"/apis/{names.API_VERSION}/namespaces/{self.namespace}/memoryawarejobs/{self.name}"
        return self.cluster.api.get(path)["status"]

    def pods(self, index=None):
        selector = f"{names.JOB_NAME_LABEL}={self.name}" + ("" if index is None else f",{names.INDEX_LABEL}={index}")
        pods = self.cluster.api.get(f"/api/v1/namespaces/{self.namespace}/pods", labelSelector=selector)["items"]
        return sorted(pods, key=lambda pod: pod["metadata"]["labels"][names.ATTEMPT_LABEL])

    def running_pod(self, index):
        def running():
            return [pod for pod in self.pods(index) if pod["status"]["phase"] == "Running"]

        return wait_for(running, what=f"task {index} of {self.name} to run")[0]

    def tell(self, index):
        """Let a task's first attempt go on to run out of memory."""
        name = self.running_pod(index)["metadata"]["name"]
        # The kernel may kill the container before `touch` has reported back.
        self.cluster.kubectl("exec", "--namespace", self.namespace, name, "--", "touch", "/tmp/go", check=False)

    def limits(self, index):
        return [pod["spec"]["containers"][0]["resources"]["limits"]["memory"] for pod in self.pods(index)]

    def assert_succeeds_with_more_memory(self):
        wait_for(lambda: self.status()["phase"] in ("Succeeded", "Failed"), what=f"{self.name} to end")
        status = self.status()
        assert status["phase"] == "Succeeded", status
        assert "OOMKilled" in [each["cause"] for each in status["causes"]], status
        assert self.limits(0) == ["64Mi", "128Mi"]


def replace_leader(release, cleanly, meanwhile=lambda: None):
    """Stop or kill the leader. Return the seconds until another replica took the Lease."""

    def two_are_ready():
        ready = [pod["status"].get("containerStatuses", [{}])[0].get("ready") for pod in release.pods()]
        return ready == [True, True]

    wait_for(two_are_ready)
    leader = wait_for(release.leader)
    name, started = leader["metadata"]["name"], time.time()
    if not cleanly:
        _kill(release.cluster, leader)
    # Also after a kill, or the kubelet would bring the same replica back.
    release.cluster.api.delete(f"/api/v1/namespaces/{release.namespace}/pods/{name}")
    meanwhile()
    wait_for(lambda: (release.leader() or leader)["metadata"]["name"] != name, what="a new leader")
    return datetime.fromisoformat(release.lease()["acquireTime"]).timestamp() - started


def _kill(cluster, pod):
    """SIGKILL a pod's container. The API cannot: even a forced deletion sends SIGTERM first."""
    container = pod["status"]["containerStatuses"][0]["containerID"].removeprefix("containerd://")
    command = ["--namespace=k8s.io", "tasks", "kill", "--signal=SIGKILL", container]
    if cluster.embedded:
        address = f"--address=/proc/self/cwd/{Path(node_config.CONTAINERD_SOCKET).name}"
        run(
            cluster.settings.containerd / "ctr", address, *command, cwd=cluster.folder / pod["spec"]["nodeName"] / "lib"
        )
    else:
        run("docker", "exec", f"maj-testbed-{cluster.name}-worker", "ctr", *command)
