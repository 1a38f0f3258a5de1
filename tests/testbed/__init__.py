"""A real Kubernetes cluster for the tests, the demo and the benchmarks. See docs/contributing.md#the-test-cluster.

- Tests share the `cluster` fixture, so work in a namespace of your own. A test that disturbs the whole cluster takes
  the `exclusive` mark, or calls `start`. The methods are in `cluster.py` and `embedded/handle.py`.
- Nodes cannot pull. `images.py` builds stand-ins for busybox:1.37, python:3.13-slim and eclipse-temurin:21-jre, and
  `ensure_image` loads them.
- There is no DNS and no kube-proxy, so pods reach no Service but the API server.
- The CA is like those of older real clusters, so Python 3.13's `ssl.create_default_context()` refuses it.
- Component logs are in `logs/`, beside the kubeconfig, until the cluster stops.
- `XDG_CACHE_HOME` moves the cache, but not into /run, /var/lib or /var/log.
"""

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
