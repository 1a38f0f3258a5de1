"""A cluster with the chart installed, and for each test a namespace on which `kubectl maj enable` was run."""

import json
import shutil
import subprocess
import uuid
from pathlib import Path

import pytest
import yaml

import testbed
from engines.environments import environment
from memoryaware.api.quantity import parse_bytes
from support.release import installed
from support.spaces import Space

WORKFLOWS = Path(__file__).with_name("workflows")


class Engine:
    """Runs an engine's leader on the cluster's network, which has no route out. `folder` can be mounted by pods."""

    def __init__(self, name, space, folder):
        self.name, self.space, self.folder = name, space, folder
        self.prefix = environment(name)
        config = yaml.safe_load((space.cluster.folder / "kubeconfig-inside").read_text())
        config["contexts"][0]["context"]["namespace"] = space.name
        (folder / "kubeconfig").write_text(yaml.safe_dump(config))
        self.env = {
            "PATH": f"{self.prefix}/bin:/usr/bin:/bin",
            "HOME": folder,
            "KUBECONFIG": folder / "kubeconfig",
            "NAMESPACE": space.name,
            "DO_NOT_TRACK": "1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def workflow(self, name):
        return shutil.copy(WORKFLOWS / name, self.folder)

    def run(self, *argv):
        """Run a command to its successful end. Returns the memory limit of each pod that it made, in order."""
        pods = self.space.path("v1", "Pod")
        since = self.space.api.get(pods)["metadata"]["resourceVersion"]
        # Engines delete their pods, so a watch has to see them.
        watch = [self.space.cluster.folder / "bin/kubectl", "get", f"--raw={pods}?watch=1&resourceVersion={since}"]
        seen = self.space.cluster.folder / f"{self.space.name}.watch"
        with seen.open("w") as output, subprocess.Popen(watch, stdout=output, env=self.space.cluster.env) as watcher:
            try:
                variables = [f"{key}={value}" for key, value in self.env.items()]
                command = self.space.cluster.inside(["env", "-i", *variables, *argv])
                done = subprocess.run(command, cwd=self.folder, stdin=subprocess.DEVNULL)  # pytest keeps its output
            finally:
                watcher.terminate()
        events = [json.loads(line) for line in seen.read_text().splitlines(keepends=True) if line.endswith("\n")]
        made = (each["object"]["spec"]["containers"][0] for each in events if each["type"] == "ADDED")
        limits = [parse_bytes(each["resources"]["limits"]["memory"]) for each in made]
        assert done.returncode == 0, f"{self.name} failed, after pods with these limits: {limits}"
        return limits


@pytest.fixture(scope="session")
def engine_release():
    try:
        cluster = testbed.start(f"engines-{uuid.uuid4().hex[:8]}", nodes=[6144])
    except testbed.Unavailable as error:
        pytest.skip(str(error))
    with cluster:
        if not cluster.embedded:
            pytest.skip("needs the embedded cluster, whose pods can share folders with the engines' leaders")
        with installed(cluster, "memory-aware-jobs", {"crds": {"enabled": True}}) as release:
            yield release


@pytest.fixture(scope="session")
def engine_cluster(engine_release):
    return engine_release.cluster


@pytest.fixture
def engine(engine_cluster, tmp_path):
    def set_up(name, namespace=None):
        space = Space(engine_cluster, namespace or name)
        space.kubectl("maj", "enable", "--max=4Gi", "--request-timeout=60s")
        return Engine(name, space, tmp_path)

    return set_up
