"""Evidence that no watch supplies: what is asked for, and the answers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from memoryaware.api.base import Json
from memoryaware.diagnosis import Capacity, LogRequest


class WantedLogs(NamedTuple):
    uid: str
    pod: str
    containers: tuple[LogRequest, ...]
    owner: str = ""
    """The UID of the pod's owner, if it has one."""


@dataclass(frozen=True)
class Wants:
    """Evidence that no watch supplies. The controller fetches it and plans again."""

    pods: frozenset[str] = frozenset()
    """Names of pods that should exist and are not in the cache."""
    pod_events: frozenset[str] = frozenset()
    """By pod UID."""
    node_events: frozenset[str] = frozenset()
    capacity: bool = False
    trial: Json | None = None
    """A pod to create in a dry run."""
    workloads: frozenset[str] = frozenset()
    """Kueue's, by pod UID."""
    logs: frozenset[WantedLogs] = frozenset()
    claim_events: frozenset[str] = frozenset()
    """By the PersistentVolumeClaim's name."""

    def __bool__(self) -> bool:
        return any(vars(self).values())

    @staticmethod
    def union(parts: Iterable["Wants"]) -> "Wants":
        asked = [each for each in parts if each]
        if not asked:
            return _NOTHING
        return Wants(
            pods=frozenset(name for each in asked for name in each.pods),
            pod_events=frozenset(uid for each in asked for uid in each.pod_events),
            node_events=frozenset(node for each in asked for node in each.node_events),
            workloads=frozenset(uid for each in asked for uid in each.workloads),
            logs=frozenset(wanted for each in asked for wanted in each.logs),
            claim_events=frozenset(name for each in asked for name in each.claim_events),
            capacity=any(each.capacity for each in asked),
            trial=next((each.trial for each in asked if each.trial), None),
        )


_NOTHING = Wants()


@dataclass
class Findings:
    """The answers to `Wants`."""

    absent_pods: set[str] = field(default_factory=set)
    pod_events: dict[str, Sequence[Json]] = field(default_factory=dict)
    node_events: dict[str, Sequence[Json]] = field(default_factory=dict)
    taken_pod_names: set[str] = field(default_factory=set)
    """Names of this job's pods that belong to someone else's pods."""
    workloads: dict[str, Json | None] = field(default_factory=dict)
    logs: dict[str, Mapping[str, str] | None] = field(default_factory=dict)
    """By pod UID, then by container. None where the read was put off, to keep within its rate."""
    claim_events: dict[str, Sequence[Json]] = field(default_factory=dict)
    surveyed: bool = False
    capacity: Capacity | None = None
    """None after a survey if we may not read nodes."""
