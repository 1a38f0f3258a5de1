"""Prometheus' HTTP API. It has a session of its own, so that the kubeconfig's credentials cannot reach it."""

import asyncio
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

import aiohttp
import orjson
from yarl import URL

from memoryaware import __version__
from memoryaware.api.base import Json
from memoryaware.api.quantity import MI
from memoryaware.api.text import clean
from memoryaware.cli.errors import CliError
from memoryaware.cluster.proxies import proxy_for
from memoryaware.views.fields import objects, strings, text

# Parsed, an answer takes about ten times its size.
USUAL_ANSWER_BYTES = 4 * MI
LARGEST_ANSWER_BYTES = 64 * MI
# A little more than the two minutes after which Prometheus gives up by default.
_QUERY_SECONDS = 130
_QUERIES_AT_ONCE = 4
# Prometheus has 422 for too many samples and 503 for a timeout. Proxies and its relatives add the others.
_TOO_LARGE = frozenset({413, 422, 503, 504})
_HEADER = re.compile(r"([-!#$%&'*+.^_`|~0-9A-Za-z]+):[ \t]*([\t -~]+)")


class TooLargeError(CliError):
    """The same query may work for a shorter time."""


class Address(NamedTuple):
    url: URL
    headers: dict[str, str]

    def __str__(self) -> str:
        return f"Prometheus at {self.url.with_user(None).with_query(None)}"


def read_address(url: str, headers: Sequence[str]) -> Address:
    """The errors quote neither, since both may hold a password."""
    parsed = URL()
    with suppress(ValueError):
        parsed = URL(url)
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise CliError("--prometheus: give an address such as http://localhost:9090")
    found = [each for header in headers if (each := _HEADER.fullmatch(header.strip()))]
    if len(found) < len(headers):
        raise CliError("--prometheus-header: write it on one line, as in 'Authorization: Bearer TOKEN'")
    if parsed.user and any(each[1].lower() == "authorization" for each in found):
        raise CliError("give a user in --prometheus or an Authorization header, not both")
    return Address(parsed, {each[1]: each[2] for each in found})


class Prometheus:
    def __init__(self, address: Address, session: aiohttp.ClientSession) -> None:
        self.address, self._session = address, session
        self.warnings: set[str] = set()
        self._turn = asyncio.Semaphore(_QUERIES_AT_ONCE)

    async def at(self, query: str, moment: int, most: int = LARGEST_ANSWER_BYTES) -> list[Json]:
        return await self._ask("query", {"query": query, "time": moment}, most)

    async def over(self, query: str, first: int, last: int, step: int, most: int) -> list[Json]:
        return await self._ask("query_range", {"query": query, "start": first, "end": last, "step": step}, most)

    async def _ask(
        self, path: str, params: dict[str, str | int], most: int, seconds: float = _QUERY_SECONDS
    ) -> list[Json]:
        url = (self.address.url / "api/v1" / path).with_query(self.address.url.query).update_query(params)
        body = bytearray()
        try:
            # A redirect could carry the user's headers to another host.
            async with self._turn, asyncio.timeout(seconds), self._session.get(url, allow_redirects=False) as answer:
                async for piece in answer.content.iter_any():
                    body += piece
                    if len(body) > most:
                        raise TooLargeError(f"{self.address} gave an answer of more than {most // MI}MiB")
        except TimeoutError:
            raise TooLargeError(f"{self.address} did not answer within {seconds:g} s") from None
        except aiohttp.ClientConnectorCertificateError as error:
            hint = "if it has a private authority, name that in SSL_CERT_FILE"
            raise CliError(f"{self.address} has a certificate that is not trusted; {hint}") from error
        except aiohttp.ClientError as error:
            reason = error.message if isinstance(error, aiohttp.ClientResponseError) else error
            raise CliError(f"cannot reach {self.address}: {reason}") from error
        return self._result(answer, body)

    def _result(self, answer: aiohttp.ClientResponse, body: bytearray) -> list[Json]:
        parsed, status = None, answer.status
        with suppress(orjson.JSONDecodeError):
            parsed = orjson.loads(body)
        if status == 200 and text(parsed, "status") == "success":
            self.warnings.update(clean(each) for each in strings(parsed, "warnings"))
            return objects(parsed, "data", "result")
        said = clean(text(parsed, "error") or body[:200].decode(errors="replace"), 200)
        if status in (401, 403):
            fix = "check --prometheus-header" if self.address.headers else "give --prometheus-header 'NAME: VALUE'"
            raise CliError(f"{self.address} refused the request ({status} {answer.reason}): {fix}")
        if 300 <= status < 400:
            where = clean(answer.headers.get("Location", "").partition("?")[0], 200)
            raise CliError(f"{self.address} redirects to {where}: give that address, or if it is a login, a header")
        if status in (200, 404):
            raise CliError(f"{self.address} does not serve /api/v1/query ({status}): check the address and its path")
        is_too_large = status in _TOO_LARGE or re.search("exceed|too many|limit", said)
        raise (TooLargeError if is_too_large else CliError)(f"{self.address} answered {status}: {said}")

    async def check(self, seconds: float) -> None:
        """A query that costs nothing, so that a server that is down is not taken for one that wants smaller ones."""
        await self._ask("query", {"query": "vector(1)"}, USUAL_ANSWER_BYTES, seconds)


@asynccontextmanager
async def connected(address: Address, seconds: float) -> AsyncIterator[Prometheus]:
    try:
        proxy = proxy_for(str(address.url.with_user(None)), None)
    except ValueError as error:
        raise CliError(f"cannot reach {address}: {error}") from error
    headers = {"User-Agent": f"kubectl-maj/{__version__}", **address.headers}
    async with aiohttp.ClientSession(headers=headers, proxy=proxy, timeout=aiohttp.ClientTimeout()) as session:
        prometheus = Prometheus(address, session)
        await prometheus.check(seconds)
        yield prometheus
