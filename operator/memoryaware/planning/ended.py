"""An attempt that is over, and its entry in the status."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.quantity import describe_bytes, format_quantity
from memoryaware.api.report import read_report
from memoryaware.api.size import Role, Size
from memoryaware.api.status import Attempt
from memoryaware.api.timestamps import format_time, parse_time
from memoryaware.diagnosis import Verdict
from memoryaware.planning.stops import Why


def container_statuses(pod: Json) -> list[Json]:
    status = pod.get("status") or {}
    return [*(status.get("initContainerStatuses") or ()), *(status.get("containerStatuses") or ())]


def terminations(pod: Json) -> Iterator[tuple[str, Json]]:
    """The containers that have ended, by name."""
    for each in container_statuses(pod):
        if terminated := (each.get("state") or {}).get("terminated"):
            yield each["name"], terminated


def finish_time(pod: Json, now: float) -> float:
    """When its last container ended. A node's clock may be ahead of ours, and a failed start is dated 1970."""
    created = parse_time(pod["metadata"].get("creationTimestamp")) or 1
    times = (parse_time(terminated.get("finishedAt")) or 0 for _, terminated in terminations(pod))
    return min(now, max((time for time in times if time >= created), default=now))


@dataclass(frozen=True)
class Ended:
    index: int
    attempt: int
    pod: Json
    size: Size
    """In force at the end."""
    verdict: Verdict
    finished_at: float
    stopped: Why | None = None

    @property
    def node(self) -> str:
        return (self.pod.get("spec") or {}).get("nodeName") or ""

    @cached_property
    def started_at(self) -> float | None:
        return parse_time((self.pod.get("status") or {}).get("startTime"))

    @property
    def has_run(self) -> bool:
        return any(parse_time(terminated.get("finishedAt")) for _, terminated in terminations(self.pod))

    @property
    def seconds(self) -> int:
        return max(0, int(self.finished_at - self.started_at)) if self.started_at else 0

    @cached_property
    def peaks(self) -> dict[str, int]:
        report = read_report((self.pod["metadata"].get("annotations") or {}).get(names.REPORT_ANNOTATION))
        return {name: each.peak for name, each in report.containers.items() if each.peak} if report else {}

    def entry(self, message: str) -> Attempt:
        verdict, size = self.verdict, self.size
        only = size.containers[0] if len(size.containers) == 1 and size.containers[0].limit else None
        container = size.container(verdict.container) or only
        if container:
            request, limit = container.request, container.limit or size.pod_limit
            peak = self.peaks.get(container.name, 0)
        else:
            limited = size.pod_limit or any(each.limit for each in size.containers if each.role is Role.MAIN)
            request, limit = size.total_request, size.total_limit if limited else 0
            peak = size.at_once(lambda each: self.peaks.get(each.name, 0))
        return Attempt(
            index=self.index,
            attempt=self.attempt,
            pod=self.pod["metadata"]["name"],
            node=self.node or None,
            container=container.name if container else None,
            request=format_quantity(request) if request else None,
            limit=format_quantity(limit) if limit else None,
            peak=describe_bytes(peak) if peak else None,
            exit_code=verdict.exit_code,
            cause=verdict.cause,
            confidence=verdict.confidence.value,
            message=message,
            evidence=list(verdict.evidence[:5]) or None,
            started_at=format_time(self.started_at) if self.started_at else None,
            finished_at=format_time(self.finished_at),
        )
