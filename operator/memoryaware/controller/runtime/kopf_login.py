"""Giving kopf the same route and credentials that our own client uses."""

import asyncio
import itertools
from collections.abc import AsyncIterator, Sequence
from typing import Any, cast

import aiohttp
import kopf

from memoryaware.cluster import codec
from memoryaware.cluster.connection import Connection
from memoryaware.controller.runtime.kopf_watch import KopfWatch
from memoryaware.views.packed import MAX_DEPTH

_LOGIN_PAUSE_SECONDS = 1


def register_login(registry: kopf.OperatorRegistry, connection: Connection, watches: Sequence[KopfWatch]) -> None:
    logins = itertools.count()

    @kopf.on.login(registry=registry)
    async def login(**_: Any) -> kopf.AiohttpSession:
        """kopf logs in again after a 401, and closes the session that met it."""
        if next(logins):
            await asyncio.sleep(_LOGIN_PAUSE_SECONDS)
            await connection.reload_credentials()
        session = connection.new_session(*(each.read_lists for each in watches), _limit_depth)
        return kopf.AiohttpSession(server=connection.configuration.host, aiohttp_session=session)


async def _limit_depth(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """kopf parses and copies objects recursively, so one with deeply nested `managedFields` would stop it for all."""
    response = await send(request)
    response.content = cast(aiohttp.StreamReader, _ShallowJson(response.content))
    return response


class _ShallowJson:
    """A response's body: one JSON document, or one a line."""

    def __init__(self, content: aiohttp.StreamReader) -> None:
        self._content = content

    def __getattr__(self, name: str) -> Any:
        return getattr(self._content, name)

    async def read(self) -> bytes:
        return codec.cut(await self._content.read(), MAX_DEPTH)

    async def iter_chunked(self, size: int) -> AsyncIterator[bytes]:
        rest = b""
        async for piece in self._content.iter_chunked(size):
            lines, newline, rest = (rest + piece).rpartition(b"\n")
            yield codec.cut(lines, MAX_DEPTH) + newline
        yield codec.cut(rest, MAX_DEPTH)
