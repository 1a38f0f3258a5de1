"""Resizing a raised pod that finds no node. All that it needs is on the pod, so any leader can do it."""

from collections.abc import Callable

from memoryaware.api import names
from memoryaware.api.size import resize_patch
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.resources import PODS
from memoryaware.controller.informers.lookups import Lookups
from memoryaware.controller.policies.announcer import Announcer
from memoryaware.controller.runtime.workqueue import NEVER
from memoryaware.diagnosis import Verdict
from memoryaware.diagnosis.reading import quote
from memoryaware.policies.messages import Note
from memoryaware.policies.policies import Subject
from memoryaware.policies.take_back import due_at, take_back, waits_with_raised_request
from memoryaware.views.raised import annotation_of


class RaiseTakeBack:
    def __init__(self, client: Client, lookups: Lookups, announcer: Announcer, clock: Callable[[], float]) -> None:
        self._client, self._lookups, self._announcer, self._clock = client, lookups, announcer, clock

    async def reconcile(self, subject: Subject, verdict: Verdict, seen_at: float) -> float:
        """Returns in how many seconds to look again."""
        pod, now = subject.pod, self._clock()
        if not waits_with_raised_request(subject, now):
            return NEVER
        # The API server's clock may be ahead of ours.
        since = min(pod.created_at or seen_at, seen_at)
        if (wait := due_at(subject, verdict, since, now) - now) > 0:
            return wait
        capacity = await self._lookups.capacity(pod.spec, pod.namespace)
        smaller = take_back(subject, capacity.largest if capacity else None, since, now)
        if smaller is None:
            return NEVER
        # With the version that was judged, so that a pod which has just found its node stays as it is.
        resize = {
            "metadata": {"resourceVersion": str(pod.version)},
            "spec": resize_patch(pod.size_in_spec, smaller.size),
        }
        noted = {"metadata": {"uid": pod.uid, "annotations": {names.RAISED_ANNOTATION: annotation_of(smaller.raised)}}}
        try:
            await self._client.patch(PODS, pod.namespace, pod.name, resize, "strategic", "resize")
            self._announcer.say(subject, smaller.note)
            await self._client.patch(PODS, pod.namespace, pod.name, noted)
        except ApiError as error:
            if error.is_refusal:
                said = f"Its raise could not be taken back: {quote(error.message, 300)}."
                self._announcer.say(subject, Note("RaiseNotTakenBack", said))
            elif error.status not in (404, 409):
                raise
        return NEVER
