"""When a container is said to thrash, and what follows from that or from a killed child."""

import pytest

from memoryaware.api.spec import Memory
from memoryaware.diagnosis import Evidence, diagnose
from memoryaware.memory import Sizing, grow_in_place
from memoryaware.views.pod import Pod
from unit.agent.machine import EPOCH, MI, Machine


@pytest.fixture(params=[False, True], ids=["v1", "v2"])
def machine(request, tmp_path):
    return Machine(tmp_path, v2=request.param)


def read_back(machine, pod, seconds, pages=20_000, faults=300, cache=120):
    for _ in range(seconds):
        main = pod.main
        main.set(held=8 * MI, cache=cache * MI, refaults=main.refaults + pages, faults=main.faults + faults)
        machine.run(1)


def judged(pod):
    """The verdict, and the limit to which the pod is grown."""
    pod.body["spec"]["containers"][0]["resources"] = {"limits": {"memory": "128Mi"}, "requests": {"memory": "128Mi"}}
    view = Pod(pod.body)
    grown = grow_in_place(view, view.size, ["main"], Sizing(Memory(max="1Gi")))
    return diagnose(Evidence(pod.body, EPOCH)), grown and grown.total_limit // MI


def test_it_is_named_and_grown_while_it_lasts(machine):
    pod = machine.add()
    read_back(machine, pod, 14)
    verdict, grown = judged(pod)
    assert (verdict.cause, verdict.remedy, grown) == ("Thrashing", "None", 256)
    assert "its limit of 128Mi" in verdict.message
    machine.run(14)
    assert [each.containers["main"].thrashing_at for each in pod.writes] == [128 * MI, None]


def test_a_new_limit_starts_afresh(machine):
    pod = machine.add()
    read_back(machine, pod, 14)
    pod.main.set(limit=256 * MI)
    read_back(machine, pod, 5, cache=248)
    assert pod.report().thrashing_at is None


@pytest.mark.parametrize(
    "how",
    [{"seconds": 8}, {"pages": 0}, {"faults": 0}, {"cache": 60}],
    ids=["a short while", "a first read", "a stream read twice", "the node's pressure"],
)
def test_other_reading_is_no_thrashing(machine, how):
    pod = machine.add()
    for _ in range(2):
        read_back(machine, pod, **{"seconds": 14} | how)
        machine.run(3)
    assert not pod.writes


@pytest.mark.parametrize(("limit_hit", "grown"), [("own", 256), ("node", None)])
def test_a_killed_child_grows_the_pod_unless_the_node_was_short(machine, limit_hit, grown):
    pod = machine.add()
    machine.run(1)
    machine.kill(pod.main, pod.main.path if limit_hit == "own" else None)
    machine.run(1)
    verdict, size = judged(pod)
    assert verdict.more_memory_helps and size == grown
    assert limit_hit == "node" or "may wait for ever" in verdict.message
