"""Writes a change into a document in braces, as KYAML is. ruamel would drop its comments and its layout."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from memoryaware.cli.convert.conversion import SKIPPED

_OPENS_WITH_BRACE = re.compile(r"(?:[ \t]*(?:#.*)?\n)*(?:---)?[ \t]*[{\[]")
_PLAIN_KEY = re.compile(r"[A-Za-z][\w./-]*")
_COMMA = re.compile(r"[ \t]*,?[ \t]*")
_REST_OF_LINE = re.compile(r"[ \t]*(?:#.*)?\n")
_INDENT = re.compile(r" *")


class _Edit(NamedTuple):
    start: int
    end: int
    text: str = ""


def edit(document: str, before: list[Any], after: list[Any]) -> str | None:
    """`before` is what the text holds, as plain data. None for any other layout, or one with aliases."""
    if len(before) != 1 or not _OPENS_WITH_BRACE.match(document):
        return None
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(document, loader)):
        return None
    parts, at = [], 0
    for change in sorted(_edits(document, yaml.compose(document, loader), before[0], after[0])):
        parts += [document[at : change.start], change.text]
        at = change.end
    return "".join(parts) + document[at:]


def _edits(text: str, node: Any, before: Any, after: Any) -> Iterator[_Edit]:
    if before == after:
        return
    if isinstance(before, dict) and isinstance(after, dict) and before and len(before) == len(node.value):
        yield _insertion(text, node, {key: value for key, value in after.items() if key not in before})
        for key, (key_node, value_node) in zip(before, node.value, strict=True):
            if key in after:
                yield from _edits(text, value_node, before[key], after[key])
            else:
                yield _removal(text, key_node.start_mark.index, value_node.end_mark.index)
    elif isinstance(before, list) and isinstance(after, list):
        for item, old, new in zip(node.value, before, after, strict=True):
            if new is SKIPPED:
                yield _removal(text, item.start_mark.index, item.end_mark.index)
            else:
                yield from _edits(text, item, old, new)
    else:
        start = node.start_mark.index
        yield _Edit(start, node.end_mark.index, _written(after, _indent_at(text, start)))


def _insertion(text: str, mapping: Any, entries: dict[str, Any]) -> _Edit:
    """New entries go first, where they need no comma from their neighbour."""
    after_brace, first_key = mapping.start_mark.index + 1, mapping.value[0][0].start_mark.index
    if line_end := _REST_OF_LINE.match(text, after_brace):
        return _Edit(line_end.end(), line_end.end(), _lines(entries, _indent_at(text, first_key)))
    inline = "".join(f"{_key(key)}: {json.dumps(value)}, " for key, value in entries.items())
    return _Edit(first_key, first_key, inline)


def _removal(text: str, start: int, end: int) -> _Edit:
    """With its comma, and with its lines if nothing else is on them."""
    comma = _COMMA.match(text, end)
    end = comma.end() if comma else end
    line_start, line_end = text.rfind("\n", 0, start) + 1, _REST_OF_LINE.match(text, end)
    if line_end and not text[line_start:start].strip():
        return _Edit(line_start, line_end.end())
    return _Edit(start, end)


def _indent_at(text: str, index: int) -> str:
    indent = _INDENT.match(text, text.rfind("\n", 0, index) + 1)
    return indent[0] if indent else ""


def _written(value: Any, indent: str) -> str:
    if isinstance(value, dict) and value:
        return "{\n" + _lines(value, indent + "  ") + indent + "}"
    return json.dumps(value)


def _lines(entries: dict[str, Any], indent: str) -> str:
    return "".join(f"{indent}{_key(key)}: {_written(value, indent)},\n" for key, value in entries.items())


def _key(key: str) -> str:
    return key if _PLAIN_KEY.fullmatch(key) else json.dumps(key)
