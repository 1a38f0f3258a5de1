"""Which rule of a podFailurePolicy matches."""

import pytest

from memoryaware.api.spec import PodFailurePolicy
from memoryaware.jobs.rules.pod_failure import match_failure
from support.deciding import (
    exited,
    pod,
)

RULES = [
    {"action": "FailJob", "onExitCodes": {"operator": "In", "values": [42]}},
    {"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget"}]},
    {"action": "Count", "onExitCodes": {"operator": "NotIn", "values": [1], "containerName": "main"}},
    {"action": "FailIndex", "onExitCodes": {"operator": "In", "values": [1], "containerName": "other"}},
]


@pytest.mark.parametrize(
    ("code", "disrupted", "conditions_only", "action"),
    [
        (42, "True", False, "FailJob"),
        (42, "True", True, "Ignore"),
        (2, "False", False, "Count"),
        (2, "False", True, None),
        (1, "False", False, None),
        (0, "False", False, None),
    ],
)
def test_match_failure(code, disrupted, conditions_only, action):
    failed = pod(state=exited(code), status={"conditions": [{"type": "DisruptionTarget", "status": disrupted}]}).read()
    match = match_failure(PodFailurePolicy.model_validate({"rules": RULES}), failed, conditions_only)
    assert (match and match.action) == action
