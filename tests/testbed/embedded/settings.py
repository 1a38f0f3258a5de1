"""What the processes of one cluster agree on."""

import json
import os
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

GATEWAY = "10.77.0.1"  # the control plane, on the bridge that joins the nodes
SERVICE_RANGE = "10.96.0.0/16"
KUBERNETES_SERVICE = "10.96.0.1"
API_PORT = 443  # the Service's own port, so that pods need no kube-proxy
BRIDGE = "cluster"
SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"


@dataclass(frozen=True)
class Node:
    name: str
    number: int
    memory_mib: int

    @property
    def address(self) -> str:
        return f"10.77.0.{10 + self.number}"

    @property
    def pod_range(self) -> str:
        return f"10.78.{self.number}.0/24"


@dataclass(frozen=True)
class Settings:
    folder: Path
    kubernetes: Path
    containerd: Path
    busybox: Path
    node_sizes: list[int]
    controller_qps: int
    owner: int | None

    @property
    def nodes(self) -> list[Node]:
        return [Node(f"node{number}", number, mib) for number, mib in enumerate(self.node_sizes, 1)]

    @property
    def env(self) -> dict[str, str]:
        """For the cluster's processes, which must not inherit the caller's proxies or credentials."""
        return {
            "PATH": f"{self.kubernetes}/bin:{self.containerd}:{SYSTEM_PATH}",
            "PYTHONPATH": str(Path(__file__).parents[2]),
            **{key: os.environ[key] for key in ("LD_LIBRARY_PATH",) if key in os.environ},
        }

    def command(self, module: str, *args: object) -> list[str]:
        """The command line that runs one of this package's modules for this cluster."""
        return [sys.executable, "-m", f"testbed.embedded.{module}", str(self.folder), *map(str, args)]

    def save(self) -> None:
        (self.folder / "settings.json").write_text(json.dumps(asdict(self), default=str))

    @classmethod
    def load(cls, folder: Path | str) -> Self:
        saved = json.loads(Path(folder, "settings.json").read_text())
        return cls(**{key: Path(value) if isinstance(value, str) else value for key, value in saved.items()})
