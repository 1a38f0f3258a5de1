"""Which profile keeps a job's history, and whether it expires with a policy's profiles."""

import pytest

from memoryaware.controller.jobs.history import history_target
from memoryaware.policies.bounds import Bounds
from memoryaware.policies.job_patch import patch_job
from memoryaware.views.batch_job import spec_for
from memoryaware.views.job import JobView
from support.manifests import job
from support.planned import Planned
from support.policies import plain_job
from unit.diagnosis.pods import START
from unit.policies.namespace import apply, policy

CRON_JOB = {"ownerReferences": [{"apiVersion": "batch/v1", "kind": "CronJob", "name": "nightly", "uid": "1"}]}


def view_of(manifest):
    return JobView(Planned(manifest).body)


@pytest.mark.parametrize(
    ("metadata", "spec", "workload", "expires_with"),
    [
        ({}, {}, "job/etl", "default"),
        (CRON_JOB, {}, "cronjob/nightly", "default"),
        (CRON_JOB, {"completions": 3}, "cronjob/nightly", "default"),
        ({"annotations": {"memoryaware.dev/profile": "mine"}}, {}, "mine", ""),
    ],
)
def test_a_managed_job_belongs_to_the_workload_that_it_had_before(metadata, spec, workload, expires_with):
    written, policies = plain_job("etl", **spec), [policy("Manage")]
    written["metadata"] |= metadata
    managed = apply(written, patch_job(written, policies, "someone", Bounds(), START))
    target = history_target(view_of(job("", name="etl") | {"spec": spec_for(managed)}), managed, policies)
    assert (target.identity.workload, target.policy) == (workload, expires_with)


@pytest.mark.parametrize(
    ("memory", "policies", "expected"),
    [({}, [], None), ({}, [policy()], ("job/etl", "default")), ({"profile": "mine"}, [policy()], ("mine", ""))],
)
def test_a_memory_aware_job_has_a_history_under_a_policy_or_with_a_profile(memory, policies, expected):
    target = history_target(view_of(job("", name="etl", memory=memory)), None, policies)
    assert (target and (target.identity.workload, target.policy)) == expected
