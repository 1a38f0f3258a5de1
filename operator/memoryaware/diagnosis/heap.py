"""Flags that cap a runtime's memory whatever the container's limit."""

import re

from memoryaware.api.base import Json
from memoryaware.api.inner import JVM, NODE
from memoryaware.api.names import SIZE_VARIABLES
from memoryaware.api.text import clean
from memoryaware.views.fields import MAX_TEXT, strings
from memoryaware.views.heaps import places_of

JVM_HEAP = re.compile(r"(?:-Xmx|-XX:MaxHeapSize=|-XX:MaxRAM=)(?P<size>[^\s\"';]+)")
JVM_DIRECT = re.compile(r"-XX:MaxDirectMemorySize=(?P<size>[^\s\"';]+)")
NODE_HEAP = re.compile(r"--max[-_]old[-_]space[-_]size[= ](?P<size>[^\s\"';]+)")
DOTNET_HEAP = re.compile(r"(?:DOTNET|COMPlus)_GCHeapHardLimit=(?P<size>[^\s\"';]+)")
R_HEAP = re.compile(r"(?:R_MAX_VSIZE|--max-vsize)=(?P<size>[^\s\"';]+)")
ADDRESS_SPACE = re.compile(r"\bulimit -[SH]?[vd] (?P<size>[^\s\"';&]+)")
DUCKDB_LIMIT = re.compile(r"memory_limit ?= ?'?(?P<size>[^\s\"';]+)")

RUNTIME_OF = {JVM_HEAP: JVM, NODE_HEAP: NODE}
# These hold for any pod. Only a MemoryAwareJob's have the variables that hold the limit.
INSTEAD = {
    JVM_HEAP: "Raise that flag and the limit together, or replace the flag by -XX:MaxRAMPercentage=75.",
    NODE_HEAP: "Raise that flag and the limit together.",
}

_REFERENCE = re.compile(r"\$[({]?(\w+)[)}]?")
_NUMBER = re.compile(r"(?:0x)?[0-9][0-9a-fA-F]*[kKmMgGtT]?[bB]?")


def follows_limit(container_spec: Json, setting: str) -> bool:
    """Whether the command line derives the setting's value from one of the variables that hold the container's size."""
    words = " ".join((*strings(container_spec, "command"), *strings(container_spec, "args")))[: 8 * MAX_TEXT]
    value = words.rpartition(setting)[2][:60] if setting and setting in words else ""
    return any(name in value for name in SIZE_VARIABLES)


def fixed_flag(container_spec: Json, flag: re.Pattern[str]) -> str:
    """The flag in force, if its value is a constant. Empty if it is absent, or may follow the limit."""
    places = places_of(container_spec)
    constants = {each.variable: each.text for each in places if each.text and each.variable not in SIZE_VARIABLES}
    parts = (f"{each.variable}={each.text}" if each.variable else each.text for each in places)
    matches = list(flag.finditer(" ".join(part[: 8 * MAX_TEXT] for part in parts)))
    if not matches:
        return ""
    last = matches[-1]
    size = _REFERENCE.sub(lambda found: constants.get(found[1], found[0])[:100], last["size"][:100])
    name = last[0].removesuffix(last["size"]).rstrip("'")
    return clean(name + size, 60) if _NUMBER.fullmatch(size) else ""
