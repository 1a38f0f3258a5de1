"""A Job becomes a MemoryAwareJob, or opts in through managedBy. A note names whatever will then behave differently."""

from collections.abc import Iterator

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.size import size_of
from memoryaware.cli import manifests
from memoryaware.cli.convert.conversion import Conversion, annotations_of, detach, is_batch, job_in, subject_of
from memoryaware.views.batch_job import annotation_for, pod_lifetime_volumes
from memoryaware.views.fields import mapping, text

_MAX_ANNOTATION = annotation_for("max")
_MISSING_LIMITS_ANNOTATION = annotation_for("missingLimits")


class Forward(Conversion):
    wanted = "batch/v1 Job or CronJob"

    def __init__(self, file_name: str, rerun: bool, cap: str, managed_by: bool) -> None:
        super().__init__(file_name, rerun)
        self._cap, self._managed_by = cap, managed_by

    def takes(self, body: Json) -> bool:
        return is_batch(body)

    def convert(self, body: Json) -> None:
        subject, job = subject_of(body), job_in(body)
        path = "spec.jobTemplate." if body["kind"] == "CronJob" else ""
        if problem := _malformed(body, job, path):
            raise self.refusal(body, problem)
        spec, where = job["spec"], f"{self._file_name}: {subject}: {path}"
        manifests.check_fields(spec, where, is_plain_job=True)
        given = {key: value for key, value in spec.items() if value is not None}
        manifests.read_spec(given | {"memory": {"max": self._cap}}, where)
        manifests.check_cap(self._cap, spec["template"]["spec"], subject)
        stays_a_job = (
            self._managed_by
            or body["kind"] == "CronJob"
            or "helm.sh/hook" in annotations_of(body)
            or _is_queued(body)
            # Its other settings are in annotations, which a MemoryAwareJob would not read.
            or spec.get("managedBy") == names.MANAGED_BY
        )
        if stays_a_job:
            why = ", because Kueue admits and resumes Jobs" if _is_queued(body) else ""
            self.notes.append(f"{subject} stays a {body['kind']}, and opts in through managedBy{why}.")
        self.note_if_live(body, stays_a_job)
        self.notes += [f"{subject} {each}" for each in _differences(job, stays_a_job)]
        detach(body)
        if stays_a_job:
            spec["managedBy"] = names.MANAGED_BY
            _section(_section(job, "metadata"), "annotations")[_MAX_ANNOTATION] = self._cap
        else:
            manifests.drop(body, "spec", manifests.ONLY_ON_A_JOB)
            body["apiVersion"], body["kind"] = names.API_VERSION, names.JOB_KIND
            _section(spec, "memory")["max"] = self._cap


def _is_queued(body: Json) -> bool:
    keys = (*mapping(body, "metadata", "labels"), *annotations_of(body))
    return any(key.startswith("kueue.x-k8s.io/") for key in keys)


def _differences(job: Json, stays_a_job: bool) -> Iterator[str]:
    spec = job["spec"]
    pod = spec["template"]["spec"]
    if pod.get("restartPolicy") == "OnFailure" and (volumes := pod_lifetime_volumes(pod)):
        yield (
            f"restarts in place today (OnFailure), which keeps what is in {_listed('volume', volumes)}. From now on "
            "every retry is a new pod, where an emptyDir starts empty: keep checkpoints on a PersistentVolumeClaim."
        )
    size = size_of(pod)
    unlimited = [each.name for each in size.containers if not each.limit]
    leaves_them = stays_a_job and annotations_of(job).get(_MISSING_LIMITS_ANNOTATION) == "Leave"
    if unlimited and not size.pod_limit and not leaves_them:
        setting = f"the annotation {_MISSING_LIMITS_ANNOTATION}" if stays_a_job else "spec.memory.missingLimits"
        yield (
            f"has no memory limit on {_listed('container', unlimited)}. Unless a LimitRange gives one, it will be "
            f"filled in: by default 1Gi or twice the request, if that is more. To run with none, set {setting}: Leave."
        )
    if stays_a_job:
        return
    if spec.get("manualSelector"):
        yield f"loses its selector: a {names.JOB_KIND} knows its pods by their owner."
    if spec.get("suspend"):
        yield "is suspended. If a queue such as Kueue is to resume it, use --managed-by: queues resume only Jobs."


def _listed(noun: str, found: list[str]) -> str:
    return f"{noun}{'s' * (len(found) > 1)} " + ", ".join(f'"{each[:63]}"' for each in found[:10])


def _malformed(body: Json, job: Json, path: str) -> str:
    spec, metadata = job.get("spec"), job.get("metadata") or {}
    if body.get("apiVersion") != "batch/v1":
        return "apiVersion: must be batch/v1"
    if not isinstance(spec, dict):
        return f"{path}spec: must be an object"
    if not isinstance(metadata, dict) or not isinstance(metadata.get("annotations") or {}, dict):
        return f"{path}metadata: it and its annotations must be objects"
    if not (text(body, "metadata", "name") or text(body, "metadata", "generateName")):
        return "metadata.name: is required"
    return ""


def _section(holder: Json, key: str) -> Json:
    if not mapping(holder, key):
        holder[key] = {}
    section: Json = holder[key]
    return section
