"""`report --prometheus` against a real Prometheus, whose past was loaded with promtool."""

import json
import shutil
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from memoryaware.cli.report.prometheus import reading
from report.objects import DAY, HOUR, cron_run, job, pod, profile
from report.series import STATE, life_of, line, state_of
from support.running import free_port
from testbed import prometheus

NOW = int(time.time()) // 60 * 60
NODE = {"kind": "Node", "metadata": {"name": "node-1"}, "status": {"allocatable": {"memory": "16Gi", "cpu": "4"}}}
NEXTFLOW = {"nextflow.io/processName": "ALIGN", "nextflow.io/sessionId": "s", "nextflow.io/taskName": "ALIGN_1"}


def nightly(name, day, ending="ok", **options):
    at = NOW - day * DAY - 4 * HOUR
    return pod(cron_run(name, at), ending, at=at, **options)


def changed(body, metadata=(), spec=(), status=(), container=()):
    body["status"]["containerStatuses"][0].update(container)
    for key, more in (("metadata", metadata), ("spec", spec), ("status", status)):
        body[key].update(more)
    return body


KILL = pod("j", "oom", at=NOW - DAY - 600)["status"]["containerStatuses"][0]["state"]
ROOMY = [nightly("roomy", day, limit_mi=8192) for day in range(20)]
STARVED = [nightly("starved", day, "oom") for day in range(3)]
GENERATED = [pod(f"import-{suffix}", at=NOW - day * DAY - 4 * HOUR) for day, suffix in enumerate(("x7k2p", "b4zq9"))]
OTHERS = [
    pod("quiet", "false", at=NOW - DAY),
    pod("buggy", "bug", at=NOW - DAY),
    changed(pod("restarted", at=NOW - DAY), spec={"restartPolicy": "OnFailure"}, container={"lastState": KILL}),
    changed(pod("step", "oom", at=NOW - DAY), {"labels": NEXTFLOW, "ownerReferences": []}),
    changed(pod("service", "oom", at=NOW - DAY), spec={"restartPolicy": "Always"}),
    pod("elsewhere", "oom", at=NOW - DAY, namespace="team-b"),
]


def past():
    for body in ROOMY:
        yield from life_of(body, 1000)
    for body in (*STARVED, *GENERATED, *OTHERS):
        yield from life_of(body, allowed_labels=NEXTFLOW)
    yield from life_of(pod("order-10000001", at=NOW - DAY))
    yield from life_of(pod("hasty", at=NOW - DAY), 100, is_end_seen=False)
    yield from life_of(changed(pod("pushed", "killed", at=NOW - DAY), status={"reason": "Evicted"}))
    # Nothing was scraped for half an hour in the middle.
    gap = range(NOW - DAY - 45 * 60, NOW - DAY - 15 * 60)
    yield from (
        each for each in life_of(pod("gap", at=NOW - DAY, seconds=2 * HOUR), 100) if int(each.split()[-1]) not in gap
    )
    for day, (ending, use) in enumerate((("ok", 700), ("bug", 100))):
        twin = {"name": "twin", "uid": f"uid-{day}"}
        yield from life_of(changed(pod("twins", ending, at=NOW - 3 * DAY + day * 2 * HOUR), twin), use)
    yield from life_of(pod("etl-manual", at=NOW - DAY))
    by_hand = changed(pod("x"), {"name": "etl-manual", "ownerReferences": [{"kind": "CronJob", "name": "etl"}]})
    yield from (line(*each, NOW - DAY - 600) for each in state_of(by_hand | {"kind": "Job"}))
    for scraper in ("a", "b"):
        for metric, labels, value in (*state_of(NODE), *state_of(OTHERS[4])):
            yield line(metric, STATE | labels | {"instance": scraper}, value, NOW - 60)
    for name, seconds, every in (("brief", 40, 60), ("once", 540, 600), ("often", 540, 60)):
        yield from life_of(pod(name, at=NOW - DAY, seconds=seconds, namespace="sampled"), 6, use_every=every)
    fetch = {"namespace": "sampled", "pod": pod("often", at=NOW - DAY)["metadata"]["name"], "container": "init"}
    yield line("container_memory_working_set_bytes", fetch, 3 << 30, NOW - DAY - 500)
    # Only the series that every installation has, and a namespace with no kubelet's series.
    few = ("kube_pod_owner", "kube_pod_container_resource", "kube_pod_container_status", "container_")
    bare = life_of(pod("bare", "oom", at=NOW - DAY, namespace="few"), 900)
    yield from (each for each in bare if each.startswith(few))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prometheus")
    prometheus.load(folder, past())
    return folder


@pytest.fixture(scope="module")
def url(folder):
    with prometheus.running(folder) as url:
        yield url


