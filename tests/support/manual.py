"""What the README and docs/ print: code blocks, code spans and the shell commands in them."""

import re
import shlex
from dataclasses import dataclass
from itertools import dropwhile

import yaml
from markdown_it import MarkdownIt

from support.running import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
_VARIABLE = re.compile(r"[A-Z_]+=")
_COMMAND_IN_TEXT = re.compile(
    r"([A-Z_]+=\S+ )*(\.venv/bin/)?(kubectl|helm|make|python|pytest|memoryaware-operator|pip|pipx|uv|uvx|docker) "
)


@dataclass
class Command:
    words: list[str]
    """Without the variables that are set in front of it."""
    piped: bool = False
    """It reads what the command before it printed."""
    output: str | None = None


def tokens_of(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def blocks_of(page, *languages):
    """(language, text), by default for every language."""
    blocks = [(each.info, each.content) for each in tokens_of(page) if each.type in ("fence", "code_block")]
    return [each for each in blocks if not languages or each[0] in languages]


def spans_of(page):
    return [each.content for block in tokens_of(page) for each in block.children or () if each.type == "code_inline"]


def yaml_of(page):
    """Each document. A diff stands for what it leaves."""
    for language, text in blocks_of(page, "yaml", "diff"):
        if language == "diff":
            text = "\n".join(line[1:] for line in text.splitlines() if not line.startswith("-"))
        yield from yaml.safe_load_all(text)


def block_commands(page):
    for language, text in blocks_of(page, "sh", "console"):
        for line in text.replace("\\\n", " ").splitlines():
            if language == "sh" or line.startswith("$ "):
                yield from _commands(line.removeprefix("$ "))


def span_commands(page):
    """These may be only the start of a command, as in `kubectl maj retry`."""
    for span in filter(_COMMAND_IN_TEXT.match, spans_of(page)):
        yield from _commands(span)


def _commands(line):
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    commands = [Command([])]
    for word in lexer:
        if word in ("|", "&&", "&", ";"):
            commands.append(Command([], piped=word == "|"))
        elif word == ">":
            commands[-1].output = next(lexer)
        else:
            commands[-1].words.append(word)
    for command in commands:
        command.words = list(dropwhile(_VARIABLE.match, command.words))
        if command.words[:1] == ["eval"]:
            yield from _commands(command.words[1].removeprefix("$(").removesuffix(")"))
        elif command.words:
            yield command
