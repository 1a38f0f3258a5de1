"""The test cluster does what the other tests rely on."""

import json
import os
import shutil
import signal
import subprocess
import sys
import uuid
from contextlib import suppress
from pathlib import Path

import pytest

import testbed
from testbed import BUSYBOX, JVM, PYTHON, TOOLBOX, ApiError, images, tools, wait_for
from testbed.commands import run
from testbed.embedded import cgroups, registry

slow = pytest.mark.slow


def unique(prefix):
    return f"{prefix}-{uuid.uuid4().hex[:8]}"


class Pods:
    """Bare pods in a new namespace."""

    def __init__(self, cluster):
        self.api = cluster.api
        self.namespace = unique("testbed")
        self.path = f"/api/v1/namespaces/{self.namespace}/pods"
        self.api.create("/api/v1/namespaces", {"metadata": {"name": self.namespace}})
        accounts = f"/api/v1/namespaces/{self.namespace}/serviceaccounts"
        wait_for(lambda: self.api.get(accounts)["items"], what="the default service account")

    def start(self, *command, image=TOOLBOX, limit=None, **spec):
        resources = {"limits": {"memory": limit}} if limit else {}
        container = {"name": "main", "image": image, "command": command, "resources": resources}
        spec = {"restartPolicy": "Never", "terminationGracePeriodSeconds": 1, "containers": [container], **spec}
        return self.api.create(self.path, {"metadata": {"generateName": "pod-"}, "spec": spec})["metadata"]["name"]

    def reaches(self, name, *phases):
        def status_in_phase():
            status = self.api.get(f"{self.path}/{name}")["status"]
            return status["phase"] in phases and status

        return wait_for(status_in_phase, 240, f"{name} to be {' or '.join(phases)}")

    def run(self, *command, **options):
        """The container's reason, exit code and log."""
        name = self.start(*command, **options)
        ending = self.reaches(name, "Succeeded", "Failed")["containerStatuses"][0]["state"]["terminated"]
        return ending["reason"], ending["exitCode"], self.api.get(f"{self.path}/{name}/log")


@pytest.fixture
def pods(cluster):
    made = Pods(cluster)
    yield made
    cluster.api.delete(f"/api/v1/namespaces/{made.namespace}")


@pytest.fixture
def start(embedded):
    """Start a cluster of the test's own, beside the shared one."""
    started = []

    def start_one(**options):
        started.append(testbed.start(unique("own"), **options))
        return started[-1]

    yield start_one
    for cluster in started:
        cluster.stop()


def processes_by_namespace():
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            for kind in ("pid", "net", "mnt", "cgroup"):
                found.setdefault((process / "ns" / kind).readlink().name, set()).add(int(process.name))
    return found


class Footprint:
    """What a running cluster holds on the host."""

    def __init__(self, cluster):
        self.folder = cluster.folder
        self.cgroups = list(registry.recorded_cgroups(cluster.folder).values())
        members = {cluster.init_pid}
        for listing in (listing for group in self.cgroups for listing in group.rglob("cgroup.procs")):
            with suppress(OSError):
                members.update(map(int, listing.read_text().split()))
        # A namespace lives only while a process or a mount holds it. Its number is reused, so go by processes.
        private = [pids for pids in processes_by_namespace().values() if pids & members and os.getpid() not in pids]
        self.processes = {cluster.keeper_pid}.union(*private)

    def remains(self):
        running = set().union(*processes_by_namespace().values())
        mounts = [line for line in Path("/proc/self/mountinfo").read_text().splitlines() if self.folder.name in line]
        return [*self.processes & running, *mounts, *filter(Path.exists, [self.folder, *self.cgroups])]


def test_the_kernel_kills_a_container_only_above_its_limit(pods):
    assert pods.run("hog", "200", limit="64Mi")[:2] == ("OOMKilled", 137)
    assert pods.run("hog", "48", limit="64Mi") == ("Completed", 0, "held 48 MiB\n")


def test_nodes_have_their_own_sizes(embedded):
    offered = [node["status"]["allocatable"]["memory"] for node in embedded.api.get("/api/v1/nodes")["items"][:2]]
    assert offered == ["1136Mi", "2672Mi"]


