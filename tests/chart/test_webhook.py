"""The chart's part in admission."""

import asyncio
import base64
import shutil
import time
from types import SimpleNamespace

import pytest
import yaml

from chart.rendering import container, helm, of_kind, only, render
from memoryaware.api import names
from memoryaware.cluster.client import Client
from memoryaware.controller.policies.certificate import ServingCertificate
from memoryaware.controller.policies.issuer import Issuer
from support.release import CHART
from testbed.commands import CommandFailed

HOOKS = "MutatingWebhookConfiguration"
EXISTING = {"existingSecret": "ours", "caBundle": "-----BEGIN CERTIFICATE-----\nabc\n-----END CERTIFICATE-----\n"}


@pytest.mark.parametrize(
    ("values", "is_on"),
    [
        ({}, True),
        ({"admission": {"enabled": False}}, False),
        ({"namespaces": ["a"]}, False),
        ({"namespaces": ["a"], "admission": {"enabled": True}}, True),
    ],
)
def test_it_is_on_by_default_only_for_the_whole_cluster(values, is_on):
    objects = render(values)
    assert bool(of_kind(objects, HOOKS)) == bool(of_kind(objects, "Secret")) == is_on
    assert ("--webhook-port=9443" in container(only(objects, "Deployment"))["args"]) == is_on
    assert ("lifecycle" in container(only(objects, "Deployment"))) == is_on


def test_it_can_neither_refuse_nor_hold_up_a_pod_and_keeps_to_its_namespaces():
    hook, ping = only(render({"namespaces": ["a", "123"], "admission": {"enabled": True}}), HOOKS)["webhooks"]
    assert [rule["resources"] for rule in ping["rules"]] == [["memoryprofiles"]]
    assert ping["objectSelector"] == {"matchLabels": {names.PING_LABEL: "true"}}
    assert (hook["failurePolicy"], hook["timeoutSeconds"], hook["sideEffects"]) == ("Ignore", 1, "None")
    assert [each["values"] for each in hook["namespaceSelector"]["matchExpressions"]] == [["enabled"], ["a", "123"]]
    assert {operation for rule in hook["rules"] for operation in rule["operations"]} == {"CREATE"}


def rights_to_certificates(values):
    return {
        (role["metadata"].get("namespace"), *rule["resources"], *rule.get("resourceNames", ["any"]))
        for role in of_kind(render(values), "Role", "ClusterRole")
        for rule in role["rules"]
        if "admissionregistration.k8s.io" in rule["apiGroups"] or "secrets" in rule["resources"]
    }


def test_the_operator_has_rights_to_one_secret_and_one_webhook_configuration_and_only_for_its_own_certificate():
    assert rights_to_certificates({}) == {
        ("ops", "secrets", only(render(), "Secret")["metadata"]["name"]),
        (None, "mutatingwebhookconfigurations", only(render(), HOOKS)["metadata"]["name"]),
    }
    for admission in (EXISTING, {"certManager": {"enabled": True}}, {"enabled": False}):
        assert not rights_to_certificates({"admission": admission})


@pytest.mark.parametrize("program", ["helm", "helm3"])
def test_rendering_gives_the_same_bytes_twice_and_no_key(program):
    first, second = (helm("template", "x", CHART, "--set=agent.enabled=true", program=program).stdout for _ in "12")
    assert first == second
    assert "caBundle:" not in first
    assert only(list(filter(None, yaml.safe_load_all(first))), "Secret").keys() == {"apiVersion", "kind", "metadata"}


