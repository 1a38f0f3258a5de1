"""TLS that accepts the servers that Go clients accept, and verifies them as Go does."""

import ssl
import tempfile
from pathlib import Path
from typing import Any


class _ClientContext(ssl.SSLContext):
    """Applies `tls-server-name` to every connection. kopf and the SOCKS connector cannot pass it with a request."""

    server_name: str | None = None

    def wrap_bio(
        self,
        incoming: ssl.MemoryBIO,
        outgoing: ssl.MemoryBIO,
        server_side: bool = False,
        server_hostname: str | bytes | None = None,
        session: ssl.SSLSession | None = None,
    ) -> ssl.SSLObject:
        return super().wrap_bio(incoming, outgoing, server_side, self.server_name or server_hostname, session)


def client_context(configuration: Any) -> ssl.SSLContext:
    """For the official client's Configuration. Raises OSError for a certificate that cannot be read.

    Python 3.13's default context adds VERIFY_X509_STRICT, which refuses the CAs of older clusters for lacking a key
    usage or key identifiers. Without that flag the chain, its dates and the server's name are still verified.
    """
    context = _ClientContext(ssl.PROTOCOL_TLS_CLIENT)
    context.server_name = configuration.tls_server_name
    # Go trusts any certificate in the kubeconfig, also an intermediate one.
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    if not configuration.verify_ssl:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    elif configuration.ssl_ca_cert:
        context.load_verify_locations(configuration.ssl_ca_cert)
    else:
        context.load_default_certs()
    return context


def present_certificate(context: ssl.SSLContext, certificate_and_key: str) -> None:
    """New connections use it. Python loads a key only from a file, so it is in a private folder for a moment."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "client.pem")
        path.write_text(certificate_and_key)
        context.load_cert_chain(path)
