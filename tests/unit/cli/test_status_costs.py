"""The hours that `status` shows, and its message for each cause that failed tasks."""

import asyncio
from types import SimpleNamespace

from memoryaware.api import ledger_format, names
from memoryaware.api.causes import Cause
from memoryaware.api.quantity import GI
from memoryaware.api.tally import Failure
from memoryaware.cli import status_view
from memoryaware.cli.record import Record
from memoryaware.cli.status_costs import add_up, failures_of, summarize_failures
from support.manifests import job as manifest
from support.planned import planned
from unit.cli.test_records import BROKEN, CAPPED, DONE, job

GIB_HOUR_IN_MI = 1024 * 3600


def costing(name, reserved, retry_of=None, created="2026-01-02T00:00:00Z", **tally):
    annotations = {names.RETRY_OF_ANNOTATION: retry_of} if retry_of else {}
    record = job(name=name, metadata={"annotations": annotations, "creationTimestamp": created})
    amounts = {"reserved_byte_seconds": reserved * GI * 3600, "lost_byte_seconds": GI * 3600}
    for field, amount in (amounts | tally).items():
        setattr(record.ledger.tally, field, amount)
    record.body["status"]["ledger"] = ledger_format.encode(record.ledger)
    return record


def test_the_hours_count_in_the_retries_and_their_retries_but_no_other_job():
    measured = {"measured_mi_seconds": 4 * GIB_HOUR_IN_MI, "used_mi_seconds": 3 * GIB_HOUR_IN_MI}
    others = [
        costing("align-retry-2", 2, "align-retry-1"),
        costing("align-retry-1", 4, "align", saved_mi_seconds=-2 * GIB_HOUR_IN_MI, **measured),
        costing("other-retry-1", 100, "other"),
        costing("of-an-earlier-namesake", 100, "align", created="2026-01-01T00:00:00Z"),
        costing("align", 100, "align-retry-2"),
    ]
    costs = add_up(costing("align", 10), [each.body for each in others])
    assert costs.describe() == (
        "16 GiB-hours reserved, 3 lost to failed attempts; 3 used of 4 measured; -2 saved against the written size "
        "(with align-retry-1, align-retry-2)"
    )


def test_what_was_not_measured_is_null():
    figures = add_up(costing("align", 10, retries=2), []).to_json()
    assert figures == {"reserved": 10, "lost": 1, "measured": None, "used": None, "saved": None, "retryJobs": []}


def test_every_cause_that_failed_tasks_gets_one_message():
    rare = [BROKEN._replace(causes=(cause,)) for cause in list(Cause)[7:15]]
    record = job([CAPPED, CAPPED, DONE, BROKEN, *rare], status={"failed": 11})
    record.ledger.tally.last_failure = Failure(index=3, cause=Cause.APPLICATION_ERROR, reason="x", message="A bug.")
    attempts = [
        {"index": 0, "attempt": 3, "cause": "OOMKilled", "message": "At the cap."},
        {"index": 1, "attempt": 1, "cause": "OOMKilled", "message": "Retrying."},
    ]
    failures = summarize_failures(record, range(12), attempts)
    lines = [line.plain for line in status_view.render(record, range(12), [], "", failures) if " failed " in line.plain]
    assert lines[:2] == ["OOMKilled failed 2 tasks: At the cap.", "ApplicationError failed 1 task: A bug."]
    assert len(lines) == 10 and "exit code 3" in lines[-1]


def test_a_message_that_the_status_lacks_comes_from_the_failed_pod():
    running = planned(manifest("true", cap="32Mi", completions=2, parallelism=2, backoffLimitPerIndex=0))
    running.end(0, code=3).oom(1)

    async def pods_of(body, indexes):
        assert indexes == [0]
        yield running.pods[0, 1]

    bug, kill = asyncio.run(failures_of(SimpleNamespace(pods_of=pods_of), Record(running.body), [0, 1], []))
    assert (bug.cause, kill.cause) == ("ApplicationError", "OOMKilled")
    assert "exited with code 3" in bug.message and "OOM-killed" in kill.message
