"""The sizes that a profile gives."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from learning.workloads import LONG_STORIES, SIZES, death, history_after, success
from memoryaware.api.profile import MAX_MI, History, Observation
from memoryaware.api.quantity import GI, MI
from memoryaware.sizing.advice import on_grid
from memoryaware.sizing.learning import advise_profile, advise_retry, observe

WITH_AND_WITHOUT_PEAKS = pytest.mark.parametrize("peaks", [False, True], ids=["no peaks", "peaks"])


class NightlyJob:
    """One task a run, written at 8Gi."""

    def __init__(self, peaks: bool) -> None:
        self.peaks = peaks
        self.history = History()

    def size(self) -> int:
        advice = advise_profile(self.history, 8 * GI)
        return advice.limit // MI if advice else 8192

    def run(self, need: int, times: int = 1) -> int:
        """Returns how many attempts died."""
        deaths = 0
        for _ in range(times):
            uid, size = f"job-{self.history.runs}", self.size()
            while size < need:
                deaths += 1
                self.history = observe(self.history, death(size), uid)
                size = advise_retry(self.history, 8 * GI, size * MI, 2 * size * MI) // MI
            self.history = observe(self.history, success(size, need if self.peaks else None), uid)
        return deaths


def test_an_empty_history_gives_no_advice() -> None:
    assert advise_profile(History(), GI) is None


@pytest.mark.parametrize(
    ("story", "size", "basis"),
    [
        ([death(8192)], 16384, "a task that ran out at 8Gi"),
        ([success(8192)], 4096, "1 run, 8Gi was enough; trying less"),
        ([death(2048), success(4096)], 2944, "1 run, 4Gi was enough and 2Gi was not; trying less"),
        ([death(4096), success(5120)], 5120, "1 run, 5Gi was enough and 4Gi was not"),
        ([success(4096, seconds=5)], 4096, "1 run, 4Gi was enough"),
        ([success(128)], 128, "1 run, 128Mi was enough"),
        ([success(8192, 1024)], 4096, "1 run, the largest peak 1Gi"),
        ([success(8192, 1024)] * 2, 2048, "2 runs, the largest peak 1Gi"),
        ([success(8192, 1024)] * 20, 1184, "20 runs, the largest peak 1Gi"),
        ([success(8192, 8192)] * 3, 8192, "3 runs, the largest peak 8Gi"),
        (
            [success(8192, 1024)] * 30 + [success(8192, 8000)],
            1184,
            "31 runs, the largest peak 1Gi but for 1 outlier",
        ),
        (
            [success(8192, 1024)] * 30 + [success(8192, 6144)] * 2,
            7296,
            "32 runs, the largest peak 6Gi",
        ),
        pytest.param(
            [death(4096), success(5120, 100)],
            5120,
            "1 run, 5Gi was enough and 4Gi was not",
            id="peaks that miss the spike are not believed",
        ),
    ],
)
def test_advice_for_a_job_written_at_8gi(story: list[Observation], size: int, basis: str) -> None:
    assert advise_profile(history_after(story, "job"), 8 * GI) == (size * MI, basis)


@pytest.mark.parametrize(
    ("story", "killed", "expected"),
    [
        pytest.param([], 8192, 16384, id="the job's own growth"),
        pytest.param([], 6144, 8192, id="the written size before anything larger"),
        pytest.param([success(5120)], 4096, 5120, id="back to what worked"),
        pytest.param([success(65536, 39800)] * 4, 8192, 40960, id="straight to the known peak"),
    ],
)
def test_retry_for_a_job_written_at_8gi(story: list[Observation], killed: int, expected: int) -> None:
    history = history_after([*story, death(killed)], "job")
    assert advise_retry(history, 8 * GI, killed * MI, 2 * killed * MI) == expected * MI


@WITH_AND_WITHOUT_PEAKS
@settings(max_examples=15)
@given(need=st.integers(1000, 30_000))
def test_a_steady_workload_settles_near_its_need(peaks: bool, need: int) -> None:
    job = NightlyJob(peaks)
    assert job.run(need, 20) <= 4
    assert need <= job.size() <= 1.35 * need
    assert job.run(need, 200) <= (0 if peaks else 3)


@WITH_AND_WITHOUT_PEAKS
@settings(max_examples=15)
@given(need=st.integers(1000, 8000), factor=st.integers(2, 6))
def test_a_profile_follows_a_workload_that_grows(peaks: bool, need: int, factor: int) -> None:
    job = NightlyJob(peaks)
    job.run(need, 70)
    job.run(need * factor, 8)
    assert job.run(need * factor, 20) == 0
    assert job.size() <= 1.35 * need * factor


@pytest.mark.parametrize(("peaks", "runs"), [(True, 16), (False, 140)])
@settings(max_examples=15)
@given(need=st.integers(1000, 4000), factor=st.integers(3, 8))
def test_a_profile_follows_a_workload_that_shrinks(peaks: bool, runs: int, need: int, factor: int) -> None:
    job = NightlyJob(peaks)
    job.run(need * factor, 70)
    job.run(need, runs)
    assert job.size() <= 1.5 * need


@WITH_AND_WITHOUT_PEAKS
def test_one_outlier_does_not_inflate_later_runs(peaks: bool) -> None:
    job = NightlyJob(peaks)
    job.run(3000, 30)
    before = job.size()
    job.run(50_000)
    assert job.size() <= 1.05 * before


@given(LONG_STORIES, SIZES, SIZES, SIZES)
def test_any_history_gives_usable_sizes(story: list[Observation], written: int, killed: int, grown: int) -> None:
    history = history_after(story, "job")
    if advice := advise_profile(history, written):
        assert 0 < advice.limit <= MAX_MI * MI
        assert advice.limit % MI == 0
    if killed < MAX_MI * MI:
        assert advise_retry(history, written, killed, grown) > killed


@given(st.integers(1, MAX_MI))
def test_the_grid_rounds_up_by_a_32nd_at_most(size: int) -> None:
    assert size <= on_grid(size) <= size + size // 32
    assert on_grid(on_grid(size)) == on_grid(size)
