"""What the reconciler remembers about a job between plans. A restart loses it, and all of it can be found again."""

import math
from dataclasses import dataclass, field, replace

from memoryaware.api.base import Json
from memoryaware.api.causes import Cause
from memoryaware.api.events import Event
from memoryaware.api.size import ContainerSize, Size, size_of
from memoryaware.cluster.errors import ApiError
from memoryaware.controller.jobs.history import HistoryTarget
from memoryaware.controller.runtime.failures import FailureStreak
from memoryaware.diagnosis import is_admission_denial
from memoryaware.jobs.observe.placement import placement_of, raised_containers
from memoryaware.jobs.snapshot import CachedVerdict, Refusal

_LONGEST_REFUSAL_WAIT_SECONDS = 30


@dataclass(slots=True)
class Admission:
    """How the API server answers this job's pods, in dry runs and real creates. Only its methods write it."""

    size: Size | None = None
    priority_class: str | None = None
    refusal: Refusal | None = None
    placement: Json | None = None
    raised: tuple[ContainerSize, ...] = ()

    def tried(self, asked: Json, admitted: Json) -> None:
        """A dry run of a first attempt has turned the one pod spec into the other."""
        self.accepted(admitted)
        self.placement, self.raised = placement_of(admitted), raised_containers(asked, admitted)

    def accepted(self, pod_spec: Json) -> None:
        self.size, self.priority_class, self.refusal = size_of(pod_spec), pod_spec.get("priorityClassName"), None

    def refused(self, error: ApiError, now: float, index: int | None = None, attempt: int = 1) -> None:
        """Raises the error again if it is the API server's own trouble, and says nothing about the pod."""
        is_from_webhook = is_admission_denial(error.message) or 'failed calling webhook "' in error.message
        if not error.is_refusal and not is_from_webhook:
            raise error
        tries = self.refusal.tries + 1 if self.refusal else 1
        wait = min(2 ** min(tries - 2, 10), _LONGEST_REFUSAL_WAIT_SECONDS)
        self.refusal = Refusal(error.status, error.message, now + wait, tries, index, attempt)

    def retry_by(self, time: float) -> None:
        if self.refusal:
            self.refusal = replace(self.refusal, retry_at=min(self.refusal.retry_at, time))

    def made_room(self) -> None:
        if self.refusal:
            self.refusal = replace(self.refusal, made_room=True)


@dataclass(slots=True)
class JobState:
    admission: Admission = field(default_factory=Admission)

    # Written by PodWriter.
    refused_resizes: set[str] = field(default_factory=set)
    """Pod UIDs."""
    fastest_create: float = math.inf
    """In seconds. It is kept for each job, since admission webhooks differ by namespace."""

    # Written by send_outbox.
    profile_refusals: FailureStreak = field(default_factory=FailureStreak)
    profile_problem: str = ""
    profile_problem_until: float = 0
    keeps_history: bool = False
    last_batch_added: int = 0
    """A profile remembers only so many jobs, and a busy one may forget this job before its next plan."""

    # Written by JobReconciler.
    failures: FailureStreak = field(default_factory=FailureStreak)
    failure_notice: Event | None = None
    history_target: tuple[object, HistoryTarget | None] = (None, None)
    """With all that it was worked out from, since that takes a parsed template."""
    conflicts: int = 0
    """Status writes in a row that met a newer version."""
    status_written_at: float = 0
    cached_verdicts: dict[object, CachedVerdict] = field(default_factory=dict)
    blocked: dict[Cause, int] = field(default_factory=dict)
