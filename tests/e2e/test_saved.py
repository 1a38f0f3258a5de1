"""What earlier versions stored is picked up and finished."""

import base64
import hashlib
import json
import subprocess
import sys

import pytest
import yaml

from memoryaware.api import ledger_format
from support.running import ROOT, Operator
from support.spaces import Space, history
from testbed import wait_for
from unit.policies.test_saved_records import holds

SAVED = ROOT / "tests/saved"
KEYS = {
    "Pod": "pods",
    "MemoryAwareJob": "memoryaware.dev/memoryawarejobs",
    "MemoryProfile": "memoryaware.dev/memoryprofiles",
}
SET_BY_THE_SERVER = ("uid", "namespace", "creationTimestamp", "generation")
PUT = """
import sys, urllib.request
for line in sys.stdin:
    urllib.request.urlopen("http://127.0.0.1:2379/v3/kv/put", line.encode()).read()
"""


def objects_in(folder):
    texts = ((folder / name).read_text() for name in ("job.yaml", "profile.yaml", "pods.yaml"))
    return [body for text in texts for body in yaml.safe_load_all(text)]


def restore_into_etcd(space, saved):
    """As it was stored, but for its namespace. Only the embedded cluster's etcd is within reach."""
    lines = []
    for body in saved:
        body["metadata"]["namespace"] = space.name
        key = f"/registry/{KEYS[body['kind']]}/{space.name}/{body['metadata']['name']}"
        entry = {"key": key, "value": json.dumps(body)}
        lines.append(json.dumps({part: base64.b64encode(text.encode()).decode() for part, text in entry.items()}))
    subprocess.run(space.cluster.inside([sys.executable, "-c", PUT]), input="\n".join(lines), text=True, check=True)


def restore_through_the_api(space, saved):
    """For any cluster. The job gets a new UID, so the old one is replaced wherever it stands, pods' names included."""

    def create(body):
        metadata = {key: value for key, value in body["metadata"].items() if key not in SET_BY_THE_SERVER}
        return space.create(body | {"metadata": metadata})

    def suffix(uid):
        return hashlib.sha256(uid.encode()).hexdigest()[:5]

    old, new = saved[0]["metadata"]["uid"], create(saved[0])["metadata"]["uid"]
    job, profile, *pods = json.loads(json.dumps(saved).replace(old, new).replace(suffix(old), suffix(new)))
    create(profile)
    for pod in pods:
        # No kubelet may run it again, so it is never scheduled. One that was running has gone with its node.
        if pod["status"]["phase"] != "Running":
            del pod["spec"]["nodeName"]
            create(pod | {"spec": pod["spec"] | {"schedulerName": "nobody"}})
            space.api.patch(space.path("v1", "Pod", pod["metadata"]["name"]) + "/status", {"status": pod["status"]})
    space.api.patch(space.job("saved").path + "/status", {"status": job["status"]})


@pytest.mark.parametrize("version", sorted(each.name for each in SAVED.iterdir() if each.is_dir()))
@pytest.mark.parametrize("way", ["etcd", "api"])
def test_a_saved_job_is_picked_up_and_finished(request, crds, tmp_path, version, way):
    name = f"saved-{way}-{version.replace('.', '-')}"
    if way == "etcd":
        space, restore = Space(request.getfixturevalue("embedded"), name), restore_into_etcd
    else:
        space, restore = Space(request.getfixturevalue("cluster"), name), restore_through_the_api
    restore(space, objects_in(SAVED / version))
    job, profile = space.job("saved"), space.path("memoryaware.dev/v1alpha1", "MemoryProfile", "saved")
    before = job.status
    with Operator(space.cluster, tmp_path / "log", f"--namespace={space.name}") as operator:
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
        space.api.delete(f"/api/v1/namespaces/{space.name}")
        wait_for(lambda: not space.find(f"/api/v1/namespaces/{space.name}"), what="the namespace to go")
        assert operator.crashes() == []


@pytest.mark.parametrize("path", sorted(SAVED.glob("*/policy.yaml")), ids=lambda path: path.parent.name)
def test_the_crds_keep_every_field_of_a_saved_policy_and_its_profile(cluster, crds, path):
    space = Space(cluster, f"saved-policy-{path.parent.name.replace('.', '-')}")
    policy, profile, *_ = yaml.safe_load_all(path.read_text())
    for plural, saved in (("memorypolicies", policy), ("memoryprofiles", profile)):
        collection, name = f"/apis/{saved['apiVersion']}/namespaces/{space.name}/{plural}", saved["metadata"]["name"]
        stored = space.api.create(collection, saved | {"metadata": {"name": name}})
        if "status" not in stored:
            stored = space.api.patch(f"{collection}/{name}/status", {"status": saved["status"]})
        # The API server fills in the defaults of newer fields.
        assert stored["status"] == saved["status"] and holds(stored.get("spec"), saved.get("spec"))
    space.api.delete(f"/api/v1/namespaces/{space.name}")
