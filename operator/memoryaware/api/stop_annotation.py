"""The JSON in a pod's `memoryaware.dev/stopped` annotation.

This is a stored format. Add fields with defaults; never rename or reuse one.
"""

from pydantic import BaseModel, ConfigDict


class StoredVerdict(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    cause: str
    confidence: str
    remedy: str
    what: str
    advice: str = ""
    evidence: tuple[str, ...] = ()
    container: str | None = None
    exit_code: int | None = None
    shortages: tuple[tuple[str, int], ...] = ()
    """A container's name, and the bytes that it is known to need."""
    avoid_node: bool = False
    permanent: bool = False
    warnings: tuple[str, ...] = ()
    full: tuple[str, int, bool] | None = None
    """The kind of heap or /dev/shm that was full, its bytes, and whether a hidden flag may overrule it."""
    heap_share: float = 0
    """The share of the limit that the full heap was written as, if it was."""


class StoredStop(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    why: str
    at: int
    verdict: StoredVerdict | None = None
    running: tuple[str, ...] = ()
