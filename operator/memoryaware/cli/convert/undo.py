"""`convert --undo`: back to Jobs and CronJobs that Kubernetes runs by itself.

It adds `restartPolicy: Never` or `completionMode: Indexed` where a Job needs them to behave the same.
"""

import json
import re

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.cli import manifests
from memoryaware.cli.convert.conversion import Conversion, annotations_of, detach, is_batch, is_live, job_in, subject_of
from memoryaware.views.fields import mapping, objects, text

_ONLY_OURS = ("memory", "disruptionLimit", "pendingTimeoutSeconds", "finishedPodsLimit")
_NO_EQUIVALENT = ("tasks", "indexes")
_NEED_INDEXES = ("backoffLimitPerIndex", "maxFailedIndexes", "successPolicy")
_OUR_VARIABLE = re.compile(r"MEMORYAWARE_[A-Z_]+")


class Undo(Conversion):
    wanted = f"{names.JOB_KIND}, nor a Job or CronJob with managedBy: {names.MANAGED_BY}"

    def takes(self, body: Json) -> bool:
        if is_batch(body):
            return text(job_in(body), "spec", "managedBy") == names.MANAGED_BY
        return body.get("kind") == names.JOB_KIND

    def convert(self, body: Json) -> None:
        subject, job = subject_of(body), job_in(body)
        self.note_if_live(body, keeps_kind=is_batch(body))
        if body["kind"] == "CronJob" and is_live(body):
            self.notes.append(
                f"Use kubectl replace for {subject}: kubectl apply removes managedBy only if kubectl apply set it. "
                "Jobs that it has already made still need the operator."
            )
        if variables := sorted(set(_OUR_VARIABLE.findall(json.dumps(mapping(job, "spec", "template"))))):
            self.notes.append(f"{subject} uses {', '.join(variables[:5])}, which only the operator sets.")
        if is_batch(body):
            del job["spec"]["managedBy"]
        else:
            self._make_job(body)
        detach(body)
        ours = tuple(key for key in annotations_of(job) if _is_setting(key))
        manifests.drop(mapping(job, "metadata"), "annotations", ours)
        manifests.drop(mapping(job, "metadata"), "labels", (names.POLICY_LABEL,))
        if job.get("metadata") == {}:
            del job["metadata"]

    def _make_job(self, body: Json) -> None:
        subject, spec, pod = subject_of(body), mapping(body, "spec"), mapping(body, "spec", "template", "spec")
        if not pod:
            raise self.refusal(body, "spec.template.spec: must be an object")
        for field in _NO_EQUIVALENT:
            if spec.get(field) is not None:
                raise self.refusal(body, f"spec.{field}: a Job has nothing like it, and would run other tasks")
        if names.RESUME_ANNOTATION in annotations_of(body):
            raise self.refusal(body, "it continues another job, and a Job would run the finished tasks again")
        needs_new_pods = spec.get("podFailurePolicy") or spec.get("backoffLimitPerIndex") is not None
        if pod.get("restartPolicy") != "Never" and (needs_new_pods or pod.get("restartPolicy") != "OnFailure"):
            pod["restartPolicy"] = "Never"
            self.notes.append(f"{subject} gets restartPolicy: Never, so that every retry is still a new pod.")
        if spec.get("completionMode") != "Indexed" and (reason := _reason_for_indexes(spec)):
            if spec.get("completions") is None and spec.get("parallelism") is not None:
                raise self.refusal(body, f"spec.completions: a Job needs it for {reason}")
            spec["completionMode"] = "Indexed"
            spec.setdefault("completions", 1)
            self.notes.append(f"{subject} gets completionMode: Indexed, which a Job needs for {reason}.")
        manifests.drop(body, "spec", _ONLY_OURS)
        body["apiVersion"], body["kind"] = "batch/v1", "Job"


def _is_setting(annotation: str) -> bool:
    """An opt-out from policies is no part of a conversion, and must stay."""
    return annotation.startswith(f"{names.GROUP}/") and annotation != names.IGNORE_ANNOTATION


def _reason_for_indexes(spec: Json) -> str:
    if field := next((each for each in _NEED_INDEXES if spec.get(each) is not None), None):
        return field
    if any(rule.get("action") == "FailIndex" for rule in objects(mapping(spec, "podFailurePolicy").get("rules"))):
        return "FailIndex"
    template = json.dumps(spec["template"])
    return next((each for each in ("JOB_COMPLETION_INDEX", names.COMPLETION_INDEX) if each in template), "")
