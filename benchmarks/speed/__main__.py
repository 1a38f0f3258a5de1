"""make bench [ONLY="name ..."] [RUNS=n]: each measurement on a fresh control plane."""

import json
import os
import statistics
import subprocess
import sys
from typing import NamedTuple

import testbed
from support.running import install_crds

LIFTED = 10_000
OUR_DEFAULT = 200


class Row(NamedTuple):
    measure: str
    job_qps: int | None
    """None where the Job controller has no part."""
    our_qps: int
    runs: int = 1


ROWS = {
    "1000-tasks": Row("tasks_1000", LIFTED, LIFTED, runs=3),
    "1000-tasks-50-at-once": Row("tasks_1000_narrow", LIFTED, LIFTED),
    "1000-tasks-default-rates": Row("tasks_1000", testbed.STOCK_CONTROLLER_QPS, OUR_DEFAULT),
    "10000-tasks": Row("tasks_10000", LIFTED, LIFTED),
    "1000-jobs": Row("jobs_1000", LIFTED, LIFTED, runs=3),
    "replacement": Row("replacement", LIFTED, OUR_DEFAULT),
    "replacement-beside-10000": Row("replacement_beside_10000", None, OUR_DEFAULT),
    "no-node-fits": Row("no_node_fits", None, OUR_DEFAULT),
    "10000-live": Row("live_10000", None, LIFTED),
    "50000-attempts": Row("attempts_50000", None, LIFTED),
    "10000-foreign": Row("foreign_10000", None, OUR_DEFAULT),
}


def measure(row, who):
    qps = row.our_qps if who == "ours" else row.job_qps
    with testbed.start(f"bench-{os.getpid()}", nodes=(), controller_qps=qps) as cluster:
        install_crds(cluster)
        command = cluster.inside([sys.executable, "-m", "speed.measures", row.measure, who, qps])
        return json.loads(subprocess.run(command, env=cluster.env, stdout=subprocess.PIPE, check=True).stdout)


def describe(runs):
    parts = []
    for figure in runs[0]:
        values = [run[figure] for run in runs]
        spread = f" ({min(values):.2f} to {max(values):.2f})" if len(values) > 1 else ""
        parts.append(f"{figure}: {statistics.median(values):.2f}{spread}")
    return "; ".join(parts)


def main(chosen):
    """A name may end in :ours or :job."""
    for choice in chosen or ROWS:
        name, _, only = choice.partition(":")
        if name not in ROWS:
            sys.exit(f"There is no benchmark {name!r}. There are: {', '.join(ROWS)}")
        row = ROWS[name]
        runs = {who: [] for who in (("job", "ours") if row.job_qps else ("ours",)) if only in ("", who)}
        # In turns, so that a change in the machine's load falls on both.
        for _ in range(int(os.environ.get("RUNS", row.runs))):
            for who, results in runs.items():
                results.append(measure(row, who))
        for who, results in runs.items():
            print(f"{name:26} {who:4}  {describe(results)}", flush=True)


main(sys.argv[1:])
