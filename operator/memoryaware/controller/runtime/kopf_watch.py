"""A store that kopf keeps up to date."""

import asyncio
import logging
from collections.abc import Sequence
from typing import Any

import aiohttp
import kopf

from memoryaware.cluster import codec
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.resources import Resource
from memoryaware.cluster.store import Listing, Store

log = logging.getLogger(__name__)

_UNAVAILABLE_RETRY_SECONDS = 30


class KopfWatch:
    """A resource that is forbidden or not installed counts as empty.

    kopf does not say when a list has ended, or what was deleted between two watches: a `kopf.index` would keep such an
    object for good. So the objects go into a store, and we read the answers to kopf's lists as they pass.
    """

    def __init__(
        self, registry: kopf.OperatorRegistry, resource: Resource, store: Store, namespaces: Sequence[str]
    ) -> None:
        self._resource, self._store = resource, store
        self._namespace_at = {resource.path(each): each for each in namespaces or (None,)}
        self._listed_uids: dict[str | None, set[str]] = {}
        self._unlisted = set(self._namespace_at.values())
        self._synced = asyncio.Event()

        @kopf.on.event(resource.group, resource.version, resource.plural, registry=registry)
        async def changed(event: Any, **_: Any) -> None:
            (store.delete if event["type"] == "DELETED" else store.put)(event["object"])

    @property
    def has_synced(self) -> bool:
        return self._synced.is_set()

    async def wait_for_sync(self) -> None:
        await self._synced.wait()

    @property
    def problem(self) -> str:
        return "" if self.has_synced else f"{self._resource.plural} have not been listed yet"

    async def wait_for_crd(self, client: Client) -> None:
        """kopf looks for its resources only as it starts."""
        while True:
            try:
                await anext(client.pages(self._resource, next(iter(self._namespace_at.values()))))
                return
            except ApiError as error:
                if error.status == 403:
                    return
                if error.status != 404:
                    raise
                if not self.has_synced:
                    log.warning("going on without %s: %s", self._resource.plural, error)
                self._synced.set()
            await asyncio.sleep(_UNAVAILABLE_RETRY_SECONDS)

    async def read_lists(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        """A middleware for kopf's session. The server's address may end in a path, as it does behind Rancher."""
        response, url = await send(request), request.url
        path = next((each for each in self._namespace_at if url.path.endswith(each)), None)
        if path is None or "watch" in url.query or response.status not in (200, 403):
            return response
        namespace = self._namespace_at[path]
        if response.status == 200:
            page = codec.loads(await response.read())
            uids = self._listed_uids[namespace] = self._listed_uids[namespace] if "continue" in url.query else set()
            for body in page["items"]:
                uids.add(body["metadata"]["uid"])
                self._store.put(body)
            if page["metadata"].get("continue"):
                return response
            self._store.prune(Listing(namespace, int(page["metadata"]["resourceVersion"]), uids))
        self._unlisted.discard(namespace)
        if not self._unlisted:
            self._synced.set()
        return response
