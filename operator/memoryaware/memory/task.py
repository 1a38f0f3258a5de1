"""The values that every choice of a size starts from."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from memoryaware.api.causes import Cause
from memoryaware.api.inner import InnerLimit
from memoryaware.api.size import Size
from memoryaware.api.spec import Memory, Shrink
from memoryaware.memory.ceilings import Ceiling, NamespaceRules
from memoryaware.memory.fitting import Amounts, parts_of

# Of many containers, only the last few are learned. They do the work.
_MAX_PARTS = 8
# Some engines give their worker another name in every pod. It is remembered under this one.
RENAMED_WORKER = "main"

# Each container with a digest of its fixed command. The first stands for the whole pod too.
Definition = tuple[tuple[str, str], ...]


@dataclass(frozen=True, slots=True)
class Sizing:
    """The user's settings, and what bounds a size."""

    memory: Memory
    shrink: Shrink = Shrink.NONE
    rules: NamespaceRules = NamespaceRules()  # noqa: RUF009
    ceilings: tuple[Ceiling, ...] = ()
    retry_follows: bool = False
    """A task that runs out is sure to be retried, so trying the written size again cannot cost a run."""


class Work(NamedTuple):
    """A task as it was written. A part is a container, or `POD_LEVEL`."""

    written: Size
    parts: frozenset[str]
    """Those whose size we may change."""
    workers: frozenset[str]
    """The containers that do the work. They grow when all that is known is that the pod ran short."""
    definition: Definition = ()
    """What else makes it the same work in another run."""
    has_siblings: bool = False
    """Its runs have several tasks, so one task's need says little about the next."""
    number: int = 0
    """Tells it from the other tasks of its run."""
    name: str = ""
    """Identifies the same task in later runs, if anything does."""
    input_size: int | None = None
    own_memory: tuple[str, int] | None = None
    """A container, and the limit that was written for this task alone."""
    renamed: str = ""
    """The container that is remembered as `RENAMED_WORKER`."""

    @property
    def looks_like_siblings(self) -> bool:
        """Nothing tells it from the other tasks of its run, so the pod that follows a kill may be a new task."""
        return self.has_siblings and not self.name

    def key_of(self, part: str) -> str:
        """The name under which a part is remembered."""
        return RENAMED_WORKER if part == self.renamed else part

    def remembered(self, inner: Iterable[InnerLimit]) -> tuple[InnerLimit, ...] | None:
        """Under the names by which their containers are remembered."""
        return tuple(each.model_copy(update={"container": self.key_of(each.container)}) for each in inner) or None

    def recalled(self, inner: Iterable[InnerLimit]) -> tuple[InnerLimit, ...]:
        """Under this task's own names for its containers."""
        names = {self.key_of(part): part for part in self.parts}
        known = (each for each in inner if each.container in names)
        return tuple(each.model_copy(update={"container": names[each.container]}) for each in known)

    def has_own_memory(self, part: str) -> bool:
        return self.own_memory is not None and self.own_memory[0] == part

    def learned_parts(self) -> dict[str, Amounts]:
        """Each with its written size. Under a pod-level limit, a container with no limit has no size to learn."""
        unlimited = frozenset() if self.written.pod_limit else self.workers
        parts = parts_of(self.written).items()
        return dict(
            [each for each in parts if each[0] in self.parts and (each[1].limit or each[0] in unlimited)][-_MAX_PARTS:]
        )

    def digest(self, part: str, written: Amounts) -> str:
        """Marks what is learned of a part. Once the work is written differently, those lessons no longer apply."""
        first = self.definition[0][1] if self.definition else ""
        return _digest(first + dict(self.definition[1:]).get(part, ""), written)


@lru_cache(maxsize=1024)
def _digest(definition: str, written: Amounts) -> str:
    return hashlib.sha256(f"{definition} {written.request} {written.limit}".encode()).hexdigest()[:8]


class TaskMemory(NamedTuple):
    """Where a task stands in this run."""

    work: Work
    current: Size
    too_small: Size | None = None
    """The latest size that it outgrew."""
    causes: tuple[Cause, ...] = ()
    """What ended its earlier attempts, the latest last."""
    guesses: int = 0
    """How many steps of its size rest on a cause that was only Suspected."""
    grown: tuple[str, ...] = ()
    """The containers that have run short. What the others have above the written size was only learned."""
    inner: tuple[InnerLimit, ...] = ()
    """Its heaps and /dev/shm that have been full."""
