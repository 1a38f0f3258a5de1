"""What conda-forge lacks, from the host's Debian or Ubuntu archive: unpacked into the cache, never installed."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from testbed import cache
from testbed.commands import CommandFailed, run
from testbed.errors import Unavailable

_KERNEL = "linux-image-cloud-amd64"


def has_apt() -> bool:
    return bool(shutil.which("apt-get") and shutil.which("dpkg-deb"))


def unpacked(package: str, *, dependencies: bool = False) -> Path:
    """The cached folder that holds a package's files and, if asked, those of the dependencies that the host lacks."""

    def fill(target: Path) -> None:
        cache.report(f"fetching {package} with apt")
        with tempfile.TemporaryDirectory(dir=cache.root()) as downloads, cache.showing_time(f"fetching {package}"):
            _apt("apt-get", "download", *(_missing_for(package) if dependencies else [package]), cwd=downloads)
            for archive in Path(downloads).glob("*.deb"):
                run("dpkg-deb", "--extract", archive, target)

    return cache.folder(f"debian/{package}", fill)


def library_path(root: Path) -> str:
    """LD_LIBRARY_PATH for the programs in an unpacked folder."""
    return f"{root}/usr/lib/x86_64-linux-gnu:{root}/lib/x86_64-linux-gnu"


def kernel() -> Path:
    """The cached folder that holds Debian's kernel for virtual machines, and its modules."""

    def name_current(target: Path) -> None:
        try:
            answer = _apt("apt-cache", "depends", _KERNEL).stdout
        except CommandFailed:
            answer = ""
        if not (current := re.search(r"Depends: (linux-image-\S+)", answer)):
            raise Unavailable(f"the cgroup v2 node needs Debian's {_KERNEL}, which apt does not offer here")
        (target / "package").write_text(current[1])

    return unpacked((cache.folder(f"debian/{_KERNEL}", name_current) / "package").read_text())


def _missing_for(package: str) -> list[str]:
    plan = _apt("apt-get", "install", "--simulate", "--no-install-recommends", package).stdout
    return sorted({package, *re.findall(r"^Inst (\S+)", plan, re.MULTILINE)})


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
