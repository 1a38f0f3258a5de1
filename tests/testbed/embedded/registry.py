"""Which clusters exist. Each has a folder, which its keeper holds locked for as long as it lives."""

import fcntl
import json
import os
import shutil
from pathlib import Path

from testbed import cache
from testbed.embedded import cgroups


def folder_of(name: str) -> Path:
    return cache.root() / "clusters" / name


def claim(name: str) -> int:
    """Make a cluster's folder, and return the descriptor that holds its lock."""
    sweep()
    folder = folder_of(name)
    with cache.locked("clusters"):
        if folder.exists():
            raise FileExistsError(f"a cluster named {name!r} is already running")
        folder.mkdir(parents=True, mode=0o700)
        lock = os.open(folder, os.O_RDONLY)
        fcntl.flock(lock, fcntl.LOCK_EX)
    return lock


def is_running(folder: Path) -> bool:
    try:
        probe = os.open(folder, os.O_RDONLY)
    except FileNotFoundError:
        return False
    try:
        fcntl.flock(probe, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(probe)
    return False


def sweep() -> None:
    """Clean up after keepers that were themselves killed."""
    with cache.locked("clusters"):
        for folder in cache.root().glob("clusters/*"):
            if not is_running(folder):
                erase(folder)


def record_cgroups(folder: Path, groups: dict[str, Path]) -> None:
    draft = folder / "cgroups.draft"
    draft.write_text(json.dumps(groups, default=str))
    draft.rename(folder / "cgroups.json")


def recorded_cgroups(folder: Path) -> dict[str, Path]:
    record = folder / "cgroups.json"
    return {key: Path(path) for key, path in json.loads(record.read_text()).items()} if record.exists() else {}


def erase(folder: Path) -> None:
    cgroups.remove(recorded_cgroups(folder))
    shutil.rmtree(folder, ignore_errors=True)
