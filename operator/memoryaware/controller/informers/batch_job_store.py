"""The plain Jobs that name us in `managedBy`, kept small."""

from collections.abc import Callable

from memoryaware.api.base import Json
from memoryaware.cluster.store import ObjectStore
from memoryaware.views.batch_job import is_finished, is_ours
from memoryaware.views.packed import Packed, TooDeepError, without_managed_fields

_IDENTITY = ("name", "namespace", "uid", "resourceVersion", "deletionTimestamp")


def batch_job_store(clock: Callable[[], float]) -> ObjectStore:
    """A Job's template is read with `template_of`. Of a finished Job, only its identity and its verdict are kept."""
    return ObjectStore(_slim, keep=is_ours, clock=clock)


def template_of(batch_job: Json) -> Json | None:
    """None if the Job is finished, or its template is nested too deeply."""
    packed: Packed | None = batch_job["spec"].get("template")
    return packed.unpack() if packed else None


def _slim(batch_job: Json) -> Json:
    if is_finished(batch_job):
        conditions = [{key: each[key] for key in ("type", "status")} for each in batch_job["status"]["conditions"]]
        metadata = {key: value for key, value in batch_job["metadata"].items() if key in _IDENTITY}
        return {"metadata": metadata, "spec": {}, "status": {"conditions": conditions}}
    try:
        template = Packed(batch_job["spec"]["template"])
    except TooDeepError:
        template = None
    return without_managed_fields(batch_job) | {"spec": batch_job["spec"] | {"template": template}}
