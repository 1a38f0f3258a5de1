"""Which namespaces and workloads a policy covers."""

import pytest

from memoryaware.api.policy import DefaultPolicy
from memoryaware.policies.bounds import Bounds
from memoryaware.policies.job_patch import patch_job
from memoryaware.policies.policies import JobFacts, subject_of
from memoryaware.views.pod import Pod
from unit.diagnosis.pods import START
from unit.policies.namespace import job_pod, policy


@pytest.mark.parametrize(
    ("namespace", "label", "served", "is_covered"),
    [
        ("team-a", "", [], True),
        ("team-a", "enabled", [], True),
        ("team-a", "disabled", [], False),
        ("kube-system", "enabled", [], False),
        ("kube-flannel", "", [], False),
        ("kubeflow", "", [], True),
        ("vault", "", [], False),
        ("vault-2", "", [], True),
        ("openshift-etcd", "", [], False),
        ("team-a", "", ["team-a"], True),
        ("team-b", "", ["team-a"], False),
    ],
)
def test_what_the_default_policy_covers(namespace, label, served, is_covered):
    default = DefaultPolicy(mode="Observe", exclude_namespaces=["vault", "openshift-*"], namespaces=served)
    assert default.covers(namespace, label) is is_covered


@pytest.mark.parametrize(
    ("cron_job", "applies"), [("etl-eu", "a-trial"), ("etl", "rest"), ("my-etl-eu", "rest"), ("", "rest")]
)
def test_a_policy_with_workloads_leaves_the_others_to_the_next(cron_job, applies):
    policies = [policy("Observe", "rest"), policy(name="a-trial", workloads=["airflow/*", "cronjob/etl-*"])]
    pod, job = Pod(job_pod(name="etl-eu")), JobFacts(cron_job)
    assert subject_of(pod, policies, job, START).policy.name == applies
    assert bool(subject_of(pod, policies[1:], job, START)) is (applies == "a-trial")


@pytest.mark.parametrize(("name", "is_managed"), [("etl", True), ("other", False)])
def test_only_the_named_workloads_are_managed(name, is_managed):
    job = {"metadata": {"name": name}, "spec": {"template": {"spec": job_pod()["spec"]}}}
    assert bool(patch_job(job, [policy("Manage", workloads=["job/etl"])], "admin", Bounds(), START)) is is_managed
