"""A first attempt that a profile raised from 256Mi to 512Mi harms nobody, and can be taken back."""

import pytest

from memoryaware.api import names
from memoryaware.api.profile import ContainerProfile, ProfileStatus
from memoryaware.api.quantity import MI
from memoryaware.api.quota_demand import DayDemand
from memoryaware.jobs.adoption.spec import job_for
from memoryaware.jobs.snapshot import Refusal
from memoryaware.memory.caution import Neighbours
from support.manifests import as_batch_job, container, job
from support.planned import START, Planned, node
from support.simulated.server import merge
from unit.memory.workloads import death, history_after, success
from unit.policies.namespace import mi, quota

TAUGHT = ProfileStatus(containers=[ContainerProfile(name="main", history=history_after([death(256), success(512)]))])
DENIAL = "ValidatingAdmissionPolicy 'cap' with binding 'cap' denied request: too large"


def tonight(pod=None, **surroundings):
    manifest = job(container("", "256Mi"), memory={"profile": "p"}, pod=pod)
    return Planned(manifest, profile=TAUGHT, nodes={"node": node()}, **surroundings).settle()


def needed(mebibytes):
    return Neighbours(0, [DayDemand(day=START // 86400 - 1, used={"team/limits.memory": mebibytes * MI})])


QUOTA = [quota("limits.memory", "1Gi", "0")]


@pytest.mark.parametrize(
    ("around", "size", "why"),
    [
        ({}, (512, 512), ""),
        ({"pod": {"priority": 9}}, (256, 512), "could preempt"),
        ({"pod": {"priority": 9, "preemptionPolicy": "Never"}}, (512, 512), ""),
        ({"neighbours": Neighbours(-10)}, (256, 512), "could preempt"),
        ({"neighbours": Neighbours(None)}, (256, 512), "could preempt"),
        ({"pod": {"nodeName": "node"}}, (256, 512), "names its node"),
        ({"pod": {"schedulerName": "volcano"}}, (256, 512), "another scheduler"),
        ({"quotas": QUOTA, "neighbours": needed(512)}, (512, 512), ""),
        ({"quotas": QUOTA, "neighbours": needed(924)}, (356, 356), 'spare in ResourceQuota "team"'),
        ({"quotas": QUOTA}, (256, 256), 'spare in ResourceQuota "team"'),
        ({"refusal": Refusal(422, DENIAL, 0, index=0)}, (256, 256), 'ValidatingAdmissionPolicy "cap" refused'),
    ],
)
def test_how_far_it_is_raised(around, size, why):
    run = tonight(**around)
    said = " ".join(line for line in run.status["summary"] if "did not get" in line)
    assert mi(run.live[0]) == size and why in said and bool(why) == bool(said)


@pytest.mark.parametrize(("short_of", "limit"), [("memory", "256Mi"), ("cpu", "512Mi")])
def test_it_starts_as_written_after_a_minute_without_room_for_its_memory(short_of, limit):
    run, said = tonight(), f"0/1 nodes are available: 1 Insufficient {short_of}."
    unscheduled = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": said}
    merge(run.live[0], {"status": {"conditions": [unscheduled]}})
    assert (run.wait(59).limit(), run.wait(2).limit()) == ("512Mi", limit)
    assert run.end().status["phase"] == "Succeeded" and run.ledger.tally.failures == 0


@pytest.mark.parametrize(("tries", "limit"), [(1, "768Mi"), (2, "640Mi"), (3, "576Mi"), (4, "1Gi")])
def test_a_retry_that_a_guardrail_refuses_asks_for_less(tries, limit):
    run = tonight()
    run.surroundings["refusal"] = Refusal(422, DENIAL, 0, tries, index=0, attempt=2)
    assert run.oom().limit() == limit


@pytest.mark.parametrize(("message", "size"), [(DENIAL, (256, 256)), ("etcd is slow", (52, 256))])
def test_a_lowered_request_that_a_guardrail_refuses_is_not_used(message, size):
    small = ProfileStatus(containers=[ContainerProfile(name="main", history=history_after([success(256, 20)]))])
    manifest = job(container("", "256Mi"), memory={"profile": "p"})
    assert mi(Planned(manifest, profile=small, refusal=Refusal(500, message, 0, index=0)).settle().live[0]) == size


def after_a_guess(pod=None, **surroundings):
    """A Job that a policy took over, and whose first pod returned 137."""
    batch_job = as_batch_job(job(container("", "256Mi"), pod=pod), adopted=True)
    batch_job["metadata"] |= {"namespace": "default", "uid": "job", "labels": {names.POLICY_LABEL: "default"}}
    return Planned(job_for(batch_job), nodes={"node": node()}, **surroundings).settle().end(code=137).wait(30)


@pytest.mark.parametrize(
    ("around", "size"),
    [
        ({}, (512, 512)),
        ({"pod": {"priority": 9}}, (256, 512)),
        ({"quotas": QUOTA}, (256, 256)),
        ({"refusal": Refusal(422, DENIAL, 0, index=0, attempt=2)}, (256, 256)),
    ],
)
def test_a_managed_jobs_guess_harms_nobody_and_may_fail_again(around, size):
    run = after_a_guess(**around)
    assert mi(run.live[0]) == size
    assert run.end(code=137).wait(30).end().status["phase"] == "Succeeded"


def test_a_managed_jobs_guess_is_taken_back():
    run, said = after_a_guess(), "0/1 nodes are available: 1 Insufficient memory."
    unscheduled = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": said}
    merge(run.live[0], {"status": {"conditions": [unscheduled]}})
    assert run.wait(61).limit() == "256Mi" and run.end().status["phase"] == "Succeeded"
