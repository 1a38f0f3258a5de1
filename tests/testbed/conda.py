"""Packages from conda-forge, with no conda installed."""

import asyncio
import re
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

from testbed import cache


def environment(*specs: str) -> Path:
    """The cached prefix that holds these packages."""
    name = re.sub(r"[^\w.]+", "-", " ".join(specs))
    return cache.folder(f"conda/{name}", lambda prefix: install(specs, prefix))


def install(specs: Sequence[str], prefix: Path, *, runs_at: str | None = None) -> None:
    """Install into `prefix`. `runs_at` is where the files will be when they run, if that is elsewhere."""
    progress = nullcontext() if sys.stderr.isatty() else cache.showing_time(f"fetching {specs[0]}")  # or rattler's bars
    # On its own thread, because the caller's may already run an event loop.
    with progress, ThreadPoolExecutor(1) as pool:
        pool.submit(asyncio.run, _install(specs, prefix, runs_at)).result()


async def _install(specs: Sequence[str], prefix: Path, runs_at: str | None) -> None:
    import rattler  # here, so that the cluster's own long-lived processes stay small

    downloads = cache.root() / "downloads"
    cache.report(f"looking up {', '.join(specs)} on conda-forge")
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    cache.report(f"fetching {sum(record.size or 0 for record in records) / 1e6:.0f} MB, once, into {cache.root()}")
    await rattler.install(
        records,
        prefix,
        cache_dir=downloads / "packages",
        alternative_target_prefix=runs_at,
        execute_link_scripts=False,
        show_progress=sys.stderr.isatty(),
    )
