"""A file's way through a conversion: its objects are converted as plain data, and then written in their own layout."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import yaml
from ruamel.yaml.error import YAMLError

from memoryaware.api.quantity import MI
from memoryaware.api.text import count_of
from memoryaware.cli import documents, manifests, text_files
from memoryaware.cli.convert import block_layout, flow_layout
from memoryaware.cli.convert.conversion import SKIPPED, Conversion
from memoryaware.cli.convert.forward import Forward
from memoryaware.cli.convert.undo import Undo
from memoryaware.cli.errors import CliError
from memoryaware.cli.terminal import note, serialize
from memoryaware.cli.text_files import Source

MAX_FILE_BYTES = 2 * MI

_DOCUMENT_MARK = re.compile(r"^((?:---|\.\.\.)(?:[ \t]+(?:#.*)?)?(?:\n|\Z))", re.MULTILINE)


def convert_file(path: str, encoding: str, cap: str, managed_by: bool, output: str | None, rerun: bool) -> str:
    manifests.parse_cap(cap)
    source = text_files.read_source(path, MAX_FILE_BYTES, encoding)
    return _apply(Forward(source.name, rerun, cap, managed_by), source, output)


def undo_file(path: str, encoding: str, output: str | None, rerun: bool) -> str:
    source = text_files.read_source(path, MAX_FILE_BYTES, encoding)
    return _apply(Undo(source.name, rerun), source, output)


def _apply(conversion: Conversion, source: Source, output: str | None) -> str:
    as_json = documents.parse_json(source)
    plain = as_json or documents.parse(source)
    try:
        if as_json or output == "json":
            values = _copied([each for each in plain if each is not None])
            conversion.visit(values)
            result = _serialized(_copied(values), output or "json")
        else:
            result = "".join(_convert_text(conversion, source))
    except (TypeError, ValueError, RecursionError) as error:
        form = output or ("json" if as_json else "yaml")
        raise CliError(f"{source.name} cannot be written as {form.upper()}: {error}") from error
    if not conversion.converted and conversion.notes:
        raise CliError(f"{source.name} holds nothing to convert: {conversion.notes[0]}")
    if not conversion.converted:
        raise documents.nothing_found(
            source.name, conversion.wanted, (each["kind"] for each in documents.objects_in(plain))
        )
    for line in conversion.notes:
        note(f"note: {line}")
    return result


def _copied(value: Any) -> Any:
    """Without skipped objects, and with each alias a copy of its own, so that a change to one leaves the others."""
    if isinstance(value, dict):
        return {key: _copied(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_copied(each) for each in value if each is not SKIPPED]
    return value


def _serialized(values: list[Any], form: str) -> str:
    json.dumps(values, allow_nan=False)  # kubectl refuses .inf and .nan
    if form == "yaml":
        return "---\n".join(serialize(each, form) for each in values)
    return serialize(values[0] if len(values) == 1 else {"apiVersion": "v1", "kind": "List", "items": values}, form)


def _convert_text(conversion: Conversion, source: Source) -> Iterator[str]:
    lines_before = 0
    for piece in _DOCUMENT_MARK.split(source.text):
        if "Job" not in piece or _DOCUMENT_MARK.fullmatch(piece):
            yield piece
        else:
            try:
                yield _convert_document(conversion, Source(source.name, piece), lines_before + 1)
            except (YAMLError, ValueError) as error:
                raise CliError(documents.describe_syntax_error(source, error, lines_before)) from error
        lines_before += piece.count("\n")


def _convert_document(conversion: Conversion, document: Source, line: int) -> str:
    before = documents.parse(document)
    after = _copied(before)
    conversion.visit(after)
    if after == before:
        return document.text
    if not (wanted := _copied(after)):
        return ""
    edited = flow_layout.edit(document.text, before, after) or block_layout.edit(document.text, before, after)
    if not _reads_as(Source(document.name, edited), wanted):
        # An edit to an anchored part also reaches its aliases, and one to a merged part (<<) may not take.
        conversion.notes.append(
            f"The document at line {line} is written anew, without its anchors: "
            "an edit in place would have changed other parts of it."
        )
        edited = _serialized(wanted, "yaml")
    # ruamel drops a comment with the key before it, and some within brackets.
    if lost := list((Counter(_comments(document.text)) - Counter(_comments(edited))).elements()):
        conversion.notes.append(f"Moved to the top of the document at line {line}: {count_of(len(lost), 'comment')}.")
    return "".join(f"{each}\n" for each in lost) + edited


def _comments(text: str) -> list[str]:
    """They are what stands between the tokens, or on the line that opens a block of text."""
    gaps, end = [], 0
    for token in yaml.scan(text, yaml.CSafeLoader):
        start, is_block = token.start_mark.index, getattr(token, "style", None) in ("|", ">")
        gaps.append(text[end : text.find("\n", start) if is_block else start])
        end = max(end, token.end_mark.index)
    return [each.rstrip() for gap in gaps for each in re.findall(r"#.*", gap)]


def _reads_as(document: Source, wanted: list[Any]) -> bool:
    try:
        return documents.parse(document) == wanted
    except CliError:
        return False
