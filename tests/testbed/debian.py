"""What conda-forge lacks, from the host's Debian or Ubuntu archive: unpacked into the cache, never installed."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from testbed import cache
from testbed.commands import CommandFailed, run
from testbed.errors import Unavailable


def has_apt() -> bool:
    return bool(shutil.which("apt-get") and shutil.which("dpkg-deb"))


def unpacked(package: str) -> Path:
    """The cached folder that holds one package's files."""

    def fill(target: Path) -> None:
        cache.report(f"fetching {package} with apt")
        with tempfile.TemporaryDirectory(dir=cache.root()) as downloads:
            _apt("apt-get", "download", package, cwd=downloads)
            for archive in Path(downloads).glob("*.deb"):
                run("dpkg-deb", "--extract", archive, target)

    return cache.folder(f"debian/{package}", fill)


def _apt(program: str, *args: str, cwd: str | None = None) -> subprocess.CompletedProcess[str]:
    """Run with package lists of our own, so that the host's stay as they are."""
    if not has_apt():
        raise Unavailable(f"{args[-1]} is not installed, and there is no apt to fetch it with")
    state = cache.root() / "downloads" / "apt"
    private = [f"-oDir::State::Lists={state}/lists", f"-oDir::Cache={state}", "-oDebug::NoLocking=true"]
    with cache.locked("apt"):
        for partial in ("lists/partial", "archives/partial"):
            (state / partial).mkdir(parents=True, exist_ok=True)
        try:
            return run(program, *private, *args, cwd=cwd)
        except CommandFailed:
            # The lists are missing or stale. One broken third-party source need not stop us.
            run("apt-get", *private, "update", check=False)
            return run(program, *private, *args, cwd=cwd)
