"""Finds the catalogue's signatures in a log, and picks the one that explains the failure."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from memoryaware.diagnosis import statements
from memoryaware.diagnosis.log_tail import Line, most_telling
from memoryaware.diagnosis.signatures import CATALOGUE, CONTEXT, Kind, Signature
from memoryaware.diagnosis.signatures.context import IN_SHARED_MEMORY, ON_A_GPU

# A program may have survived an error that is further from the end than this many lines.
NEAR = 80
# Less specific signs count only this close to the end.
NEARER = 40
# Lines that are this close are taken to be about the same failure.
TOGETHER = 10
_NEXT_TO = 3
# More lines than a program usually writes as it gives up.
_LONG = 30

# These win over any sign of memory, because they are reported in its words or cause the kills that follow.
_LOOK_ALIKES = (Kind.DEVICE, Kind.SHARED_MEMORY, Kind.PROCESSES)
_OTHER_CAUSES = (Kind.SERVER, Kind.CEILING, Kind.SETTING, Kind.OTHER_LIMIT, Kind.VOLUME, Kind.ARCHITECTURE, Kind.START)
_OF_MEMORY = (Kind.RUNTIME, Kind.VAGUE, Kind.SIGKILL)
_WARNING = re.compile(r"\b(?:warn(?:ing)?|info|debug|notice)\b", re.IGNORECASE)
# A warning that the work itself was dropped.
_GAVE_UP = re.compile(r"\b(?:skipping (?:batch|sample|input|file)|aborting|giving up|exiting)\b", re.IGNORECASE)
# GPU libraries raise the language's own error, with words of their own.
_ALSO_OF_DEVICES = re.compile(r"bad_alloc|\bMemoryError: \w")
# An engine or a client passes on what another process wrote, which may have run in another pod.
_RELAYS = re.compile(
    r"Pod \S{1,253} returned a failure|^\s{0,9}Command error:|^\s{0,9}details = \""
    r"|WebDriverException|^command terminated with exit code|\"error(?:Type|Message)\":|\"module_std(?:out|err)\":"
)
_KEEPS_CASE = re.compile(r"\(\?-i:([\w ]+)\)(?!\?)")
_TOKEN = re.compile(r"\\.|\[(?:\\.|[^\]\\])+\]|\{[\d,]+\}|.", re.DOTALL)


class Hit(NamedTuple):
    signature: Signature
    line: Line
    at: int = 0
    """Where in the line the pattern matched."""
    has_rival: bool = False
    """The log also has a sign of another cause."""

    @property
    def is_certain(self) -> bool:
        return self.signature.sure and self.distance < NEAR and not self.has_rival

    @property
    def kind(self) -> Kind:
        return self.signature.kind

    @property
    def distance(self) -> int:
        return self.line.distance


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.ASCII)


def plain_text_of(pattern: str) -> str:
    """The longest text that every match must hold. Looking for it first spares nearly all the regular expressions."""
    runs, depth = [""], 0
    for token in _TOKEN.findall(_KEEPS_CASE.sub(r"\1", pattern)):
        depth += (token == "(") - (token == ")")
        if token == "|" and not depth:
            return ""
        if token[0] in "?{" and not depth:
            runs[-1] = runs[-1][:-1]  # the character before it is optional
        is_plain = (len(token) == 1 and token not in "().^$?") or (token[0] == "\\" and not token[1].isalnum())
        if is_plain and not depth:
            runs[-1] += token[-1]
        else:
            runs.append("")
    return max(runs, key=len).lower()


@cache
def _index() -> list[tuple[str, str, Signature]]:
    return [(plain_text_of(pattern), pattern, each) for each in CATALOGUE for pattern in each.wordings]


def search(lines: Sequence[Line]) -> list[Hit]:
    """The first signature of the catalogue that each line matches, last line first."""
    lowered = [line.text.lower() for line in lines]
    whole = "\n".join(lowered)
    hits: dict[int, Hit] = {}
    for plain, pattern, signature in _index():
        if plain not in whole:
            continue
        for position, line in enumerate(lines):
            if position in hits or plain not in lowered[position]:
                continue
            found = compiled(pattern).search(line.text)
            if found and _conditions_hold(signature, line.text, lines[position - 1].text if position else ""):
                hits[position] = Hit(signature, line, found.start())
    return [hits[position] for position in sorted(hits)]


def _conditions_hold(signature: Signature, line: str, following: str) -> bool:
    if signature.unless and compiled(signature.unless).search(line):
        return False
    if not signature.also:
        return True
    # A client often puts the server's words on a line of their own.
    continues = signature.kind is Kind.SERVER and not compiled(r"^[\w.]{0,80}MemoryError|^Exception in").match(
        following
    )
    return bool(compiled(signature.also).search(f"{line} {following}" if continues else line))


def explanation(lines: Sequence[Line], was_sigkilled: bool = False, has_gpu: bool = False) -> Hit | None:
    """The hit that best explains why the container failed."""
    hits = _without_outlived(_without_survived(search(lines), lines), was_sigkilled)
    best = _best(_without_weak_signs_of_a_server(hits, lines), lines, was_sigkilled, has_gpu)
    return best and best._replace(has_rival=_has_rival(best, hits, lines))


def _without_outlived(hits: list[Hit], was_sigkilled: bool) -> list[Hit]:
    """A look-alike is not the cause if the program went on for long, and then ran out of memory or was killed."""
    own = (each for each in hits if each.kind is Kind.RUNTIME and not _ALSO_OF_DEVICES.search(each.line.text))
    end = 0 if was_sigkilled else next((each.distance for each in own), None)
    return [
        each for each in hits if not (each.kind in _LOOK_ALIKES and end is not None and each.distance - end > _LONG)
    ]


def _without_weak_signs_of_a_server(hits: list[Hit], lines: Sequence[Line]) -> list[Hit]:
    """Words such as "query failed" do not point to a server, if the program goes on to name an option of its own."""
    if statements.named_option(lines[:TOGETHER]):
        return [each for each in hits if each.kind is not Kind.SERVER or each.signature.sure]
    return hits


def _has_rival(best: Hit, hits: Sequence[Hit], lines: Sequence[Line]) -> bool:
    later = [each for each in hits if each.distance < best.distance]
    if best.kind is Kind.ORDINARY:
        return most_telling(lines[: lines.index(best.line) + 1]) != best.line or bool(_first(hits, *_OF_MEMORY))
    # It went on, and met an error of another kind.
    if any(each.kind is Kind.ORDINARY and best.distance - each.distance > _NEXT_TO for each in later):
        return True
    explained = {each.line for each in hits}
    last_errors = (line for line in lines[:_NEXT_TO] if line.looks_like_an_error and line not in explained)
    if best.distance > NEARER and any(last_errors):
        return True
    if best.kind is not Kind.RUNTIME:
        return bool(_first(later, Kind.SIGKILL)) and best.kind in (*_OTHER_CAUSES, Kind.PROCESSES)
    around = [line for line in lines[:NEAR] if abs(line.distance - best.distance) <= _NEXT_TO]
    others = [each for each in hits if each.kind in _OTHER_CAUSES and each.distance - best.distance <= TOGETHER]
    return bool(others or statements.named_option(around) or any(_RELAYS.search(line.text) for line in around))


def _best(hits: list[Hit], lines: Sequence[Line], was_sigkilled: bool, has_gpu: bool) -> Hit | None:
    near = [each for each in hits if each.distance < NEAR]
    if found := _first(near, *_LOOK_ALIKES):
        return found
    runtime = _first(near, Kind.RUNTIME)
    nearer = [each for each in near if each.distance < NEARER]
    fatal = next((each for each in near if each.kind in (Kind.RUNTIME, Kind.SIGKILL)), None)
    for each in (hit for kind in _OTHER_CAUSES for hit in near if hit.kind is kind):
        is_strong = each.kind in (Kind.CEILING, Kind.SETTING, Kind.SERVER)
        # A program that was killed did not stop for an error that it wrote some time before.
        reach = NEAR if each.kind is Kind.CEILING else _NEXT_TO if was_sigkilled else NEAR if is_strong else NEARER
        if each.distance < reach and not (fatal and each.distance - fatal.distance > TOGETHER):
            # An error comes before its details and hints.
            first = [hit for hit in near if hit.kind is each.kind and hit.distance - each.distance <= _NEXT_TO][-1]
            return _where_it_wrote(first, lines) if first.kind is Kind.VOLUME else first
    if found := runtime or _kill(nearer, was_sigkilled) or _first(nearer, Kind.VAGUE):
        return _in_context(found, lines, has_gpu and not was_sigkilled)
    # A program can write a great deal as it shuts down. If it ends with an error of its own, that is the better answer.
    ordinary = _first([each for each in nearer if each.distance < _NEXT_TO], Kind.ORDINARY)
    return ordinary or _first(hits, *_LOOK_ALIKES, Kind.CEILING, Kind.RUNTIME)


def _first(hits: Sequence[Hit], *kinds: Kind) -> Hit | None:
    """By kind, then by the catalogue's order, then the latest."""
    matching = [each for each in hits if each.kind in kinds]
    return min(matching, key=lambda each: (kinds.index(each.kind), CATALOGUE.index(each.signature)), default=None)


