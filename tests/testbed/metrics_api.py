"""A stand-in for metrics-server, which no package source here has. Its figures are the real kubelets'.

The API server passes metrics.k8s.io on to it, so discovery and RBAC are real. It lists a namespace's pods, and no more.
"""

import base64
import json
import re
import ssl
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from testbed.api import Api
from testbed.embedded.handle import EmbeddedCluster
from testbed.waiting import wait_for

GROUP_VERSION = "metrics.k8s.io/v1beta1"
_PORT = 4443
_API_SERVICE = "/apis/apiregistration.k8s.io/v1/apiservices"
_SERVICES = "/api/v1/namespaces/kube-system/services"
_ENDPOINTS = "/api/v1/namespaces/kube-system/endpoints"


@contextmanager
def serving(cluster: EmbeddedCluster) -> Iterator[Path]:
    """For the whole cluster, so the test must have it alone. Yields a file with the namespace of each list."""
    certificate, key, authority = cluster.certificate_for("metrics-server.kube-system.svc")
    asked, name, api = cluster.folder / "metrics-lists", "metrics-server", cluster.api
    asked.write_text("")
    command = [sys.executable, "-m", __name__, cluster.folder / "kubeconfig-inside", certificate, key, asked]
    with subprocess.Popen(cluster.inside(command), cwd=Path(__file__).parents[1]) as server:
        try:
            ports = [{"name": "https", "port": _PORT}]
            api.create(_SERVICES, {"metadata": {"name": name}, "spec": {"ports": ports}})
            subsets = [{"addresses": [{"ip": cluster.gateway}], "ports": ports}]
            api.create(_ENDPOINTS, {"metadata": {"name": name}, "subsets": subsets})
            spec = {
                **dict(zip(("group", "version"), GROUP_VERSION.split("/"), strict=True)),
                "service": {"namespace": "kube-system", "name": name, "port": _PORT},
                "caBundle": base64.b64encode(authority.read_bytes()).decode(),
                "groupPriorityMinimum": 100,
                "versionPriority": 100,
            }
            api.create(_API_SERVICE, {"metadata": {"name": "v1beta1.metrics.k8s.io"}, "spec": spec})
            path = f"{_API_SERVICE}/v1beta1.metrics.k8s.io"
            wait_for(lambda: "'Passed'" in str(api.get(path)["status"]), what="the metrics API")
            yield asked
        finally:
            # While it is registered and does not answer, no namespace can be deleted.
            cluster.kubectl("delete", "--ignore-not-found", "apiservice/v1beta1.metrics.k8s.io")
            cluster.kubectl("delete", "--ignore-not-found", "-n", "kube-system", f"service/{name}")
            server.kill()


def _pod_metrics(api: Api, namespace: str) -> list[dict[str, object]]:
    containers, times = defaultdict(list), {}
    for node in api.get("/api/v1/nodes")["items"]:
        text = api.get(f"/api/v1/nodes/{node['metadata']['name']}/proxy/metrics/resource")
        for sample in (each for family in text_string_to_metric_families(text) for each in family.samples):
            if sample.name == "container_memory_working_set_bytes" and sample.labels["namespace"] == namespace:
                usage = {"cpu": "0", "memory": f"{int(sample.value) >> 10}Ki"}
                containers[sample.labels["pod"]].append({"name": sample.labels["container"], "usage": usage})
                times[sample.labels["pod"]] = datetime.fromtimestamp(float(sample.timestamp), UTC)
    return [
        {
            "metadata": {"name": pod, "namespace": namespace},
            "timestamp": f"{times[pod]:%Y-%m-%dT%H:%M:%SZ}",
            "window": "15s",
            "containers": its,
        }
        for pod, its in containers.items()
    ]


def _serve(kubeconfig: str, certificate: str, key: str, asked: str) -> None:
    api = Api(Path(kubeconfig))

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            path, status, answer = self.path.partition("?")[0], 200, {}
            if path == f"/apis/{GROUP_VERSION}":
                pods = {"name": "pods", "singularName": "", "namespaced": True, "kind": "PodMetrics", "verbs": ["list"]}
                answer = {"kind": "APIResourceList", "groupVersion": GROUP_VERSION, "resources": [pods]}
            elif found := re.fullmatch(f"/apis/{GROUP_VERSION}/namespaces/([^/]+)/pods", path):
                with Path(asked).open("a") as file:
                    print(found[1], file=file)
                items = _pod_metrics(api, found[1])
                answer = {"kind": "PodMetricsList", "apiVersion": GROUP_VERSION, "metadata": {}, "items": items}
            else:
                status = 404
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

        def log_message(self, *_: object) -> None:
            pass

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    server = ThreadingHTTPServer((EmbeddedCluster.gateway, _PORT), Handler)
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    server.serve_forever()


if __name__ == "__main__":
    _serve(*sys.argv[1:])
