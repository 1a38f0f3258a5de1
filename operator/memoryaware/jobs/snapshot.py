"""All that a plan may depend on."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from memoryaware.api.base import Json
from memoryaware.api.profile import ProfileStatus
from memoryaware.api.settings import Settings
from memoryaware.api.size import ContainerSize, Size
from memoryaware.diagnosis import Verdict
from memoryaware.diagnosis.wants import Findings
from memoryaware.memory import Sampled
from memoryaware.memory.caution import Neighbours
from memoryaware.memory.task import Definition
from memoryaware.views.job import JobView
from memoryaware.views.job_pod import PodView


@dataclass(frozen=True)
class Refusal:
    """The API server's latest refusal to create a pod of this job. It stands until a pod is created."""

    status: int
    message: str
    retry_at: float
    tries: int = 1
    index: int | None = None
    """None for the trial pod."""
    attempt: int = 1
    made_room: bool = False
    """Finished pods have been deleted in answer to it."""


class CachedVerdict(NamedTuple):
    """The last verdict on something that waits, to spare reading its Events in every plan."""

    version: int
    verdict: Verdict
    until: float


@dataclass(frozen=True)
class Snapshot:
    job: JobView
    pods: Collection[PodView]
    now: float
    settings: Settings = field(default_factory=Settings)
    template: Json | None = None
    """In place of the job's own: an adopted Job's, whose scheduling fields may change while it is suspended."""
    nodes: Mapping[str, Json] = field(default_factory=dict)
    unreachable_nodes: Collection[str] = ()
    """Those that stopped answering, and those lately deleted."""
    limit_ranges: Sequence[Json] = ()
    quotas: Sequence[Json] = ()
    neighbours: Neighbours = field(default_factory=Neighbours)
    profile: ProfileStatus | None = None
    profile_problem: str = ""
    definition: Definition = ()
    """For a Job that a policy took over: what makes it the same work as in earlier runs."""
    keeps_history: bool = False
    """Its attempts go into a workload's 30-day history, since it names a profile or runs under a policy."""
    samples: Mapping[str, Sampled] = field(default_factory=dict)
    """What the metrics API has shown of its pods, by UID."""
    last_batch_added: int = 0
    """The number of its latest batch that the history has."""
    admitted: Size | None = None
    """What the trial pod came back as."""
    admitted_placement: Json | None = None
    """The parts of that pod's spec that decide which nodes can take it."""
    raised_by_admission: Sequence[ContainerSize] = ()
    """Our own containers that the trial pod came back larger in, as they came back."""
    priority_class: str | None = None
    """That of the trial pod, which may be the cluster's default."""
    refusal: Refusal | None = None
    refused_resizes: Collection[str] = ()
    vanished: Mapping[str, PodView] = field(default_factory=dict)
    """The last sight of pods that went away while they had our finalizer, by name."""
    status_written_at: float = 0
    """When this process last wrote the job's status."""
    cached_verdicts: Mapping[object, CachedVerdict] = field(default_factory=dict)
    findings: Findings = field(default_factory=Findings)
