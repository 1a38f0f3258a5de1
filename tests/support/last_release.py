"""The chart and the image of version 0.2.0, built from its commit by its own tools."""

import os
import sys
from pathlib import Path

from support.image import ROOT
from testbed import Cluster, Unavailable, cache
from testbed.commands import run

COMMIT = "f4dfb44"
TAG = "0.2.0"

_BUILD = f"""
import sys
from pathlib import Path
from support import image
image.IMAGE = "localhost/memory-aware-jobs:{TAG}"
image.build(Path("image.tar"), sys.argv[1])
"""


def load(cluster: Cluster) -> Path:
    """Put its image on every node, under TAG, and return its chart."""
    builder = "buildah" if cluster.embedded else "docker"

    def build(folder: Path) -> None:
        if run("git", "archive", f"--output={folder}/source.tar", COMMIT, cwd=ROOT, check=False).returncode:
            raise Unavailable(f"needs commit {COMMIT}: use a git clone with its whole history")
        run("tar", "--extract", "--file=source.tar", cwd=folder)
        run(sys.executable, "-c", _BUILD, builder, cwd=folder, env={**os.environ, "PYTHONPATH": "tests"})

    folder = cache.folder(f"releases/{COMMIT}-{builder}", build)
    cluster.load_image(folder / "image.tar")
    return folder / "charts/memory-aware-jobs"
