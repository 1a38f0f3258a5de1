"""What the release workflow publishes, apart from the image."""

import hashlib
import tarfile
import zipfile

import pytest
import yaml

from chart.rendering import helm
from memoryaware import __version__
from support import dist


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    dist.build(folder, __version__, "registry.example.com/ours", "https://example.com/files/")
    return folder


def test_the_packaged_chart_and_the_install_file_name_the_published_image(files):
    plain = (files / "install.yaml").read_text()
    for rendered in (helm("template", files / f"memory-aware-jobs-{__version__}.tgz").stdout, plain):
        assert f'image: "registry.example.com/ours:{__version__}"' in rendered
        assert "localhost/" not in rendered
    kinds = [each["kind"] for each in yaml.safe_load_all(plain) if each]
    assert (kinds[0], kinds.count("CustomResourceDefinition"), kinds.count("Job")) == ("Namespace", 3, 0)


def test_krews_manifest_names_an_archive_with_the_wheel(files):
    (wheel,) = files.glob(f"*-{__version__}-*.whl")
    assert "memoryaware/cli/main.py" in zipfile.ZipFile(wheel).namelist()
    (platform,) = yaml.safe_load((files / "maj.yaml").read_text())["spec"]["platforms"]
    archive = files / platform["uri"].removeprefix("https://example.com/files/")
    assert hashlib.sha256(archive.read_bytes()).hexdigest() == platform["sha256"]
    with tarfile.open(archive) as opened:
        assert wheel.name in opened.getnames() and opened.getmember(platform["bin"]).mode & 0o100


def test_a_tag_that_is_not_the_version_is_refused(tmp_path):
    with pytest.raises(ValueError, match=f"The tag is 9.9.9, but the package is {__version__}"):
        dist.build(tmp_path, "9.9.9", "registry.example.com/ours")
    assert not list(tmp_path.iterdir())
