"""Writing outcomes to their workloads' profiles in batches."""

import logging
from collections.abc import Callable
from functools import partial

from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError
from memoryaware.controller.informers.related import Related
from memoryaware.controller.profile_writer import ProfileWriter, Written
from memoryaware.controller.runtime.concurrency import each
from memoryaware.controller.runtime.namespace_metrics import NamespaceMetrics
from memoryaware.controller.runtime.workqueue import NEVER, ObjectKey, Queue
from memoryaware.policies.outcome import Outcome
from memoryaware.policies.record import MAX_BATCH, record_outcomes

log = logging.getLogger(__name__)

# How long an outcome may wait for others to share its write. A retry or a next run may depend on the first kind.
_SHORTAGE_SECONDS = 0.2
_FAILURE_SECONDS = 2
_FIRST_SUCCESS_SECONDS = 10
_SUCCESS_SECONDS = 30
_SMALL_BATCH = 20
_MOST_WAITING = 20_000


class OutcomeQueue:
    def __init__(
        self,
        client: Client,
        related: Related,
        queue: Queue[ObjectKey],
        metrics: NamespaceMetrics,
        clock: Callable[[], float],
    ) -> None:
        self._related, self._queue, self._clock = related, queue, clock
        self._metrics, self._writer = metrics, ProfileWriter(client, related)
        self._waiting: dict[ObjectKey, list[Outcome]] = {}

    def add(self, namespace: str, outcome: Outcome) -> None:
        key = ObjectKey(namespace, outcome.identity.profile)
        waiting = self._waiting.setdefault(key, [])
        if len(waiting) < _MOST_WAITING:
            waiting.append(outcome)
        if outcome.need or outcome.was_retry or len(waiting) >= MAX_BATCH:
            self._queue.add_after(key, _SHORTAGE_SECONDS)
        elif outcome.ended.failed:
            self._queue.add_after(key, _FAILURE_SECONDS)
        else:
            self._queue.add_after(key, _SUCCESS_SECONDS if self._related.profiles.get(*key) else _FIRST_SUCCESS_SECONDS)

    async def reconcile(self, key: ObjectKey) -> float:
        batch = self._waiting.get(key, [])[:MAX_BATCH]
        if batch and not await self._write(key, batch):
            return 0
        # By identity, since a flush at shutdown may have written some of them meanwhile.
        written = set(map(id, batch))
        rest = [outcome for outcome in self._waiting.pop(key, ()) if id(outcome) not in written]
        if rest:
            self._waiting[key] = rest
        return 0 if rest and len(batch) == MAX_BATCH else NEVER

    async def flush(self) -> None:
        """As the operator stops. The pods of these outcomes may be gone by the time that the next leader lists them."""
        await each(list(self._waiting), self.reconcile)

    async def _write(self, key: ObjectKey, batch: list[Outcome]) -> bool:
        """False if the profile had changed, so that the batch must be added to the new one."""
        change = partial(record_outcomes, outcomes=batch, now=self._clock())
        try:
            written = await self._writer.write(*key, change, batch[-1].policy, is_large=len(batch) > _SMALL_BATCH)
        except ApiError as error:
            if not (error.is_refusal or error.status == 404):
                raise
            log.warning("cannot write MemoryProfile %s/%s: %s", *key, error)
            return True
        for outcome in batch if written in (Written.CREATED, Written.UPDATED) else ():
            self._metrics.add_pod(key.namespace, outcome.ended)
        return written is not Written.CONFLICT
