"""`kubectl maj enable` and `disable`, against the chart on a cluster of their own."""

from contextlib import contextmanager

import pytest
import yaml

from chart.installing import fresh_cluster
from memoryaware.api import names
from support.manifests import HOLD, as_batch_job, container, job
from support.policies import run_now
from support.release import Release
from support.spaces import Space, limits
from testbed import wait_for


def maj(space, *arguments, kubeconfig=None, wait="60s"):
    flags = [f"--request-timeout={wait}", *([f"--kubeconfig={kubeconfig}"] if kubeconfig else [])]
    return space.kubectl("maj", *arguments, *flags, check=False)


def said(result):
    assert result.returncode == 0, result.stderr
    return result.stdout


def refusal(result):
    assert (result.returncode, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    return line


def policy_of(space):
    return space.find(f"/apis/{names.API_VERSION}/namespaces/{space.name}/memorypolicies/default")


def has_label(space):
    return names.ADMISSION_LABEL in space.api.get(f"/api/v1/namespaces/{space.name}")["metadata"]["labels"]


def user_with_role(space, role, folder):
    space.kubectl("create", "rolebinding", role, f"--clusterrole={role}", f"--user={role}")
    may_list = ["auth", "can-i", "list", "memorypolicies", f"--as={role}"]
    wait_for(lambda: space.kubectl(*may_list, check=False).returncode == 0, what="the role to be aggregated")
    config = yaml.safe_load(space.cluster.kubeconfig.read_text())
    config["users"][0]["user"]["as"] = role
    (folder / role).write_text(yaml.safe_dump(config))
    return folder / role


@pytest.fixture(scope="module")
def release(embedded):
    with fresh_cluster() as cluster:
        assert "no CRD" in refusal(maj(Space(cluster, "early"), "enable", "--max=1Gi"))
        release = Release(cluster, "memory-aware-jobs", {"replicas": 1})
        release.install()
        yield release


@pytest.mark.timeout(900)
@pytest.mark.slow
def test_enable_disable_and_what_each_says(release, tmp_path):
    """One test, because its steps share an installation that the last of them removes."""
    with the_printed_objects_rescue_the_example(Space(release.cluster, "team-c")):
        observe_then_manage_then_disable(Space(release.cluster, "team-a"))
        a_missing_right_is_named(Space(release.cluster, "team-b"), tmp_path)
    a_missing_operator_is_named(release, Space(release.cluster, "team-d"))


def observe_then_manage_then_disable(space):
    assert "mode Observe: from now on" in said(maj(space, "enable", "--mode=observe"))
    assert not has_label(space)
    assert "mode Manage" in said(maj(space, "enable", "--mode=manage", "--max=256Mi"))
    assert has_label(space)
    (line,) = said(maj(space, "enable", "--max=1Gi", "--factor=3")).splitlines()
    assert "mode Manage" in line
    assert "up to 1Gi" in line
    assert policy_of(space)["spec"]["memory"].items() >= {"max": "1Gi", "factor": 3}.items()
    assert "mode: Manage" in said(maj(space, "enable", "--max=2Gi", "--dry-run"))
    assert policy_of(space)["spec"]["memory"]["max"] == "1Gi"

    managed = space.run(as_batch_job(job(container(f"{HOLD}; true"), name="managed")))
    (pod,) = managed.running_pods()
    assert "Would remove" in said(maj(space, "disable", "--dry-run"))
    assert policy_of(space)
    removed, running = said(maj(space, "disable")).splitlines()
    assert removed.startswith('Removed MemoryPolicy "default" and the admission label')
    assert running.startswith("1 managed Job is still running")
    assert managed.name in running
    assert (policy_of(space), has_label(space)) == (None, False)
    space.let_go(pod)
    managed.succeed()
    assert said(maj(space, "disable")) == 'Namespace "team-a" has no policy: new work runs as written.\n'

    later = space.run(as_batch_job(job(container("exec hog 90", "64Mi"), name="later", backoffLimit=0)))
    later.fail()
    assert "managedBy" not in later.get()["spec"]
    assert [limits(pod)["main"] for pod in later.pods()] == ["64Mi"]


def a_missing_right_is_named(space, folder):
    viewer, admin = (user_with_role(space, role, folder) for role in ("view", "admin"))
    assert 'cannot create resource "memorypolicies"' in refusal(maj(space, "enable", "--max=1Gi", kubeconfig=viewer))
    line = refusal(maj(space, "enable", "--max=1Gi", kubeconfig=admin))
    assert line.startswith("error: no permission to label the namespace")
    space.cluster.kubectl(*line.partition(" runs kubectl ")[2].split())
    assert "mode Assist" in said(maj(space, "enable", kubeconfig=admin))
    disabled = maj(space, "disable", kubeconfig=admin)
    assert "an administrator can remove it" in disabled.stderr
    assert (disabled.returncode, policy_of(space)) == (0, None)
    mistyped = space.cluster.kubectl("maj", "enable", "--namespace=team-z", "--max=1Gi", check=False)
    assert refusal(mistyped) == 'error: no namespace "team-z"'


@contextmanager
def the_printed_objects_rescue_the_example(space):
    """Other steps run while the Job waits out its backoff."""
    printed = said(maj(space, "enable", "--max=1Gi", "--dry-run"))
    assert (policy_of(space), has_label(space)) == (None, False)
    space.kubectl("apply", "--filename=-", input=printed)
    wait_for(lambda: policy_of(space).get("status", {}).get("admission") == "Active", what="admission")
    space.apply("unedited-job.yaml")
    space.apply("unedited-cronjob.yaml")
    examples = [space.job("unedited", "batch/v1", "Job"), run_now(space, "export")]
    yield
    for example in examples:
        example.succeed()
        assert [limits(pod)["main"] for pod in example.pods()] == ["64Mi", "128Mi"]
    said(maj(space, "enable", "--mode=observe"))
    assert not has_label(space)


def a_missing_operator_is_named(release, space):
    said(maj(space, "enable", "--max=1Gi"))
    release.uninstall()
    wait_for(lambda: not release.pods(), what="the operator to go")
    # The first finds the status that the operator left behind, and the second gets none.
    assert "no operator answered" in refusal(maj(space, "enable", wait="3s"))
    assert "no operator answered" in refusal(maj(space, "enable", "--max=2Gi", wait="3s"))
