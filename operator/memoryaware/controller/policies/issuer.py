"""Making and renewing the webhook's certificate, so that the chart's manifests hold no key and never change.

The chart makes an empty Secret and a webhook configuration without a caBundle. Every replica fills in both. Each
write names the version that was read, so of replicas that start together one wins, and the others take its certificate.
"""

import asyncio
import logging
from base64 import b64decode, b64encode
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, load_pem_private_key
from cryptography.x509.oid import ExtendedKeyUsageOID

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.informer import Informer
from memoryaware.cluster.resources import SECRETS, WEBHOOK_CONFIGURATIONS
from memoryaware.cluster.store import Handlers
from memoryaware.controller.policies.certificate import ServingCertificate
from memoryaware.views.fields import mapping, objects, text

log = logging.getLogger(__name__)

LIFETIME = timedelta(days=365)
# The API server's clock may be behind ours.
_BACKDATED = timedelta(hours=1)
_CHECK_SECONDS = 3600
_RETRY_SECONDS = 2
# So that two writers who disagree about the caBundle do not spin.
_PAUSE_SECONDS = 0.2
_SECRET_KEYS = ("tls.crt", "tls.key", "ca.crt")


class Keys(NamedTuple):
    """In PEM."""

    certificate: bytes = b""
    key: bytes = b""
    bundle: bytes = b""
    """What the API server must trust."""


def renewed(keys: Keys, host: str, now: datetime) -> Keys:
    """The same keys, unless they cannot serve `host` or have only a third of their life left."""
    try:
        served = x509.load_pem_x509_certificate(keys.certificate)
        signers = [each for each in x509.load_pem_x509_certificates(keys.bundle) if _has_signed(each, served)]
        hosts = served.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        has_key = load_pem_private_key(keys.key, None).public_key() == served.public_key()
    except (ValueError, TypeError, x509.ExtensionNotFound):
        return _issue(host, now)
    begins, ends = served.not_valid_before_utc, served.not_valid_after_utc
    if not (signers and has_key and x509.DNSName(host) in hosts):
        return _issue(host, now)
    if now < ends - (ends - begins) / 3:
        return keys
    # The other replicas serve the old certificate until they have seen the new one.
    new = _issue(host, now)
    return new._replace(bundle=new.bundle + signers[0].public_bytes(Encoding.PEM))


def _has_signed(signer: x509.Certificate, served: x509.Certificate) -> bool:
    try:
        served.verify_directly_issued_by(signer)
    except (ValueError, InvalidSignature):
        return False
    return True


def _issue(host: str, now: datetime) -> Keys:
    """Self-signed, so there is no authority whose key could sign for another name."""
    key, serial = ec.generate_private_key(ec.SECP256R1()), x509.random_serial_number()
    # A name of its own, since OpenSSL picks a signer from a bundle by name.
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, f"memory-aware-jobs {serial:x}")])
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), serial)
        .not_valid_before(now - _BACKDATED)
        .not_valid_after(now + LIFETIME)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(host)]), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
        .public_bytes(Encoding.PEM)
    )
    return Keys(certificate, key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()), certificate)


class _MissingError(Exception):
    pass


class Issuer:
    def __init__(
        self,
        client: Client,
        namespace: str,
        secret: str,
        configuration: str,
        serving: ServingCertificate,
        clock: Callable[[], float],
    ) -> None:
        """`client` must let a standby write: during an upgrade, the leader may be of a release that makes none."""
        self._client, self._namespace, self._secret, self._configuration = client, namespace, secret, configuration
        self._serving, self._clock = serving, clock
        self._changed = asyncio.Event()
        self._problem = ""

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            for resource, name in ((SECRETS, self._secret), (WEBHOOK_CONFIGURATIONS, self._configuration)):
                wake = Handlers(lambda _: self._changed.set(), lambda _: self._changed.set())
                informer = Informer(self._client, resource, wake, [self._namespace], fields=f"metadata.name={name}")
                group.create_task(informer.run())
            while True:
                self._changed.clear()
                pause = await self._try()
                await asyncio.sleep(_PAUSE_SECONDS)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._changed.wait(), pause)

    async def _try(self) -> float:
        """Returns when to look again, if nothing changes."""
        try:
            await self.reconcile()
        except (ApiError, OSError, _MissingError) as error:
            if isinstance(error, ApiError) and error.status == 409:
                return 0
            if str(error) != self._problem:
                self._problem = str(error)
                log.warning("cannot keep the webhook's certificate: %s", error)
            return _RETRY_SECONDS
        self._problem = ""
        return _CHECK_SECONDS

    async def reconcile(self) -> None:
        # In this order: if another replica publishes a newer bundle meanwhile, our patch conflicts.
        configuration = await self._client.get(WEBHOOK_CONFIGURATIONS, None, self._configuration)
        secret = await self._client.get(SECRETS, self._namespace, self._secret)
        webhooks = objects(configuration, "webhooks")
        service = mapping(next(iter(webhooks), None), "clientConfig", "service")
        if not (configuration and service and secret):
            missing = f"Secret {self._secret}" if service else f"MutatingWebhookConfiguration {self._configuration}"
            raise _MissingError(f"the {missing} is missing: apply the chart again")
        # An upgrade that turns to another certificate changes the caBundle while earlier replicas still run.
        if text(configuration, "metadata", "annotations", names.CA_SECRET_ANNOTATION) != self._secret:
            raise _MissingError(f"{self._configuration} lacks {names.CA_SECRET_ANNOTATION}={self._secret}")
        stored = Keys(*(b64decode(mapping(secret, "data").get(each) or "") for each in _SECRET_KEYS))
        host = f"{service['name']}.{service['namespace']}.svc"
        keys = renewed(stored, host, datetime.fromtimestamp(self._clock(), UTC))
        if keys != stored:
            data = {name: b64encode(value).decode() for name, value in zip(_SECRET_KEYS, keys, strict=True)}
            await self._client.patch(SECRETS, self._namespace, self._secret, _unless_changed(secret) | {"data": data})
            log.info("made a certificate for %s", host)
        bundle = b64encode(keys.bundle).decode()
        if behind := [each["name"] for each in webhooks if each["clientConfig"].get("caBundle") != bundle]:
            entries = [{"name": name, "clientConfig": {"caBundle": bundle}} for name in behind]
            patch = _unless_changed(configuration) | {"webhooks": entries}
            await self._client.patch(WEBHOOK_CONFIGURATIONS, None, self._configuration, patch, "strategic")
        # Only now that the API server trusts it.
        self._serving.load(keys.certificate, keys.key)


def _unless_changed(body: Json) -> Json:
    return {"metadata": {"resourceVersion": body["metadata"]["resourceVersion"]}}
