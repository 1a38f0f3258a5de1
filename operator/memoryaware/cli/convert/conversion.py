"""What converting and undoing share: finding the objects, skipping those that must not run again, and the notes."""

from abc import ABC, abstractmethod
from typing import Any

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.cli import manifests
from memoryaware.cli.errors import CliError
from memoryaware.views.fields import mapping, objects, text

SKIPPED = object()
"""Stands in a list for an object that is left out, so that the others keep their positions for the layout's editors."""

_BATCH_KINDS = ("Job", "CronJob")
_ENDINGS = ("Complete", "Failed", "SuccessCriteriaMet", "FailureTarget")
_SET_BY_SERVER = (
    *("uid", "resourceVersion", "generation", "creationTimestamp", "selfLink", "managedFields"),
    *("deletionTimestamp", "deletionGracePeriodSeconds"),
)
_SERVER_ANNOTATIONS = (
    manifests.LAST_APPLIED,
    "batch.kubernetes.io/job-tracking",
    "batch.kubernetes.io/cronjob-scheduled-timestamp",
)


class Conversion(ABC):
    """Changes plain data in place. With `rerun`, finished jobs are converted too."""

    wanted: str
    """The objects that it takes, in words."""

    def __init__(self, file_name: str, rerun: bool) -> None:
        self._file_name, self._rerun = file_name, rerun
        self.notes: list[str] = []
        self.converted = 0

    @abstractmethod
    def takes(self, body: Json) -> bool: ...

    @abstractmethod
    def convert(self, body: Json) -> None: ...

    def visit(self, values: list[Any]) -> None:
        for position, value in enumerate(values):
            if isinstance(value, list):
                self.visit(value)
            elif _is_list(value):
                _make_plain_list(value)
                self.visit(value["items"])
            elif isinstance(value, dict) and self.takes(value):
                if reason := self._reason_to_skip(value):
                    self.notes.append(f"{subject_of(value)} is left out: {reason}.")
                    values[position] = SKIPPED
                else:
                    self.convert(value)
                    self.converted += 1

    def _reason_to_skip(self, body: Json) -> str:
        # `kubectl create job --from=cronjob/NAME --dry-run=client` names an owner, but is a new run that is asked for.
        is_new_run = not is_live(body) and "cronjob.kubernetes.io/instantiate" in annotations_of(body)
        for owner in () if is_new_run else objects(mapping(body, "metadata").get("ownerReferences")):
            if owner.get("controller") or owner.get("kind") == "CronJob":
                return f'{text(owner, "kind")[:40]} "{text(owner, "name")[:80]}" owns it, and a copy would run again'
        if has_finished(body) and not self._rerun:
            return "it has finished, and a copy would run again (--rerun converts it all the same)"
        return ""

    def refusal(self, body: Json, problem: str) -> CliError:
        return CliError(f"{self._file_name}: {subject_of(body)}: {problem}")

    def note_if_live(self, body: Json, keeps_kind: bool) -> None:
        if not is_live(body) or body["kind"] == "CronJob":
            return
        if keeps_kind:
            self.notes.append(
                f"managedBy cannot be changed on a live Job: delete {subject_of(body)} before applying this. "
                "Its tasks then start from the beginning."
            )
        elif not has_finished(body):
            self.notes.append(f"{subject_of(body)} has not finished: delete it before applying this, or both will run.")


def subject_of(body: Json) -> str:
    return f'{body["kind"]} "{(text(body, "metadata", "name") or text(body, "metadata", "generateName"))[:80]}"'


def annotations_of(body: Json) -> Json:
    return mapping(body, "metadata", "annotations")


def is_batch(body: Json) -> bool:
    # Volcano's Job, for one, is another thing.
    return body.get("kind") in _BATCH_KINDS and text(body, "apiVersion").partition("/")[0] in ("batch", "")


def job_in(body: Json) -> Json:
    """A CronJob's template of its Jobs, or else the object itself."""
    return mapping(body, "spec", "jobTemplate") if body["kind"] == "CronJob" else body


def is_live(body: Json) -> bool:
    return "uid" in mapping(body, "metadata")


def has_finished(body: Json) -> bool:
    status = mapping(body, "status")
    ended = (
        each.get("type") in _ENDINGS and each.get("status") == "True" for each in objects(status.get("conditions"))
    )
    return bool(status.get("completionTime")) or any(ended)


def detach(body: Json) -> None:
    """Undo what the cluster added to an object from `kubectl get`."""
    metadata, spec = mapping(body, "metadata"), mapping(job_in(body), "spec")
    body.pop("status", None)
    if is_live(body):
        manifests.drop(body, "metadata", ("ownerReferences", "finalizers"))
    manifests.drop(body, "metadata", _SET_BY_SERVER)
    manifests.drop(metadata, "annotations", _SERVER_ANNOTATIONS)
    mapping(body, "spec", "jobTemplate", "metadata").pop("creationTimestamp", None)
    labels = mapping(spec, "template", "metadata", "labels")
    if not spec.get("manualSelector") and any(key in labels for key in names.BATCH_JOB_UID_LABELS):
        spec.pop("selector", None)
        manifests.drop(metadata, "labels", manifests.JOB_IDENTITY_LABELS)
        manifests.detach_template(spec["template"])


def _is_list(value: object) -> bool:
    if not isinstance(value, dict) or not isinstance(value.get("items"), list):
        return False
    return not text(value, "kind") or text(value, "kind").endswith("List")


def _make_plain_list(body: Json) -> None:
    """A JobList's items have no kind of their own, and cannot be anything but Jobs."""
    kind = text(body, "kind").removesuffix("List")
    if kind in (*_BATCH_KINDS, names.JOB_KIND):
        for item in objects(body["items"]):
            item.setdefault("apiVersion", body.get("apiVersion"))
            item.setdefault("kind", kind)
        body["apiVersion"], body["kind"] = "v1", "List"
