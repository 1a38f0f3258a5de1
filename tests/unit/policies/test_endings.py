"""What a policy's observer says and learns when engines' pods end."""

import asyncio
import math
from unittest.mock import AsyncMock, Mock

import pytest

from memoryaware.api.profile import ProfileStatus
from memoryaware.controller.informers.lookups import Lookups
from memoryaware.controller.informers.related import Related
from memoryaware.controller.policies.examiner import Examiner
from memoryaware.controller.policies.observer import Observer, PodKey
from memoryaware.policies.bounds import Bounds
from memoryaware.policies.record import record_outcomes
from unit.diagnosis.pods import END, NOW, RUNNING, deleted, exited, oom
from unit.policies import shapes
from unit.policies.endings import ENDINGS, MADE_UP, ended, executor
from unit.policies.namespace import Namespace


def observed(*versions, events=()):
    """The reasons of the Events that it writes, and the outcomes that go to the profile and the metrics."""
    space, announcer, profiles = Namespace(), Mock(), Mock()
    space.now = NOW

    def clock():
        return space.now

    related = Related(clock)
    cache = Mock(related=related, subject=lambda pod: space.subject(pod.body))
    cache.profile.return_value, cache.bounds.return_value = ProfileStatus(), Bounds()
    lookups = AsyncMock(Lookups)
    lookups.pod_events.return_value, lookups.node_events.return_value = {"u1": events}, ()
    lookups.claim_events.return_value = {}
    resizer = Mock(reconcile=AsyncMock(return_value=None))
    examiner = Examiner(lookups, related, clock)
    observer = Observer(
        cache,
        Mock(),
        examiner,
        resizer,
        profiles,
        announcer,
        Mock(),
        AsyncMock(**{"reconcile.return_value": math.inf}),
        Mock(),
        clock,
    )
    for body in versions:
        observer.pod_changed(body, is_news=True)
        if "deletionTimestamp" in body["metadata"]:
            observer.pod_deleted(body)
        for _ in range(3):
            asyncio.run(observer.reconcile(PodKey("lab", "u1")))
            space.now += 31
    notes = (call.args[1] for call in (*announcer.say.mock_calls, *announcer.concluded.mock_calls))
    return [note.reason for note in notes], [call.args[1] for call in profiles.add.mock_calls]


@pytest.mark.parametrize("name", ENDINGS)
def test_a_success_is_silent_and_teaches_the_profile_and_a_failure_is_still_caught(name):
    body, events, cause, _ = ENDINGS[name]
    # A pod that stays open is counted when it is pruned.
    pruned = body | {"metadata": deleted(END + 3600) | body["metadata"]}
    reasons, (outcome,) = observed(body, *[pruned][: "stuck" in name], events=events)
    assert outcome.ended.cause == cause
    if cause == "Completed":
        profile = record_outcomes(ProfileStatus(), [outcome], NOW)
        assert (reasons, outcome.ended.false_success) == ([], False)
        assert {each.history.runs for each in profile.containers} == {1}
    else:
        assert reasons == ["FalseSuccess" if body["status"]["phase"] == "Succeeded" else cause]


def test_an_executor_that_was_withdrawn_before_it_started_is_neither_a_failure_nor_a_success():
    assert observed(executor(MADE_UP)) == ([], [])


@pytest.mark.parametrize(("state", "causes"), [(exited(42), ["Completed"]), (oom(), ["OOMKilled", "Completed"])])
def test_a_pod_whose_container_is_restarted_by_its_own_policy_is_followed_to_its_end(state, causes):
    versions = [
        ended(shapes.job, "Running", {"main": state, "uploader": RUNNING}),
        ended(shapes.job, "Succeeded", {"main": exited(0), "uploader": exited(0)}),
    ]
    for each in versions:
        each["spec"]["containers"][0]["restartPolicy"] = "OnFailure"
    assert [each.ended.cause for each in observed(*versions)[1]] == causes
