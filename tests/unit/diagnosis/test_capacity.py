import pytest

from memoryaware.api.quantity import GI
from memoryaware.diagnosis import Capacity, NodeRoom, is_eligible, reserved_by_node, survey
from unit.diagnosis.pods import RUNNING, node, pod

GPU_TAINT = {"key": "gpu", "value": "yes", "effect": "NoSchedule"}


def affinity(key, operator, *values):
    terms = [{"matchExpressions": [{"key": key, "operator": operator, "values": list(values)}]}]
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}
    return {"affinity": {"nodeAffinity": required}}


def asking(*amounts, resource="cpu", key="containers"):
    return {key: [{"resources": {"limits": {resource: amount}}} for amount in amounts]}


@pytest.mark.parametrize(
    ("spec", "candidate", "eligible"),
    [
        ({"nodeSelector": {"pool": "big"}}, node(labels={"pool": "big"}), True),
        ({"nodeSelector": {"pool": "big"}}, node(), False),
        (affinity("pool", "In", "big"), node(), False),
        (affinity("pool", "NotIn", "big"), node(), True),
        (affinity("cores", "Gt", "8"), node(labels={"cores": "16"}), True),
        ({}, node(taints=[GPU_TAINT]), False),
        ({"tolerations": [{"key": "gpu", "value": "no"}]}, node(taints=[GPU_TAINT]), False),
        ({"tolerations": [{"operator": "Exists"}]}, node(taints=[GPU_TAINT]), True),
        ({}, node(taints=[{**GPU_TAINT, "effect": "PreferNoSchedule"}]), True),
        ({}, node(taints=[{"key": "node.kubernetes.io/memory-pressure", "effect": "NoSchedule"}]), True),
        (asking("3", "1100m"), node(), False),
        (asking("3", "3", key="initContainers"), node(), True),
        (asking(1, resource="nvidia.com/gpu"), node(), False),
        (asking("1Ti", resource="memory"), node(), True),
    ],
)
def test_eligibility(spec, candidate, eligible):
    assert is_eligible(spec, candidate) == eligible


def test_the_largest_node_is_the_one_with_most_room():
    nodes = [node("a", memory="9Gi"), node("b", ready="False"), node("c", memory="64Gi", taints=[GPU_TAINT])]
    assert survey({}, nodes, {"a": 3 * GI, "b": GI}).largest == NodeRoom("b", 8 * GI, GI, "not ready")


def test_with_no_eligible_node_the_obstacle_is_named():
    assert survey({"nodeSelector": {"pool": "big"}}, [node()], {}) == Capacity(
        None, "1 node without the label pool=big"
    )


def test_only_live_daemon_and_static_pods_reserve_memory():
    owned = [("Running", "DaemonSet"), ("Running", "Node"), ("Running", "Job"), ("Failed", "DaemonSet")]
    pods = [pod(phase, RUNNING, metadata={"ownerReferences": [{"kind": kind}]}) for phase, kind in owned]
    assert reserved_by_node(pods) == {"node-7": 4 * GI}
