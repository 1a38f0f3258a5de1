"""What a plan asks for. The status is written first, and nothing else is done unless that succeeds."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from memoryaware.accounting.cost import EndedPod
from memoryaware.api.activity import Batch
from memoryaware.api.base import Json
from memoryaware.api.causes import Cause
from memoryaware.api.events import Event
from memoryaware.api.ledger import Ledger
from memoryaware.api.status import Status
from memoryaware.diagnosis.wants import Wants
from memoryaware.jobs.snapshot import CachedVerdict
from memoryaware.memory.profiles import Update
from memoryaware.views.job_pod import PodView


@dataclass(frozen=True, slots=True)
class Create:
    index: int
    attempt: int
    pod: Json


class StopPod(NamedTuple):
    """Mark the pod, unless it has changed since it was judged. Then end it."""

    pod: PodView
    mark: str
    keep_logs: bool


class Resize(NamedTuple):
    pod: PodView
    spec: Json


class PatchMetadata(NamedTuple):
    """Set labels or annotations."""

    pod: PodView
    metadata: Json


class RemoveFinalizer(NamedTuple):
    pod: PodView
    cause: Cause | None = None
    """Written on the pod in the same request."""
    clears_managed_fields: bool = False
    """That halves the API server's work on this request, and the pod takes less room in etcd."""


@dataclass
class Counts:
    """For the metrics, once the status is written."""

    attempts: list[Cause] = field(default_factory=list)
    retries_with_more: int = 0
    growths_in_place: int = 0
    capped: int = 0
    lost_byte_seconds: int = 0
    pods: list[EndedPod] = field(default_factory=list)


@dataclass(frozen=True)
class Plan:
    status: Status | None = None
    """None if the stored one is right."""
    ledger: Ledger | None = None
    """What `status.ledger` decodes to."""
    creates: list[Create] = field(default_factory=list)
    stops: list[StopPod] = field(default_factory=list)
    resizes: list[Resize] = field(default_factory=list)
    patches: list[PatchMetadata] = field(default_factory=list)
    deletes: list[PodView] = field(default_factory=list)
    finalizer_removals: list[RemoveFinalizer] = field(default_factory=list)
    prunes: list[PodView] = field(default_factory=list)
    profile_update: Update | None = None
    history_batch: Batch | None = None
    delete_job: bool = False
    events: list[Event] = field(default_factory=list)
    counts: Counts = field(default_factory=Counts)
    blocked: dict[Cause, int] = field(default_factory=dict)
    """How many tasks wait or are blocked, by cause."""
    wants: Wants = field(default_factory=Wants)
    cached_verdicts: dict[object, CachedVerdict] = field(default_factory=dict)
    settled: list[PodView] = field(default_factory=list)
    """Pods that no later plan will look inside."""
    is_partial: bool = False
    """The status was put off and no pod was judged, so the last plan's `blocked` and `cached_verdicts` still hold."""
    wake_at: float = math.inf
    """When to plan again if nothing changes before."""
