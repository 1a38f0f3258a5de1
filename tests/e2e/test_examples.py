"""Every file in examples/ does what its comment says."""

import pytest

from support.running import ROOT
from support.spaces import history, limits
from testbed import PYTHON, TOOLBOX, wait_for

pytestmark = pytest.mark.main_case


def test_every_example_is_run():
    source = "".join((ROOT / f"tests/e2e/test_{name}.py").read_text() for name in ("examples", "enable"))
    # test_named_tasks.py and test_dist.py use these.
    others = (
        each.name for each in (ROOT / "examples").iterdir() if each.name not in ("sample-sheet", "k9s-plugin.yaml")
    )
    assert [name for name in others if f'apply("{name}")' not in source] == []


def test_first_job(space):
    (job,) = space.apply("first-job.yaml")
    assert history(job.succeed()) == [("OOMKilled", "64Mi"), ("OOMKilled", "128Mi"), ("Completed", "256Mi")]


def test_false_success(space):
    (job,) = space.apply("false-success.yaml")
    first = job.succeed()["attempts"][0]
    assert (first["cause"], first["confidence"], first["container"]) == ("OOMKilled", "Confirmed", "main")
    assert [limits(pod) for pod in job.pods()] == [
        {"main": "64Mi", "helper": "32Mi"},
        {"main": "128Mi", "helper": "32Mi"},
    ]
    # On cgroup v2 the kernel kills the wrapper along with its child.
    assert (first["exitCode"], job.pods()[0]["status"]["phase"]) in [(0, "Succeeded"), (137, "Failed")]


def test_retry_that_never_fires(space):
    confirmed, suspected = space.apply("retry-that-never-fires.yaml")
    fields = "cause", "confidence", "limit"
    status = confirmed.fail()
    assert history(status, *fields) == [("OOMKilled", "Confirmed", "64Mi"), ("OOMKilled", "Confirmed", "128Mi")]
    assert status["reason"] == "MemoryCapReached"
    assert history(suspected.succeed(), *fields) == [
        ("Killed", "Suspected", "64Mi"),
        ("Completed", "Confirmed", "128Mi"),
    ]


def test_silent_upload_failure(space):
    (job,) = space.apply("silent-upload-failure.yaml")
    assert history(job.succeed(), "cause", "container")[0] == ("OOMKilled", "uploader")
    last = job.pods()[-1]
    assert limits(last) == {"main": "32Mi", "uploader": "64Mi"}
    assert "uploaded" in job.logs(last, "uploader")


def test_generic_error(space):
    (job,) = space.apply("generic-error.yaml")
    first = job.succeed()["attempts"][0]
    assert (first["cause"], first["container"], first["limit"]) == ("OOMKilled", "main", "64Mi")
    assert '"main"' in first["message"] and "its limit was 64Mi" in first["message"]


def test_endless_wait(own_cluster):
    # On the shared cluster, other tests' node agents would add to what the DaemonSets take.
    space = own_cluster()
    pod = {"containers": [{"name": "logs", "image": TOOLBOX, "command": ["sleep", "600"]}]}
    pod["containers"][0]["resources"] = {"requests": {"memory": "40Mi"}}
    template = {"metadata": {"labels": {"app": "logs"}}, "spec": {**pod, "terminationGracePeriodSeconds": 0}}
    spec = {"selector": {"matchLabels": {"app": "logs"}}, "template": template}
    space.create({"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": {"name": "logs"}, "spec": spec})
    wait_for(lambda: sum("nodeName" in pod["spec"] for pod in space.pods()) == 2, what="the DaemonSet's pods")

    (job,) = space.apply("endless-wait.yaml")
    status = job.wait_for_reason("NoNodeFits")
    assert all(number in status["message"] for number in ("3300M", "node2", "2802M", "41.94M")), status["message"]
    assert ("Blocked", "True") in [(each["type"], each["status"]) for each in status["conditions"]]
    job.wait_for_event("NoNodeFits")
    job.change(pendingTimeoutSeconds=1)
    assert job.fail()["reason"] == "NoNodeFits"


def test_array(space):
    (job,) = space.apply("array.yaml")
    status = job.fail()
    assert (status["completedIndexes"], status["failedIndexes"], status["memory"]) == ("0-9,11", "10", "32Mi-128Mi")
    assert status["causes"] == [
        {"cause": "OOMKilled", "count": 2, "indexes": "7"},
        {"cause": "ApplicationError", "count": 1, "indexes": "10", "failedIndexes": "10"},
    ]
    assert "exited with code 2" in "\n".join(status["summary"])


def test_python(space):
    space.cluster.ensure_image(PYTHON)
    (job,) = space.apply("python.yaml")
    status = job.succeed()
    assert history(status) == [("RuntimeOutOfMemory", "128Mi"), ("Completed", "256Mi")]
    assert "ran out of memory" in status["attempts"][0]["message"]


@pytest.mark.kubernetes(32)
def test_cronjob(space):
    space.apply("cronjob.yaml")
    profile = space.path("memoryaware.dev/v1alpha1", "MemoryProfile", "nightly")
    runs = []
    for night in (1, 2):
        space.kubectl("create", "job", f"nightly-{night}", "--from=cronjob/nightly")
        runs.append(space.job(f"nightly-{night}").succeed())
        wait_for(lambda count=night: (space.find(profile) or {}).get("status", {}).get("runs") == count)
    assert history(runs[0]) == [("OOMKilled", "64Mi"), ("Completed", "128Mi")]
    assert history(runs[1]) == [("Completed", "128Mi")]
    assert 'MemoryProfile "nightly"' in runs[1]["learned"]
    assert space.kubectl("get", "memoryprofiles", "nightly").stdout.splitlines()[1].split()[:3] == [
        "nightly",
        "128Mi",
        "2",
    ]
