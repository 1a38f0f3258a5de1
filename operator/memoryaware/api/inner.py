"""Limits inside a container that can be full while its own is not: a runtime's heap, and /dev/shm.

These are stored formats. Add fields with defaults; never rename or reuse one.
"""

from typing import Annotated

from pydantic import Field

from memoryaware.api.base import Model

JVM, NODE, SHM = "JVM", "Node", "shm"
MAX_INNER_LIMITS = 8
MAX_FLAGS = 16


class InnerLimit(Model):
    """A heap or a /dev/shm that was too small, and the size that it gets instead."""

    container: str = Field(max_length=253)
    """The container's name."""
    kind: str = Field(max_length=16)
    """JVM or Node for a heap, or shm."""
    size_mi: int = Field(default=0, ge=0, le=1 << 30)
    """In Mi. 0 if no flag shows, and only the container's limit was raised so far."""
    limit_mi: int = Field(ge=1, le=1 << 30)
    """The container's limit that holds this size, in Mi. Under a lower limit the size is lower too."""
    by_variable: bool = False
    """The heap is set in _JAVA_OPTIONS or NODE_OPTIONS, since the flag in force may be hidden in the image."""


class AppliedLimit(InnerLimit):
    """As one pod got it."""

    written: tuple[Annotated[str, Field(max_length=80)], ...] = Field(default=(), max_length=MAX_FLAGS)
    """What the flags, or the volume's sizeLimit, said before."""


InnerLimits = Annotated[tuple[InnerLimit, ...], Field(max_length=MAX_INNER_LIMITS)]
