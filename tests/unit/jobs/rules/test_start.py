"""Which tasks start, and at what size."""

import pytest

from memoryaware.api.quantity import MI
from memoryaware.jobs.decisions import NEVER
from memoryaware.jobs.rules.start import decide_starts, ready_tasks
from support.deciding import (
    DUE,
    LIVE,
    NEW,
    NOW,
    SUCCEEDED,
    context,
    ledger,
    pods,
    size,
)
from support.manifests import job

URGENT = DUE._replace(skips_backoff=True)


@pytest.mark.parametrize(
    ("tasks", "spec", "tally", "busy", "ready", "wake_in"),
    [
        ([NEW, NEW, NEW], {}, {}, (), [0, 1], NEVER),
        ([NEW, DUE, URGENT], {}, {}, (), [2, 1], NEVER),
        ([LIVE, NEW, NEW], {}, {}, (0,), [1], NEVER),
        ([DUE, NEW, NEW], {}, {}, (0,), [1], NEVER),
        ([DUE._replace(not_before=NOW + 9), NEW, NEW], {}, {}, (), [1], 9),
        ([NEW, NEW, URGENT], {}, {"not_before": NOW + 9}, (), [2], 9),
        ([SUCCEEDED, DUE, NEW], {}, {"work_queue": True}, (), [], NEVER),
        ([NEW, NEW, NEW], {"suspend": True}, {}, (), [], NEVER),
    ],
)
def test_ready_tasks(tasks, spec, tally, busy, ready, wake_in):
    known = context(job("", completions=3, parallelism=2, **spec))
    decided = ready_tasks(known, ledger(*tasks, **tally), pods(held_back=frozenset(busy)))
    assert (list(decided.tasks), decided.wake_at - NOW) == (ready, wake_in)


GROWN = DUE._replace(attempt=2, size=size(400), too_small=size(200))


@pytest.mark.parametrize(
    ("task", "cap", "room", "expected"),
    [
        (NEW, "1Gi", None, 32),
        (GROWN, "1Gi", None, 400),
        (GROWN, "300Mi", None, 300),
        (GROWN, "200Mi", None, "MemoryCapReached"),
        (GROWN._replace(held_to_node=True), "1Gi", 250, 250),
        (GROWN._replace(held_to_node=True), "1Gi", None, "needs nodes"),
    ],
)
def test_decide_starts(task, cap, room, expected):
    starts = decide_starts(context(job("", cap=cap), room), ledger(task), pods(), [0])
    found = [each.total_limit // MI for _, each in starts.sizes] + [each.task.reason for each in starts.failures]
    assert found + ["needs nodes"] * starts.needs_nodes == [expected]


def test_no_task_starts_before_a_dry_run():
    starts = decide_starts(context(admitted=None), ledger(NEW), pods(), [0])
    assert starts.needs_trial and not starts.sizes
