"""How long a pod may wait."""

import pytest

from memoryaware.api.quantity import MI
from memoryaware.jobs.decisions import NEVER
from memoryaware.jobs.observe.attempts import Judged, Observed
from memoryaware.jobs.rules.pending import decide_pending
from memoryaware.jobs.stops import Why
from support.deciding import (
    LIVE,
    NOW,
    context,
    ledger,
    pod,
    verdict,
)

NO_IMAGE, NO_NODE = verdict("ImageUnavailable", "Wait"), verdict("NoNodeFits", "Wait")


@pytest.mark.parametrize(
    ("why", "mebibytes", "blocked", "age", "stop", "wake_in"),
    [
        (NO_IMAGE, 32, 0, 0, None, 1200),
        (NO_IMAGE, 32, 1200, 0, Why.BLOCKED, NEVER),
        (verdict("ImageUnavailable", "Wait", permanent=True), 32, 0, 0, Why.BLOCKED, NEVER),
        (verdict("WaitingForCapacity", "Wait"), 512, 0, 99_999, None, NEVER),
        (NO_NODE, 32, 60, 0, None, 1140),
        (NO_NODE, 512, 59, 0, None, 1),
        (NO_NODE, 512, 60, 0, Why.TOO_LARGE, NEVER),
        (verdict("WaitingForNode", "Wait"), 512, 0, 1199, None, 1),
        (verdict("WaitingForNode", "Wait"), 512, 0, 1200, Why.TOO_LARGE, NEVER),
        (verdict("PolicyRefused", "Wait", queue_quota=MI << 8), 512, 0, 0, Why.OVER_QUOTA, NEVER),
        (verdict("PolicyRefused", "Wait", queue_quota=MI), 32, 0, 0, None, 1200),
    ],
)
def test_decide_pending(why, mebibytes, blocked, age, stop, wake_in):
    observed = Observed(pending=[Judged(pod(0, mebibytes, "Pending", age=age), why)])
    pending = decide_pending(context(room=300), ledger(LIVE._replace(blocked_for=blocked)), observed)
    assert ([each.why for each in pending.stops], pending.wake_at - NOW) == ([stop] if stop else [], wake_in)
    assert [each.verdict for each in pending.waits] == [why]


@pytest.mark.parametrize(("bucket", "blocked_for"), [("running", 0), ("starting", 15)])
def test_blocked_time_ends_with_a_run_and_pauses_before_it(bucket, blocked_for):
    blocked = ledger(LIVE._replace(blocked_since=NOW - 10, blocked_for=5))
    pending = decide_pending(context(), blocked, Observed(**{bucket: [pod()]}))
    assert pending.tasks == {0: LIVE._replace(blocked_for=blocked_for)}


def test_a_grown_pod_is_not_stopped_before_the_nodes_are_known():
    observed = Observed(pending=[Judged(pod(0, 512, "Pending"), NO_NODE)])
    pending = decide_pending(context(), ledger(LIVE._replace(blocked_for=9999)), observed)
    assert (pending.needs_nodes, pending.stops) == (True, [])
