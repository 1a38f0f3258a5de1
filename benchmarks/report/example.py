"""A made-up month of a few workloads: `python -m report.example | kubectl maj report -f - -o html`.

These are the objects behind docs/report.png.
"""

import json
import random

from report.objects import DAY, HOUR, NOW, cron_run, job, pod, profile


def _month(name, namespace, written_mi, need, random, runs_a_day=1, bugs=0.0, requests=None):
    """A workload under a policy: a task that runs out is retried with twice as much, and later runs keep that."""
    pods, limit = [], written_mi
    for run in range(29 * runs_a_day):
        at = NOW - 29 * DAY + (run + 1) * DAY // runs_a_day - 5 * HOUR
        wanted, made_by = int(need(run / runs_a_day)), cron_run(name, at)
        while wanted > limit:
            pods.append(pod(made_by, "oom", at=at, seconds=2400, limit_mi=limit, namespace=namespace))
            at, limit = at + HOUR, 2 * limit
        ending = "bug" if random.random() < bugs else "ok"
        pods.append(pod(made_by, ending, at=at, seconds=3000, limit_mi=limit, peak_mi=wanted, namespace=namespace))
        if requests and run > 4:
            pods[-1]["spec"]["containers"][0]["resources"]["requests"]["memory"] = requests
    spec = {"mode": "Assist", "memory": {"max": "64Gi", "shrink": "Requests" if requests else "None"}}
    yield {"kind": "MemoryPolicy", "metadata": {"name": "default", "namespace": namespace}, "spec": spec}
    yield pods[-1]
    stored = profile(pods, written_mi=written_mi)
    stored["status"]["policy"] = {"policy": "default"}
    yield stored


def objects():
    chance = random.Random(3)
    yield {"kind": "Node", "metadata": {"name": "node-1"}, "status": {"allocatable": {"memory": "128Gi", "cpu": "32"}}}

    def around(size):
        return chance.gauss(size, size / 12)

    yield from _month("nightly-etl", "data", 2048, lambda day: around(1500 + 150 * day), chance, bugs=0.1)
    yield from _month("align-reads", "genomics", 8192, lambda day: around(7200 + 60 * day), chance, 2, bugs=0.15)
    yield from _month("render-tiles", "maps", 24576, lambda day: around(6000), chance, 3)
    yield from _month("build-index", "search", 32768, lambda day: around(5200), chance, 2, bugs=0.05, requests="5632Mi")
    # A namespace with no policy: only its pods tell.
    for day in range(9):
        at = NOW - day * DAY - 2 * HOUR
        for attempt in range(3 if day % 3 else 1):
            ending = "oom" if day % 3 else "ok"
            yield pod(cron_run("train-model", at), ending, at=at + attempt * 600, limit_mi=4096, namespace="research")
        yield pod(cron_run("export", at), "ok" if day % 4 else "false", at=at, limit_mi=512, namespace="research")
    yield job("backfill", failed=4, reason="BackoffLimitExceeded", at=NOW - 3 * DAY, namespace="research")


if __name__ == "__main__":
    print(json.dumps({"apiVersion": "v1", "kind": "List", "items": list(objects())}))
