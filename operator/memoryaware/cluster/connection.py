"""Credentials and HTTP, through the official client's asyncio side.

Bodies go as plain data: the client's typed models reject valid pods that have fields newer than they are.
"""

import asyncio
import os
import time
from collections.abc import AsyncGenerator, Mapping
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

import aiohttp
import aiohttp_socks
import orjson
from kubernetes.aio import config
from kubernetes.aio.client import ApiClient, Configuration
from multidict import CIMultiDict
from yarl import URL

from memoryaware import __version__
from memoryaware.api.base import Json
from memoryaware.api.text import clean
from memoryaware.cluster import codec, tls
from memoryaware.cluster.credential_plugin import Credential, run_plugin
from memoryaware.cluster.errors import ApiError, NoClusterError
from memoryaware.cluster.kubeconfig import load_context
from memoryaware.cluster.proxies import proxy_for

_OWN_NAMESPACE_FILE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
_SOCKS_ERRORS = (
    *(aiohttp_socks.ProxyError, aiohttp_socks.ProxyConnectionError, aiohttp_socks.ProxyTimeoutError),
    asyncio.IncompleteReadError,
)
_NETWORK_ERRORS = (aiohttp.ClientError, TimeoutError, OSError, *_SOCKS_ERRORS)
_RELOAD_AT_MOST_EVERY_SECONDS = 5
_USER_AGENT = f"memoryaware/{__version__}"


class _Login(NamedTuple):
    configuration: Any
    namespace: str
    context: str | None = None
    impersonation: tuple[tuple[str, str], ...] = ()
    from_plugin: Credential | None = None


async def _log_in(kubeconfig: str | None, context: str | None) -> _Login:
    configuration = Configuration()
    path = kubeconfig or os.environ.get("KUBECONFIG")
    try:
        if not path and not context and "KUBERNETES_SERVICE_HOST" in os.environ:
            path = "the pod's service account"
            config.load_incluster_config(client_configuration=configuration)
            return _Login(configuration, _OWN_NAMESPACE_FILE.read_text().strip())  # noqa: ASYNC240
        path = path or "~/.kube/config"
        chosen = await load_context(path, context, configuration)
        credential = (
            await run_plugin(chosen.plugin, chosen.cluster, configuration.ssl_ca_cert) if chosen.plugin else None
        )
        if credential and credential.token:
            configuration.api_key["BearerToken"] = f"Bearer {credential.token}"
        return _Login(configuration, chosen.namespace, chosen.name, chosen.impersonation, credential)
    except Exception as error:  # the loader lets YAML, file and lookup errors through as they are
        raise NoClusterError(f"cannot use {path}: {clean(str(error), 400)}") from error


