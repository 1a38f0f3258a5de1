"""A MemoryPolicy with a mistake is refused at `kubectl apply`, and the message names the field."""

import json

import pytest

from memoryaware.api.policy import PolicySpec

CAPPED = {"memory": {"max": "8Gi"}}


def apply(cluster, spec, name="default"):
    policy = {
        "apiVersion": "memoryaware.dev/v1alpha1",
        "kind": "MemoryPolicy",
        "metadata": {"name": name},
        "spec": spec,
    }
    command = "apply", "--dry-run=server", "--namespace=default", "-o", "json", "-f", "-"
    return cluster.kubectl(*command, input=json.dumps(policy), check=False)


def expression(**fields):
    return CAPPED | {"selector": {"matchExpressions": [{"key": "team"} | fields]}}


@pytest.mark.parametrize(
    ("spec", "field", "hint"),
    [
        ({}, "spec.memory.max", "required unless mode is Observe"),
        ({"mode": "Manage", "memory": {"factor": 3}}, "spec.memory.max", "required"),
        (CAPPED | {"mode": "assist"}, "spec.mode", '"Assist"'),
        ({"memory": {"max": "8GB"}}, "spec.memory.max", "take no B"),
        ({"memory": {"max": 8}}, "spec.memory.max", "at least 1Mi"),
        ({"memory": {"max": "8Gi", "factor": 1}}, "spec.memory.factor", "from 1.1 to 10"),
        ({"memory": {"max": "8Gi", "shrink": "Limits"}}, "spec.memory.shrink", "RequestsAndLimits"),
        ({"memory": {"max": "8Gi", "missingLimits": "Fill"}}, "spec.memory.missingLimits", "unknown field"),
        (CAPPED | {"selector": {"team": "a"}}, "spec.selector.team", "unknown field"),
        (CAPPED | {"selector": {"matchLabels": {"my team": "a"}}}, "spec.selector.matchLabels", "label's key"),
        (CAPPED | {"selector": {"matchLabels": {"team": "a b"}}}, "spec.selector.matchLabels.team", "should match"),
        (expression(operator="In"), "spec.selector.matchExpressions[0].values", "at least one value"),
        (expression(operator="Exists", values=["a"]), "spec.selector.matchExpressions[0].values", "take none"),
    ],
)
def test_a_mistake_is_refused_naming_the_field(cluster, crds, spec, field, hint):
    answer = apply(cluster, spec)
    assert answer.returncode != 0
    assert field in answer.stderr
    assert hint in answer.stderr


def test_a_name_that_cannot_be_a_label_is_refused(cluster, crds):
    assert "metadata.name must be at most 63" in apply(cluster, CAPPED, "a" * 64).stderr


@pytest.mark.parametrize("spec", [CAPPED, {"mode": "Observe"}, expression(operator="NotIn", values=["a"])])
def test_what_the_server_accepts_the_operator_reads(cluster, crds, spec):
    stored = json.loads(apply(cluster, spec).stdout)["spec"]
    assert PolicySpec.model_validate(stored) == PolicySpec.model_validate(spec)
