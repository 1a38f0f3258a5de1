"""Keeping the profiles that policies made within their bound, and telling of damaged ones."""

import asyncio
import logging
import math
from collections import Counter
from collections.abc import Callable, Iterable

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.events import Event
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError, NotLeaderError
from memoryaware.cluster.resources import PROFILES
from memoryaware.controller.informers.profile_store import ProfileStore, summary_of
from memoryaware.controller.runtime.concurrency import each
from memoryaware.controller.runtime.recorder import RecordEvent
from memoryaware.policies.expiry import is_expired, namespace_limit, surplus

log = logging.getLogger(__name__)

# Events last an hour too, so a damaged profile always has one.
_SWEEP_SECONDS = 3600
_TICK_SECONDS = 2


class ProfileKeeper:
    def __init__(
        self, client: Client, store: ProfileStore, most: int, record: RecordEvent, clock: Callable[[], float]
    ) -> None:
        self._client, self._store, self._most, self._record, self._clock = client, store, most, record, clock
        self._made: Counter[str] = Counter()
        self._limit = namespace_limit((), most)
        self._grown: set[str] = set()
        self._newly_damaged: set[tuple[str, str]] = set()
        self._swept_at = -math.inf
        store.subscribe(self._changed)

    def limit_reached(self, namespace: str) -> int:
        """The namespace's limit, if it has that many profiles; else 0."""
        return self._limit if self._made[namespace] >= self._limit else 0

    async def run(self) -> None:
        """On the leader."""
        while True:
            await self.tidy()
            await asyncio.sleep(_TICK_SECONDS)

    async def tidy(self) -> None:
        now, store = self._clock(), self._store
        is_sweep = now >= self._swept_at + _SWEEP_SECONDS
        damaged, self._newly_damaged = self._newly_damaged, set()
        self._tell_of_damage(store if is_sweep else filter(None, (store.get(*key) for key in damaged)))
        if is_sweep:
            self._swept_at, self._grown = now, set(self._made)
            await each([body for body in store if _is_made(body) and is_expired(summary_of(body), now)], self._delete)
        before, self._limit = self._limit, namespace_limit(self._made.values(), self._most)
        grown, self._grown = set(self._made) if self._limit < before else self._grown, set()
        for namespace in filter(self.limit_reached, grown):
            made = {name: body for name, body in store.by_name(namespace).items() if _is_made(body)}
            extra = surplus({name: summary_of(body) for name, body in made.items()}, self._limit)
            await each([made[name] for name in extra], self._evict)

    def _changed(self, before: Json | None, after: Json | None) -> None:
        metadata = (after or before or {})["metadata"]
        namespace = metadata["namespace"]
        added = bool(after and _is_made(after)) - bool(before and _is_made(before))
        self._made[namespace] += added
        if not self._made[namespace]:
            del self._made[namespace]
            self._grown.discard(namespace)
        elif added > 0:
            self._grown.add(namespace)
        if after and summary_of(after).damage not in ("", before and summary_of(before).damage):
            self._newly_damaged.add((namespace, metadata["name"]))

    def _tell_of_damage(self, profiles: Iterable[Json]) -> None:
        for body in profiles:
            if damage := summary_of(body).damage:
                message = f"Nothing is learned from this profile or added to it: {damage}. Delete it to start afresh."
                self._say(body, Event("ProfileDamaged", message, warning=True))

    async def _evict(self, profile: Json) -> None:
        days = summary_of(profile).days
        if await self._delete(profile) and days > 1:
            message = (
                f"Deleted with {days} days of history, since the namespace has its limit of {self._limit} profiles. "
                "Raise the chart's maxProfiles."
            )
            self._say(profile, Event("ProfileEvicted", message, warning=True))

    async def _delete(self, profile: Json) -> bool:
        metadata = profile["metadata"]
        try:
            unchanged = {key: metadata[key] for key in ("uid", "resourceVersion")}
            await self._client.delete(PROFILES, metadata["namespace"], metadata["name"], unchanged)
        except (ApiError, NotLeaderError) as error:
            if isinstance(error, ApiError) and error.status not in (404, 409):
                log.warning("cannot delete MemoryProfile %s/%s: %s", metadata["namespace"], metadata["name"], error)
            return False
        self._store.delete(profile)
        return True

    def _say(self, profile: Json, event: Event) -> None:
        about = {key: profile["metadata"][key] for key in ("namespace", "name", "uid")}
        log.warning("MemoryProfile %s/%s: %s", about["namespace"], about["name"], event.message)
        self._record({"apiVersion": names.API_VERSION, "kind": names.PROFILE_KIND, **about}, event)


def _is_made(profile: Json) -> bool:
    return summary_of(profile).is_policy_made
