"""What one ended pod cost. All memory over time is in Mi-seconds."""

from collections.abc import Mapping
from dataclasses import dataclass

from memoryaware.api.activity import AGENT
from memoryaware.api.causes import MEMORY_CAUSES, Cause
from memoryaware.api.quantity import MI
from memoryaware.api.size import Role, Size
from memoryaware.api.timestamps import parse_time
from memoryaware.diagnosis import Verdict
from memoryaware.memory.fitting import is_above
from memoryaware.memory.observations import Sampled, peaks_of
from memoryaware.views.pod import Pod
from memoryaware.views.raised import size_at_start, size_outgrown

MI_SECONDS_PER_GIB_HOUR = 1024 * 3600


@dataclass(frozen=True, slots=True)
class EndedPod:
    name: str
    finished_at: float
    seconds: int
    """From its start on a node to its end."""
    cause: str
    message: str
    size: Size
    """In force at the end."""
    written: Size | None = None
    """What its owner wrote. None where we had no say in its size, so that there are no savings to speak of."""
    peak: int = 0
    """In bytes; 0 if it was not measured."""
    false_success: bool = False
    rescued: bool = False
    peaks_from: str = AGENT
    job: str = ""

    @property
    def failed(self) -> bool:
        return self.cause != Cause.COMPLETED

    @property
    def reserved(self) -> int:
        return self.size.total_request * self.seconds // MI

    @property
    def used(self) -> int | None:
        return self.peak * self.seconds // MI if self.peak else None

    @property
    def saved(self) -> int | None:
        if self.written is None:
            return None
        if self.cause in MEMORY_CAUSES and self.size.total_limit < self.written.total_limit:
            # The written size might have held it, so the whole attempt is charged to us.
            return -self.reserved
        return self.written.total_request * self.seconds // MI - self.reserved

    @property
    def added(self) -> int:
        """What it reserved above the written size. It is part of `saved`, with a minus sign."""
        return max(0, self.reserved - self.written.total_request * self.seconds // MI) if self.written else 0


def ended_pod(
    pod: Pod, verdict: Verdict, now: float, *, written: Size | None = None, sampled: Sampled | None = None
) -> EndedPod:
    """For a pod that has ended or vanished.

    `written` is its size before we changed it; pass it also when we could have and did not.
    """
    finished_at, started_at = end_of(pod, now), pod.started_at
    succeeded = verdict.cause is Cause.COMPLETED
    seconds = max(0, int(finished_at - started_at)) if started_at else 0
    peaks, source = peaks_of(pod, seconds, sampled)
    return EndedPod(
        name=pod.name,
        job=pod.job_name,
        finished_at=finished_at,
        seconds=seconds,
        cause=verdict.cause,
        message="" if succeeded else verdict.message,
        size=pod.size,
        written=written,
        peak=pod_peak(pod.size, peaks),
        peaks_from=source,
        false_success=pod.phase == "Succeeded" and not succeeded,
        rescued=is_rescued(pod, verdict.cause, size_outgrown(pod, now)),
    )


def is_rescued(pod: Pod, cause: str, too_small: Size | None) -> bool:
    """It succeeded with more memory than its task ran short with in this run, or than it started with."""
    if cause != Cause.COMPLETED:
        return False
    size, at_start = pod.size, size_at_start(pod)
    return is_above(size, at_start) or (too_small is not None and is_above(size, too_small))


def end_of(pod: Pod, now: float) -> float:
    """When the pod ended. One whose containers left no time, as after some evictions, may have ended long ago."""
    finished_at = pod.finished_at(now)
    if finished_at < now or not pod.ended or any(each.at and each.at >= now for each in pod.exits.values()):
        return finished_at
    changes = (parse_time(each.get("lastTransitionTime")) for each in pod.conditions.values())
    return min(now, max(filter(None, (*changes, pod.started_at, pod.created_at)), default=now))


def pod_peak(size: Size, peaks: Mapping[str, int]) -> int:
    """0 unless every main container was measured: a partial sum would understate the pod's use."""
    if not peaks or any(each.name not in peaks for each in size.containers if each.role is Role.MAIN):
        return 0
    return size.at_once(lambda each: peaks.get(each.name, 0))
