"""The patch for a Job that is being created: under Manage, handing it to the operator if that is safe."""

import json
from collections.abc import Iterable, Iterator

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.policy import Mode
from memoryaware.api.quantity import format_quantity, parse_bytes
from memoryaware.api.size import size_of
from memoryaware.api.spec import Spec
from memoryaware.api.text import clean
from memoryaware.memory.initial import starting_size
from memoryaware.policies.bounds import Bounds
from memoryaware.policies.identity import Identity
from memoryaware.policies.json_patch import has_room, set_keys
from memoryaware.policies.policies import Policy, job_facts, subject_of
from memoryaware.views.batch_job import (
    CHANGEABLE_FIELDS,
    FIXED_FIELDS,
    BadAnnotationError,
    annotation_for,
    pod_lifetime_volumes,
    spec_for,
)
from memoryaware.views.fields import integer, mapping, objects, text
from memoryaware.views.pod import Pod, owners_of
from memoryaware.views.validation import find_problem

# Field managers that apply a manifest which a person wrote, and judge a Job by its status.
_APPLIERS = ("kubectl", "helm", "argocd", "kustomize-controller")
_LEFT_TO_KUBERNETES = ("ttlSecondsAfterFinished", "selector", "manualSelector")


def patch_job(job: Json, policies: Iterable[Policy], user: str, bounds: Bounds, now: float) -> list[Json]:
    """`user` is who creates the Job."""
    metadata, spec, facts = mapping(job, "metadata"), mapping(job, "spec"), job_facts(job)
    if not metadata or spec.get("managedBy"):
        return []
    subject = subject_of(_pod_of(job), policies, facts, now)
    if subject is None or subject.policy.spec.mode is not Mode.MANAGE:
        return []
    policy, written = subject.policy, dict(mapping(metadata, "annotations"))
    written.pop(names.NOT_MANAGED_ANNOTATION, None)
    settings = _settings(policy, subject.identity, spec, written)
    obstacle = (
        _why_unsafe(job, subject.identity, facts.cron_job, user)
        or _why_different(spec)
        or _why_unfit(job | {"metadata": metadata | {"annotations": written | settings}}, policy, bounds)
    )
    annotations = {names.NOT_MANAGED_ANNOTATION: clean(obstacle) or None, **({} if obstacle else settings)}
    if not has_room(written, annotations):
        return []
    operations = set_keys(metadata, "/metadata", "annotations", annotations)
    if not obstacle:
        operations += set_keys(metadata, "/metadata", "labels", {names.POLICY_LABEL: policy.name})
        operations.append({"op": "add", "path": "/spec/managedBy", "value": names.MANAGED_BY})
    return operations


def _pod_of(job: Json) -> Pod:
    """Like the Job's pods, as far as a policy looks."""
    metadata, template = mapping(job, "metadata"), mapping(job, "spec", "template")
    # The API server has not generated the name yet.
    name = text(metadata, "name") or text(metadata, "generateName") + "xxxxx"
    own = mapping(template, "metadata")
    pod_metadata = {
        "labels": dict.fromkeys(names.BATCH_JOB_NAME_LABELS, name) | mapping(own, "labels"),
        "annotations": mapping(own, "annotations"),
        "ownerReferences": [{"apiVersion": "batch/v1", "kind": "Job", "name": name}],
    }
    return Pod({"metadata": pod_metadata, "spec": mapping(template, "spec")})


