"""What the chart renders, and which values it refuses."""

import json

import pytest
import yaml

from chart.rendering import MONITORING, container, helm, of_kind, only, render
from memoryaware import __version__
from support.image import IMAGE, ROOT
from support.release import CHART
from testbed.commands import CommandFailed

EVERYTHING = {**MONITORING, "namespaces": ["a", "123"], "agent": {"enabled": True}, "commonLabels": {"team": "x"}}


def identity(each):
    return each["kind"], each["metadata"].get("namespace"), each["metadata"]["name"]


@pytest.mark.parametrize("program", ["helm", "helm3"])
@pytest.mark.parametrize("values", [{}, EVERYTHING], ids=["defaults", "everything"])
def test_it_passes_lint(program, values):
    helm("lint", "--strict", CHART, "--values=-", program=program, input=json.dumps(values))


def test_helm_3_and_4_render_the_same():
    assert sorted(render(EVERYTHING, program="helm3"), key=identity) == sorted(render(EVERYTHING), key=identity)


def test_its_version_is_the_packages():
    chart = yaml.safe_load((CHART / "Chart.yaml").read_text())
    assert chart["version"] == chart["appVersion"] == __version__


@pytest.mark.parametrize("program", ["helm", "helm3"])
@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"replicaCount": 1}, "replicaCount"),
        ({"image": {"tga": "1"}}, "tga"),
        ({"resources": {"limit": {}}}, "limit"),
        ({"metrics": {"serviceMonitor": {"enable": True}}}, "enable"),
        ({"namespaces": "a"}, "namespaces"),
        ({"namespaces": [""]}, "namespaces"),
        ({"maxMemory": "16GB"}, "maxMemory"),
        ({"qps": 0}, "qps"),
        ({"serviceAccount": {"create": False}}, "serviceAccount.name"),
    ],
)
def test_a_mistaken_value_is_refused_by_name(program, values, named):
    with pytest.raises(CommandFailed, match=f"(?s)Error.*{named}"):
        render(values, program=program)


def test_by_default_two_replicas_have_probes_resources_and_a_budget():
    deployment, budget = only(render(), "Deployment"), only(render(), "PodDisruptionBudget")
    operator = container(deployment)
    assert deployment["spec"]["replicas"] == 2
    assert "--leader-elect" in operator["args"]
    assert operator["image"] == IMAGE
    assert operator["livenessProbe"]["httpGet"]["path"] == "/healthz"
    assert operator["readinessProbe"]["httpGet"]["path"] == "/readyz"
    assert operator["resources"]["requests"].keys() == {"cpu", "memory"}
    assert operator["resources"]["limits"].keys() == {"memory"}
    assert operator["securityContext"]["readOnlyRootFilesystem"]
    assert budget["spec"]["selector"] == deployment["spec"]["selector"]
    assert not of_kind(render(), "ServiceMonitor", "PrometheusRule", "ConfigMap", "DaemonSet")


def test_values_become_flags():
    values = {**EVERYTHING, "maxMemory": "64Gi", "qps": 1000000, "log": {"format": "text"}, "extraArgs": ["--x=1"]}
    flags = set(container(only(render(values), "Deployment"))["args"])
    assert flags >= {"--namespace=a", "--namespace=123", "--max-memory=64Gi", "--qps=1000000", "--log-format=text"}
    assert flags >= {"--agent", "--x=1"}
    assert "--agent" not in container(only(render(), "Deployment"))["args"]


@pytest.mark.parametrize(
    ("image", "expected"),
    [
        ({"tag": "1.2"}, "r:1.2"),
        ({"tag": 20260101}, "r:20260101"),
        ({"tag": ""}, f"r:{__version__}"),
        ({"digest": "sha256:" + "0" * 64}, "r@sha256:" + "0" * 64),
    ],
)
def test_the_image_is_named_by_tag_or_digest(image, expected):
    assert container(only(render({"image": {"repository": "r", **image}}), "Deployment"))["image"] == expected


def test_the_crds_are_the_generated_ones_and_are_kept():
    generated = [yaml.safe_load(path.read_text())["spec"] for path in sorted((ROOT / "crds").glob("*.yaml"))]
    crds = sorted(of_kind(render(), "CustomResourceDefinition"), key=identity)
    assert [crd["spec"] for crd in crds] == generated
    assert {crd["metadata"]["annotations"]["helm.sh/resource-policy"] for crd in crds} == {"keep"}
    for crd in of_kind(render({"crds": {"keep": False}}), "CustomResourceDefinition"):
        assert "helm.sh/resource-policy" not in crd["metadata"].get("annotations", {})


def test_a_second_release_of_the_same_name_shares_no_object():
    first = render({"namespaces": ["a"]}, namespace="a")
    second = render({"namespaces": ["b"], "crds": {"enabled": False}}, namespace="b")
    assert not set(map(identity, first)) & set(map(identity, second))


def test_the_longest_release_name_gives_valid_distinct_names():
    objects = render(MONITORING, release="x" * 53)
    assert len(set(map(identity, objects))) == len(objects)
    assert all(len(each["metadata"]["name"]) <= 63 for each in of_kind(objects, "Service", "Job", "MemoryAwareJob"))


def test_the_uninstall_hooks_run_first_and_last_and_keep_to_the_releases_namespaces():
    jobs = {each["metadata"]["annotations"]["helm.sh/hook"]: each for each in of_kind(render(EVERYTHING), "Job")}
    for hook, flag in (("pre-delete", "--wait-for-jobs=60"), ("post-delete", "--release-pods")):
        assert {flag, "--namespace=a", "--namespace=123"} <= set(container(jobs[hook])["args"])
    assert not of_kind(render({"uninstall": {"releasePods": False}}), "Job")


def test_every_pod_can_be_pulled_and_placed_like_the_operators():
    settings = {"imagePullSecrets": [{"name": "s"}], "tolerations": [{"key": "k"}], "priorityClassName": "p"}
    objects = render(settings)
    specs = [each["spec"]["template"]["spec"] for each in of_kind(objects, "Deployment", "Job", "MemoryAwareJob")]
    for spec in [*specs, only(objects, "Pod")["spec"]]:
        assert {key: spec[key] for key in settings} == settings
