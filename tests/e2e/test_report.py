"""kubectl maj report and the metrics by namespace, on real pods."""

import json
import subprocess
import uuid
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest
import yaml

from chart.rendering import MONITORING, only, render
from support.manifests import as_batch_job, container, job
from support.running import free_port
from support.spaces import Space
from testbed import tools, wait_for

API = "memoryaware.dev/v1alpha1"
# On cgroup v1 the shell outlives its child's kill, and exits with 0.
FALSE_SUCCESS = "hog 90; true"


def report(space, *flags):
    rows = json.loads(space.kubectl("maj", "report", "-o", "json", *flags).stdout)
    return {row["workload"]: row for row in rows if row["namespace"] == space.name}


def counts(rows):
    return {name: (row["pods"], row["causes"], row["rescued"]) for name, row in rows.items()}


def plain(script, name, **spec):
    return as_batch_job(job(script, name=name, **spec))


def kubeconfig_of_reader(space, folder, *resources):
    """For a user who may list only these, in this namespace."""
    space.kubectl("create", "serviceaccount", "reader")
    space.kubectl("create", "role", "reader", "--verb=list", f"--resource={','.join(resources)}")
    space.kubectl("create", "rolebinding", "reader", "--role=reader", f"--serviceaccount={space.name}:reader")
    config = yaml.safe_load(space.kubectl("config", "view", "--raw", "--minify").stdout)
    config["users"][0]["user"] = {"token": space.kubectl("create", "token", "reader").stdout.strip()}
    config["contexts"][0]["context"]["namespace"] = space.name
    (folder / "kubeconfig").write_text(yaml.safe_dump(config))
    return folder / "kubeconfig"


def test_with_no_operator_it_reads_what_is_still_there_and_what_the_user_may_read(cluster, tmp_path):
    space = Space(cluster, f"test-{uuid.uuid4().hex[:6]}")
    killed, lost = (space.run(plain("exec hog 90", name, backoffLimit=0), unique=False) for name in ("killed", "lost"))
    quiet = space.run(plain(FALSE_SUCCESS, "quiet"), unique=False)
    huge = space.run(plain(container("true", "900Gi"), "huge"), unique=False)
    killed.fail(), lost.fail(), quiet.finish()
    space.kubectl("delete", "pods", "--selector=job-name=lost")
    wait_for(lambda: huge.pods()[0]["status"].get("conditions"), what="the scheduler")

    rows = report(space)
    assert counts(rows) == {
        "job/quiet": (1, {"OOMKilled": 1}, 0),
        "job/killed": (1, {"OOMKilled": 1}, 0),
        "job/huge": (1, {"NoNodeFits": 1}, 0),
        "job/lost": (0, {}, 0),
    }
    assert rows["job/quiet"]["falseSuccesses"] == (quiet.pods()[0]["status"]["phase"] == "Succeeded")
    assert rows["job/lost"]["jobsWithoutEvidence"] == 1
    assert [rows["job/killed"][key] for key in ("written", "suggested", "used", "saved")] == [
        "32Mi",
        "64Mi",
        None,
        None,
    ]
    assert space.kubectl("maj", "report").stdout.endswith(f"kubectl maj enable -n {space.name} --max 1Gi\n")
    assert counts(report(space, "-A")) == counts(rows)
    (tmp_path / "saved").write_text(space.kubectl("get", "pods,jobs,events,nodes", "-o", "yaml").stdout)
    assert counts(report(space, "-f", tmp_path / "saved")) == counts(rows)

    reader = ("--kubeconfig", kubeconfig_of_reader(space, tmp_path, "pods"))
    limited = wait_for(lambda: space.kubectl("maj", "report", "-A", *reader, check=False).stdout, what="the role")
    assert "job/killed" in limited and "job/lost" not in limited
    assert "You may not list namespaces" in limited and f"You may not list Jobs in {space.name}" in limited
    denied = cluster.kubectl("maj", "report", "-n", "default", *reader, check=False)
    assert (denied.returncode, denied.stdout) == (2, "") and "no permission" in denied.stderr
    huge.delete()