def test_the_network_has_no_route_out(embedded):
    assert all(route.startswith(("10.77.", "10.78.")) for route in embedded.ip("route").splitlines())


def test_clients_ignore_the_callers_context(cluster, monkeypatch, tmp_path):
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "absent"))
    assert "node/node1" in cluster.kubectl("get", "nodes", "-o", "name").stdout
    cluster.helm("list")


def test_a_refusal_carries_its_status_and_message(cluster):
    with pytest.raises(ApiError, match='"absent" not found') as refusal:
        cluster.api.get("/api/v1/namespaces/absent")
    assert refusal.value.status == 404


def test_a_server_inside_is_trusted_with_the_clusters_certificate(embedded):
    handshake = """
import socket, ssl, sys, threading
certificate, key, authority, host = sys.argv[1:]
server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
server.load_cert_chain(certificate, key)
listener = server.wrap_socket(socket.create_server((host, 0)), server_side=True)
threading.Thread(target=listener.accept, daemon=True).start()
client = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
client.load_verify_locations(authority)
client.wrap_socket(socket.create_connection(listener.getsockname()), server_hostname=host)
"""
    host = embedded.gateway
    run(*embedded.inside([sys.executable, "-c", handshake, *embedded.certificate_for(host), host]))


def test_a_stopped_cluster_leaves_nothing_behind(start):
    cluster = start(nodes=[1024])
    pods = Pods(cluster)
    pods.reaches(pods.start("sleep", "1d", image=BUSYBOX), "Running")
    footprint = Footprint(cluster)
    assert len(footprint.processes) > 10
    assert {group.parent for group in footprint.cgroups} == set(cgroups.own().values()) or cgroups.is_v2()
    cluster.stop()
    assert footprint.remains() == []
    with pytest.raises(testbed.NotRunning):
        testbed.attach(cluster.name)


@slow
def test_a_cluster_ends_with_its_owner(start):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as owner:
        footprint = Footprint(start(nodes=[1024], owner=owner.pid))
    wait_for(lambda: not footprint.remains(), what="the clean-up")


@slow
def test_what_a_killed_keeper_leaves_is_swept_up(start):
    cluster = start(nodes=[1024])
    footprint = Footprint(cluster)
    os.kill(cluster.keeper_pid, signal.SIGKILL)
    wait_for(lambda: not registry.is_running(cluster.folder), what="the keeper to end")
    cluster.stop()
    wait_for(lambda: not footprint.remains(), what="the clean-up")


@slow
def test_a_control_plane_alone_survives_restarts(start):
    cluster = start(nodes=())
    assert cluster.api.get("/api/v1/nodes")["items"] == []
    pods = Pods(cluster)
    name = pods.start("true")
    cluster.stop_apiserver()
    with pytest.raises(OSError):
        cluster.api.get(pods.path)
    cluster.start_apiserver()
    cluster.restart_controller_manager(testbed.STOCK_CONTROLLER_QPS)
    assert pods.reaches(name, "Pending")
    assert cluster.request_counts()["GET", "pods"] >= 1


@slow
def test_nodes_work_on_after_the_api_server_returns(start):
    cluster = start(nodes=[1024])
    cluster.stop_apiserver()
    cluster.start_apiserver()
    assert Pods(cluster).run("true")[0] == "Completed"


@slow
def test_a_node_can_be_cut_off_and_reconnected(start):
    cluster = start()
    cluster.cut_off("node1")
    wait_for(lambda: not cluster.is_ready("node1"), 60, "node1 to be lost")
    assert cluster.is_ready("node2")
    cluster.reconnect("node1")
    assert Pods(cluster).run("true", nodeName="node1")[0] == "Completed"


@slow
def test_the_kubelet_evicts_a_pod_that_fills_its_node(start):
    pods = Pods(start(nodes=[1024]))
    status = pods.reaches(pods.start("hog", "820", "600", "40"), "Failed")
    assert status["reason"] == "Evicted"
    assert "low on resource: memory" in status["message"]


@slow
def test_a_node_runs_110_pods(start):
    cluster = start(nodes=[3072])
    pods = Pods(cluster)
    for name in [pods.start("sleep", "1d") for _ in range(110)]:
        pods.reaches(name, "Running")
    assert cluster.is_ready("node1")


