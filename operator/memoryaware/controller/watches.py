"""kopf's watches, on jobs and their surroundings. Its handlers only fill our caches, and write nothing."""

import asyncio
import itertools
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, cast

import kopf

from memoryaware.cluster.client import PAGE_SIZE
from memoryaware.cluster.connection import Connection
from memoryaware.cluster.resources import PODS, Resource
from memoryaware.controller.feed import Feed

_LOGIN_LASTS = timedelta(minutes=30)
_LOGIN_PAUSE_SECONDS = 1


class _NoDiffBase(kopf.DiffBaseStorage):
    """kopf would copy every object for a diff that only change handlers use, and we have none."""

    def build(self, *_: Any, **__: Any) -> kopf.BodyEssence:
        return {}

    def fetch(self, *_: Any, **__: Any) -> None:
        return None

    def store(self, *_: Any, **__: Any) -> None:
        return None


class _EndlessBackoff:
    """With an end to it, a long outage would stop the operator."""

    def __iter__(self) -> Iterator[float]:
        return itertools.chain((0.5, 1, 2, 3), itertools.repeat(5))


def _settings() -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.scanning.disabled = True
    settings.posting.enabled = False
    # Or kopf would kill the process ten minutes after any restart of the watches.
    settings.process.ultimate_exiting_timeout = None
    settings.queueing.exit_timeout = 0.1
    settings.persistence.diffbase_storage = _NoDiffBase()
    settings.queueing.idle_timeout = 0.1
    settings.networking.request_timeout = 60
    settings.networking.error_backoffs = _EndlessBackoff()
    settings.watching.chunk_size = PAGE_SIZE
    settings.watching.server_timeout, settings.watching.client_timeout = 300, 310
    settings.watching.connect_timeout = 10
    return settings


def _registry(connection: Connection, feed: Feed) -> kopf.OperatorRegistry:
    registry = kopf.OperatorRegistry()
    logins = itertools.count()

    @kopf.on.login(registry=registry)
    async def login(**_: Any) -> kopf.ConnectionInfo:
        if next(logins):
            await asyncio.sleep(_LOGIN_PAUSE_SECONDS)
            await connection.reload_credentials()
        return await _credentials(connection)

    def register(resource: Resource) -> None:
        @kopf.on.event(resource.group, resource.version, resource.plural, id=resource.plural, registry=registry)
        async def changed(event: Any, **_: Any) -> None:
            feed.take(resource, event["type"], event["object"])

    for resource in feed.resources:
        if resource is not PODS:
            register(resource)
    return registry


async def _credentials(connection: Connection) -> kopf.ConnectionInfo:
    """kopf never again accepts credentials that met a 401. A new expiry makes the same ones count as new."""
    known = connection.configuration
    scheme, _, token = (await connection.authorization() or "").partition(" ")
    return kopf.ConnectionInfo(
        server=known.host,
        ca_path=known.ssl_ca_cert,
        insecure=not known.verify_ssl,
        scheme=scheme or None,
        token=token or None,
        certificate_path=known.cert_file,
        private_key_path=known.key_file,
        proxy_url=known.proxy,
        trust_env=connection.uses_proxy,
        expiration=datetime.now(UTC) + _LOGIN_LASTS,
    )


async def watch(connection: Connection, feed: Feed, namespaces: Sequence[str], on_start: Callable[[], None]) -> None:
    """Until kopf gives up. `on_start` is called once kopf has taken over the signals.

    Not by `kopf.operator`, which on its way out cancels every task that was made after it began, ours included.
    """
    tasks = await kopf.spawn_tasks(
        registry=_registry(connection, feed),
        settings=_settings(),
        standalone=True,
        # Only peering uses it, but kopf would look up the user's name, which a container may not have.
        identity=cast(Any, "memoryaware"),
        clusterwide=not namespaces,
        namespaces=list(namespaces),
    )
    on_start()
    try:
        ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        # After one watcher's error, kopf leaves the others running.
        leftovers = {*tasks, *(task for task in asyncio.all_tasks() if task.get_name().startswith("watcher for "))}
        for task in leftovers:
            task.cancel()
        await asyncio.gather(*leftovers, return_exceptions=True)
    for task in ended:
        task.result()
