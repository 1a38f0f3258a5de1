"""What the operator makes of the agent's reports."""

import pytest

from memoryaware.diagnosis import Evidence, diagnose
from memoryaware.memory.size_at_death import size_at_death
from memoryaware.views.pod import Pod
from unit.agent.machine import EPOCH, MI, Machine


def end_with_bare_137(machine, pod, limit="128Mi"):
    """As when the runtime has lost the OOM event."""
    pod.end()
    machine.run(0.1)
    pod.body["spec"]["containers"][0]["resources"] = {"limits": {"memory": limit}, "requests": {"memory": limit}}
    pod.body["status"]["phase"] = "Failed"
    pod.statuses[0]["state"] = {"terminated": {"exitCode": 137, "reason": "Error"}}
    return diagnose(Evidence(pod.body, EPOCH))


@pytest.mark.parametrize(
    ("limit_hit", "cause", "confidence"),
    [("own", "OOMKilled", "Confirmed"), ("node", "NodeOutOfMemory", "Confirmed"), ("neighbour", "Killed", "Suspected")],
)
def test_a_lost_oom_event_is_confirmed_unless_the_kill_was_anothers(tmp_path, limit_hit, cause, confidence):
    machine = Machine(tmp_path)
    pod, neighbour = machine.add(), machine.add("b")
    victim = neighbour.main if limit_hit == "neighbour" else pod.main
    machine.kill(victim, None if limit_hit == "node" else victim.path)
    verdict = end_with_bare_137(machine, pod)
    assert (verdict.cause, verdict.confidence) == (cause, confidence)


@pytest.mark.parametrize(("seconds_after_resize", "died_with"), [(0, 128), (2, 256)])
def test_a_size_that_came_with_the_kill_has_not_been_tried(tmp_path, seconds_after_resize, died_with):
    machine = Machine(tmp_path)
    pod = machine.add()
    pod.main.set(held=120 * MI)
    machine.run(1)
    pod.main.set(limit=256 * MI)
    machine.run(seconds_after_resize)
    machine.kill(pod.main, pod.main.path)
    machine.run(0.3)
    verdict = end_with_bare_137(machine, pod, "256Mi")
    (main,) = size_at_death(Pod(pod.body), verdict).containers
    assert (main.request, main.limit) == (died_with * MI,) * 2
