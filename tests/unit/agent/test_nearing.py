"""When a container is said to be near its limit."""

import pytest

from memoryaware.api import names
from unit.agent.machine import MI, Machine


@pytest.fixture(params=[False, True], ids=["v1", "v2"])
def machine(request, tmp_path):
    return Machine(tmp_path, v2=request.param)


def held_when_reported(machine, pod, mib_per_second, fill_with_cache=False):
    while not pod.report().near_limit and pod.main.held < pod.main.limit:
        held = pod.main.held + int(mib_per_second * MI / 10)
        pod.main.set(held=held, cache=(pod.main.limit - held) * fill_with_cache)
        machine.run(0.1)
    return pod.main.held / MI


@pytest.mark.parametrize("fill_with_cache", [False, True])
def test_slow_growth_is_reported_at_four_fifths(machine, fill_with_cache):
    pod = machine.add()
    assert 102 <= held_when_reported(machine, pod, 4, fill_with_cache) <= 104
    assert pod.report().near_limit == 128 * MI


def test_fast_growth_is_reported_seconds_ahead(machine):
    pod = machine.add(limit=1024 * MI)
    assert 1024 - 3 * 150 <= held_when_reported(machine, pod, 150) <= 1024 - 2.7 * 150


def test_one_step_up_is_no_trend(machine):
    pod = machine.add()
    machine.run(2)
    pod.main.set(held=90 * MI)
    machine.run(5)
    assert not pod.writes


def test_page_cache_is_no_reason(machine):
    pod = machine.add()
    for cache in range(0, 121, 6):
        pod.main.set(held=8 * MI, cache=cache * MI)
        machine.run(0.1)
    machine.run(30)
    assert not pod.writes


def test_only_growable_containers_with_a_limit_are_reported(machine):
    pod, unlimited = machine.add(containers=("main", "jvm"), show=False), machine.add("b", limit=0)
    pod.annotations[names.GROWABLE_ANNOTATION] = "main"
    pod.show()
    for cgroup in (pod.main, pod.cgroups["jvm"], unlimited.main):
        cgroup.set(held=120 * MI)
    machine.run(1)
    assert (pod.report().near_limit, pod.report("jvm").near_limit, unlimited.writes) == (128 * MI, None, [])


def test_it_is_said_once_for_each_limit(machine):
    pod = machine.add()
    for held in (110, 90) * 10:
        pod.main.set(held=held * MI)
        machine.run(0.5)
    pod.main.set(limit=256 * MI)
    machine.run(1)
    pod.main.set(held=220 * MI)
    machine.run(1)
    assert [each.containers["main"].near_limit for each in pod.writes] == [128 * MI, None, 256 * MI]
