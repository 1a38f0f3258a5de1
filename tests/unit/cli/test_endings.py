"""`explain` and the report judge the end of an engine's pod as a policy does."""

import json

import pytest

from unit.policies.endings import ENDINGS

# Such a pod is gone before anyone can save it.
SAVED = [name for name in ENDINGS if name != "gitlab: deleted at once"]


@pytest.mark.parametrize("name", SAVED)
def test_explain_and_the_report_agree_on_the_cause(maj, name):
    body, events, cause, container = ENDINGS[name]
    saved = json.dumps({"kind": "List", "items": [body, *events]})
    (found,) = json.loads(maj("explain", "-f", "-", "-o", "json", stdin=saved).out)
    assert (found["cause"], found["container"]) == (cause, container)
    (row,) = json.loads(maj("report", "-f", "-", "-o", "json", stdin=saved).out)
    assert row["causes"] == ({} if cause == "Completed" else {cause: 1})
    assert row["falseSuccesses"] == (cause != "Completed" and body["status"]["phase"] == "Succeeded")
