"""Recording in a profile, and reading one back."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memoryaware.api.base import Json
from memoryaware.api.profile import (
    MAX_CONTAINERS,
    MAX_CURSORS,
    MAX_DEATHS,
    MAX_RUNS,
    History,
    Observation,
    ProfileStatus,
)
from memoryaware.api.size import Size
from memoryaware.api.spec import Shrink
from memoryaware.memory import first_size, profiles, recall_profile
from memoryaware.memory.profiles import DamagedProfile, Update, cursor_of, read_profile
from unit.memory.workloads import LONG_STORIES, OBSERVATIONS, death, history_after, size, sizing, success, work

EMPTY = ProfileStatus()
WRITTEN = work(4096)


def record(profile, source, first, observations, written):
    return profiles.record(profile, source, Update(first, observations, written or WRITTEN, sizing()))


def history_of(profile, container):
    return profile.histories.get(container, History())


def named(container: str, observation: Observation) -> Observation:
    return observation.model_copy(update={"container": container})


def with_history(**history: object) -> Json:
    return {"containers": [{"name": "main", "history": history}]}


def test_the_columns_show_the_size_and_the_runs() -> None:
    profile = record(EMPTY, "a", 0, [death(4096), success(5120)], WRITTEN)
    assert (profile.recommended, profile.runs, cursor_of(profile, "a")) == ("5Gi", 1, 2)


def test_several_containers_are_named_largest_first() -> None:
    deaths = [named(name, death(1024 << power)) for power, name in enumerate("abcd")]
    written = Size(tuple(size(1024).containers[0]._replace(name=name) for name in "abcd"))
    assert (
        record(EMPTY, "a", 0, deaths, WRITTEN._replace(written=written, parts=frozenset("abcd"))).recommended
        == "d=16Gi,c=8Gi,b=4Gi,..."
    )


def test_a_container_without_a_limit_teaches_nothing() -> None:
    assert record(EMPTY, "a", 0, [success(0)], {}).runs == 0


def test_a_repeat_needs_no_write() -> None:
    profile = record(EMPTY, "a", 0, [success(1024)], WRITTEN)
    assert record(profile, "a", 0, [success(1024)], WRITTEN) is profile


def test_a_profile_that_was_reset_takes_up_a_running_job() -> None:
    profile = record(EMPTY, "a", 500, [success(1024)], WRITTEN)
    assert (profile.runs, cursor_of(profile, "a")) == (1, 501)


def test_the_same_index_in_two_jobs_is_two_tasks() -> None:
    profile = record(record(EMPTY, "a", 0, [death(1024)], WRITTEN), "b", 0, [success(2048)], WRITTEN)
    assert not history_of(profile, "main").deaths[0].recovered


@settings(max_examples=50)
@given(st.dictionaries(st.sampled_from("abc"), st.lists(OBSERVATIONS, max_size=8), min_size=1), st.data())
def test_concurrent_jobs_and_repeats_count_each_attempt_once(
    jobs: dict[str, list[Observation]], data: st.DataObject
) -> None:
    """A job sends any stretch that starts at or before its cursor, as after a restart or a lost answer."""
    profile = once = EMPTY
    sent = dict.fromkeys(jobs, 0)
    turns = data.draw(st.lists(st.sampled_from(sorted(jobs)), max_size=10))
    for turn, uid in enumerate([*turns, *jobs]):
        first = data.draw(st.integers(0, sent[uid]))
        end = data.draw(st.integers(first, len(jobs[uid]))) if turn < len(turns) else len(jobs[uid])
        profile = read_profile(record(profile, uid, first, jobs[uid][first:end], WRITTEN).to_json())
        for sequence in range(sent[uid], end):
            once = record(once, uid, sequence, [jobs[uid][sequence]], WRITTEN)
        sent[uid] = max(sent[uid], end)
    for name in ("main", "sidecar"):
        assert history_of(profile, name) == history_of(once, name)
        ended = [
            each
            for story in jobs.values()
            for each in story
            if each.container == name and (each.limit or each.request is not None)
        ]
        assert history_of(profile, name).runs == sum(not (each.killed or each.evicted) for each in ended)
    assert {uid: cursor_of(profile, uid) for uid in jobs} == {uid: len(story) for uid, story in jobs.items()}


def test_a_history_keeps_the_latest() -> None:
    history = history_after([success(n) for n in range(1, 201)] + [death(1000, n) for n in range(200)])
    assert history.runs == 200
    assert [run.limit_mi for run in history.recent_runs] == list(range(201 - MAX_RUNS, 201))
    assert [each.index for each in history.deaths] == list(range(200 - MAX_DEATHS, 200))


def test_a_full_profile_stays_small_and_drops_the_oldest() -> None:
    story = [success(65536, 60000)] * (MAX_RUNS + 1) + [death(65536, n) for n in range(MAX_DEATHS + 1)]
    profile = EMPTY
    for job in range(MAX_CURSORS + 1):
        observations = [named(f"c{job}", each) for each in (story if job > MAX_CURSORS - MAX_CONTAINERS else story[:1])]
        profile = record(profile, f"{job:036}", 0, observations, {})
    assert (len(profile.containers), len(profile.cursors)) == (MAX_CONTAINERS, MAX_CURSORS)
    assert (profile.containers[-1].name, profile.cursors[0].job_uid) == (f"c{MAX_CURSORS}", f"{1:036}")
    assert len(json.dumps(profile.to_json())) < 256 * 1024


@given(LONG_STORIES)
def test_what_is_written_reads_back(story: list[Observation]) -> None:
    profile = record(EMPTY, "a", 0, story, WRITTEN)
    assert read_profile(profile.to_json()).model_copy(update={"tasks": None, "task_details": None}) == profile


@pytest.mark.parametrize("status", [None, {}, {"somethingElse": 1}])
def test_a_new_profile_is_empty(status: object) -> None:
    assert read_profile(status) == EMPTY


@pytest.mark.parametrize(
    ("status", "message"),
    [
        ([], "not an object"),
        ({"formatVersion": 2}, "upgrade the operator"),
        ({"runs": -1}, "status.runs: "),
        ({"containers": "many"}, "status.containers: "),
        ({"containers": [{"name": "a"}] * 2}, "names a container twice"),
        ({"cursors": [{"jobUid": "a", "nextSequence": 1}] * 2}, "names a job twice"),
        (with_history(recentRuns=[{"limitMi": 1, "seconds": 1}]), "more runs than it counts"),
        (with_history(deaths=[{"index": 0, "limitMi": 1, "afterRuns": 3}]), "more runs than it counts"),
        (with_history(runs=1, recentRuns=[{"limitMi": 1, "peakMi": 2, "seconds": 1}]), "a peak above its limit"),
        (with_history(runs=1, recentRuns=[{"limitMi": 0, "seconds": 1}]), "[0].history.recentRuns[0].limitMi: "),
    ],
)
def test_damage_is_named(status: object, message: str) -> None:
    with pytest.raises(DamagedProfile) as caught:
        read_profile(status)
    assert message in str(caught.value)


def fields_of(value: object) -> list[tuple[Json, str]]:
    if isinstance(value, dict):
        return [(value, key) for key in value] + fields_of(list(value.values()))
    return [field for each in value for field in fields_of(each)] if isinstance(value, list) else []


@pytest.mark.parametrize("peak", [None, 1500])
@pytest.mark.parametrize("junk", [None, -1, 0, 1, MAX_RUNS, 1 << 30, 1 << 53, 1 << 70, 1.5, True, "", "x", [], {}])
def test_any_edited_field_is_refused_or_harmless(junk: object, peak: int | None) -> None:
    story = [death(1024), success(2048, peak), death(2048, 1), named("sidecar", success(128))]
    status = record(EMPTY, "a", 0, story, WRITTEN).to_json()
    for holder, key in fields_of(status):
        original, holder[key] = holder[key], junk
        try:
            profile = read_profile(status)
        except DamagedProfile:
            continue
        finally:
            holder[key] = original
        for task in (work(1024), work(8192, has_siblings=True)):
            assert first_size(task, recall_profile(task, profile), sizing(Shrink.REQUESTS_AND_LIMITS)).size.total_limit
        for observations in (story, story[1:2]):
            record(profile, "b", 0, observations, WRITTEN)
