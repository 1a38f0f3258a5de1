"""Prometheus metrics. No label holds a job's or a namespace's name, so their number is bounded."""

from collections import Counter as Tally
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from memoryaware.api.causes import BLOCKING_CAUSES, WAITING_CAUSES, Cause
from memoryaware.api.status import Phase
from memoryaware.controller.cache import Cache
from memoryaware.planning.actions import Counts

_PLAN_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5)


class Metrics:
    def __init__(self, cache: Cache) -> None:
        registry = self.registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        registry.register(_Jobs(cache))

        def counter(name: str, about: str, *labels: str) -> Counter:
            return Counter(f"memoryaware_{name}", about, labels, registry=registry)

        self._attempts = counter("attempts", "Ended attempts, by cause.", "cause")
        self._growths = counter("growths", "Times that a task was given more memory.", "how")
        self._capped = counter("tasks_capped", "Tasks that failed because they could get no more memory.")
        self._lost = counter(
            "lost_memory_byte_seconds", "Memory requested by attempts that did not succeed, over time."
        )
        self._requests = counter("api_requests", "Requests to the API server, watches aside.", "method")
        self._api_errors = counter("api_errors", "Failed requests, by HTTP status; 0 is no answer.", "code")
        self.reconcile_errors = counter("reconcile_errors", "Passes over a job, and watches, that ended in an error.")
        self.queue_depth = Gauge("memoryaware_queue_depth", "Jobs that wait for a worker.", registry=registry)
        self.leader = Gauge("memoryaware_leader", "1 while this process acts on jobs.", registry=registry)
        self.plan_duration = Histogram(
            "memoryaware_plan_duration_seconds", "Time to plan one job.", buckets=_PLAN_BUCKETS, registry=registry
        )
        # A series must exist at 0 for its first increase to be seen.
        for cause in set(Cause) - WAITING_CAUSES - {Cause.STARTING, Cause.RUNNING}:
            self._attempts.labels(cause.value)
        for how in ("retry", "in_place"):
            self._growths.labels(how)

    def add(self, counts: Counts) -> None:
        for cause, count in Tally(counts.attempts).items():
            self._attempts.labels(cause.value).inc(count)
        if counts.retries_with_more or counts.growths_in_place:
            self._growths.labels("retry").inc(counts.retries_with_more)
            self._growths.labels("in_place").inc(counts.growths_in_place)
        self._capped.inc(counts.capped)
        self._lost.inc(counts.lost_byte_seconds)

    def on_answer(self, method: str, status: int) -> None:
        self._requests.labels(method).inc()
        # These two are ordinary answers to a controller.
        if status not in (200, 404, 409):
            self._api_errors.labels(str(status)).inc()


class _Jobs(Collector):
    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    def collect(self) -> Iterator[GaugeMetricFamily]:
        states = [state for state in self._cache.jobs.values() if state.job]
        phases = Tally(state.job.raw_status.get("phase") for state in states if state.job)
        jobs = GaugeMetricFamily("memoryaware_jobs", "MemoryAwareJobs, by phase.", labels=["phase"])
        for phase in Phase:
            jobs.add_metric([phase.value], phases[phase.value])
        yield jobs
        blocked = GaugeMetricFamily("memoryaware_tasks_blocked", "Tasks that wait or are blocked.", labels=["cause"])
        for cause in sorted(BLOCKING_CAUSES | WAITING_CAUSES):
            blocked.add_metric([cause.value], sum(state.blocked.get(cause, 0) for state in states))
        yield blocked
