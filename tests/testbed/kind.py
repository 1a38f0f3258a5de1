"""The same cluster on kind, for machines where the embedded one cannot run."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path

from testbed import cache, images, tools
from testbed.cluster import Cluster, link_clients
from testbed.commands import run
from testbed.waiting import wait_for


class KindCluster(Cluster):
    embedded = False

    def __init__(self, name: str) -> None:
        super().__init__(name, _folder(name), json.loads((_folder(name) / "nodes.json").read_text()))

    def inside(self, argv: Sequence[object]) -> list[str]:
        return ["env", f"KUBECONFIG={self.kubeconfig}", *map(str, argv)]

    def load_image(self, tar: Path | str) -> None:
        _kind("load", "image-archive", tar, name=self.name)

    def ensure_image(self, name: str) -> None:
        """Nodes pull the public images themselves, so only the toolbox is built."""
        if name == images.TOOLBOX:
            context = self.folder / "toolbox"
            context.mkdir(exist_ok=True)
            Path(shutil.copy(images.HOG, context / "hog")).chmod(0o755)
            (context / "Dockerfile").write_text(f"FROM {images.BUSYBOX}\nCOPY hog /bin/hog\n")
            run("docker", "build", "--tag", name, context)
            _kind("load", "docker-image", name, name=self.name)

    def stop(self) -> None:
        if self.folder.exists():
            _kind("delete", "cluster", "--kubeconfig", self.kubeconfig, name=self.name)
            shutil.rmtree(self.folder)


def obstacle() -> str | None:
    if not shutil.which("docker") or run("docker", "info", check=False).returncode:
        return "kind needs a running Docker"
    return None


def find(name: str) -> KindCluster | None:
    return KindCluster(name) if (_folder(name) / "nodes.json").exists() else None


def start(name: str, version: str, nodes: Sequence[int], controller_qps: int, owner: int | None) -> KindCluster:
    """Docker keeps a kind cluster running, so it outlives an `owner` that is killed."""
    folder = _folder(name)
    folder.mkdir(parents=True, mode=0o700)
    workers = {f"node{number}": mib for number, mib in enumerate(nodes, 1)}
    (folder / "nodes.json").write_text(json.dumps(list(workers)))
    cluster = KindCluster(name)
    try:
        link_clients(folder, version)
        (folder / "kind.json").write_text(json.dumps(_config(workers, controller_qps)))
        cache.report("starting a kind cluster; the first time, Docker pulls its image")
        options = [f"--config={folder}/kind.json", f"--kubeconfig={cluster.kubeconfig}"]
        _kind("create", "cluster", f"--image=kindest/node:v{version}", *options, name=name)
        cluster.ensure_image(images.TOOLBOX)
        wait_for(lambda: all(map(cluster.is_ready, workers)), 180, "kind's nodes")
    except BaseException:
        cluster.stop()
        raise
    return cluster


def _config(workers: dict[str, int], controller_qps: int) -> dict[str, object]:
    machine_mib = int(run("docker", "info", "--format", "{{.MemTotal}}").stdout) >> 20
    rate = {"kube-api-qps": str(controller_qps), "kube-api-burst": str(controller_qps * 3 // 2)}
    patches = [("control-plane", {"kind": "ClusterConfiguration", "controllerManager": {"extraArgs": rate}})]
    for name, mib in workers.items():
        # Every node sees the whole machine. Reserving the rest leaves it as much to offer as an embedded node.
        flags = {"system-reserved": f"memory={max(machine_mib - mib, 0) + 400}Mi", "hostname-override": name}
        registration = {"name": name, "kubeletExtraArgs": flags}
        patches.append(("worker", {"kind": "JoinConfiguration", "nodeRegistration": registration}))
    return {
        "apiVersion": "kind.x-k8s.io/v1alpha4",
        "kind": "Cluster",
        "nodes": [{"role": role, "kubeadmConfigPatches": [json.dumps(patch)]} for role, patch in patches],
    }


def _folder(name: str) -> Path:
    return cache.root() / "kind" / name


def _kind(*args: object, name: str) -> None:
    # The prefix keeps us away from the user's own kind clusters.
    run(shutil.which("kind") or tools.path("kind"), *args, "--name", f"maj-testbed-{name}")
