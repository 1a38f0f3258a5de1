"""What an entry of the catalogue holds."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto


class Kind(Enum):
    HARMLESS = auto()
    """The line only mentions an error. It is skipped."""
    RECOVERED = auto()
    """The program went on after the error just before."""

    DEVICE = auto()
    SHARED_MEMORY = auto()
    PROCESSES = auto()
    SERVER = auto()
    """Another machine or pod ran short, and this one relays its error."""
    OTHER_LIMIT = auto()
    VOLUME = auto()
    START = auto()
    ARCHITECTURE = auto()
    CEILING = auto()
    """The runtime has a maximum that does not follow the container's limit."""
    SETTING = auto()
    """The tool obeys a memory setting of its own."""

    DELIBERATE_KILL = auto()
    """The program killed a process itself, as after a timeout."""
    CRASH = auto()
    """Something other than a SIGKILL explains a lost worker."""
    SIGKILL = auto()
    WORKER_LOST = auto()

    RUNTIME = auto()
    """The program itself ran out of memory."""
    VAGUE = auto()
    """Words that are also used for other machines' memory, and for other limits."""

    ORDINARY = auto()
    """An error that has nothing to do with memory."""


@dataclass(frozen=True, eq=False)
class Signature:
    kind: Kind
    tool: str
    advice: str
    """Whole sentences, for the verdict's message."""
    wordings: Mapping[str, str]
    """Each pattern, with a sample line for the tests.

    A pattern is a regular expression for one line, and ignores case. Write `{0,80}` for `*` and `+`, which keeps it
    linear. It needs some plain text outside any group, since only lines with that text are searched.
    """
    what: str = ""
    """Follows the container's name, as in "ran out of JVM heap". Each kind has a default."""
    also: str = ""
    """A pattern that the line, or the next one, must match too."""
    unless: str = ""
    """A pattern that rules the line out."""
    sure: bool = True
    by_kernel: bool = False
    """The kernel refused an allocation, which a container's limit never makes it do."""
    flags: tuple[re.Pattern[str], ...] = ()
    """Where the container's spec fixes one of these, the runtime never uses a higher limit."""
    setting: str = ""
    """The option that limits the tool. More memory helps if the spec derives it from the container's size."""
