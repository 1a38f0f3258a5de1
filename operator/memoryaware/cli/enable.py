"""`enable`: a namespace's label and its MemoryPolicy. The operator's own status then says whether they took effect."""

import asyncio
import sys
from contextlib import suppress
from typing import NamedTuple

from pydantic import ValidationError

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.policy import DEFAULT_POLICY_NAME, Admission, Mode, PolicySpec
from memoryaware.api.spec import Shrink
from memoryaware.cli import session as sessions
from memoryaware.cli.errors import CliError
from memoryaware.cli.session import Session, Target, if_allowed
from memoryaware.cli.terminal import note, serialize
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.resources import NAMESPACES, POLICIES
from memoryaware.cluster.webhook_checks import probe_admission
from memoryaware.views.fields import mapping, text
from memoryaware.views.validation import describe_error

_POLL_SECONDS = 0.25
_MERGE_PATCH = "application/merge-patch+json"
_NO_CRD = f"no CRD: this cluster does not know {names.POLICY_KIND}; install or upgrade the memory-aware-jobs chart"


class Request(NamedTuple):
    """The flags. One that is not given leaves that setting of an existing policy as it is."""

    cap: str | None = None
    mode: str | None = None
    factor: float | None = None
    shrink: str | None = None

    def applied_to(self, current: Json | None) -> Json:
        spec = {"mode": Mode.ASSIST.value, **mapping(current or {}, "spec")}
        if self.mode:
            spec["mode"] = self.mode.capitalize()
        shrink = next((each.value for each in Shrink if each.lower() == (self.shrink or "").replace("-", "")), None)
        flags = {"max": self.cap, "factor": self.factor, "shrink": shrink}
        if given := {key: value for key, value in flags.items() if value is not None}:
            spec["memory"] = mapping(spec, "memory") | given
        if spec["mode"] != Mode.OBSERVE and "max" not in mapping(spec, "memory"):
            raise CliError("give --max, the most memory that one pod may get, as in --max 8Gi; or use --mode observe")
        try:
            PolicySpec.model_validate(spec)
        except ValidationError as error:
            raise CliError(describe_error(error, "spec")) from error
        return spec


async def enable(session: Session, request: Request, wait_seconds: float) -> None:
    policies = await list_policies(session)
    current = _default_in(policies)
    spec = request.applied_to(current)
    # A dry run first, so that a refused policy leaves no label behind.
    await write_policy(session, spec, exists=current is not None, dry_run=True)
    needs_admission = spec["mode"] != Mode.OBSERVE
    labelled = needs_admission and await set_label(session, names.ADMISSION_ENABLED)
    written = await write_policy(session, spec, exists=current is not None, dry_run=False)
    others = [each for each in policies if each is not current]
    only_observes = not needs_admission and all(text(each, "spec", "mode") == Mode.OBSERVE for each in others)
    if only_observes and await label_of(session) == names.ADMISSION_ENABLED:
        await set_label(session, "")
    status = await _settled_status(session, written["metadata"]["generation"], labelled, wait_seconds)
    if missing := what_is_missing(session.namespace, status):
        raise CliError(missing)
    print(what_will_happen(session.namespace, spec))
    if earlier := [name for each in others if (name := each["metadata"]["name"]) < DEFAULT_POLICY_NAME]:
        note(f"note: Pods that these policies select follow them instead: {', '.join(earlier)}.")


