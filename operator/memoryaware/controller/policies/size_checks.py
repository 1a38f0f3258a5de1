"""Asking the API server whether a raised size would be accepted: by guardrails, and by the pod's Kueue queue.

No cache can say what an admission rule will refuse. So a size is dry-run before it is used, and the answer is shared by
all pods of that workload and size. Nothing here changes the cluster.
"""

import asyncio
import logging
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from memoryaware.api.base import Json
from memoryaware.api.inner import InnerLimit
from memoryaware.api.size import Size
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.resources import CLUSTER_QUEUES, LOCAL_QUEUES, PODS
from memoryaware.controller.informers.refusals import Refusals
from memoryaware.diagnosis import is_admission_denial, refused_quota_resources
from memoryaware.memory.ceilings import Ceiling
from memoryaware.policies import guardrails
from memoryaware.policies.kueue import is_queued, queue_ceiling, queue_of
from memoryaware.policies.policies import Subject
from memoryaware.views.fields import text

log = logging.getLogger(__name__)

_DRY_RUN_SECONDS = 30
_QUEUE_SECONDS = 2
_ANSWERS_KEPT = 10_000
_MOST_AT_ONCE = 32


@dataclass(slots=True)
class _Answer:
    until: float = 0
    asking: asyncio.Task[None] | None = None
    is_known: bool = False
    ceiling: Ceiling | None = None
    queue: Json | None = None


class SizeChecks:
    """Each method waits `seconds` at most, and then goes by the last answer that it had."""

    def __init__(self, client: Client, refusals: Refusals, clock: Callable[[], float]) -> None:
        # A standby admits pods too, and a dry run writes nothing.
        self._client, self._refusals, self._clock = replace(client, may_write=lambda: True), refusals, clock
        self._answers: OrderedDict[object, _Answer] = OrderedDict()
        self._asking: set[asyncio.Task[None]] = set()

    async def queue(self, subject: Subject, written: Size, seconds: float) -> Ceiling | None:
        namespace, name = subject.pod.namespace, queue_of(subject)
        if not name:
            return queue_ceiling(subject, written, None) if is_queued(subject) else None

        async def ask(answer: _Answer) -> None:
            answer.queue = await self._cluster_queue(namespace, name)

        return queue_ceiling(
            subject, written, (await self._answer((namespace, name), ask, _QUEUE_SECONDS, seconds)).queue
        )

    async def guardrail(
        self,
        subject: Subject,
        written: Size,
        size: Size,
        inner: tuple[InnerLimit, ...],
        is_proven: bool,
        seconds: float,
    ) -> Ceiling | None:
        """With no answer, a proven retry goes ahead, since it would fail as written. Any other pod runs as written."""
        pod = subject.pod

        async def ask(answer: _Answer) -> None:
            steps, refusal = guardrails.search(written, size), None
            try:
                while True:
                    trial, known = steps.send(refusal)
                    if known:
                        answer.ceiling, answer.is_known = known, True
                    refusal = await self._refusal(guardrails.trial_pod(subject, written, trial, inner, self._clock()))
            except StopIteration as done:
                answer.ceiling = done.value

        answer = await self._answer(
            (pod.namespace, subject.identity.profile, written, size, inner), ask, _DRY_RUN_SECONDS, seconds
        )
        if answer.ceiling:
            return answer.ceiling
        # A rule may treat the pod's real creator differently from us.
        if denial := next(filter(None, (self._refusals.denial_of(each.uid) for each in pod.owners)), ""):
            return guardrails.ceiling_at(written, size, denial)
        if answer.is_known or is_proven:
            return None
        return guardrails.ceiling_at(written, size, "")._replace(
            source="a dry run that was not answered in time", way_out=""
        )

    async def _answer(
        self, key: object, ask: Callable[[_Answer], Awaitable[None]], lasts: float, seconds: float
    ) -> _Answer:
        answer = self._answers.setdefault(key, _Answer())
        self._answers.move_to_end(key)
        if len(self._answers) > _ANSWERS_KEPT:
            self._answers.popitem(last=False)

        async def refresh() -> None:
            try:
                await ask(answer)
                answer.is_known, answer.until = True, self._clock() + lasts
            except ApiError as error:
                log.warning("cannot check a raised size: %s", error.status or error)
                answer.until = self._clock() + _QUEUE_SECONDS
            finally:
                answer.asking = None

        if answer.asking is None and self._clock() >= answer.until and len(self._asking) < _MOST_AT_ONCE:
            answer.asking = asyncio.create_task(refresh())
            self._asking.add(answer.asking)
            answer.asking.add_done_callback(self._asking.discard)
        if answer.asking:
            await asyncio.wait([answer.asking], timeout=max(0, seconds))
        return answer

    async def _refusal(self, pod: Json) -> str | None:
        """Quota is checked last, and the caches know it, so its refusal means that every rule has passed."""
        try:
            await self._client.create(PODS, pod, dry_run=True, strict=False)
        except ApiError as error:
            if error.status == 409 or refused_quota_resources(error.message):
                return None
            if not (error.is_refusal or is_admission_denial(error.message)):
                raise
            return error.message or "refused"
        return None

    async def _cluster_queue(self, namespace: str, name: str) -> Json | None:
        """Empty if there is no such queue, as where Kueue is not installed."""
        for local_queues, cluster_queues in zip(LOCAL_QUEUES, CLUSTER_QUEUES, strict=True):
            if cluster_queue := text(await self._client.get(local_queues, namespace, name), "spec", "clusterQueue"):
                return await self._client.get(cluster_queues, None, cluster_queue) or {}
        return {}
