"""Kubernetes objects in YAML or JSON, with the meaning that they have to kubectl."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import yaml

from memoryaware.api.base import Json
from memoryaware.api.timestamps import parse_time
from memoryaware.cli.errors import CliError
from memoryaware.cli.json_values import JsonValues
from memoryaware.cli.text_files import Source
from memoryaware.cli.yaml_values import YamlValues
from memoryaware.views.fields import integer, mapping, objects, text

_JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_HOW_TO_SAVE = "save it with kubectl get -o yaml"
_FAR_FUTURE = 1 << 33
# A file does not say when it was saved. This much after its last timestamp, a phase that lags would have followed.
SAVED_AFTER_SECONDS = 60


def parse_json(source: Source) -> list[Any] | None:
    """Its values, one after another. None if it is not JSON: kubectl then tries YAML, which also names the line."""
    try:
        return list(JsonValues(iter([source.text]), source.name).whole()) if _JSON_START.match(source.text) else None
    except CliError:
        return None


def parse(source: Source) -> list[Any]:
    if not source.text.strip():
        raise CliError(f"{source.name} is empty")
    return parse_json(source) or list(_yaml(source, iter([source.text]), split=False))


def stream(pieces: Iterator[str], name: str) -> Iterator[Any]:
    """As `parse`, for text of any size. In a long one, each item of a List comes as a List of its own."""
    head = list(islice(pieces, 2))
    start = Source(name, "".join(head))
    if len(head) < 2:
        yield from parse(start)
        return
    pieces = chain(head, pieces)
    for value in JsonValues(pieces, name).split() if _JSON_START.match(start.text) else _yaml(start, pieces, True):
        # A PodList's items have no kind of their own, and the list's may come too late.
        if isinstance(value, dict) and value.get("kind", "List") == "List":
            for item in objects(value, "items"):
                if not item.get("kind"):
                    raise CliError(f"{name}: an item has no kind: {_HOW_TO_SAVE}")
        yield value


def _yaml(start: Source, pieces: Iterator[str], split: bool) -> Iterator[Any]:
    try:
        yield from YamlValues(pieces, start.name, split)
    except (yaml.YAMLError, ValueError) as error:
        raise CliError(describe_syntax_error(start, error)) from error


def describe_syntax_error(source: Source, error: Exception, lines_before: int = 0) -> str:
    mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None) or str(error)
    if mark is None:
        return f"{source.name} is not valid YAML or JSON: {problem[:200]}"
    number = mark.line + lines_before
    line = "".join(source.text.split("\n", number + 1)[number : number + 1])
    if "{{" in line:
        problem = "it looks like a template, so render it first (helm template)"
    elif line.lstrip(" ").startswith("\t"):
        problem = "YAML is indented with spaces, not tabs"
    elif line.startswith("```"):
        problem = "remove Markdown's fences"
    elif source.text.lstrip().startswith(("Name: ", "NAME ")):
        return f"{source.name} is kubectl's output for people, not YAML or JSON: {_HOW_TO_SAVE}"
    elif "\xa0" in source.text:
        problem = f"{problem}; the text has no-break spaces, which are not spaces to YAML"
    return f"{source.name}, line {number + 1}, is not valid YAML or JSON: {problem[:200]}"


def objects_in(documents: Iterable[Any]) -> Iterator[Json]:
    """In order, with Lists opened. The API's own lists, such as PodList, leave out their items' kind."""
    waiting = [(document, "") for document in documents][::-1]
    while waiting:
        value, implied = waiting.pop()
        if isinstance(value, list):
            waiting += [(item, implied) for item in reversed(value)]
        elif isinstance(value, dict) and isinstance(kind := value.get("kind") or implied, str):
            if isinstance(value.get("items"), list) and (not kind or kind.endswith("List")):
                waiting += [(item, kind.removesuffix("List")) for item in reversed(value["items"])]
            elif kind:
                yield value if value.get("kind") else {**value, "kind": kind}


def latest_time(body: Json) -> float:
    """The latest time in the object's metadata and status; 0 if it holds none."""
    status = mapping(body, "status")
    stamps = [mapping(body, "metadata").get("creationTimestamp"), body.get("lastTimestamp"), body.get("eventTime")]
    if status:
        stamps += [status.get("startTime"), *[each.get("lastTransitionTime") for each in objects(status, "conditions")]]
        containers = objects(status, "containerStatuses")
        stamps += [mapping(each, "state", "terminated").get("finishedAt") for each in containers]
    # Kubernetes writes every time in UTC, so the latest sorts last.
    latest = parse_time(max([each for each in stamps if isinstance(each, str)], default=None)) or 0
    if "activity" in status:
        latest = max(latest, integer(status, "activity", "lastAt") or 0)
    return latest if 0 < latest < _FAR_FUTURE else 0


def is_older(copy: Json, other: Json) -> bool:
    """Compares two copies of an object. Their times decide only if one has lost its resourceVersion."""
    mine, others = (integer(each, "metadata", "resourceVersion") for each in (copy, other))
    return mine < others if mine and others else latest_time(copy) < latest_time(other)


def newest(found: Iterable[Json]) -> list[Json]:
    """One copy of each object."""
    kept: dict[object, Json] = {}
    for position, body in enumerate(found):
        kind, metadata = text(body, "kind"), mapping(body, "metadata")
        # Pods refer to a node by its name alone.
        uid = "" if kind == "Node" else text(metadata, "uid")
        is_known = text(metadata, "name") and (uid or kind == "Node" or "resourceVersion" in metadata)
        key = (kind, text(metadata, "namespace"), text(metadata, "name"), uid) if is_known else position
        if key not in kept or not is_older(body, kept[key]):
            kept[key] = body
    return list(kept.values())


def nothing_found(name: str, wanted: str, kinds: Iterable[str]) -> CliError:
    if others := sorted({each[:40] for each in kinds})[:5]:
        return CliError(f"{name} holds no {wanted}, only: {', '.join(others)}")
    return CliError(f"{name} holds no {wanted}, nor any object with a kind: {_HOW_TO_SAVE}")
