"""Writes a change into ordinary YAML, keeping its comments, quotes, indents and order of keys."""

import io
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.nodes import ScalarNode
from ruamel.yaml.resolver import VersionedResolver
from ruamel.yaml.scalarstring import DoubleQuotedScalarString
from ruamel.yaml.util import load_yaml_guess_indent

from memoryaware.cli.convert.conversion import SKIPPED
from memoryaware.cli.yaml_values import unquoted


class _AsTyped(VersionedResolver):
    """Takes every scalar for text, which ruamel writes back as it was. It would respell numbers, times and null."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        is_text = kind is ScalarNode and value not in ("", "<<")
        return super().resolve(kind, value, (False, False) if is_text else implicit)


def edit(document: str, before: list[Any], after: list[Any]) -> str:
    """`before` is what the text holds, as plain data. Raises ruamel's YAMLError, as for a key that is given twice."""
    editor, written = YAML(), io.StringIO()
    editor.Resolver, editor.preserve_quotes, editor.width = _AsTyped, True, 2**30
    loaded, indent, offset = load_yaml_guess_indent(document, yaml=editor)
    editor.indent(mapping=offset or 2, sequence=indent, offset=offset)
    editor.dump_all(_updated([loaded], before, after), written)
    return written.getvalue()


def _updated(written: Any, before: Any, after: Any) -> Any:
    if isinstance(written, CommentedMap) and isinstance(before, dict) and isinstance(after, dict):
        for key in before.keys() - after.keys():
            written.pop(key, None)
        for key, value in after.items():
            if key not in before:
                written.insert(_position_for(key, written), key, _quoted(value))
            elif before[key] != value:
                written[key] = _updated(written.get(key), before[key], value)
        return written
    if isinstance(written, list) and isinstance(after, list) and len(written) == len(after):
        for position in reversed(range(len(after))):
            if after[position] is SKIPPED:
                del written[position]
            elif before[position] != after[position]:
                written[position] = _updated(written[position], before[position], after[position])
        return written
    return _quoted(after)


def _quoted(value: Any) -> Any:
    """A new value, with quotes around text that kubectl would take for a number."""
    if isinstance(value, dict):
        return {key: _quoted(each) for key, each in value.items()}
    if isinstance(value, str):
        return value if unquoted(value) == value else DoubleQuotedScalarString(value)
    return str(value) if type(value) is int else value


def _position_for(key: str, holder: CommentedMap) -> int:
    """A new key goes first: after the last one, it would come between a comment and the line that it is about."""
    return int(key == "annotations" and next(iter(holder), None) in ("name", "generateName"))
