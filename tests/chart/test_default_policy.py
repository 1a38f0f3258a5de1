"""The chart's `defaultPolicy`."""

import json

import pytest

from chart.rendering import container, helm, of_kind, only, render
from memoryaware.api import names
from memoryaware.api.policy import DefaultPolicy
from support.release import CHART

HOOKS = "MutatingWebhookConfiguration"
ASSIST = ["mode=Assist", "memory.max=8Gi"]


def with_flags(*settings, program="helm"):
    flags = [f"--set=defaultPolicy.{each}" for each in settings]
    return helm("template", "x", CHART, *flags, program=program, check=False)


def hooks_of(values):
    return {each["name"].partition(".")[0]: each for each in only(render(values), HOOKS)["webhooks"]}


@pytest.mark.parametrize("values", [{"defaultPolicy": None}, {"defaultPolicy": {"memory": {"max": "8Gi"}}}])
def test_without_a_mode_nothing_changes(values):
    assert of_kind(render(values), "Deployment") == of_kind(render(), "Deployment")
    assert "default-policy" not in json.dumps(render(values))


def test_observing_sends_no_more_to_the_webhook():
    assert hooks_of({"defaultPolicy": {"mode": "Observe"}}).keys() == hooks_of({}).keys()


def test_the_operator_and_the_plugin_get_the_same_policy():
    memory = {"max": "1.5Gi", "factor": "1.5", "maxGuesses": 0, "learnFromSiblings": False, "errorPatterns": ["$(A)"]}
    given = {"mode": "Manage", "memory": memory, "workloads": ["cronjob/*"], "excludeNamespaces": ["vault-*"]}
    deployment = only(render({"defaultPolicy": given}), "Deployment")
    published = deployment["metadata"]["annotations"][names.DEFAULT_POLICY_ANNOTATION]
    assert names.DEFAULT_POLICY_LABEL in deployment["metadata"]["labels"]
    assert f"--default-policy={published.replace('$', '$$')}" in container(deployment)["args"]
    expected = DefaultPolicy.model_validate(given | {"excludeNamespaces": ["vault-*", "ops"]})
    assert DefaultPolicy.model_validate_json(published) == expected


def test_its_webhook_differs_only_in_its_namespaces_and_no_pod_meets_both():
    hooks = hooks_of({"defaultPolicy": {"mode": "Assist", "memory": {"max": "8Gi"}, "excludeNamespaces": ["a-*"]}})
    labelled, default = hooks["policy"], hooks["default-policy"]
    differing = {key for key in labelled | default if labelled.get(key) != default.get(key)}
    assert differing == {"name", "namespaceSelector", "matchConditions"}
    assert [(each["operator"], each["values"]) for each in default["namespaceSelector"]["matchExpressions"]] == [
        ("NotIn", ["enabled", "disabled"]),
        ("NotIn", ["kube-system", "kube-node-lease", "ops"]),
    ]
    *shared, excluded = default["matchConditions"]
    assert shared == labelled["matchConditions"] and '"^(kube-.*|a-.*|ops)$"' in excluded["expression"]


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        (["mode=assist"], "mode"),
        (["mode=Assist"], "memory.max"),
        (["mode=Assist", "memory.max=8GB"], "memory.max"),
        (["mode=Assist", "memory.max=8"], "memory.max"),
        (["mode=Assist", "memory.max=0.0Gi"], "memory.max"),
        ([*ASSIST, "memory.factor=1.05"], "memory.factor"),
        ([*ASSIST, "memory.factor=11"], "memory.factor"),
        ([*ASSIST, "memory.shrink=requests"], "memory.shrink"),
        ([*ASSIST, "memory.maximum=1Gi"], "maximum"),
        ([*ASSIST, "excludeNamespaces={Team A}"], "excludeNamespaces"),
        ([*ASSIST, "workloads=cronjob/a"], "workloads"),
        ([*ASSIST, "selector.matchExpressions[0].key=a", "selector.matchExpressions[0].operator=In"], "values"),
    ],
)
def test_a_mistake_fails_the_install_and_is_named(settings, named):
    result = with_flags(*settings)
    said = result.stderr.replace("/", ".")
    assert result.returncode and "defaultPolicy" in said and named in said, said


@pytest.mark.parametrize("program", ["helm", "helm3"])
def test_what_set_makes_of_numbers_is_taken(program):
    assert with_flags(*ASSIST, "memory.factor=1.5", "memory.maxGuesses=3", program=program).returncode == 0


def test_assisting_without_admission_is_refused():
    flags = ["--set=defaultPolicy.mode=Assist,defaultPolicy.memory.max=8Gi,namespaces={a}"]
    assert "needs admission.enabled=true" in helm("template", "x", CHART, *flags, check=False).stderr
