"""How `make image` drives Docker, shown with a stand-in. The end-to-end test builds with buildah for real."""

import pytest

from support import image
from testbed.commands import CommandFailed


@pytest.fixture
def docker(tmp_path, monkeypatch):
    """Makes a shell script the only `docker`."""
    monkeypatch.setenv("PATH", str(tmp_path))

    def install(script):
        (tmp_path / "docker").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "docker").chmod(0o755)

    return install


def test_docker_is_chosen_only_if_its_engine_answers(docker):
    assert image.default_builder() == "buildah"
    docker("exit 1")
    assert image.default_builder() == "buildah"
    docker("exit 0")
    assert image.default_builder() == "docker"


def test_the_archive_is_what_docker_saves(docker, tmp_path):
    docker('if [ "$1" = save ]; then echo "$4" > "$3"; fi')
    image.build(tmp_path / "dist/image.tar", "docker")
    assert (tmp_path / "dist/image.tar").read_text() == "localhost/memory-aware-jobs:dev\n"


def test_a_failed_build_leaves_no_archive(docker, tmp_path):
    docker('if [ "$1" = save ]; then echo half > "$3"; echo disk full >&2; exit 1; fi')
    with pytest.raises(CommandFailed, match="disk full"):
        image.build(tmp_path / "dist/image.tar", "docker")
    assert not list((tmp_path / "dist").iterdir())