@pytest.mark.parametrize(
    ("upgraded_to", "patched"),
    [({}, ["secrets", "mutatingwebhookconfigurations"]), (EXISTING, []), ({"certManager": {"enabled": True}}, [])],
)
def test_a_replica_writes_its_authority_only_while_the_configuration_asks_for_it(upgraded_to, patched):
    flags = dict(each.partition("=")[::2] for each in container(only(render(), "Deployment"))["args"])
    stored = {
        "secrets": only(render(), "Secret"),
        "mutatingwebhookconfigurations": only(render({"admission": upgraded_to}), HOOKS),
    }
    written = []

    async def send(method, path, *_):
        plural = path.split("/")[-2]
        written.extend([plural] * (method == "PATCH"))
        return stored[plural] | {"metadata": stored[plural]["metadata"] | {"resourceVersion": "1"}}

    own = flags["--webhook-secret"], flags["--webhook-configuration"]
    asyncio.run(Issuer(Client(SimpleNamespace(send=send)), "ops", *own, ServingCertificate(), time.time)._try())
    assert written == patched


def test_an_existing_secret_is_mounted_and_its_authority_trusted():
    objects = render({"admission": EXISTING})
    bundles = {base64.b64decode(each["clientConfig"]["caBundle"]).decode() for each in only(objects, HOOKS)["webhooks"]}
    assert bundles == {EXISTING["caBundle"]} and not of_kind(objects, "Secret")
    (volume,) = only(objects, "Deployment")["spec"]["template"]["spec"]["volumes"]
    assert volume["secret"]["secretName"] == "ours"


@pytest.mark.parametrize(
    ("admission", "named"),
    [
        ({"existingSecret": "ours"}, "admission.caBundle is needed"),
        ({"caBundle": EXISTING["caBundle"]}, "admission.caBundle is only for"),
        (EXISTING | {"caBundle": "LS0tLS1CRUdJTg=="}, "caBundle"),
        (EXISTING | {"certManager": {"enabled": True}}, "exclude each other"),
    ],
)
def test_a_mistake_about_the_certificate_is_named(admission, named):
    with pytest.raises(CommandFailed, match=named):
        render({"admission": admission})


def test_on_the_hosts_network_a_rollout_needs_no_spare_node():
    spec = only(render({"hostNetwork": True}), "Deployment")["spec"]
    assert spec["strategy"]["rollingUpdate"] == {"maxSurge": 0, "maxUnavailable": 1}
    assert spec["template"]["spec"].items() >= {"hostNetwork": True, "dnsPolicy": "ClusterFirstWithHostNet"}.items()
    assert "hostNetwork" not in only(render(), "Deployment")["spec"]["template"]["spec"]


def test_the_agent_takes_selinux_options():
    agent = only(render({"agent": {"enabled": True, "seLinuxOptions": {"type": "spc_t"}}}), "DaemonSet")
    assert agent["spec"]["template"]["spec"]["securityContext"]["seLinuxOptions"] == {"type": "spc_t"}


@pytest.mark.parametrize("issuer", [{}, {"kind": "ClusterIssuer", "name": "ours"}])
def test_cert_manager_can_make_it_instead(issuer):
    objects = render({"admission": {"certManager": {"enabled": True, "issuerRef": issuer}}})
    certificate, hooks = only(objects, "Certificate"), only(objects, HOOKS)
    assert not of_kind(objects, "Secret") and "caBundle" not in hooks["webhooks"][0]["clientConfig"]
    assert (
        hooks["metadata"]["annotations"]["cert-manager.io/inject-ca-from"] == f"ops/{certificate['metadata']['name']}"
    )
    assert certificate["spec"]["issuerRef"] == (issuer or {"name": only(objects, "Issuer")["metadata"]["name"]})
    (volume,) = only(objects, "Deployment")["spec"]["template"]["spec"]["volumes"]
    assert volume["secret"]["secretName"] == certificate["spec"]["secretName"]


def test_values_reused_from_the_first_release_have_no_admission_and_still_render(tmp_path):
    chart = shutil.copytree(CHART, tmp_path / "chart")
    values = yaml.safe_load((chart / "values.yaml").read_text())
    del values["admission"]
    (chart / "values.yaml").write_text(yaml.safe_dump(values))
    assert "--webhook-port=9443" in helm("template", "x", chart).stdout
