"""`explain -f` on the text of kubectl describe, and `explain --log`."""

import json
import re
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memoryaware.cli.describe import read_paste
from memoryaware.diagnosis import Evidence, diagnose

DESCRIBED = """\
Name:             align-7
Namespace:        lab
Priority:         0
Node:             node-3/10.0.0.3
Start Time:       Mon, 02 Mar 2026 10:00:00 +0100
Labels:           app=align
                  job-name=align
Annotations:      note: Status: Running
Status:           {phase}
{reason}IP:               10.1.0.9
Controlled By:    Job/align
Init Containers:
  stage:
    Image:  example/stage:1
    State:          Terminated
      Reason:       Completed
      Exit Code:    0
      Started:      Mon, 02 Mar 2026 10:00:01 +0100
      Finished:     Mon, 02 Mar 2026 10:00:02 +0100
Containers:
  main:
    Container ID:  containerd://0a1b
    Image:         example/aligner:3
    Command:
      sh
      -c
      kubectl get pods
      java -Xmx1g -jar align.jar
{state}
    Ready:          False
    Restart Count:  0
    Limits:
      memory:  2Gi
    Requests:
      memory:  1Gi
    Environment:
      TOKEN:  <set to the key 'token' in secret 'db'>  Optional: false
    Mounts:
      /scratch from scratch (rw)
Conditions:
  Type              Status
  Ready             False
  PodScheduled      True
Volumes:
  scratch:
    Type:       EmptyDir (a temporary directory that shares a pod's lifetime)
    Medium:
    SizeLimit:  4Gi
  settings:
    Type:      ConfigMap (a volume populated by a ConfigMap)
    Name:      settings
    Optional:  false
QoS Class:     Burstable
Events:
  Type     Reason     Age   From               Message
  ----     ------     ----  ----               -------
  Normal   Scheduled  10m   default-scheduler  Successfully assigned lab/align-7 to node-3
{events}"""


def terminated(reason="Error", code=1, message="", heading="State:     "):
    return (
        f"    {heading}     Terminated\n      Reason:       {reason}\n"
        + (f"      Message:      {message}\n\n" if message else "")
        + f"      Exit Code:    {code}\n      Started:      Mon, 02 Mar 2026 10:00:03 +0100\n"
        "      Finished:     Mon, 02 Mar 2026 10:07:00 +0100"
    )


def described(state, phase="Failed", reason="", events=""):
    return DESCRIBED.format(state=state, phase=phase, reason=reason, events=events)


def waiting(reason):
    return f"    State:          Waiting\n      Reason:       {reason}"


