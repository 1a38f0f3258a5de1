"""A pod's memory, and Kubernetes' rule for adding it up."""

from collections.abc import Callable, Iterator, Mapping
from enum import IntEnum, StrEnum
from typing import Any, NamedTuple

from memoryaware.api.base import Json
from memoryaware.api.quantity import format_quantity, parse_bytes, parse_quantity

# Stands for the pod-level resources wherever containers are named. No container can have this name.
POD_LEVEL = "(pod)"


class Role(IntEnum):
    MAIN = 0
    INIT = 1
    SIDECAR = 2  # an init container with restartPolicy: Always


class ContainerSize(NamedTuple):
    """In bytes; 0 means not set."""

    name: str
    role: Role
    request: int
    limit: int

    @property
    def reach(self) -> int:
        """The size that growth works on: the limit, or the request where there is none."""
        return self.limit or self.request


class Size(NamedTuple):
    """The containers in the order they start, and the pod-level resources. In bytes; 0 means not set."""

    containers: tuple[ContainerSize, ...]
    pod_request: int = 0
    pod_limit: int = 0
    overhead: int = 0

    def container(self, name: str | None) -> ContainerSize | None:
        return next((each for each in self.containers if each.name == name), None)

    def with_container(self, changed: ContainerSize) -> "Size":
        return self._replace(
            containers=tuple(changed if each.name == changed.name else each for each in self.containers)
        )

    def at_once(self, amount: Callable[[ContainerSize], int]) -> int:
        """The most that the containers take at one time: an init container runs beside the sidecars before it only."""
        sidecars = mains = most = 0
        for each in self.containers:
            if each.role is Role.SIDECAR:
                sidecars += amount(each)
            elif each.role is Role.INIT:
                most = max(most, sidecars + amount(each))
            else:
                mains += amount(each)
        return max(most, sidecars + mains)

    @property
    def total_request(self) -> int:
        """What the scheduler must find room for."""
        return (self.pod_request or self.at_once(lambda each: each.request)) + self.overhead

    @property
    def total_limit(self) -> int:
        """What `memory.max` bounds. A container with no limit counts with its request."""
        return (self.pod_limit or max(self.pod_request, self.at_once(lambda each: each.reach))) + self.overhead


def containers_of(pod_spec: Mapping[str, Any]) -> Iterator[tuple[dict[str, Any], Role]]:
    for container in pod_spec.get("initContainers") or ():
        yield container, Role.SIDECAR if container.get("restartPolicy") == "Always" else Role.INIT
    for container in pod_spec.get("containers") or ():
        yield container, Role.MAIN


def memory_of(resources: Mapping[str, Any] | None) -> tuple[int, int]:
    """The memory request and limit of a `resources` block."""
    if not resources:
        return 0, 0
    requests, limits = resources.get("requests") or {}, resources.get("limits") or {}
    return parse_bytes(requests.get("memory")) or 0, parse_bytes(limits.get("memory")) or 0


def size_of(pod_spec: Mapping[str, Any]) -> Size:
    """The size that a well-formed pod spec asks for."""
    return Size(
        tuple(
            ContainerSize(container.get("name") or "", role, *memory_of(container.get("resources")))
            for container, role in containers_of(pod_spec)
        ),
        *memory_of(pod_spec.get("resources")),
        parse_bytes((pod_spec.get("overhead") or {}).get("memory")) or 0,
    )


class QosClass(StrEnum):
    GUARANTEED = "Guaranteed"
    BURSTABLE = "Burstable"
    BEST_EFFORT = "BestEffort"


def qos_class(pod_spec: Json, size: Size | None = None) -> QosClass:
    """With its memory at `size`, if that is given. Pod-level resources decide where there are any."""
    spec = spec_with_size(pod_spec, size) if size else pod_spec
    blocks = (
        [spec["resources"]]
        if spec.get("resources")
        else [each.get("resources") or {} for each, _ in containers_of(spec)]
    )
    pairs = [
        [parse_quantity((each.get(key) or {}).get(name)) for key in ("requests", "limits")]
        for each in blocks
        for name in ("cpu", "memory")
    ]
    if all(limit and request in (None, limit) for request, limit in pairs):
        return QosClass.GUARANTEED
    return QosClass.BURSTABLE if any(map(any, pairs)) else QosClass.BEST_EFFORT


def spec_with_size(pod_spec: Json, size: Size) -> Json:
    """A copy, in which what `size` does not name stays as it is."""

    def resized(container: Json) -> Json:
        own = size.container(container.get("name"))
        return (
            container | {"resources": with_memory(container.get("resources"), own.request, own.limit)}
            if own
            else container
        )

    spec = pod_spec | {
        key: [*map(resized, pod_spec[key])] for key in ("initContainers", "containers") if pod_spec.get(key)
    }
    if size.pod_request or size.pod_limit:
        spec["resources"] = with_memory(pod_spec.get("resources"), size.pod_request, size.pod_limit)
    return spec


def size_in_force(pod: Mapping[str, Any]) -> Size:
    """The size that the kubelet applied. It differs from the spec's while a resize is pending."""
    size = size_of(pod.get("spec") or {})
    status = pod.get("status") or {}
    for reported in (*(status.get("initContainerStatuses") or ()), *(status.get("containerStatuses") or ())):
        request, limit = memory_of(reported.get("resources"))
        container = size.container(reported.get("name")) if limit else None
        # With no limit of its own, a container reports the pod's.
        if container and container.limit and (request, limit) != (container.request, container.limit):
            size = size.with_container(container._replace(request=request or container.request, limit=limit))
    return size


def with_memory(resources: Json | None, request: int, limit: int) -> Json:
    """An amount that has not changed keeps the user's spelling."""
    changed = dict(resources or {})
    for key, amount, old in zip(("requests", "limits"), (request, limit), memory_of(resources), strict=True):
        if amount and amount != old:
            changed[key] = {**(changed.get(key) or {}), "memory": format_quantity(amount)}
    return changed


def resize_patch(before: Size, after: Size) -> Json:
    """A strategic merge patch for the pod's spec."""
    patch: Json = {}
    for each in after.containers:
        if each != (old := before.container(each.name)):
            # A resize may not remove a request, but it may set it to 0.
            emptied = {"requests": {"memory": "0"}} if old and old.request and not each.request else None
            change = {"name": each.name, "resources": with_memory(emptied, each.request, each.limit)}
            patch.setdefault("containers" if each.role is Role.MAIN else "initContainers", []).append(change)
    return patch
