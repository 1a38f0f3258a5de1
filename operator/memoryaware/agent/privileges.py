"""Giving up root, but keeping the right to read the kernel's log.

Kubernetes gives capabilities only to root, and root owns the cgroup files. A read-only mount does not protect those
on cgroup v1, where each hierarchy is a mount of its own below it.
"""

import ctypes
import os

UNPRIVILEGED_USER = 65532
_CAP_SYSLOG = 34
_CAPABILITY_VERSION_3 = 0x20080522
_PR_SET_KEEPCAPS = 8


def drop_root() -> None:
    """For good. Call it before any thread starts, as capabilities belong to threads. Raises OSError."""
    libc = ctypes.CDLL(None, use_errno=True)
    header = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0)
    # Effective, permitted and inheritable: of capabilities 0 to 31, then of 32 to 63.
    sets = (ctypes.c_uint32 * 6)()
    _check(libc.capget(header, sets))
    syslog = sets[4] & 1 << (_CAP_SYSLOG - 32)
    _check(libc.prctl(_PR_SET_KEEPCAPS, 1, 0, 0, 0))
    os.setuid(UNPRIVILEGED_USER)
    _check(libc.capset(header, (ctypes.c_uint32 * 6)(0, 0, 0, syslog, syslog, 0)))


def _check(result: int) -> None:
    if result:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