class Connection:
    """Requests time out after `timeout` seconds; streams only while connecting."""

    def __init__(self, login: _Login, kubeconfig: str | None, timeout: float) -> None:
        self.configuration = configuration = login.configuration
        self.namespace = login.namespace
        self._proxy = proxy_for(configuration.host, configuration.proxy)
        self._tls = tls.client_context(configuration)
        # The context is kept by name, so that a later `kubectl config use-context` does not change our user.
        self._source = kubeconfig, login.context
        self._timeout = timeout
        self._certificate = b""
        self._use(login)
        self._loaded_at = time.monotonic()
        self._reloading = asyncio.Lock()
        # The session's options choose the proxy. The client would take a SOCKS proxy for an HTTP one.
        configuration.proxy = None
        self._closing = AsyncExitStack()
        self._api = self._new_client()

    @classmethod
    async def open(cls, kubeconfig: str | None = None, context: str | None = None, timeout: float = 30) -> "Connection":
        """Uses `kubeconfig`, else KUBECONFIG, else the pod's service account, else ~/.kube/config."""
        login = await _log_in(kubeconfig, context)
        try:
            return cls(login, kubeconfig, timeout)
        except OSError as error:
            raise NoClusterError(f"cannot use the cluster's certificates: {error}") from error
        except ValueError as error:
            raise NoClusterError(f"cannot connect to {login.configuration.host}: {error}") from error

    async def close(self) -> None:
        await self._closing.aclose()

    def _new_client(self) -> Any:
        self.configuration.client_session_kwargs = options = self._session_options()
        client = ApiClient(self.configuration)
        self._closing.push_async_callback(options["connector"].close)
        self._closing.push_async_callback(client.close)
        return client

    def new_session(self, *middlewares: aiohttp.ClientMiddlewareType) -> aiohttp.ClientSession:
        """For kopf: a session with the same route and TLS, and always the current credentials. The caller closes it."""
        server = URL(self.configuration.host).origin()

        async def sign(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
            if request.url.origin() == server:  # and not where a redirect leads
                request.headers.update(await self._identity_headers())
            try:
                return await send(request)
            except _SOCKS_ERRORS as error:  # kopf retries only aiohttp's own errors
                raise aiohttp.ClientConnectionError(str(error)) from error

        return aiohttp.ClientSession(
            headers={"User-Agent": _USER_AGENT}, middlewares=[*middlewares, sign], **self._session_options()
        )

    def _session_options(self) -> dict[str, Any]:
        # No limit on connections: watches hold theirs, and the Lease must never wait for one.
        if self._proxy and self._proxy.startswith("socks5:"):
            connector = aiohttp_socks.ProxyConnector.from_url(self._proxy, rdns=True, ssl=self._tls, limit=0)
            return {"connector": connector, "trust_env": False}
        return {"connector": aiohttp.TCPConnector(ssl=self._tls, limit=0), "proxy": self._proxy, "trust_env": False}

    async def authorization(self) -> str | None:
        """The Authorization header. A service account's token is read again as it rotates, a plugin's as it expires."""
        if self._expires_at is not None and time.time() >= self._expires_at:
            await self.reload_credentials()
        value: str | None = await self.configuration.get_api_key_with_prefix("BearerToken", alias="authorization")
        return value and value.strip()

    async def _identity_headers(self) -> CIMultiDict[str]:
        headers = CIMultiDict(self._impersonation)
        if authorization := await self.authorization():
            headers["Authorization"] = authorization
        return headers

    async def reload_credentials(self) -> None:
        """Get a fresh token or certificate, from a file or a credential plugin."""
        async with self._reloading:
            if time.monotonic() - self._loaded_at < _RELOAD_AT_MOST_EVERY_SECONDS:
                return
            # If this fails we keep what we have, and the server's 401 reports the problem.
            with suppress(NoClusterError, OSError):
                login = await _log_in(*self._source)
                if login.configuration.host == self.configuration.host:
                    had = self._certificate
                    self._use(login)
                    if self._certificate != had:
                        self._api = self._new_client()  # open connections go on with the old certificate
            self._loaded_at = time.monotonic()

    def _use(self, login: _Login) -> None:
        fresh, credential = login.configuration, login.from_plugin
        if credential and credential.certificate_and_key:
            tls.present_certificate(self._tls, credential.certificate_and_key)
            self._certificate = credential.certificate_and_key.encode()
        elif fresh.cert_file:
            self._tls.load_cert_chain(fresh.cert_file, fresh.key_file)
            self._certificate = Path(fresh.cert_file).read_bytes()
        self.configuration.api_key = fresh.api_key
        self.configuration.refresh_api_key_hook = fresh.refresh_api_key_hook
        self._impersonation = login.impersonation
        self._expires_at = credential.expires_at if credential else None

    async def send(
        self,
        method: str,
        path: str,
        params: Mapping[str, str],
        body: object = None,
        content_type: str = "application/json",
    ) -> Json:
        timeout = aiohttp.ClientTimeout(total=self._timeout)
        try:
            async with await self._start(method, path, params, body, content_type, timeout) as response:
                answer: Json = codec.loads(await response.read())
                return answer
        except (*_NETWORK_ERRORS, orjson.JSONDecodeError) as error:
            raise self._no_answer(error) from error

    async def stream(
        self, path: str, params: Mapping[str, str], idle_timeout: float | None = None
    ) -> AsyncGenerator[bytes]:
        """The body of a GET, in pieces as they arrive: for watches and logs."""
        timeout = aiohttp.ClientTimeout(sock_connect=self._timeout, sock_read=idle_timeout)
        try:
            async with await self._start("GET", path, params, None, "application/json", timeout) as response:
                async for piece in response.content.iter_any():
                    yield piece
        except _NETWORK_ERRORS as error:
            raise self._no_answer(error) from error

    async def _start(
        self,
        method: str,
        path: str,
        params: Mapping[str, str],
        body: object,
        content_type: str,
        timeout: aiohttp.ClientTimeout,
    ) -> aiohttp.ClientResponse:
        headers = await self._identity_headers()
        headers.update({"Accept": "application/json, */*", "Content-Type": content_type, "User-Agent": _USER_AGENT})
        url = self.configuration.host + path + (f"?{urlencode(params)}" if params else "")
        response: aiohttp.ClientResponse = (
            await self._api.call_api(method, url, headers, body, None, timeout)
        ).response
        if response.status < 300:
            return response
        async with response:
            message = _message_in(await response.read())
        if response.status == 401:
            await self.reload_credentials()
        retry_after = response.headers.get("Retry-After", "")
        raise ApiError(response.status, message, int(retry_after) if retry_after.isdecimal() else 0)

    def _no_answer(self, error: Exception) -> ApiError:
        return ApiError(0, f"no answer from {self.configuration.host}: {clean(str(error), 200) or 'timed out'}")


def _message_in(body: bytes) -> str:
    try:
        return clean(orjson.loads(body)["message"], 2000)
    except (ValueError, LookupError, TypeError):
        return clean(body[:2000].decode(errors="replace"))
