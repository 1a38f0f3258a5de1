"""What is recorded as needed of a quota, beside 50Mi of other pods, when a pod written at 100Mi runs with more."""

import asyncio
from types import SimpleNamespace

import pytest

from memoryaware.api.profile import ProfileStatus
from memoryaware.api.quantity import MI
from memoryaware.controller.policies.demand import DemandRecorder
from memoryaware.controller.runtime.workqueue import ObjectKey
from memoryaware.views.pod import Pod
from unit.diagnosis.pods import START, oom
from unit.policies.namespace import Namespace, job_pod, policy, quota


class Recorded:
    def __init__(self, **scope):
        self.quotas, self.profile, self.scope = [], ProfileStatus(), scope
        store = SimpleNamespace(by_name=lambda _: self.quotas, in_namespace=lambda _: self.quotas)
        cache = SimpleNamespace(related=SimpleNamespace(quotas=store), policies=lambda _: [policy()])
        self.recorder = DemandRecorder(self, cache, SimpleNamespace(add_after=lambda *_: None), lambda: START)

    async def write(self, namespace, name, change, **_):
        self.profile = change(self.profile)

    def use(self, mebibytes):
        body = quota("limits.memory", "1Gi", f"{mebibytes}Mi", **self.scope)
        body["metadata"]["namespace"] = "team"
        self.quotas = [body]
        self.recorder._quota_changed(body)

    def needed(self):
        asyncio.run(self.recorder.reconcile(ObjectKey("team", "demand")))
        return self.profile.quota_demand[0].used["team/limits.memory"] / MI


def raised(run):
    """To 200Mi: as the retry of run "a", or from history."""
    space = Namespace()
    space.run(job_pod("a"), oom())
    body = space.admit(job_pod(run))
    body["metadata"] |= {"namespace": "team", "uid": "1", "creationTimestamp": "2027-01-15T08:00:00Z"}
    return Pod(body)


@pytest.mark.parametrize(
    ("run", "scope", "needed"),
    [("b", {}, 150), ("a", {}, 250), ("b", {"scopes": ["Terminating"]}, 250)],
    ids=["a first attempt", "a retry", "a quota that does not count it"],
)
def test_only_a_first_attempts_raise_is_left_out(run, scope, needed):
    record = Recorded(**scope)
    record.use(250)
    record.recorder.pod_changed(raised(run))
    assert record.needed() == needed


def test_a_raise_that_has_ended_hides_nothing_for_long():
    record = Recorded()
    record.use(250)
    record.recorder.pod_changed(raised("b"))
    record.recorder.pod_changed(raised("b"), is_gone=True)
    record.use(220)
    assert [record.needed(), record.needed()] == [150, 220]
    assert not (record.recorder._raises or record.recorder._raise_of or record.recorder._ended_raises)
