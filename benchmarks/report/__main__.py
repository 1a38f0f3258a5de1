"""python -m report [ROW...]: the plugin as a process, on 5,000 workloads and 50,000 pods. WORKLOADS=n for fewer.

Each workload has ten pods, two of which failed, a Job, and an Event for each pod. In the rows with a history it also
has a full profile. The live rows read from a stand-in that serves ready pages, so an API server's own time is left out.
The row prometheus reads a real one, with the pods spread over 30 days beside 50 services. Loading it takes minutes.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import yaml

from memoryaware.policies.identity import profile_name
from report.objects import DAY, HOUR, NOW, event, job, pod, profile, uid_of
from report.series import life_of
from testbed import prometheus

WORKLOADS = int(os.environ.get("WORKLOADS", 5000))
# Where the objects come from, whether there are histories, and the output.
ROWS = {
    "live": ("live", False, "table"),
    "live-history": ("live", True, "json"),
    "json-file": ("json", False, "csv"),
    "json-file-history-html": ("json", True, "html"),
    "yaml-file": ("yaml", False, "json"),
    "prometheus": ("prometheus", False, "json"),
}


def _workloads():
    return ((f"work-{number:x}-step", f"team-{number % 50}") for number in range(WORKLOADS))


def pods():
    for name, namespace in _workloads():
        for number, ending in enumerate(("oom", "bug", *["ok"] * 8)):
            yield pod(name, ending, at=NOW - (10 - number) * HOUR, namespace=namespace)


@cache
def _full_profile():
    endings = ("oom", "bug", "ok", "ok", "ok")
    times = [(NOW - day * DAY + number, each) for day in range(30, 0, -1) for number, each in enumerate(endings)]
    return profile([pod(f"j{at}", ending, at=at, peak_mi=700) for at, ending in times], written_mi=1024)


def profiles():
    for name, namespace in _workloads():
        status = _full_profile()["status"]
        yield _full_profile() | {
            "metadata": {"name": profile_name(f"job/{name}"), "namespace": namespace},
            "status": status | {"activity": status["activity"] | {"workload": f"job/{name}"}},
        }


def lists(with_history):
    return {
        "pods": pods(),
        "jobs": (job(name, failed=2, namespace=namespace) for name, namespace in _workloads()),
        "events": (event(each, "Started", "Started container main") for each in pods()),
        "memoryprofiles": profiles() if with_history else iter(()),
    }


def write_file(path, form, with_history):
    items = (item for objects in lists(with_history).values() for item in objects)
    with path.open("w") as file:
        if form == "json":
            file.write('{"apiVersion": "v1", "items": [\n')
            file.writelines((",\n" if at else "") + json.dumps(item, indent=4) for at, item in enumerate(items))
            file.write('], "kind": "List"}')
        else:
            file.write("apiVersion: v1\nitems:\n")
            file.writelines(yaml.dump([item], Dumper=yaml.CSafeDumper) for item in items)
            file.write("kind: List\n")


def serve(folder, with_history):
    """Returns the server, and writes its kubeconfig."""
    for plural, objects in lists(with_history).items():
        for number, page in enumerate(iter(lambda rest=objects: list(islice(rest, 500)), [])):
            (folder / f"{plural}-{number}").write_text(
                json.dumps({"metadata": {"continue": str(number + 1)}, "items": page})
            )

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            page = folder / f"{url.path.rpartition('/')[2]}-{parse_qs(url.query).get('continue', ['0'])[0]}"
            body = page.read_bytes() if page.exists() and "Node" not in url.query else b'{"metadata":{},"items":[]}'
            self.send_response(200)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    config = {
        "current-context": "bench",
        "contexts": [{"name": "bench", "context": {"cluster": "bench", "user": "bench"}}],
        "clusters": [{"name": "bench", "cluster": {"server": f"http://127.0.0.1:{server.server_port}"}}],
        "users": [{"name": "bench", "user": {}}],
    }
    (folder / "kubeconfig").write_text(json.dumps(config))
    return server


def _day_of_series(day, now):
    """A thirtieth of the pods, each of 20 minutes."""
    start, endings = now - (30 - day) * DAY + HOUR, ("oom", "bug", *["ok"] * 8)
    for number, (name, namespace) in enumerate(_workloads()):
        if number % 3 == day % 3:
            at = start + HOUR + number * 21 * HOUR // WORKLOADS
            body = pod(name, endings[day // 3], at=at, seconds=1200, namespace=namespace)
            # Among so many pods, two of one Job would now and then get the same suffix.
            body["metadata"] |= {"name": f"{name}-{day:05}", "uid": uid_of(name, day)}
            yield from life_of(body, 300 + day)
    for number in range(50):
        service = pod(f"service-{number}", at=start + DAY - HOUR, seconds=DAY - 60)
        service["spec"]["restartPolicy"] = "Always"
        yield from life_of(service, 100, is_end_seen=False, state_every=600, use_every=300)


def measure(folder, source, with_history, output, stack):
    server = None
    if source == "live":
        server, flags = serve(folder, with_history), ["-A", "--kubeconfig", folder / "kubeconfig"]
    elif source == "prometheus":
        now = int(time.time())
        for day in range(30):
            prometheus.load(folder, _day_of_series(day, now))
        url = stack.enter_context(prometheus.running(folder))
        flags = ["-A", "--kubeconfig", folder / "none", "--prometheus", url]
    else:
        write_file(folder / "objects", source, with_history)
        flags = ["-f", folder / "objects"]
    command = [Path(sys.executable).parent / "kubectl-maj", "report", *flags, "-o", output]
    started = time.monotonic()
    with (folder / "report").open("w") as out:
        process = subprocess.Popen(command, stdout=out)
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.monotonic() - started
    if server:
        server.shutdown()
    printed = (folder / "report").read_text()
    if status or not all(f"job/{name}" in printed for name, _ in islice(_workloads(), 0, None, 97)):
        sys.exit("The report failed, or it lacks workloads.")
    if source == "prometheus" and sum(row["pods"] for row in json.loads(printed)) != 10 * WORKLOADS:
        sys.exit("The report has miscounted the pods.")
    memory = usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)
    return f"seconds: {seconds:.1f}; CPU seconds: {usage.ru_utime + usage.ru_stime:.1f}; MiB: {memory:.0f}"


for name in sys.argv[1:] or ROWS:
    if name not in ROWS:
        sys.exit(f"There is no benchmark {name!r}. There are: {', '.join(ROWS)}")
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        print(f"{name:26} {measure(Path(folder), *ROWS[name], stack)}", flush=True)
