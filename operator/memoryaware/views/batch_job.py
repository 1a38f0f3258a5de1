"""A plain Job that names us in `managedBy`: the spec that its fields and annotations stand for."""

import json
import re
from collections.abc import Callable, Collection
from types import NoneType, UnionType
from typing import Annotated, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel, ValidationError

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.size import containers_of
from memoryaware.api.spec import Memory, Quantity, Spec
from memoryaware.api.text import clean
from memoryaware.views import fields

_PREFIX = f"{names.GROUP}/"


FIXED_FIELDS = (
    "template",
    "completions",
    "completionMode",
    "podFailurePolicy",
    "successPolicy",
    "podReplacementPolicy",
)


CHANGEABLE_FIELDS = (
    *("parallelism", "suspend", "activeDeadlineSeconds"),
    *("backoffLimit", "backoffLimitPerIndex", "maxFailedIndexes"),
)


_NOT_FOR_JOBS = ("memory", "tasks", "indexes", "ttlSecondsAfterFinished")


# These are ours or read by policies, and say nothing about the spec.
_NOT_SETTINGS = (
    names.IGNORE_ANNOTATION,
    names.TASK_ANNOTATION,
    names.RAISED_ANNOTATION,
    names.LAST_FAILURE_ANNOTATION,
    names.NOT_MANAGED_ANNOTATION,
)


class BadAnnotationError(ValueError):
    pass


def _boolean(text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise ValueError
    return text.lower() == "true"


def _patterns(text: str) -> object:
    return json.loads(text) if text.startswith('["') else [line.strip() for line in text.splitlines() if line.strip()]


def _parser_for(annotation: object) -> Callable[[str], object]:
    """From a field's type. Sizes, names and choices stay text, which the model itself reads."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        return _parser_for(next(each for each in parts if each is not NoneType))
    if origin is Annotated:
        return str if annotation == Quantity else _parser_for(parts[0])
    parsers: dict[object, Callable[[str], object]] = {bool: _boolean, int: int, float: float, list: _patterns}
    return parsers.get(origin or annotation, str)


def _settings_of(model: type[BaseModel], without: Collection[str] = ()) -> dict[str, Callable[[str], object]]:
    types = get_type_hints(model, include_extras=True)
    aliases = {name: field.alias or name for name, field in model.model_fields.items()}
    return {alias: _parser_for(types[name]) for name, alias in aliases.items() if alias not in without}


# Each field of the spec that a Job does not have is an annotation, in kebab case.
MEMORY_SETTINGS = _settings_of(Memory)


OTHER_SETTINGS = _settings_of(Spec, without=(*FIXED_FIELDS, *CHANGEABLE_FIELDS, *_NOT_FOR_JOBS))


_EXPECTED = {float: "a number", int: "a whole number", _boolean: "true or false", _patterns: "a JSON list of strings"}


def annotation_for(field: str) -> str:
    return _PREFIX + re.sub("[A-Z]", lambda capital: f"-{capital[0].lower()}", field)


_FIELDS = {annotation_for(field): field for field in (*MEMORY_SETTINGS, *OTHER_SETTINGS)}


def is_ours(batch_job: Json) -> bool:
    return bool(batch_job["spec"].get("managedBy") == names.MANAGED_BY)


def pod_lifetime_volumes(pod: Json) -> list[str]:
    mounted = {
        fields.text(mount, "name")
        for each, _ in containers_of(pod)
        for mount in fields.objects(each.get("volumeMounts"))
    }
    # A volume with no source is an emptyDir.
    scratch = (
        each for each in fields.objects(pod.get("volumes")) if each.keys() & {"emptyDir", "ephemeral"} or len(each) == 1
    )
    return [fields.text(each, "name") for each in scratch if fields.text(each, "name") in mounted]


def spec_for(batch_job: Json) -> Json:
    """Raises BadAnnotationError. Neither the TTL nor Kueue's label is taken over: both act on the Job itself."""
    written, metadata = batch_job["spec"], batch_job["metadata"]
    spec = {field: written[field] for field in (*FIXED_FIELDS, *CHANGEABLE_FIELDS) if field in written}
    memory = spec["memory"] = {}
    for annotation, text in sorted((metadata.get("annotations") or {}).items()):
        if annotation.startswith(_PREFIX) and annotation not in _NOT_SETTINGS:
            field, value = _read(annotation, text.strip())
            (memory if field in MEMORY_SETTINGS else spec)[field] = value
    if "max" not in memory:
        raise BadAnnotationError(f"The annotation {annotation_for('max')} is missing: set it to a cap such as 16Gi.")
    if names.KUEUE_QUEUE_LABEL in (metadata.get("labels") or {}):
        memory["growInPlace"] = False
    try:
        Spec.model_validate(spec)
    except ValidationError as error:
        first = error.errors()[0]
        path = ".".join(map(str, ("spec", *first["loc"][:2])))
        raise BadAnnotationError(in_job_terms(f"{path}: {first['msg'].removeprefix('Value error, ')}")) from None
    return spec


def _read(annotation: str, text: str) -> tuple[str, object]:
    field = _FIELDS.get(annotation)
    if field is None:
        known = ", ".join(each.removeprefix(_PREFIX) for each in _FIELDS)
        raise BadAnnotationError(f"The annotation {clean(annotation)} is not known. These are: {known}.")
    read = MEMORY_SETTINGS.get(field) or OTHER_SETTINGS[field]
    try:
        return field, read(text)
    except (ValueError, RecursionError):
        raise BadAnnotationError(
            f'The annotation {annotation} is "{clean(text, 60)}", not {_EXPECTED[read]}.'
        ) from None


def in_job_terms(message: str) -> str:
    """Name the annotations that the user wrote, not the fields that we made of them."""
    message = message.partition(" is invalid: ")[2] or message
    for annotation, field in _FIELDS.items():
        message = re.sub(rf"spec\.(?:memory\.)?{field}\b", f"annotation {annotation}", message)
    return clean(message[:1].upper() + message[1:], 600)


def is_finished(batch_job: Json) -> bool:
    return any(fields.status_of(fields.condition(batch_job, each)) == "True" for each in ("Complete", "Failed"))
