"""The Python package, installed and run outside the checkout."""

import socket
import subprocess
import sys

import pytest

from chart.installing import Job, fresh_cluster, main_job
from support.image import ROOT
from testbed.commands import run

pytestmark = pytest.mark.slow


def wheel(folder):
    """Built from the source distribution, so that this is checked too."""
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    return f"git+{ROOT.as_uri()}"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.mark.usefixtures("cluster")  # which skips the test where none can run
@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_installed_package_runs_the_main_job(source, tmp_path):
    venv = tmp_path / "venv"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    run(sys.executable, "-m", "pip", "--python", venv, "install", "--no-compile", source(tmp_path))

    with fresh_cluster() as cluster:
        outside = {"cwd": tmp_path, "env": {key: value for key, value in cluster.env.items() if key != "PYTHONPATH"}}
        found = run(venv / "bin/python", "-c", "import memoryaware; print(memoryaware.__file__)", **outside)
        assert found.stdout.startswith(str(venv))
        cluster.kubectl("apply", "--filename", ROOT / "crds")
        cluster.kubectl("wait", "--for=condition=Established", "--filename", ROOT / "crds")
        with subprocess.Popen(
            [venv / "bin/memoryaware-operator", f"--health-port={free_port()}"], **outside
        ) as operator:
            try:
                Job.create(cluster, "default", main_job("main")).assert_succeeds_with_more_memory()
            finally:
                operator.kill()
        assert "OOMKilled" in run(venv / "bin/kubectl-maj", "status", "main", **outside).stdout
