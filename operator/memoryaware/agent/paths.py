"""How kubelets and runtimes name the cgroups of pods and containers, under the cgroupfs and systemd drivers."""

import re
from typing import NamedTuple

# A static pod's UID has no dashes. It is never ours, but it must be seen as somebody's.
_POD = re.compile(r"pod([0-9a-f-]{32,36})|(?:[\w.-]+-)?pod([0-9a-f_]{32,36})\.slice", re.ASCII)
_CONTAINER = re.compile(r"(?:cri-containerd-|crio-|docker-)?([0-9a-f]{64})(?:\.scope)?")


class Owner(NamedTuple):
    pod_uid: str
    container_id: str
    pod_depth: int
    """How many parts of the path lead to the pod's cgroup, its own included."""


def pod_uid(folder: str) -> str | None:
    match = _POD.fullmatch(folder)
    return (match[1] or match[2].replace("_", "-")) if match else None


def container_id(folder: str) -> str | None:
    match = _CONTAINER.fullmatch(folder)
    return match[1] if match else None


def parts_of(path: str) -> list[str]:
    return [part for part in path.split("/") if part]


def owner_of(parts: list[str]) -> Owner | None:
    """Only the outermost pod counts: a container that may make cgroups can name them after anyone."""
    for depth, part in enumerate(parts[:-1], 1):
        if uid := pod_uid(part):
            container = container_id(parts[depth])
            return Owner(uid, container, depth) if container else None
    return None
