"""When the webhook's certificate is made anew, and what stays trusted meanwhile."""

from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509

from memoryaware.controller.policies.certificate import ServingCertificate
from memoryaware.controller.policies.issuer import Keys, renewed
from testbed.embedded.pki import Authority

HOST, NOW = "webhook.ops.svc", datetime(2026, 1, 1, tzinfo=UTC)
GOOD, OTHER = (renewed(Keys(), HOST, NOW) for _ in "12")


def test_it_is_kept_for_eight_months_and_then_renewed_while_the_old_one_stays_trusted():
    assert renewed(GOOD, HOST, NOW + timedelta(days=243)) is GOOD
    second = renewed(GOOD, HOST, NOW + timedelta(days=244))
    assert second.key != GOOD.key and second.bundle == second.certificate + GOOD.certificate
    assert renewed(second, HOST, NOW + timedelta(days=245)) is second
    third = renewed(second, HOST, NOW + timedelta(days=5000))
    assert third.bundle == third.certificate + second.certificate
    ServingCertificate().load(third.certificate, third.key)


@pytest.mark.parametrize(
    "keys",
    [
        Keys(),
        GOOD._replace(certificate=b"half written"),
        GOOD._replace(key=b""),
        GOOD._replace(key=OTHER.key),
        GOOD._replace(bundle=b""),
        GOOD._replace(bundle=OTHER.bundle),
        renewed(Keys(), "another.ops.svc", NOW),
    ],
)
def test_keys_that_cannot_serve_are_replaced_and_no_longer_trusted(keys):
    new = renewed(keys, HOST, NOW)
    assert new.certificate == new.bundle != keys.certificate
    assert x509.load_pem_x509_certificate(new.certificate).not_valid_before_utc < NOW - timedelta(minutes=5)
    assert renewed(new, HOST, NOW) is new


def test_a_certificate_that_an_authority_signed_is_kept_as_one_from_an_earlier_release_must_be(tmp_path):
    authority = Authority(tmp_path / "authority")
    keys = Keys(*(each.read_bytes() for each in (*authority.issue("a", "a", hosts=[HOST]), authority.certificate)))
    assert renewed(keys, HOST, datetime.now(UTC)) is keys
    assert renewed(keys, HOST, datetime.now(UTC) + timedelta(days=5000)).bundle.endswith(keys.bundle)