def _without_survived(hits: list[Hit], lines: Sequence[Line]) -> list[Hit]:
    """Leaves out the errors that the program got past before it failed for another reason."""
    skipped = {each.line for each in hits if each.kind in (Kind.HARMLESS, Kind.RECOVERED)}
    errors = (line for line in lines if line.looks_like_an_error and line not in skipped)
    last_error = next((line.distance for line in errors if not _WARNING.search(line.text[:120])), len(lines))
    ordinary = next((each.distance for each in hits if each.kind is Kind.ORDINARY), len(lines))
    recoveries = [each.distance for each in hits if each.kind is Kind.RECOVERED and each.distance > last_error]

    def survived(hit: Hit) -> bool:
        if any(0 < hit.distance - each <= _NEXT_TO for each in recoveries):
            return True
        is_warning = bool(_WARNING.search(hit.line.text[: hit.at])) and not _GAVE_UP.search(hit.line.text)
        if hit.kind is Kind.VAGUE:
            return (is_warning and last_error < hit.distance) or hit.distance - ordinary > TOGETHER
        return is_warning and ordinary < hit.distance

    return [each for each in hits if each.line not in skipped and not survived(each)]


def _kill(hits: Sequence[Hit], was_sigkilled: bool) -> Hit | None:
    sigkill = next((each for each in hits if each.kind is Kind.SIGKILL), None)
    lost = next((each for each in hits if each.kind is Kind.WORKER_LOST), None)
    kill = sigkill or lost
    for each in hits:
        if each.kind is Kind.DELIBERATE_KILL:
            if kill is None and each.distance < (_NEXT_TO if was_sigkilled else TOGETHER):
                return _first(hits, Kind.VAGUE) or each
            # Stopping the other workers comes after the kill that began the trouble.
            is_cleanup = kill is not None and not each.signature.sure and each.distance < kill.distance
            if kill is not None and abs(each.distance - kill.distance) <= _NEXT_TO and not is_cleanup:
                return each
    if lost and not sigkill:
        return _first(hits, Kind.VAGUE, Kind.CRASH) or _own_error(hits, lost) or lost
    return sigkill


