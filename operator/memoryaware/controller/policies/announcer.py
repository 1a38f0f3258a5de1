"""What a policy tells: Events on a pod and its owners, a Job's last failure, and the incidents behind alerts."""

from collections.abc import Callable

from memoryaware.accounting.last_failure import job_deadline
from memoryaware.api.base import Json
from memoryaware.api.causes import Reason
from memoryaware.api.events import Event
from memoryaware.api.timestamps import parse_time
from memoryaware.cluster.resources import BATCH_JOBS, CRON_JOBS
from memoryaware.controller.last_failures import LastFailures, Target, targets_of
from memoryaware.controller.runtime.namespace_metrics import Incident, NamespaceMetrics
from memoryaware.controller.runtime.recorder import RecordEvent
from memoryaware.policies.messages import Note, explain_admission
from memoryaware.policies.outcome import Outcome
from memoryaware.policies.policies import JobFacts, Subject
from memoryaware.views.fields import condition

# Kubernetes keeps Events for an hour, so older outcomes are only counted.
_NEWS_SECONDS = 3600
_LEARNED_EVERY_SECONDS = 60
_WORKLOADS_REMEMBERED = 10_000


class Announcer:
    def __init__(
        self, record: RecordEvent, last_failures: LastFailures, metrics: NamespaceMetrics, clock: Callable[[], float]
    ) -> None:
        self._record, self._last_failures, self._metrics, self._clock = record, last_failures, metrics, clock
        self._learned_at: dict[tuple[str, str], float] = {}

    def say(self, subject: Subject, note: Note) -> None:
        pod, job = subject.pod, subject.job
        self._record(
            _reference("v1", "Pod", pod.namespace, pod.name, pod.uid), Event(note.reason, note.message, note.warning)
        )
        on_owner = Event(note.reason, f"Pod {pod.name}: {note.message}", note.warning)
        if owner := pod.controller or next(iter(pod.owners), None):
            self._record(_reference(owner.api_version, owner.kind, pod.namespace, owner.name, owner.uid), on_owner)
        if job and job.cron_job and note.warning:
            self._record(_reference("batch/v1", "CronJob", pod.namespace, job.cron_job, job.cron_job_uid), on_owner)

    def concluded(self, subject: Subject, note: Note, outcome: Outcome) -> None:
        namespace, job = subject.pod.namespace, subject.job
        owner = next((each for each in subject.pod.owners if each.is_batch_job), None)
        if note.failure and owner:
            cron_job = Target(CRON_JOBS, namespace, job.cron_job, job.cron_job_uid) if job and job.cron_job else None
            self._last_failures.failed(Target(BATCH_JOBS, namespace, owner.name, owner.uid), cron_job, note.failure)
        if note.at_ceiling:
            self._metrics.add_incident(subject.pod.namespace, Incident.CAP_REACHED, at=outcome.ended.finished_at)
        if self._clock() - outcome.ended.finished_at < _NEWS_SECONDS:
            self.say(subject, note)

    def admitted(self, subject: Subject) -> None:
        """Every retry is announced. A learned size may go to thousands of pods, so it is announced now and then."""
        now, key = self._clock(), (subject.pod.namespace, subject.identity.profile)
        note = explain_admission(subject, now)
        if note and note.reason in ("SizeLearned", "NotRaised"):
            if now < self._learned_at.get(key, 0) + _LEARNED_EVERY_SECONDS:
                return
            if len(self._learned_at) >= _WORKLOADS_REMEMBERED:
                self._learned_at.clear()
            self._learned_at[key] = now
        if note:
            self.say(subject, note)

    def job_changed(self, job: Json, before: JobFacts | None, facts: JobFacts) -> None:
        """For a Job that a policy applies to."""
        metadata = job["metadata"]
        if facts.has_failed and not (before and before.has_failed):
            self._metrics.add_incident(metadata["namespace"], Incident.JOB_FAILED)
            if (failed := condition(job, "Failed")).get("reason") == Reason.DEADLINE_EXCEEDED:
                at = parse_time(failed.get("lastTransitionTime")) or self._clock()
                self._last_failures.failed(*targets_of(job), job_deadline(at))
        if facts.not_managed and before is None:
            about = _reference("batch/v1", "Job", metadata["namespace"], metadata["name"], metadata["uid"])
            self._record(about, Event("NotManaged", f"This Job is assisted, not managed: {facts.not_managed}."))


def _reference(api_version: str, kind: str, namespace: str, name: str, uid: str) -> Json:
    return {"apiVersion": api_version, "kind": kind, "namespace": namespace, "name": name, "uid": uid}
