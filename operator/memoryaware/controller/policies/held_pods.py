"""Pods that wait for a later look, within a bound on memory. One that finds no room is read again when it is due."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

import orjson

from memoryaware.api.base import Json
from memoryaware.policies.triage import has_trouble
from memoryaware.views.packed import compress, pack_pod, unpack, without_managed_fields
from memoryaware.views.pod import Pod

MOST_HELD_BYTES = 48 << 20
# An ordinary pod compresses to under 3 KiB, and large ones must not crowd it out.
_ORDINARY_JSON_BYTES = 16 << 10

# Longer than a change of leader takes, plus the time for which a leader holds an outcome back.
_TAKEOVER_SECONDS = 300
_MOST_TAKEOVER_BYTES = 24 << 20


class PodShelf:
    def __init__(self, most_bytes: int = MOST_HELD_BYTES) -> None:
        self._most_bytes = most_bytes
        self.used_bytes = 0

    def hold(self, pod: Pod, is_gone: bool = False) -> "HeldPod":
        """Twice the room is open to ordinary pods, and to deleted ones, which cannot be read again."""
        data = orjson.dumps(without_managed_fields(pod.body))
        room = self._most_bytes * (2 if is_gone or len(data) <= _ORDINARY_JSON_BYTES else 1)
        return HeldPod(self, pod, compress(data) if self.used_bytes < room else b"")


class HeldPod:
    """One version of a pod. It gives its room back when the last reference to it goes."""

    __slots__ = ("_packed", "_shelf", "has_ended", "name")

    def __init__(self, shelf: PodShelf, pod: Pod, packed: bytes) -> None:
        self._shelf, self._packed, self.name, self.has_ended = shelf, packed, pod.name, pod.ended
        shelf.used_bytes += len(packed)

    def __del__(self) -> None:
        self._shelf.used_bytes -= len(self._packed)

    @property
    def is_whole(self) -> bool:
        return bool(self._packed)

    def read(self) -> Pod | None:
        return Pod(unpack(self._packed)) if self._packed else None


class _Deleted(NamedTuple):
    at: float
    packed: bytes


class RecentlyDeleted:
    """On a standby. The leader may die before it has recorded these pods, which no list will show again."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        # By whether the pod failed, so that a stream of successes pushes no failure out.
        self._pods: dict[bool, deque[_Deleted]] = {True: deque(), False: deque()}
        self._bytes = {True: 0, False: 0}

    def add(self, body: Json) -> None:
        pod, now = Pod(body), self._clock()
        if not (pod.ended or pod.terminating):
            return
        has_failed = has_trouble(pod) or not pod.ended
        pods, packed = self._pods[has_failed], pack_pod(body)
        pods.append(_Deleted(now, packed))
        self._bytes[has_failed] += len(packed)
        while pods and (self._bytes[has_failed] > _MOST_TAKEOVER_BYTES or pods[0].at < now - _TAKEOVER_SECONDS):
            self._bytes[has_failed] -= len(pods.popleft().packed)

    def drain(self) -> Iterator[Json]:
        """Oldest first, since a task's success must follow its failure."""
        kept = sorted(each for pods in self._pods.values() for each in pods)
        self._pods, self._bytes = {True: deque(), False: deque()}, {True: 0, False: 0}
        return (unpack(each.packed) for each in kept if each.at >= self._clock() - _TAKEOVER_SECONDS)
