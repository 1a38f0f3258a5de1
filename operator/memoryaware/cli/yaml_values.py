"""The values in YAML text, as kubectl reads them, built from the events of PyYAML's parser.

PyYAML's own builder would not do. It reads 48:00:00 as a number and `y` as text, where kubectl does the opposite. It
also holds a whole List in memory, and has no limit of depth or of aliases.
"""

import base64
import json
import math
import re
from collections.abc import Iterator
from functools import lru_cache
from types import SimpleNamespace
from typing import Any

import yaml
from yaml.events import (
    AliasEvent,
    MappingEndEvent,
    MappingStartEvent,
    NodeEvent,
    ScalarEvent,
    SequenceEndEvent,
    SequenceStartEvent,
)

from memoryaware.api.base import Json
from memoryaware.api.quantity import MI
from memoryaware.cli.errors import CliError
from memoryaware.cli.json_values import number_of

MAX_DEPTH = 100
MAX_BYTES = 8 * MI
"""Of all that aliases expand to, and of one object where Lists are split."""
# What a value costs besides its text, so that empty ones count too.
_BYTES_PER_VALUE = 16

_CONSTANTS: dict[str, object] = {
    spelling: value
    for value, words in (
        (True, "y yes true on"),
        (False, "n no false off"),
        (None, "~ null "),
        (math.inf, ".inf +.inf"),
        (-math.inf, "-.inf"),
    )
    for word in words.split(" ")
    for spelling in (word, word.title(), word.upper())
} | dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan)
_INTEGER = re.compile(r"[-+]?(?:(?P<octal>0[0-7]*)|[1-9][0-9]*|0x[0-9a-f]+|0o[0-7]+|0b[01]+)", re.IGNORECASE)
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:e[-+]?[0-9]+)?", re.IGNORECASE)
_TYPED = tuple(f"tag:yaml.org,2002:{each}" for each in ("int", "float", "bool", "null"))


def unquoted(scalar: str) -> object:
    """What a scalar with no quotes means to kubectl."""
    if scalar in _CONSTANTS or scalar[0] not in "+-.0123456789" or len(scalar) > 400:
        return _CONSTANTS.get(scalar, scalar)
    digits = scalar.replace("_", "")
    if integer := _INTEGER.fullmatch(digits):
        whole = int(digits, 8 if integer["octal"] else 0)
        if -(2**63) <= whole < 2**64:
            return whole
    if _FLOAT.fullmatch(digits) and math.isfinite(float(digits)):
        return number_of(digits)
    return scalar


# Long ones seldom repeat, and would fill the memory.
_short_unquoted = lru_cache(maxsize=4096)(unquoted)


@lru_cache(maxsize=1024)
def _is_word(key: str) -> bool:
    return key != "<<" and unquoted(key) == key