def print_objects(target: Target, request: Request, output: str | None) -> None:
    """What `enable` would apply. It also works with no cluster, for a GitOps repository."""

    async def look(session: Session) -> tuple[str, Json | None]:
        with suppress(CliError):  # no CRD yet
            return session.namespace, _default_in(await list_policies(session))
        return session.namespace, None

    sessions.check_namespace(target)
    try:
        namespace, current = sessions.run(target, look)
    except CliError as error:
        if target.namespace is None:
            raise CliError(f"{error}; with -n NAME, --dry-run needs no cluster") from error
        namespace, current = target.namespace, None
    spec = request.applied_to(current)
    objects = [_policy(namespace, spec)]
    if spec["mode"] != Mode.OBSERVE:
        metadata = {"name": namespace, "labels": {names.ADMISSION_LABEL: names.ADMISSION_ENABLED}}
        objects.insert(0, {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
    if output == "json":
        sys.stdout.write(serialize({"apiVersion": "v1", "kind": "List", "items": objects}, output))
    else:
        sys.stdout.write("---\n".join(serialize(each, "yaml") for each in objects))


async def list_policies(session: Session) -> list[Json]:
    try:
        return [each async for each in session.client.items(POLICIES, session.namespace)]
    except ApiError as error:
        if error.status == 404:
            raise CliError(_NO_CRD) from error
        raise


async def label_of(session: Session) -> str | None:
    """The value of the namespace's admission label, or empty. None if the user may not read the namespace."""
    namespace = await if_allowed(session.client.get(NAMESPACES, None, session.namespace))
    return None if namespace is None else text(namespace, "metadata", "labels", names.ADMISSION_LABEL)


async def set_label(session: Session, wanted: str) -> bool:
    """Whether the label is now as wanted; empty removes it. A namespace's own administrators may not change it."""
    if await label_of(session) == wanted:
        return True
    patch = {"metadata": {"labels": {names.ADMISSION_LABEL: wanted or None}}}
    return await if_allowed(session.client.patch(NAMESPACES, None, session.namespace, patch)) is not None


def _default_in(policies: list[Json]) -> Json | None:
    return next((each for each in policies if each["metadata"]["name"] == DEFAULT_POLICY_NAME), None)


def _policy(namespace: str, spec: Json) -> Json:
    metadata = {"name": DEFAULT_POLICY_NAME, "namespace": namespace}
    return {"apiVersion": names.API_VERSION, "kind": names.POLICY_KIND, "metadata": metadata, "spec": spec}


async def write_policy(session: Session, spec: Json, exists: bool, dry_run: bool) -> Json:
    if exists:
        # A patch, because the operator's writes to the status would make an update conflict.
        path, params = POLICIES.path(session.namespace, DEFAULT_POLICY_NAME), {"dryRun": "All"} if dry_run else {}
        return await session.client.transport.send("PATCH", path, params, {"spec": spec}, _MERGE_PATCH)
    try:
        return await session.client.create(POLICIES, _policy(session.namespace, spec), dry_run)
    except ApiError as error:
        if error.status == 404:
            raise CliError(f'no namespace "{session.namespace}"') from error
        raise


async def _settled_status(session: Session, generation: int, labelled: bool, wait_seconds: float) -> Json:
    """The status of this generation, or nothing. The API server takes a moment to see a new label or webhook."""
    passing = (Admission.UNREACHABLE, *([Admission.NOT_LABELLED] if labelled else []))
    deadline = asyncio.get_running_loop().time() + wait_seconds
    while True:
        status = mapping(await session.client.get(POLICIES, session.namespace, DEFAULT_POLICY_NAME) or {}, "status")
        status = status if status.get("observedGeneration", 0) >= generation else {}
        if status.get("admission") == Admission.ACTIVE and await webhook_answers(session) is False:
            status = {} if labelled else {"admission": Admission.NOT_LABELLED}
        if (status and status.get("admission") not in passing) or asyncio.get_running_loop().time() > deadline:
            return status
        await asyncio.sleep(_POLL_SECONDS)


async def webhook_answers(session: Session) -> bool | None:
    """An operator that is gone leaves its last status behind, so repeat its dry run. None if the user may not."""
    return await if_allowed(probe_admission(session.client, session.namespace))


def what_is_missing(namespace: str, status: Json) -> str:
    only_observes = "the policy is saved, and only observes"
    match status.get("admission"):
        case Admission.ACTIVE | Admission.NOT_NEEDED:
            return ""
        case Admission.NOT_LABELLED:
            label = f"{names.ADMISSION_LABEL}={names.ADMISSION_ENABLED}"
            command = f"kubectl label namespace {namespace} {label} --overwrite"
            return f"no permission to label the namespace: {only_observes} until an administrator runs {command}"
        case Admission.DISABLED:
            return f"no admission: {only_observes} until the chart is upgraded with --set admission.enabled=true"
        case Admission.UNREACHABLE:
            return (
                f"no admission: {only_observes} until the API server can reach the operator's webhook; "
                "a firewall or NetworkPolicy may be in the way"
            )
        case _:
            return (
                f'no operator answered for namespace "{namespace}": the policy is saved, and takes effect once one '
                "runs; check the operator's pods, and the chart's value `namespaces`"
            )


def what_will_happen(namespace: str, spec: Json) -> str:
    pods = "selected batch pods" if spec.get("selector") or spec.get("workloads") else "batch pods"
    cap, shrink = mapping(spec, "memory").get("max"), mapping(spec, "memory").get("shrink", Shrink.NONE)
    effect = {
        Mode.OBSERVE: f"{pods} that fail or wait get their real cause as an Event, and no pod is changed",
        Mode.ASSIST: f"when {pods} run out of memory, their retries and later runs get more, up to {cap}",
        Mode.MANAGE: f"when {pods} run out of memory, their retries and later runs get more, up to {cap}, and "
        "new Jobs that are safe to manage are retried whatever their backoffLimit",
    }[spec["mode"]]
    lowered = "Requests" if shrink == Shrink.REQUESTS else "Requests and limits"
    saves = f" {lowered} are lowered to what is used." * (shrink != Shrink.NONE and spec["mode"] != Mode.OBSERVE)
    return f'Namespace "{namespace}" is in mode {spec["mode"]}: from now on, {effect}.{saves}'
