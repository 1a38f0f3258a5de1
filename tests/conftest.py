"""One real cluster for the whole run, shared by pytest-xdist's workers, and repeatable property tests."""

import os
import platform
import uuid
from collections.abc import Generator
from contextlib import ExitStack, nullcontext, suppress
from typing import Any

import pytest
from hypothesis import settings

import testbed
from testbed import cache

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# The cluster's name and the process that it ends with: the run's first, whichever worker starts the cluster.
RUN = pytest.StashKey[tuple[str, int]]()


def pytest_configure(config: pytest.Config) -> None:
    inherited = getattr(config, "workerinput", {}).get("testbed")
    config.stash[RUN] = inherited or (f"pytest-{uuid.uuid4().hex[:8]}", os.getpid())


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    node.workerinput["testbed"] = node.config.stash[RUN]


def pytest_unconfigure(config: pytest.Config) -> None:
    name, owner = config.stash.get(RUN, ("", 0))
    if owner == os.getpid():
        with suppress(testbed.NotRunning):
            testbed.attach(name).stop()
        for lock in cache.root().glob(f"locks/{name}-*"):
            lock.unlink()


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        if "cluster" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.cluster)
    # Last, so that the workers do not stand still for each of them in turn.
    items.sort(key=lambda item: bool(item.get_closest_marker("exclusive")))


@pytest.hookimpl(wrapper=True, tryfirst=True)  # outside the test's timeout, which waiting must not use up
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    """Tests share the cluster, but one marked `exclusive` has it alone."""
    with ExitStack() as turn:
        if item.get_closest_marker("cluster"):
            name = os.environ.get("MAJ_TEST_CLUSTER") or item.config.stash[RUN][0]
            # An exclusive test holds the queue while it waits, so that others cannot keep overtaking it.
            with cache.locked(f"{name}-queue"):
                turn.enter_context(cache.locked(f"{name}-turn", shared=not item.get_closest_marker("exclusive")))
        return (yield)


@pytest.fixture(scope="session")
def cluster(pytestconfig: pytest.Config) -> testbed.Cluster:
    if running := os.environ.get("MAJ_TEST_CLUSTER"):
        return testbed.attach(running)
    name, owner = pytestconfig.stash[RUN]
    capture = pytestconfig.pluginmanager.get_plugin("capturemanager")
    showing_progress = capture.global_and_fixture_disabled() if capture else nullcontext()
    with cache.locked("pytest"), showing_progress:
        with suppress(testbed.NotRunning):
            return testbed.attach(name)
        try:
            return testbed.start(name, owner=owner)
        except testbed.Unavailable as error:
            reason = str(error)
    if os.environ.get("CI") == "true" and (platform.system(), platform.machine()) == ("Linux", "x86_64"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def embedded(cluster: testbed.Cluster) -> testbed.Cluster:
    """The cluster, for tests that reach into its insides."""
    if not cluster.embedded:
        pytest.skip("needs the embedded cluster, and this run is on kind")
    return cluster