class YamlValues:
    """Raises PyYAML's errors for what is not YAML."""

    def __init__(self, pieces: Iterator[str], name: str, split: bool = False) -> None:
        """With `split`, each item of a List comes as a List of its own, so that the List is never in memory whole."""
        stream = SimpleNamespace(read=lambda _: next(pieces, ""))
        loader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
        self._next = loader(stream).get_event
        self._name, self._split = name, split
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._bytes = self._aliased_bytes = 0

    def __iter__(self) -> Iterator[Any]:
        while event := self._next():
            if isinstance(event, MappingStartEvent):
                yield from self._documents()
            elif isinstance(event, SequenceStartEvent) and self._split:
                yield from self._items({})
            elif isinstance(event, NodeEvent):
                yield self._value(event, 0)

    def _documents(self) -> Iterator[Json]:
        """`kubectl get -o yaml >> FILE` writes no `---`, and YAML would keep only the last object."""
        head: Json = {}
        written: set[str] = set()
        while type(event := self._next()) is not MappingEndEvent:
            key, start = self._key(event), self._next()
            if key in written and key in ("apiVersion", "kind", "action") and {"apiVersion", "kind"} <= written:
                yield head
                head, written, self._bytes = {}, set(), 0
            elif key in written and "kind" in written:
                raise self._error(event, f"{str(key)[:60]} is given twice")
            if key is None:
                self._merge(head, start, 1)
                continue
            written.add(key)
            if key == "items" and self._split and type(start) is SequenceStartEvent:
                yield from self._items(head)
                head[key] = []
            else:
                head[key] = self._value(start, 1)
        yield head
        self._bytes = 0

    def _items(self, head: Json) -> Iterator[Json]:
        while type(event := self._next()) is not SequenceEndEvent:
            yield head | {"items": [self._value(event, 2)]}
            self._bytes = 0

    def _value(self, event: Any, depth: int) -> Any:
        kind, before = type(event), self._bytes
        value: Any
        if kind is ScalarEvent:
            size = len(value := event.value)
            self._bytes = before + size + _BYTES_PER_VALUE
            if event.tag:
                value = self._tagged(event)
            elif not event.style:
                value = unquoted(value) if size > 40 else _short_unquoted(value)
        elif kind is AliasEvent:
            return self._aliased(event)
        elif depth >= MAX_DEPTH:
            raise self._error(event, f"it is nested deeper than the limit of {MAX_DEPTH} levels")
        else:
            self._bytes += _BYTES_PER_VALUE
            value = self._sequence(depth + 1) if kind is SequenceStartEvent else self._mapping(depth + 1)
        if self._bytes > MAX_BYTES and self._split:
            raise self._error(event, "an object is larger than the limit of 8MiB")
        if event.anchor:
            self._anchors[event.anchor] = value, self._bytes - before
        return value

    def _sequence(self, depth: int) -> list[Any]:
        found = []
        while type(event := self._next()) is not SequenceEndEvent:
            found.append(self._value(event, depth))
        return found

    def _mapping(self, depth: int) -> Json:
        found: Json = {}
        following, value_of = self._next, self._value
        while (kind := type(event := following())) is not MappingEndEvent:
            # Half of all events are plain words as keys, so those take a short way.
            if kind is ScalarEvent and _is_word(key := event.value) and not event.anchor:
                self._bytes += len(key) + _BYTES_PER_VALUE
            elif (key := self._key(event)) is None:
                self._merge(found, following(), depth)
                continue
            found[key] = value_of(following(), depth)
        return found

    def _key(self, event: Any) -> str | None:
        """As JSON has it, where every key is text. None for the merge key."""
        key = self._value(event, 0) if isinstance(event, ScalarEvent | AliasEvent) else None
        if type(key) is str:
            return None if key == "<<" and not getattr(event, "style", True) else key
        if key is None or isinstance(key, list | dict):
            raise self._error(event, "a key must be text; if this is a template, render it first (helm template)")
        return json.dumps(key)

    def _merge(self, into: Json, event: Any, depth: int) -> None:
        """To kubectl, a merge replaces the keys that stand above it."""
        merged = self._value(event, depth)
        for each in reversed(merged) if isinstance(merged, list) else [merged]:
            if not isinstance(each, dict):
                raise self._error(event, "<< takes an object, or a list of objects")
            into.update(each)

    def _tagged(self, event: Any) -> object:
        if event.tag == "tag:yaml.org,2002:binary":
            return base64.b64decode(event.value).decode(errors="replace")
        return unquoted(event.value) if event.tag in _TYPED else event.value

    def _aliased(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise self._error(event, f"the alias *{event.anchor[:40]} has no finished anchor before it")
        value, size = self._anchors[event.anchor]
        self._bytes += size
        self._aliased_bytes += size
        if self._aliased_bytes > MAX_BYTES:
            raise self._error(event, "it has aliases that expand past the limit of 8MiB")
        return value

    def _error(self, event: Any, problem: str) -> CliError:
        return CliError(f"{self._name}, line {event.start_mark.line + 1}: {problem}")
