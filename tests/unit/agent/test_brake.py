"""The safety rules for memory.high, and that nothing else is ever written to a cgroup."""

import json

import pytest

from memoryaware.agent.brake import DEADLINE_SECONDS
from memoryaware.agent.cgroups import Group
from memoryaware.api import names
from memoryaware.api.report import BRAKE_RENEWAL_SECONDS
from unit.agent.machine import EPOCH, MI, Machine


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path, brake=True)


@pytest.fixture
def pod(machine):
    pod = machine.add()
    machine.run(0.3)
    assert pod.main.high == pytest.approx(0.9 * 128 * MI, rel=0.001) and pod.report().braked_at
    return pod


@pytest.mark.parametrize(("v2", "brake"), [(False, False), (False, True), (True, False), (True, True)])
def test_only_the_brake_writes_and_only_to_memory_high(tmp_path, v2, brake):
    machine = Machine(tmp_path, v2, brake=brake)
    pod = machine.add()
    pod.main.set(held=126 * MI)

    def contents():
        return {path: path.read_text() for path in machine.mount.rglob("*") if path.is_file()}

    before = contents()
    machine.run(5)
    changed = {path for path, text in contents().items() if before.get(path) != text}
    assert changed == ({pod.main.folder / "memory.high"} if v2 and brake else set())


def test_it_is_not_set_until_the_report_says_so(machine):
    machine.api_is_up = False
    pod = machine.add()
    machine.run(5)
    assert not pod.main.high


def test_it_follows_the_limit_and_says_when_it_slows(machine, pod):
    pod.main.set(held=116 * MI)
    machine.run(0.3)
    assert pod.report().throttled
    pod.main.set(limit=256 * MI)
    machine.run(0.1)
    assert pod.main.high == pytest.approx(0.9 * 256 * MI, rel=0.001)
    machine.run(0.3)
    assert not pod.report().throttled


def test_it_is_vouched_for_regularly(machine, pod):
    for _ in range(100):
        machine.run(1)
        assert pod.main.high and EPOCH + machine.now - pod.report().braked_at < 1.5 * BRAKE_RENEWAL_SECONDS
    assert len(pod.writes) <= 6


@pytest.mark.parametrize("why", ["not growable", "deleted", "stopped"])
def test_it_is_lifted_when_growth_is_out_of_reach(machine, pod, why):
    if why == "deleted":
        pod.body["metadata"]["deletionTimestamp"] = "2030-01-01T00:00:00Z"
    else:
        pod.annotations[names.STOPPED_ANNOTATION if why == "stopped" else names.GROWABLE_ANNOTATION] = ""
        pod.body["spec"]["activeDeadlineSeconds"] = 1 if why == "stopped" else None
    pod.show()
    machine.run(0.1)
    assert not pod.main.high
    machine.run(0.3)
    assert not pod.report().braked_at


def test_it_is_lifted_when_the_resize_is_overdue_and_set_again_once_it_comes(machine, pod):
    pod.main.set(held=116 * MI)
    machine.run(DEADLINE_SECONDS - 1)
    assert pod.main.high
    machine.run(2)
    assert not pod.main.high and not pod.report().braked_at and not pod.report().throttled
    pod.main.set(limit=256 * MI)
    machine.run(1)
    assert pod.main.high


def test_it_is_lifted_when_the_api_server_is_out_of_reach(machine, pod):
    machine.api_is_up = False
    machine.run(2 * BRAKE_RENEWAL_SECONDS + 1)
    assert not pod.main.high


def test_it_is_lifted_when_the_agent_stops(machine, pod):
    machine.stop_agent()
    assert not pod.main.high and not pod.report().braked_at


def test_it_is_lifted_when_the_pod_leaves_the_watch(machine, pod):
    machine.node.forget(pod.uid)
    assert not pod.main.high


@pytest.mark.parametrize("brake", [False, True])
def test_the_next_agent_lifts_what_a_dead_one_left(machine, pod, brake):
    pod.annotations[names.GROWABLE_ANNOTATION] = ""
    machine.start_agent(brake)
    machine.run(0.3)
    assert not pod.main.high and not pod.report().braked_at


def test_one_that_cannot_be_lifted_is_left_in_the_operators_sight(machine, pod, monkeypatch):
    def read_only(*_):
        raise OSError(30, "Read-only file system")

    monkeypatch.setattr(Group, "set_high", read_only)
    vouched_at = pod.report().braked_at
    machine.start_agent(brake=False)
    pod.main.set(held=116 * MI)
    machine.run(70)
    assert (pod.report().braked_at, pod.report().throttled) == (vouched_at, True)


def test_the_kubelets_own_setting_is_left_alone(machine):
    pod = machine.add()
    (pod.main.folder / "memory.high").write_text(str(100 * MI))
    machine.run(2)
    machine.stop_agent()
    assert pod.main.high == 100 * MI and not any(each.containers for each in pod.writes)


def test_a_setting_that_another_makes_later_is_neither_replaced_nor_lifted(machine, pod):
    (pod.main.folder / "memory.high").write_text(str(100 * MI))
    machine.run(2)
    assert pod.main.high == 100 * MI and not pod.report().braked_at
    machine.stop_agent()
    assert pod.main.high == 100 * MI


def test_it_is_set_again_after_systemd_resets_it(machine, pod):
    (pod.main.folder / "memory.high").write_text("max\n")
    machine.run(2)
    assert pod.main.high and pod.report().braked_at


def test_an_agent_that_stops_before_its_first_look_keeps_the_brake_on_record(machine, pod):
    machine.start_agent(brake=True)
    machine.stop_agent()
    assert pod.main.high and pod.report().braked_at


def test_an_agent_that_cannot_lift_it_keeps_it_on_record_for_the_next(machine, pod, monkeypatch):
    def read_only(*_):
        raise OSError(30, "Read-only file system")

    with monkeypatch.context() as patch:
        patch.setattr(Group, "set_high", read_only)
        machine.start_agent(brake=False)
        machine.run(1)
        machine.stop_agent()
    assert pod.report().braked_at
    machine.start_agent(brake=False)
    machine.run(1)
    assert not pod.main.high and not pod.report().braked_at


@pytest.mark.parametrize("braked_at", [EPOCH + 3600, 10**400], ids=["clock set back", "too large for a float"])
def test_a_record_from_the_future_does_not_keep_it_on(machine, pod, braked_at):
    pod.annotations[names.REPORT_ANNOTATION] = json.dumps({"containers": {"main": {"brakedAt": braked_at}}})
    machine.api_is_up = False
    machine.start_agent(brake=True)
    machine.run(2 * BRAKE_RENEWAL_SECONDS + 1)
    assert not pod.main.high
    machine.api_is_up = True
    machine.run(11)
    assert pod.main.high and pod.report().braked_at <= EPOCH + machine.now


def test_it_is_lifted_from_a_container_that_is_full_of_locked_files(machine, pod):
    pod.main.set(held=6 * MI, cache=110 * MI)
    stat = f"anon {6 * MI}\nfile {110 * MI}\nshmem 0\ninactive_file 0\nactive_file 0\nunevictable {110 * MI}\n"
    (pod.main.folder / "memory.stat").write_text(stat)
    machine.run(DEADLINE_SECONDS + 2)
    assert pod.report().near_limit and not pod.main.high