@pytest.fixture
def remembered(maj, url):
    def run(*flags, url=url, stdin=b""):
        result = maj("report", "--prometheus", url, "-o", "json", *flags, stdin=stdin)
        assert result.code == 0, result.err
        return {row["workload"]: row for row in json.loads(result.out)}

    return run


def part(row, *keys):
    return tuple(row[key] for key in keys)


def saved(*objects):
    """With an object of this moment, by which the report dates the file."""
    return json.dumps({"kind": "List", "items": [*objects, job("now", at=NOW)]})


def test_it_rebuilds_kills_requests_and_use_of_pods_that_are_gone(remembered, rows):
    found = remembered("-n", "team-a")
    (generated,) = (name for name in found if name.startswith("job/import-"))
    assert {name: part(row, "pods", "causes", "falseSuccesses") for name, row in found.items()} == {
        "cronjob/roomy": (20, {}, 0),
        "cronjob/starved": (3, {"OOMKilled": 3}, 0),
        "cronjob/etl": (1, {}, 0),
        "nextflow/ALIGN": (1, {"OOMKilled": 1}, 0),
        "job/quiet": (1, {"OOMKilled": 1}, 1),
        "job/restarted": (1, {"OOMKilled": 1}, 0),
        "job/buggy": (1, {"Failed": 1}, 0),
        "job/pushed": (1, {"Evicted": 1}, 0),
        "job/twins": (2, {"Failed": 1}, 0),
        "job/hasty": (1, {}, 0),
        "job/gap": (1, {}, 0),
        "job/order-10000001": (1, {}, 0),
        generated: (2, {}, 0),
    }
    roomy = found["cronjob/roomy"]
    assert part(roomy, "reserved", "used", "peaksFrom") == (160, pytest.approx(20 * 1000 / 1024), "prometheus")
    assert part(roomy, "written", "current", "suggested", "suggestedFor") == ("8Gi", "8Gi", "1056Mi", "request")
    assert roomy["couldSave"] == pytest.approx(20 * (8192 - 1056) / 1024)
    assert part(found["job/gap"], "reserved", "peaksFrom") == (2, "prometheus")
    assert found["job/twins"]["used"] == pytest.approx(800 / 1024)

    live, same = rows([*STARVED, *OTHERS[:5]]), ("pods", "causes", "reserved", "lost", "written", "suggested")
    for name in ("cronjob/starved", "nextflow/ALIGN", "job/quiet", "job/restarted"):
        assert part(found[name], *same) == part(live[name], *same)
    assert part(found["cronjob/starved"], "couldSave", "peaksFrom") == (None, None)


def test_one_sample_is_no_peak_and_an_init_containers_use_is_not_the_tasks(remembered):
    found = remembered("-n", "sampled", "--since", "2d")
    assert {name: row["peaksFrom"] for name, row in found.items()} == {
        "job/brief": None,
        "job/once": None,
        "job/often": "prometheus",
    }
    assert found["job/often"]["used"] < found["job/often"]["reserved"] / 100


def test_a_pod_counts_once_whether_it_is_in_prometheus_the_cluster_or_the_history(remembered, rows):
    lost = job("buggy", failed=1, reason="BackoffLimitExceeded", at=NOW - DAY)
    objects = saved(
        *ROOMY[:2], profile(ROOMY[2:9], now=NOW), STARVED[0], GENERATED[0], lost, pod("order-10000002", at=NOW)
    )
    found = remembered("-f", "-", "-n", "team-a", stdin=objects)
    assert part(found["cronjob/roomy"], "pods", "reserved", "suggested") == (20, 160, "1056Mi")
    assert found["cronjob/starved"]["causes"] == {"OOMKilled": 3}
    assert part(found["job/buggy"], "pods", "jobsWithoutEvidence") == (1, 0)
    (live_name,) = rows(GENERATED[:1])
    assert (found[live_name]["pods"], found["job/order-10000002"]["pods"]) == (2, 1)


def test_it_leads_with_the_saving_and_says_what_it_could_not_see(maj, url):
    out = maj("report", "--prometheus", url, "--since", "2d", "--by", "namespace").out
    assert "could save" in out.splitlines()[1] and "GiB a core, and they have 4.0" in out.splitlines()[2]
    _, worst, *others = (each.split()[0] for each in out.split("\n\n")[1].splitlines())
    assert (worst, sorted(others)) == ("team-a", ["few", "sampled", "team-b"])
    assert "did not see the end of 1 pod" in out and "Only Prometheus was read (no cluster" in out


