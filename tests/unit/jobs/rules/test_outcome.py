"""What an ended attempt counts as."""

import pytest

from memoryaware.api.tally import Ending
from memoryaware.jobs.rules.outcome import Failure, Interruption, Success, decide_outcome
from memoryaware.jobs.stops import Why
from support.deciding import (
    LIVE,
    context,
    ended,
    ledger,
    verdict,
)
from support.manifests import job

KILL, DRAIN = verdict("OOMKilled", "GrowLimit"), verdict("Disrupted", "Rerun")
OVER = Ending(succeeded=False, reason="DeadlineExceeded", message="")


@pytest.mark.parametrize(
    ("why", "stopped", "tally", "kind", "retried", "observations"),
    [
        (verdict("Completed", "None"), None, {}, Success, None, 1),
        (verdict("Completed", "None", warnings=("A helper was killed.",)), None, {}, Success, None, 0),
        (KILL, None, {}, Failure, True, 1),
        (KILL, None, {"ending": OVER}, Failure, False, 1),
        (KILL, Why.DEAD, {}, Failure, True, 1),
        (DRAIN, None, {}, Failure, True, 0),
        (DRAIN, Why.PAUSED, {}, Interruption, None, 0),
    ],
)
def test_decide_outcome(why, stopped, tally, kind, retried, observations):
    known = context(job("", memory={"profile": "sizes"}))
    outcome = decide_outcome(known, ledger(LIVE, **tally), ended(why, stopped=stopped))
    assert type(outcome) is kind
    assert (getattr(outcome, "is_retried", None), len(getattr(outcome, "observations", ()))) == (retried, observations)


def test_a_task_that_is_held_to_a_node_is_decided_only_once_the_nodes_are_known():
    held = ledger(LIVE._replace(held_to_node=True))
    assert decide_outcome(context(), held, ended(KILL)) is None
    assert "50Mi" in decide_outcome(context(room=50), held, ended(KILL)).message
