"""The webhook's serving certificate, which can be replaced while it is in use."""

import asyncio
import logging
import ssl
import tempfile
from pathlib import Path

log = logging.getLogger(__name__)

_CHECK_SECONDS = 2


class ServingCertificate:
    """A missing or damaged one does not stop the operator: only admission waits for it."""

    def __init__(self) -> None:
        self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.context.sni_callback = self._use_latest
        self._latest = self.context
        self._loaded = b""
        self._problem = ""

    def load(self, certificate: bytes, key: bytes) -> None:
        """Both in PEM. Raises OSError if they cannot be used, and then keeps the earlier ones."""
        # Python reads keys only from files, and a container's root may be read-only.
        with tempfile.NamedTemporaryFile(dir="/dev/shm", buffering=0) as file:
            file.write(certificate + b"\n" + key)
            self._load_files(Path(file.name), Path(file.name))

    def _load_files(self, certificate: Path, key: Path) -> None:
        contents = certificate.read_bytes() + key.read_bytes()
        if contents != self._loaded:
            # Into a new context: a failed load would spoil the one that is in use.
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, key)
            self._latest, self._loaded = context, contents

    def read(self, folder: Path) -> None:
        try:
            self._load_files(folder / "tls.crt", folder / "tls.key")
            self._problem = ""
        except OSError as error:
            if str(error) != self._problem:
                self._problem = str(error)
                log.warning("cannot load the webhook's certificate from %s: %s", folder, error)

    async def follow(self, folder: Path) -> None:
        """For a certificate that someone else renews."""
        while True:
            self.read(folder)
            await asyncio.sleep(_CHECK_SECONDS)

    def _use_latest(self, connection: ssl.SSLSocket | ssl.SSLObject, _: str | None, __: object) -> None:
        connection.context = self._latest
