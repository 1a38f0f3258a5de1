"""Prometheus metrics about jobs and their attempts."""

from collections import Counter
from collections.abc import Iterator, Mapping

from prometheus_client import Histogram
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from memoryaware.api.causes import BLOCKING_CAUSES, WAITING_CAUSES, Cause
from memoryaware.api.status import Phase
from memoryaware.controller.informers.job_cache import JobCache, JobKey
from memoryaware.controller.jobs.state import JobState
from memoryaware.controller.runtime.metrics import Metrics
from memoryaware.controller.runtime.namespace_metrics import Incident
from memoryaware.jobs.actions import Counts

_PLAN_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5)


class JobMetrics:
    def __init__(self, metrics: Metrics) -> None:
        counter, self._namespaces = metrics.counter, metrics.namespaces
        self._attempts = counter("attempts", "Ended attempts, by cause.", "cause")
        self._growths = counter("growths", "Times that a task was given more memory.", "how")
        self._capped = counter("tasks_capped", "Tasks that failed because they could get no more memory.")
        self._lost = counter(
            "lost_memory_byte_seconds", "Memory requested by attempts that did not succeed, over time."
        )
        self.plan_duration = Histogram(
            "memoryaware_plan_duration_seconds",
            "Time to plan one job.",
            buckets=_PLAN_BUCKETS,
            registry=metrics.registry,
        )
        # A series must exist at 0 for its first increase to be seen.
        for cause in set(Cause) - WAITING_CAUSES - {Cause.STARTING, Cause.RUNNING}:
            self._attempts.labels(cause.value)
        for how in ("retry", "in_place"):
            self._growths.labels(how)

    def add(self, namespace: str, counts: Counts, has_just_failed: bool) -> None:
        for cause, count in Counter(counts.attempts).items():
            self._attempts.labels(cause.value).inc(count)
        if counts.retries_with_more or counts.growths_in_place:
            self._growths.labels("retry").inc(counts.retries_with_more)
            self._growths.labels("in_place").inc(counts.growths_in_place)
        self._capped.inc(counts.capped)
        self._lost.inc(counts.lost_byte_seconds)
        for pod in counts.pods:
            self._namespaces.add_pod(namespace, pod)
        self._namespaces.add_incident(namespace, Incident.CAP_REACHED, counts.capped)
        self._namespaces.add_incident(namespace, Incident.JOB_FAILED, int(has_just_failed))


class JobGauges(Collector):
    """Counted afresh at each scrape."""

    def __init__(self, cache: JobCache, states: Mapping[JobKey, JobState]) -> None:
        self._cache, self._states = cache, states

    def collect(self) -> Iterator[GaugeMetricFamily]:
        phases = Counter(entry.job.phase for entry in self._cache.entries.values() if entry.job)
        jobs = GaugeMetricFamily("memoryaware_jobs", "MemoryAwareJobs, by phase.", labels=["phase"])
        for phase in Phase:
            jobs.add_metric([phase.value], phases[phase.value])
        yield jobs
        tasks: Counter[Cause] = Counter()
        for state in self._states.values():
            tasks.update(state.blocked)
        blocked = GaugeMetricFamily("memoryaware_tasks_blocked", "Tasks that wait or are blocked.", labels=["cause"])
        for cause in sorted(BLOCKING_CAUSES | WAITING_CAUSES):
            blocked.add_metric([cause.value], tasks[cause])
        yield blocked