LOW = "The node was low on resource: memory. Container main was using 1800Mi, request is 1Gi, has larger consumption."
PROBE = "  Normal   Killing    3m (x2 over 5m)  kubelet, node-3  Container main failed liveness probe\n"
MOUNT = '  Warning  FailedMount  <unknown>  kubelet  MountVolume.SetUp failed: configmap "settings" not found\n'
PODS = {
    "OOMKilled": (described(terminated("OOMKilled", 137)), "its limit was 2Gi"),
    "Killed": (described(terminated(code=137)), "node-3"),
    "Completed": (described(terminated("Completed", 0), "Succeeded"), ""),
    "RuntimeOutOfMemory": (
        described(
            terminated(message="starting\nState: ok\njava.lang.OutOfMemoryError: Java heap space\n\tat A.b(A.java:1)")
        ),
        "-Xmx1g",
    ),
    "VolumeFull": (described(terminated(message="write /scratch/x: no space left on device")), "sizeLimit of 4Gi"),
    "EvictedForMemory": (
        described(terminated("ContainerStatusUnknown", 137), reason=f"Reason:  Evicted\nMessage:  {LOW}\n"),
        "using 1.76Gi with a request of 1Gi",
    ),
    "ProbeFailed": (described(terminated(code=137), events=PROBE), "liveness"),
    "ApplicationError": (
        described(f"{waiting('CrashLoopBackOff')}\n{terminated(heading='Last State:')}", "Running"),
        "--previous",
    ),
    "ImageUnavailable": (described(waiting("ImagePullBackOff"), "Pending"), "example/aligner:3"),
    "Disrupted": (described("    State:   Running", "Terminating (lasts 5m)"), "deleted"),
}
PENDING = """\
Name:         big
Namespace:    lab
Node:         <none>
Status:       Pending
Containers:
  main:
    Image:  example/aligner:3
Conditions:
  Type           Status
  PodScheduled   False
Events:
{}
"""
JOB = "Name:  align\nNamespace:  lab\nSelector:  a=b\nPod Template:\n  Containers:\n   main:\n    Image: x\nEvents:\n"
NODE = f"Name:  node-3\nRoles:  <none>\nConditions:\n  Ready  True\nEvents:\n{PROBE}"
TABLE = "NAME      READY   STATUS   RESTARTS   AGE\nalign-7   0/1     Error    0          9m\n"
PASTES = {
    "prompt": lambda text: f"me@laptop:~/work$ kubectl -n lab describe pod align-7\n{text}me@laptop:~/work$ ",
    "indented": lambda text: textwrap.indent(text, "    "),
    "first line not indented": lambda text: textwrap.indent(text, "    ").lstrip(),
    "no indentation": lambda text: re.sub(r"(?m)^ +| +(?= )", "", text),
    "quoted": lambda text: textwrap.indent(text, "> ", lambda line: True),
    "tabs": lambda text: re.sub(r"  +", "\t", text),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "colours": lambda text: text.replace("Status:", "\x1b[33mStatus:\x1b[0m"),
    "a report": lambda text: (
        f"**What happened**: it died.\n\n```console\n$ k get po\n{TABLE}```\n```\n{text}```\nThanks!\n"
    ),
    "other objects": lambda text: f"{JOB}\n\n{text}\n\n{NODE}",
}


@pytest.fixture
def explain(maj):
    def run(text, *more):
        result = maj("explain", "-f", "-", "-o", "json", *more, stdin=text)
        assert (result.code, result.err) == (0, "")
        return json.loads(result.out)

    return run


@pytest.mark.parametrize("cause", PODS)
def test_a_description_gives_the_cause_however_it_was_pasted(explain, cause):
    text, said = PODS[cause]
    (found,) = explain(text)
    assert (found["pod"], found["namespace"], found["cause"]) == ("align-7", "lab", cause)
    assert said in found["message"]
    for name, paste in PASTES.items():
        assert explain(paste(text)) == [found], name


def test_several_pods(explain):
    second = PODS["ProbeFailed"][0].replace("align-7", "align-8")
    assert [each["cause"] for each in explain(f"{PODS['Killed'][0]}\n\n{second}")] == ["Killed", "ProbeFailed"]


@pytest.mark.parametrize(
    "row",
    [
        "  Warning  FailedScheduling  20s (x40 over 50m)  default-scheduler  {}",
        "  Warning  FailedScheduling  <unknown>    {}",
        "  50m\t20s\t40\t{{default-scheduler }}\t\tWarning\tFailedScheduling\t{}",
        "$ kubectl get events\n20s   Warning   FailedScheduling   pod/big   {}",
    ],
)
def test_every_layout_of_events(explain, row):
    (found,) = explain(
        PENDING.format(row.format("0/2 nodes are available: 2 node(s) had volume node affinity conflict."))
    )
    assert found["cause"] == "NoNodeFits"


def test_a_described_claim_tells_that_its_volume_is_on_its_way(explain):
    row = "  Warning  FailedScheduling  9m  default-scheduler  pod has unbound immediate PersistentVolumeClaims"
    volume = "Volumes:\n  data:\n    Type:  PersistentVolumeClaim (a reference)\n    ClaimName:  reads\nEvents:"
    pod = PENDING.format(row).replace("Events:", volume)
    claim = "Name:  reads\nNamespace:  lab\nStorageClass:  fast\nEvents:\n  Normal  Provisioning  9m  csi  x"
    assert [explain(text)[0]["cause"] for text in (pod, f"{pod}\n{claim}")] == ["ConfigError", "WaitingForCapacity"]


