"""A test's hold on a running embedded cluster."""

import os
import select
import shutil
import signal
import time
import uuid
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from testbed import cache, images
from testbed.cluster import Cluster
from testbed.commands import run
from testbed.embedded import credentials, node_config, orders, registry, v2_node
from testbed.embedded.settings import BRIDGE, GATEWAY, SYSTEM_PATH, Settings
from testbed.waiting import wait_for


class EmbeddedCluster(Cluster):
    embedded = True
    gateway = GATEWAY

    def __init__(self, folder: Path) -> None:
        self.settings = Settings.load(folder)
        super().__init__(folder.name, folder, [node.name for node in self.settings.nodes])
        self._pids = (folder / "pids").read_text()
        self.keeper_pid, self.init_pid = map(int, self._pids.split())

    @property
    def nodes(self) -> list[str]:
        # Read each time, because another process may have added the node.
        return super().nodes + ([v2_node.NAME] if v2_node.has_joined(self) else [])

    def inside(self, argv: Sequence[object]) -> list[str]:
        variables = [f"KUBECONFIG={self.folder}/kubeconfig-inside", "NO_PROXY=*", "no_proxy=*"]
        # Both wrappers replace themselves, so the process that the caller starts is the command itself.
        return ["nsenter", f"--target={self.init_pid}", "--net", "env", *variables, *map(str, argv)]

    def load_image(self, tar: Path | str) -> None:
        def load(node: str) -> None:
            if node == v2_node.NAME:
                v2_node.load_image(self, Path(tar))
                return
            socket = Path(node_config.CONTAINERD_SOCKET).name
            # From the socket's own folder, because its full path may be too long to connect to.
            ctr = [self.settings.containerd / "ctr", f"--address=/proc/self/cwd/{socket}", "--namespace=k8s.io"]
            run(*ctr, "images", "import", Path(tar).resolve(), cwd=self.folder / node / "lib")

        with ThreadPoolExecutor() as pool:
            list(pool.map(load, self.nodes))
        self._keep_for_later_nodes(Path(tar).resolve())

    def _keep_for_later_nodes(self, tar: Path) -> None:
        kept = self.folder / "images" / f"{time.monotonic_ns():020}.tar"
        kept.parent.mkdir(exist_ok=True)
        # An archive in the cache never changes. The caller's own may be rewritten or removed.
        if tar.is_relative_to(cache.root() / "images"):
            kept.symlink_to(tar)
        else:
            shutil.copyfile(tar, kept)

    def ensure_image(self, name: str) -> None:
        archive = images.archive(name)
        loaded = self.folder / f"{archive.parent.name}.loaded"
        with cache.locked(f"load-{archive.parent.name}"):
            if not loaded.exists():
                self.load_image(archive)
                loaded.touch()

    def stop(self) -> None:
        with suppress(ProcessLookupError, FileNotFoundError):
            keeper = os.pidfd_open(self.keeper_pid)
            try:
                # The number may by now be another process's, and the name another cluster's.
                if registry.is_running(self.folder) and (self.folder / "pids").read_text() == self._pids:
                    signal.pidfd_send_signal(keeper, signal.SIGTERM)
                    ended = select.poll()
                    ended.register(keeper)
                    wait_for(lambda: ended.poll(100), 120, f"the cluster {self.name} to stop")
            finally:
                os.close(keeper)
        if "api" in vars(self):
            self.api.close()
        registry.sweep()

    def stop_apiserver(self) -> None:
        """Kill the API server. Until it is started again, the relay closes each connection at once."""
        orders.give(self.folder, "kill", "apiserver")

    def start_apiserver(self) -> None:
        """Start the API server, and wait until it is ready."""
        orders.give(self.folder, "start_apiserver")

    def restart_controller_manager(self, qps: int | None = None) -> None:
        """Restart it at another request rate, by default the cluster's own, and wait until it acts on Jobs."""
        orders.give(self.folder, "restart_controller_manager", qps or self.settings.controller_qps)
        self.wait_for_controllers()

    def wait_for_controllers(self) -> None:
        jobs = "/apis/batch/v1/namespaces/kube-system/jobs"
        name = f"probe-{uuid.uuid4().hex[:8]}"
        pod = {"restartPolicy": "Never", "containers": [{"name": "unused", "image": images.PAUSE}]}
        self.api.create(jobs, {"metadata": {"name": name}, "spec": {"suspend": True, "template": {"spec": pod}}})
        wait_for(lambda: self.api.get(f"{jobs}/{name}")["status"].get("conditions"), 120, "the Job controller")
        self.api.delete(f"{jobs}/{name}", propagationPolicy="Background")

    def cut_off(self, node: str) -> None:
        """Pull the node's cable. Its pods run on, and about 15 s later it is marked unreachable."""
        self.ip(f"link set {node} nomaster")

    def reconnect(self, node: str) -> None:
        """Undo `cut_off`, and wait until the node is Ready."""
        self.ip(f"link set {node} master {BRIDGE}")
        wait_for(lambda: self.is_ready(node), 120, f"{node} to be Ready")

    def add_v2_node(self, memory_mib: int = 1536) -> str:
        """Join an emulated machine with cgroup v2 and a kernel of its own, unless it is there. Return its name.

        It has every image that the other nodes have, and takes any pod. It is many times slower than they are.
        """
        with cache.locked("v2-node"):
            if not v2_node.has_joined(self):
                v2_node.add(self, memory_mib)
        return v2_node.NAME

    def remove_v2_node(self) -> None:
        """Switch the emulated machine off, and delete its Node and its pods."""
        with cache.locked("v2-node"):
            v2_node.remove(self)

    def certificate_for(self, ip_or_name: str) -> tuple[Path, Path, Path]:
        """A server's certificate and key, and the cluster's CA, which signed it.

        A server started with `inside` shares the API server's network. So a webhook listens on 127.0.0.1, with a
        certificate for that, and is registered with `url: https://127.0.0.1:PORT/` and the CA as its `caBundle`.
        Pods reach such a server at `gateway`.
        """
        return credentials.for_server(self.folder, ip_or_name)

    def request_counts(self) -> dict[tuple[str, str], int]:
        """Requests served since the API server started, by verb and resource, as in ("PATCH", "pods/status")."""
        from prometheus_client.parser import text_string_to_metric_families

        lines = [line for line in self.api.get("/metrics").splitlines() if line.startswith("apiserver_request_total{")]
        counts: dict[tuple[str, str], int] = {}
        for family in text_string_to_metric_families("\n".join(lines)):
            for sample in family.samples:
                resource = f"{sample.labels['resource']}/{sample.labels['subresource']}".strip("/")
                key = sample.labels["verb"], resource
                counts[key] = counts.get(key, 0) + int(sample.value)
        return counts

    def ip(self, command: str) -> str:
        """Run `ip` in the cluster's network namespace."""
        return run(*self.inside([self.settings.busybox, "ip", *command.split()]), env={"PATH": SYSTEM_PATH}).stdout
