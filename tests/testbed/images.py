"""Container images, put together locally: no registry, no compiler.

Three stand in for the public images that examples/ names, so that the examples run here unchanged.
"""

import hashlib
import io
import json
import re
import shutil
import tarfile
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from testbed import cache, conda, tools
from testbed.commands import run

PAUSE = "localhost/pause:1"
TOOLBOX = "localhost/toolbox:1"
BUSYBOX = "busybox:1.37"
PYTHON = "python:3.13-slim"
JVM = "eclipse-temurin:21-jre"
ALWAYS_LOADED = (PAUSE, TOOLBOX, BUSYBOX)

HOG = Path(__file__).with_name("hog.awk")
_JAVA_HOME = "opt/java/openjdk"
_SEARCH_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_GLIBC = re.compile(r"(ld|lib(c|m|mvec|dl|rt|util|anl|pthread|resolv|nss_files|nss_dns))[-.].*")


def archive(name: str) -> Path:
    """The image as `docker save` would write it, built on first use."""
    recipe = _RECIPES[name]
    revision = hashlib.sha256(Path(__file__).read_bytes() + HOG.read_bytes()).hexdigest()[:8]

    def build(target: Path) -> None:
        cache.report(f"building the image {name}")
        with tempfile.TemporaryDirectory(dir=target) as scratch:
            root = Path(scratch, "root")
            for step in recipe.steps:
                step(root)
            _pack(name, recipe, root, target / "image.tar")

    return cache.folder(f"images/{re.sub('[/:]', '-', name)}-{revision}", build) / "image.tar"


def add_busybox(root: Path) -> None:
    for folder in ("bin", "etc", "home", "root", "tmp", "usr/bin", "var"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    (root / "tmp").chmod(0o1777)
    shutil.copy(tools.busybox(), root / "bin/busybox")
    for applet in set(run(tools.busybox(), "--list").stdout.split()) - {"busybox"}:
        (root / "bin" / applet).symlink_to("busybox")
    (root / "usr/bin/env").symlink_to("../../bin/busybox")
    (root / "etc/passwd").write_text("root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/home:/bin/false\n")
    (root / "etc/group").write_text("root:x:0:\nnogroup:x:65534:\n")


def _add_hog(root: Path) -> None:
    shutil.copy(HOG, root / "bin/hog")
    (root / "bin/hog").chmod(0o755)


def _add_glibc(root: Path) -> None:
    libraries = conda.environment("sysroot_linux-64=2.34") / "x86_64-conda-linux-gnu/sysroot/lib64"
    (root / "lib64").mkdir()
    for library in libraries.glob("*.so.*"):
        if _GLIBC.fullmatch(library.name):
            shutil.copy(library, root / "lib64")
    (root / "usr/lib64").symlink_to("../lib64")


def _add_python(root: Path) -> None:
    prefix = root / "usr/local"
    conda.install(["python=3.13", "pip", "libstdcxx"], prefix, runs_at="/usr/local")
    for unneeded in ("conda-meta", "include", "man", "share/man", "share/doc", "x86_64-conda-linux-gnu"):
        shutil.rmtree(prefix / unneeded, ignore_errors=True)
    for static_library in prefix.rglob("*.a"):
        static_library.unlink()


def _add_java(root: Path) -> None:
    jdk = conda.environment("openjdk=21")
    # jdk.compiler is what lets `java Main.java` run.
    modules = "java.base,java.management,jdk.compiler,jdk.zipfs"
    run(jdk / "lib/jvm/bin/jlink", "--add-modules", modules, "--no-man-pages", "--output", root / _JAVA_HOME)
    for library in ("libz.so.1", "libstdc++.so.6", "libgcc_s.so.1"):
        shutil.copy(jdk / "lib" / library, root / "lib64")


@dataclass(frozen=True)
class _Recipe:
    steps: tuple[Callable[[Path], None], ...]
    command: tuple[str, ...]
    env: tuple[str, ...] = (f"PATH={_SEARCH_PATH}",)


_RECIPES = {
    PAUSE: _Recipe((add_busybox,), ("sleep", "36500d")),
    TOOLBOX: _Recipe((add_busybox, _add_hog), ("sh",)),
    BUSYBOX: _Recipe((add_busybox,), ("sh",)),
    PYTHON: _Recipe((add_busybox, _add_glibc, _add_python), ("python3",)),
    JVM: _Recipe(
        (add_busybox, _add_glibc, _add_java),
        ("sh",),
        (f"PATH=/{_JAVA_HOME}/bin:{_SEARCH_PATH}", f"JAVA_HOME=/{_JAVA_HOME}"),
    ),
}


def _for_any_user(member: tarfile.TarInfo) -> tarfile.TarInfo:
    """Whoever builds it, and under whatever umask, a file is root's and everyone may read it."""
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    member.mode |= 0o555 if member.mode & 0o100 else 0o444
    return member


def _pack(name: str, recipe: _Recipe, root: Path, target: Path) -> None:
    layer = root.with_name("layer.tar")
    with tarfile.open(layer, "w") as tar:
        for entry in sorted(root.iterdir()):
            tar.add(entry, entry.name, filter=_for_any_user)
    with layer.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    documents = {
        "manifest.json": [{"RepoTags": [name], "Config": "image.json", "Layers": [layer.name]}],
        "image.json": {
            "os": "linux",
            "architecture": "amd64",
            "rootfs": {"type": "layers", "diff_ids": [f"sha256:{digest}"]},
            "history": [{"created_by": "testbed"}],
            "config": {"Cmd": recipe.command, "Env": recipe.env},
        },
    }
    with tarfile.open(target, "w") as tar:
        tar.add(layer, layer.name)
        for filename, document in documents.items():
            content = json.dumps(document).encode()
            member = tarfile.TarInfo(filename)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
