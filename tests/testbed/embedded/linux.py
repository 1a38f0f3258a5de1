"""System calls that Python 3.11 does not wrap."""

import ctypes
import os
import signal
from pathlib import Path

NEW_MOUNTS = 0x00020000
NEW_CGROUP = 0x02000000
NEW_HOSTNAME = 0x04000000
NEW_IPC = 0x08000000
NEW_PIDS = 0x20000000
NEW_NETWORK = 0x40000000

_BIND = 0x1000
_RECURSIVE = 0x4000
_PRIVATE = 0x40000
_SHARED = 0x100000
_DETACH = 2
_SET_PARENT_DEATH_SIGNAL = 1


def _call(function: str, *args: object) -> None:
    converted = [os.fsencode(arg) if isinstance(arg, str | Path) else arg for arg in args]
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*converted):
        code = ctypes.get_errno()
        raise OSError(code, f"{function}{args}: {os.strerror(code)}")


def unshare(namespaces: int) -> None:
    """Enter new namespaces. NEW_PIDS takes effect for children only; the first becomes PID 1."""
    _call("unshare", namespaces)
    if namespaces & NEW_MOUNTS:
        # Otherwise our mounts would show on the host too.
        _call("mount", None, "/", None, ctypes.c_ulong(_RECURSIVE | _PRIVATE), None)


def mount(kind: str, target: Path | str, options: str = "") -> None:
    _call("mount", kind, target, kind, ctypes.c_ulong(0), options)


def bind(source: Path | str, target: Path | str) -> None:
    _call("mount", source, target, None, ctypes.c_ulong(_BIND), None)


def unmount(target: Path | str) -> None:
    _call("umount2", target, _DETACH)


def share_mounts() -> None:
    _call("mount", None, "/", None, ctypes.c_ulong(_RECURSIVE | _SHARED), None)


def die_with_parent() -> None:
    _call("prctl", _SET_PARENT_DEATH_SIGNAL, ctypes.c_ulong(signal.SIGKILL))
