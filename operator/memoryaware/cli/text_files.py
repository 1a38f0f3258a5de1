"""The one place where a user's file is opened, and where its bytes become text."""

import codecs
import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO, NamedTuple

import webencodings

from memoryaware.api.quantity import format_quantity
from memoryaware.cli.errors import CliError

_NAME_THE_ENCODING = "save it as UTF-8, or name its encoding, as in --encoding windows-1252"


class Source(NamedTuple):
    name: str
    text: str


def name_of(path: str) -> str:
    return "standard input" if path == "-" else path


@contextmanager
def opened(path: str) -> Iterator[BinaryIO]:
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb") as file:
            yield file
    except OSError as error:
        raise CliError(f"{name_of(path)}: {error.strerror}") from error


def read_bytes(path: str, limit: int) -> bytes:
    with opened(path) as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise CliError(f"{name_of(path)} is larger than the limit of {format_quantity(limit)}B: split it")
    if data.startswith(b"\x1f\x8b"):
        raise CliError(f"{name_of(path)} is compressed: unpack it first")
    return data


def read_source(path: str, limit: int, encoding: str = "utf-8", advice: str = _NAME_THE_ENCODING) -> Source:
    name = name_of(path)
    return Source(name, "".join(decode([read_bytes(path, limit)], name, encoding, advice=advice)))


def decode(
    pieces: Iterable[bytes], name: str, encoding: str, errors: str = "strict", advice: str = _NAME_THE_ENCODING
) -> Iterator[str]:
    """Pieces of text, none of them empty, with every line end as a newline. A byte-order mark outranks `encoding`."""
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    line = 1
    try:
        decoded, _ = webencodings.iter_decode(pieces, webencodings.Encoding(encoding, codecs.lookup(encoding)), errors)
        for piece in decoded:
            text = line_ends.decode(piece)
            # UTF-16 without its mark is valid UTF-8, but for the NULs.
            if errors == "strict" and "\0" in text:
                line += text.count("\n", 0, text.index("\0"))
                raise CliError(f"{name}, line {line}: it holds a NUL, so it is not {encoding.upper()} text: {advice}")
            line += text.count("\n")
            if text:
                yield text
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += line_ends.decode(error.object[: error.start].decode(error.encoding, "replace"), True).count("\n")
        raise CliError(f"{name}, line {line}: this is not {encoding.upper()} text: {advice}") from error
    yield from line_ends.decode("", True)
