"""make bench [ONLY="name ..."] [RUNS=n] [OTHER=checkout]: each measurement on a fresh control plane.

With OTHER, the operator and the CRDs of that checkout are measured too, in turns with ours.
"""

import json
import os
import statistics
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import testbed
from support.running import ROOT, install_crds

LIFTED = 10_000
OUR_DEFAULT = 200


class Row(NamedTuple):
    measure: str
    job_qps: int | None
    """None where the Job controller has no part."""
    our_qps: int
    runs: int = 1
    with_other: bool = True
    """False where only memory is measured, or the first release lacks the feature."""


ROWS = {
    "1000-tasks": Row("tasks_1000", LIFTED, LIFTED, runs=3),
    "1000-tasks-50-at-once": Row("tasks_1000_narrow", LIFTED, LIFTED),
    "1000-tasks-default-rates": Row("tasks_1000", testbed.STOCK_CONTROLLER_QPS, OUR_DEFAULT),
    "10000-tasks": Row("tasks_10000", LIFTED, LIFTED),
    "10000-named-tasks": Row("named_10000", None, LIFTED, with_other=False),
    "1000-jobs": Row("jobs_1000", LIFTED, LIFTED, runs=3),
    "first-pod": Row("first_pod", LIFTED, OUR_DEFAULT, runs=3),
    "replacement": Row("replacement", LIFTED, OUR_DEFAULT),
    "replacement-beside-10000": Row("replacement_beside_10000", None, OUR_DEFAULT),
    "replacement-beside-large-ledger": Row(
        "speed.large_ledger:beside_large_ledger", None, OUR_DEFAULT, with_other=False
    ),
    "no-node-fits": Row("no_node_fits", None, OUR_DEFAULT),
    "10000-live": Row("live_10000", None, LIFTED),
    "50000-attempts": Row("attempts_50000", None, LIFTED, with_other=False),
    "10000-foreign": Row("foreign_10000", None, OUR_DEFAULT, with_other=False),
    "1mb-templates": Row("large_templates", None, OUR_DEFAULT, with_other=False),
    "10000-finished": Row("finished_10000", None, LIFTED, with_other=False),
    "admission": Row("speed.policies:admission", None, OUR_DEFAULT, with_other=False),
    "admission-beside-10000": Row("speed.policies:admission_beside_10000", None, OUR_DEFAULT, with_other=False),
    "10000-observed": Row("speed.policies:observed_10000", None, OUR_DEFAULT, with_other=False),
    "5000-killed": Row("speed.whole_cluster:killed_5000", None, LIFTED, with_other=False),
    "1000-policies": Row("speed.whole_cluster:idle_policies", None, OUR_DEFAULT, with_other=False),
    "1000-namespaces": Row("speed.whole_cluster:namespaces_1000", None, OUR_DEFAULT, with_other=False),
}


def measure(row, who):
    qps = row.job_qps if who == "job" else row.our_qps
    checkout = Path(os.environ["OTHER"]).resolve() if who == "other" else ROOT
    with testbed.start(f"bench-{os.getpid()}", nodes=(), controller_qps=qps) as cluster:
        install_crds(cluster, checkout)
        command = cluster.inside([sys.executable, "-m", "speed.measures", row.measure, who, qps, checkout])
        return json.loads(subprocess.run(command, env=cluster.env, stdout=subprocess.PIPE, check=True).stdout)


def describe(runs):
    parts = []
    for figure in runs[0]:
        values = [run[figure] for run in runs]
        spread = f" ({min(values):.2f} to {max(values):.2f})" if len(values) > 1 else ""
        parts.append(f"{figure}: {statistics.median(values):.2f}{spread}")
    return "; ".join(parts)


def main(chosen):
    """A name may end in :ours, :job or :other."""
    for choice in chosen or ROWS:
        name, _, only = choice.partition(":")
        if name not in ROWS:
            sys.exit(f"There is no benchmark {name!r}. There are: {', '.join(ROWS)}")
        row = ROWS[name]
        takes_part = {"job": row.job_qps, "other": row.with_other and os.environ.get("OTHER"), "ours": True}
        runs = {who: [] for who, does in takes_part.items() if does and only in ("", who)}
        # In turns, so that a change in the machine's load falls on both.
        for _ in range(int(os.environ.get("RUNS", row.runs))):
            for who, results in runs.items():
                results.append(measure(row, who))
        for who, results in runs.items():
            print(f"{name:32} {who:5}  {describe(results)}", flush=True)


main(sys.argv[1:])
