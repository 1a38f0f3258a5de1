"""The folder, outside the checkout, that holds downloads, images and running clusters."""

import fcntl
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


def root() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve() / "memory-aware-jobs"


def report(progress: str) -> None:
    print(f"testbed: {progress}", file=sys.stderr, flush=True)


@contextmanager
def locked(name: str) -> Iterator[None]:
    """Keep out every other process and thread that asks for the same name."""
    path = root() / "locks" / name.replace("/", "-")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def folder(name: str, fill: Callable[[Path], None]) -> Path:
    """A cached folder, filled on first use. One whose filling was interrupted is made again."""
    path = root() / name
    complete = path / ".complete"
    if not complete.exists():
        with locked(name):
            if not complete.exists():
                shutil.rmtree(path, ignore_errors=True)
                path.mkdir(parents=True)
                fill(path)
                complete.touch()
    return path
