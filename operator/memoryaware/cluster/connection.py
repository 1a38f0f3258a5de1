"""Credentials and HTTP, through the official client's asyncio side.

Bodies go as plain data: the client's typed models reject valid pods that have fields newer than they are.
"""

import os
import time
from collections.abc import AsyncGenerator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlencode
from urllib.request import getproxies

import aiohttp
import orjson
from kubernetes.aio import config
from kubernetes.aio.client import ApiClient, Configuration
from kubernetes.aio.config.kube_config import KubeConfigMerger

from memoryaware import __version__
from memoryaware.api.base import Json
from memoryaware.api.text import clean
from memoryaware.cluster.errors import ApiError, NoClusterError

_OWN_NAMESPACE_FILE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
_NETWORK_ERRORS = (aiohttp.ClientError, TimeoutError, OSError)
_RELOAD_AT_MOST_EVERY_SECONDS = 5


async def _load(kubeconfig: str | None, context: str | None) -> tuple[Any, str]:
    """The client's configuration and the default namespace."""
    configuration = Configuration()
    path = kubeconfig or os.environ.get("KUBECONFIG")
    try:
        if not path and not context and "KUBERNETES_SERVICE_HOST" in os.environ:
            config.load_incluster_config(client_configuration=configuration)
            return configuration, _OWN_NAMESPACE_FILE.read_text().strip()  # noqa: ASYNC240
        return configuration, await _load_kubeconfig(configuration, path or "~/.kube/config", context)
    except Exception as error:  # the loader lets YAML, file and lookup errors through as they are
        raise NoClusterError(f"cannot use {path or '~/.kube/config'}: {clean(str(error), 200)}") from error


async def _load_kubeconfig(configuration: Any, paths: str, context: str | None) -> str:
    """The client's loader, corrected where it would act as another user, or on another cluster, than kubectl does."""
    files = KubeConfigMerger(paths).config_files.values()
    context = context or next(filter(None, (each.get("current-context") for each in files)), None)
    loader = await config.load_kube_config(paths, context, client_configuration=configuration, persist_config=False)
    chosen = loader.current_context["context"]
    users = (
        each.get("user") or {}
        for file in files
        for each in file.get("users") or ()
        if each["name"] == chosen.get("user")
    )
    user = next(users, {})
    if user.get("as"):
        raise ValueError("it impersonates a user (as), which is not supported")
    if "exec" in user and not (configuration.api_key or configuration.cert_file):
        raise ValueError(f"its credential plugin, {user['exec'].get('command')}, failed: run kubectl to see why")
    return str(chosen.get("namespace") or "default")


class Connection:
    """Requests time out after `timeout` seconds; streams only while connecting."""

    def __init__(
        self, configuration: Any, namespace: str, source: tuple[str | None, str | None], timeout: float
    ) -> None:
        self.configuration = configuration
        self.namespace = namespace
        self.uses_proxy = bool(getproxies().keys() & {"http", "https", "all"})
        # Looking for proxies costs aiohttp a trip to a thread on every request.
        configuration.client_session_kwargs = {"trust_env": self.uses_proxy}
        # No limit: watches hold their connections, and the Lease must never wait for one.
        configuration.connection_pool_maxsize = 0
        self._api = ApiClient(configuration)
        self._source = source
        self._timeout = timeout
        self._loaded_at = time.monotonic()

    @classmethod
    async def open(cls, kubeconfig: str | None = None, context: str | None = None, timeout: float = 30) -> "Connection":
        """Uses `kubeconfig`, else KUBECONFIG, else the pod's service account, else ~/.kube/config."""
        configuration, namespace = await _load(kubeconfig, context)
        try:
            return cls(configuration, namespace, (kubeconfig, context), timeout)
        except OSError as error:
            raise NoClusterError(f"cannot use the cluster's certificates: {error}") from error

    async def close(self) -> None:
        await self._api.close()

    async def authorization(self) -> str | None:
        """The Authorization header. A service account's token is read again as it rotates."""
        value: str | None = await self.configuration.get_api_key_with_prefix("BearerToken", alias="authorization")
        return value and value.strip()

    async def reload_credentials(self) -> None:
        """Get a fresh token, from a file or an exec plugin."""
        if time.monotonic() - self._loaded_at < _RELOAD_AT_MOST_EVERY_SECONDS:
            return
        self._loaded_at = time.monotonic()
        try:
            fresh, _ = await _load(*self._source)
        except NoClusterError:
            return
        self.configuration.api_key = fresh.api_key
        self.configuration.refresh_api_key_hook = fresh.refresh_api_key_hook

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
                answer: Json = orjson.loads(await response.read())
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
        headers = {
            "Accept": "application/json, */*",
            "Content-Type": content_type,
            "User-Agent": f"memoryaware/{__version__}",
        }
        if authorization := await self.authorization():
            headers["Authorization"] = authorization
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
