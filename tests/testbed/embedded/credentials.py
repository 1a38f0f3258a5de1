"""Who is who in a cluster."""

import shutil
import uuid
from pathlib import Path
from typing import TYPE_CHECKING

from testbed.embedded.settings import API_PORT, GATEWAY, KUBERNETES_SERVICE, Node

if TYPE_CHECKING:
    from testbed.embedded.pki import Authority

_DIRECT = f"https://{GATEWAY}:{API_PORT}"


def for_control_plane(folder: Path, relay_port: int) -> None:
    authority = _authority(folder)
    authority.new_key("tokens")
    hosts = ["127.0.0.1", "localhost", GATEWAY, KUBERNETES_SERVICE, "kubernetes.default.svc"]
    authority.issue("apiserver", "kube-apiserver", hosts=hosts)
    admin = authority.issue("admin", "admin", group="system:masters")
    authority.write_kubeconfig(folder / "kubeconfig", f"https://127.0.0.1:{relay_port}", admin)
    authority.write_kubeconfig(folder / "kubeconfig-inside", _DIRECT, admin)


def for_node(folder: Path, node: Node, config: Path) -> None:
    authority = _authority(folder)
    identity = authority.issue(node.name, f"system:node:{node.name}", group="system:nodes")
    authority.write_kubeconfig(config / "kubeconfig", _DIRECT, identity)
    shutil.copy(authority.certificate, config)


def for_server(folder: Path, host: str) -> tuple[Path, Path, Path]:
    authority = _authority(folder)
    return *authority.issue(f"server-{uuid.uuid4().hex}", "server", hosts=[host]), authority.certificate


def _authority(folder: Path) -> "Authority":
    from testbed.embedded.pki import Authority  # here, so that the cluster's own long-lived processes stay small

    return Authority(folder / "pki")
