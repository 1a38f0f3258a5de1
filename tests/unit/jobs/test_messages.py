"""A message in the status is true whenever it is read. An Event is true at its own time."""

import json

import pytest
import yaml

from memoryaware.api.settings import Settings
from memoryaware.api.timestamps import format_time
from memoryaware.jobs.status.retries import up_to_date
from memoryaware.views.job import JobView
from support.manifests import job
from support.planned import START, planned
from support.running import ROOT
from support.simulated.server import merge

IGNORE = {"rules": [{"action": "Ignore", "onExitCodes": {"operator": "In", "values": [1]}}]}


def said(run):
    return json.dumps([run.status[key] for key in ("message", "summary", "attempts", "conditions")])


def rejected(run):
    run.live[0]["spec"]["nodeName"] = "node"
    run.live[0]["status"] = {"phase": "Failed", "reason": "OutOfmemory", "message": "Node didn't have enough resource"}
    return run.settle()


@pytest.mark.parametrize(
    ("spec", "fail", "delay", "how"),
    [
        ({}, lambda run: run.end(code=1), 10, " at the same size (retry 1 of 6)"),
        (
            {"completions": 2, "backoffLimitPerIndex": 2},
            lambda run: run.end(code=1),
            10,
            " at the same size (retry 1 of 2)",
        ),
        (
            {"podFailurePolicy": IGNORE},
            lambda run: run.end(code=1),
            10,
            ", uncounted, by podFailurePolicy rule 0 (Ignore)",
        ),
        ({}, rejected, 1, " at the same size"),
    ],
)
def test_the_event_has_the_delay_and_the_status_has_the_time_until_the_retry_is_made(spec, fail, delay, how):
    run = fail(planned(job("", **spec)))
    assert f"Retrying in {delay}s{how}." in run.events[-1].message
    assert f"Retrying{how}, not before {format_time(START + delay)}." in run.status["message"]
    assert "Retrying in" not in said(run)
    run.now += delay / 2
    assert run.plan().status is None
    assert f"Retried{how}." in run.wait(delay).status["message"]
    assert "Retrying" not in said(run) and "not before" not in said(run)


def test_a_finished_job_promises_nothing():
    run = planned(job("")).oom().preempt().end()
    assert run.status["summary"][0].endswith("(attempt 1). Retried with 64Mi; the cap is 1Gi.")
    assert "Retried at the same size" in run.status["summary"][1] and "Retrying" not in said(run)


def test_a_retry_that_outwaits_its_delay_in_a_suspended_job_causes_no_write():
    run = planned(job("")).end(code=1).change(suspend=True)
    run.now += 3600
    assert run.plan().status is None and "Retrying in" not in said(run)


@pytest.mark.parametrize(
    ("spec", "then"),
    [
        ({"activeDeadlineSeconds": 5}, lambda run: run.wait(5)),
        ({"parallelism": 2}, lambda run: run.end(1)),
    ],
    ids=["the job ends", "the work queue is drained"],
)
def test_a_retry_that_is_never_made_is_taken_back(spec, then):
    run = then(planned(job("", **spec)).end(code=1))
    assert run.status["phase"] in ("Failed", "Succeeded")
    assert "It was not retried after all." in run.status["attempts"][0]["message"] and "Retry" not in said(run)


def test_a_task_that_a_higher_cap_reopened_no_longer_asks_for_one():
    run = planned(job("", completions=2, parallelism=2, memory={"max": "32Mi"})).oom()
    assert "Raise memory.max" in run.status["message"]
    run.change(memory={"max": "1Gi"})
    assert run.status["message"].endswith("The cap has been raised since. Retried.")
    assert "Raise memory.max" not in said(run)


def test_nor_does_one_whose_message_began_with_another_sentence():
    run = planned(job("", completions=2, parallelism=2, memory={"max": "64Mi"})).oom().end(code=137)
    assert "like an earlier one. The pod has all" in run.status["message"]
    run.change(memory={"max": "1Gi"}).end(0).end(1)
    assert run.status["phase"] == "Succeeded" and "Raise memory.max" not in said(run) and "nextStep" not in said(run)


def test_a_quoted_log_is_left_as_it_was():
    line = "Error: (attempt 1). Retrying in 5s."
    run = planned(job(""), settings=Settings(quote_logs=True))
    run.end(code=1, settle=False).pods[0, 1]["status"]["containerStatuses"][0]["state"]["terminated"]["message"] = line
    assert line.rstrip(".") in run.wait(10).status["message"] and "Retried at the same size" in run.status["message"]


def test_the_history_announces_no_retry():
    run = planned(job("", memory={"profile": "sizes"}), keeps_history=True).end(code=1)
    (failure,) = run.ledger.tally.history_batch.activity.failures
    assert "code 1" in failure.message and "Retr" not in failure.message


def test_the_attempts_that_the_first_release_stored_stay_as_they_are():
    saved = yaml.safe_load((ROOT / "tests/saved/0.1.0/job.yaml").read_text())
    view = JobView(merge(saved, {"metadata": {"namespace": "default", "resourceVersion": "1"}}))
    assert [up_to_date(each, view.ledger) for each in view.status.attempts] == view.status.attempts
    assert any("Retrying" in each.message for each in view.status.attempts)
