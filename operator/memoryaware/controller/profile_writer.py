"""The one writer of MemoryProfiles."""

import asyncio
from collections.abc import Callable
from enum import Enum, auto
from weakref import WeakValueDictionary

from memoryaware.api import names
from memoryaware.api.profile import ProfileStatus
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.resources import PROFILES
from memoryaware.controller.informers.related import Related


class Written(Enum):
    CREATED = auto()
    UPDATED = auto()
    UNCHANGED = auto()
    DAMAGED = auto()
    CONFLICT = auto()
    """Someone else changed it. The cache now has their version, so the change can be made again."""


class ProfileWriter:
    def __init__(self, client: Client, related: Related) -> None:
        self._client, self._related = client, related
        # Our own changes take turns. The resourceVersion guards against any other writer.
        self._locks: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()

    async def write(
        self,
        namespace: str,
        name: str,
        change: Callable[[ProfileStatus], ProfileStatus],
        policy: str,
        is_large: bool = False,
    ) -> Written:
        """Raises ApiError if the write is refused. A profile made for a `policy` expires when it is not used."""
        store = self._related.profiles
        async with self._locks.setdefault((namespace, name), asyncio.Lock()):
            known, (before, _) = store.get(namespace, name), self._related.profile(namespace, name)
            if before is None:
                return Written.DAMAGED
            # A large change takes a tenth of a second, for which the webhook must not stand still.
            after = await asyncio.to_thread(change, before) if is_large else change(before)
            if after is before:
                return Written.UNCHANGED
            labels = {"labels": {names.POLICY_LABEL: policy}} if policy else {}
            metadata = known["metadata"] if known else {"name": name, "namespace": namespace, **labels}
            body = {
                "apiVersion": names.API_VERSION,
                "kind": names.PROFILE_KIND,
                "metadata": metadata,
                "status": after.to_json(),
            }
            try:
                store.put(await (self._client.replace if known else self._client.create)(PROFILES, body))
            except ApiError as error:
                if error.status != 409 and not (error.status == 404 and known):
                    raise
                store.refresh(known, await self._client.get(PROFILES, namespace, name))
                return Written.CONFLICT
            return Written.UPDATED if known else Written.CREATED
