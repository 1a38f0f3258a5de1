"""A real Kubernetes cluster for the tests, the demo and the benchmarks. See docs/test-cluster.md."""

from testbed import images, tools
from testbed.api import Api, ApiError
from testbed.backends import STOCK_CONTROLLER_QPS, attach, start
from testbed.cluster import Cluster
from testbed.errors import NotRunning, Unavailable
from testbed.images import BUSYBOX, JVM, PYTHON, TOOLBOX
from testbed.waiting import wait_for

__all__ = [
    "BUSYBOX",
    "JVM",
    "PYTHON",
    "STOCK_CONTROLLER_QPS",
    "TOOLBOX",
    "Api",
    "ApiError",
    "Cluster",
    "NotRunning",
    "Unavailable",
    "attach",
    "images",
    "start",
    "tools",
    "wait_for",
]
