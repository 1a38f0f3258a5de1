"""`enable` without a cluster: what --dry-run prints, what a repeat keeps, and what is refused."""

import json

import pytest
import yaml

from memoryaware.api.policy import Admission
from memoryaware.cli.enable import Request, what_is_missing

NAMESPACE = {
    "apiVersion": "v1",
    "kind": "Namespace",
    "metadata": {"name": "team-a", "labels": {"memoryaware.dev/admission": "enabled"}},
}


def policy(**spec):
    metadata = {"name": "default", "namespace": "team-a"}
    return {"apiVersion": "memoryaware.dev/v1alpha1", "kind": "MemoryPolicy", "metadata": metadata, "spec": spec}


@pytest.mark.parametrize(
    ("flags", "objects"),
    [
        (["--max=8Gi"], [NAMESPACE, policy(mode="Assist", memory={"max": "8Gi"})]),
        (
            ["--max=8Gi", "--shrink=requests"],
            [NAMESPACE, policy(mode="Assist", memory={"max": "8Gi", "shrink": "Requests"})],
        ),
        (["--mode=observe"], [policy(mode="Observe")]),
        (
            ["--max=8Gi", "--mode=Manage", "--factor=1.5"],
            [NAMESPACE, policy(mode="Manage", memory={"max": "8Gi", "factor": 1.5})],
        ),
    ],
)
def test_a_dry_run_prints_the_objects_with_no_cluster(maj, flags, objects):
    assert list(yaml.safe_load_all(maj("enable", "-n", "team-a", "--dry-run", *flags).out)) == objects
    assert json.loads(maj("enable", "-n", "team-a", "--dry-run", "-o=json", *flags).out)["items"] == objects


def test_a_repeat_changes_only_what_is_given():
    current = policy(mode="Manage", selector={"matchLabels": {"a": "b"}}, memory={"max": "8Gi", "step": "1Gi"})
    assert Request(cap="16Gi").applied_to(current) == current["spec"] | {"memory": {"max": "16Gi", "step": "1Gi"}}
    assert Request(mode="assist").applied_to(current) == current["spec"] | {"mode": "Assist"}
    for flag, value in (("none", "None"), ("requests-and-limits", "RequestsAndLimits")):
        assert Request(shrink=flag).applied_to(current)["memory"] == current["spec"]["memory"] | {"shrink": value}


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["-n=a", "--dry-run"], "give --max"),
        (["-n=a", "--max=8GB"], "did you mean 8Gi?"),
        (["-n=a", "--max=8Gi", "--factor=1"], "--factor"),
        (["-n=a", "--max=8Gi", "--factor=nan", "--dry-run"], "factor"),
        (["-n=a", "--max=8Gi", "--mode=help"], "--mode"),
        (["-n=a", "--max=8Gi", "-o=json"], "--dry-run"),
        (["-n=Team A", "--max=8Gi", "--dry-run"], "--namespace"),
        (["--max=8Gi", "--dry-run"], "with -n NAME"),
        (["-n=a", "--max=8Gi"], "no cluster"),
    ],
)
def test_a_mistake_gets_one_line(maj, flags, said):
    assert said in maj("enable", *flags).refusal


@pytest.mark.parametrize(
    ("admission", "said"),
    [
        (None, "no operator answered"),
        (Admission.DISABLED, "admission.enabled=true"),
        (Admission.UNREACHABLE, "can reach the operator's webhook"),
        (Admission.NOT_LABELLED, "kubectl label namespace team-a memoryaware.dev/admission=enabled"),
    ],
)
def test_each_missing_part_is_named(admission, said):
    assert said in what_is_missing("team-a", {"admission": admission})
