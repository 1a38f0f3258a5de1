"""A restore from a backup, done as Velero does it: new UIDs, no owners, pods first, and a status only afterwards."""

import copy

import pytest

from support.manifests import HOLD, as_batch_job, job
from testbed import wait_for

pytestmark = pytest.mark.kubernetes(32)

LABELS = {"velero.io/restore-name": "restore-1", "velero.io/backup-name": "backup-1"}
SCRIPT = f"[ $JOB_COMPLETION_INDEX = 0 ] || {HOLD}"
ARRAY = {"completions": 2, "parallelism": 2, "completionMode": "Indexed"}


def restore(space, saved, labels=LABELS, with_status=False):
    body = copy.deepcopy({key: value for key, value in saved.items() if key != "status"})
    metadata = {key: value for key, value in body["metadata"].items() if key in ("name", "annotations", "finalizers")}
    body["metadata"] = metadata | {"labels": body["metadata"].get("labels", {}) | labels}
    if body["kind"] == "Job":
        del body["spec"]["selector"]
        for each in (body["metadata"], body["spec"]["template"]["metadata"]):
            each["labels"] = {key: value for key, value in each["labels"].items() if "controller-uid" not in key}
    if body["kind"] == "Pod":
        del body["spec"]["nodeName"]
    space.create(body)
    if with_status:
        path = space.path(body["apiVersion"], body["kind"], metadata["name"])
        space.api.patch(f"{path}/status", {"status": saved["status"]})


def back_up_and_lose(space, running):
    """One task has succeeded and one runs. Returns the running pod and the jobs, in Velero's order."""
    running.wait(lambda status: status.get("succeeded") == 1 and status.get("ready") == 1)
    (pod,) = running.running_pods()
    jobs = [running.get(), space.job(running.name).get()] if running.kind == "Job" else [running.get()]
    running.delete()
    wait_for(lambda: not running.pods() and not space.find(space.job(running.name).path), what="all of it to go")
    return pod | {"apiVersion": "v1", "kind": "Pod"}, jobs


def test_an_adopted_job_goes_on_from_its_ledger_and_never_beside_its_restored_pod(own_space):
    space = own_space()
    plain = space.run(as_batch_job(job(SCRIPT, **ARRAY), adopted=True))
    pod, (batch_job, ours) = back_up_and_lose(space, plain)
    restore(space, pod)
    restore(space, batch_job)
    restore(space, ours, with_status=True)

    def successor():
        live = [each for each in plain.pods() if each["status"]["phase"] in ("Pending", "Running")]
        assert len(live) <= 1, "a task runs beside its restored pod"
        return live and live[0]["metadata"]["name"] != pod["metadata"]["name"]

    wait_for(successor, what="the restored pod's successor")
    space.let_go(plain.running_pods()[0])
    assert plain.succeed()["succeeded"] == 2
    assert [each["metadata"]["labels"]["memoryaware.dev/index"] for each in plain.pods()] == ["1"]
    assert space.job(plain.name).get()["metadata"]["ownerReferences"][0]["uid"] == plain.get()["metadata"]["uid"]


@pytest.mark.parametrize("kind", ["MemoryAwareJob", "Job"])
@pytest.mark.slow
def test_after_another_tools_restore_the_job_waits_for_the_pod_and_runs_again(own_space, kind):
    space, manifest = own_space(), job(SCRIPT, **ARRAY)
    running = space.run(as_batch_job(manifest, adopted=True) if kind == "Job" else manifest)
    pod, jobs = back_up_and_lose(space, running)
    space.operator.stop()
    for saved in (pod, *jobs):
        restore(space, saved, labels={})
    space.operator.start()
    assert pod["metadata"]["name"] in space.job(running.name).wait_for_reason("WaitingForEarlierPod")["message"]
    assert len(running.pods()) == 1
    space.let_go(running.running_pods()[0])
    running.wait(lambda status: status.get("succeeded") == 1 and status.get("ready") == 1)
    space.let_go(running.running_pods()[0])
    assert running.succeed()["succeeded"] == 2