def _settings(policy: Policy, identity: Identity, spec: Json, written: Json) -> dict[str, str]:
    """The policy's memory settings as a Job's annotations. Those that the Job has win, but for a higher cap."""
    values = policy.spec.memory.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    values |= {"missingLimits": "Leave", "shrink": policy.spec.memory.shrink.value}
    if policy.memory.learn_from_siblings:
        values["profile"] = identity.profile
    # Kubernetes would let disruptions use up the whole backoffLimit.
    retries = integer(spec, "backoffLimitPerIndex" if "backoffLimitPerIndex" in spec else "backoffLimit") or 0
    if retries > Spec.model_fields["disruption_limit"].default:
        values["disruptionLimit"] = retries
    if policy.memory.step:
        values["step"] = format_quantity(policy.memory.step)
    settings = {
        annotation_for(field): value if isinstance(value, str) else json.dumps(value) for field, value in values.items()
    }
    cap = min(policy.memory.max, parse_bytes(written.get(annotation_for("max"))) or policy.memory.max)
    return {key: value for key, value in settings.items() if key not in written} | {
        annotation_for("max"): format_quantity(cap)
    }


def _why_unsafe(job: Json, identity: Identity, cron_job: str, user: str) -> str:
    """Many engines judge a Job by its first pod, and give up while we retry it."""
    metadata = mapping(job, "metadata")
    if not identity.engine.safe_to_manage:
        return f"{identity.engine.name} made it, and is not known to wait for our retries"
    if names.KUEUE_QUEUE_LABEL in mapping(metadata, "labels"):
        return "Kueue admits it at its written size"
    if cron_job:
        return ""
    if owners := owners_of(metadata):
        return f"a {owners[0].kind} owns it, which is not known to wait for our retries"
    is_applied = any(text(each, "manager").startswith(_APPLIERS) for each in objects(metadata, "managedFields"))
    if user.startswith("system:serviceaccount:") and not is_applied:
        return f"a program made it ({user}), which is not known to wait for our retries"
    return ""


def _why_different(spec: Json) -> str:
    """What the Job would lose if we ran it."""
    pod = mapping(spec, "template", "spec")
    if pod.get("restartPolicy") == "OnFailure":
        if volumes := pod_lifetime_volumes(pod):
            return f'it restarts in place (OnFailure), and a new pod would lose what is in its volume "{volumes[0]}"'
        if len(objects(pod.get("containers"))) > 1 or pod.get("initContainers"):
            return "it restarts one container in place (OnFailure), and a new pod would run the others again"
    if spec.get("completionMode") == "Indexed" and spec.get("completions") == spec.get("parallelism", 1):
        return "it is elastic (Indexed, with completions equal to parallelism), and we could not follow its scaling"
    if spec.get("manualSelector"):
        return "it chooses its pods with a manualSelector"
    return ""


def _unknown_fields(written: object, read: object, path: str) -> Iterator[str]:
    """Those that the model dropped as it read them."""
    if isinstance(written, dict) and isinstance(read, dict):
        for key, value in written.items():
            if key in read:
                yield from _unknown_fields(value, read[key], f"{path}.{key}")
            elif value is not None:
                yield f"{path}.{key}"
    elif isinstance(written, list) and isinstance(read, list):
        for position, (value, known) in enumerate(zip(written, read, strict=False)):
            yield from _unknown_fields(value, known, f"{path}[{position}]")


def _why_unfit(job: Json, policy: Policy, bounds: Bounds) -> str:
    """A Job that we would fail must be left to Kubernetes, which can run it."""
    try:
        spec = Spec.model_validate(spec_for(job))
    except BadAnnotationError as error:
        return str(error).rstrip(".")
    copied = spec.model_dump(mode="json", by_alias=True, exclude={"template"})
    known = {field: copied.get(field) for field in (*FIXED_FIELDS, *CHANGEABLE_FIELDS, *_LEFT_TO_KUBERNETES)}
    if unknown := next(_unknown_fields(job["spec"], known, "spec"), None):
        return f"it has the field {unknown}, which this operator does not know"
    if problem := find_problem(spec):
        return problem
    cap = policy.cap._replace(amount=min(policy.cap.amount, spec.memory.max))
    size = starting_size(size_of(spec.pod_spec), None, bounds.rules(spec.pod_spec), cap, None).size
    return "" if cap.holds(size) else f"it is written with more memory than {cap}"
