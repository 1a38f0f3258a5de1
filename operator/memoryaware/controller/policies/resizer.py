"""Growing an observed pod in place."""

from collections.abc import Callable
from typing import NamedTuple

from memoryaware.api import names
from memoryaware.api.policy_record import Raised
from memoryaware.api.size import Size, resize_patch
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.resources import PODS
from memoryaware.controller.policies.announcer import Announcer
from memoryaware.controller.policies.cache import PolicyCache
from memoryaware.diagnosis import Verdict
from memoryaware.diagnosis.resizing import resize_obstacle
from memoryaware.memory.fitting import is_above
from memoryaware.memory.sentences import describe_change
from memoryaware.policies.in_place import grown_size, grown_to
from memoryaware.policies.messages import Note
from memoryaware.policies.policies import Subject
from memoryaware.policies.restarts import next_resize
from memoryaware.views.raised import annotation_of, grown_of


class Resize(NamedTuple):
    """One that we asked for, and that the kubelet has not applied."""

    before: Size
    is_stuck: bool = False


class Resizer:
    def __init__(self, client: Client, cache: PolicyCache, announcer: Announcer, clock: Callable[[], float]) -> None:
        self._client, self._cache, self._announcer, self._clock = client, cache, announcer, clock

    async def reconcile(self, subject: Subject, asked: Resize | None) -> Resize | None:
        pod = subject.pod
        if asked and is_above(pod.size, asked.before):
            message = f"It now has {describe_change(asked.before, pod.size, with_old=True)}, with no restart."
            self._announcer.say(subject, Note("GrownInPlace", message, warning=False))
        elif asked:
            if (obstacle := resize_obstacle(pod)) and not asked.is_stuck:
                return self._stuck(subject, f"{obstacle.what}.", obstacle.reason)
            return asked
        size = grown_size(subject, self._cache.bounds(pod.namespace), self._clock()) if pod.report else None
        return await self._resize(subject, grown_to(pod, size, self._clock()), size) if size else None

    async def after_restart(self, subject: Subject, verdict: Verdict) -> Resize | None:
        """The pod's annotation tracks such a resize, so only one that is stuck comes back."""
        pod = subject.pod
        if (obstacle := resize_obstacle(pod)) and grown_of(pod):
            return self._stuck(subject, f"{obstacle.what}.", obstacle.reason)
        step = next_resize(subject, verdict, self._cache.bounds(pod.namespace), self._clock())
        asked = await self._resize(subject, *step) if step else None
        return asked if asked and asked.is_stuck else None

    async def _resize(self, subject: Subject, grown: Raised, size: Size | None) -> Resize | None:
        pod = subject.pod
        annotations = {names.GROWN_ANNOTATION: annotation_of(grown)}
        try:
            # Each write carries the version that was judged, so that another's resize is never undone.
            patch = {"metadata": {"resourceVersion": str(pod.version), "annotations": annotations}}
            noted = await self._client.patch(PODS, pod.namespace, pod.name, patch)
            if size is None:
                return None
            version = {"resourceVersion": noted["metadata"]["resourceVersion"]}
            resize = {"metadata": version, "spec": resize_patch(pod.size_in_spec, size)}
            await self._client.patch(PODS, pod.namespace, pod.name, resize, "strategic", "resize")
        except ApiError as error:
            if error.is_refusal:
                return self._stuck(subject, f"The API server refused to grow the pod in place: {error.message}")
            if error.status not in (404, 409):
                raise
            return None  # the watch brings its newer version
        return Resize(pod.size)

    def _stuck(self, subject: Subject, message: str, reason: str = "NoRoomToGrow") -> Resize:
        self._announcer.say(subject, Note(reason, message))
        return Resize(subject.pod.size, is_stuck=True)