def test_the_history_outlives_pods_and_jobs_and_counts_nothing_twice_after_a_restart(own_space):
    space = own_space()
    space.kubectl("maj", "enable", "--mode", "observe")
    jobs = [
        space.run(job("sleep 1; exec hog 45", name="named", memory={"profile": "learner"}), unique=False),
        space.run(job("exec hog 45", name="unnamed"), unique=False),
        space.run(plain("exec hog 90", "plain", backoffLimit=0), unique=False),
    ]
    for each in jobs:
        each.finish()
    expected = {
        "learner": (2, {"OOMKilled": 1}, 1),
        "job/unnamed": (2, {"OOMKilled": 1}, 1),
        "job/plain": (1, {"OOMKilled": 1}, 0),
    }

    def pods_on_record():
        profiles = space.api.get(space.path(API, "MemoryProfile"))["items"]
        return sum(day["pods"] for each in profiles for day in each["status"].get("activity", {}).get("days", ()))

    wait_for(lambda: pods_on_record() == 5, what="the histories")
    assert counts(report(space)) == expected
    assert space.operator.metric("memoryaware_namespace_pods_total", namespace=space.name, cause="OOMKilled") == 3
    hours = json.loads(space.kubectl("maj", "status", "named", "-o", "json").stdout)["gibHours"]

    # The new leader meets the old pods again, before this job's.
    space.operator.kill()
    space.operator.start()
    jobs.append(space.run(plain("true", "later"), unique=False))
    jobs[-1].succeed()
    wait_for(lambda: pods_on_record() >= 6, what="the next pod")
    for each in jobs:
        each.delete()
    wait_for(lambda: not space.pods(), what="the pods to go")
    space.kubectl("delete", "events", "--all")

    rows = report(space)
    assert counts(rows) == expected | {"job/later": (1, {}, 0)}
    learner = rows["learner"]
    assert "OOM-killed" in learner["lastFailures"][0]["message"]
    assert (learner["written"], learner["suggested"]) == ("32Mi", "64Mi")
    assert learner["saved"] < 0 < learner["lost"] < learner["reserved"]
    assert [learner[key] for key in ("reserved", "lost", "saved")] == [
        hours[key] for key in ("reserved", "lost", "saved")
    ]
    assert rows["job/plain"]["saved"] is None


@pytest.mark.slow
def test_a_real_prometheus_scrapes_the_operator_and_alerts_the_namespace(embedded, own_space, tmp_path):
    space, port, objects = own_space(), free_port(), render(MONITORING)
    (endpoint,) = only(objects, "ServiceMonitor")["spec"]["endpoints"]
    # What the Prometheus Operator makes of the ServiceMonitor.
    scrape = {
        "job_name": "memory-aware-jobs",
        "honor_labels": endpoint["honorLabels"],
        "static_configs": [{"targets": [f"127.0.0.1:{space.operator.port}"], "labels": {"namespace": "ops"}}],
    }
    often = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    (tmp_path / "rules").write_text(json.dumps(only(objects, "PrometheusRule")["spec"]))
    (tmp_path / "config").write_text(json.dumps({"global": often, "rule_files": ["rules"], "scrape_configs": [scrape]}))

    def query(expression):
        url = f"http://127.0.0.1:{port}/api/v1/query?{urlencode({'query': expression})}"
        try:
            with build_opener(ProxyHandler({})).open(url, timeout=30) as answer:
                return [each["metric"] for each in json.load(answer)["data"]["result"]]
        except OSError:
            return []

    flags = ["--config.file=config", "--storage.tsdb.path=data", f"--web.listen-address=127.0.0.1:{port}"]
    with subprocess.Popen([tools.path("prometheus"), *flags], cwd=tmp_path) as prometheus:
        try:
            (leader,) = wait_for(lambda: query("memoryaware_leader == 1"), what="the first scrape")
            assert leader["namespace"] == "ops"
            assert query('ALERTS{alertstate="firing"}') == []
            space.run(job(FALSE_SUCCESS, cap="32Mi")).fail()

            def alerts():
                return {each["alertname"] for each in query(f'ALERTS{{alertstate="firing",namespace="{space.name}"}}')}

            expected = {"MemoryAwareJobFailed", "MemoryAwareFalseSuccess", "MemoryAwareCapReached"}
            wait_for(lambda: alerts() == expected, what="the three alerts")
            (attempts,) = query('memoryaware_attempts_total{cause="OOMKilled"} == 1')
            assert attempts.keys() == {"__name__", "cause", "instance", "job", "namespace"}
        finally:
            prometheus.kill()
