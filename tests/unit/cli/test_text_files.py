"""Every command turns bytes into text in the same way."""

import json

import pytest
import yaml

from memoryaware.cli.errors import CliError
from memoryaware.cli.text_files import decode
from support.manifests import as_batch_job, job

POD = "kind: Pod\nmetadata: {name: Müller}\nspec: {containers: [{name: a}]}\nstatus: {phase: Failed}\n"
COMMANDS = {
    "explain": (["explain", "-f"], POD),
    "report": (["report", "-f"], POD),
    "convert": (["convert", "--max=1Gi", "-f"], "\n# Müller\n" + yaml.safe_dump(as_batch_job(job("true")))),
    "submit": (["submit", "--dry-run", "-f", "job.json", "--each"], "sample,a\nMüller,1\n"),
    "replay": (["replay"], "process,peak_rss,realtime\nMüller,1 GB,1s\n"),
}


@pytest.mark.parametrize("name", COMMANDS)
def test_only_utf8_and_marked_utf16_are_read_unless_the_encoding_is_named(maj, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "job.json").write_text(json.dumps(job("echo é"), ensure_ascii=False), "utf-8")
    command, text = COMMANDS[name]

    def run(encoding, *flags):
        return maj(*command, "-", *flags, stdin=text.encode(encoding))

    expected = run("utf-8")
    assert expected.code == 0
    assert run("utf-8-sig").out == run("utf-16").out == run("utf-16", "--encoding=cp1252").out == expected.out
    for encoding, line in (("cp1252", 2), ("mac_roman", 2), ("utf-16-le", 2)):
        assert f"line {line}: " in run(encoding).refusal and "--encoding" in run(encoding).refusal
        assert run(encoding, "--encoding", encoding).out == expected.out
    assert "--encoding" in run("utf-8", "--encoding=rot13").refusal


@pytest.mark.parametrize("size", [1, 2, 5, 100])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_pieces_and_line_ends_change_neither_the_text_nor_the_line_of_a_bad_byte(size, end):
    def read(data):
        return "".join(decode((data[at : at + size] for at in range(0, len(data), size)), "f", "utf-8"))

    good = f"é{end}{end}ü{end}".encode("utf-8-sig")
    assert read(good) == "é\n\nü\n"
    for bad in (b"\xf1a", b"\0"):
        with pytest.raises(CliError, match="f, line 4: "):
            read(good + bad)


def test_a_log_may_hold_any_bytes_as_on_the_cluster(maj):
    assert "RuntimeOutOfMemory" in maj("explain", "--log", "-", stdin=b"ab \xff\0\nMemoryError\n").out
