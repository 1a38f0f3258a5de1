"""Reading a failed container's log the moment it is seen. Its engine may delete the pod and retry within a second."""

import asyncio
from collections.abc import Callable
from functools import partial

from memoryaware.controller.informers.log_reader import LogReader
from memoryaware.controller.policies.cache import PolicyCache
from memoryaware.controller.policies.held_pods import HeldPod, PodShelf
from memoryaware.diagnosis.evidence import unexplained_logs
from memoryaware.diagnosis.wants import WantedLogs
from memoryaware.policies.policies import Subject
from memoryaware.policies.triage import need_in_logs


class EarlyLogs:
    """On every replica, since any of them may be asked to admit the retry."""

    def __init__(
        self,
        reader: LogReader,
        cache: PolicyCache,
        shelf: PodShelf,
        on_read: Callable[[str, str], None],
        clock: Callable[[], float],
    ) -> None:
        """`on_read` is called with the pod's namespace and UID."""
        self._reader, self._cache, self._shelf, self._on_read, self._clock = reader, cache, shelf, on_read, clock
        self._awaited: set[WantedLogs] = set()

    def start(self, subject: Subject) -> None:
        pod = subject.pod
        if not subject.policy.reads_logs or pod.node in self._cache.related.unreachable_nodes:
            return
        wanted = unexplained_logs(pod, self._clock())
        if wanted and wanted not in self._awaited and (reading := self._reader.start(pod.namespace, wanted)):
            self._awaited.add(wanted)
            done = asyncio.gather(*reading)
            done.add_done_callback(partial(self._note_need, pod.namespace, wanted, self._shelf.hold(pod)))
            self._cache.expect_need(subject, done)

    def _note_need(self, namespace: str, wanted: WantedLogs, held: HeldPod, _: object) -> None:
        self._awaited.discard(wanted)
        pod = held.read()
        subject, logs = self._cache.subject(pod) if pod else None, self._reader.known(wanted)
        if subject and logs and (need := need_in_logs(subject, logs, self._clock())):
            self._cache.note_need(subject, need)
        self._on_read(namespace, wanted.uid)
