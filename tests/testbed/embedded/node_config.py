"""The configuration of containerd, the network plugin and the kubelet, for either kind of node."""

import json
import resource
from pathlib import Path

from testbed.embedded.settings import Node
from testbed.images import PAUSE

# On a node that shares our kernel, /var/lib is a folder that the host sees too, so it can load images.
CONTAINERD_SOCKET = "/var/lib/containerd.sock"


def write(folder: Path, node: Node, *, seen_at: Path, plugins: Path, own_kernel: bool = False) -> None:
    """Fill `folder`, which the node will see at `seen_at`. The caller adds `kubeconfig` and `ca.crt`."""
    (folder / "cni").mkdir(parents=True)
    (folder / "cni/pods.conflist").write_text(json.dumps(_network(node)))
    (folder / "containerd.toml").write_text(_containerd(seen_at, plugins, own_kernel))
    (folder / "kubelet.json").write_text(json.dumps(_kubelet(seen_at, own_kernel)))


def containerd_command(config: Path) -> list[str]:
    return ["containerd", f"--config={config}/containerd.toml"]


def kubelet_command(config: Path, node: Node) -> list[str]:
    return [
        "kubelet",
        f"--config={config}/kubelet.json",
        f"--kubeconfig={config}/kubeconfig",
        f"--hostname-override={node.name}",
        f"--node-ip={node.address}",
    ]


def _network(node: Node) -> dict[str, object]:
    addresses = {"type": "host-local", "ranges": [[{"subnet": node.pod_range}]]}
    bridge = {"type": "bridge", "bridge": "pods", "isDefaultGateway": True, "ipam": addresses}
    return {"name": "pods", "cniVersion": "1.0.0", "plugins": [bridge]}


def _containerd(config: Path, plugins: Path, own_kernel: bool) -> str:
    # Lowering an OOM score takes a capability that root in a container may lack.
    return f"""\
version = 2
oom_score = {-999 if own_kernel else 0}
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]

[grpc]
address = "{CONTAINERD_SOCKET}"

[plugins."io.containerd.grpc.v1.cri"]
disable_apparmor = true
restrict_oom_score_adj = {json.dumps(not own_kernel)}
sandbox_image = "{PAUSE}"

[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = {json.dumps(str(plugins))}
conf_dir = {json.dumps(str(config / "cni"))}
"""


def _kubelet(config: Path, own_kernel: bool) -> dict[str, object]:
    return {
        "kind": "KubeletConfiguration",
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "authentication": {"x509": {"clientCAFile": str(config / "ca.crt")}},
        "containerRuntimeEndpoint": f"unix://{CONTAINERD_SOCKET}",
        "maxPods": 200,
        # A node offers its size less these 400Mi. Only memory evicts: the disk is the host's, and may be nearly full.
        "systemReserved": {"memory": "200Mi"},
        "evictionHard": {"memory.available": "200Mi"},
        "evictionPressureTransitionPeriod": "10s",
        "imageGCHighThresholdPercent": 100,
        # A heartbeat every 3 s, to suit the controller manager's short grace period.
        "nodeLeaseDurationSeconds": 12,
        "nodeStatusUpdateFrequency": "4s",
        # Nothing serves this address, but without one every pod gets a warning Event.
        "clusterDNS": ["10.96.0.10"],
        "resolvConf": "",
        # Ask nothing of the host.
        "failSwapOn": False,
        "failCgroupV1": False,
        "makeIPTablesUtilChains": False,
        "maxOpenFiles": resource.getrlimit(resource.RLIMIT_NOFILE)[1],
        "oomScoreAdj": -999 if own_kernel else 0,
        "volumePluginDir": "/var/lib/kubelet/volume-plugins",
    }
