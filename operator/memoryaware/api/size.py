"""A pod's memory, and Kubernetes' rule for adding it up."""

from collections.abc import Callable, Iterator, Mapping
from enum import IntEnum
from typing import Any, NamedTuple

from memoryaware.api.quantity import parse_bytes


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
    request, limit = (((resources or {}).get(key) or {}).get("memory") for key in ("requests", "limits"))
    return parse_bytes(request) or 0, parse_bytes(limit) or 0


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


def size_in_force(pod: Mapping[str, Any]) -> Size:
    """The size that the kubelet applied. It differs from the spec's while a resize is pending."""
    size = size_of(pod.get("spec") or {})
    status = pod.get("status") or {}
    for reported in (*(status.get("initContainerStatuses") or ()), *(status.get("containerStatuses") or ())):
        request, limit = memory_of(reported.get("resources"))
        container = size.container(reported.get("name"))
        # With no limit of its own, a container reports the pod's.
        if container and container.limit and limit:
            size = size.with_container(container._replace(request=request or container.request, limit=limit))
    return size
