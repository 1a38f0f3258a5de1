"""The heap flags that show in a container's command, arguments and variables."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from memoryaware.api.base import Json
from memoryaware.api.inner import JVM, MAX_FLAGS, NODE
from memoryaware.api.names import SIZE_VARIABLES
from memoryaware.api.quantity import MI
from memoryaware.views.fields import objects, strings, text

# Of each runtime's variables, the one that beats the others. Only the JVM's also beats the command line.
STRONGEST_VARIABLE = {JVM: "_JAVA_OPTIONS", NODE: "NODE_OPTIONS"}
_READ_FIRST = ("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "NODE_OPTIONS")
# Spark's image makes both -Xms and -Xmx of it.
_EXECUTOR_MEMORY = "SPARK_EXECUTOR_MEMORY"

_REFERENCE = r"\$\(\w{1,64}\)|\$\{\w{1,64}\}|\$\w{1,64}"
_VALUE = rf"(?P<value>(?P<number>[0-9]{{1,15}}|{_REFERENCE})[kKmMgGtT]?)(?![^\s\"';&|)\\])"
_FLAGS = {
    JVM: re.compile(rf"(?:(?<![\w-])|(?<=-J))(?P<flag>-Xmx|-Xms|-XX:MaxHeapSize=){_VALUE}", re.ASCII),
    NODE: re.compile(rf"(?<![\w-])(?P<flag>--max[-_]old[-_]space[-_]size=){_VALUE}", re.ASCII),
}
_WHOLE_VALUE = re.compile(rf"^(?P<flag>){_VALUE}$", re.ASCII)
_SIZE = {JVM: re.compile(r"([0-9]{1,15})([kmgt]?)"), NODE: re.compile(r"([0-9]{1,9})()")}
# As in mapreduce.map.java.opts=-Xmx2g, which is for another process and often another machine.
_PROPERTY = re.compile(r"\.\w+=(?:[\"'](?:-[^\s\"']+ )*)?$")
_SHARE_OF_LIMIT = {JVM: ("-XX:MaxRAMPercentage", "-XX:MaxRAMFraction"), NODE: ("--max-old-space-size-percentage",)}
_PERCENTAGE = re.compile(r"-XX:MaxRAMPercentage=([0-9]{1,2}(?:\.[0-9]{1,9})?)(?![0-9])")


class Place(NamedTuple):
    field: str
    position: int
    text: str
    variable: str = ""


class Flag(NamedTuple):
    place: Place
    span: tuple[int, int]
    """Of its value."""
    size: int
    """In bytes."""
    is_minimum: bool

    @property
    def value(self) -> str:
        return self.place.text[slice(*self.span)]

    @property
    def may_be_overruled(self) -> bool:
        """By a flag on the command line of a script in the image."""
        return self.place.variable not in ("", STRONGEST_VARIABLE[JVM], _EXECUTOR_MEMORY)

    @property
    def may_be_unused(self) -> bool:
        """It is in a variable that only some scripts pass on, such as MAVEN_OPTS."""
        return self.may_be_overruled and self.place.variable not in _READ_FIRST


def heap_flags(container: Json, runtime: str) -> list[Flag]:
    """Those whose value is a constant, in the order in which the runtime reads them. Empty unless the last is one."""
    places = places_of(container)
    flags = list(islice(_flags(places, runtime, _is_spark_executor(container)), MAX_FLAGS + 1))
    last = in_force(flags)
    return [each for each in flags if each.size] if last and last.size and len(flags) <= MAX_FLAGS else []


def _flags(places: Sequence[Place], runtime: str, is_executor: bool) -> Iterator[Flag]:
    for place in places:
        is_whole = is_executor and place.variable == _EXECUTOR_MEMORY and runtime == JVM
        for found in islice((_WHOLE_VALUE if is_whole else _FLAGS[runtime]).finditer(place.text), MAX_FLAGS + 1):
            if not _PROPERTY.search(place.text[max(0, found.start() - 200) : found.start()]):
                yield Flag(place, found.span("value"), _bytes(found, places, runtime), found["flag"] == "-Xms")


def in_force(flags: Sequence[Flag]) -> Flag | None:
    return next((each for each in reversed(flags) if not each.is_minimum), None)


def uses_size_variable(container: Json) -> bool:
    return _mentions(container, SIZE_VARIABLES)


def follows_limit(container: Json, runtime: str) -> bool:
    """Whether the heap is written as a share of the container's limit."""
    return _mentions(container, (*SIZE_VARIABLES, *_SHARE_OF_LIMIT[runtime]))


def _mentions(container: Json, marks: Sequence[str]) -> bool:
    return any(mark in place.text for place in _texts(container) for mark in marks)


def written_share(container: Json, runtime: str) -> float:
    """The JVM's MaxRAMPercentage as a fraction, or 0 if none shows or something else may size the heap."""
    if runtime != JVM or uses_size_variable(container):
        return 0
    # One may be meant for another process, and a heap must never get less than was written.
    return (
        max((float(each) for place in _texts(container) for each in _PERCENTAGE.findall(place.text)), default=0) / 100
    )


def spelled(size_mi: int, runtime: str) -> str:
    return f"{size_mi}m" if runtime == JVM else str(size_mi)


def with_values(container: Json, flags: Sequence[Flag], values: Sequence[str]) -> Json:
    """A copy in which only these flags' values differ."""
    changed = container | {flag.place.field: list(container[flag.place.field]) for flag in flags}
    # From the end, so that the earlier spans stay valid.
    for ((field, position, *_), (start, end), *_), value in reversed(list(zip(flags, values, strict=True))):
        entry = changed[field][position]
        old = entry["value"] if field == "env" else entry
        new = old[:start] + value + old[end:]
        changed[field][position] = entry | {"value": new} if field == "env" else new
    return changed


def places_of(container: Json) -> list[Place]:
    """A runtime obeys the last flag that it reads, so these are in that order."""

    def rank(place: Place) -> int:
        order = (*_READ_FIRST, None, "", _EXECUTOR_MEMORY, STRONGEST_VARIABLE[JVM])
        return order.index(place.variable if place.variable in order else None)

    return sorted(_texts(container), key=rank)


def _texts(container: Json) -> Iterator[Place]:
    for field in ("command", "args", "env"):
        entries = container.get(field)
        for position, entry in enumerate(entries if isinstance(entries, list) else ()):
            words = entry.get("value") if field == "env" and isinstance(entry, dict) else entry
            if isinstance(words, str) and (field != "env" or text(entry, "name")):
                yield Place(field, position, words, text(entry, "name"))


def _is_spark_executor(container: Json) -> bool:
    """A driver or a client may have the same variable, for its executors."""
    has_id = any(each.get("name") == "SPARK_EXECUTOR_ID" for each in objects(container, "env"))
    return has_id or strings(container, "args")[:1] == ["executor"]


def _bytes(found: re.Match[str], places: Sequence[Place], runtime: str) -> int:
    """0 unless it is a number, or names a variable of the container's that holds one and that no script sets."""
    value, name = found["value"], found["number"].strip("$({})")
    if value.startswith("$"):
        constant = next((each.text for each in reversed(places) if each.variable == name), "")
        if name in SIZE_VARIABLES or any(f"{name}=" in each.text for each in places):
            return 0
        value = constant[:20] + value.removeprefix(found["number"])
    if not (size := _SIZE[runtime].fullmatch(value.lower())):
        return 0
    return int(size[1]) * MI if runtime == NODE else int(size[1]) << 10 * " kmgt".index(size[2] or " ")
