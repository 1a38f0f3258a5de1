"""What follows from a pod that the API server refused."""

import pytest

from memoryaware.api.tally import Obstacle
from memoryaware.jobs.rules.create_errors import decide_creating
from memoryaware.jobs.snapshot import Refusal
from support.deciding import (
    DUE,
    LIVE,
    NEW,
    NOW,
    context,
    ledger,
    pods,
    size,
)

FULL = "exceeded quota: q, requested: {0}=1, used: {0}=9, limited: {0}=9"
DENIED = 'admission webhook "no.example.com" denied the request'
LONG_AGO = Obstacle(cause="PolicyRefused", what="", since=NOW - 1200)
GROWN = DUE._replace(too_small=size(32))


@pytest.mark.parametrize(
    ("status", "message", "retry_in", "task", "earlier", "expected"),
    [
        (403, FULL.format("pods"), 5, NEW, None, {"may_create": False, "obstacle": "WaitingForQuota"}),
        (403, FULL.format("pods"), 0, NEW, LONG_AGO, {"may_create": True, "ending": None}),
        (403, FULL.format("count/pods"), 5, NEW, None, {"pods_to_free": 1}),
        (403, FULL.format("pods"), 5, LIVE, LONG_AGO, {"may_create": True, "obstacle": None}),
        (422, "Pod is invalid: spec.x: wrong", 5, NEW, None, {"ending": "InvalidSpec"}),
        (403, DENIED, 5, NEW, None, {"obstacle": "PolicyRefused", "ending": None}),
        (403, DENIED, 5, NEW, LONG_AGO, {"ending": "PolicyRefused"}),
        (403, DENIED, 5, GROWN, LONG_AGO, {"ending": None, "failure": "PolicyRefused"}),
    ],
)
def test_decide_creating(status, message, retry_in, task, earlier, expected):
    known = context(refusal=Refusal(status, message, NOW + retry_in, index=0))
    decided = decide_creating(known, ledger(task, obstacle=earlier), pods(), 1, saw_new_pod=False)
    found = decided._asdict() | {
        "obstacle": decided.obstacle and decided.obstacle.cause,
        "ending": decided.ending and decided.ending.reason,
        "failure": decided.failure and decided.failure.task.reason,
    }
    assert expected.items() <= found.items()
