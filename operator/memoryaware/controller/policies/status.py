"""Keeping each policy's status true."""

import asyncio
import itertools
import logging
from collections.abc import Callable
from typing import Any

import kopf
from pydantic import ValidationError

from memoryaware.api.base import Json
from memoryaware.api.policy import Admission, PolicyStatus
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError, NotLeaderError
from memoryaware.cluster.resources import POLICIES
from memoryaware.controller.informers.profile_store import summary_of
from memoryaware.controller.policies.cache import PolicyCache
from memoryaware.controller.policies.probe import PATIENCE, AdmissionProbe
from memoryaware.controller.policies.profile_keeper import ProfileKeeper
from memoryaware.controller.policies.watches import Watches
from memoryaware.controller.runtime.concurrency import each
from memoryaware.policies.policies import Policy
from memoryaware.policies.status import policy_status
from memoryaware.views.fields import condition, mapping, status_of

log = logging.getLogger(__name__)

_TICK_SECONDS = 2
_TICKS_A_REFRESH = 3


class StatusWriter:
    def __init__(
        self,
        client: Client,
        cache: PolicyCache,
        watches: Watches,
        keeper: ProfileKeeper,
        probe: AdmissionProbe | None,
        clock: Callable[[], float],
    ) -> None:
        """There is no `probe` without a webhook."""
        self._client, self._cache, self._watches, self._clock = client, cache, watches, clock
        self._keeper, self._probe = keeper, probe

    def register(self, registry: kopf.OperatorRegistry, may_write: Callable[[], bool]) -> None:
        @kopf.on.event(POLICIES.group, POLICIES.version, POLICIES.plural, registry=registry)
        async def policy_changed(event: Any, **_: Any) -> None:
            body = event["object"]
            if event["type"] != "DELETED" and _is_behind(body) and may_write():
                await self.refresh(body)

    async def keep_fresh(self) -> None:
        """Not a kopf timer, whose finalizer would keep a policy from being deleted once the operator is gone."""
        for tick in itertools.count():
            await asyncio.sleep(_TICK_SECONDS)
            due = [body for body in self._cache.store if tick % _TICKS_A_REFRESH == 0 or not _is_ready(body)]
            await each(due, self.refresh)

    async def refresh(self, body: Json) -> None:
        namespace, name = body["metadata"]["namespace"], body["metadata"]["name"]
        # Most need no request, and a thousand in a row must not hold up the webhook.
        await asyncio.sleep(0)
        try:
            await self._refresh(namespace, name)
        except (ApiError, NotLeaderError) as error:
            log.debug("the status of MemoryPolicy %s/%s will be written later: %r", namespace, name, error)

    async def _refresh(self, namespace: str, name: str) -> None:
        body = self._cache.store.get(namespace, name)
        policy = next((each for each in self._cache.policies(namespace) if each.name == name), None)
        if body is None or policy is None:
            return
        before, metadata = _status_of(body), body["metadata"]
        for pause in PATIENCE if _is_behind(body) else ():
            if self._watches.problem(namespace):
                await asyncio.sleep(pause)
        if self._watches.is_starting(namespace) and not _is_behind(body):
            return  # a new leader's first lists are no reason to rewrite every status twice
        admission = await self._admission(namespace, policy, None if _is_behind(body) else before.admission)
        summaries = map(summary_of, self._cache.related.profiles.by_name(namespace).values())
        status = policy_status(
            policy,
            metadata["generation"],
            admission,
            [each.counts for each in summaries if each.policy == name],
            before,
            self._clock(),
            self._watches.problem(namespace),
            self._keeper.limit_reached(namespace),
        )
        if status != before:
            patch = {"metadata": {"resourceVersion": metadata["resourceVersion"]}, "status": status.to_json()}
            self._cache.store.put(await self._client.patch(POLICIES, namespace, name, patch, subresource="status"))

    async def _admission(self, namespace: str, policy: Policy, before: Admission | None) -> Admission:
        if not policy.assists:
            return Admission.NOT_NEEDED
        return await self._probe.check(namespace, before) if self._probe else Admission.DISABLED


def _is_behind(body: Json) -> bool:
    return bool(mapping(body, "status").get("observedGeneration") != body["metadata"]["generation"])


def _is_ready(body: Json) -> bool:
    return status_of(condition(body, "Ready")) == "True" and not _is_behind(body)


def _status_of(body: Json) -> PolicyStatus:
    try:
        return PolicyStatus.model_validate(mapping(body, "status"))
    except ValidationError:
        return PolicyStatus()
