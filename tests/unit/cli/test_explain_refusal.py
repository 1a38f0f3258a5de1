"""A Job whose pods are refused before they exist."""

import pytest

from memoryaware.cli.explain_refusal import refusal_of
from unit.diagnosis.pods import END, event

FORBIDDEN = 'Error creating: pods "etl-x2k4p" is forbidden: '
FULL = (
    FORBIDDEN
    + "exceeded quota: team, requested: limits.memory=1Gi, used: limits.memory=2Gi, limited: limits.memory=2Gi"
)
FAILED = {"conditions": [{"type": "Failed", "status": "True"}]}


def cause(*events, status=None, **spec):
    job = {"metadata": {"name": "etl", "uid": "j1"}, "spec": {"parallelism": 1, **spec}, "status": status or {}}
    finding = refusal_of(job, events)
    return finding and finding.verdict.cause


def refused(message=FULL, uid="j1"):
    return event("FailedCreate", message, involvedObject={"uid": uid})


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (FULL, "WaitingForQuota"),
        (FORBIDDEN + "failed quota: team: must specify limits.memory for: main", "PolicyRefused"),
        (FORBIDDEN + 'error looking up service account lab/etl: serviceaccount "etl" not found', "ConfigError"),
        ('Error creating: Pod "etl-x2k4p" is invalid: spec.volumes[0].name: Required value', "ConfigError"),
        ('Error creating: admission webhook "no.example.com" denied the request: no', "PolicyRefused"),
        ("Error creating: Internal error occurred: failed calling webhook: no endpoints available", "ConfigError"),
    ],
)
def test_its_event_gives_the_cause(message, expected):
    assert cause(refused(message)) == expected


@pytest.mark.parametrize(
    ("spec", "status", "expected"),
    [
        ({"parallelism": 3, "completions": 9}, {"active": 2}, "WaitingForQuota"),
        ({"parallelism": 3, "completions": 9}, {"active": 2, "succeeded": 7}, None),
        ({}, {"active": 1}, None),
        ({"parallelism": 3}, {"active": 1, "succeeded": 1}, None),
        ({"suspend": True}, {}, None),
        ({}, FAILED, None),
    ],
)
def test_it_counts_only_while_pods_are_lacking(spec, status, expected):
    assert cause(refused(), status=status, **spec) == expected


def test_a_later_pod_outdates_it_and_an_earlier_job_of_that_name_does_not_count():
    assert cause(refused(), event("SuccessfulCreate", when=END + 5, involvedObject={"uid": "j1"})) is None
    assert cause(refused(uid="j0")) is None
