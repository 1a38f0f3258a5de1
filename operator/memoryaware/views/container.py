"""A pod's containers: each one's spec and status, read together."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from memoryaware.api.base import Json
from memoryaware.api.quantity import parse_bytes
from memoryaware.api.report import LARGEST_PAGE, ContainerReport, Report
from memoryaware.api.size import ContainerSize, Role, Size
from memoryaware.api.text import clean
from memoryaware.api.timestamps import parse_time
from memoryaware.views.fields import dig, integer, mapping, memory, objects, text


def container_specs(pod_spec: object) -> Iterator[tuple[Json, Role]]:
    for spec in objects(pod_spec, "initContainers"):
        yield spec, Role.SIDECAR if spec.get("restartPolicy") == "Always" else Role.INIT
    for spec in objects(pod_spec, "containers"):
        yield spec, Role.MAIN


def requested_memory(pod_spec: object) -> int:
    """What the scheduler must find room for. A missing request defaults to the limit."""
    containers = tuple(
        ContainerSize("", role, requested(spec, "memory"), 0) for spec, role in container_specs(pod_spec)
    )
    size = Size(containers, memory(pod_spec, "resources", "requests"), 0, memory(pod_spec, "overhead"))
    return size.total_request or memory(pod_spec, "resources", "limits")


def requested(spec: object, resource: str) -> int:
    return parse_bytes(request_of(spec, resource)) or 0


def request_of(spec: object, resource: str) -> object:
    request = dig(spec, "resources", "requests", resource)
    return dig(spec, "resources", "limits", resource) if request is None else request


class Exit(NamedTuple):
    code: int | None
    reason: str
    message: str
    at: float | None
    run_id: str = ""

    @property
    def is_made_up(self) -> bool:
        """The kubelet lost the container and filled in 137."""
        return self.reason == "ContainerStatusUnknown"

    @property
    def is_failure(self) -> bool:
        return self.code != 0 if self.code is not None else self.reason != "Completed"


def _run_id(holder: object) -> str:
    return text(holder, "containerID").rpartition("://")[2]


def _read_exit(state: object) -> Exit | None:
    found = mapping(state, "terminated")
    if not found:
        return None
    # A container that never ran can carry the epoch as its time.
    at = parse_time(found.get("finishedAt")) or None
    return Exit(integer(found, "exitCode"), text(found, "reason"), text(found, "message"), at, _run_id(found))


@dataclass(frozen=True, slots=True)
class Container:
    name: str
    role: Role
    spec: Json
    request: int
    limit: int
    """Its own limit in force; 0 if it has none."""
    running: bool
    waiting: str
    waiting_message: str
    exit: Exit | None
    """How it ended. For a container that waits to restart, how its last run did."""
    earlier: Exit | None
    report: ContainerReport | None
    run_id: str = ""
    """The container runtime's ID for its current run."""
    restarts: int = 0

    @property
    def terminated(self) -> Exit | None:
        """How it ended, unless it waits to restart."""
        return None if self.waiting else self.exit

    @property
    def title(self) -> str:
        kind = {Role.MAIN: "Container", Role.INIT: "Init container", Role.SIDECAR: "Sidecar"}[self.role]
        return f'{kind} "{self.name}"'

    @property
    def exit_code(self) -> int | None:
        return self.exit.code if self.exit else None

    @property
    def failed(self) -> bool:
        return self.exit is not None and self.exit.is_failure

    @property
    def succeeded(self) -> bool:
        return self.exit is not None and not self.exit.is_failure

    @property
    def was_oom_killed(self) -> bool:
        """In this run or the last, as the kubelet or the node agent reports."""
        by_kubelet = any(end and end.reason == "OOMKilled" for end in (self.exit, self.earlier))
        return by_kubelet or bool(self.report and self.report.kills)

    @property
    def facts(self) -> tuple[str, ...]:
        name = f'Container "{self.name}"'
        if self.exit:
            code = "not given" if self.exit.code is None else self.exit.code
            return (f"{name}: reason {clean(self.exit.reason, 60) or 'not given'}, exit code {code}",)
        return (f"{name}: still reported as running",) if self.running else ()


def _read_container(spec: Json, role: Role, status: Json, reports: dict[str, ContainerReport]) -> Container:
    name = text(spec, "name") or text(status, "name")
    request, limit = requested(spec, "memory"), memory(spec, "resources", "limits")
    # With no limit of its own, a container reports the pod's.
    if limit or not spec:
        request = memory(status, "resources", "requests") or request
        limit = memory(status, "resources", "limits") or limit
    state = mapping(status, "state")
    ended, earlier = _read_exit(state), _read_exit(status.get("lastState"))
    waiting = text(state, "waiting", "reason")
    if ended is None and waiting in ("CrashLoopBackOff", "RunContainerError"):
        ended, earlier = earlier, None
    running = isinstance(state.get("running"), dict)
    message = text(state, "waiting", "message")
    report = reports.get(name)
    if report and report.limit_at_kill and report.limit_at_kill <= limit - LARGEST_PAGE:
        limit = report.limit_at_kill  # a resize landed after the kill
    restarts = integer(status, "restartCount") or 0
    return Container(
        clean(name, 63),
        role,
        spec,
        request,
        limit,
        running,
        waiting,
        message,
        ended,
        earlier,
        report,
        _run_id(status),
        restarts,
    )


def read_containers(pod: object, report: Report | None) -> list[Container]:
    reports = report.containers if report else {}
    statuses = {
        text(status, "name"): (status, role)
        for key, role in (("initContainerStatuses", Role.INIT), ("containerStatuses", Role.MAIN))
        for status in objects(pod, "status", key)
    }
    containers = [
        _read_container(spec, role, statuses.pop(text(spec, "name"), ({}, role))[0], reports)
        for spec, role in container_specs(dig(pod, "spec"))
    ]
    return containers + [_read_container({}, role, status, reports) for status, role in statuses.values()]
