"""Why we stopped a pod. It is written on the pod first, since stopping overwrites the evidence."""

from dataclasses import dataclass
from enum import StrEnum

from memoryaware.api.base import Json
from memoryaware.api.causes import Cause, Confidence, read_cause
from memoryaware.api.stop_annotation import StoredStop, StoredVerdict
from memoryaware.api.text import clean
from memoryaware.diagnosis import Full, Remedy, Shortage, Verdict
from memoryaware.views.pod import Pod


class Why(StrEnum):
    DEAD = "Dead"
    """It had failed, but would never have reached the phase Failed."""
    BLOCKED = "Blocked"
    """It was blocked for too long, or for good."""
    TOO_LARGE = "TooLarge"
    """No node has room for it, and its task goes on at a smaller size."""
    PAUSED = "Paused"
    """The job was suspended, or its parallelism lowered."""
    JOB_ENDED = "JobEnded"
    OVER_QUOTA = "OverQuota"
    """Its Kueue queue can never admit it, and its task goes on at a smaller size."""
    FINISHED = "Finished"
    """Its success is recorded, and only a mesh proxy still ran."""


# Ours are a few kilobytes at most.
_MAX_ANNOTATION = 32 * 1024
_MAX_LINES = 10
_MAX_CONTAINERS = 200
_MAX_BYTES = 1 << 60
_STOPPED_BY_US = Verdict(Cause.DISRUPTED, Confidence.CONFIRMED, Remedy.RERUN, "The operator stopped the pod")


@dataclass(frozen=True)
class Stop:
    why: Why
    at: int
    verdict: Verdict | None = None
    running: tuple[str, ...] = ()
    """The containers that had not ended by themselves. Their exit codes are our doing."""

    @property
    def outcome(self) -> Verdict:
        return self.verdict or _STOPPED_BY_US

    def to_annotation(self) -> str:
        verdict = StoredVerdict.model_validate(self.verdict, from_attributes=True) if self.verdict else None
        stored = StoredStop(why=self.why.value, at=self.at, verdict=verdict, running=self.running)
        return stored.model_dump_json(exclude_defaults=True)


def stop_of(pod: Json) -> Stop | None:
    """Anyone who may edit the pod can write the annotation, so it is read as untrusted text and never shows a success.

    One that cannot be read still says that the pod was stopped, so the pod's exit code is not believed. That
    counts as a disruption, so it cannot go on for ever.
    """
    text = Pod(pod).stop_mark
    if text is None:
        return None
    try:
        stored = StoredStop.model_validate_json(str(text)[:_MAX_ANNOTATION])
        verdict = _from_stored(stored.verdict) if stored.verdict else None
    except ValueError:
        return Stop(Why.DEAD, 0)
    # A later version may have more reasons.
    why = next((each for each in Why if each == stored.why), Why.DEAD if verdict else Why.PAUSED)
    return Stop(why, min(max(stored.at, 0), 1 << 40), verdict, stored.running)


def _from_stored(stored: StoredVerdict) -> Verdict:
    cause, remedy = read_cause(stored.cause), Remedy(stored.remedy)
    if cause in (Cause.COMPLETED, Cause.RUNNING, Cause.STARTING) or remedy is Remedy.NONE:
        raise ValueError("no pod is stopped for that")
    shortages = stored.shortages[:_MAX_CONTAINERS]
    return Verdict(
        cause,
        Confidence(stored.confidence),
        remedy,
        clean(stored.what, 1000),
        clean(stored.advice, 1000),
        evidence=tuple(clean(line, 500) for line in stored.evidence[:_MAX_LINES]),
        container=stored.container and clean(stored.container, 63),
        exit_code=stored.exit_code if abs(stored.exit_code or 0) < 1 << 32 else None,
        shortages=tuple(Shortage(clean(name, 63), min(max(least, 0), _MAX_BYTES)) for name, least in shortages),
        avoid_node=stored.avoid_node,
        permanent=stored.permanent,
        warnings=tuple(clean(line, 500) for line in stored.warnings[:_MAX_LINES]),
        full=stored.full and Full(stored.full[0][:16], min(max(stored.full[1], 0), _MAX_BYTES), stored.full[2]),
        heap_share=stored.heap_share if 0 < stored.heap_share < 1 else 0,
    )
