"""A policy's examiner looks up what diagnosis asks for, until it has a verdict."""

import asyncio
import time

import pytest

from memoryaware.api.policy import Mode, PolicySpec
from memoryaware.controller.informers.lookups import Lookups
from memoryaware.controller.informers.related import Related
from memoryaware.controller.policies.examiner import Examiner
from memoryaware.policies.policies import Policy, subject_of
from memoryaware.views.pod import Pod

GATED = {
    "metadata": {"name": "align", "namespace": "lab", "uid": "u1"},
    "spec": {
        "restartPolicy": "Never",
        "schedulingGates": [{"name": "kueue.x-k8s.io/admission"}],
        "containers": [{"name": "main"}],
    },
    "status": {"phase": "Pending"},
}
NO_QUEUE = {"type": "QuotaReserved", "status": "False", "message": "LocalQueue team doesn't exist"}


@pytest.mark.parametrize(
    ("workloads", "cause"), [([], "Queued"), ([{"status": {"conditions": [NO_QUEUE]}}], "ConfigError")]
)
def test_it_answers_for_a_pod_that_kueue_holds(workloads, cause):
    asked, rounds = [], iter(range(100))

    class Client:
        async def items(self, _resource, namespace, selector):
            asked.append((namespace, selector))
            for each in workloads:
                yield each

    def clock():
        # A loop that never awaits cannot be ended by a timeout.
        assert next(rounds, None) is not None, "the examiner asks for ever"
        return 0

    related = Related(time.time)
    examiner = Examiner(Lookups(Client(), related, time.time), related, clock)
    subject = subject_of(Pod(GATED), [Policy("all", PolicySpec(mode=Mode.OBSERVE))], None, 0)
    assert asyncio.run(examiner.examine(subject, 0, is_gone=False)).cause == cause
    assert asked == [("lab", "kueue.x-k8s.io/job-uid=u1")]
