"""What `make dist` writes, used from outside the checkout."""

import os
import shutil
import sys
from pathlib import Path
from string import Template

import pytest
import yaml

from chart.installing import fresh_cluster
from memoryaware import __version__
from support.image import ROOT
from support.policies import TAKE, cron_job, run_now, sizes
from support.spaces import Space
from testbed.commands import run

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1200)]

VERSION = f"kubectl-maj {__version__}\n"
OUTSIDE = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"} | {"KUBECONFIG": os.devnull}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "support.dist", f"--output={folder}", env=OUTSIDE | {"PYTHONPATH": str(ROOT / "tests")})
    return folder


@pytest.mark.usefixtures("embedded")
def test_the_install_file_rescues_a_cron_job_and_k9s_command_explains_it(files):
    with fresh_cluster() as cluster:
        cluster.load_image(files / "image.tar")
        cluster.kubectl("apply", "--filename", files / "install.yaml")
        cluster.kubectl("rollout", "status", "deployment", "--namespace=memory-aware-jobs", "--timeout=200s")
        space = Space(cluster, "team")
        space.kubectl("maj", "enable", "--max=256Mi", "--request-timeout=60s")
        space.create(cron_job("nightly", f"exec {TAKE.format(44)}"))
        job = run_now(space, "nightly")
        job.succeed()
        assert sizes(job) == ["32Mi", "64Mi"]

        (plugin,) = yaml.safe_load((files / "k9s-plugin.yaml").read_text())["plugins"].values()
        context = cluster.kubectl("config", "current-context").stdout.strip()
        selected = {"RESOURCE_NAME": "cronjobs", "NAME": "nightly", "NAMESPACE": "team", "CONTEXT": context}
        arguments = [Template(each).safe_substitute(selected).replace("| less", "| cat") for each in plugin["args"]]
        assert "OOMKilled (Confirmed)" in run(plugin["command"], *arguments, env=cluster.env, cwd=files).stdout


def test_krews_archive_runs_when_unpacked_and_linked_as_krew_does_it(files, tmp_path):
    env = OUTSIDE | {"MAJ_PYTHON": sys.executable}
    shutil.unpack_archive(next(files.glob("kubectl-maj-*.tar.gz")), tmp_path / "store", filter="data")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/kubectl-maj").symlink_to(tmp_path / "store/kubectl-maj")
    first, second = (run(tmp_path / "bin/kubectl-maj", "--version", env=env, cwd=tmp_path) for _ in "12")
    assert (first.stdout, second.stdout, second.stderr) == (VERSION, VERSION, "")
    assert "OOMKilled" in explained_by([tmp_path / "bin/kubectl-maj"], tmp_path, env)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_uvx_runs_the_plugin(files, source, tmp_path):
    where = next(files.glob("*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}"
    uvx = shutil.which("uvx", path=Path(sys.executable).parent)
    command = [uvx, "--isolated", f"--python={sys.executable}", f"--from={where}", "kubectl-maj"]
    assert "OOMKilled" in explained_by(command, tmp_path, OUTSIDE)


def explained_by(command, folder, env):
    status = {"name": "main", "state": {"terminated": {"exitCode": 137, "reason": "OOMKilled"}}}
    pod = {"kind": "Pod", "metadata": {"name": "a"}, "status": {"phase": "Failed", "containerStatuses": [status]}}
    pod["spec"] = {"containers": [{"name": "main", "resources": {"limits": {"memory": "1Gi"}}}]}
    return run(*command, "explain", "-f", "-", input=yaml.safe_dump(pod), env=env, cwd=folder).stdout
