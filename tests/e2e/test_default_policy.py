"""The way in that the README shows, with the chart's defaults on a cluster of its own."""

import json

import pytest

from chart.installing import fresh_cluster
from e2e.test_enable import maj, policy_of, said, user_with_role
from memoryaware.api import names
from support.policies import PolicySpace, cron_job, limit_of, plain_job, run_now, sizes, task_pod
from support.release import CHART, NAME, Release
from testbed import wait_for

KILLED_ONCE = "exec hog 45"


def unlabelled(cluster, purpose):
    return PolicySpace(cluster, purpose, labels={})


def label_of(space):
    return space.api.get(f"/api/v1/namespaces/{space.name}")["metadata"]["labels"].get(names.ADMISSION_LABEL)


def taught(space):
    """A pod whose next try is raised."""
    pod = task_pod("task")
    space.run_pod(pod)
    space.wait_until_raised(pod, "64Mi")
    return pod


@pytest.mark.timeout(900)
@pytest.mark.slow
def test_observe_then_assist_and_every_way_to_opt_out(embedded, tmp_path):
    """One test, because each step builds on the same installation."""
    with fresh_cluster() as cluster:
        release = Release(cluster, NAME, {"defaultPolicy": {"mode": "Observe", "excludeNamespaces": ["vault-*"]}})
        release.install()
        observing_explains_and_changes_nothing(unlabelled(cluster, "early"))
        assist = "--set=defaultPolicy.mode=Assist", "--set=defaultPolicy.memory.max=512Mi"
        release.helm("upgrade", NAME, CHART, "--reuse-values", "--wait", *assist)
        wait_for(lambda: len(release.pods()) == 2, what="the old replicas to go")

        later = unlabelled(cluster, "later")
        later.create(cron_job("nightly", KILLED_ONCE))
        run = run_now(later, "nightly")
        a_namespaces_own_policy_wins_and_disable_opts_out(unlabelled(cluster, "own"))
        a_team_that_may_not_label_its_namespace_can_opt_out(unlabelled(cluster, "team"), tmp_path)
        run.succeed()
        assert (sizes(run), policy_of(later), label_of(later)) == (["32Mi", "64Mi"], None, None)
        assert "Traceback" not in release.logs()
        without_the_webhook_what_is_left_out_never_calls_it(release, later)


def observing_explains_and_changes_nothing(space):
    killed = space.run_pod(task_pod("task"))
    assert "With mode: Assist" in space.wait_for_event(killed, "OOMKilled")
    wait_for(lambda: space.counted("airflow/dag/task"), what="the profile")
    assert limit_of(space.admit(task_pod("task"))) == "32Mi"
    assert "airflow/dag/task" in said(maj(space, "report"))


def a_namespaces_own_policy_wins_and_disable_opts_out(space):
    pod = taught(space)
    space.enable(max="48Mi")
    space.wait_until_raised(pod, "48Mi")
    patch = json.dumps({"spec": {"workloads": ["cronjob/*"]}})
    space.kubectl("patch", "memorypolicy", "default", "--type=merge", f"--patch={patch}")
    space.wait_until_raised(pod, "32Mi")
    assert "Would label" in said(maj(space, "disable", "--dry-run"))
    assert "takes it out of the default policy" in said(maj(space, "disable"))
    assert (policy_of(space), label_of(space), limit_of(space.admit(pod))) == (None, "disabled", "32Mi")
    said(maj(space, "disable"))
    assert label_of(space) == "disabled"
    assert "Requests are lowered" in said(maj(space, "enable", "--max=1Gi", "--shrink=requests"))
    space.wait_until_raised(pod, "64Mi")


def a_team_that_may_not_label_its_namespace_can_opt_out(space, folder):
    pod, admin = taught(space), user_with_role(space, "admin", folder)
    for _ in range(2):
        assert "mode Observe in place of the default" in said(maj(space, "disable", kubeconfig=admin))
        space.wait_until_raised(pod, "32Mi")
    assert "mode Assist" in said(maj(space, "enable", "--mode=assist", "--max=1Gi", kubeconfig=admin))
    space.wait_until_raised(pod, "64Mi")
    said(maj(space, "forget", "airflow/dag/task", kubeconfig=admin))
    space.wait_until_raised(pod, "32Mi")


def without_the_webhook_what_is_left_out_never_calls_it(release, covered):
    cluster = release.cluster
    left_out = [unlabelled(cluster, each).name for each in ("kube", "vault")]
    left_out.append(PolicySpace(cluster, labels={names.ADMISSION_LABEL: names.ADMISSION_DISABLED}).name)
    cluster.kubectl("scale", f"deployment/{NAME}", f"--namespace={NAME}", "--replicas=0")
    wait_for(lambda: not release.pods(), what="the operator to go")

    def failed_calls():
        lines = cluster.api.get("/metrics").splitlines()
        return sum(
            float(each.split()[-1]) for each in lines if each.startswith("apiserver_admission_webhook_fail_open")
        )

    before = failed_calls()
    for namespace in ("kube-system", NAME, *left_out):
        cluster.api.create(f"/api/v1/namespaces/{namespace}/pods", task_pod("task"), dryRun="All")
        cluster.api.create(f"/apis/batch/v1/namespaces/{namespace}/jobs", plain_job("job"), dryRun="All")
    covered.admit(task_pod("service", pod={"restartPolicy": "Always"}))
    covered.admit(task_pod("task", annotations={names.IGNORE_ANNOTATION: "true"}))
    assert failed_calls() == before
    assert limit_of(covered.admit(task_pod("task"))) == "32Mi"
    assert failed_calls() > before
