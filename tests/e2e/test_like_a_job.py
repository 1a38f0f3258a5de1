"""A plain Job that we run behaves as workflow engines and Kueue expect of a Job."""

import subprocess
import sys
from pathlib import Path

import pytest

from support.manifests import FOR_EVER, HOLD, as_batch_job, job
from support.spaces import final_condition
from testbed import wait_for

pytestmark = pytest.mark.kubernetes(32)

JOB = "batch/v1", "Job"


def adopted(*args, **spec):
    return as_batch_job(job(*args, **spec), adopted=True)


def owners(pod):
    listed = pod["metadata"].get("ownerReferences", ())
    return [(each["kind"], each.get("controller", False), each["blockOwnerDeletion"]) for each in listed]


def test_the_job_controls_its_pods_and_a_foreground_deletion_waits_for_them(space):
    manifest = adopted(FOR_EVER)
    manifest["spec"]["template"]["metadata"] = {"finalizers": ["example.com/hold"]}
    plain = space.run(manifest)
    (pod,) = plain.running_pods()
    assert owners(pod) == [("Job", True, True), ("MemoryAwareJob", False, True)]
    assert pod["metadata"]["ownerReferences"][0]["uid"] == plain.get()["metadata"]["uid"]

    plain.delete("Foreground")
    wait_for(lambda: plain.pods()[0]["metadata"]["finalizers"] == ["example.com/hold"], what="our finalizer to go")
    wait_for(lambda: plain.pods()[0]["status"]["phase"] == "Failed", what="the pod to stop")
    assert space.find(plain.path)
    space.api.patch(space.path("v1", "Pod", pod["metadata"]["name"]), {"metadata": {"finalizers": None}})
    wait_for(lambda: not space.find(plain.path) and not plain.pods(), what="all of it to go")


def test_a_job_and_a_pod_of_the_first_release_carry_on(own_space):
    space = own_space()
    plain = space.run(adopted(f"[ $MEMORYAWARE_ATTEMPT = 1 ] && {HOLD}; exec hog 45"))
    (pod,) = plain.running_pods()
    space.operator.stop()
    ours = pod["metadata"]["ownerReferences"][1] | {"controller": True}
    space.api.patch(space.path("v1", "Pod", pod["metadata"]["name"]), {"metadata": {"ownerReferences": [ours]}})
    space.api.patch(space.job(plain.name).path, {"metadata": {"annotations": None}})
    space.operator.start()
    wait_for(lambda: space.job(plain.name).get()["metadata"].get("annotations"), what="the annotation")
    space.let_go(pod)
    plain.succeed()
    assert [owners(each)[0][0] for each in plain.pods()] == ["MemoryAwareJob", "Job"]


@pytest.mark.parametrize("pods_first", [False, True], ids=["as Dagster", "as Nextflow"])
def test_a_job_deleted_with_no_propagation_policy_stays_cancelled_and_frees_its_name(space, pods_first):
    plain = space.run(adopted(FOR_EVER, backoffLimit=0))
    (pod,) = plain.running_pods()
    pod_path = space.path("v1", "Pod", pod["metadata"]["name"])
    if pods_first:
        space.api.delete(pod_path)
    space.api.delete(plain.path, propagationPolicy=None)
    wait_for(lambda: not space.find(plain.path) and not space.find(space.job(plain.name).path), what="both to go")
    if not pods_first:
        # As with any orphaned Job, the pod runs on.
        wait_for(lambda: not space.find(pod_path)["metadata"].get("finalizers"), what="our finalizer to go")
        assert plain.running_pods() and owners(space.find(pod_path)) == []
        space.api.delete(pod_path)
    wait_for(lambda: not plain.pods(), what="the pod to go, with no successor")
    space.run(adopted("true", name=plain.name), unique=False).succeed()


def test_a_job_that_was_orphaned_and_made_again_while_no_operator_ran_starts_afresh(own_space):
    space = own_space()
    first = space.run(adopted("exit 3", backoffLimit=0))
    first.fail()
    space.operator.stop()
    first.delete("Orphan")
    wait_for(lambda: not space.find(first.path), what="the Job to go")
    second = space.run(adopted("true", name=first.name), unique=False)
    space.operator.start()
    second.succeed()


def test_deleting_only_the_memory_aware_job_stops_the_pods(space):
    plain = space.run(adopted(FOR_EVER))
    plain.running_pods()
    plain.wait(lambda status: status.get("active"))
    space.job(plain.name).delete()
    assert final_condition(plain.fail())["reason"] == "MemoryAwareJobDeleted"
    wait_for(lambda: not plain.pods(), what="the pod to go")


def test_active_stays_above_zero_from_the_first_pod_to_the_end(space):
    plain = space.run(adopted("exec hog 90", backoffLimit=0, suspend=True))
    since = plain.get()["metadata"]["resourceVersion"]
    plain.change(suspend=False)
    plain.succeed()
    watch = (
        f"{space.path(*JOB)}?watch=1&timeoutSeconds=1&resourceVersion={since}&fieldSelector=metadata.name={plain.name}"
    )
    lines = space.cluster.kubectl("get", "--raw", watch).stdout.splitlines()
    running = ['"active":1' in line for line in lines if '"startTime"' in line and '"type":"Complete"' not in line]
    assert all(running[running.index(True) :])
    assert space.job(plain.name).status["retries"] == 2 and "active" not in plain.status


def test_a_jobs_first_pod_takes_one_dry_run_which_the_next_job_shares(own_space):
    space = own_space()
    for requests in (3, 5):
        space.run(adopted(FOR_EVER)).running_pods()
        # The MemoryAwareJob, the dry run and the pod.
        assert space.operator.metric("memoryaware_api_requests_total", method="POST") == requests


def test_uninstalling_warns_what_still_names_us(own_space):
    space = own_space()
    finished, unfinished = space.run(adopted("true")), space.run(adopted("true", suspend=True))
    stock = space.run(as_batch_job(job("true", suspend=True)))

    def cron_job(template):
        spec = {"schedule": "0 0 1 1 *", "suspend": True, "jobTemplate": {"spec": template["spec"]}}
        return space.run({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": "cron"}, "spec": spec})

    ours, theirs = cron_job(adopted("true")), cron_job(as_batch_job(job("true")))
    finished.succeed()
    space.operator.stop()
    command = [Path(sys.executable).parent / "memoryaware-operator", "--release-pods", f"--namespace={space.name}"]
    subprocess.run(command, env=space.cluster.env, check=True)
    warnings = [each.events("OperatorUninstalled") for each in (unfinished, ours, finished, stock, theirs)]
    assert [[event["type"] for event in each] for each in warnings] == [["Warning"], ["Warning"], [], [], []]
    assert "spec.jobTemplate.spec.managedBy" in warnings[1][0]["message"]
