"""When a job has ended, and why."""

import pytest

from memoryaware.api.timestamps import format_time
from memoryaware.jobs.rules.completion import decide_completion
from support.deciding import (
    DUE,
    FAILED,
    LIVE,
    NEW,
    NOW,
    SUCCEEDED,
    context,
    ledger,
    pods,
)
from support.manifests import job

CAPPED, BROKEN = FAILED._replace(reason="MemoryCapReached"), FAILED._replace(reason="FailedIndexes")
FIRST_WINS = {"completionMode": "Indexed", "successPolicy": {"rules": [{"succeededIndexes": "0"}]}}


@pytest.mark.parametrize(
    ("tasks", "spec", "tally", "reason"),
    [
        ([SUCCEEDED, SUCCEEDED], {}, {}, "CompletionsReached"),
        ([SUCCEEDED, NEW], {}, {}, None),
        ([SUCCEEDED, DUE], {}, {}, None),
        ([SUCCEEDED, LIVE], {}, {}, None),
        ([SUCCEEDED, DUE], {}, {"work_queue": True}, "CompletionsReached"),
        ([SUCCEEDED, CAPPED], {}, {}, "MemoryCapReached"),
        ([BROKEN, CAPPED], {}, {}, "FailedIndexes"),
        ([CAPPED, NEW], {}, {}, None),
        ([CAPPED, NEW], {"maxFailedIndexes": 0}, {}, "MaxFailedIndexesExceeded"),
        ([DUE, NEW], {"backoffLimit": 1}, {"failures": 2}, "BackoffLimitExceeded"),
        ([SUCCEEDED, LIVE], FIRST_WINS, {}, "SuccessPolicy"),
        ([LIVE, SUCCEEDED], FIRST_WINS, {}, None),
        ([LIVE, NEW], {"activeDeadlineSeconds": 100}, {}, "DeadlineExceeded"),
        ([LIVE, NEW], {"activeDeadlineSeconds": 101}, {}, None),
        ([SUCCEEDED, SUCCEEDED], {"activeDeadlineSeconds": 100}, {}, "CompletionsReached"),
    ],
)
def test_decide_completion(tasks, spec, tally, reason):
    known = context(job("", completions=2, **spec), status={"startTime": format_time(NOW - 100)})
    ending = decide_completion(known, ledger(*tasks, **tally), pods(), [], []).ending
    assert (ending and ending.reason) == reason
