"""Builds the Dockerfile into an archive: `make image`.

Docker builds on the public base image. buildah needs no registry: it builds on the test cluster's stand-in for that
image, and pip installs from a folder of wheels.
"""

import argparse
import hashlib
import shutil
import sys
import tempfile
import tomllib
from pathlib import Path

from testbed import Unavailable, cache, images, tools
from testbed.commands import CommandFailed, run

ROOT = Path(__file__).parents[2]
IMAGE = "localhost/memory-aware-jobs:dev"
REQUIREMENTS = ROOT / "operator/requirements.txt"


def default_builder() -> str:
    has_engine = shutil.which("docker") and not run("docker", "info", check=False).returncode
    return "docker" if has_engine else "buildah"


def build(target: Path, builder: str, name: str = IMAGE) -> None:
    """Write the image to `target`, which is never left half written."""
    cache.report(f"building {name} with {builder}")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch, cache.showing_time("building the image"):
        draft = Path(scratch, "image.tar").resolve()
        _BUILDERS[builder](draft, name)
        draft.replace(target)


def fingerprint() -> str:
    """Changes whenever the image would."""
    sources = [path for path in (ROOT / "operator/memoryaware").rglob("*") if "__pycache__" not in path.parts]
    digest = hashlib.sha256()
    for path in [ROOT / "Dockerfile", ROOT / "pyproject.toml", REQUIREMENTS, *sorted(sources)]:
        if path.is_file():
            digest.update(bytes(path.relative_to(ROOT)) + path.read_bytes())
    return digest.hexdigest()


def _with_docker(target: Path, name: str) -> None:
    run("docker", "build", "--tag", name, ROOT)
    run("docker", "save", "--output", target, name)


def _with_buildah(target: Path, name: str) -> None:
    base, wheels, program = images.archive(images.PYTHON), _wheels(), tools.path("buildah")
    with tempfile.TemporaryDirectory() as scratch:
        settings = Path(scratch, "pip.conf")
        settings.write_text("[global]\nno-index = true\nfind-links = /wheels\n")
        buildah = [program, "--storage-driver=vfs", f"--root={scratch}/root", f"--runroot={scratch}/run"]
        base_id = run(*buildah, "pull", "--quiet", f"docker-archive:{base}").stdout.strip()
        options = ["--isolation=chroot", "--pull=never", "--format=docker", f"--build-arg=BASE={base_id}"]
        mounts = [f"--volume={wheels}:/wheels:ro", f"--volume={settings}:/etc/pip.conf:ro"]
        run(*buildah, "build", *options, *mounts, f"--tag={name}", ROOT)
        run(*buildah, "push", name, f"docker-archive:{target}:{name}")


def _wheels() -> Path:
    """The pinned dependencies and the build backend, for the base image's Python and C library."""
    backend = tomllib.loads((ROOT / "pyproject.toml").read_text())["build-system"]["requires"]
    platforms = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in range(17, 35))]

    def download(folder: Path) -> None:
        wanted = ["--python-version=3.13", "--only-binary=:all:", *(f"--platform={each}_x86_64" for each in platforms)]
        run(sys.executable, "-m", "pip", "download", *wanted, f"--dest={folder}", "-r", REQUIREMENTS, *backend)

    revision = hashlib.sha256(REQUIREMENTS.read_bytes() + repr(backend).encode()).hexdigest()[:8]
    return cache.folder(f"wheels/{revision}", download)


_BUILDERS = {"docker": _with_docker, "buildah": _with_buildah}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m support.image", description=f"Build {IMAGE}.")
    parser.add_argument("--builder", choices=list(_BUILDERS), help="default: Docker if it runs, else buildah")
    parser.add_argument("--output", type=Path, default=ROOT / "dist/image.tar", help="default: dist/image.tar")
    arguments = parser.parse_args()
    try:
        build(arguments.output, arguments.builder or default_builder())
    except (CommandFailed, Unavailable) as error:
        sys.exit(f"The image was not built: {error}")
    print(f"{arguments.output} holds {IMAGE}")


if __name__ == "__main__":
    main()
