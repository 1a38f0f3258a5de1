"""An attempt that is over."""

from dataclasses import dataclass

from memoryaware.api.quantity import describe_bytes, format_quantity
from memoryaware.api.size import Role, Size
from memoryaware.api.status import Attempt, NextStep
from memoryaware.api.timestamps import format_time
from memoryaware.diagnosis import Verdict
from memoryaware.jobs.stops import Why
from memoryaware.views.pod import Pod


@dataclass(frozen=True)
class Ended:
    index: int
    attempt: int
    pod: Pod
    size: Size
    """In force at the end."""
    verdict: Verdict
    finished_at: float
    stopped: Why | None = None
    """Why we stopped it, if we did."""
    is_live: bool = False
    """Its work is over, but a mesh proxy still runs."""

    @property
    def has_run(self) -> bool:
        return any(each.at for each in self.pod.exits.values())

    @property
    def seconds(self) -> int:
        started_at = self.pod.started_at
        return max(0, int(self.finished_at - started_at)) if started_at else 0

    def entry(self, message: str, next_step: NextStep | None = None) -> Attempt:
        """Its entry in `status.attempts`."""
        verdict, size, peaks, started_at = self.verdict, self.size, self.pod.peaks, self.pod.started_at
        only = size.containers[0] if len(size.containers) == 1 and size.containers[0].limit else None
        container = size.container(verdict.container) or only
        if container:
            request, limit = container.request, container.limit or size.pod_limit
            peak = peaks.get(container.name, 0)
        else:
            limited = size.pod_limit or any(each.limit for each in size.containers if each.role is Role.MAIN)
            request, limit = size.total_request, size.total_limit if limited else 0
            peak = size.at_once(lambda each: peaks.get(each.name, 0))
        return Attempt(
            index=self.index,
            attempt=self.attempt,
            pod=self.pod.name,
            node=self.pod.node or None,
            container=container.name if container else None,
            request=format_quantity(request) if request else None,
            limit=format_quantity(limit) if limit else None,
            peak=describe_bytes(peak) if peak else None,
            exit_code=verdict.exit_code,
            cause=verdict.cause,
            confidence=verdict.confidence.value,
            message=message,
            next_step=next_step,
            evidence=list(verdict.evidence[:5]) or None,
            started_at=format_time(started_at) if started_at else None,
            finished_at=format_time(self.finished_at),
        )
