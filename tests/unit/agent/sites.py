"""The chart installed with its agent, for one namespace, and a node to run jobs on."""

import json
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import testbed
from memoryaware.api import names
from support import manifests
from support.image import IMAGE
from support.release import Release, installed, load_image
from support.spaces import Job, Space
from testbed import wait_for

HOSTNAME = "kubernetes.io/hostname"
ON_SIGNAL = "until [ -e /tmp/go ]; do sleep 0.2; done"
_WORKLOAD = Path(__file__).with_name("workload.py").read_text()


@dataclass
class Site:
    space: Space
    release: Release
    node: str
    brake: bool

    def run(self, *containers, pod=None, **options) -> Job:
        pod = {"nodeSelector": {HOSTNAME: self.node}, **(pod or {})}
        return self.space.run(manifests.job(*containers, pod=pod, **options))

    def agent(self) -> dict:
        return next(pod for pod in self.release.pods("agent") if pod["spec"]["nodeName"] == self.node)

    def exec(self, pod: dict, *argv: str, check: bool = True) -> str:
        where = f"--namespace={self.space.name}", pod["metadata"]["name"]
        return self.space.cluster.kubectl("exec", *where, "--", *argv, check=check).stdout


def workload(*arguments: object, limit: str) -> dict:
    """A container that runs one of workload.py's programs. Our own image has Python, and is on every node."""
    return manifests.container("", limit, image=IMAGE, command=["python", "-c", _WORKLOAD, *map(str, arguments)])


def story(status: dict) -> str:
    return " ".join(status.get("summary", ()))


def report_on(pod: dict) -> dict:
    return json.loads(pod["metadata"].get("annotations", {}).get(names.REPORT_ANNOTATION, "{}"))


@contextmanager
def site_on(cluster: testbed.Cluster, node: str, brake: bool = False) -> Iterator[Site]:
    space = Space(cluster, f"agent-{uuid.uuid4().hex[:6]}")
    values = {
        "namespaces": [space.name],
        "replicas": 1,
        "nodeSelector": {HOSTNAME: next(each for each in cluster.nodes if each != "v2node")},
        "resources": {"requests": {"memory": "128Mi"}},
        "uninstall": {"releasePods": False},
        "agent": {"enabled": True, "brake": brake, "nodeSelector": {HOSTNAME: node}},
    }
    with installed(cluster, space.name, values) as release:
        site = Site(space, release, node, brake)
        try:
            wait_for(lambda: is_ready(release), 300, "the agent to be ready")
            yield site
            assert "Traceback" not in release.logs() + release.logs("agent")
        finally:
            print(release.logs("agent"), file=sys.stderr)
            space.tidy()
            space.wait_until_released()
    cluster.api.delete(f"/api/v1/namespaces/{space.name}")


def is_ready(release: Release) -> bool:
    statuses = [each for pod in release.pods("agent") for each in pod["status"].get("containerStatuses", ())]
    return bool(statuses) and all(each["ready"] for each in statuses)


@contextmanager
def own_cluster(v2: bool = False, nodes=(1536,), version: str | None = None) -> Iterator[testbed.Cluster]:
    with testbed.start(f"agent-{uuid.uuid4().hex[:6]}", version, nodes) as cluster:
        if v2:
            # First, since an image is quickly put on that node's disk, but slow to load once it runs.
            load_image(cluster)
            cluster.add_v2_node(2048)
        yield cluster


@contextmanager
def own_site(v2: bool = False, brake: bool = False, nodes=(1536,), version: str | None = None) -> Iterator[Site]:
    """On a cluster of its own. The operator runs on the first node, and jobs on the last."""
    with own_cluster(v2, nodes, version) as cluster, site_on(cluster, cluster.nodes[-1], brake) as site:
        yield site
