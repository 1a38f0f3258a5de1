"""Learning from the sizes of tasks' inputs. Memory is in Mi and inputs in Gi."""

import math
import random

import pytest

from memoryaware.api.quantity import GI, MI
from memoryaware.api.spec import Shrink
from memoryaware.memory.fitting import Amounts
from memoryaware.replay.policies import Profiles
from memoryaware.replay.traces import Task
from unit.memory import workloads
from unit.memory.workloads import Siblings, death, eviction, simulate, success

NONE, REQUESTS, BOTH = Shrink


def measured(peak_of, inputs=(3, 9, 1, 6, 10, 2, 8, 4, 7, 5) * 2):
    return [success(65536, round(peak_of(each)), input_size=each * GI) for each in inputs]


def start(story, gibibytes, shrink=BOTH, written=8192):
    hint = None if gibibytes is None else int(gibibytes * GI)
    return Amounts(*workloads.start(story, shrink, limit=written, input_size=hint))


LINEAR = measured(lambda size: 500 + 300 * size)


@pytest.mark.parametrize("size", [1, 2.5, 10, 40, 400])
def test_a_task_starts_with_a_margin_above_what_its_input_needs_even_beyond_all_that_were_seen(size):
    need = 500 + 300 * size
    assert need < start(LINEAR, size).limit <= 1.04 * (2 if need < 8192 else 1.25) * need + 140
    request, limit = start(LINEAR, size, REQUESTS)
    assert need <= request <= max(1024, 1.04 * need + 40) and limit >= max(need, 8192)


def test_with_shrink_none_only_the_large_input_is_raised():
    assert start(LINEAR, 5, NONE) == (8192, 8192)
    assert start(LINEAR, 40, NONE).limit > 12_500


def test_an_input_smaller_than_any_seen_starts_as_the_smallest_did():
    assert start(LINEAR, 0) == start(LINEAR, 1)


def test_memory_that_levels_off_is_not_carried_on_in_a_straight_line():
    assert 7908 < start(measured(lambda size: 1000 + 1000 * math.log(size)), 1000).limit <= 8192


def test_a_steep_line_through_inputs_that_are_nearly_equal_grows_at_most_in_proportion():
    story = [success(8192, 1000 + 100 * each, input_size=GI + each) for each in (0, 1, 2)]
    assert 2400 < start(story, 2, REQUESTS).request < 2700


@pytest.mark.parametrize("shrink", Shrink)
@pytest.mark.parametrize(
    "story",
    [
        pytest.param(measured(lambda size: 2000), id="the same peak for all"),
        pytest.param(measured(lambda size: 2000 + 900 * (size % 2)), id="peaks that follow something else"),
        pytest.param(measured(lambda size: 5000 - 300 * size), id="larger inputs need less"),
        pytest.param([success(8192, peak, input_size=GI) for peak in (900, 1000, 2000)], id="the same input for all"),
        pytest.param(measured(lambda size: 300 * size, (1, 9)), id="two runs"),
        pytest.param([success(8192, 1000)] * 9, id="past tasks had no input size"),
        pytest.param([success(4096, input_size=each * GI) for each in (1, 5, 9)], id="no peaks and no deaths"),
        pytest.param(
            [success(8192, input_size=9 * GI), death(8192, 1, input_size=GI), death(8192, 2, input_size=5 * GI)],
            id="no peaks, and the small ones died",
        ),
    ],
)
def test_a_hint_that_explains_nothing_is_ignored(story, shrink):
    sizes = {start(story, size, shrink) for size in (None, 0, 5, 500)}
    assert len(sizes) == 1


def test_random_hints_cost_next_to_nothing():
    dice = random.Random(1)
    plain = [Task(f"p{n % 10}", 16 * GI, dice.randrange(GI, 2 * GI), 600) for n in range(600)]
    hinted = [task._replace(input_size=dice.randrange(GI, 100 * GI)) for task in plain]
    without, with_hints = (simulate(tasks, Profiles(BOTH)) for tasks in (plain, hinted))
    assert with_hints.waste <= 1.02 * without.waste and with_hints.kills <= without.kills + 1


def test_a_large_tasks_eviction_does_not_give_small_ones_its_request():
    story = [*LINEAR, eviction(3584, 3600, input_size=10 * GI)]
    assert start(story, 1, REQUESTS).request < 2000 < 4500 <= start(story, 10, REQUESTS).request


def test_without_peaks_deaths_raise_only_tasks_with_inputs_as_large():
    story = [success(1024, input_size=GI)] * 20 + [death(1024, index, input_size=10 * GI) for index in (1, 2, 3)]
    story.append(success(2048, index=1, input_size=10 * GI))
    assert [start(story, size, NONE, written=1024).limit for size in (1, 9, 10, 30)] == [1024, 2048, 2048, 2048]


@pytest.mark.parametrize("peaks", [False, True], ids=["no peaks", "peaks"])
def test_within_a_job_three_large_samples_do_not_inflate_the_small_ones(peaks):
    inputs = [30, 30, 30, *[1, 2] * 7, 30]
    job = Siblings(peaks)
    result = simulate([Task("a", GI, size * 100 * MI, 60, size * GI) for size in inputs], job, in_flight=3)
    assert set(job.first_sizes[3:-1]) == {1024}
    assert job.first_sizes[-1] >= 3000 and result.kills == 6
