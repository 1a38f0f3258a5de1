"""What a program says of its own memory around a failure: how much it needs or holds, and which option limits it."""

import re
from collections.abc import Iterable, Sequence

from memoryaware.diagnosis.log_tail import Line

_AMOUNT = r"(?<![\w.])(?P<number>\d[\d,]{0,20}(?:\.\d{1,9})?) ?(?P<unit>[KMGT](?:i?B|bytes?)?|bytes)\b"
_ABOUT = r"(?:(?:at least|about|approx\w{0,7}\.?|around|roughly|up to|more than|a minimum of|an estimated) )?[~>]? ?"
_MEMORY = r"(?:\w{1,10} ){0,2}(?:RAM|memory)\b"


def _patterns(*patterns: str) -> tuple[re.Pattern[str], ...]:
    return tuple(re.compile(each, re.IGNORECASE | re.ASCII) for each in patterns)


_NEEDS = _patterns(
    rf"\b(?:requir(?:es?|ed|ing)|need(?:s|ed)?) {_ABOUT}{_AMOUNT} {_MEMORY}",
    rf"\b(?:RAM|memory) (?:requir\w{{1,6}}|needed)(?: \w{{1,12}}){{0,3}}?\W{{1,3}}{_ABOUT}{_AMOUNT}",
    rf"\b(?:required|estimated|minimum) {_MEMORY}(?: \w{{1,12}}){{0,2}}?\W{{1,3}}{_ABOUT}{_AMOUNT}",
    rf"{_AMOUNT} {_MEMORY} (?:is |are |will be )?(?:required|needed)",
)
_NOT_OURS = re.compile(r"gpu|cuda|vram|video|device|disk|shared|server|executor", re.IGNORECASE)
# As jemalloc, mimalloc and Go report it when an allocation fails.
_HOLDS = _patterns(
    r"(?:, active|\bcommit: current): (?P<number>\d{1,20})(?P<unit>)(?:,|$)",
    r"-byte block \((?P<number>\d{1,20})(?P<unit>) in use\)",
)
_MAY_USE = _patterns(
    r"\b(?:max(?:imum)? memory|memory limit) \((?:in )?(?P<unit>[MGT])i?B\)\W{1,60}(?P<number>\d{1,9})\b",
    rf"\bmax(?:imum)? (?:\w{{1,10}} )?(?:heap|memory|RAM)(?: size)?(?: is| only| of)?(?: only)?\W{{1,3}}{_AMOUNT}",
    rf"\b(?:heap|memory|RAM)\b.{{0,20}}\b(?:maximum|limit|limited)(?: is| set)?(?: to| of)?\W{{1,3}}{_AMOUNT}",
)
_OPTION = re.compile(
    r"\b(?:increas\w{1,3}|rais\w{1,3}|higher|larger|use|using|set|specify|try|adjust)\b.{0,80}?"
    r"(?<![\w-])(--(?:[a-z]{1,12}[-_]){0,3}(?:mem|memory|ram|maxmem\w{0,3})(?:[-_][a-z]{1,12}){0,2})(?![\w-])",
    re.IGNORECASE | re.ASCII,
)
# Their options set the container's limit, not the program's.
_LAUNCHERS = re.compile(r"docker|podman|container|sbatch|srun|slurm", re.IGNORECASE)


def _latest_amount(lines: Iterable[Line], patterns: Sequence[re.Pattern[str]]) -> int:
    for line in lines:
        for pattern in patterns:
            if found := pattern.search(line.text):
                power = "BKMGT".index((found["unit"] or "B")[0].upper())
                return int(float(found["number"].replace(",", "")) * 1024**power)
    return 0


def _about_memory(lines: Iterable[Line]) -> list[Line]:
    """A cheap first pass, so that the patterns run on few lines."""
    return [line for line in lines if any(word in line.text.lower() for word in ("memory", "ram", "heap"))]


def stated_need(lines: Iterable[Line]) -> int:
    """In bytes, as for the next two; 0 if the lines give none."""
    return _latest_amount((line for line in _about_memory(lines) if not _NOT_OURS.search(line.text)), _NEEDS)


def stated_use(lines: Iterable[Line]) -> int:
    return _latest_amount(lines, _HOLDS)


def stated_maximum(lines: Iterable[Line]) -> int:
    return _latest_amount(_about_memory(lines), _MAY_USE)


def named_option(lines: Iterable[Line]) -> str:
    """The memory option that the program asks its user to raise. This is the log's own text."""
    found = (_OPTION.search(line.text) for line in lines if "--" in line.text and not _LAUNCHERS.search(line.text))
    return next((each[1] for each in found if each), "")
