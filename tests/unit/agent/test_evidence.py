"""Peaks, kills and final reports, and how seldom they are written."""

import pytest

from memoryaware.agent.node import SAMPLES_A_TICK
from memoryaware.api import names
from unit.agent.machine import LAYOUTS, MI, Cgroup, Machine, id_of, paths_of


@pytest.fixture(params=[False, True], ids=["v1", "v2"])
def machine(request, tmp_path):
    return Machine(tmp_path, v2=request.param)


@pytest.mark.parametrize("v2", [False, True], ids=["v1", "v2"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_peak_has_shared_memory_but_no_page_cache(tmp_path, layout, v2):
    machine = Machine(tmp_path, v2, layout)
    pod = machine.add()
    pod.main.set(held=30 * MI, shared=10 * MI, cache=88 * MI)
    machine.run(1)
    pod.main.set(held=MI)
    machine.run(1)
    pod.end()
    machine.run(0.1)
    assert [(each.final, each.containers["main"].peak) for each in pod.writes] == [(True, 40 * MI)]


def test_old_kernels_that_lack_some_counters(machine):
    pod = machine.add()
    if machine.v2:
        pod.main.set(held=30 * MI)
        (pod.main.folder / "memory.peak").unlink()
    else:
        stat = f"cache 0\ntotal_rss {20 * MI}\ntotal_inactive_anon {10 * MI}\ntotal_active_anon {20 * MI}\n"
        (pod.main.folder / "memory.stat").write_text(stat)
        (pod.main.folder / "memory.oom_control").write_text("oom_kill_disable 0\nunder_oom 0\n")
    machine.run(1)
    machine.stop_agent()
    assert pod.report().peak == 30 * MI


def test_a_spike_between_two_samples_counts(machine):
    pod = machine.add()
    pod.main.set(held=5 * MI, cache=8 * MI)
    machine.run(1)
    pod.main.set(held=90 * MI)
    pod.main.set(held=5 * MI)
    machine.run(1.1)
    pod.end()
    machine.run(0.1)
    assert pod.report().peak == 90 * MI


def test_a_container_is_measured_before_the_status_names_it(machine):
    pod = machine.add(containers=("main", "helper"), show=False)
    machine.node.observe(pod.body | {"status": {"phase": "Pending"}}, machine.now)
    pod.main.set(held=50 * MI)
    pod.cgroups["helper"].set(held=7 * MI)
    machine.run(0.1)
    pod.end()
    machine.run(0.1)
    assert (pod.report().peak, pod.report("helper").peak) == (50 * MI, 7 * MI)


def test_a_pod_that_was_never_sampled_gets_its_peak_from_the_pods_cgroup(machine):
    pod = machine.add(show=False)
    pod.cgroup.set(held=60 * MI, cache=3 * MI)
    pod.cgroup.set(held=0)
    pod.end()
    machine.run(0.1)
    assert pod.writes[0].final and pod.report().peak == 60 * MI


@pytest.mark.parametrize(
    ("codes", "counted", "kills"),
    [
        ((137,), 1, [1]),
        ((0,), 2, [2]),
        ((137,), 0, [0]),
        ((0, 137), 1, [0, 1]),
        ((137, 137), 1, [0, 0]),
        ((0, 0), 1, [0, 0]),
    ],
)
def test_a_kill_that_only_the_pods_cgroup_remembers_goes_to_the_one_container_in_doubt(tmp_path, codes, counted, kills):
    machine = Machine(tmp_path)
    pod = machine.add(containers=("main", "helper")[: len(codes)])
    machine.run(1)
    pod.cgroup.set(kills=counted)
    pod.end(*codes)
    machine.run(0.1)
    assert [pod.report(each["name"]).kills for each in pod.statuses] == kills


def test_a_kill_that_was_seen_is_not_also_given_to_another_container(tmp_path):
    machine = Machine(tmp_path)
    pod = machine.add(containers=("main", "helper"))
    machine.run(1)
    machine.kill(pod.main, pod.main.path)
    pod.cgroup.set(kills=1)
    machine.run(2)
    pod.end(1, 137)
    machine.run(0.1)
    assert (pod.report().kills, pod.report("helper").kills) == (1, 0)


def test_a_pod_that_never_ran_gets_an_empty_final_report(machine):
    pod = machine.add(show=False)
    pod.body["metadata"]["uid"] = "0" * 32
    machine.pods["0" * 32] = pod
    pod.body["status"] = {"phase": "Failed", "reason": "OutOfmemory"}
    pod.show()
    machine.run(5)
    assert [(each.final, each.containers) for each in pod.writes] == [(True, {})]


def test_no_report_is_final_while_a_container_runs(machine):
    pod = machine.add(containers=("main", "helper"))
    pod.statuses[0]["state"] = {"terminated": {"exitCode": 0}}
    pod.show()
    machine.run(5)
    assert not pod.writes


def test_a_pod_whose_outcome_is_on_record_is_left_alone(machine):
    pod = machine.add(show=False)
    del pod.body["metadata"]["finalizers"]
    pod.end()
    machine.run(1)
    assert not pod.writes


@pytest.mark.parametrize("old", [False, True], ids=["current", "old"])
def test_a_childs_kill_is_reported_at_once_and_only_on_its_own_container(machine, old):
    pod, neighbour = machine.add(containers=("main", "helper")), machine.add("b")
    machine.run(3)
    machine.kill(pod.main, pod.main.path, old=old)
    machine.run(0.1)
    report = pod.report()
    assert (report.kills, report.victim.process, report.victim.scope, report.peak) == (1, "hog", "Container", 100 * MI)
    assert not pod.report("helper").kills and not neighbour.writes


def test_a_kill_that_the_log_dropped_is_still_counted(machine):
    pod = machine.add()
    machine.run(1)
    machine.kill(pod.main, pod.main.path, logged=False)
    machine.run(0.5)
    assert (pod.report().kills, pod.report().victim) == (1, None)


def test_a_kill_is_found_when_the_pod_is_first_seen_after_its_end(machine):
    pod = machine.add(show=False)
    machine.kill(pod.main, None)
    machine.run(2)
    pod.end()
    machine.run(0.1)
    assert pod.writes[0].final and (pod.report().kills, pod.report().victim.scope) == (1, "Node")


def test_a_kill_just_before_the_end_is_in_the_final_report(machine):
    pod = machine.add()
    machine.run(2)
    machine.kill(pod.main, pod.cgroup.path)
    pod.end()
    machine.run(0.1)
    assert [(each.final, each.containers["main"].victim.scope) for each in pod.writes] == [(True, "Pod")]


def test_a_new_agent_keeps_what_the_last_one_saw_and_counts_nothing_twice(machine):
    pod = machine.add()
    machine.run(1)
    machine.kill(pod.main, pod.main.path)
    machine.run(1)
    machine.start_agent()
    machine.run(1)
    pod.end()
    machine.run(0.1)
    assert (pod.report().kills, pod.report().peak) == (1, 100 * MI)
    written = len(pod.writes)
    machine.start_agent()
    machine.run(1)
    assert len(pod.writes) == written


def test_a_report_waits_out_an_api_outage(machine):
    pod = machine.add()
    machine.api_is_up = False
    machine.kill(pod.main, pod.main.path)
    machine.run(30)
    machine.api_is_up = True
    machine.run(10.1)
    assert pod.report().kills == 1


def test_a_steady_pod_is_written_once_and_a_storm_of_kills_seldom(machine):
    steady, stormy = machine.add(), machine.add("b")
    steady.main.set(held=40 * MI)
    for _ in range(60):
        machine.kill(stormy.main, stormy.main.path)
        machine.run(0.5)
    machine.run(300)
    assert len(steady.writes) == 1 and steady.report().peak == 40 * MI
    assert len(stormy.writes) <= 4 and stormy.report().kills == 60


def test_on_a_crowded_node_every_container_gets_its_turn(machine):
    pods = [machine.add(str(number)) for number in range(2 * SAMPLES_A_TICK)]
    for pod in pods:
        pod.main.set(held=10 * MI, cache=118 * MI)
    machine.run(1)
    for pod in pods:
        pod.main.set(held=110 * MI, cache=18 * MI)
    machine.run(0.2)
    assert all(pod.report().near_limit for pod in pods)


def test_a_damaged_report_is_replaced(machine):
    pod = machine.add(show=False)
    pod.annotations[names.REPORT_ANNOTATION] = '{"containers": 7'
    pod.end()
    machine.run(0.1)
    assert pod.writes[0].final


def test_a_storm_of_unnamed_kills_is_reported_while_it_lasts(machine):
    pod = machine.add()
    machine.run(1)
    for _ in range(10):
        machine.kill(pod.main, pod.main.path, logged=False)
        machine.run(0.2)
    assert pod.report().kills


def test_kills_add_up_over_more_restarts_than_the_status_names(machine):
    pod = machine.add()
    status, cgroup = pod.statuses[0], pod.main
    for restart in range(4):
        machine.run(1)
        machine.kill(cgroup, cgroup.path)
        machine.run(1)
        cgroup.remove()
        status["lastState"] = {"terminated": {"exitCode": 137, "containerID": status["containerID"]}}
        status["containerID"] = f"containerd://{id_of(str(restart))}"
        cgroup = Cgroup(machine, paths_of(machine.layout, pod.uid, id_of(str(restart)))[1], 128 * MI)
        pod.show()
    machine.stop_agent()
    assert pod.report().kills == 4


@pytest.mark.parametrize(("locked_files", "locked_heap"), [(50, 0), (0, 20), (50, 20)])
def test_the_peak_has_locked_files_and_counts_a_locked_heap_once(machine, locked_files, locked_heap):
    pod = machine.add()
    pod.main.set(held=20 * MI, shared=5 * MI, cache=80 * MI)
    stat = {"anon" if machine.v2 else "rss": 20, "file" if machine.v2 else "cache": 85, "shmem": 5}
    stat |= {"active_file": 10, "inactive_file": 70 - locked_files, "unevictable": locked_files + locked_heap}
    lines = (f"{'' if machine.v2 else 'total_'}{name} {amount * MI}\n" for name, amount in stat.items())
    (pod.main.folder / "memory.stat").write_text("".join(lines))
    machine.run(1)
    machine.stop_agent()
    assert pod.report().peak == (25 + locked_files) * MI
