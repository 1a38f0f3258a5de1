"""Which MemoryProfile keeps a job's 30-day history, if any does."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.timestamps import format_time
from memoryaware.memory.task import Definition
from memoryaware.policies.identity import Identity, identify, is_ignored
from memoryaware.policies.job_identity import identify_job, template_pod
from memoryaware.policies.policies import Policy, job_facts, policy_for
from memoryaware.policies.work import definition_of
from memoryaware.views.fields import text
from memoryaware.views.job import JobView

# The policies of a namespace.
PoliciesIn = Callable[[str], Sequence[Policy]]


class HistoryTarget(NamedTuple):
    identity: Identity
    policy: str = ""
    """The policy that asks for the history. Empty if the job's author named the profile."""
    definition: Definition = ()


def history_target(job: JobView, batch_job: Json | None, policies: Sequence[Policy]) -> HistoryTarget | None:
    """`batch_job` is the plain Job that this one runs."""
    body = _body_of(job)
    # A run that was started by hand shows its CronJob only in the Job's owner.
    facts = job_facts(batch_job) if batch_job else None
    cron_job = facts.cron_job if facts else None
    identity, pod = identify_job(body, cron_job), template_pod(body)
    if text(body, "spec", "memory", "profile"):
        is_named_by_policy = identity.profile == identify(pod, cron_job=cron_job).profile
        manager = text(batch_job, "metadata", "labels", names.POLICY_LABEL) if is_named_by_policy else ""
        return HistoryTarget(identity, manager, definition_of(pod, identity, facts) if manager else ())
    policy = policy_for(policies, pod.labels, identity.workload)
    return HistoryTarget(identity, policy.name) if policy and not is_ignored(pod) else None


def _body_of(job: JobView) -> Json:
    created = format_time(job.created)
    metadata = {"name": job.name, "namespace": job.namespace, "uid": job.uid, "creationTimestamp": created}
    return {"metadata": metadata, "spec": job.raw_spec}
