"""Containers' own restart policies and rules, as Kubernetes 1.35 and 1.36 define them."""

import pytest

from memoryaware.diagnosis import diagnose
from unit.diagnosis.pods import RUNNING, container, exited, oom, pod, seen, waiting

BACK_OFF = waiting("CrashLoopBackOff")
NEVER = {"restartPolicy": "Never"}


def rules(*each):
    made = [{"action": action, "exitCodes": {"operator": test, "values": [code]}} for action, test, code in each]
    return NEVER | {"restartPolicyRules": made}


@pytest.mark.parametrize(
    ("state", "last", "spec", "cause"),
    [
        (exited(42), None, rules(("Restart", "In", 42)), "Running"),
        (BACK_OFF, exited(42), rules(("Restart", "In", 42)), "Running"),
        (BACK_OFF, exited(0), rules(("Restart", "In", 0)), "Running"),
        (exited(1), None, rules(("Restart", "In", 42)), "ApplicationError"),
        (exited(1), None, rules(("Restart", "NotIn", 42)), "Running"),
        (exited(42), None, rules(("Restart", "NotIn", 42)), "ApplicationError"),
        (exited(3), None, rules(("Restart", "In", 42), ("RestartAllContainers", "In", 3)), "Running"),
        (BACK_OFF, exited(1), {"restartPolicy": "OnFailure"}, "Running"),
        (exited(1), None, NEVER, "ApplicationError"),
        # The same size would only be killed again.
        (oom(), None, rules(("Restart", "In", 137)), "OOMKilled"),
    ],
)
def test_a_container_that_will_be_restarted_is_not_dead(state, last, spec, cause):
    subject = pod("Running", container(state, last=last, **spec), container(RUNNING, "uploader"), spec=NEVER)
    assert diagnose(seen(subject)).cause == cause


@pytest.mark.parametrize("phase", ["Running", "Pending"])
def test_containers_that_are_killed_to_restart_them_all_are_not_dead(phase):
    mains = container(exited(137)), container(RUNNING, "uploader")
    watcher = container(
        exited(88), "watcher", **rules(("RestartAllContainers", "In", 88)) | {"restartPolicy": "Always"}
    )
    announced = [{"type": "AllContainersRestarting", "status": "True"}]
    by_rule, by_condition = pod(phase, *mains, init=(watcher,), spec=NEVER), pod(phase, *mains, conditions=announced)
    assert [diagnose(seen(each)).cause for each in (by_rule, by_condition)] == ["Running", "Running"]


def test_a_pod_that_has_ended_restarts_nothing():
    subject = pod("Failed", container(exited(42), **rules(("Restart", "In", 42))), spec=NEVER)
    assert diagnose(seen(subject)).cause == "ApplicationError"
