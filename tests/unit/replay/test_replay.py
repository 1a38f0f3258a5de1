"""The replay's accounting, worked out by hand, and `python -m replay`."""

import json

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from memoryaware.api.quantity import GI, MI
from memoryaware.api.spec import Shrink
from memoryaware.memory.fitting import Amounts
from memoryaware.replay.on_nodes import Nodes, replay_on_nodes
from memoryaware.replay.policies import POLICIES, AsWritten, Profiles
from memoryaware.replay.results import Result
from memoryaware.replay.traces import Task
from replay.__main__ import main
from unit.memory.workloads import simulate

HOUR = 3600
HEADER = "process,requested_bytes,peak_bytes,runtime_seconds\n"


def hourly(requested, *gibibytes):
    """A task that holds each amount for an hour."""
    curve = tuple(each * 1024 for each in gibibytes for _ in range(HOUR // 2))
    return Task("a", requested * GI, max(gibibytes) * GI, len(gibibytes) * HOUR, None, curve)


def on_nodes(tasks, policy, number=1, gibibytes=8):
    return replay_on_nodes(tasks, policy, Nodes(number, gibibytes * GI), 128 * GI)


class SmallRequests(Profiles):
    def __init__(self):
        super().__init__(Shrink.REQUESTS)

    def first_size(self, task):
        return Amounts(GI, task.requested)


def test_waste_is_what_successes_left_unused_and_all_that_deaths_held():
    assert simulate([Task("a", GI, 3 * GI, HOUR)], AsWritten()) == Result(tasks=1, kills=2, waste=1 + 2 + 1, hours=3)


def test_a_task_that_dies_at_the_cap_is_given_up():
    result = simulate([Task("a", GI, 9 * GI, HOUR)], AsWritten(), cap=3 * GI)
    assert result == Result(tasks=1, kills=3, waste=1 + 2 + 3, hours=3, over_cap=1)


@pytest.mark.parametrize(
    ("tasks", "nodes", "expected"),
    [
        pytest.param([hourly(4, 1)] * 5, 1, Result(5, 0, 15, 3), id="requests decide how many run at once"),
        pytest.param([hourly(4, 1)] * 5, 3, Result(5, 0, 15, 1), id="more nodes"),
        pytest.param([hourly(5, 1), hourly(8, 1), hourly(1, 1)], 1, Result(3, 0, 11, 3), id="no task jumps the queue"),
        pytest.param([hourly(2, 1, 3)], 1, Result(1, 1, 2 + 3 + 1, 3), id="it dies where its use passes its limit"),
        pytest.param([Task("a", 2 * GI, 3 * GI, HOUR)], 1, Result(1, 1, 2 + 1, 2), id="with no curve, at the end"),
        pytest.param([hourly(64, 1, 9)], 1, Result(1, 1, 8, 1, over_cap=1), id="a node's size is a cap"),
        pytest.param([Task("a", 128 * MI, 128 * MI, HOUR)] * 33, 1, Result(33, 0, 0, 2), id="32 pods a node"),
    ],
)
def test_as_written_on_nodes_of_8gi(tasks, nodes, expected):
    assert on_nodes(tasks, AsWritten(), nodes) == expected


@pytest.mark.parametrize(
    ("cpus", "cores", "hours"),
    [([2] * 8, 4, 4), ([2] * 8, 16, 1), ([None] * 8, 4, 2), ([0.5] * 8, 4, 1), ([64, 1], 4, 2), ([1] * 64, 64, 1)],
)
def test_a_task_waits_for_cores_however_much_memory_is_free(cpus, cores, hours):
    tasks = [Task("a", 128 * MI, 128 * MI, HOUR, cpus=each) for each in cpus]
    assert replay_on_nodes(tasks, AsWritten(), Nodes(1, 64 * GI, cores), 128 * GI).hours == hours


def test_a_task_goes_to_a_node_with_a_free_core_although_another_has_more_memory():
    tasks = [Task("a", size * GI, GI, HOUR, cpus=cpus) for size, cpus in ((1, 4), (4, 1), (1, 1))]
    assert replay_on_nodes(tasks, AsWritten(), Nodes(2, 8 * GI, 4), 128 * GI).hours == 1


@pytest.mark.parametrize(
    ("curve", "waste"),
    [
        pytest.param((1024,) * 4, "as written", id="too short to be seen"),
        pytest.param((1024,) * 300, "shrink: Requests", id="steady"),
    ],
)
def test_samples_lower_a_request_as_true_peaks_do_unless_they_miss_the_task(curve, waste):
    tasks = [Task("a", 8 * GI, GI, 2 * len(curve), None, curve)] * 40
    assert simulate(tasks, POLICIES["shrink: Requests, sampled"](), 1) == simulate(tasks, POLICIES[waste](), 1)


def test_the_pod_furthest_above_its_request_is_evicted_and_comes_back_with_more():
    # The first loses an hour at 1Gi. It then requests 7.5Gi, and so waits for the second to end.
    result = on_nodes([hourly(8, 1, 6), hourly(8, 3, 3)], SmallRequests())
    assert result == Result(tasks=2, kills=1, waste=1 + 6.5 + 1.5, hours=4)


TASKS = st.builds(
    Task,
    process=st.sampled_from("ab"),
    requested=st.integers(1, 16 * GI),
    peak=st.integers(0, 12 * GI),
    seconds=st.sampled_from([0, 0.5, 600]),
    input_size=st.none() | st.integers(0, 10**20),
    curve=st.just(()),
)


@settings(max_examples=25)
@given(st.lists(TASKS, min_size=1, max_size=30))
def test_every_replay_ends_and_gives_up_only_on_tasks_that_no_node_holds(tasks):
    for policy in POLICIES.values():
        for result in (on_nodes(tasks, policy(), 2), simulate(tasks, policy(), 3, 8 * GI)):
            assert result.over_cap == sum(task.peak > 8 * GI for task in tasks)
            assert result.waste >= 0


def test_the_command_prints_a_row_for_each_policy(tmp_path):
    (tmp_path / "a.csv").write_text(HEADER + "a,8Gi,1Gi,3600\n" * 50)
    result = CliRunner().invoke(main, [str(tmp_path / "a.csv"), "--in-flight", "1"])
    title, _, *rows = result.stdout.splitlines()
    waste = {row.rsplit(maxsplit=3)[0]: float(row.split()[-2]) for row in rows}
    assert title == "1 file: 50 tasks"
    assert list(waste) == [*POLICIES, "like the Vertical Pod Autoscaler"]
    assert waste["as written"] == waste["shrink: None"] == 350
    assert waste["shrink: Requests"] < waste["shrink: RequestsAndLimits"] < 110
    assert waste["shrink: RequestsAndLimits, no agent"] == 350


def test_the_command_prints_json_for_a_replay_on_nodes(tmp_path):
    (tmp_path / "a.csv").write_text(HEADER + "a,8Gi,1Gi,3600\n" * 48)
    result = CliRunner().invoke(main, ["--nodes", "2x16Gi", "--json", str(tmp_path / "a.csv")])
    rows = {row.pop("policy"): row for row in json.loads(result.stdout)}
    assert rows["as written"] == {"hours": 12, "waste": 48 * 7, "kills": 0}
    assert (rows["shrink: Requests"]["hours"], rows["shrink: Requests"]["kills"]) == (3, 0)


def test_the_command_names_a_file_that_it_cannot_read(tmp_path):
    result = CliRunner().invoke(main, [str(tmp_path / "absent")])
    assert result.exit_code == 1
    assert "absent: No such file" in result.stderr
