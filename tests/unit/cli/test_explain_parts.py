"""`explain -f` on a part of a pod: only its status, or only its Events."""

import json

import pytest

STATUS = "phase: Failed\nreason: OutOfcpu\n"
KILLED = "lastState:\n  terminated:\n    exitCode: 137\n    reason: OOMKilled\n"
MANIFEST = "kind: Pod\nmetadata:\n  name: a\n  ...\nstatus:\n  phase: Failed\n  reason: OutOfcpu\n"
STARTED = "Normal  Scheduled  9m  default-scheduler  Successfully assigned lab/a to n1\n"
BACK_OFF = "Warning  BackOff  1m (x9 over 8m)  kubelet  Back-off restarting failed container\n"
NO_IMAGE = 'Warning  Failed  8m  kubelet  Failed to pull image "a": not found\n'
NO_ROOM = "0/1 nodes are available: 1 Insufficient cpu."


@pytest.mark.parametrize(
    ("pasted", "cause"),
    [
        (STATUS, "Rejected"),
        ("  status:\n    phase: Failed\n    reason: OutOfcpu\n", "Rejected"),
        ('$ kubectl get pod a -o json | jq .status\n{"phase": "Failed", "reason": "OutOfcpu"}', "Rejected"),
        (f"It fails: see\n```yaml\n{MANIFEST}```\nWhy?", "Rejected"),
        (KILLED, "OOMKilled"),
        ("- name: a\n  state: {terminated: {exitCode: 137, reason: OOMKilled}}", "OOMKilled"),
        (STARTED + NO_IMAGE, "ImageUnavailable"),
        (STARTED + NO_IMAGE + "Normal  Started  2m  kubelet  Started container a", "Starting"),
        ('Warning  Failed  8m  kubelet  Error: secret "db" not found', "ConfigError"),
        ("Warning  Failed  8m  kubelet  Error: failed to create containerd task: no such file", "StartFailed"),
        ("Normal  Killing  2m  kubelet  Container a failed liveness probe\n" + BACK_OFF, "ProbeFailed"),
        (BACK_OFF, "ApplicationError"),
        ("Last State:  Terminated\n  Reason:  Error\n  Exit Code:  137", "Killed"),
        ("lastState:\n  terminated: {exitCode: 137, reason: Error}", "Killed"),
        ("State:  Waiting\n  Reason:  CrashLoopBackOff", "ApplicationError"),
        (f"{BACK_OFF}$ kubectl logs a\nMemoryError", "RuntimeOutOfMemory"),
        (f"a  0/1  OOMKilled  3  9m\n{STARTED}{BACK_OFF}", "OOMKilled"),
        ("a  0/1  Error  0  9m\nb  1/1  Running  0  9m\n$ kubectl logs a\nexec /a: exec format error", "StartFailed"),
        (f"9m  Warning  FailedScheduling  pod/a  {NO_ROOM}", "WaitingForCapacity"),
    ],
)
def test_a_part_of_a_pod_is_enough(maj, pasted, cause):
    result = maj("explain", "-f", "-", "-o", "json", stdin=pasted)
    assert [each["cause"] for each in json.loads(result.out)] == [cause]


def test_a_broken_manifest_is_not_passed_over(maj):
    pasted = f"```\n{MANIFEST}```\n```\nkind: Event\n  reason: x: y\n```"
    assert "not valid YAML" in maj("explain", "-f", "-", stdin=pasted).refusal


def test_another_objects_status_is_not_a_pod(maj):
    assert "holds no Pod" in maj("explain", "-f", "-", stdin="status:\n  phase: Bound").refusal
