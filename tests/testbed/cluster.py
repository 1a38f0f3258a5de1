"""What every test cluster offers, whichever way it runs."""

import os
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

from testbed import tools
from testbed.api import Api
from testbed.commands import run


class Cluster(ABC):
    """A running cluster. Leaving its `with` block stops it, if `start` made it and it is not detached."""

    embedded: bool

    def __init__(self, name: str, folder: Path, nodes: Sequence[str]) -> None:
        self.name = name
        self.folder = folder
        self._nodes = list(nodes)
        self.kubeconfig = folder / "kubeconfig"
        self.stops_on_exit = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.stops_on_exit:
            self.stop()

    @property
    def nodes(self) -> list[str]:
        return list(self._nodes)

    @cached_property
    def api(self) -> Api:
        return Api(self.kubeconfig)

    @property
    def program_folders(self) -> str:
        """What goes ahead of PATH: kubectl, helm and this Python's scripts."""
        return os.pathsep.join([str(self.folder / "bin"), str(Path(sys.executable).parent)])

    @property
    def env(self) -> dict[str, str]:
        # Clients prefer these to KUBECONFIG, and they would lead to the caller's own cluster.
        elsewhere = ("KUBERNETES_SERVICE_", "KUBERNETES_MASTER", "HELM_KUBE", "HELM_NAMESPACE")
        return {
            **{key: value for key, value in os.environ.items() if not key.startswith(elsewhere)},
            "KUBECONFIG": str(self.kubeconfig),
            "KUBECACHEDIR": str(self.folder / "kubectl-cache"),
            "PATH": self.program_folders + os.pathsep + os.environ.get("PATH", os.defpath),
        }

    def kubectl(self, *args: object, input: str | None = None, check: bool = True) -> subprocess.CompletedProcess[str]:
        return run(self.folder / "bin/kubectl", *args, input=input, check=check, env=self.env)

    def helm(self, *args: object, input: str | None = None, check: bool = True) -> subprocess.CompletedProcess[str]:
        return run(self.folder / "bin/helm", *args, input=input, check=check, env=self.env)

    def is_ready(self, node: str) -> bool:
        """Whether the node is Ready and rid of the taints that say otherwise."""
        for found in self.api.get("/api/v1/nodes", fieldSelector=f"metadata.name={node}")["items"]:
            conditions = {each["type"]: each["status"] for each in found["status"].get("conditions", [])}
            taints = {taint["key"].removeprefix("node.kubernetes.io/") for taint in found["spec"].get("taints", [])}
            return conditions.get("Ready") == "True" and not taints & {"not-ready", "unreachable"}
        return False

    @abstractmethod
    def inside(self, argv: Sequence[object]) -> list[str]:
        """Wrap a command so that it runs on the cluster's own network, with a KUBECONFIG that skips the relay."""

    @abstractmethod
    def load_image(self, tar: Path | str) -> None:
        """Import an image archive on every node."""

    @abstractmethod
    def ensure_image(self, name: str) -> None:
        """Make one of `testbed.images` available to pods."""

    @abstractmethod
    def stop(self) -> None:
        """End the cluster and remove all that it made. It may be called again."""


def link_clients(folder: Path, version: str) -> None:
    """Give a new cluster's folder the programs that `Cluster.env` puts on PATH."""
    (folder / "bin").mkdir()
    (folder / "bin/kubectl").symlink_to(tools.kubectl(version))
    (folder / "bin/helm").symlink_to(tools.path("helm"))
