"""Learning within a job."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unit.memory.workloads import LONG_STORIES, Siblings, death, simulate, start, success, tasks

WITH_AND_WITHOUT_PEAKS = pytest.mark.parametrize("peaks", [False, True], ids=["no peaks", "peaks"])
THREE = [death(1024, index) for index in (1, 2, 3)]
RESCUED = [*THREE, success(2048, index=1)]


@pytest.mark.parametrize(
    ("story", "limit"),
    [
        pytest.param([], 1024, id="nothing has ended"),
        pytest.param([success(1024, 10)] * 30, 1024, id="small peaks do not shrink"),
        pytest.param([death(1024), death(2048), death(4096), success(8192)], 1024, id="one task, three deaths"),
        pytest.param(RESCUED[1:], 1024, id="two tasks"),
        pytest.param(THREE, 1024, id="only a size that worked is given to others"),
        pytest.param(RESCUED, 2048, id="three tasks"),
        pytest.param([success(1024)] * 9 + RESCUED, 1024, id="one in four"),
        pytest.param([success(1024)] * 8 + RESCUED, 2048, id="three in eleven"),
        pytest.param([*RESCUED, death(2048, 2), success(4096, index=2)], 2048, id="one needed still more"),
    ],
)
def test_the_next_task_of_a_job_written_at_1gi(story, limit):
    assert start(story, limit=1024) == (limit, limit)


@WITH_AND_WITHOUT_PEAKS
def test_200_tasks_that_need_four_times_the_size_lose_about_20_attempts(peaks: bool) -> None:
    job = Siblings(peaks)
    assert simulate(tasks([4000] * 200, 1024), job, in_flight=10).kills == 20
    assert set(job.first_sizes[10:]) == {4096}


@WITH_AND_WITHOUT_PEAKS
@settings(max_examples=10)
@given(seconds=st.lists(st.integers(30, 90), min_size=7, max_size=13))
def test_uneven_runtimes_lose_few_more(peaks: bool, seconds: list[int]) -> None:
    work = [task._replace(seconds=seconds[n % len(seconds)]) for n, task in enumerate(tasks([4000] * 200, 1024))]
    assert simulate(work, Siblings(peaks), in_flight=10).kills <= 26


@WITH_AND_WITHOUT_PEAKS
@pytest.mark.parametrize(("usual", "enough"), [(900, 1024), (1900, 2048)])
@pytest.mark.parametrize("position", [0, 9, 50])
def test_one_outlier_does_not_inflate_the_rest(position: int, usual: int, enough: int, peaks: bool) -> None:
    needs = [usual] * 120
    needs[position] = 30_000
    job = Siblings(peaks)
    simulate(tasks(needs, 1024), job, in_flight=10)
    assert max(job.first_sizes) == enough


@WITH_AND_WITHOUT_PEAKS
def test_large_tasks_at_the_start_do_not_size_the_whole_job(peaks: bool) -> None:
    job = Siblings(peaks)
    simulate(tasks([4000] * 4 + [500] * 240, 1024), job, in_flight=4)
    assert max(job.first_sizes) > 1024
    assert set(job.first_sizes[-90:]) == {1024}


@pytest.mark.parametrize("in_flight", [10, 300])
def test_tries_of_the_written_size_cost_few_retries_however_many_tasks_run_at_once(in_flight):
    job = Siblings()
    kills = simulate(tasks([2000] * 3000, 1024), job, in_flight=in_flight).kills
    assert in_flight <= kills <= in_flight + 3000 / 32


@given(LONG_STORIES)
def test_nothing_goes_below_the_written_size(story):
    request, limit = start(story, limit=1024)
    assert 1024 <= request <= limit
