"""The pods that controllers lately failed to create, from their FailedCreate Events."""

from collections import OrderedDict
from collections.abc import Callable

from memoryaware.api.base import Json
from memoryaware.api.timestamps import parse_time
from memoryaware.cluster.store import Listing
from memoryaware.diagnosis import is_admission_denial, refused_quota_resources
from memoryaware.views.fields import dig, text

FAILED_CREATE = "reason=FailedCreate"
# As long as Kubernetes keeps an Event, so a restart finds them all again.
_REMEMBERED_SECONDS = 3600
_MOST_KEPT = 2000
_LONGEST_MESSAGE = 1000


class Refusals:
    """A store for an informer."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._for_quota: dict[str, float] = {}
        self._denials: OrderedDict[str, tuple[float, str]] = OrderedDict()

    def lacked_quota(self, namespace: str) -> bool:
        return self._clock() < self._for_quota.get(namespace, 0) + _REMEMBERED_SECONDS

    def denial_of(self, owner_uid: str) -> str:
        """What an admission rule said to a pod of this owner. Empty if none did."""
        at, message = self._denials.get(owner_uid, (0, ""))
        return message if self._clock() < at + _REMEMBERED_SECONDS else ""

    def put(self, body: Json) -> None:
        times = (dig(body, "series", "lastObservedTime"), body.get("lastTimestamp"), body.get("eventTime"))
        at = min(next(filter(None, map(parse_time, times)), self._clock()), self._clock())
        namespace, message = text(body, "metadata", "namespace"), text(body, "message")
        if any(each.endswith("memory") for each in refused_quota_resources(message)):
            self._for_quota[namespace] = max(at, self._for_quota.get(namespace, 0))
        elif is_admission_denial(message) and (owner := text(body, "involvedObject", "uid")):
            self._denials[owner] = at, message[:_LONGEST_MESSAGE]
            if len(self._denials) > _MOST_KEPT:
                self._denials.popitem(last=False)

    def delete(self, body: Json) -> None:
        """A refusal is remembered for its time, whatever becomes of its Event."""

    def prune(self, listing: Listing) -> None:
        self._for_quota = {each: at for each, at in self._for_quota.items() if self.lacked_quota(each)}
