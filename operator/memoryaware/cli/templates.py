"""The one Job or MemoryAwareJob in a file, as `submit` and `retry -f` take it."""

import json

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.quantity import MI, describe_bytes
from memoryaware.api.size import size_of
from memoryaware.api.spec import Spec
from memoryaware.cli import documents, manifests, text_files
from memoryaware.cli.errors import CliError
from memoryaware.views.batch_job import BadAnnotationError, annotation_for, spec_for
from memoryaware.views.fields import mapping, text
from memoryaware.views.task_variables import hidden_variables

MAX_FILE_BYTES = 2 * MI

_KINDS = (("batch/v1", "Job"), (names.API_VERSION, names.JOB_KIND))
# A deployment tool deletes an object that bears its marks and is not in its source.
_NOT_INHERITED = (
    *(manifests.LAST_APPLIED, *manifests.JOB_IDENTITY_LABELS, "batch.kubernetes.io/"),
    *(names.RESUME_ANNOTATION, names.RETRY_OF_ANNOTATION),
    *("app.kubernetes.io/managed-by", "app.kubernetes.io/instance", "applyset.kubernetes.io/"),
    *("helm.sh/", "meta.helm.sh/", "argocd.argoproj.io/", "kustomize.toolkit.fluxcd.io/", "helm.toolkit.fluxcd.io/"),
    *("kapp.k14s.io/", "config.k8s.io/", "kopf.zalando.org/"),
)


def inherited(body: Json, part: str) -> Json:
    """The labels or annotations that a new job takes over from this object."""
    return {key: value for key, value in mapping(body, "metadata", part).items() if not key.startswith(_NOT_INHERITED)}


class JobFile:
    def __init__(self, source: text_files.Source) -> None:
        self.name = source.name
        found = documents.newest(documents.objects_in(documents.parse(source)))
        jobs = [each for each in found if (each.get("apiVersion"), each["kind"]) in _KINDS]
        if not jobs:
            raise documents.nothing_found(
                self.name, f"batch/v1 Job or {names.API_VERSION} {names.JOB_KIND}", (each["kind"] for each in found)
            )
        if len(jobs) > 1:
            raise CliError(f"{self.name} holds {len(jobs):,} jobs: give a file with one")
        self.other_kinds = sorted({each["kind"][:40] for each in found if each is not jobs[0]})
        try:
            # This also gives each YAML alias a copy of its own.
            self.body: Json = json.loads(json.dumps(jobs[0], allow_nan=False))
        except ValueError as error:
            raise self.error(f"it holds a value that JSON cannot: {error}") from error
        if not mapping(self.body, "spec", "template", "spec"):
            raise self.error("spec.template.spec: is required, and must be an object")
        self.template: Json = self.body["spec"]["template"]
        manifests.detach_template(self.template)

    def error(self, problem: str) -> CliError:
        return CliError(f"{self.name}: {problem}")

    def manifest(self, cap: str | None) -> Json:
        """As a MemoryAwareJob that is tied to no live object. `cap` replaces the file's."""
        is_plain = self.body["kind"] == "Job"
        spec = {key: value for key, value in self.body["spec"].items() if value is not None}
        labels, annotations = inherited(self.body, "labels"), inherited(self.body, "annotations")
        manifests.check_fields(spec, f"{self.name}: ", is_plain)
        if not (cap or (annotation_for("max") in annotations if is_plain else "max" in mapping(spec, "memory"))):
            raise self.error("it does not say how much memory a pod may be given: add --max, as in --max 16Gi")
        if is_plain:
            spec = self._from_plain_job(spec, labels, annotations | ({annotation_for("max"): cap} if cap else {}))
            annotations = {key: value for key, value in annotations.items() if not key.startswith(f"{names.GROUP}/")}
        elif cap:
            spec["memory"] = mapping(spec, "memory") | {"max": cap}
        metadata: Json = {key: text(self.body, "metadata", key) for key in ("name", "generateName", "namespace")}
        metadata |= {"labels": labels, "annotations": annotations}
        metadata = {key: value for key, value in metadata.items() if value}
        return {"apiVersion": names.API_VERSION, "kind": names.JOB_KIND, "metadata": metadata, "spec": spec}

    def _from_plain_job(self, spec: Json, labels: Json, annotations: Json) -> Json:
        if wrong := [key for key, value in annotations.items() if not isinstance(value, str)]:
            raise self.error(f"metadata.annotations: the value of {wrong[0][:80]} must be text: put it in quotes")
        try:
            settings = spec_for({"metadata": {"labels": labels, "annotations": annotations}, "spec": spec})
        except BadAnnotationError as error:
            raise self.error(str(error)) from error
        settings["memory"] = mapping(spec, "memory") | settings["memory"]
        return settings | {
            key: value for key, value in spec.items() if key not in (*manifests.ONLY_ON_A_JOB, *settings)
        }

    def check(self, spec: Json) -> Spec:
        """For a spec made from this file."""
        checked = manifests.read_spec(spec, f"{self.name}: ")
        written, cap = size_of(checked.pod_spec).total_limit, checked.memory.max
        if written > cap:
            raise self.error(
                f"a pod starts with {describe_bytes(written)}, above the cap of {describe_bytes(cap)} (--max)"
            )
        # With the template's value in place of its own, every task would do the same work, and succeed.
        first = checked.pod_spec["containers"][0]["name"]
        for container, variable in hidden_variables(checked.template, checked.tasks or ()):
            if container == first and checked.tasks:
                raise self.error(f'container "{first}" sets {variable}, which would hide each task\'s value: remove it')
        return checked
