"""Metrics by namespace, and the bound on their number."""

from prometheus_client import CollectorRegistry

from memoryaware.accounting.cost import EndedPod
from memoryaware.api.size import ContainerSize, Role, Size
from memoryaware.controller.runtime.namespace_metrics import MAX_NAMESPACES, OTHER, Incident, NamespaceMetrics

SIZE = Size((ContainerSize("main", Role.MAIN, 100, 200),))


def namespaces_in(metrics):
    return {sample.labels["namespace"] for family in metrics.collect() for sample in family.samples}


def test_a_pod_counts_in_its_namespace_and_a_false_success_is_dated_by_its_end():
    metrics, registry = NamespaceMetrics(lambda: 5000), CollectorRegistry()
    registry.register(metrics)
    metrics.add_pod("a", EndedPod("p", 1000, 10, "OOMKilled", "", SIZE, false_success=True))
    metrics.add_pod("a", EndedPod("q", 2000, 20, "Completed", "", SIZE, rescued=True))
    metrics.add_incident("a", Incident.JOB_FAILED)
    metrics.add_incident("b", Incident.CAP_REACHED, 0)

    def value(name, **labels):
        return registry.get_sample_value(f"memoryaware_namespace_{name}", {"namespace": "a", **labels})

    assert (value("pods_total", cause="OOMKilled"), value("rescued_total")) == (1, 1)
    assert (value("reserved_memory_byte_seconds_total"), value("lost_memory_byte_seconds_total")) == (3000, 1000)
    assert {each: value("incidents_total", kind=each) for each in Incident} == {
        "FalseSuccess": 1,
        "JobFailed": 1,
        "CapReached": 0,
    }
    assert [value("last_incident_timestamp_seconds", kind=each) for each in Incident] == [5000, 1000, None]
    assert namespaces_in(metrics) == {"a"}


def test_namespaces_past_the_bound_share_a_label_until_one_has_been_idle():
    now = 0
    metrics = NamespaceMetrics(lambda: now)
    for number in range(3 * MAX_NAMESPACES):
        metrics.add_incident(f"n{number}", Incident.JOB_FAILED)
    assert namespaces_in(metrics) == {OTHER, *(f"n{number}" for number in range(MAX_NAMESPACES))}
    now = 3 * 3600
    metrics.add_incident("n0", Incident.JOB_FAILED)
    metrics.add_incident("new", Incident.JOB_FAILED)
    found = namespaces_in(metrics)
    assert len(found) == MAX_NAMESPACES + 1
    assert {"n0", "new"} <= found and "n1" not in found
