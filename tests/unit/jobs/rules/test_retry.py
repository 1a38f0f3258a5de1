"""The budgets that a failure uses up, and the delay that follows."""

from dataclasses import replace

import pytest

from memoryaware.api.causes import Cause, Confidence
from memoryaware.api.ledger import State
from memoryaware.api.tally import Tally
from memoryaware.jobs.rules.retry import decide_retry
from support.deciding import (
    LIVE,
    NOW,
    context,
    ended,
    size,
    verdict,
)
from support.manifests import job

BUG, DRAIN, KILL = verdict("ApplicationError", "Fix"), verdict("Disrupted", "Rerun"), verdict("OOMKilled", "GrowLimit")


@pytest.mark.parametrize(
    ("why", "spec", "tally", "task", "expected"),
    [
        (BUG, {}, {}, {}, {"counts": True, "job_backoff_until": NOW + 10, "fails_job": False}),
        (BUG, {}, {"failures": 2, "failures_in_a_row": 2}, {}, {"job_backoff_until": NOW + 40}),
        (BUG, {}, {"failures": 6}, {}, {"fails_job": True, "reason": "BackoffLimitExceeded"}),
        (BUG, {"backoffLimitPerIndex": 2}, {}, {"failures": 1}, {"job_backoff_until": None, "not_before": NOW + 20}),
        (BUG, {"backoffLimitPerIndex": 2}, {}, {"failures": 2}, {"fails_job": False, "reason": "FailedIndexes"}),
        (DRAIN, {"backoffLimit": 0}, {}, {}, {"counts": False, "disruptions": 1, "state": State.DUE}),
        (DRAIN, {}, {}, {"disruptions": 10}, {"reason": "DisruptionLimitReached"}),
        (KILL, {"backoffLimit": 0}, {}, {}, {"counts": False, "grew": True, "size": size(64)}),
        (KILL, {"cap": "32Mi"}, {}, {}, {"grew": False, "reason": "MemoryCapReached"}),
    ],
)
def test_decide_retry(why, spec, tally, task, expected):
    known, before = context(job("", **spec)), Tally(**tally)
    retry = decide_retry(known, before, LIVE._replace(size=size(32), **task), ended(why), known.ceilings())
    assert expected.items() <= (retry.task._asdict() | retry._asdict()).items()
    assert before == Tally(**tally)


GUESS = replace(verdict("Killed", "GrowLimit"), confidence=Confidence.SUSPECTED, exit_code=137, container="main")


def after(**task):
    known = context(job(""))
    return decide_retry(known, Tally(), LIVE._replace(size=size(32), **task), ended(GUESS), known.ceilings())


@pytest.mark.parametrize(
    ("task", "said"),
    [
        ({}, False),
        ({"guesses": 1, "causes": (Cause.KILLED,), "exit_code": 137, "too_small": size(16)}, True),
        ({"guesses": 2, "causes": (Cause.KILLED,), "exit_code": 137, "too_small": size(16)}, True),
        ({"guesses": 1, "causes": (Cause.RUNTIME_OUT_OF_MEMORY,), "exit_code": 1, "too_small": size(16)}, False),
        ({"guesses": 1, "causes": (Cause.KILLED,), "exit_code": 137, "too_small": size(32)}, False),
    ],
)
def test_a_guess_that_was_grown_and_failed_the_same_way_is_probably_not_memory(task, said):
    assert ("probably not memory" in after(**task).next_step) == said


@pytest.mark.parametrize("guesses", [0, 2])
def test_a_bare_137_after_a_confirmed_kill_is_not_a_guess(guesses):
    retry = after(guesses=guesses, causes=(Cause.OOM_KILLED, Cause.KILLED), exit_code=137, grown=("main",))
    assert (retry.grew, retry.counts, retry.task.guesses) == (True, False, 0)
    assert "not memory" not in retry.next_step


def test_another_containers_kill_confirms_nothing():
    assert after(causes=(Cause.OOM_KILLED,), grown=("upload",)).task.guesses == 1


@pytest.mark.parametrize(
    ("cap", "too_small", "grew", "words"),
    [
        ("1Gi", None, True, "Retrying with 128Mi; the cap is 1Gi."),
        ("100Mi", None, True, "Retrying with 100Mi, which is all that memory.max allows"),
        ("64Mi", None, False, "To go on: kubectl maj retry job --max 128Mi"),
        ("1Gi", size(64), False, "admitted with less memory than it was given"),
    ],
)
def test_how_far_a_task_grows_and_what_is_said(cap, too_small, grew, words):
    known, killed = context(job("", cap=cap)), replace(ended(KILL), size=size(64))
    retry = decide_retry(known, Tally(), LIVE._replace(too_small=too_small), killed, known.ceilings())
    assert retry.grew == grew and words in retry.next_step
    assert (retry.task.too_small, retry.task.size, retry.task.grown) == (size(64), size(128), ("main",))
