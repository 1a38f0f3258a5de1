"""A release's whole life, from building the image to uninstalling. `pytest -s` shows the times that it measures."""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from chart.installing import Job, fresh_cluster, main_job, replace_leader, restricted_namespace
from chart.rendering import documented_rows
from memoryaware.api.names import FINALIZER, MANAGED_BY
from support.manifests import HOLD
from support.policies import PolicySpace, cron_job, run_now
from support.release import CHART, NAME, Release
from testbed import wait_for

CRD = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/memoryawarejobs.memoryaware.dev"


@pytest.mark.usefixtures("cluster")  # which skips the test where none can run
def test_install_upgrade_fail_over_and_uninstall(tmp_path):
    with fresh_cluster() as cluster:
        release = Release(cluster, restricted_namespace(cluster, "ops"))
        try:
            notes = release.install(chart=earlier_chart(tmp_path))
            job = Job.create(
                cluster,
                restricted_namespace(cluster, "work"),
                main_job("long", when_told=True, completions=4, parallelism=4, completionMode="Indexed"),
            )
            the_job_in_the_notes_and_helm_test_succeed(release, notes)
            the_leader_serves_metrics_and_logs_json(release)
            users_get_rights_through_the_built_in_roles(cluster)
            check_finds_all_but_peaks_and_a_policy(cluster)
            an_upgrade_replaces_the_crd_and_the_replicas(release, job, task=0)
            the_standby_takes_over(release, job, task=1, cleanly=False)
            the_standby_takes_over(release, job, task=2, cleanly=True)
            uninstalling_strands_nothing(release, job, task=3)
        except BaseException:
            print(cluster.kubectl("get", "pods,events", "--all-namespaces").stdout, release.logs())
            raise


def earlier_chart(folder):
    """The chart, with a CRD that has no short name yet."""
    chart = shutil.copytree(CHART, folder / "chart")
    crd = yaml.safe_load((chart / "files/memoryawarejobs.yaml").read_text())
    del crd["spec"]["names"]["shortNames"]
    (chart / "files/memoryawarejobs.yaml").write_text(yaml.safe_dump(crd))
    return chart


def the_job_in_the_notes_and_helm_test_succeed(release, notes):
    namespace, manifest = re.search(r"kubectl apply -n (\S+) -f - <<EOF\n(.*?)\nEOF", notes, re.DOTALL).groups()
    first = Job.create(release.cluster, namespace, yaml.safe_load(manifest))
    assert "Succeeded: " in release.helm("test", NAME, "--logs", "--timeout=90s").stdout
    first.assert_succeeds_with_more_memory()


def the_leader_serves_metrics_and_logs_json(release):
    leader = release.leader()
    assert leader["spec"]["serviceAccountName"] == NAME
    port = leader["spec"]["containers"][0]["ports"][0]["containerPort"]
    metrics = release.cluster.api.get(f"/api/v1/namespaces/ops/pods/{leader['metadata']['name']}:{port}/proxy/metrics")
    documented = {row[0].strip("`") for row in documented_rows("Metrics") if "memoryaware_" in row[0]}
    assert documented <= set(re.findall(r"^# TYPE (\S+)", metrics, re.MULTILINE))
    assert 'memoryaware_attempts_total{cause="OOMKilled"} 2.0' in metrics
    assert 'memoryaware_growths_total{how="retry"} 2.0' in metrics
    assert "memoryaware_leader 1.0" in metrics
    assert not re.search(r'memoryaware_api_errors_total\{code="403"\} [1-9]', metrics), "the chart lacks a right"
    assert [json.loads(line) for line in release.logs().splitlines()]


