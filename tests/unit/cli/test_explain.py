"""`explain -f`: every form of file, and which evidence goes with which pod."""

import json

import pytest
import yaml

from memoryaware.api import names
from memoryaware.api.causes import Cause, Confidence
from memoryaware.cli.explain import MAX_FILE_BYTES
from memoryaware.diagnosis import Remedy, Verdict
from memoryaware.jobs.stops import Stop, Why


def pod(name="p", reason="OOMKilled", code=137, message="", **metadata):
    ended = {"reason": reason, "exitCode": code, "message": message, "finishedAt": "2026-01-01T00:01:00Z"}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "namespace": "lab", "uid": f"uid-{name}", **metadata},
        "spec": {"nodeName": "n1", "containers": [{"name": "main", "resources": {"limits": {"memory": "64Mi"}}}]},
        "status": {"phase": "Failed", "containerStatuses": [{"name": "main", "state": {"terminated": ended}}]},
    }


def probe_event(name="p", **subject):
    return {
        "apiVersion": "v1",
        "kind": "Event",
        "involvedObject": {"kind": "Pod", "name": name, "namespace": "lab", **subject},
        "reason": "Killing",
        "message": "Container main failed liveness probe",
        "lastTimestamp": "2026-01-01T00:00:59Z",
    }


def listed(*items):
    return {"apiVersion": "v1", "kind": "List", "items": list(items)}


@pytest.fixture
def explain(maj):
    def run(*objects, raw=None):
        result = maj("explain", "-f", "-", "-o", "json", stdin=raw or json.dumps(listed(*objects)))
        assert (result.code, result.err) == (0, "")
        return json.loads(result.out)

    return run


def test_json_has_the_documented_fields(explain):
    (found,) = explain(pod())
    expected = {"pod": "p", "cause": "OOMKilled", "confidence": "Confirmed", "container": "main"}
    assert found.items() >= (expected | {"moreMemoryHelps": True}).items()
    assert "64Mi" in found["message"]
    assert found["evidence"]


