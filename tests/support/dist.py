"""make dist: the wheel, the image, the chart, install.yaml, and the files for krew and k9s."""

import argparse
import hashlib
import os
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from ruamel.yaml import YAML

from memoryaware import __version__
from support import image as images
from support.image import REQUIREMENTS, ROOT
from support.release import CHART, NAME
from testbed import Unavailable, tools
from testbed.commands import CommandFailed, run

_INSTALL_HEAD = f"""# {NAME} {__version__}, with the chart's default values: kubectl apply -f install.yaml
# Before `kubectl delete -f`, which also deletes every job, profile and policy, read "Uninstall" in docs/operating.md.
apiVersion: v1
kind: Namespace
metadata:
  name: {NAME}
"""


def build(target: Path, tag: str, image: str, url: str = "") -> None:
    """All but the image. `url` is where the files will be downloaded from."""
    chart = YAML().load(CHART / "Chart.yaml")
    versions = {"the package": __version__, "the chart": chart["version"], "the chart's app": chart["appVersion"]}
    if wrong := [f"{name} is {version}" for name, version in versions.items() if version != tag]:
        raise ValueError(f"The tag is {tag or 'missing'}, but {' and '.join(wrong)}.")
    _write_install_file(target, _package_chart(target, image))
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", f"--outdir={target}", ROOT)
    _write_krew_plugin(target, url or target.resolve().as_uri())
    shutil.copy(ROOT / "examples/k9s-plugin.yaml", target)


def _package_chart(target: Path, image: str) -> Path:
    editor = YAML()
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(CHART, Path(scratch, CHART.name)))
        values = editor.load(copy / "values.yaml")
        values["image"].update(repository=image, tag="")
        editor.dump(values, copy / "values.yaml")
        run(tools.path("helm"), "package", copy, f"--destination={target}")
    return target / f"{NAME}-{__version__}.tgz"


def _write_install_file(target: Path, chart: Path) -> None:
    # kubectl would run the hooks at once, as ordinary Jobs.
    arguments = "template", NAME, chart, f"--namespace={NAME}", "--no-hooks"
    rendered = run(tools.path("helm"), *arguments, env={**os.environ, "KUBECONFIG": os.devnull}).stdout
    (target / "install.yaml").write_text(_INSTALL_HEAD + rendered)


def _write_krew_plugin(target: Path, url: str) -> None:
    (wheel,) = target.glob(f"*-{__version__}-*.whl")
    archive = target / f"kubectl-maj-{__version__}.tar.gz"
    with tarfile.open(archive, "w:gz") as files:
        files.add(Path(__file__).with_name("krew_launcher.sh"), "kubectl-maj")
        for each in (wheel, REQUIREMENTS):
            files.add(each, each.name)
    platform = {
        "selector": {"matchExpressions": [{"key": "os", "operator": "In", "values": ["linux", "darwin"]}]},
        "uri": f"{url.rstrip('/')}/{archive.name}",
        "sha256": hashlib.sha256(archive.read_bytes()).hexdigest(),
        "bin": "kubectl-maj",
    }
    spec = {
        "version": f"v{__version__}",
        "shortDescription": "Say why a batch pod failed, and what memory it needs",
        "caveats": "It needs Python 3.11 or newer. Its first run installs its Python packages with pip.",
        "platforms": [platform],
    }
    plugin = {
        "apiVersion": "krew.googlecontainertools.github.com/v1alpha2",
        "kind": "Plugin",
        "metadata": {"name": "maj"},
    }
    YAML().dump(plugin | {"spec": spec}, target / "maj.yaml")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m support.dist", description=__doc__)
    parser.add_argument("--tag", default=__version__, help="the version, which the package and the chart must have")
    parser.add_argument("--image", default=f"localhost/{NAME}", help="its repository, as in registry.example.com/name")
    parser.add_argument("--url", default="", help="where the files will be downloaded from, for krew's manifest")
    parser.add_argument("--output", type=Path, default=ROOT / "dist")
    arguments = parser.parse_args()
    try:
        build(arguments.output, arguments.tag, arguments.image, arguments.url)
        images.build(arguments.output / "image.tar", images.default_builder(), f"{arguments.image}:{arguments.tag}")
    except (ValueError, CommandFailed, Unavailable) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
