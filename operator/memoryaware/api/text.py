"""Text from users and logs stays text: one line, bounded, with nothing that a terminal would obey."""

import re

_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]{0,512}(?:\x07|\x1b\\)")


def clean(text: str, limit: int = 300) -> str:
    if len(text) <= limit and " " not in text and text.isprintable():
        return text  # as with most names
    words = _ESCAPE_SEQUENCE.sub("", text[: limit * 8]).split()
    line = " ".join(words)
    if not line.isprintable():
        line = "".join(filter(str.isprintable, line))
    return line if len(line) <= limit else line[: limit - 3] + "..."


def count_of(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))
