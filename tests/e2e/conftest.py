"""An operator for each test worker, confined to that worker's namespace."""

import uuid
from contextlib import ExitStack

import pytest

import testbed
from support.running import Operator, install_crds
from support.spaces import Space
from testbed import cache


def _new_space(cluster):
    return Space(cluster, f"test-{uuid.uuid4().hex[:6]}")


@pytest.fixture(scope="session")
def crds(cluster):
    with cache.locked(f"{cluster.name}-crds"):
        install_crds(cluster)


@pytest.fixture(scope="session")
def shared_space(cluster, crds, tmp_path_factory):
    space = _new_space(cluster)
    log = tmp_path_factory.mktemp("operator") / "log"
    with Operator(cluster, log, f"--namespace={space.name}", "--autoscaler-wait=3") as space.operator:
        yield space


@pytest.fixture
def space(shared_space):
    """A namespace with a running operator. Other tests use it before and after this one."""
    crashes = len(shared_space.operator.crashes())
    yield shared_space
    shared_space.tidy()
    assert shared_space.operator.crashes()[crashes:] == []


@pytest.fixture
def own_space(cluster, crds, tmp_path):
    """Makes a namespace for this test alone, with its own operator, which takes these flags."""
    with ExitStack() as stack:

        def make(*flags, kubeconfig=None):
            space = _new_space(cluster)
            log = tmp_path / f"{space.name}.log"
            space.operator = Operator(cluster, log, f"--namespace={space.name}", *flags, kubeconfig=kubeconfig)
            stack.enter_context(space.operator)
            stack.callback(_close, space)
            return space

        yield make


@pytest.fixture
def own_cluster(embedded, tmp_path):
    """Makes a whole cluster for a test that starves or cuts off nodes, and returns a namespace with an operator."""
    with ExitStack() as stack:

        def make(*flags, **options):
            cluster = stack.enter_context(testbed.start(f"own-{uuid.uuid4().hex[:6]}", **options))
            install_crds(cluster)
            space = _new_space(cluster)
            space.operator = stack.enter_context(Operator(cluster, tmp_path / "operator.log", *flags))
            stack.callback(_check_log, space)
            return space

        yield make


def _check_log(space):
    assert space.operator.crashes() == []


def _close(space):
    """The operator outlives its jobs' pods, so that none is left on a finalizer."""
    space.tidy()
    space.api.delete(space.path("memoryaware.dev/v1alpha1", "MemoryAwareJob"))
    _check_log(space)
    if space.operator.process.poll() is None:
        space.wait_until_released()


@pytest.fixture(autouse=True)
def _new_enough(request):
    if mark := request.node.get_closest_marker("kubernetes"):
        version = request.getfixturevalue("cluster").api.get("/version")
        if int(version["gitVersion"].split(".")[1]) < mark.args[0]:
            pytest.skip(f"needs Kubernetes 1.{mark.args[0]}")
