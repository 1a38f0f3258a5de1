"""Why we stopped a pod. It is written on the pod first, since stopping overwrites the evidence.

This is a stored format. Add fields with defaults; never rename or reuse one.
"""

from enum import StrEnum

from pydantic import ValidationError

from memoryaware.api import names
from memoryaware.api.base import Json, Model
from memoryaware.diagnosis import Verdict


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


class Stop(Model):
    why: Why
    at: int
    verdict: Verdict | None = None
    running: tuple[str, ...] = ()
    """The containers that had not ended by themselves. Their exit codes are our doing."""

    def to_annotation(self) -> str:
        return self.model_dump_json(exclude_defaults=True)


def stop_of(pod: Json) -> Stop | None:
    """One that cannot be read still says that the pod was stopped, so its exit code must not be believed."""
    text = (pod["metadata"].get("annotations") or {}).get(names.STOPPED_ANNOTATION)
    if text is None:
        return None
    try:
        return Stop.model_validate_json(text)
    except ValidationError:
        return Stop(why=Why.PAUSED, at=0)
