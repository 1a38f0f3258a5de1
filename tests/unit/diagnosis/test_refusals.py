import pytest

from memoryaware.diagnosis import diagnose_refusal, is_admission_denial, refused_quota_resources


def quota(asked="2Gi", used="7Gi", name="a"):
    return (
        f'pods "{name}" is forbidden: exceeded quota: team, requested: count/pods=1,limits.memory={asked}, '
        f"used: count/pods=5,limits.memory={used}, limited: count/pods=5,limits.memory=8Gi"
    )


@pytest.mark.parametrize(
    ("status", "message", "expected"),
    [
        (403, quota(), ("WaitingForQuota", False)),
        (403, quota(asked="9Gi"), ("PolicyRefused", False)),
        (403, "maximum memory usage per Container is 1Gi, but limit is 2Gi", ("PolicyRefused", False)),
        (403, 'violates PodSecurity "restricted:latest"', ("PolicyRefused", False)),
        (400, 'admission webhook "p.example" denied the request: no', ("PolicyRefused", False)),
        (403, 'error looking up service account ns/x: serviceaccount "x" not found', ("ConfigError", False)),
        (400, 'strict decoding error: unknown field "spec.contianers"', ("ConfigError", True)),
        (422, 'Pod "a" is invalid: spec.containers[0].image: Required value', ("ConfigError", True)),
        (403, "status unknown for quota: team", None),
        (409, "the object has been modified", None),
        (429, "slow down", None),
        (500, 'failed calling webhook "p.example"', None),
    ],
)
def test_refusals(status, message, expected):
    verdict = diagnose_refusal(status, message)
    assert (verdict and (verdict.cause, verdict.permanent)) == expected


def test_a_wait_for_quota_reads_the_same_as_usage_changes():
    assert diagnose_refusal(403, quota()).message == diagnose_refusal(403, quota(used="8Gi", name="b")).message


def test_refused_resources():
    assert refused_quota_resources(quota()) == {"count/pods", "limits.memory"}
    assert refused_quota_resources("forbidden") == frozenset()


@pytest.mark.parametrize(
    ("message", "denied"),
    [
        ('pods "send-webhook-0-1" already exists', False),
        ('Internal error occurred: failed calling webhook "p.example"', False),
        ('admission webhook "p.example" denied the request: no', True),
        ("ValidatingAdmissionPolicy 'limits' with binding 'all' denied request", True),
    ],
)
def test_only_a_denial_is_a_denial(message, denied):
    assert is_admission_denial(message) == denied
    assert (diagnose_refusal(409, message) is not None) == denied
