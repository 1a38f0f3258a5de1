"""The request and limit at which a task starts, under each `shrink`. Sizes are in Mi."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memoryaware.api.profile import ProfileStatus
from memoryaware.api.quantity import GI, MI, TI
from memoryaware.api.size import POD_LEVEL, ContainerSize, Role, Size
from memoryaware.api.spec import Memory, Shrink
from memoryaware.memory import TaskMemory, Work, after_failure, first_size, recall
from memoryaware.memory.ceilings import NamespaceRules, cap_of
from memoryaware.memory.fitting import Amounts, fit
from memoryaware.memory.growth import grow_limits
from memoryaware.memory.profiles import Update, record
from unit.memory.workloads import (
    KILL,
    LONG_STORIES,
    death,
    eviction,
    history_after,
    lessons,
    size,
    sizing,
    start,
    success,
    work,
)

NONE, REQUESTS, BOTH = Shrink
MEASURED = [success(8192, 992)] * 20
UNMEASURED = [success(8192)] * 20


@pytest.mark.parametrize(
    ("story", "shrink", "expected"),
    [
        pytest.param([], REQUESTS, (8192, 8192), id="no history"),
        pytest.param(MEASURED, NONE, (8192, 8192), id="None lowers nothing"),
        pytest.param(MEASURED, REQUESTS, (1024, 8192), id="Requests leaves the limit"),
        pytest.param(MEASURED, BOTH, (2176, 2176), id="RequestsAndLimits"),
        pytest.param([success(8192, 96)] * 63, REQUESTS, (1024, 8192), id="an eighth while peaks are few"),
        pytest.param(UNMEASURED, REQUESTS, (8192, 8192), id="no peaks"),
        pytest.param([*MEASURED, *[success(8192, 96)] * 50], REQUESTS, (128, 8192), id="the workload shrank"),
        pytest.param([success(8192, 992)] * 7 + [success(8192, 1200)], REQUESTS, (1024, 8192), id="a rare larger peak"),
        pytest.param([success(8192, 8190)] * 9, REQUESTS, (8192, 8192), id="a size that was right stays"),
        pytest.param([success(32768)] * 3, NONE, (8192, 8192), id="a larger size that worked is no reason to raise"),
        pytest.param([*MEASURED, death(8192), success(16384, 9000)], REQUESTS, (1024, 8192), id="nor is an outlier"),
        pytest.param([*MEASURED, eviction(1024, 4096)], REQUESTS, (5120, 8192), id="above an evicted task's use"),
        pytest.param([*MEASURED, eviction(1024, 0)], REQUESTS, (2048, 8192), id="twice its request, with no figure"),
        pytest.param([*MEASURED, eviction(1024, 8000)], REQUESTS, (8192, 8192), id="never past the limit"),
        pytest.param([eviction(1024, 4096), *MEASURED * 4], REQUESTS, (1024, 8192), id="an eviction is forgotten"),
    ],
)
def test_a_container_written_at_8gi(story, shrink, expected):
    assert start(story, shrink) == expected


def test_a_request_that_was_written_too_low_rises_to_the_typical_peak():
    assert start(MEASURED, REQUESTS, request=100) == (1024, 8192)


def test_one_task_is_believed_after_eight_peaks():
    requests = [start([success(8192, 96)] * runs, REQUESTS, has_siblings=False)[0] for runs in (7, 8)]
    assert requests == [1024, 128]


def test_one_evicted_sibling_raises_no_request_above_the_written_one():
    requests = [start([eviction(512, 2048)] * count, request=512)[0] for count in (2, 3)]
    assert requests == [512, 2560]


@pytest.mark.parametrize(
    ("shrink", "story", "request_"),
    [
        (NONE, [eviction(512, 2048, limit=0)], 2560),
        (NONE, [death(0, request=512 * MI)], 1024),
        (NONE, [success(0, 96, request=512 * MI)] * 9, 512),
        (REQUESTS, [success(0, 96, request=512 * MI)] * 9, 128),
        (REQUESTS, [success(0, 992, request=512 * MI)] * 9, 1024),
    ],
)
def test_a_container_with_no_limit_gets_none(shrink, story, request_):
    assert start(story, shrink, request=512, limit=0, has_siblings=False) == (request_, 0)


def test_a_success_with_no_limit_and_no_peak_does_not_show_that_the_request_was_enough():
    assert start([success(0, request=MI)] * 9, BOTH) == (8192, 8192)


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        (NamespaceRules(minimum=2 * GI), (2048, 8192)),
        (NamespaceRules(max_ratio=Fraction(3)), (2731, 8192)),
        (NamespaceRules(max_ratio=Fraction(1)), (8192, 8192)),
        pytest.param(NamespaceRules(minimum=12 * GI), (8192, 8192), id="a minimum for the whole pod"),
    ],
)
def test_a_limit_range_bounds_the_request(rules, expected):
    assert start(MEASURED, REQUESTS, rules=rules) == expected


def test_a_pod_level_request_comes_down_with_its_containers():
    written = Size((ContainerSize("main", Role.MAIN, 8 * GI, 8 * GI),), pod_request=8 * GI, pod_limit=8 * GI)
    task = Work(written, frozenset(["main", POD_LEVEL]), frozenset(["main"]))
    past = recall(task, dict.fromkeys(task.parts, history_after(MEASURED)))
    learned = first_size(task, past, sizing(REQUESTS))
    assert (learned.size.total_request, learned.size.total_limit) == (GI, 8 * GI)


@pytest.mark.parametrize(("written", "request_"), [(8192, 8192), (1024, 2048)])
def test_a_retry_whose_request_we_lowered_requests_what_it_is_known_to_use(written, request_):
    task = TaskMemory(work(8192, written), size(8192, 1024))
    assert after_failure(task, KILL, {}, sizing(REQUESTS)).fitted.size == size(16384, request_)


def test_a_profile_shows_the_request():
    update = Update(0, MEASURED, work(8192), sizing(REQUESTS))
    assert record(ProfileStatus(), "job", update).recommended == "1Gi request, 8Gi limit"


AMOUNTS = st.tuples(st.integers(4 * MI, TI), st.integers(4 * MI, TI)).map(lambda pair: Amounts(*sorted(pair)))


@given(LONG_STORIES, AMOUNTS, st.sampled_from(Shrink), st.booleans(), st.none() | st.integers(0, 1 << 50), st.data())
def test_any_history_gives_a_size_that_shrink_and_the_limit_range_allow(
    story, written, shrink, has_siblings, hint, data
):
    rules = NamespaceRules(
        minimum=data.draw(st.integers(0, written.request)),
        max_ratio=Fraction(written.limit, written.request) + data.draw(st.integers(0, 4)),
    )
    task = work(1, has_siblings=has_siblings, input_size=hint)._replace(
        written=Size((ContainerSize("main", Role.MAIN, *written),))
    )
    whole, basis, _ = first_size(task, lessons(story, task), sizing(shrink, rules))
    (learned,) = whole.containers
    assert max(rules.minimum, learned.limit / rules.max_ratio) <= learned.request <= learned.limit
    assert bool(basis) == (whole != task.written)
    assert shrink is BOTH or learned.limit >= written.limit
    assert shrink is not NONE or learned.request >= written.request


@given(AMOUNTS, st.sampled_from([1.1, 2, 10]), st.integers(0, TI))
def test_growth_keeps_the_qos_class_since_a_resize_that_changes_it_is_refused(amounts, factor, spare):
    before = Size((ContainerSize("main", Role.MAIN, *amounts),))
    wanted = grow_limits(before, {"main": 0}, Memory(max=TI, factor=factor))
    (grown,) = fit(before, wanted, (cap_of(amounts.limit + spare, None),)).size.containers
    assert (grown.request == grown.limit) == (amounts.request == amounts.limit)


def test_a_request_that_is_no_whole_number_of_mi_is_not_rounded_up():
    written = Size((ContainerSize("main", Role.MAIN, 500_000_000, GI),))
    task = work(0)._replace(written=written)
    assert first_size(task, lessons([success(1024, 470)], task), sizing(Shrink.REQUESTS))[:2] == (written, None)
