"""A pod and the evidence around it, as the rules of diagnosis read them."""

from collections.abc import Callable
from typing import NamedTuple

from memoryaware.api.base import Json
from memoryaware.api.quantity import describe_bytes
from memoryaware.api.size import Role
from memoryaware.api.text import clean
from memoryaware.api.timestamps import parse_time
from memoryaware.diagnosis.masking import mask
from memoryaware.diagnosis.verdict import Evidence, Options
from memoryaware.views.container import Container
from memoryaware.views.fields import (
    dig,
    event_subject,
    mapping,
    memory,
    objects,
    text,
)
from memoryaware.views.lifecycle import lifecycle_of, stopped_helpers
from memoryaware.views.pod import Pod
from memoryaware.views.restarts import restarting

SIGTERM_EXIT = 143
_LONGEST_SECRET = 512
_CUT = "[...]"
_DEFAULTS = Options()


def quote(message: str, limit: int = 200) -> str:
    """Someone else's words, with passwords and tokens masked, fit to end one of our sentences."""
    # Masked before it is cut: half a URL no longer looks like a password.
    line = mask(clean(message, limit + _LONGEST_SECRET))
    return line.rstrip(". ") if len(line) <= limit else line[: limit - len(_CUT)] + _CUT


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
        return f"Event {clean(self.reason, 60)}: {quote(self.message, 300)}"


def read_events(raw: object, key: str, wanted: str) -> list[Event]:
    """Events of either API group, oldest first, less those whose subject has another `key` than the wanted one."""
    events = []
    for each in objects(raw):
        subject = event_subject(each)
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


def claim_names(pod: Pod) -> list[str]:
    """The pod's PersistentVolumeClaims, with those that are made for its ephemeral volumes."""
    return [
        text(volume, "persistentVolumeClaim", "claimName") or f"{pod.name}-{text(volume, 'name')}"
        for volume in objects(pod.spec, "volumes")
        if "persistentVolumeClaim" in volume or "ephemeral" in volume
    ]


class Case:
    """One pod and the evidence around it."""

    def __init__(self, evidence: Evidence, options: Options = _DEFAULTS) -> None:
        self.quotes_logs = options.quote_logs
        self.pod = pod = mapping(evidence.pod)
        self.view = Pod(pod)
        self.now = evidence.now
        self.spec = self.view.spec
        self.phase = self.view.phase
        self.ended = self.view.ended
        self.reason = self.view.reason
        self.message = text(pod, "status", "message")
        self.deleting = self.view.terminating
        self.pod_limit = memory(self.spec, "resources", "limits")
        self.containers = self.view.containers
        self.lifecycle = lifecycle_of(self.view)
        self.stopped_helpers = stopped_helpers(self.view, self.lifecycle)
        self.restarting = restarting(self.view)
        # The exit of a native sidecar, or of a helper that was stopped after the work, never decides the pod's.
        deciding = [each for each in self.containers if each not in self.stopped_helpers]
        self.workers = [each for each in deciding if each.role is not Role.SIDECAR]
        self.mains = [each for each in deciding if each.role is Role.MAIN]
        self.events = read_events(evidence.events, "uid", text(pod, "metadata", "uid"))
        self.node_name = clean(text(self.spec, "nodeName"), 253)
        self.node = mapping(evidence.node)
        self.node_is_gone = evidence.node_is_gone and bool(self.node_name)
        self.node_events = read_events(evidence.node_events, "name", self.node_name)
        self.capacity = evidence.capacity
        self.workload = evidence.workload
        self.logs = evidence.logs
        self.claim_events = read_events(evidence.claim_events, "name", "")

    @property
    def claim_names(self) -> list[str]:
        return claim_names(self.view)

    def excerpt(self, line: str, limit: int = 200) -> str:
        """What a container wrote, as far as it may be repeated."""
        return quote(line, limit) if self.quotes_logs else ""

    def log_evidence(self, line: str) -> tuple[str, ...]:
        return (f"Log: {quoted}",) if (quoted := self.excerpt(line, 300)) else ()

    @property
    def on_node(self) -> str:
        return f" on {self.node_name}" if self.node_name else ""

    @property
    def work_is_done(self) -> bool:
        return bool(self.mains) and all(each.succeeded for each in self.mains) and not self.restarting

    @property
    def work_has_begun(self) -> bool:
        return any(each.running or each.exit for each in self.mains)

    @property
    def failures(self) -> list[Container]:
        """The containers that fail the pod, first to end first: the later ones often just follow it."""
        failed = [each for each in self.workers if each.failed and each not in self.restarting]
        return sorted(failed, key=lambda each: (each.exit and each.exit.at) or float("inf"))

    @property
    def facts(self) -> tuple[str, ...]:
        if not self.reason and not self.message:
            return ()
        return (f"Pod status {clean(self.reason, 60)}: {clean(self.message)}",)

    def events_of(self, *reasons: str) -> list[Event]:
        return [event for event in self.events if event.reason in reasons]

    def limit_of(self, container: Container, show: Callable[[int], str] = describe_bytes) -> str:
        if container.limit:
            return f"its limit was {show(container.limit)}"
        if self.pod_limit:
            return f"the pod's limit was {show(self.pod_limit)}"
        return "it had no memory limit" if container.spec else "its limit is not known"
