"""`convert` and `submit` change no value: kubectl reads the same from their output as from their input."""

import json

import pytest

from support.awkward_yaml import SCALARS, job_with

MORE = ["{b: 3, <<: *base}", "|+\n        a\n", ">-\n        a\n        b", "18446744073709551616", "-0", ""]


@pytest.mark.parametrize("output", [[], ["-o=json"], ["-o=yaml"]], ids=str)
@pytest.mark.parametrize("command", ["convert", "submit"])
def test_kubectl_reads_the_same_values_before_and_after(space, tmp_path, command, output):
    def as_kubectl_reads(text):
        made = space.kubectl("create", "--dry-run=client", "--validate=false", "-o=json", "-f", "-", input=text)
        return json.loads(made.stdout)["spec"]["template"]["awkward"]

    # Each one also as text, which must come out in quotes.
    text = job_with([*SCALARS, *MORE, *map(json.dumps, SCALARS)])
    (tmp_path / "list").write_text("a\n")
    flags = ["--each", tmp_path / "list", "--dry-run"] if command == "submit" else []
    written = space.cluster.kubectl("maj", command, "-f", "-", "--max=2Gi", *flags, *output, input=text).stdout
    expected = as_kubectl_reads(text)
    assert expected[: len(SCALARS)] == list(SCALARS.values())
    assert as_kubectl_reads(written) == expected