BOTH = (pod(reason="Error"), probe_event())
AS_YAML = yaml.safe_dump(listed(*BOTH))
FORMS = {
    "list": AS_YAML,
    "documents": "---\n# saved\n---\n" + yaml.safe_dump_all(BOTH),
    "appended": "".join(map(yaml.safe_dump, BOTH)),
    "array": json.dumps(BOTH),
    "json lines": "\n".join(map(json.dumps, BOTH)),
    "whole numbers with a point": json.dumps(BOTH).replace("137", "137.0"),
    "json with tabs": json.dumps(listed(*BOTH), indent="\t"),
    "typed lists": "".join(
        json.dumps({"kind": f"{each['kind']}List", "items": [each | {"kind": None}]}) for each in BOTH
    ),
    "unquoted times": AS_YAML.replace("'", ""),
    "fenced": f"```yaml\n{AS_YAML}```\n",
    "powershell": AS_YAML.replace("\n", "\r\n").encode("utf-16"),
    "notepad": json.dumps(listed(*BOTH)).encode("utf-8-sig"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_verdict(explain, form):
    found = explain(raw=FORMS[form])
    assert found == explain(*BOTH)
    assert [each["cause"] for each in found] == ["ProbeFailed"]


@pytest.mark.parametrize("versions", [("9", "10"), (None, None)])
@pytest.mark.parametrize("order", [1, -1])
def test_of_two_copies_the_newer_counts(explain, versions, order):
    copies = [pod(resourceVersion=versions[0]) | {"status": {"phase": "Running"}}, pod(resourceVersion=versions[1])]
    assert [each["cause"] for each in explain(*copies[::order])] == ["OOMKilled"]


def test_files_are_read_together(maj, tmp_path):
    for each in BOTH:
        (tmp_path / each["kind"]).write_text(yaml.safe_dump(each))
    assert "ProbeFailed" in maj("explain", "-f", tmp_path / "Pod", "-f", tmp_path / "Event").out


@pytest.mark.parametrize("subject", [{"name": "other"}, {"namespace": "other"}, {"uid": "earlier"}, {"kind": "Job"}])
def test_anothers_event_is_not_evidence(explain, subject):
    assert explain(pod(reason="Error"), probe_event(**subject))[0]["cause"] == "Killed"


def test_nodes_in_the_file_are_surveyed(explain):
    def asking(name, memory, **spec):
        return pod(name) | {"spec": {"containers": [{"resources": {"requests": {"memory": memory}}}], **spec}}

    refusal = {"type": "PodScheduled", "status": "False", "message": "0/1 nodes are available: 1 Insufficient memory."}
    waiting = asking("big", "3300Mi") | {"status": {"phase": "Pending", "conditions": [refusal]}}
    daemon = asking("daemon", "800Mi", nodeName="n1") | {"status": {"phase": "Running"}}
    daemon["metadata"]["ownerReferences"] = [{"kind": "DaemonSet"}]
    node = {"kind": "Node", "metadata": {"name": "n1"}, "status": {"allocatable": {"memory": "3600Mi"}}}
    assert explain(waiting, node)[0]["cause"] == "WaitingForCapacity"
    found = explain(waiting, node, daemon)[0]
    assert found["cause"] == "NoNodeFits"
    assert all(size in found["message"] for size in ("3300Mi", "3600Mi", "800Mi"))


def test_a_pod_that_the_operator_stopped_keeps_its_verdict(explain):
    verdict = Verdict(Cause.OOM_KILLED, Confidence.CONFIRMED, Remedy.GROW_LIMIT, "It was OOM-killed", container="up")
    stopped = pod(
        reason="Error",
        annotations={names.STOPPED_ANNOTATION: Stop(why=Why.DEAD, at=1, verdict=verdict).to_annotation()},
    )
    stopped["status"]["reason"] = "DeadlineExceeded"
    stopped["spec"]["activeDeadlineSeconds"] = 1
    (found,) = explain(stopped)
    assert (found["cause"], found["container"], found["moreMemoryHelps"]) == ("OOMKilled", "up", True)
    stopped["metadata"]["annotations"][names.STOPPED_ANNOTATION] = 7
    assert explain(stopped)[0]["cause"] == "Disrupted"


def test_the_recorded_cause_outlives_the_events(explain):
    (found,) = explain(pod(reason="Error", annotations={names.CAUSE_ANNOTATION: "ProbeFailed"}))
    assert (found["cause"], found["moreMemoryHelps"]) == ("ProbeFailed", False)


def test_the_jobs_error_patterns_apply(explain):
    failed = pod(reason="Error", code=1, message="arena is full", labels={names.JOB_UID_LABEL: "j"})
    memory = {"max": "1Gi", "errorPatterns": ["arena is full"]}
    job = {"kind": names.JOB_KIND, "metadata": {"uid": "j"}, "spec": {"memory": memory}}
    assert [explain(failed, *more)[0]["moreMemoryHelps"] for more in ([], [job])] == [False, True]


def test_text_is_plain_and_bounded(maj):
    noisy = pod("p\x1b[2J", "Error", 1, "\x1b]0;title\x07[bold]" + "x" * 100_000)
    out = maj("explain", "-f", "-", stdin=json.dumps(noisy)).out
    assert out.startswith("p: ApplicationError (Suspected)\n")
    assert out.replace("\n", "").isprintable()
    assert len(out) < 3000


@pytest.mark.parametrize("part", ["metadata", "spec", "status"])
@pytest.mark.parametrize("value", [3, "text", [1], {"annotations": 1, "containers": 1, "name": []}])
def test_a_misshapen_pod_gets_a_verdict(explain, part, value):
    assert len(explain(pod() | {part: value}, {"kind": "Node", part: value}, {"kind": "Event", part: value})) == 1


MULTIPLYING = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 10))
BAD = {
    "is empty": " \n",
    "is compressed": b"\x1f\x8b\x08\0\0",
    "holds no Pod, only: Job": "kind: Job",
    "nor any object with a kind": "some log line",
    "line 2": "kind: Pod\n  spec: x: y",
    "is not valid YAML or JSON": '{"kind": "Pod", "spec": ',
    "output for people": "Name:  p\nNode: a: b\n",
    "not tabs": "kind: Pod\nspec:\n\ta: b",
    "status is given twice": "kind: Pod\nstatus: {}\nstatus: {}",
    "100 levels": "[" * 101 + "]" * 101,
    "aliases": MULTIPLYING,
    "no finished anchor": "&a [*a]",
    "no-break spaces": AS_YAML.replace("  ", "\xa0\xa0").replace(": ", ":\xa0", 3),
    "has no status, so it is a manifest": yaml.safe_dump(pod() | {"status": {}}),
    "give it to --log": 'start\nException in thread "main" java.lang.OutOfMemoryError: Java heap space\n\tat A.b',
    "limit of 32MiB": None,
}


@pytest.mark.parametrize("said", BAD)
def test_a_bad_file_gets_one_line(maj, said):
    assert said in maj("explain", "-f", "-", stdin=BAD[said] or b"#" * (MAX_FILE_BYTES + 1)).refusal


def test_a_missing_file_is_named(maj, tmp_path):
    assert "nope.yaml: No such file" in maj("explain", "-f", tmp_path / "nope.yaml").refusal
