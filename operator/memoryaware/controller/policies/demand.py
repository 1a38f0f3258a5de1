"""Keeping the record of how much of its memory quotas each namespace needs.

What first attempts were raised by is left out, or each night's raise would shrink the room for the next.
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable

from memoryaware.api.base import Json
from memoryaware.api.profile import ProfileStatus
from memoryaware.api.quota_demand import DEMAND_PROFILE
from memoryaware.cluster.errors import ApiError
from memoryaware.controller.policies.cache import PolicyCache
from memoryaware.controller.profile_writer import ProfileWriter, Written
from memoryaware.controller.runtime.workqueue import NEVER, ObjectKey, Queue
from memoryaware.memory.quotas import memory_in_use, taken_by_raise, with_demand
from memoryaware.views.pod import Pod
from memoryaware.views.raised import raised_of, size_as_written, size_at_start

log = logging.getLogger(__name__)

# A peak that is still rising costs one write in this time.
_WRITE_SECONDS = 2
_BATCH = ""


class DemandRecorder:
    def __init__(
        self, writer: ProfileWriter, cache: PolicyCache, queue: Queue[ObjectKey], clock: Callable[[], float]
    ) -> None:
        self._writer, self._cache, self._queue, self._clock = writer, cache, queue, clock
        self._live: dict[str, int] = {}
        self._batch: Counter[str] = Counter()
        self._unwritten: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._raise_of: dict[str, Counter[str]] = {}
        self._raises: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._ended_raises: defaultdict[str, Counter[str]] = defaultdict(Counter)
        """The most that a namespace's raises came to, where they have fallen since its last write."""

    def start(self) -> None:
        """On the leader."""
        quotas = self._cache.related.quotas
        quotas.subscribe(lambda _, quota: self._quota_changed(quota))
        for quota in quotas:
            self._quota_changed(quota)

    def pod_changed(self, pod: Pod, is_gone: bool = False) -> None:
        namespace = pod.namespace
        if is_gone or pod.ended:
            self._batch[namespace] -= self._live.pop(pod.uid, 0)
        elif pod.uid not in self._live and self._cache.related.quotas.by_name(namespace):
            self._live[pod.uid] = size_as_written(pod, self._clock()).total_limit
            self._batch[namespace] += self._live[pod.uid]
            self._note(namespace, {_BATCH: self._batch[namespace]})
        if not self._batch[namespace]:
            del self._batch[namespace]
        self._count_raise(pod, Counter() if is_gone or pod.ended else self._first_raise(pod))

    def _first_raise(self, pod: Pod) -> Counter[str]:
        quotas, now = self._cache.related.quotas.in_namespace(pod.namespace), self._clock()
        raised = raised_of(pod, now) if quotas else None
        if raised is None or raised.retry:
            return Counter()
        return +Counter(taken_by_raise(quotas, pod.spec, size_as_written(pod, now), size_at_start(pod)))

    def _count_raise(self, pod: Pod, amounts: Counter[str]) -> None:
        namespace, before = pod.namespace, self._raise_of.pop(pod.uid, Counter())
        if amounts:
            self._raise_of[pod.uid] = amounts
        if amounts != before:
            if before:
                self._ended_raises[namespace] |= self._raises[namespace]
                self._note(namespace, {})
            if total := self._raises.pop(namespace, Counter()) + amounts - before:
                self._raises[namespace] = total

    def _quota_changed(self, quota: Json | None) -> None:
        if quota and (used := memory_in_use(quota)):
            self._note(quota["metadata"]["namespace"], used)

    def _note(self, namespace: str, peaks: dict[str, int]) -> None:
        self._unwritten[namespace] |= Counter(peaks)
        self._queue.add_after(ObjectKey(namespace, DEMAND_PROFILE), _WRITE_SECONDS)

    async def reconcile(self, key: ObjectKey) -> float:
        related, peaks = self._cache.related, self._unwritten.pop(key.namespace, Counter())
        for quota in related.quotas.in_namespace(key.namespace):
            peaks |= Counter(memory_in_use(quota))
        ended = self._ended_raises.pop(key.namespace, Counter())
        raises = ended | self._raises.get(key.namespace, Counter())
        if ended:
            self._note(key.namespace, {})  # Write again: the raises that ended may hide demand that came since.
        used = {name: max(0, amount - raises[name]) for name, amount in peaks.items() if name != _BATCH}
        is_sized = any(each.assists for each in self._cache.policies(key.namespace)) or related.profiles.by_name(
            key.namespace
        )
        if not (used and is_sized):
            return NEVER

        def change(profile: ProfileStatus) -> ProfileStatus:
            demand = with_demand(profile.quota_demand or (), used, peaks[_BATCH], self._clock())
            return profile if demand == profile.quota_demand else profile.model_copy(update={"quota_demand": demand})

        try:
            if await self._writer.write(*key, change, policy="") is not Written.CONFLICT:
                return NEVER
        except ApiError as error:
            if error.is_refusal or error.status == 404:
                log.warning("cannot write MemoryProfile %s/%s: %s", *key, error)
                return NEVER
        self._unwritten[key.namespace] |= peaks
        self._ended_raises[key.namespace] |= ended
        return _WRITE_SECONDS
