"""Asking for a day at a time, or for less where the server refuses that, and gathering the answers by pod."""

import asyncio
import math
import sys
from collections.abc import Awaitable, Callable
from functools import partial

from memoryaware.accounting.activity import DAY
from memoryaware.cli.errors import CliError
from memoryaware.cli.report.progress import ShowProgress
from memoryaware.cli.report.prometheus import series
from memoryaware.cli.report.prometheus.client import (
    LARGEST_ANSWER_BYTES,
    USUAL_ANSWER_BYTES,
    Address,
    Prometheus,
    TooLargeError,
    connected,
)
from memoryaware.cli.report.prometheus.series import STEP_SECONDS, Query, Scraped, SeenPod, points
from memoryaware.cli.report.wording import moment

_MISSING = {
    series.USE: "use is not known, and nothing can be said of savings. It comes from the kubelets' /metrics/cadvisor",
    series.REQUESTS: "sizes are not known. It comes from kube-state-metrics",
    series.ENDINGS: "kills under restartPolicy Never are missed. It comes from kube-state-metrics",
}

# Reads the time after its first argument up to its second, in an answer of at most so many bytes.
_Read = Callable[[int, int, int], Awaitable[None]]


def read_past(
    address: Address, namespace: str | None, start: float, end: float, timeout: float, progress: ShowProgress
) -> Scraped:
    async def read() -> Scraped:
        async with connected(address, timeout) as prometheus:
            return await _Reader(prometheus, namespace).read(start, end, progress)

    try:
        return asyncio.run(read())
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise CliError(f"{address} gave an answer that is not in Prometheus' format ({error!r})") from error


class _Reader:
    def __init__(self, prometheus: Prometheus, namespace: str | None) -> None:
        self._prometheus, self._namespace, self._past = prometheus, namespace, Scraped()
        self._spans: dict[_Read, int] = {}

    async def read(self, start: float, end: float, progress: ShowProgress) -> Scraped:
        first, last = int(start) // STEP_SECONDS * STEP_SECONDS, math.ceil(end / STEP_SECONDS) * STEP_SECONDS
        reads: list[_Read] = [partial(self._read_pods, each) for each in series.POD_QUERIES]
        owners, *others = *reads, self._read_cron_jobs
        for day in range(first, last, DAY):
            progress("Reading Prometheus", day - first, last - first)
            until = min(day + DAY, last)
            await self._in_pieces(owners, day, until)
            # Days from before the server's retention cost one query each.
            if self._past.pods:
                await asyncio.gather(*(self._in_pieces(each, day, until) for each in others))
                await asyncio.gather(
                    *(self._in_pieces(each, day, until) for each in (self._read_use, self._read_sample_counts))
                )
        if not self._past.pods:
            raise await self._why_nothing(first, last)
        for each in await self._prometheus.at(series.about_nodes(min(last - first, 3600)), last):
            self._past.allocatable[each["metric"].get("resource")] += sum(round(value) for _, value in points(each))
        self._past.notes += [
            *(f"Prometheus has no {name} for these pods, so {lost}." for name, lost in self._missing()),
            *(f"Prometheus warns: {each}" for each in sorted(self._prometheus.warnings)[:3]),
        ]
        return self._past

    def _missing(self) -> list[tuple[str, str]]:
        return [each for each in _MISSING.items() if each[0] not in self._past.found]

    async def _in_pieces(self, read: _Read, start: int, end: int) -> None:
        """A query that had to be cut up begins the next day at twice the length that worked."""
        span = 2 * self._spans.get(read, DAY)
        while start < end:
            length = min(span, end - start)
            try:
                await read(start, start + length, USUAL_ANSWER_BYTES if length > STEP_SECONDS else LARGEST_ANSWER_BYTES)
                start += length
            except TooLargeError as error:
                if length <= STEP_SECONDS:
                    advice = "try one namespace with -n, or raise the server's limit"
                    raise CliError(f"{error}, even for five minutes of data: {advice}") from error
                span = math.ceil(length / 2 / STEP_SECONDS) * STEP_SECONDS
        self._spans[read] = min(span, DAY)

    async def _read_pods(self, query: Query, start: int, end: int, most: int) -> None:
        for each in await self._prometheus.at(series.about_pods(query, self._namespace, end - start), end, most):
            labels = each["metric"]
            for _, value in points(each):
                query.apply(self._pod(labels, end), labels, value)
                self._past.found.add(query.metric)

    def _pod(self, labels: series.Labels, noticed: int) -> SeenPod:
        """A series with no UID is of the latest pod with its name."""
        named = self._past.pods.setdefault((sys.intern(labels.get("namespace", "")), labels.get("pod", "")), [])
        uid = labels.get("uid", "")
        for pod in reversed(named):
            if not uid or pod.uid in (uid, ""):
                pod.uid = pod.uid or uid
                return pod
        named.append(SeenPod(uid, noticed))
        return named[-1]

    async def _read_cron_jobs(self, start: int, end: int, most: int) -> None:
        for each in await self._prometheus.at(series.about_cron_jobs(self._namespace, end - start), end, most):
            namespace, job, cron_job = (each["metric"].get(key, "") for key in ("namespace", "job_name", "owner_name"))
            self._past.cron_jobs[sys.intern(namespace), job] = sys.intern(cron_job)

    async def _read_use(self, start: int, end: int, most: int) -> None:
        query = series.about_use(self._namespace)
        for each in await self._prometheus.over(query, start + STEP_SECONDS, end, STEP_SECONDS, most):
            labels = each["metric"]
            named = self._past.pods.get((labels.get("namespace"), labels.get("pod")), [])
            for at, use in points(each) if named else ():
                # This series has no UID. It is of the last pod with that name that had started.
                pod = named[0] if len(named) == 1 else max(named, key=lambda one: (one.started <= at) * one.started)
                # The kubelet also reports init containers, whose sizes are not read.
                if container := pod.containers.get(labels.get("container")):
                    container.peak = max(container.peak, int(use))
                pod.steps += at > pod.last_step
                pod.first_step, pod.last_step = min(pod.first_step or at, at), max(pod.last_step, at)
                self._past.found.add(series.USE)

    async def _read_sample_counts(self, start: int, end: int, most: int) -> None:
        for each in await self._prometheus.at(series.about_samples(self._namespace, end - start), end, most):
            for pod in self._past.pods.get((each["metric"].get("namespace"), each["metric"].get("pod")), []):
                pod.samples += sum(int(count) for _, count in points(each))

    async def _why_nothing(self, first: int, last: int) -> CliError:
        address, when = self._prometheus.address, f"since {moment(first)}"
        if not await self._prometheus.at(f"count({series.largest(series.OWNER, '', None, 3600)})", last):
            return CliError(
                f"{address} has no {series.OWNER}, from the last hour or of a batch pod {when}: it must scrape "
                "kube-state-metrics, and a server with tenants needs yours in --prometheus-header"
            )
        where = f'in namespace "{self._namespace}"' if self._namespace else "in any namespace"
        return CliError(f"{address} has seen no batch pod {where} {when}")
