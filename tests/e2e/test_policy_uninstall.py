"""A release that serves a policy is upgraded, and then uninstalled while it manages a Job."""

import subprocess
import sys
from pathlib import Path

import pytest

from memoryaware.api import names
from support import manifests
from support.policies import (
    PolicySpace,
    cron_job,
    limit_of,
    serving,
    task_pod,
)
from support.release import NAME
from support.spaces import final_condition
from testbed import wait_for


@pytest.mark.slow
def test_after_an_upgrade_the_certificate_stays_and_an_uninstall_is_refused_until_it_is_forced(cluster, crds):
    space, pod = PolicySpace(cluster, "uninstalled"), task_pod("task")
    secret = space.path("v1", "Secret", "memory-aware-jobs-webhook-keys")
    with serving(cluster, [space], replicas=2, uninstall={"releasePods": True, "waitSeconds": 3}) as release:
        space.enable("Manage")
        space.run_pod(pod)
        certificate = space.api.get(secret)["data"]
        release.install(maxMemory="48Mi")
        space.wait_until_raised(pod, "48Mi")
        assert space.api.get(secret)["data"] == certificate

        forbidding = cron_job("forbidding", manifests.HOLD)
        forbidding["spec"] |= {"suspend": False, "concurrencyPolicy": "Forbid"}
        space.create(forbidding)

        def runs():
            jobs = space.api.get(space.path("batch/v1", "Job"))["items"]
            return sorted(
                (each for each in jobs if each["metadata"]["name"].startswith("forbidding")),
                key=lambda each: each["metadata"]["name"],
            )

        managed = space.job(wait_for(runs, 120, "the CronJob's first run")[0]["metadata"]["name"], "batch/v1", "Job")
        (running,) = managed.running_pods()
        assert managed.get()["spec"]["managedBy"] == names.MANAGED_BY
        refusal = release.helm("uninstall", NAME, check=False)
        assert refusal.returncode and f"{space.name}/{managed.name}" in refusal.stdout + refusal.stderr
        assert limit_of(space.admit(pod)) == "48Mi", "the operator goes on"
        with pytest.raises(subprocess.CalledProcessError, match="no deployed releases"):
            release.install()
        release.helm("rollback", NAME, 2)
        release.install(maxMemory="40Mi")

        def release_pods():
            command = [
                Path(sys.executable).parent / "memoryaware-operator",
                "--release-pods",
                f"--namespace={space.name}",
            ]
            subprocess.run(command, env=cluster.env, check=True)

        release.uninstall("--no-hooks")
        wait_for(lambda: not release.pods(), what="the operator to go")
        release_pods()
        assert final_condition(managed.status) is None and managed.running_pods()
        assert limit_of(space.admit(pod)) == "32Mi"
        space.let_go(running)
        wait_for(lambda: managed.pods()[0]["status"]["phase"] == "Succeeded", what="its pod to end")
        release_pods()
        assert final_condition(managed.status)["reason"] == "OperatorUninstalled"
        assert "managedBy" not in wait_for(lambda: runs()[1:], 120, "the CronJob to go on")[0]["spec"]
        space.api.delete(space.policy_path())
        assert space.find(space.policy_path()) is None
