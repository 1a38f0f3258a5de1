"""What `convert`, `submit` and `retry` share: checks, and taking off what tied a manifest to one live object."""

import json
import re

from pydantic import ValidationError

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.quantity import MAX_SIZE, MI, describe_bytes, parse_bytes
from memoryaware.api.size import size_of
from memoryaware.api.spec import Spec
from memoryaware.cli.errors import CliError
from memoryaware.views.fields import mapping
from memoryaware.views.validation import describe_error, find_problem

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
JOB_IDENTITY_LABELS = (*names.BATCH_JOB_NAME_LABELS, *names.BATCH_JOB_UID_LABELS)
ONLY_ON_A_JOB = ("selector", "manualSelector", "managedBy")
_SPEC_FIELDS = {field.alias or name for name, field in Spec.model_fields.items()}
_SIZE = re.compile(r"[0-9]{1,20}([.][0-9]{1,9})?([KMGTP]i|[kMGTP]|e[0-9]{1,2})?")
_ALMOST_A_SIZE = re.compile(r"([0-9]{1,9}(?:[.][0-9]{1,9})?) ?([kmgt])i?b?", re.IGNORECASE)


def parse_cap(text: str) -> int:
    """It takes what the CRD takes for memory.max."""
    size = parse_bytes(text) if _SIZE.fullmatch(text) else None
    if size is None:
        near = _ALMOST_A_SIZE.fullmatch(text.strip())
        hint = f": did you mean {near[1]}{near[2].upper()}i?" if near else " such as 512Mi, 1.5Gi or 16G"
        raise CliError(f'--max: "{text[:40]}" is not a size{hint}')
    if size < MI:
        raise CliError(f"--max: {text} is less than 1Mi, and a number with no unit means bytes: write it as in 16Gi")
    if size > MAX_SIZE:
        raise CliError(f"--max: {text} is more than the limit of 1Pi")
    return size


def check_cap(cap: str, pod_spec: Json, subject: str) -> None:
    written = size_of(pod_spec).total_limit
    if written > parse_cap(cap):
        raise CliError(f"--max: {cap} is below the {describe_bytes(written)} that a pod of {subject} starts with")


def check_fields(spec: Json, where: str, is_plain_job: bool) -> None:
    """Refuses a spec that would lose a field, or that another controller runs. `where` begins the error."""
    if unknown := [key for key in spec if key not in _SPEC_FIELDS and not (is_plain_job and key in ONLY_ON_A_JOB)]:
        raise CliError(f"{where}spec.{unknown[0][:80]}: is not a field that the operator knows")
    if spec.get("managedBy") not in (None, names.MANAGED_BY, "kubernetes.io/job-controller"):
        raise CliError(f"{where}spec.managedBy: {str(spec['managedBy'])[:80]} runs it already")


def read_spec(spec: Json, where: str) -> Spec:
    """Strictly, as the API server will: to it, "20" is not a number."""
    try:
        checked = Spec.model_validate_json(json.dumps(spec), strict=True)
    except ValidationError as error:
        raise CliError(where + describe_error(error, "spec")) from error
    if problem := find_problem(checked):
        raise CliError(where + problem)
    return checked


def drop(holder: Json, section: str, keys: tuple[str, ...]) -> None:
    """Remove these keys from holder[section], and the section if that empties it."""
    entries = mapping(holder, section)
    found = [key for key in keys if key in entries]
    for key in found:
        del entries[key]
    if found and not entries:
        del holder[section]


def detach_template(template: Json) -> None:
    """With an earlier Job's labels, the new pods would match that Job's selector."""
    metadata = mapping(template, "metadata")
    if metadata:
        drop(metadata, "labels", (*JOB_IDENTITY_LABELS, "kueue.x-k8s.io/podset"))
        drop(metadata, "annotations", ("kueue.x-k8s.io/workload",))
        metadata.pop("creationTimestamp", None)
        if not metadata:
            del template["metadata"]
