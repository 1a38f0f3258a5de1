"""A pod under a policy, as `memory` sees it."""

from memoryaware.api.causes import read_cause
from memoryaware.api.policy_record import PolicyRecord
from memoryaware.api.size import Size, containers_of
from memoryaware.memory import Lessons, Sizing, TaskMemory, Work, recall_profile, without_inner
from memoryaware.memory.ceilings import NamespaceRules
from memoryaware.memory.fitting import parts_of
from memoryaware.memory.task import Definition
from memoryaware.policies.engines import CRON_JOB, JOB
from memoryaware.policies.identity import Identity
from memoryaware.policies.marks import digest
from memoryaware.policies.policies import JobFacts, Subject
from memoryaware.views.fields import strings, text
from memoryaware.views.pod import Pod
from memoryaware.views.raised import applied_to, inner_of, raised_of, size_as_written, size_outgrown

_NO_RULES = NamespaceRules()
UNKNOWN_RUN = digest("")


def work_under_policy(subject: Subject, written: Size) -> Work:
    identity, record = subject.identity, subject.record
    has_siblings = bool(subject.job and subject.job.tasks > 1)
    if not job_counts_tasks(subject):
        has_siblings = has_siblings or shows_siblings(record, identity)
    return work_for(subject.pod, identity, subject.job, written, has_siblings)


def job_counts_tasks(subject: Subject) -> bool:
    """A run is one Job, whose spec says how many tasks it has. For other work, only the pods that have ended tell."""
    return subject.job is not None and subject.identity.engine in (JOB, CRON_JOB) and not subject.identity.is_named


def work_for(pod: Pod, identity: Identity, job: JobFacts | None, written: Size, has_siblings: bool) -> Work:
    return Work(
        written,
        frozenset(() if pod.vertical_autoscaler else parts_of(written)),
        frozenset(identity.workers),
        definition_of(pod, identity, job),
        has_siblings,
        int(identity.task, 16),
        identity.item,
        renamed=identity.workers[0] if identity.engine.renames_worker and identity.workers else "",
    )


def definition_of(pod: Pod, identity: Identity, job: JobFacts | None) -> Definition:
    """A Job's command is fixed, unlike an engine's. Whoever names a profile says that its pods do the same work."""
    if identity.engine not in (JOB, CRON_JOB) or identity.is_named:
        return ()
    written = without_inner(pod.spec, applied_to(pod))
    containers = sorted(containers_of(written), key=lambda each: each[0].get("name") not in identity.workers[:1])
    cron_job = job.cron_job_uid if job else ""
    return tuple(
        (text(each, "name"), digest([(strings(each, "command"), strings(each, "args"))], cron_job))
        for each, _ in containers
    )


def shows_siblings(record: PolicyRecord, identity: Identity) -> bool:
    """A run has had several tasks, perhaps this one. Where they look alike, one that follows a success is another."""
    return record.has_siblings or any(
        each.run == identity.run and (each.task != identity.task or (each.succeeded and not identity.item))
        for each in record.recent_tasks
    )


def memory_of(subject: Subject, size: Size, now: float) -> TaskMemory:
    """Of a pod that has run. The webhook noted on it what its task had been through."""
    pod = subject.pod
    task, raised = (
        TaskMemory(work_under_policy(subject, size_as_written(pod, now)), size, inner=inner_of(pod)),
        raised_of(pod, now),
    )
    if not (raised and raised.retry):
        return task
    causes = (read_cause(raised.cause),) if raised.cause else ()
    grown = tuple(raised.too_small or raised.new)
    return task._replace(too_small=size_outgrown(pod, now), causes=causes, guesses=raised.guesses, grown=grown)


def is_remembered(subject: Subject, work: Work) -> bool:
    """Its next run can start from what it needed. One of many tasks that look alike cannot be found again."""
    return subject.learns and not work.looks_like_siblings


def lessons_of(subject: Subject, work: Work) -> Lessons:
    return recall_profile(work, subject.profile) if subject.learns else {}


def sizing_of(subject: Subject, rules: NamespaceRules = _NO_RULES) -> Sizing:
    policy = subject.policy
    ceilings = (policy.cap, *rules.ceilings)
    return Sizing(policy.memory, policy.spec.memory.shrink, rules, ceilings, _retry_follows(subject))


def _retry_follows(subject: Subject) -> bool:
    """A Job says whether it retries. An engine is believed only if it retried the last time."""
    identity, job, retried = subject.identity, subject.job, subject.record.retried
    if subject.pod.restart_policy != "Never" or subject.policy.memory.on_zero_exit != "Retry":
        return False
    if identity.engine in (JOB, CRON_JOB):
        return bool(job and job.retries and not job.may_skip_retry) and retried is not False
    # Siblings that look alike share their retries, and without a run a retry cannot be told from the next night.
    return bool(retried) and identity.run != UNKNOWN_RUN and bool(identity.item or not subject.record.has_siblings)
