"""The choice between the embedded cluster and kind."""

import os
import re
from collections.abc import Sequence

from testbed import kind
from testbed.cluster import Cluster
from testbed.embedded import launch
from testbed.errors import NotRunning, Unavailable
from testbed.tools import KUBERNETES_VERSION

STOCK_CONTROLLER_QPS = 20  # what the controller manager, and so the Job controller, has when nobody sets it

_BACKENDS = {"embedded": launch, "kind": kind}


def start(
    name: str = "test",
    version: str | None = None,
    nodes: Sequence[int] = (1536, 3072),
    controller_qps: int = 200,
    detach: bool = False,
    *,
    owner: int | None = None,
) -> Cluster:
    """Start a cluster with one node for each size, in MiB, and wait until it can run pods.

    It ends with the process `owner`, by default this one, unless it is detached.
    Without a `version`, it runs the one in MAJ_TEST_KUBERNETES, or else the testbed's own.
    """
    _check_name(name)
    version = version or os.environ.get("MAJ_TEST_KUBERNETES") or KUBERNETES_VERSION
    forced = os.environ.get("MAJ_TEST_BACKEND")
    if forced and forced not in _BACKENDS:
        raise ValueError(f"MAJ_TEST_BACKEND is {forced!r}; it can be {' or '.join(_BACKENDS)}")
    obstacles = []
    for label in [forced] if forced else _BACKENDS:
        if obstacle := _BACKENDS[label].obstacle():
            obstacles.append(obstacle)
            continue
        ends_with = None if detach else owner or os.getpid()
        cluster = _BACKENDS[label].start(name, version, nodes, controller_qps, ends_with)
        cluster.stops_on_exit = not detach
        return cluster
    raise Unavailable("no cluster can start here: " + ", and ".join(obstacles))


def attach(name: str) -> Cluster:
    """The running cluster of that name, whoever started it."""
    _check_name(name)
    for backend in _BACKENDS.values():
        if cluster := backend.find(name):
            return cluster
    raise NotRunning(f"no cluster named {name!r} is running")


def _check_name(name: str) -> None:
    if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,39}", name):
        raise ValueError(f"a cluster's name is 1 to 40 lower-case letters, digits and dashes, not {name!r}")
