"""What all the commands share: a quick start, one-line errors, completion."""

import socket
import subprocess
import sys

import pytest
import yaml

from memoryaware.cli.log_stream import LogFilter


@pytest.mark.parametrize("arguments", [[], ["--help"], ["status", "--help"]])
def test_help_imports_nothing_heavy(arguments):
    program = "import sys; from memoryaware.cli.main import main; main(); print(*sys.modules, file=sys.stderr)"
    result = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True, check=True)
    assert result.stdout.startswith("Usage: kubectl maj")
    assert not {"pydantic", "rich", "yaml", "ruamel", "kubernetes", "asyncio"} & set(result.stderr.split())


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("status", "JOB"),
        ("status a -o xml", "--output"),
        ("status a --request-timeout soon", "--request-timeout"),
        ("-n Not_One status a", "--namespace"),
        ("logs a --attempt 0", "--attempt"),
        ("retry a --max 4GB", "--max"),
        ("explain", "-f FILE"),
        ("explain p -f x", "either"),
        ("convert -f x", "--max"),
    ],
)
def test_a_bad_flag_is_named(maj, arguments, said):
    assert said in maj(*arguments.split()).refusal


@pytest.mark.parametrize("command", ["status", "logs", "retry", "explain"])
def test_no_kubeconfig(maj, command):
    assert maj(command, "a").refusal.startswith("error: no cluster: ")


def test_a_cluster_that_does_not_answer(maj, tmp_path):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        server = f"http://127.0.0.1:{ours.getsockname()[1]}"
        config = {
            "current-context": "c",
            "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
            "clusters": [{"name": "c", "cluster": {"server": server}}],
            "users": [{"name": "u", "user": {"token": "t"}}],
        }
        (path := tmp_path / "config").write_text(yaml.safe_dump(config))
        assert f"no cluster: no answer from {server}" in maj("--kubeconfig", path, "status", "a").refusal
        assert "elsewhere" in maj("status", "a", "--kubeconfig", path, "--context", "elsewhere").refusal


def test_kubectl_gets_completions(maj):
    def offered(*words):
        return [line.partition("\t")[0] for line in maj("__complete", *words).out.splitlines()]

    assert offered("st") == ["status", ":4"]
    assert offered("status", "a", "-o", "") == ["json", "yaml", "csv", ":4"]
    assert offered("status", "") == [":4"]
    assert offered("convert", "-f", "") == [":0"]
    assert maj("completion", "kubectl").out.startswith("#!/bin/sh\n")
    assert "_KUBECTL_MAJ_COMPLETE" in maj("completion", "zsh").out


@pytest.mark.parametrize("size", [1, 2, 3, 1000])
def test_logs_lose_control_characters_wherever_they_are_cut(size):
    log = "\x1b[31mré\x1b[0m\r\n\tok\x07\r50%\r".encode()
    text_only = LogFilter()
    pieces = [text_only.feed(log[at : at + size]) for at in range(0, len(log), size)]
    assert b"".join([*pieces, text_only.feed(b"", final=True)]).decode() == "ré\n\tok\n50%\n"
