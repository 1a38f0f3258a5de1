"""Saved objects in every form, small and large."""

import io
import json
import tracemalloc

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from memoryaware.cli import documents
from memoryaware.cli.report import files, progress
from memoryaware.cli.terminal import serialize
from report.objects import NOW, event, job, pod

PODS = [pod("j", "oom", at=NOW - 5), pod("j"), pod("k", "false")]
OBJECTS = [*PODS, job("gone", failed=1, reason="BackoffLimitExceeded"), event(PODS[0], "Started", "é")]
LIST = {"apiVersion": "v1", "items": OBJECTS, "kind": "List"}
FORMS = {
    "JSON": json.dumps(LIST, indent=4),
    "JSON lines": "\n".join(map(json.dumps, OBJECTS)),
    "an array": json.dumps(OBJECTS),
    "the API's own list": json.dumps({"kind": "PodList", "items": [each | {"kind": None} for each in PODS]})
    + json.dumps(OBJECTS[3]),
    "a List and one more object": json.dumps(LIST | {"items": OBJECTS[1:]}) + json.dumps(OBJECTS[0]),
    "YAML": yaml.dump(LIST),
    "YAML documents": yaml.dump_all(OBJECTS),
    "YAML appended with >>": "".join(yaml.dump(LIST | {"items": [each]}) for each in OBJECTS),
    "YAML with aliases": yaml.dump(OBJECTS + PODS),
    "PowerShell's JSON": json.dumps(LIST, indent=4).replace("\n", "\r\n").encode("utf-16"),
    "YAML with a mark": yaml.dump(LIST, allow_unicode=True).encode("utf-8-sig"),
}


@pytest.fixture
def every_file_is_large(monkeypatch):
    monkeypatch.setattr(files, "PIECE_BYTES", 16)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("large", [False, True])
def test_every_form_gives_the_same_report(maj, rows, request, form, large):
    expected = list(rows(OBJECTS).values())
    if large:
        request.getfixturevalue("every_file_is_large")
    assert json.loads(maj("report", "-f", "-", "-o", "json", stdin=FORMS[form]).out) == expected
    assert len(expected) == 3


def trickled(text):
    pieces = [text[at : at + 3] for at in range(0, len(text), 3)]
    return list(documents.objects_in(documents.stream(iter(pieces), "f")))


values = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**18), 10**18) | st.text(st.characters(codec="utf-8")),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("abc:# ", max_size=3), inner, max_size=3),
)


@settings(max_examples=40)
@given(st.lists(values, max_size=3))
def test_the_streams_read_what_was_written_wherever_the_pieces_end(specs):
    items = [{"kind": "Pod", "spec": spec} for spec in specs]
    saved = {"items": items, "kind": "List", "number": 123456}
    assert trickled(json.dumps(saved)) == items
    assert trickled(serialize(saved, "yaml")) == items


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (FORMS["JSON"][:5000], "ends too early"),
        ('{"kind": "List",\n"items": [\n{"kind": Pod, "metadata": {}}]}', "line 3"),
        ('{"items": [{"kind": "Pod", "spec": "' + "x" * (10 << 20), "larger than the limit of 8MiB"),
        ('{"items": [' + "[" * 100_000, "nested too deeply"),
        ('{"items": [{"metadata": {}}], "kind": "List"}', "has no kind"),
        ("kind: Pod\nspec: " + "[" * 200, "deeper than the limit"),
        ("kind: Pod\nspec:\n  a: [\n b: }\n", "line 4"),
        ("kind: Pod\nspec: {[a]: b}\n", "a key must be text"),
        ("kind: Pod\nspec: " + "x" * (9 << 20), "larger than the limit of 8MiB"),
        (
            "kind: Pod\na0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9)),
            "aliases that expand past the limit of 8MiB",
        ),
        ("NAME READY STATUS\nj-1 0/1 Error\n", "nor any object with a kind"),
        ("kind: Service\nmetadata: {name: a}\n", "only: Service"),
    ],
    ids=lambda value: value[:20],
)
def test_a_large_file_that_is_wrong_is_refused_in_one_line(maj, monkeypatch, text, problem):
    monkeypatch.setattr(files, "PIECE_BYTES", max(16, len(text) // 10))
    assert problem in maj("report", "-f", "-", stdin=text).refusal


def test_an_empty_list_is_an_empty_report_and_other_mistakes_are_named(maj, printed, tmp_path):
    assert json.loads(printed([], "-o", "json")) == []
    assert "No batch work" in printed([])
    assert "0 workloads" in printed([], "-o", "html")
    assert "holds no Pod" in maj("report", "-f", "-", stdin="a: b").refusal
    assert "No such file" in maj("report", "-f", tmp_path / "absent").refusal
    assert "--since" in maj("report", "-f", "-", "--since", "7").refusal
    assert "no cluster" in maj("report").refusal


@pytest.mark.parametrize("versions", [("9", "10"), (None, None)])
@pytest.mark.parametrize("order", [1, -1])
def test_of_two_copies_the_newer_counts(rows, versions, order):
    newer = pod("j", "oom")
    older = newer | {"status": {"phase": "Running"}}
    copies = [
        each | {"metadata": each["metadata"] | {"resourceVersion": version}}
        for each, version in zip((older, newer), versions, strict=True)
    ]
    assert rows(copies[::order]) == rows([newer]) != rows([older])


def test_a_pod_with_no_status_is_left_out_with_a_note(printed, rows):
    saved = [pod("j"), pod("k") | {"status": {}}]
    assert list(rows(saved)) == ["job/j"]
    assert "1 pod with no status" in printed(saved)


def test_objects_that_it_does_not_use_are_named(printed):
    assert "other kinds are left out: pod." in printed([pod("j"), pod("k") | {"kind": "pod"}])


def test_memory_does_not_grow_with_the_size_of_a_file(maj, tmp_path):
    padded = pod("j")
    padded["metadata"]["annotations"] = {"padding": "x" * 100_000}
    with (tmp_path / "pods").open("w") as file:
        for number in range(400):
            padded["metadata"]["name"] = f"j-{number}"
            json.dump(padded, file)
    maj("report", "-f", "-", stdin=FORMS["JSON"])  # loads the code
    tracemalloc.start()
    result = maj("report", "-f", tmp_path / "pods", "-o", "json")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert json.loads(result.out)[0]["pods"] == 400
    assert peak < (tmp_path / "pods").stat().st_size / 3


def test_a_terminal_gets_a_progress_bar(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr("sys.stderr", terminal)
    monkeypatch.setenv("TERM", "xterm")
    with progress.progress_bar() as show:
        show("Reading pods", 500, None)
        show("Judging the pods", 250, 500)
    assert "Judging the pods" in terminal.getvalue() and "50%" in terminal.getvalue()
