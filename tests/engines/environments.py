"""Each engine in a Python environment of its own, from its pinned requirements. It is cached outside the checkout."""

import hashlib
import json
import sys
import tempfile
from pathlib import Path

from testbed import cache, conda, images
from testbed.commands import run

REQUIREMENTS = Path(__file__).with_name("requirements")
# The engines' Kubernetes clients refuse the test cluster's CA under Python 3.13.
PYTHON = "python=3.12"
_PROGRAMS = {"snakemake": ["bash", "rsync"], "programs": ["nodejs=22"], "spark": ["bash", "openjdk=21"]}


def environment(engine: str) -> Path:
    """The prefix. It needs only glibc from outside, so the same files serve the leader and its workers' image."""
    pins = REQUIREMENTS / f"{engine}.txt"
    packages = [PYTHON, "libstdcxx", *_PROGRAMS.get(engine, ())]
    revision = hashlib.sha256(repr(packages).encode() + pins.read_bytes()).hexdigest()[:8]

    def install(prefix: Path) -> None:
        conda.install(packages, prefix)
        uv = Path(sys.executable).with_name("uv")
        with cache.showing_time(f"installing {engine}"):
            options = ["--no-deps", "--compile-bytecode", "--requirement", pins]
            run(uv, "pip", "install", "--python", prefix / "bin/python", *options)
        # Snakemake runs `pip install` for its storage plugin in every pod. The plugin is there, and no index is.
        (prefix / "bin/pip").unlink(missing_ok=True)
        (prefix / "bin/pip").write_text("#!/bin/sh\n")
        (prefix / "bin/pip").chmod(0o755)

    return cache.folder(f"engines/{engine}-{revision}", install)


def load_image(cluster, engine: str) -> str:
    """Put the engine's environment, as a layer on the test cluster's Python image, on every node. Returns its name."""
    prefix, base, name = environment(engine), images.archive(images.PYTHON), f"localhost/{engine}:1"
    folder = cache.folder(f"engines/{prefix.name}-on-{base.parent.name}", lambda into: _pack(prefix, base, name, into))
    cluster.load_image(folder / "image.tar")
    return name


def _pack(prefix: Path, base: Path, name: str, target: Path) -> None:
    with tempfile.TemporaryDirectory(dir=target) as scratch:
        parts = Path(scratch)
        run("tar", "--extract", f"--file={base}", cwd=parts)
        run(
            "tar", "--create", "--file=engine.tar", "--exclude=*.a", "--directory=/", prefix.relative_to("/"), cwd=parts
        )
        with (parts / "engine.tar").open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        (manifest,), image = (json.loads((parts / each).read_text()) for each in ("manifest.json", "image.json"))
        manifest |= {"RepoTags": [name], "Layers": [*manifest["Layers"], "engine.tar"]}
        image["rootfs"]["diff_ids"].append(f"sha256:{digest}")
        image["history"].append({"created_by": name})
        image["config"]["Env"] = [f"PATH={prefix}/bin:/usr/local/bin:/usr/bin:/bin"]
        (parts / "manifest.json").write_text(json.dumps([manifest]))
        (parts / "image.json").write_text(json.dumps(image))
        run("tar", "--create", f"--file={target}/image.tar", *(each.name for each in parts.iterdir()), cwd=parts)