def _own_error(hits: Sequence[Hit], lost: Hit) -> Hit | None:
    """A worker that wrote an ordinary error just before it vanished was not killed."""
    return _first([each for each in hits if 0 < each.distance - lost.distance <= _NEXT_TO], Kind.ORDINARY)


def _where_it_wrote(hit: Hit, lines: Sequence[Line]) -> Hit:
    before = " ".join((hit.line.frame, *(line.text for line in lines if line.distance == hit.distance + 1)))
    is_shared = any(compiled(pattern).search(before) for pattern in IN_SHARED_MEMORY.wordings)
    return hit._replace(signature=IN_SHARED_MEMORY) if is_shared else hit


def _in_context(hit: Hit, lines: Sequence[Line], has_gpu: bool) -> Hit:
    """A vague message, or an error that GPU libraries raise too, is read again with the lines around it."""
    is_vague = hit.kind is Kind.VAGUE
    if not (is_vague or (hit.kind is Kind.RUNTIME and _ALSO_OF_DEVICES.search(hit.line.text))):
        return hit
    around = [hit.line.frame, *(line.text for line in lines[:NEAR] if abs(line.distance - hit.distance) <= _NEXT_TO)]
    for signature in CONTEXT:
        applies = is_vague or signature.kind is Kind.DEVICE
        if signature.kind is Kind.SERVER and statements.named_option(lines[:TOGETHER]):
            continue
        if not applies or (signature.unless and any(map(compiled(signature.unless).search, around))):
            continue
        if any(compiled(pattern).search(text) for pattern in signature.wordings for text in around):
            return hit._replace(signature=signature)
    if is_vague and has_gpu and not compiled(ON_A_GPU.unless).search(hit.line.text):
        return hit._replace(signature=ON_A_GPU)
    return hit
