"""Reading the kernel's log when the machine's count of OOM kills has moved.

syslog(2) needs only CAP_SYSLOG, whereas a container can open /dev/kmsg only if it is privileged.
"""

import ctypes
import logging
import os
import re
from collections.abc import Callable
from pathlib import Path

from memoryaware.agent.oom_log import Kill, Parser

log = logging.getLogger(__name__)

_READ_ALL = 3  # leaves the log as it is, for other readers
_READ_BYTES = 1 << 20
_BOOKMARK_BYTES = 512
# The kernel counts a kill just before it logs it.
_LOG_LAG_SECONDS = 0.25
_UNCOUNTED_POLL_SECONDS = 1
_KILL_COUNT = re.compile(rb"\noom_kill (\d+)")


def read_log() -> bytes:
    """The end of the kernel's log. Raises OSError."""
    buffer = ctypes.create_string_buffer(_READ_BYTES)
    length = ctypes.CDLL(None, use_errno=True).klogctl(_READ_ALL, buffer, _READ_BYTES)
    if length < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return ctypes.string_at(buffer, length)


class Kernel:
    def __init__(self, read: Callable[[], bytes] = read_log, vmstat: Path = Path("/proc/vmstat")) -> None:
        self._read = read
        self._vmstat = vmstat
        self._parser = Parser()
        self._bookmark = b""
        self._count: int | None = None
        self._read_at: float | None = 0
        self._warned = False

    def poll(self, now: float, at_once: bool = False) -> list[Kill] | None:
        """The kills logged since the last call. None if the machine has had none, so no counter needs a look."""
        count = self._kill_count()
        moved, self._count = count != self._count, count
        if not moved and (self._read_at is None or (now < self._read_at and not at_once)):
            return None
        if count is None:
            self._read_at = now + _UNCOUNTED_POLL_SECONDS
        elif moved:
            self._read_at = now + _LOG_LAG_SECONDS
        elif self._read_at is not None and now >= self._read_at:
            self._read_at = None
        return self._new_kills()

    def _new_kills(self) -> list[Kill]:
        try:
            text = self._read()
        except OSError as error:
            if not self._warned:
                log.warning("cannot read the kernel's log (%s): kills will be counted, but not named", error.strerror)
                self._warned = True
            return []
        start = text.find(self._bookmark)
        if start < 0:
            # Lines were lost, so what comes next may belong to another kill.
            self._parser = Parser()
        fresh = text[start + len(self._bookmark) :] if start >= 0 else text
        self._bookmark = text[-_BOOKMARK_BYTES:]
        return self._parser.feed(fresh.decode(errors="replace"))

    def _kill_count(self) -> int | None:
        """None before Linux 4.13."""
        try:
            found = _KILL_COUNT.search(self._vmstat.read_bytes())
        except OSError:
            return None
        return int(found[1]) if found else None
