"""The folder, outside the checkout, that holds downloads, images and running clusters."""

import fcntl
import os
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


def root() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve() / "memory-aware-jobs"


def report(progress: str) -> None:
    print(f"testbed: {progress}", file=sys.stderr, flush=True)


@contextmanager
def showing_time(activity: str) -> Iterator[None]:
    """Say every few seconds that something long goes on."""
    started, done = time.monotonic(), threading.Event()

    def remind() -> None:
        while not done.wait(10):
            report(f"still {activity} ({time.monotonic() - started:.0f} s)")

    threading.Thread(target=remind, daemon=True).start()
    try:
        yield
    finally:
        done.set()


@contextmanager
def locked(name: str, *, shared: bool = False) -> Iterator[None]:
    """Keep out every other process and thread that asks for the same name, unless both ask to share it."""
    path = root() / "locks" / name.replace("/", "-")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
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