@pytest.mark.parametrize(
    ("fragment", "cause"),
    [
        (terminated("OOMKilled", 137), "OOMKilled"),
        (f"{waiting('CrashLoopBackOff')}\n{terminated('OOMKilled', 137, heading='Last State:')}", "OOMKilled"),
        (f"Events:\n{MOUNT}", "ConfigError"),
    ],
)
def test_a_part_of_a_description(explain, fragment, cause):
    assert explain(fragment)[0]["cause"] == cause


def test_a_sidecar_that_was_stopped_does_not_fail_the_pod(explain):
    text = PODS["Completed"][0].replace("Completed\n      Exit Code:    0", "Error\n      Exit Code:    137", 1)
    assert explain(text.replace("10:00:02", "10:07:30"))[0]["cause"] == "Completed"


def test_a_log_in_the_same_paste_is_read(explain):
    text = (
        f"$ kubectl logs -n lab align-7 -c main\nMemoryError\n$ kubectl describe pod align-7\n{described(terminated())}"
    )
    assert explain(text)[0]["cause"] == "RuntimeOutOfMemory"


@pytest.mark.parametrize("text", [JOB, NODE, TABLE, "Status: it is broken\n"])
def test_text_with_no_pod_is_refused(maj, text):
    assert "standard input" in maj("explain", "-f", "-", stdin=text).refusal


LINES = sorted(
    {line for text in (*(text for text, _ in PODS.values()), JOB, NODE, PENDING) for line in text.split("\n")}
)


@st.composite
def damaged(draw):
    lines = draw(st.sampled_from([text for text, _ in PODS.values()])).split("\n")
    for _ in range(draw(st.integers(1, 8))):
        at = draw(st.integers(0, len(lines)))
        old = "".join(lines[at : at + 1])
        cut = draw(st.integers(0, len(old)))
        new = draw(st.sampled_from(LINES) | st.text(max_size=20).map(lambda junk, start=old[:cut]: start + junk))
        lines[at : at + draw(st.sampled_from([0, 1, 1, 30]))] = [new]
    return "\n".join(lines)


@settings(max_examples=400)
@given(damaged() | st.lists(st.sampled_from(LINES)).map("\n".join) | st.text())
def test_no_text_breaks_the_parser_or_the_verdict(text):
    found = read_paste(text).objects
    events = [each for each in found if each["kind"] == "Event"]
    for pod in (each for each in found if each["kind"] == "Pod"):
        assert diagnose(Evidence(pod, 0, events)).message.isprintable()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_end_of_a_saved_log_is_read(explain, tmp_path, encoding):
    log = tmp_path / "log"
    log.write_text("CUDA out of memory\n" + "étape finie\r\n" * 400_000 + "MemoryError\r\n", encoding)
    assert explain(described(terminated()), "--log", log)[0]["cause"] == "RuntimeOutOfMemory"


def test_a_log_needs_no_pod(maj):
    result = maj("explain", "--log", "-", "-o", "json", stdin="torch.OutOfMemoryError: CUDA out of memory.")
    assert json.loads(result.out)[0]["cause"] == "GPUOutOfMemory"
    for log in ("Killed", "no idea"):
        message = json.loads(maj("explain", "--log", "-", "-o", "json", stdin=log).out)[0]["message"]
        assert "kernel" not in message and "None" not in message


def test_a_log_outranks_the_operators_guess(explain, tmp_path):
    (tmp_path / "log").write_text("MemoryError")
    text = described(terminated()).replace("note: Status: Running", "memoryaware.dev/cause: ApplicationError")
    assert explain(text, "--log", tmp_path / "log")[0]["cause"] == "RuntimeOutOfMemory"


def test_a_log_is_refused_where_it_cannot_be_placed(maj, tmp_path):
    (tmp_path / "log").write_text("x")
    two = PODS["Killed"][0] + PODS["Killed"][0].replace("align-7", "align-8")
    assert "2 pods failed" in maj("explain", "-f", "-", "--log", tmp_path / "log", stdin=two).refusal
    assert "No such file" in maj("explain", "--log", tmp_path / "nope").refusal
    assert "standard input" in maj("explain", "-f", "-", "--log", "-").refusal
