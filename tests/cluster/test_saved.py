"""What earlier versions stored is picked up and finished."""

import base64
import json
import subprocess
import sys

import pytest
import yaml

from memoryaware.api import ledger_format
from support.running import ROOT, Operator
from support.spaces import Space, history
from testbed import wait_for

SAVED = ROOT / "tests/saved"
KEYS = {
    "Pod": "pods",
    "MemoryAwareJob": "memoryaware.dev/memoryawarejobs",
    "MemoryProfile": "memoryaware.dev/memoryprofiles",
}
PUT = """
import sys, urllib.request
for line in sys.stdin:
    urllib.request.urlopen("http://127.0.0.1:2379/v3/kv/put", line.encode()).read()
"""


def restore(cluster, folder):
    """Straight into the test cluster's etcd, since the API server would give each object a new UID."""
    lines = []
    for name in ("job.yaml", "profile.yaml", "pods.yaml"):
        for body in yaml.safe_load_all((folder / name).read_text()):
            entry = {
                "key": f"/registry/{KEYS[body['kind']]}/saved/{body['metadata']['name']}",
                "value": json.dumps(body),
            }
            lines.append(json.dumps({part: base64.b64encode(text.encode()).decode() for part, text in entry.items()}))
    subprocess.run(cluster.inside([sys.executable, "-c", PUT]), input="\n".join(lines), text=True, check=True)


@pytest.mark.parametrize("version", sorted(each.name for each in SAVED.iterdir() if each.is_dir()))
def test_a_saved_job_is_picked_up_and_finished(embedded, crds, tmp_path, version):
    space = Space(embedded, "saved")
    restore(embedded, SAVED / version)
    job, profile = space.job("saved"), space.path("memoryaware.dev/v1alpha1", "MemoryProfile", "saved")
    before = job.status
    with Operator(embedded, tmp_path / "log", "--namespace=saved") as operator:
        status = job.fail()
        assert (status["completedIndexes"], status["failedIndexes"], status["cause"]) == (
            "0,2-4",
            "1",
            "ApplicationError",
        )
        assert status["attempts"][:4] == before["attempts"]
        assert (2, "OOMKilled", "32Mi", "32Mi") in history(status, "index", "cause", "limit", "peak")
        ledger = ledger_format.decode(status["ledger"])
        assert [ledger[index].attempt for index in range(5)] == [2, 1, 2, 2, 1]
        wait_for(lambda: space.find(profile)["status"]["runs"] == 4, what="two more runs in the profile")
        space.api.delete("/api/v1/namespaces/saved")
        wait_for(lambda: not space.find("/api/v1/namespaces/saved"), what="the namespace to go")
        assert operator.crashes() == []
