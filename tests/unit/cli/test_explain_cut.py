"""Saved pods and pastes that stop before they say what happened."""

import pytest
import yaml

from memoryaware.cli.explain import explain_files
from unit.diagnosis.pods import END, event

NO_IMAGE = event("Failed", 'Failed to pull image "a:1": no match for platform in manifest')
NO_SHELL = event("Failed", 'Error: OCI runtime create failed: exec: "sh": executable file not found in $PATH')


def cause_of(tmp_path, text):
    (tmp_path / "saved").write_text(text)
    return explain_files([str(tmp_path / "saved")])[0].verdict.cause


@pytest.mark.parametrize(
    ("events", "cause"),
    [
        ([NO_IMAGE], "ImageUnavailable"),
        ([NO_IMAGE, event("Started", when=END + 9)], "Starting"),
        ([NO_IMAGE | {"involvedObject": {"uid": "an earlier pod's"}}], "Starting"),
        ([NO_IMAGE, event("Pulled", when=END + 9)], "Starting"),
        (
            [NO_IMAGE, event("FailedScheduling", "0/1 nodes are available: 1 Insufficient cpu.", when=END + 9)],
            "WaitingForCapacity",
        ),
        ([NO_SHELL], "StartFailed"),
        ([event("Failed", "Error: set memory limit 10485760 too low; should be at least 12582912")], "OOMAtStart"),
        ([event("Killing", "Container main failed liveness probe, will be restarted")], "ProbeFailed"),
    ],
)
def test_events_stand_in_for_a_containers_state(tmp_path, events, cause):
    spec = {"containers": [{"name": "main"}]}
    pod = {"kind": "Pod", "metadata": {"name": "p", "uid": "u1"}, "spec": spec, "status": {"phase": "Pending"}}
    objects = [pod, *({"kind": "Event"} | each for each in events)]
    assert cause_of(tmp_path, yaml.safe_dump_all({"apiVersion": "v1"} | each for each in objects)) == cause


@pytest.mark.parametrize("section", ["Init Containers", "Containers"])
def test_a_paste_that_stops_before_the_limits_does_not_blame_the_node(tmp_path, section):
    text = f"{section}:\n  app:\n    State:  Terminated\n      Reason:  OOMKilled\n      Exit Code:  137\n"
    assert cause_of(tmp_path, text) == "OOMKilled"


def test_a_paste_that_stops_after_an_init_container_is_no_success(tmp_path):
    text = "Init Containers:\n  app:\n    State:  Terminated\n      Reason:  Completed\n      Exit Code:  0\n"
    assert cause_of(tmp_path, text) == "Starting"
