"""Tying a MemoryAwareJob to its plain Job, and what to do when that tie has been cut.

The garbage collector cuts it when the Job is deleted with no propagation policy. A restore from a backup cuts it too.
"""

from enum import Enum, auto

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.timestamps import parse_time
from memoryaware.views.job import JobView

RESTORE_SECONDS = 10
"""A restored object is left alone for this long, since its status and its relatives are restored separately."""


class Remedy(Enum):
    ATTACH = auto()
    """Make the Job of the same name its owner."""
    WAIT = auto()
    DELETE = auto()
    """Its Job is gone. Its pods stay, as the pods of any orphaned Job do."""
    LEAVE = auto()
    """We did not make it."""


def ownership_of(batch_job: Json) -> Json:
    """The metadata that ties a MemoryAwareJob to this Job."""
    name, uid = batch_job["metadata"]["name"], batch_job["metadata"]["uid"]
    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": name, "uid": uid}
    return {
        "annotations": {names.RUNS_JOB_ANNOTATION: f"{name}/{uid}"},
        "ownerReferences": [owner | {"controller": True, "blockOwnerDeletion": True}],
    }


def remedy_for_unowned(job: JobView, batch_job: Json | None, now: float) -> Remedy:
    """`batch_job` is the Job of the same name that names us, as the API server has it now."""
    if batch_job and "deletionTimestamp" not in batch_job["metadata"]:
        is_same_restore = job.restored_by is not None and job.restored_by == restored_by(batch_job)
        if is_same_restore and (job.made_for_uid or _has_template_of_a_job(job)):
            return Remedy.ATTACH
        if job.made_for_uid and (job.made_for_uid == batch_job["metadata"]["uid"] or _began_elsewhere(batch_job)):
            return Remedy.ATTACH
    if job.made_for_uid is None:
        return Remedy.LEAVE
    return Remedy.WAIT if job.restored_by and now < job.created + RESTORE_SECONDS else Remedy.DELETE


def restored_by(batch_job: Json) -> str | None:
    name: str | None = (batch_job["metadata"].get("labels") or {}).get(names.VELERO_RESTORE_LABEL)
    return name


def _has_template_of_a_job(job: JobView) -> bool:
    """The first release did not annotate the jobs that it made. The API server labels each Job's template, though."""
    labels = (job.raw_spec["template"].get("metadata") or {}).get("labels") or {}
    return bool(labels.get(names.BATCH_JOB_NAME_LABELS[0]) == job.name)


def _began_elsewhere(batch_job: Json) -> bool:
    """A Job that started before it was created has been restored with its status."""
    started = parse_time((batch_job.get("status") or {}).get("startTime"))
    return started is not None and started < (parse_time(batch_job["metadata"].get("creationTimestamp")) or 0)


def seconds_until_restored(job: JobView, now: float) -> float:
    """Velero creates an object first and restores its status afterwards. Until then a job looks new."""
    is_bare = job.restored_by and not job.raw_status.get("ledger") and not job.terminating
    return job.created + RESTORE_SECONDS - now if is_bare else 0
