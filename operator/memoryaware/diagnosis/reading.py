"""Plain API objects, read into typed values. Anything missing or mistyped reads as empty, so no rule has to check."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from memoryaware.api.base import Json
from memoryaware.api.names import REPORT_ANNOTATION
from memoryaware.api.quantity import describe_bytes, parse_bytes
from memoryaware.api.report import LARGEST_PAGE, ContainerReport, read_report
from memoryaware.api.size import ContainerSize, Role, Size
from memoryaware.api.text import clean
from memoryaware.api.timestamps import parse_time
from memoryaware.diagnosis.verdict import Evidence

# Twice what the kubelet keeps of a termination message. It bounds the cost of every pattern.
MAX_TEXT = 8192
SIGKILL_EXIT = 137
SIGTERM_EXIT = 143


def dig(value: object, *path: str) -> object:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def mapping(value: object, *path: str) -> Json:
    found = dig(value, *path)
    return found if isinstance(found, dict) else {}


def objects(value: object, *path: str) -> list[Json]:
    found = dig(value, *path)
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list | tuple) else []


def strings(value: object, *path: str) -> list[str]:
    found = dig(value, *path)
    return [each for each in found if isinstance(each, str)] if isinstance(found, list) else []


def text(value: object, *path: str) -> str:
    found = dig(value, *path)
    return found[-MAX_TEXT:] if isinstance(found, str) else ""


def integer(value: object, *path: str) -> int | None:
    found = dig(value, *path)
    return found if type(found) is int and abs(found) < 1 << 63 else None


def memory(value: object, *path: str) -> int:
    return parse_bytes(dig(value, *path, "memory")) or 0


def quote(message: str, limit: int = 200) -> str:
    """Someone else's words, fit to end one of our sentences."""
    return clean(message, limit).rstrip(". ")


def condition(holder: object, kind: str) -> Json:
    return next((each for each in objects(holder, "status", "conditions") if each.get("type") == kind), {})


def status_of(found: Json) -> str:
    """A condition's status. YAML reads an unquoted True as a boolean."""
    status = found.get("status")
    return str(status) if isinstance(status, str | bool) else ""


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


class Event(NamedTuple):
    reason: str
    message: str
    first: float | None
    last: float | None
    source: str
    field_path: str
    annotations: Json

    def is_about(self, container: str) -> bool:
        return self.field_path.endswith(f"{{{container}}}") or f"ontainer {container} " in f"{self.message} "

    def __str__(self) -> str:
        return f"Event {clean(self.reason, 60)}: {clean(self.message)}"


def read_events(raw: object, key: str, wanted: str) -> list[Event]:
    """Events of either API group, oldest first, less those whose subject has another `key` than the wanted one."""
    events = []
    for each in objects(raw):
        subject = mapping(each, "involvedObject") or mapping(each, "regarding")
        if wanted and text(subject, key) not in ("", wanted):
            continue
        stamps = (
            *map(each.get, ("firstTimestamp", "lastTimestamp", "eventTime")),
            *map(each.get, ("deprecatedFirstTimestamp", "deprecatedLastTimestamp")),
            dig(each, "series", "lastObservedTime"),
        )
        times = [time for time in map(parse_time, stamps) if time is not None]
        created = parse_time(dig(each, "metadata", "creationTimestamp"))
        events.append(
            Event(
                text(each, "reason"),
                text(each, "message") or text(each, "note"),
                min(times, default=created),
                max(times, default=created),
                text(each, "source", "component")
                or text(each, "reportingComponent")
                or text(each, "reportingController"),
                text(subject, "fieldPath"),
                mapping(each, "metadata", "annotations"),
            )
        )
    return sorted(events, key=lambda event: event.last or 0)


class Exit(NamedTuple):
    code: int | None
    reason: str
    message: str
    at: float | None

    @property
    def is_made_up(self) -> bool:
        """The kubelet lost the container and filled in 137."""
        return self.reason == "ContainerStatusUnknown"

    @property
    def is_failure(self) -> bool:
        return self.code != 0 if self.code is not None else self.reason != "Completed"


def _read_exit(state: object) -> Exit | None:
    found = mapping(state, "terminated")
    if not found:
        return None
    # A container that never ran can carry the epoch as its time.
    at = parse_time(found.get("finishedAt")) or None
    return Exit(integer(found, "exitCode"), text(found, "reason"), text(found, "message"), at)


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
    def facts(self) -> tuple[str, ...]:
        name = f'Container "{self.name}"'
        if self.exit:
            return (f"{name}: reason {clean(self.exit.reason, 60) or 'not given'}, exit code {self.exit.code}",)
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
    return Container(clean(name, 63), role, spec, request, limit, running, waiting, message, ended, earlier, report)


def _read_containers(pod: object) -> list[Container]:
    report = read_report(dig(pod, "metadata", "annotations", REPORT_ANNOTATION))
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


class Case:
    """One pod and the evidence around it."""

    def __init__(self, evidence: Evidence) -> None:
        self.pod = pod = mapping(evidence.pod)
        self.now = evidence.now
        self.spec = mapping(pod, "spec")
        self.phase = text(pod, "status", "phase")
        self.ended = self.phase in ("Succeeded", "Failed")
        self.reason = text(pod, "status", "reason")
        self.message = text(pod, "status", "message")
        self.deleting = bool(dig(pod, "metadata", "deletionTimestamp"))
        self.pod_limit = memory(self.spec, "resources", "limits")
        self.containers = _read_containers(pod)
        # A native sidecar's exit never decides the pod's.
        self.workers = [each for each in self.containers if each.role is not Role.SIDECAR]
        self.mains = [each for each in self.containers if each.role is Role.MAIN]
        self.events = read_events(evidence.events, "uid", text(pod, "metadata", "uid"))
        self.node_name = clean(text(self.spec, "nodeName"), 253)
        self.node = mapping(evidence.node)
        self.node_is_gone = evidence.node_is_gone and bool(self.node_name)
        self.node_events = read_events(evidence.node_events, "name", self.node_name)
        self.capacity = evidence.capacity

    @property
    def on_node(self) -> str:
        return f" on {self.node_name}" if self.node_name else ""

    @property
    def grace_period(self) -> int:
        return integer(self.spec, "terminationGracePeriodSeconds") or 30

    @property
    def work_is_done(self) -> bool:
        return bool(self.mains) and all(each.succeeded for each in self.mains)

    @property
    def work_has_begun(self) -> bool:
        return any(each.running or each.exit for each in self.mains)

    @property
    def failures(self) -> list[Container]:
        """The containers that fail the pod, first to end first: the later ones often just follow it."""
        failed = [each for each in self.workers if each.failed]
        return sorted(failed, key=lambda each: (each.exit and each.exit.at) or float("inf"))

    @property
    def facts(self) -> tuple[str, ...]:
        if not self.reason and not self.message:
            return ()
        return (f"Pod status {clean(self.reason, 60)}: {clean(self.message)}",)

    def events_of(self, *reasons: str) -> list[Event]:
        return [event for event in self.events if event.reason in reasons]

    def limit_of(self, container: Container) -> str:
        if container.limit:
            return f"its limit was {describe_bytes(container.limit)}"
        if self.pod_limit:
            return f"the pod's limit was {describe_bytes(self.pod_limit)}"
        return "it had no memory limit" if container.spec else "its limit is not known"
