"""The values in JSON text, one after another. The standard decoder parses them; this only steps through a List.

ijson cannot do that for us. It follows one path, so it drops a single object that was appended to a List with >>, and
it has no limit of depth: 100 kB of opening brackets cost it gigabytes.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from memoryaware.api.base import Json
from memoryaware.api.quantity import MI
from memoryaware.cli.errors import CliError

# The API server stores no object of more than 1.5MiB, which is about this much when indented.
MAX_OBJECT_CHARACTERS = 8 * MI
_TOKEN = re.compile(r"[^ \t\n]|\Z")


def number_of(text: str) -> float:
    """To kubectl, 137.0 is 137."""
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < 2**63 else number


_decode = json.JSONDecoder(strict=False, parse_float=number_of).raw_decode


class JsonValues:
    def __init__(self, pieces: Iterator[str], name: str) -> None:
        self._pieces, self._name = pieces, name
        self._text, self._at, self._lines = "", 0, 0

    def whole(self) -> Iterator[Any]:
        while self._peek():
            yield self._value()

    def split(self) -> Iterator[Json]:
        """Each item of a List comes as a List of its own, so that the List is never in memory whole."""
        while start := self._peek():
            if start == "[":
                yield from ({"items": [self._value()]} for _ in self._members("[", "]"))
                continue
            head: Json = {}
            for _ in self._members("{", "}"):
                key = str(self._value())
                self._take(":")
                if key == "items" and self._peek() == "[":
                    yield from (head | {key: [self._value()]} for _ in self._members("[", "]"))
                    head[key] = []
                else:
                    head[key] = self._value()
            yield head

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        if self._peek() != closing:
            yield
        while self._take(",", closing) == ",":
            yield

    def _read_more(self) -> bool:
        if more := next(self._pieces, ""):
            self._lines += self._text.count("\n", 0, self._at)
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

    def _peek(self) -> str:
        """The next character that is not a space; empty at the end."""
        while token := _TOKEN.search(self._text, self._at):
            self._at = token.start()
            if token[0] or not self._read_more():
                return token[0]
        return ""

    def _take(self, *expected: str) -> str:
        if (found := self._peek()) not in expected:
            raise self._error(f"expected {' or '.join(expected)}" if found else "it ends too early", self._at)
        self._at += 1
        return found

    def _value(self) -> Any:
        self._peek()
        while True:
            try:
                value, end = _decode(self._text, self._at)
            except RecursionError:
                raise self._error("it is nested too deeply", self._at) from None
            except ValueError as error:
                at, problem = getattr(error, "pos", self._at), getattr(error, "msg", str(error))
                # A value that the end of a piece cuts off looks like a mistake, until more has been read.
                if len(self._text) - at > 12 and not problem.startswith("Unterminated"):
                    raise self._error(problem[:200], at) from error
                if len(self._text) - self._at > MAX_OBJECT_CHARACTERS:
                    raise self._error("an object is cut off, or larger than the limit of 8MiB", self._at) from error
                if not self._read_more():
                    raise self._error("it ends too early", at) from error
            else:
                # A number at the end of a piece may be cut off too: "1." may go on as "1.5".
                if end < len(self._text) - 2 or not self._read_more():
                    self._at = end
                    return value

    def _error(self, problem: str, at: int) -> CliError:
        line = self._lines + self._text.count("\n", 0, at) + 1
        return CliError(f"{self._name}, line {line}, is not valid JSON: {problem}")
