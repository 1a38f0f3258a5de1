"""List, then watch: the one way in which the operator, the agent and the plugin follow objects."""

import asyncio
import logging
import math
import random
import time
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass

from memoryaware.api.base import Json
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.resources import Resource
from memoryaware.cluster.store import Listing, Store

log = logging.getLogger(__name__)

# The pause before the next request, by the number of failures in a row.
_BACKOFF_SECONDS = (0.1, 0.25, 0.5, 1, 2, 4)
_LONGEST_RETRY_AFTER_SECONDS = 60
_FAILURES_UNTIL_UNHEALTHY = 4
# After this many, the API server may be unable to resume from our resourceVersion, without saying 410.
_FAILURES_UNTIL_RELIST = 5
# A watch that has been open for this long was accepted, even if nothing has happened since.
_ESTABLISHED_SECONDS = 2
_UNAVAILABLE_RETRY_SECONDS = 30
_LOG_EVERY_SECONDS = 30


@dataclass
class _Scope:
    """The progress of the list and watch in one namespace, or in all."""

    namespace: str | None
    version: str = ""
    """Where the watch resumes. Empty if a list is needed."""
    has_synced: bool = False
    is_available: bool = True
    failures: int = 0
    error: ApiError | None = None
    watching_since: float = math.inf

    @property
    def is_established(self) -> bool:
        return time.monotonic() - self.watching_since >= _ESTABLISHED_SECONDS


class Informer:
    """Keeps a store up to date through errors and outages. It lists again only if its watch cannot be resumed."""

    def __init__(
        self,
        client: Client,
        resource: Resource,
        store: Store,
        namespaces: Sequence[str] = (),
        labels: str = "",
        fields: str = "",
        optional: bool = False,
        on_error: Callable[[ApiError], None] | None = None,
    ) -> None:
        """No `namespaces` means all. An `optional` resource that is forbidden or not installed counts as empty.

        `on_error` takes the place of logging. If it raises, `run` ends with that error.
        """
        self.resource = resource
        self._client, self._store, self._labels, self._fields = client, store, labels, fields
        self._optional, self._on_error = optional, on_error or self._log
        self._scopes = [_Scope(each) for each in (namespaces if resource.namespaced else ())] or [_Scope(None)]
        self._synced = asyncio.Event()
        self._logged_at = -math.inf

    @property
    def has_synced(self) -> bool:
        """The store has been filled once."""
        return self._synced.is_set()

    async def wait_for_sync(self) -> None:
        await self._synced.wait()

    @property
    def is_available(self) -> bool:
        """False while an optional resource cannot be read."""
        return all(scope.is_available for scope in self._scopes)

    @property
    def is_healthy(self) -> bool:
        """It has synced, and its requests do not keep failing."""
        return not self.problem

    @property
    def error(self) -> ApiError | None:
        """What its latest request failed with, if it did."""
        return next((scope.error for scope in self._scopes if scope.failures), None)

    @property
    def problem(self) -> str:
        """Why it is not healthy, or else empty."""
        for scope in self._scopes:
            if not scope.has_synced:
                return f"{self.resource.plural} have not been listed yet" + (f": {scope.error}" if scope.error else "")
            if scope.failures >= _FAILURES_UNTIL_UNHEALTHY and not scope.is_established:
                return f"cannot watch {self.resource.plural}: {scope.error}"
        return ""

    async def run(self, since: str = "") -> None:
        """Until cancelled. With a resourceVersion in `since`, the store is taken to be up to date as of then."""
        for scope in self._scopes if since else ():
            scope.version = since
            self._mark_synced(scope)
        tasks = [asyncio.create_task(self._follow(scope)) for scope in self._scopes]
        try:
            await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    async def list_once(self) -> None:
        """Fill the store without watching. Raises ApiError."""
        for scope in self._scopes:
            await self._list(scope)

    async def _follow(self, scope: _Scope) -> None:
        while True:
            pause = 0.0
            try:
                if not scope.version:
                    await self._list(scope)
                await self._watch(scope)
            except ApiError as error:
                pause = self._handle_error(scope, error)
            backoff = _BACKOFF_SECONDS[min(scope.failures, len(_BACKOFF_SECONDS) - 1)]
            await asyncio.sleep(max(pause, backoff * random.uniform(0.8, 1)))

    async def _list(self, scope: _Scope) -> None:
        uids, version = set(), "0"
        async for page in self._client.pages(self.resource, scope.namespace, self._labels, self._fields):
            version = page["metadata"]["resourceVersion"]
            for body in page["items"] or ():
                uids.add(body["metadata"]["uid"])
                self._deliver(self._store.put, body)
        self._store.prune(Listing(scope.namespace, int(version), uids))
        scope.version, scope.is_available = version, True
        self._mark_synced(scope)

    async def _watch(self, scope: _Scope) -> None:
        watch = self._client.watch(self.resource, scope.namespace, scope.version, self._labels, self._fields)
        scope.watching_since, has_delivered = time.monotonic(), False
        try:
            async with aclosing(watch) as events:
                async for kind, body in events:
                    if kind != "BOOKMARK":
                        self._deliver(self._store.delete if kind == "DELETED" else self._store.put, body)
                    scope.version, scope.failures = body["metadata"].get("resourceVersion", scope.version), 0
                    has_delivered = True
            if not (has_delivered or scope.is_established):
                raise ApiError(0, "the watch was closed at once, perhaps by a proxy")
            scope.failures = 0
        except ApiError as error:
            # With no answer at all, the time may have been spent on connecting.
            if scope.is_established and error.status:
                scope.failures = 0
            raise
        finally:
            scope.watching_since = math.inf

    def _deliver(self, receive: Callable[[Json], None], body: Json) -> None:
        try:
            receive(body)
        except Exception:  # One object that cannot be read must not stop the rest.
            name = "/".join(filter(None, (body["metadata"].get("namespace"), body["metadata"].get("name"))))
            log.exception("skipped %s %s, which cannot be read", self.resource.plural, name)

    def _handle_error(self, scope: _Scope, error: ApiError) -> float:
        """Returns the least time to wait."""
        if self._optional and error.status in (403, 404):
            if scope.is_available:
                log.warning("going on without %s: %s", self.resource.plural, error)
            scope.version, scope.is_available, scope.failures = "", False, 0
            self._mark_synced(scope)
            return _UNAVAILABLE_RETRY_SECONDS
        scope.failures, scope.error = scope.failures + 1, error
        if error.status == 410 or (error.status not in (0, 429) and scope.failures % _FAILURES_UNTIL_RELIST == 0):
            scope.version = ""
        if error.status != 410:
            self._on_error(error)
        return min(error.retry_after, _LONGEST_RETRY_AFTER_SECONDS)

    def _mark_synced(self, scope: _Scope) -> None:
        scope.has_synced = True
        if all(each.has_synced for each in self._scopes):
            self._synced.set()

    def _log(self, error: ApiError) -> None:
        if time.monotonic() - self._logged_at >= _LOG_EVERY_SECONDS:
            self._logged_at = time.monotonic()
            hint = " Are the CRDs installed?" if error.status == 404 else ""
            log.warning("cannot list or watch %s: %s.%s", self.resource.plural, error, hint)
