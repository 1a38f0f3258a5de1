"""A large job is planned off the event loop."""

import asyncio
import threading

import pytest

from memoryaware.api import ledger_format, names
from memoryaware.controller.jobs import planner
from memoryaware.diagnosis.wants import Findings
from memoryaware.jobs.plan import plan
from support.ledgers import pack, varied_ledger
from support.manifests import job
from support.planned import Planned, planned


@pytest.mark.parametrize(("tasks", "in_thread"), [(100, False), (12_000, True)])
def test_only_a_large_job_is_planned_in_a_thread_and_to_the_same_end(monkeypatch, tasks, in_thread):
    run = planned(job("", completions=tasks))
    run.pods.clear()
    run.status["ledger"] = ledger_format.encode(varied_ledger(tasks, unfinished=5))
    threads = []
    monkeypatch.setattr(planner, "plan", lambda snapshot: threads.append(threading.current_thread()) or plan(snapshot))
    done = asyncio.run(planner.Planner().plan(run.snapshot(Findings())))
    assert [each is not threading.current_thread() for each in threads] == [in_thread]
    assert done.status == plan(run.snapshot(Findings())).status and done.creates[0].index == tasks - 5


def test_a_short_annotation_that_unpacks_to_many_rows_is_read_in_a_thread(monkeypatch):
    header = {"tasks": 1, "tally": {}, "sizes": [None], "rows": [["New", 1, 0, 0, []]] * 20_000}
    run = Planned(job(""))
    run.body["metadata"]["annotations"] = {names.RESUME_ANNOTATION: pack(header, bytes(2))}
    threads = []
    monkeypatch.setattr(planner, "plan", lambda _: threads.append(threading.current_thread()))
    asyncio.run(planner.Planner().plan(run.snapshot(Findings())))
    assert len(threads) == 1 and threads[0] is not threading.current_thread()


def test_large_jobs_cannot_take_up_all_the_workers(monkeypatch):
    large, small = planned(job("")), planned(job("")).snapshot(Findings())
    large.status["ledger"] = "x" * 100_000
    snapshot, go_on = large.snapshot(Findings()), threading.Event()
    monkeypatch.setattr(planner, "plan", lambda _: go_on.wait(30))

    async def run():
        shared = planner.Planner()
        waiting = [asyncio.create_task(shared.plan(snapshot)) for _ in range(4)]
        await asyncio.sleep(0)
        busy = [shared.is_busy_for(snapshot.job), shared.is_busy_for(small.job)]
        go_on.set()
        await asyncio.gather(*waiting)
        return [*busy, shared.is_busy_for(snapshot.job)]

    assert asyncio.run(run()) == [True, False, False]
