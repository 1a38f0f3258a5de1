"""Waiting for a condition."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def wait_for(check: Callable[[], T | None], timeout: float = 90, what: str = "") -> T:
    """Poll until `check()` is truthy, and return that. Its exceptions are not caught."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    pause = 0.02
    while not (result := check()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout:g} s in vain for {what or check.__name__}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)
    return result