@slow
def test_the_oldest_supported_kubernetes_runs(start):
    cluster = start(version="1.30.3", nodes=[1024])
    assert cluster.api.get("/version")["gitVersion"].startswith("v1.30.3")
    assert Pods(cluster).run("hog", "200", limit="64Mi")[:2] == ("OOMKilled", 137)


@slow
@pytest.mark.emulated
def test_a_cgroup_v2_node_kills_the_whole_container(start):
    cluster = start(nodes=())
    node = cluster.add_v2_node()
    assert cluster.nodes == [node]
    pods = Pods(cluster)
    script = "cat /sys/fs/cgroup/memory.max; hog 200; sleep 60; echo survived"
    assert pods.run("sh", "-c", script, limit="64Mi") == ("OOMKilled", 137, f"{64 << 20}\n")
    cluster.remove_v2_node()
    assert cluster.nodes == cluster.api.get("/api/v1/nodes")["items"] == []


@slow
def test_python_reaches_the_api_server_with_its_service_account(cluster, pods):
    cluster.ensure_image(PYTHON)
    script = """
import os, ssl, urllib.request
account = "/var/run/secrets/kubernetes.io/serviceaccount"
request = urllib.request.Request(
    "https://{KUBERNETES_SERVICE_HOST}:{KUBERNETES_SERVICE_PORT}/apis/authentication.k8s.io/v1/selfsubjectreviews"
    .format_map(os.environ),
    b"{}",
    {"Authorization": "Bearer " + open(account + "/token").read(), "Content-Type": "application/json"},
)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
context.load_verify_locations(account + "/ca.crt")
print(urllib.request.urlopen(request, context=context).read().decode())
"""
    reason, _, log = pods.run("python", "-c", script, image=PYTHON, securityContext={"runAsUser": 65534})
    assert reason == "Completed", log
    assert json.loads(log)["status"]["userInfo"]["username"] == f"system:serviceaccount:{pods.namespace}:default"


@slow
def test_the_jvm_sizes_its_heap_from_the_limit(cluster, pods):
    cluster.ensure_image(JVM)
    source = "class Main { public static void main(String[] a) { var held = new byte[200 << 20]; } }"
    _, code, log = pods.run(
        "sh", "-c", f"echo '{source}' >/tmp/Main.java; java /tmp/Main.java", image=JVM, limit="256Mi"
    )
    assert code == 1
    assert "java.lang.OutOfMemoryError: Java heap space" in log


@slow
@pytest.mark.skipif(not shutil.which("buildah"), reason="buildah is not installed")
def test_buildah_builds_on_the_python_image(embedded, pods, tmp_path):
    (tmp_path / "context").mkdir()
    (tmp_path / "context/Dockerfile").write_text(
        f"FROM {PYTHON} AS build\nRUN python -m venv /venv && /venv/bin/pip --version\n"
        f"FROM {PYTHON}\nCOPY --from=build /venv /venv\nUSER 65534\n"
    )
    image = f"localhost/{unique('built')}:1"
    buildah = [tools.path("buildah"), "--storage-driver=vfs", f"--root={tmp_path}/root", f"--runroot={tmp_path}/run"]
    run(*buildah, "pull", f"docker-archive:{images.archive(PYTHON)}")
    run(*buildah, "build", "--isolation=chroot", "--pull=never", f"--tag={image}", tmp_path / "context")
    run(*buildah, "push", image, f"docker-archive:{tmp_path}/image.tar:{image}")
    embedded.load_image(tmp_path / "image.tar")
    assert pods.run("/venv/bin/python", "-c", "import sys; print(sys.prefix)", image=image)[2] == "/venv\n"


@slow
@pytest.mark.parametrize(
    ("tool", "argument", "expected"),
    [
        ("kubectl", "--help", "kubectl controls"),
        ("helm", "version", "v4."),
        ("helm3", "version", "v3."),
        ("promtool", "--version", "promtool, version"),
        ("actionlint", "-version", "1.7"),
    ],
)
def test_tools_run(embedded, tool, argument, expected):
    done = run(tools.path(tool), argument, env=embedded.env)
    assert expected in done.stdout + done.stderr
