"""The agent and the pods that a policy admitted."""

import pytest

from memoryaware.api import names
from unit.agent.machine import MI, Machine


def admitted(machine, restart_policy="Never"):
    pod = machine.add(show=False)
    pod.body["metadata"] |= {"labels": {names.POLICY_LABEL: "default"}, "finalizers": []}
    pod.body["spec"]["restartPolicy"] = restart_policy
    pod.show()
    return pod


def test_anothers_pod_is_measured_and_may_grow_but_is_never_braked(tmp_path):
    machine = Machine(tmp_path, brake=True)
    pod = admitted(machine)
    pod.main.set(held=120 * MI)
    machine.run(2)
    assert pod.report().near_limit == 128 * MI
    assert not pod.main.high and not pod.report().braked_at
    pod.end()
    machine.run(1)
    assert pod.writes[-1].final and pod.report().peak == 120 * MI


def test_a_container_that_is_about_to_restart_gets_no_final_report(tmp_path):
    machine = Machine(tmp_path)
    pod = admitted(machine, "OnFailure")
    machine.run(1)
    pod.statuses[0]["state"] = {"terminated": {"exitCode": 1}}
    pod.show()
    machine.run(1)
    assert not any(each.final for each in pod.writes)
    pod.end()
    machine.run(1)
    assert pod.writes[-1].final


def test_an_event_from_before_the_final_report_does_not_bring_a_second(tmp_path):
    machine = Machine(tmp_path)
    pod = machine.add()
    machine.run(1)
    pod.end()
    machine.run(1)
    del pod.annotations[names.REPORT_ANNOTATION]
    pod.show()
    machine.run(1)
    assert sum(each.final for each in pod.writes) == 1


def test_a_copied_report_does_not_make_the_agent_write_to_anothers_cgroup(tmp_path):
    machine = Machine(tmp_path, brake=True)
    pod = admitted(machine)
    (pod.main.folder / "memory.high").write_text(str(100 * MI))
    pod.annotations[names.REPORT_ANNOTATION] = '{"containers": {"main": {"brakedAt": 1800000000}}}'
    machine.start_agent(brake=True)
    machine.run(1)
    assert pod.main.high == 100 * MI and not pod.report().braked_at


@pytest.mark.parametrize(
    ("own", "exit_code"),
    [
        ({"restartPolicy": "OnFailure"}, 1),
        ({"restartPolicy": "Always"}, 0),
        ({"restartPolicy": "Never", "restartPolicyRules": [{"action": "Restart"}]}, 42),
    ],
)
def test_a_container_with_its_own_restart_policy_gets_no_final_report_before_the_pod_ends(tmp_path, own, exit_code):
    machine = Machine(tmp_path)
    pod = admitted(machine)
    pod.body["spec"]["containers"][0] |= own
    pod.statuses[0]["state"] = {"terminated": {"exitCode": exit_code}}
    pod.show()
    machine.run(1)
    assert not any(each.final for each in pod.writes)
    pod.body["status"]["phase"] = "Failed"
    pod.show()
    machine.run(1)
    assert pod.writes[-1].final
