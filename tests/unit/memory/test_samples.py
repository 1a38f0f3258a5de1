"""A sampled peak may set a request. It never lowers a limit, ends a raise or hides a kill."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memoryaware.api.profile import ProfileStatus
from memoryaware.api.quantity import MI
from memoryaware.api.spec import Shrink
from memoryaware.diagnosis.decide import COMPLETED
from memoryaware.memory import Measured, Sampled, TaskMemory, measured, observe
from memoryaware.memory.by_name import need_of, remember
from memoryaware.views.pod import Pod
from report.objects import pod
from unit.memory.workloads import death, size, start, success, work


def sampled(limit, peak, index=0, **more):
    return success(limit, peak, index, mapped=None, **more)


def test_samples_set_a_request_and_leave_the_limit():
    story = [sampled(8192, 2000, index) for index in range(64)]
    assert start(story, Shrink.REQUESTS) == (2048, 8192)
    assert start(story, Shrink.REQUESTS_AND_LIMITS) == (8192, 8192)


@given(
    st.lists(st.tuples(st.integers(1, 9), st.booleans()), max_size=40),
    st.integers(1, 100),
    st.sampled_from(list(Shrink)),
    st.booleans(),
    st.none() | st.integers(1, 9),
)
def test_a_limit_is_never_lower_with_samples_than_with_no_peaks(tasks, scale, shrink, has_siblings, input_size):
    def limit(with_samples):
        story = []
        for index, (its_input, ran_out) in enumerate(tasks):
            story += [death(1024, index, input_size=its_input)] * ran_out
            peak = 1100 + its_input if ran_out else scale * its_input
            story.append(sampled(2048 if ran_out else 1024, peak * with_samples, index, input_size=its_input))
        return start(story, shrink, limit=1024, has_siblings=has_siblings, input_size=input_size)[1]

    assert limit(True) >= limit(False)


def test_samples_that_follow_the_input_do_not_end_a_raise():
    deaths = [death(1024, 100 + index, input_size=5) for index in range(8)]
    runs = [sampled(2048, 100 * (1 + index % 7), index, input_size=1 + index % 7) for index in range(20)]
    assert start([*deaths, *runs], limit=1024, input_size=5) == (2048, 2048)


def test_samples_that_missed_what_killed_a_task_lower_no_request():
    assert start([death(1024), sampled(2048, 100)], Shrink.REQUESTS, limit=1024, has_siblings=False) == (2048, 2048)


def test_a_sample_does_not_show_that_a_grown_pod_would_have_fitted():
    figures = Measured(60, {"main": 100 * MI}, {}, size(1024), "metrics")
    seen = observe(TaskMemory(work(1024), size(2048)), COMPLETED, figures)
    assert [(each.limit // MI, each.killed) for each in seen] == [(1024, True), (2048, False)]


def test_a_sample_does_not_overrule_the_size_that_was_written_for_one_task():
    profile = remember(ProfileStatus(), [("liver", sampled(4096, 100, has_own_memory=True))], "main")
    assert need_of(profile, "liver", "main").too_small == 4095


@pytest.mark.parametrize(("seen_for", "peaks"), [(None, {}), (15, {}), (285, {}), (300, {"main": MI})])
def test_a_task_that_went_unseen_for_most_of_its_run_has_no_peak(seen_for, peaks):
    ended = Pod(pod("j", seconds=600))
    assert measured(ended, 600, seen_for and Sampled({"main": MI}, seen_for)).peaks == peaks


def test_the_agents_peak_goes_before_a_sample():
    assert measured(Pod(pod("j", peak_mi=700)), 60, Sampled({"main": MI}, 3600)).peaks == {"main": 700 * MI}
