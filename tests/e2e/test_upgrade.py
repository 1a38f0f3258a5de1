"""From the last release's chart and image to this checkout's, back, and forth again, while jobs run."""

import sys
import uuid

import pytest

import testbed
from chart.installing import Job, main_job
from memoryaware.api import names
from support import last_release
from support.manifests import HOLD, as_batch_job, container, job
from support.policies import PolicySpace, limit_of, plain_job, sizes, task_pod
from support.release import NAME, Release
from support.spaces import Space, limits
from testbed import wait_for

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1200)]

TASKS = 5
NEW_IMAGE = "dev"


def wait_until_led_by(release, tag):
    """Helm returns while the last old replica is still on its way out."""

    def only_that_version():
        images = {pod["spec"]["containers"][0]["image"].rpartition(":")[2] for pod in release.pods()}
        return images == {tag} and release.leader()

    wait_for(only_that_version, 150, f"version {tag} to lead")


def start_arrays(space):
    """A MemoryAwareJob and an adopted Job. Each task waits to be told, is killed at 64Mi, and succeeds at 128Mi."""
    shape = {"when_told": True, "completions": TASKS, "parallelism": 2, "completionMode": "Indexed"}
    array = main_job("array", **shape)
    array["spec"]["memory"]["learnFromSiblings"] = False
    adopted = as_batch_job(main_job("adopted", **shape), adopted=True)
    adopted["metadata"]["annotations"]["memoryaware.dev/learn-from-siblings"] = "false"
    return [space.run(each, unique=False) for each in (array, adopted)]


def finish_task(space, arrays, index):
    for array in arrays:
        Job(space.cluster, space.name, array.name).tell(index)
    for array in arrays:
        array.wait(lambda status: status.get("succeeded") == index + 1, f"task {index} of {array.name}")
        if left := TASKS - index - 1:
            array.running_pods(min(2, left), attempt=1)
        else:
            array.succeed()


def run_with_profile(space):
    """Returns the limits that the run's pods had."""
    manifest = main_job("nightly")
    manifest["spec"]["memory"] |= {"profile": "nightly", "shrink": "None"}
    profile = space.path(names.API_VERSION, names.PROFILE_KIND, "nightly")
    before = (space.find(profile) or {}).get("status")
    run = space.run(manifest)
    run.succeed()
    wait_for(lambda: (space.find(profile) or {}).get("status") != before, what="the profile to record the run")
    return [limits(pod)["main"] for pod in run.pods()]


def try_task(space, run):
    """One pod of an engine's task that needs 112Mi. Returns its limit, once the policy has recorded it."""
    before = space.counted("airflow/dag/load")
    limit = limit_of(space.run_pod(task_pod("load", run=run)))
    wait_for(lambda: space.counted("airflow/dag/load") == before + 1, what="the policy to record the pod")
    return limit


def test_jobs_run_on_through_an_upgrade_and_a_rollback():
    with testbed.start(f"upgrade-{uuid.uuid4().hex[:8]}", nodes=[3072]) as cluster:
        release = Release(cluster, "memory-aware-jobs", {"image": {"tag": last_release.TAG}})
        release.install(chart=last_release.load(cluster))
        try:
            space, assisted, managed = Space(cluster, "team"), PolicySpace(cluster), PolicySpace(cluster)
            assisted.enable()
            managed.enable("Manage")
            arrays = start_arrays(space)
            taken_over = managed.run(plain_job("taken-over", f"{HOLD}; exec hog 45", backoffLimit=0))
            assert try_task(assisted, "monday") == "32Mi"
            finish_task(space, arrays, 0)
            assert run_with_profile(space) == ["64Mi", "128Mi"]

            release.install(image={"tag": NEW_IMAGE})
            wait_until_led_by(release, NEW_IMAGE)
            finish_task(space, arrays, 1)  # in a pod that the last release made
            assert run_with_profile(space) == ["128Mi"]
            managed.let_go(*taken_over.running_pods(attempt=1))
            assisted.wait_until_raised(task_pod("load", run="monday"), "64Mi")
            assert try_task(assisted, "monday") == "64Mi"

            release.helm("rollback", NAME, "1", "--wait", "--timeout=150s")
            wait_until_led_by(release, last_release.TAG)
            finish_task(space, arrays, 2)
            finish_task(space, arrays, 3)  # in a pod that the new version made
            assert run_with_profile(space) == ["128Mi"]
            managed.let_go(*taken_over.running_pods(attempt=2))
            taken_over.succeed()
            assert sizes(taken_over) == ["32Mi", "64Mi"]
            assisted.wait_until_raised(task_pod("load", run="monday"), "128Mi")
            assert try_task(assisted, "monday") == "128Mi"

            # --reuse-values leaves out the defaults of values that are new.
            release.install("--reuse-values")
            wait_until_led_by(release, NEW_IMAGE)
            finish_task(space, arrays, 4)
            for array in arrays:
                ran = [(limits(pod)["main"], pod["status"]["phase"]) for pod in array.pods()]
                assert ran == [("64Mi", "Failed"), ("128Mi", "Succeeded")] * TASKS
            space.wait_until_released()
            assisted.wait_until_raised(task_pod("load", run="tuesday"), "128Mi")
            assert try_task(assisted, "tuesday") == "128Mi" and assisted.counted("airflow/dag/load") == 4

            space.kubectl("maj", "enable", "--max=256Mi", "--request-timeout=60s")
            unedited = space.run(as_batch_job(job(container("exec hog 90", "64Mi"), name="unedited")))
            unedited.succeed()
            assert [limits(pod)["main"] for pod in unedited.pods()] == ["64Mi", "128Mi"]
        finally:
            print(release.logs(), file=sys.stderr)  # pytest shows it if the test fails
