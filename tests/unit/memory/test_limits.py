"""The limit that a workload of one task starts with, and that of its retry. It is written at 1Gi."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memoryaware.api.profile import MAX_MI
from memoryaware.api.quantity import MI
from memoryaware.api.spec import Shrink
from memoryaware.memory import Step, TaskMemory, after_failure, first_size
from memoryaware.memory.growth import on_grid
from memoryaware.memory.sentences import describe_basis
from unit.memory.workloads import KILL, LONG_STORIES, SIZES, death, lessons, size, sizing, success, work

NONE, REQUESTS, BOTH = Shrink
RESCUE = [death(1024), death(2048), success(4096)]


@pytest.mark.parametrize(
    ("story", "settings", "limit", "basis"),
    [
        ([], {}, 1024, ""),
        pytest.param([success(1024)] * 99, {"shrink": BOTH}, 1024, "", id="nothing is lowered without peaks"),
        ([death(1024)], {}, 2048, "an earlier run that ran out at 1Gi"),
        ([death(1024)], {"factor": 4}, 4096, "an earlier run that ran out at 1Gi"),
        ([death(1024, needed=5000 * MI)], {}, 5000, "an earlier run that ran out at 1Gi"),
        ([death(1024, guesses=1)], {}, 2048, "an earlier run that ran out at 1Gi; memory is only suspected"),
        (RESCUE, {}, 4096, "an earlier run, where 4Gi was enough and 2Gi was not"),
        pytest.param([*RESCUE, *[success(4096)] * 31], {}, 4096, "an earlier run", id="the 32nd run"),
        pytest.param([*RESCUE, *[success(4096)] * 32], {}, 1024, "", id="then the written size is tried"),
        pytest.param([*RESCUE, *[success(4096)] * 99], {"retry_follows": False}, 4096, "an", id="only with a retry"),
        pytest.param([death(1024), *[success(2048, 1700)] * 40], {}, 2048, "an", id="nor against the peaks"),
        ([death(1024), success(8192, 1600)], {}, 2176, "1 run, the largest peak 1601Mi"),
        pytest.param([death(1024), success(8192, 100)], {}, 8192, "an", id="peaks that miss a spike are ignored"),
        pytest.param(
            [death(1024), success(2048, 1500), *[success(2048, 500)] * 64],
            {"retry_follows": False},
            1024,
            "",
            id="peaks bring it down with no try",
        ),
        pytest.param([success(1024, 99)] * 7, {"shrink": BOTH}, 1024, "", id="seven peaks are too few"),
        ([success(1024, 99)] * 8, {"shrink": BOTH}, 328, "8 runs, the largest peak 100Mi"),
        pytest.param([success(1024, 99, mapped=300 * MI)] * 8, {"shrink": BOTH}, 928, "8", id="mapped files count"),
        pytest.param([success(1024, 99, mapped=None)] * 64, {"shrink": BOTH}, 1024, "", id="and must be known"),
        pytest.param([*[success(1024, 99)] * 8, death(328)], {"shrink": BOTH}, 784, "8", id="a kill counts as a peak"),
        pytest.param([success(1024, 99)] * 64, {"shrink": REQUESTS}, 1024, "64 runs, the typical", id="Requests"),
    ],
)
def test_the_first_limit(story, settings, limit, basis):
    learned = first_size(work(1024), lessons(story, work(1024)), sizing(**settings))
    said = describe_basis(learned.basis) if learned.basis else ""
    assert learned.size.total_limit == limit * MI
    assert said.startswith(basis) and bool(said) == bool(basis)


@pytest.mark.parametrize(
    ("story", "killed", "limit"),
    [
        pytest.param([], 1024, 2048, id="the factor"),
        pytest.param([], 300, 1024, id="a lowered limit goes back to the written one"),
        pytest.param(RESCUE, 1024, 4096, id="a failed try goes straight to what worked"),
        pytest.param(RESCUE, 4096, 8192, id="and on from there"),
        pytest.param([success(8192)], 1024, 2048, id="a size that no kill led to is not jumped to"),
    ],
)
def test_the_retry(story, killed, limit):
    growth = after_failure(TaskMemory(work(1024), size(killed)), KILL, lessons(story, work(1024)), sizing())
    assert (growth.step, growth.fitted.size) == (Step.GROWN, size(limit))


@given(LONG_STORIES, SIZES, st.sampled_from(Shrink), st.booleans())
def test_any_history_gives_a_retry_more(story, killed, shrink, has_siblings):
    task = TaskMemory(work(1024, has_siblings=has_siblings), size(-(-killed // MI)))
    assert after_failure(task, KILL, lessons(story, task.work), sizing(shrink)).fitted.size.total_limit > killed


@given(st.integers(1, MAX_MI))
def test_the_grid_rounds_up_by_a_32nd_at_most(amount):
    assert amount <= on_grid(amount) <= amount + amount // 32
    assert on_grid(on_grid(amount)) == on_grid(amount)