def users_get_rights_through_the_built_in_roles(cluster):
    def may(role, verb, subresource=""):
        what = {"group": "memoryaware.dev", "resource": "memoryawarejobs", "subresource": subresource, "verb": verb}
        review = {"spec": {"user": role, "resourceAttributes": {"namespace": "work", **what}}}
        return cluster.api.create("/apis/authorization.k8s.io/v1/subjectaccessreviews", review)["status"]["allowed"]

    roles = ["view", "edit", "admin"]
    for role in roles:
        cluster.kubectl("create", "rolebinding", role, f"--clusterrole={role}", f"--user={role}", "--namespace=work")
    wait_for(lambda: all(may(role, "list") for role in roles), what="the bindings to take effect")
    assert [may(role, "create") for role in roles] == [False, True, True]
    assert not may("admin", "update", "status")


def check_finds_all_but_peaks_and_a_policy(cluster):
    checked = cluster.kubectl("maj", "check", "--namespace=work", "-o", "json", check=False)
    short = {each["check"]: each["result"] for each in json.loads(checked.stdout) if each["result"] != "ok"}
    assert (checked.returncode, short | {"resizing": "any"}) == (
        1,
        {"peaks": "limited", "policy": "failed", "resizing": "any"},
    )


def an_upgrade_replaces_the_crd_and_the_replicas(release, job, task):
    def uids(pods):
        return {pod["metadata"]["uid"] for pod in pods}

    job.running_pod(task)
    replicas, attempts = uids(release.pods()), uids(job.pods())
    release.install(maxMemory="1Gi")
    wait_for(lambda: not replicas & uids(release.pods()), what="the old replicas to go")
    assert release.cluster.api.get(CRD)["spec"]["names"]["shortNames"] == ["maj"]
    assert uids(job.pods()) == attempts
    job.tell(task)
    assert_retried_once(job, task)


def the_standby_takes_over(release, job, task, cleanly):
    """The task runs out of memory as the leader goes, so that it is the successor who must retry it."""
    seconds = replace_leader(release, cleanly, meanwhile=lambda: job.tell(task))
    print(f"takeover after {'a clean stop' if cleanly else 'SIGKILL'}: {seconds:.1f} s")
    assert_retried_once(job, task)


def assert_retried_once(job, task):
    wait_for(lambda: job.status().get("succeeded") == task + 1, what=f"task {task} to succeed")
    assert job.limits(task) == ["64Mi", "128Mi"]


def uninstall_beside_a_managed_job(release):
    space, forbidding = PolicySpace(release.cluster), cron_job("forbidding", HOLD)
    forbidding["spec"]["concurrencyPolicy"] = "Forbid"
    space.enable("Manage")
    space.create(forbidding)
    managed = run_now(space, "forbidding")
    (pod,) = managed.running_pods()
    assert managed.get()["spec"]["managedBy"] == MANAGED_BY
    with ThreadPoolExecutor() as pool:
        uninstalling = pool.submit(release.uninstall)
        wait_for(lambda: "waiting for 1 unfinished" in release.logs("uninstall"), what="the hook to wait")
        space.let_go(pod)
        uninstalling.result()
    managed.succeed()
    status = space.policy_status()
    assert "admission" not in status
    assert [(each["status"], each["reason"]) for each in status["conditions"]] == [("False", "OperatorUninstalled")]


def uninstalling_strands_nothing(release, job, task):
    cluster = release.cluster
    assert FINALIZER in job.running_pod(task)["metadata"]["finalizers"]
    uninstall_beside_a_managed_job(release)
    wait_for(lambda: not release.pods(), what="the replicas to go")

    assert not [pod for pod in cluster.api.get("/api/v1/pods")["items"] if pod["metadata"].get("finalizers")]
    assert job.running_pod(task)
    assert job.status()["succeeded"] == task, "the CRD and the job survive"
    kinds = "clusterroles,clusterrolebindings,roles,rolebindings,serviceaccounts,deployments,jobs,services,pdb"
    left = cluster.kubectl("get", kinds, "--all-namespaces", f"--selector=app.kubernetes.io/name={NAME}", "-o", "name")
    assert not left.stdout

    cluster.api.delete("/api/v1/namespaces/work/pods")
    wait_for(lambda: not job.pods(), what="the job's pods to go")
