"""A plain Job that names us in `managedBy`: the MemoryAwareJob that runs it."""

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.spec import Spec
from memoryaware.jobs.adoption.ownership import ownership_of
from memoryaware.views.batch_job import CHANGEABLE_FIELDS, MEMORY_SETTINGS, OTHER_SETTINGS, spec_for
from memoryaware.views.fields import text


def job_for(batch_job: Json) -> Json:
    metadata = batch_job["metadata"]
    policy = text(metadata, "labels", names.POLICY_LABEL)
    return {
        "apiVersion": names.API_VERSION,
        "kind": names.JOB_KIND,
        "metadata": {
            "name": metadata["name"],
            "namespace": metadata["namespace"],
            **({"labels": {names.POLICY_LABEL: policy}} if policy else {}),
            **ownership_of(batch_job),
        },
        "spec": spec_for(batch_job),
    }


def changes_to(current: Spec | None, batch_job: Json) -> Json:
    """A merge patch for the spec that brings it in line with the Job. Empty if it is. Raises BadAnnotationError."""
    wanted = spec_for(batch_job)
    now, then = current.to_json() if current else {}, Spec.model_validate(wanted).to_json()
    patch = {
        field: wanted.get(field) for field in (*CHANGEABLE_FIELDS, *OTHER_SETTINGS) if now.get(field) != then.get(field)
    }
    if now.get("memory") != then["memory"]:
        patch["memory"] = {field: wanted["memory"].get(field) for field in MEMORY_SETTINGS}
    return patch


def essential_changes_to(current: Spec | None, batch_job: Json) -> Json:
    """What must reach the job even while an annotation is wrong."""
    now, written = current.to_json() if current else {}, batch_job["spec"]
    return {field: written.get(field) for field in CHANGEABLE_FIELDS if now.get(field) != written.get(field)}
