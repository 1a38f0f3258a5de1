"""Which nodes could ever take a pod, and how much memory they could give it."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from fractions import Fraction

from memoryaware.api.base import Json
from memoryaware.api.quantity import parse_quantity
from memoryaware.api.size import Role
from memoryaware.api.text import clean, count_of
from memoryaware.diagnosis.verdict import Capacity, NodeRoom
from memoryaware.views.container import container_specs, request_of, requested_memory
from memoryaware.views.fields import condition, dig, mapping, memory, objects, status_of, strings, text

# Taints that come and go by themselves. They make a node unavailable, not ineligible.
_PASSING_TAINTS = {
    "node.kubernetes.io/unschedulable": "cordoned",
    "node.kubernetes.io/not-ready": "not ready",
    "node.kubernetes.io/unreachable": "not ready",
    "node.kubernetes.io/network-unavailable": "not ready",
    "node.kubernetes.io/memory-pressure": "under memory pressure",
    "node.kubernetes.io/disk-pressure": "under disk pressure",
    "node.kubernetes.io/pid-pressure": "under PID pressure",
    "node.cloudprovider.kubernetes.io/uninitialized": "not ready",
    "node.cilium.io/agent-not-ready": "not ready",
    "karpenter.sh/unregistered": "not ready",
    "karpenter.sh/disrupted": "being removed",
    "ToBeDeletedByClusterAutoscaler": "being removed",
}
# Always served by dynamic resource allocation, so no node lists it.
_DEVICE_CLASS = "deviceclass.resource.kubernetes.io/"
_INTEGER = re.compile(r"-?[0-9]{1,19}")


def reserved_by_node(pods: Iterable[Json]) -> dict[str, int]:
    """The memory that DaemonSet and static pods request: no other pod can ever have it."""
    reserved: Counter[str] = Counter()
    for pod in pods:
        node = text(pod, "spec", "nodeName")
        owners = {text(owner, "kind") for owner in objects(pod, "metadata", "ownerReferences")}
        stays = owners & {"DaemonSet", "Node"} or "kubernetes.io/config.mirror" in mapping(
            pod, "metadata", "annotations"
        )
        if node and stays and text(pod, "status", "phase") not in ("Succeeded", "Failed"):
            reserved[node] += requested_memory(dig(pod, "spec"))
    return dict(reserved)


def reaches(node: Json, volume: Json) -> bool:
    """Whether a pod on this node could use the PersistentVolume."""
    required = {"requiredDuringSchedulingIgnoredDuringExecution": dig(volume, "spec", "nodeAffinity", "required")}
    everywhere = {"affinity": {"nodeAffinity": required}, "tolerations": [{"operator": "Exists"}]}
    return not dig(volume, "spec", "nodeAffinity", "required") or is_eligible(everywhere, node)


def is_eligible(pod_spec: Json, node: Json) -> bool:
    """Whether the node could take the pod once it is empty and well, memory aside."""
    return not _obstacle(pod_spec, _demands(pod_spec), node)


def placement_key(pod_spec: Json) -> str:
    """Equal for pods that the same nodes could take, memory aside."""
    demands = [
        (role, {name: amount for name, amount in mapping(spec, "resources", kind).items() if name != "memory"})
        for spec, role in ((pod_spec, None), *container_specs(pod_spec))
        for kind in ("requests", "limits")
    ]
    return repr([*map(pod_spec.get, ("nodeName", "nodeSelector", "affinity", "tolerations", "overhead")), demands])


def survey(pod_spec: Json, nodes: Iterable[Json], reserved: Mapping[str, int], only_measured: bool = False) -> Capacity:
    """With `only_measured`, the largest node is picked among those that are in `reserved`, if any is eligible."""
    demands, nodes = _demands(pod_spec), list(nodes)
    found = _survey(pod_spec, demands, nodes, reserved, only_measured)
    devices = (resource for resource, amount in demands.items() if "/" in resource and amount)
    if nodes and (missing := tuple(each for each in devices if not any(_offered(node, each) for node in nodes))):
        others = {resource: amount for resource, amount in demands.items() if resource not in missing}
        without_devices = _survey(pod_spec, others, nodes, reserved, only_measured)
        return found._replace(missing_devices=missing, without_devices=without_devices)
    return found


def _survey(
    pod_spec: Json, demands: Mapping[str, Fraction], nodes: list[Json], reserved: Mapping[str, int], only_measured: bool
) -> Capacity:
    rooms = []
    obstacles: Counter[str] = Counter()
    for node in nodes:
        if obstacle := _obstacle(pod_spec, demands, node):
            obstacles[obstacle] += 1
        else:
            name = text(node, "metadata", "name")
            allocatable = memory(node, "status", "allocatable")
            rooms.append(NodeRoom(name, allocatable, reserved.get(name, 0), _unavailable(node)))
    if rooms:
        measured = [each for each in rooms if each.name in reserved] if only_measured else []
        largest = min(measured or rooms, key=lambda each: (-each.room, bool(each.unavailable), each.name))
        return Capacity(largest, rooms=tuple(each.room for each in rooms))
    worst = sorted(obstacles, key=lambda obstacle: (-obstacles[obstacle], obstacle))[:3]
    described = "; ".join(f"{count_of(obstacles[obstacle], 'node')} {obstacle}" for obstacle in worst)
    return Capacity(None, described or "the cluster has no nodes")


def _offered(node: Json, resource: str) -> Fraction:
    """A device that is unhealthy, or whose plugin restarts, leaves `allocatable` but stays in `capacity`."""
    fields = ("allocatable", "capacity") if "/" in resource else ("allocatable",)
    return max(parse_quantity(dig(node, "status", field, resource)) or Fraction(0) for field in fields)


def _unavailable(node: Json) -> str:
    if dig(node, "spec", "unschedulable"):
        return "cordoned"
    if status_of(condition(node, "Ready")) in ("False", "Unknown"):
        return "not ready"
    keys = (text(taint, "key") for taint in objects(node, "spec", "taints"))
    return next((_PASSING_TAINTS[key] for key in keys if key in _PASSING_TAINTS), "")


def _obstacle(pod_spec: Json, demands: Mapping[str, Fraction], node: Json) -> str:
    labels, name = mapping(node, "metadata", "labels"), text(node, "metadata", "name")
    if text(pod_spec, "nodeName") not in ("", name):
        return "other than its nodeName"
    for key, value in mapping(pod_spec, "nodeSelector").items():
        if labels.get(key) != value:
            return f"without the label {clean(f'{key}={value}', 130)}"
    required = dig(pod_spec, "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution")
    if required and not any(_matches(term, labels, name) for term in objects(required, "nodeSelectorTerms")):
        return "outside its node affinity"
    tolerations = objects(pod_spec, "tolerations")
    for taint in objects(node, "spec", "taints"):
        repels = taint.get("effect") in ("NoSchedule", "NoExecute") and text(taint, "key") not in _PASSING_TAINTS
        if repels and not any(_tolerates(each, taint) for each in tolerations):
            return f"with the untolerated taint {clean(text(taint, 'key'), 130)}"
    for resource, amount in demands.items():
        if amount > _offered(node, resource):
            return f"with too little {clean(resource, 130)}"
    return ""


def _matches(term: Json, labels: Json, name: str) -> bool:
    checks = [(each, labels) for each in objects(term, "matchExpressions")]
    checks += [(each, {"metadata.name": name}) for each in objects(term, "matchFields")]
    return bool(checks) and all(_holds(requirement, values) for requirement, values in checks)


def _holds(requirement: Json, labels: Json) -> bool:
    key, values = text(requirement, "key"), strings(requirement, "values")
    match text(requirement, "operator"):
        case "In":
            return labels.get(key) in values
        case "NotIn":
            return labels.get(key) not in values
        case "Exists":
            return key in labels
        case "DoesNotExist":
            return key not in labels
        case operator:
            return len(values) == 1 and _compares(text(labels, key), operator, values[0])


def _compares(left: str, operator: str, right: str) -> bool:
    if not (_INTEGER.fullmatch(left) and _INTEGER.fullmatch(right)):
        return False
    return (operator == "Gt" and int(left) > int(right)) or (operator == "Lt" and int(left) < int(right))


def _tolerates(toleration: Json, taint: Json) -> bool:
    if any(text(toleration, field) not in ("", text(taint, field)) for field in ("key", "effect")):
        return False
    operator = text(toleration, "operator") or "Equal"
    if operator == "Equal":
        return bool(text(toleration, "key")) and text(toleration, "value") == text(taint, "value")
    return operator == "Exists" or _compares(text(taint, "value"), operator, text(toleration, "value"))


def _demands(pod_spec: Json) -> dict[str, Fraction]:
    """The pod's effective request for everything but memory."""
    specs = list(container_specs(pod_spec))
    resources = {
        resource
        for holder in (pod_spec, *(spec for spec, _ in specs))
        for kind in ("requests", "limits")
        for resource in mapping(holder, "resources", kind)
        if isinstance(resource, str) and resource != "memory" and not resource.startswith(_DEVICE_CLASS)
    }
    demands = {}
    for resource in sorted(resources):
        sidecars = mains = most = Fraction(0)
        for spec, role in specs:
            amount = parse_quantity(request_of(spec, resource)) or 0
            if role is Role.INIT:
                most = max(most, sidecars + amount)
            elif role is Role.SIDECAR:
                sidecars += amount
            else:
                mains += amount
        pod_level = parse_quantity(dig(pod_spec, "resources", "requests", resource))
        overhead = parse_quantity(dig(pod_spec, "overhead", resource)) or 0
        demands[resource] = (pod_level or max(most, sidecars + mains)) + overhead
    return demands
