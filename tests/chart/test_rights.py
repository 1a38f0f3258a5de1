"""The chart grants what docs/operating.md explains, where it says, and no more."""

import re

from chart.rendering import documented_rows, of_kind, render

CLUSTER = None


def rights(values, account="memory-aware-jobs"):
    """(namespace, resource, verb) for all that the account may do."""
    objects = render(values)
    roles = {
        (role["metadata"].get("namespace"), role["metadata"]["name"]): role["rules"]
        for role in of_kind(objects, "Role", "ClusterRole")
    }
    found = set()
    for binding in of_kind(objects, "RoleBinding", "ClusterRoleBinding"):
        if binding["subjects"] == [{"kind": "ServiceAccount", "name": account, "namespace": "ops"}]:
            namespace = binding["metadata"].get("namespace")
            for rule in roles[namespace, binding["roleRef"]["name"]]:
                found |= {(namespace, resource, verb) for resource in rule["resources"] for verb in rule["verbs"]}
    return found


def documented(places):
    return {
        (namespace, resource, verb)
        for resources, verbs, where, _ in documented_rows("Rights")
        for namespace in places.get(where, [])
        for resource in re.findall("`(.+?)`", resources)
        for verb in verbs.split(", ")
    }


def test_for_all_namespaces():
    assert rights({}) == documented(
        {
            "served": [CLUSTER],
            "its own namespace": ["ops"],
            "cluster": [CLUSTER],
            "cluster, unless confined": [CLUSTER],
            "its own Secret": ["ops"],
            "its own configuration": [CLUSTER],
        }
    )


def test_for_listed_namespaces():
    places = {
        "served": ["a", "b"],
        "its own namespace": ["ops"],
        "cluster": [CLUSTER],
        "`default`": ["default"],
    }
    assert rights({"namespaces": ["a", "b"]}) == documented(places)


def test_a_release_can_keep_to_its_namespaces():
    values = {"namespaces": ["a"], "crds": {"enabled": False}, "rbac": {"aggregate": False, "readNodes": False}}
    assert {each["metadata"].get("namespace") for each in render(values)} == {"ops", "a"}
    assert rights(values) == documented({"served": ["a"], "its own namespace": ["ops"]})


def test_only_its_own_lease_can_be_read_or_changed():
    rules = [rule for role in of_kind(render(), "Role") for rule in role["rules"] if rule["resources"] == ["leases"]]
    assert [(rule["verbs"], rule.get("resourceNames")) for rule in rules] == [
        (["create"], None),
        (["get", "update"], ["memory-aware-jobs"]),
    ]


def test_the_hooks_have_only_what_they_need():
    values = {"namespaces": ["a"]}
    assert rights(values, "memory-aware-jobs-uninstall") == {
        *(("a", resource, "list") for resource in ("pods", "jobs", "cronjobs", "memorypolicies")),
        ("a", "memorypolicies/status", "patch"),
        ("ops", "deployments", "get"),
        ("a", "pods", "patch"),
        ("a", "events", "create"),
    }
    assert rights(values, "memory-aware-jobs-test") == {("a", "memoryawarejobs", "get")}


def test_roles_can_be_left_to_the_admin():
    assert not [each for each in render({"rbac": {"create": False}}) if "Role" in each["kind"]]


def test_the_metrics_api_is_read_only_where_it_is_sampled_and_never_through_the_nodes_proxy():
    for values, samples in (
        ({}, True),
        ({"metricsApi": {"enabled": False}}, False),
        ({"agent": {"enabled": True}}, False),
    ):
        objects = render(values)
        rules = [rule for role in of_kind(objects, "Role", "ClusterRole") for rule in role["rules"]]
        assert [rule["verbs"] for rule in rules if rule["apiGroups"] == ["metrics.k8s.io"]] == [["list"]] * samples
        assert ("--no-metrics-api" in str(of_kind(objects, "Deployment"))) != samples
        assert "nodes/proxy" not in str(rules)
