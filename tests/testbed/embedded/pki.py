"""A cluster's certificate authority, and the kubeconfigs made from it."""

import base64
import ipaddress
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID


class Authority:
    """Keeps its files in one folder, and creates itself there on first use.

    It has no key usage and no key identifiers, like the CAs of older clusters. Go clients accept that, and
    Python 3.13's default context does not.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.certificate = folder / "ca.crt"
        self._name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "testbed")])
        if self.certificate.exists():
            self._key = serialization.load_pem_private_key((folder / "ca.key").read_bytes(), None)
        else:
            folder.mkdir()
            self._key = self.new_key("ca")
            self._sign("ca", self._name, self._key, [x509.BasicConstraints(ca=True, path_length=0)], [])

    def new_key(self, stem: str) -> ec.EllipticCurvePrivateKey:
        key = ec.generate_private_key(ec.SECP256R1())
        layout = serialization.PrivateFormat.TraditionalOpenSSL
        pem = key.private_bytes(serialization.Encoding.PEM, layout, serialization.NoEncryption())
        (self._folder / f"{stem}.key").write_bytes(pem)
        return key

    def issue(self, stem: str, user: str, *, group: str = "", hosts: Sequence[str] = ()) -> tuple[Path, Path]:
        """Write a certificate and its key: a server's if `hosts` are given, otherwise a client's."""
        subject = [x509.NameAttribute(NameOID.COMMON_NAME, user)]
        if group:
            subject.append(x509.NameAttribute(NameOID.ORGANIZATION_NAME, group))
        purpose = ExtendedKeyUsageOID.SERVER_AUTH if hosts else ExtendedKeyUsageOID.CLIENT_AUTH
        extensions: list[x509.ExtensionType] = [x509.ExtendedKeyUsage([purpose])]
        if hosts:
            extensions.append(x509.SubjectAlternativeName([_host_name(host) for host in hosts]))
        self._sign(stem, x509.Name(subject), self.new_key(stem), [], extensions)
        return self._folder / f"{stem}.crt", self._folder / f"{stem}.key"

    def write_kubeconfig(self, target: Path, server: str, identity: tuple[Path, Path]) -> None:
        certificate, key, ca = (base64.b64encode(path.read_bytes()).decode() for path in (*identity, self.certificate))
        name = "testbed"
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": name, "cluster": {"server": server, "certificate-authority-data": ca}}],
            "users": [{"name": name, "user": {"client-certificate-data": certificate, "client-key-data": key}}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
            "current-context": name,
        }
        target.touch(mode=0o600)
        target.write_text(yaml.safe_dump(config))

    def _sign(
        self,
        stem: str,
        subject: x509.Name,
        key: ec.EllipticCurvePrivateKey,
        critical: list[x509.ExtensionType],
        optional: list[x509.ExtensionType],
    ) -> None:
        now = datetime.now(UTC)
        builder = x509.CertificateBuilder(
            issuer_name=self._name,
            subject_name=subject,
            public_key=key.public_key(),
            serial_number=x509.random_serial_number(),
            not_valid_before=now - timedelta(days=1),
            not_valid_after=now + timedelta(days=365),
        )
        for extension in critical + optional:
            builder = builder.add_extension(extension, critical=extension in critical)
        signed = builder.sign(self._key, hashes.SHA256())
        (self._folder / f"{stem}.crt").write_bytes(signed.public_bytes(serialization.Encoding.PEM))


def _host_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)
