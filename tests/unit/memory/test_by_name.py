"""What a profile remembers of each name."""

import json

import pytest

from memoryaware.api.profile import MAX_NAMES, Observation, ProfileStatus
from memoryaware.api.quantity import MI
from memoryaware.api.spec import Shrink
from memoryaware.memory import first_size, recall_profile
from memoryaware.memory.by_name import Need, need_of, remember
from memoryaware.memory.profiles import Update, read_profile, record
from unit.memory.workloads import sizing, work

EMPTY = ProfileStatus()


def seen(limit, peak=0, container="main", **more):
    return Observation(index=0, container=container, limit=limit * MI, peak=peak * MI or None, mapped=0, **more)


@pytest.mark.parametrize(
    ("attempts", "start"),
    [
        ([seen(512)], 512),
        ([seen(800)], 512),
        ([seen(800, has_own_memory=True)], 800),
        ([seen(512, killed=True), seen(800)], 800),
        ([seen(512, killed=True), *[seen(800)] * 32], 800),
        ([seen(512, killed=True), *[seen(800)] * 33], 512),
        ([seen(512, killed=True), *[seen(800)] * 33, seen(512, killed=True), *[seen(800)] * 64], 800),
        ([seen(512, killed=True), *[seen(800)] * 33, seen(512)], 512),
        ([seen(512, killed=True)], 1024),
        ([seen(512, killed=True, work="0000000a")], 512),
        ([seen(512, killed=True), seen(800), seen(600, has_own_memory=True)], 600),
        ([seen(512, 99)], 328),
        pytest.param([seen(512, killed=True), seen(800, 100)], 800, id="a peak below the kill has missed a spike"),
    ],
)
def test_the_next_start_of_a_task_written_at_512mi(attempts, start):
    task = work(512, has_siblings=True, name="a")
    past = recall_profile(task, remember(EMPTY, [("a", each) for each in attempts], "main"))
    assert first_size(task, past, sizing(Shrink.REQUESTS_AND_LIMITS)).size.total_limit == start * MI


def test_another_container_is_kept_only_once_it_has_run_short():
    profile = remember(
        EMPTY, [("a", seen(64, container="side")), ("b", seen(64, container="side", killed=True))], "main"
    )
    assert [need_of(profile, *each) for each in (("a", "side"), ("b", "side"), ("b", "main"))] == [None, Need(64), None]


def test_the_oldest_names_go_and_the_profile_stays_within_its_schema():
    attempts = [(str(number), seen(1 + number * 7919 % 100_003, 1 + number % 977)) for number in range(MAX_NAMES + 1)]
    stored = remember(remember(EMPTY, attempts[:2], "main"), [attempts[0], *attempts[2:]], "main").to_json()
    assert [bool(need_of(read_profile(stored), name, "main")) for name in ("0", "1", str(MAX_NAMES))] == [
        True,
        False,
        True,
    ]
    assert len(json.dumps(stored)) < 400 * 1024


def test_an_attempt_is_recorded_once_and_jobs_without_names_erase_nothing():
    def update(*attempts, names=()):
        return Update(0, attempts, work(400), sizing(), names, "main")

    profile = record(EMPTY, "job", update(seen(400, killed=True), names="a"))
    profile = record(profile, "job", update(seen(400, killed=True), seen(800), names="ab"))
    profile = record(profile, "other", update(seen(50)))
    assert [need_of(profile, name, "main") for name in "ab"] == [Need(400), Need(0, 800)]
    assert "tasks" not in record(EMPTY, "other", update(seen(50))).to_json()


@pytest.mark.parametrize("text", ["v1:", "v1:AAAA", "v9:é"])
def test_damaged_text_is_forgotten(text):
    damaged = ProfileStatus(tasks=text, task_details=text)
    assert need_of(damaged, "a", "main") is None
    assert need_of(remember(damaged, [("a", seen(9))], "main"), "a", "main") == Need(0, 9)
