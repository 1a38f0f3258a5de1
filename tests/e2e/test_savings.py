"""From a real Prometheus to a patch that is applied, with no operator. Only kube-state-metrics is a stand-in."""

import json
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
import yaml

from memoryaware.api.quantity import MI, parse_bytes
from report.series import line, state_of
from support.manifests import container
from support.policies import cron_job, run_now
from support.spaces import Space
from testbed import prometheus, wait_for
from testbed.images import JVM

STEADY = "hog 40 600 & until [ -e /tmp/go ]; do sleep 0.2; done"


@contextmanager
def state_metrics(space):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            lists = {"Pod": space.path("v1", "Pod"), "Job": space.path("batch/v1", "Job"), "Node": "/api/v1/nodes"}
            objects = [each | {"kind": kind} for kind, path in lists.items() for each in space.api.get(path)["items"]]
            self.send_response(200)
            self.send_header("Content-Type", "text/plain; version=0.0.4")
            self.end_headers()
            self.wfile.write("".join(line(*series) for each in objects for series in state_of(each)).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def scrapes(cluster, state):
    """Each kubelet is scraped twice, as where two ServiceMonitors select it.

    Here cAdvisor does not find containerd, and so names no container. /metrics/resource has the same series with names.
    """
    pki = cluster.folder / "pki"
    tls = {"ca_file": f"{pki}/ca.crt", "cert_file": f"{pki}/admin.crt", "key_file": f"{pki}/admin.key"}
    kubelets = [
        {
            "targets": [urlsplit(cluster.api.server).netloc],
            "labels": {
                "node": node,
                "__metrics_path__": f"/api/v1/nodes/{node}/proxy/metrics/{path}",
                "metrics_path": path,
            },
        }
        for node in cluster.nodes
        for path in ("cadvisor", "resource")
    ]
    jobs = [{"job_name": name, "scheme": "https", "tls_config": tls, "static_configs": kubelets} for name in "ab"]
    jobs.append({"job_name": "kube-state-metrics", "static_configs": [{"targets": [state]}]})
    return {"global": {"scrape_interval": "5s"}, "scrape_configs": jobs}


def memory_of(pod):
    resources = pod["spec"]["containers"][0]["resources"]
    return tuple(parse_bytes(resources[key]["memory"]) // MI for key in ("requests", "limits"))


def apply_suggestion(space, name, folder, *flags):
    suggested = space.kubectl("maj", "suggest", f"cronjob/{name}", *flags)
    (folder / "patch.yaml").write_text(suggested.stdout)
    space.kubectl("patch", "cronjob", name, "--patch-file", folder / "patch.yaml")
    return suggested


@pytest.mark.slow
def test_prometheus_remembers_pods_that_are_gone_and_its_suggestions_work(embedded, tmp_path):
    space = Space(embedded, f"test-{uuid.uuid4().hex[:6]}")
    with state_metrics(space) as state, prometheus.running(tmp_path, config=scrapes(embedded, state)) as url:

        def seen(expression, count):
            wait_for(lambda: len(prometheus.query(url, expression)) >= count, what=expression)

        def report(*flags):
            rows = json.loads(space.kubectl("maj", "report", "-o", "json", *flags).stdout)
            return {row["workload"]: row for row in rows}

        space.create(cron_job("roomy", STEADY, "400Mi"))
        space.create(cron_job("starved", "exec hog 45", backoffLimit=0))
        roomy, starved = run_now(space, "roomy"), run_now(space, "starved")
        (pod,) = roomy.running_pods()
        seen("up == 1", 4 * len(embedded.nodes) + 1)
        use = f'container_memory_working_set_bytes{{pod="{pod["metadata"]["name"]}",container="main"}}'
        seen(f"{use} > {40 * MI} and count_over_time({use}[5m]) > 1", 2)
        space.let_go(pod)
        roomy.succeed(), starved.fail()
        seen('kube_pod_status_phase{phase=~"Succeeded|Failed"} > 0', 2)
        live = report()
        space.kubectl("delete", "jobs", "--all", "--cascade=foreground")
        assert report() == {}

        past, same = report("--prometheus", url), ("pods", "causes", "reserved", "written")
        assert {name: [row[key] for key in same] for name, row in past.items()} == {
            name: [row[key] for key in same] for name, row in live.items()
        }
        assert past["cronjob/starved"]["causes"] == {"OOMKilled": 1}
        assert past["cronjob/roomy"]["couldSave"] > 0 and past["cronjob/roomy"]["peaksFrom"] == "prometheus"

        for name in ("roomy", "starved"):
            apply_suggestion(space, name, tmp_path, "--prometheus", url)
    roomy, starved = run_now(space, "roomy"), run_now(space, "starved")
    request, limit = memory_of(roomy.running_pods()[0])
    assert 72 <= request <= 128 and limit == 400
    starved.succeed()
    space.tidy()


def test_a_suggestion_changes_nothing_until_it_is_applied_by_kubectl_or_kustomize(cluster, tmp_path):
    space = Space(cluster, f"test-{uuid.uuid4().hex[:6]}")
    written = cron_job("starved", "exec hog 45", backoffLimit=0)
    made = space.create(written)
    assert "nothing to go by" in space.kubectl("maj", "suggest", "cronjob/starved", check=False).stderr
    run_now(space, "starved").fail()

    assert "64Mi instead of 32Mi" in apply_suggestion(space, "starved", tmp_path).stderr
    patched = space.api.get(space.path("batch/v1", "CronJob", "starved"))
    assert patched["metadata"]["generation"] == made["metadata"]["generation"] + 1
    (tmp_path / "cron.yaml").write_text(json.dumps(written))
    (tmp_path / "kustomization.yaml").write_text("resources: [cron.yaml]\npatches: [{path: patch.yaml}]\n")
    built = yaml.safe_load(cluster.kubectl("kustomize", tmp_path).stdout)
    for each in (patched, built):
        template = each["spec"]["jobTemplate"]["spec"]["template"]
        assert memory_of(template) == (64, 64) and "hog 45" in str(template)

    assert "changed after its last run" in apply_suggestion(space, "starved", tmp_path).stderr
    run_now(space, "starved").succeed()
    space.tidy()


@pytest.mark.slow
def test_a_patch_grows_the_heap_and_dev_shm_that_an_observing_operator_saw_full(own_space, tmp_path):
    space = own_space()
    space.cluster.ensure_image(JVM)
    space.kubectl("maj", "enable", "--mode", "observe")
    program = "class Main { public static void main(String[] a) { System.out.println(new byte[170 << 20].length); } }"
    java = f"echo '{program}' > /tmp/Main.java; exec java -XX:TieredStopAtLevel=1 -Xmx150m /tmp/Main.java"
    heap = cron_job("heap", backoffLimit=0)
    heap["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"] = [container(java, "200Mi", image=JVM)]
    space.create(heap)
    space.create(cron_job("shm", "dd if=/dev/zero of=/dev/shm/x bs=1M count=99", "256Mi", backoffLimit=0))
    for each in [run_now(space, name) for name in ("heap", "shm")]:
        each.fail()
    profiles = space.path("memoryaware.dev/v1alpha1", "MemoryProfile")
    wait_for(lambda: len(space.api.get(profiles)["items"]) == 2, what="both failures to be on record")

    assert "JVM heap" in apply_suggestion(space, "heap", tmp_path).stderr
    assert "/dev/shm" in apply_suggestion(space, "shm", tmp_path).stderr
    for each in [run_now(space, name) for name in ("heap", "shm")]:
        each.succeed()
