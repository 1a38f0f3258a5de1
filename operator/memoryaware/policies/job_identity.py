"""The workload of a Job or a MemoryAwareJob, from its template, for when no pod of it is at hand."""

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.policies.identity import Identity, identify
from memoryaware.views.fields import dig, mapping, text
from memoryaware.views.pod import Pod


def template_pod(job: Json) -> Pod:
    """A pod as the job would make it. A MemoryAwareJob's pods carry the same labels as a Job's."""
    template = mapping(job, "spec", "template")
    labels = mapping(template, "metadata", "labels") | {
        names.BATCH_JOB_NAME_LABELS[0]: text(job, "metadata", "name"),
        names.BATCH_JOB_UID_LABELS[0]: text(job, "metadata", "uid"),
    }
    metadata = {
        "namespace": text(job, "metadata", "namespace"),
        "creationTimestamp": dig(job, "metadata", "creationTimestamp"),
        "labels": labels,
        "annotations": mapping(template, "metadata", "annotations"),
    }
    return Pod({"metadata": metadata, "spec": mapping(template, "spec")})


def identify_job(job: Json, cron_job: str | None = None) -> Identity:
    """For a MemoryAwareJob. One that names a profile belongs to that profile's workload."""
    identity, named = identify(template_pod(job), cron_job=cron_job), text(job, "spec", "memory", "profile")
    return identity._replace(profile=named, workload=named) if named and named != identity.profile else identity
