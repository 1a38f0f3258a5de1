"""Plain Jobs and CronJobs that opt in through managedBy."""

import pytest
import yaml

from support.manifests import HOLD, as_batch_job, job
from support.spaces import final_condition, history
from testbed import wait_for

pytestmark = pytest.mark.kubernetes(32)


def adopted(*args, annotations=None, **spec):
    manifest = as_batch_job(job(*args, **spec), adopted=True)
    manifest["metadata"]["annotations"] |= annotations or {}
    return manifest


def test_kubectls_job_commands_work(space):
    plain = space.run(adopted("echo working; exec hog 45", annotations={"memoryaware.dev/factor": "3"}, backoffLimit=0))
    space.kubectl("wait", "--for=condition=Complete", f"job/{plain.name}", "--timeout=120s")
    assert history(space.job(plain.name).status) == [("OOMKilled", "32Mi"), ("Completed", "96Mi")]
    assert space.kubectl("get", "job", plain.name).stdout.splitlines()[1].split()[1:3] == ["Complete", "1/1"]
    assert space.kubectl("logs", f"job/{plain.name}").stdout.startswith("working\n")
    plain.wait_for_event("OOMKilled")
    assert "Retrying with 96Mi" in space.kubectl("describe", "job", plain.name).stdout
    assert plain.pods()[0]["spec"]["containers"][0]["terminationMessagePolicy"] == "File"

    space.kubectl("delete", "job", plain.name)
    wait_for(lambda: not plain.pods() and not space.find(space.job(plain.name).path), what="all of it to go")


def test_a_failed_array_is_mirrored_with_its_real_cause(space):
    script = "[ $JOB_COMPLETION_INDEX != 1 ] || exec hog 90"
    array = {"completions": 3, "parallelism": 3, "completionMode": "Indexed", "backoffLimitPerIndex": 0}
    status = space.run(adopted(script, cap="32Mi", **array)).fail()
    assert (status["completedIndexes"], status["failedIndexes"], status["succeeded"], status["failed"]) == (
        "0,2",
        "1",
        2,
        1,
    )
    assert final_condition(status)["reason"] == "MemoryCapReached" and "OOMKilled" in final_condition(status)["message"]


def test_suspension_and_changes_reach_the_pods_but_the_ttl_and_the_queue_stay_with_the_job(space):
    manifest = adopted(HOLD, suspend=True, ttlSecondsAfterFinished=0)
    manifest["metadata"]["labels"] = {"kueue.x-k8s.io/queue-name": "night"}
    plain = space.run(manifest)
    plain.wait(lambda status: status.get("conditions"), "Suspended")
    # As Kueue does when it admits a Job.
    plain.change(suspend=False, template={"spec": {"nodeSelector": {"kubernetes.io/os": "linux"}}})
    (pod,) = plain.running_pods()
    assert pod["spec"]["nodeSelector"] and "kueue.x-k8s.io/queue-name" not in pod["metadata"]["labels"]
    plain.wait(lambda status: status.get("active") == 1 and status.get("startTime"))

    plain.change(suspend=True)
    plain.wait(lambda status: not status.get("active") and not status.get("startTime"))
    space.api.patch(
        plain.path, {"metadata": {"annotations": {"memoryaware.dev/max": "2Gi"}}, "spec": {"suspend": False}}
    )
    (pod,) = plain.running_pods()
    spec = space.job(plain.name).get()["spec"]
    assert spec["memory"]["max"] == "2Gi" and "ttlSecondsAfterFinished" not in spec
    space.let_go(pod)
    wait_for(lambda: not space.find(plain.path) and not plain.pods(), what="the TTL controller")


BAD = {
    "missing": ({"memoryaware.dev/max": None}, "memoryaware.dev/max is missing"),
    "with a B": ({"memoryaware.dev/max": "16GB"}, "memoryaware.dev/max"),
    "no unit": ({"memoryaware.dev/max": "16"}, "memoryaware.dev/max"),
    "not a number": ({"memoryaware.dev/factor": "double"}, "memoryaware.dev/factor"),
    "no such choice": ({"memoryaware.dev/on-zero-exit": "retry"}, "memoryaware.dev/on-zero-exit"),
    "mistyped": ({"memoryaware.dev/factr": "2"}, "memoryaware.dev/factr"),
}


@pytest.mark.parametrize("case", BAD)
def test_a_bad_annotation_fails_the_job_with_an_event_that_names_it(space, case):
    annotations, named = BAD[case]
    manifest = adopted("true", annotations=annotations)
    manifest["metadata"]["annotations"] = {
        key: text for key, text in manifest["metadata"]["annotations"].items() if text
    }
    plain = space.run(manifest)
    assert final_condition(plain.fail())["reason"] == "InvalidSpec"
    assert named in plain.wait_for_event("InvalidSpec")["message"]


def test_a_job_whose_memory_aware_job_is_deleted_fails_rather_than_runs_twice(space):
    plain = space.run(adopted(HOLD))
    plain.wait(lambda status: status.get("active"))
    space.job(plain.name).delete()
    assert final_condition(plain.fail())["reason"] == "MemoryAwareJobDeleted"


def test_a_job_that_is_given_more_completions_fails_rather_than_skips_them(space):
    plain = space.run(adopted(HOLD, completions=1, parallelism=1, completionMode="Indexed"))
    plain.wait(lambda status: status.get("active"))
    plain.change(completions=2, parallelism=2)
    assert "spec.completions" in final_condition(plain.fail())["message"]
    wait_for(lambda: not plain.pods(), what="its pod to go")


def test_a_helm_hook_waits_for_it_and_can_run_again(space, tmp_path):
    hook = adopted("exec hog 45", name="migrate", annotations={"helm.sh/hook": "pre-install,pre-upgrade"})
    (tmp_path / "templates").mkdir()
    (tmp_path / "templates/hook.yaml").write_text(yaml.safe_dump(hook))
    (tmp_path / "Chart.yaml").write_text("apiVersion: v2\nname: app\nversion: 1.0.0\n")
    runs = []
    for _ in range(2):
        space.cluster.helm("upgrade", "--install", "app", tmp_path, "--namespace", space.name, "--timeout=120s")
        runs.append(space.job("migrate").get())
        assert history(runs[-1]["status"]) == [("OOMKilled", "32Mi"), ("Completed", "64Mi")]
    assert runs[0]["metadata"]["uid"] != runs[1]["metadata"]["uid"]


@pytest.mark.timeout(600)
def test_a_cronjob_forbids_overlap_and_keeps_its_history_limit(space):
    template = adopted(HOLD)
    spec = {
        "schedule": "* * * * *",
        "concurrencyPolicy": "Forbid",
        "successfulJobsHistoryLimit": 0,
        "jobTemplate": {"metadata": {"annotations": template["metadata"]["annotations"]}, "spec": template["spec"]},
    }
    cron = space.run({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": "cron"}, "spec": spec})

    def make_a_run_due():
        space.api.patch(f"{cron.path}/status", {"status": {"lastScheduleTime": "2020-01-01T00:00:00Z"}})
        cron.change(startingDeadlineSeconds=90 + cron.get()["metadata"]["generation"])

    make_a_run_due()
    (active,) = cron.wait(lambda status: status.get("active"))["active"]
    first = space.job(active["name"], "batch/v1", "Job")
    (pod,) = first.running_pods()
    make_a_run_due()
    cron.wait_for_event("JobAlreadyActive")
    cron.change(suspend=True)
    space.let_go(pod)
    wait_for(lambda: not space.find(first.path) and not first.pods(), what="the history limit")
