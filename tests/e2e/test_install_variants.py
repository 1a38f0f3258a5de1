"""Other ways to install the chart, and jobs that are themselves part of a chart."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from chart.installing import Job, fresh_cluster, main_job, replace_leader, restricted_namespace
from support.release import NAME, Release, installed
from testbed import wait_for

pytestmark = pytest.mark.slow


@pytest.fixture
def fresh(cluster):
    with fresh_cluster() as own:
        yield own


def finalizers(job):
    return [pod["metadata"].get("finalizers", []) for pod in job.pods()]


def test_two_releases_serve_their_own_namespaces(fresh):
    for namespace in ("ops", "a", "b", "unserved"):
        restricted_namespace(fresh, namespace)
    first = {"namespaces": ["a"], "replicas": 1, "crds": {"enabled": True}}
    second = {"namespaces": ["b"], "replicas": 1, "rbac": {"aggregate": False, "readNodes": False}}
    with installed(fresh, "ops", first, program="helm3") as with_crds, installed(fresh, "b", second) as confined:
        unserved = Job.create(fresh, "unserved", main_job("main"))
        for release in (with_crds, confined):
            assert "Succeeded: " in release.helm("test", NAME, "--logs", "--timeout=90s").stdout
        assert unserved.status()["reason"] == "NotSeen"

        jobs = {namespace: Job.create(fresh, namespace, main_job("main", when_told=True)) for namespace in "ab"}
        for job in jobs.values():
            job.running_pod(0)
        with_crds.uninstall()
        assert finalizers(jobs["a"]) == [[]]
        assert finalizers(jobs["b"]) == [["memoryaware.dev/tracking"]]
        jobs["b"].tell(0)
        jobs["b"].assert_succeeds_with_more_memory()


def test_uninstalling_under_a_busy_job_and_installing_again(fresh):
    release = Release(fresh, restricted_namespace(fresh, "ops"), {"replicas": 1})
    release.install()
    job = Job.create(fresh, "default", main_job("busy", completions=24, parallelism=4))
    wait_for(lambda: job.status().get("succeeded"), what="the job to get going")

    release.uninstall()
    wait_for(lambda: not release.pods(), what="the operator to go")
    assert job.status()["phase"] == "Running"
    assert not any(finalizers(job))

    release.install()
    job.assert_succeeds_with_more_memory()
    assert job.status()["succeeded"] == 24


def test_a_job_with_managed_by_runs_under_the_charts_rights(fresh):
    manifest = main_job("plain", managedBy="memoryaware.dev/operator")
    del manifest["spec"]["memory"]
    manifest["spec"]["template"]["spec"]["restartPolicy"] = "Never"
    manifest["metadata"]["annotations"] = {"memoryaware.dev/max": "256Mi", "memoryaware.dev/profile": "plain"}
    manifest |= {"apiVersion": "batch/v1", "kind": "Job"}
    with installed(fresh, "ops", {"namespaces": ["default"], "replicas": 1}):
        fresh.api.create("/apis/batch/v1/namespaces/default/jobs", manifest)
        fresh.kubectl("wait", "--for=condition=Complete", "job/plain", "--timeout=90s")
        Job(fresh, "default", "plain").assert_succeeds_with_more_memory()
        wait_for(lambda: fresh.kubectl("get", "memoryprofiles", "-o", "name").stdout, what="the profile")


def test_helm_waits_for_a_job_until_it_ends(fresh, tmp_path):
    def install(name, timeout, **spec):
        chart = tmp_path / name
        (chart / "templates").mkdir(parents=True, exist_ok=True)
        (chart / "Chart.yaml").write_text(f"apiVersion: v2\nname: {name}\nversion: 1.0.0\n")
        (chart / "templates/job.yaml").write_text(json.dumps(main_job(name, **spec)))
        return fresh.helm("upgrade", "--install", name, chart, "--wait", f"--timeout={timeout}s", check=False)

    with installed(fresh, "ops", {"replicas": 1}), ThreadPoolExecutor() as pool:
        assert "InProgress" in install("gated", 5, when_told=True).stderr
        waiting = pool.submit(install, "gated", 90, when_told=True)
        job = Job(fresh, "default", "gated")
        job.tell(0)
        assert waiting.result().returncode == 0, waiting.result().stderr
        assert job.status()["phase"] == "Succeeded"

        assert "Failed" in install("capped", 20, memory={"max": "64Mi"}).stderr
    assert "InProgress" in install("unseen", 3).stderr, "no operator has seen it"


@pytest.mark.parametrize("cleanly", [True, False], ids=["stopped", "killed"])
def test_takeover_times(fresh, cleanly):
    """A measurement, which `pytest -s` shows."""
    with installed(fresh, "ops") as release:
        seconds = [replace_leader(release, cleanly) for _ in range(5)]
        print(f"takeover after {'a clean stop' if cleanly else 'SIGKILL'}:", *(f"{each:.1f}" for each in seconds))
        if cleanly:
            assert min(seconds) < release.lease()["leaseDurationSeconds"] / 2, "the Lease was left to run out"
