"""Pods that admission made larger than the cap."""

import pytest

from memoryaware.api.causes import Cause
from memoryaware.jobs.rules.new_pods import decide_new_pods
from memoryaware.jobs.stops import Why
from support.deciding import (
    DUE,
    context,
    ledger,
    pod,
    pods,
)


@pytest.mark.parametrize(
    ("mebibytes", "phase", "causes", "stops"),
    [
        (1024, "Pending", (), []),
        (1025, "Pending", (), [Why.DEAD]),
        (1025, "Pending", (Cause.POLICY_REFUSED,), [Why.BLOCKED]),
        (1025, "Succeeded", (), []),
    ],
)
def test_decide_new_pods(mebibytes, phase, causes, stops):
    view = pod(0, mebibytes, phase)
    decided = decide_new_pods(context(), ledger(DUE._replace(causes=causes)), pods(view, new=(view,)))
    assert ([each.why for each in decided.stops], decided.accepted) == (stops, [] if stops else [view])