def test_a_terminal_gets_a_progress_bar(maj, url, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    assert "Reading Prometheus" in maj("report", "--prometheus", url, "--since", "2d", "-o", "json").err


def test_without_the_series_for_times_a_pod_is_dated_by_its_samples(remembered):
    row = remembered("-n", "few", "--since", "2d")["job/bare"]
    assert part(row, "causes", "reserved", "suggested") == ({"OOMKilled": 1}, pytest.approx(1, abs=0.1), "2Gi")


def test_a_server_that_refuses_large_queries_gives_the_same_report(remembered, folder, tmp_path, maj, monkeypatch):
    flags, refusals = ("-n", "team-a", "--since", "2d"), []
    monkeypatch.setattr(reading.TooLargeError, "__init__", lambda self, text: refusals.append(text), raising=False)
    shutil.copytree(folder / "data", tmp_path / "data", ignore=shutil.ignore_patterns("lock", "wal"))
    with prometheus.running(tmp_path, "--query.max-samples=70") as strict:
        assert remembered(*flags, url=strict) == remembered(*flags)
    assert "too many samples" in refusals[0]
    with prometheus.running(tmp_path, "--query.max-samples=5") as stricter:
        assert "even for five minutes of data" in maj("report", "--prometheus", stricter, *flags).refusal


def test_missing_series_are_named(maj, url, tmp_path):
    assert "no container_memory_working_set_bytes" in maj("report", "--prometheus", url, "-n", "team-b").out
    assert 'no batch pod in namespace "empty"' in maj("report", "--prometheus", url, "-n", "empty").refusal
    with prometheus.running(tmp_path) as blank:
        assert "must scrape kube-state-metrics" in maj("report", "--prometheus", blank, "-A").refusal
    assert "does not serve /api/v1/query (404)" in maj("report", "--prometheus", f"{url}/wrong", "-A").refusal


@contextmanager
def answering(status, body=b"", **headers):
    """Yields its URL, and the path and headers of each request."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(f"{self.path}\n{self.headers}")
            self.send_response(status)
            for each in headers.items():
                self.send_header(*each)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", requests
        server.shutdown()


def test_prometheus_gets_the_given_header_and_never_the_kubeconfigs_token(maj, tmp_path):
    with answering(200, b'{"metadata": {}, "items": []}') as (cluster, to_cluster), answering(401) as (url, to_it):
        config = {
            "current-context": "c",
            "contexts": [{"name": "c", "context": {"cluster": "c", "user": "c"}}],
            "clusters": [{"name": "c", "cluster": {"server": cluster}}],
            "users": [{"name": "c", "user": {"token": "cluster-secret"}}],
        }
        (tmp_path / "config").write_text(json.dumps(config))
        flags = ("report", "--kubeconfig", tmp_path / "config", "--prometheus", url)
        assert "(401 Unauthorized): give --prometheus-header" in maj(*flags).refusal
        wrong = maj(*flags, "--prometheus-header", "Authorization: Bearer mine").refusal
    assert "check --prometheus-header" in wrong and "mine" not in wrong
    assert to_cluster and "Bearer mine" not in str(to_cluster)
    assert "cluster-secret" not in str(to_it)
    assert ["Authorization" in each for each in to_it] == [False, True] and "Bearer mine" in to_it[1]


def test_a_redirect_is_named_and_not_followed(maj):
    with answering(200) as (other, requests), answering(302, Location=f"{other}/login?state=1") as (url, _):
        assert f"redirects to {other}/login:" in maj("report", "-A", "--prometheus", url).refusal
    assert requests == []


@pytest.mark.parametrize(
    ("status", "body", "message"),
    [
        (200, b"<html>Grafana</html>", "does not serve /api/v1/query"),
        (500, b"\x1b[2Jbroken", "answered 500: broken"),
        (503, b"no healthy upstream", "answered 503: no healthy upstream"),
        (200, b'{"status": "success", "data": {"result": [{"metric": 1}]}}', "not in Prometheus' format"),
    ],
)
def test_another_kind_of_answer_is_named(maj, status, body, message):
    with answering(status, body) as (url, _):
        assert message in maj("report", "-A", "--prometheus", url).refusal


def test_a_server_that_is_down_is_named_without_its_password(maj):
    port = free_port()
    refusal = maj("report", "-A", "--prometheus", f"http://me:secret@127.0.0.1:{port}").refusal
    assert f"cannot reach Prometheus at http://127.0.0.1:{port}" in refusal and "secret" not in refusal


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--prometheus", "localhost:9090"], "--prometheus: give an address"),
        (["--prometheus", ""], "--prometheus: give an address"),
        (["--prometheus", "URL", "--prometheus-header", "Bearer secret"], "--prometheus-header: write it on one line"),
        (
            ["--prometheus", "URL", "--prometheus-header", "A: secret\nB: c"],
            "--prometheus-header: write it on one line",
        ),
        (["--prometheus", "URL", "-n", 'a"}'], "is not the name of a namespace"),
        (["--prometheus-header", "A: secret"], "needs --prometheus"),
    ],
)
def test_bad_flags_are_refused_before_anything_is_sent(maj, flags, message):
    with answering(200) as (url, requests):
        refusal = maj("report", *(each.replace("URL", url) for each in flags)).refusal
    assert message in refusal and "secret" not in refusal and requests == []
