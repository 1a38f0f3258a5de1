"""The objects that decisions depend on, besides our own jobs and pods."""

from collections.abc import Callable

from memoryaware.api.base import Json
from memoryaware.api.profile import ProfileStatus
from memoryaware.api.quota_demand import DEMAND_PROFILE
from memoryaware.cluster.store import ObjectStore
from memoryaware.controller.informers.batch_job_store import batch_job_store
from memoryaware.controller.informers.profile_store import ProfileStore
from memoryaware.controller.informers.refusals import Refusals
from memoryaware.memory import Sampled
from memoryaware.memory.caution import Neighbours
from memoryaware.views.packed import without_managed_fields

# By then the pod garbage collector has marked a deleted node's pods.
_DELETED_NODE_SECONDS = 600


class Related:
    def __init__(self, clock: Callable[[], float]) -> None:
        self.nodes = ObjectStore(_slim_node, clock=clock)
        self.limit_ranges = ObjectStore(clock=clock)
        self.quotas = ObjectStore(clock=clock)
        self.profiles = ProfileStore(clock)
        self.priority_classes = ObjectStore(clock=clock)
        self.refusals = Refusals(clock)
        self.batch_jobs = batch_job_store(clock)
        """Only the Jobs that name us in `managedBy`."""
        self.samples: dict[str, Sampled] = {}
        """What the metrics API has shown of pods that run or have lately ended, by UID."""
        self.unreachable_nodes: set[str] = set()
        """Those that stopped answering, and those that were deleted recently."""

        self._clock = clock
        self._deleted_nodes: dict[str, float] = {}
        self._node_subscribers: list[Callable[[str], object]] = []
        self.nodes.subscribe(self._node_changed)

    def subscribe_to_reachability(self, on_change: Callable[[str], object]) -> None:
        """It is called with a node's name when the node stops answering, comes back or is deleted."""
        self._node_subscribers.append(on_change)

    def neighbours(self, namespace: str) -> Neighbours:
        lowest = min((each.get("value", 0) for each in self.priority_classes), default=None)
        has_spare = self.quotas.by_name(namespace) and not self.refusals.lacked_quota(namespace)
        record = self.profile(namespace, DEMAND_PROFILE)[0] if has_spare else None
        return Neighbours(lowest, (record and record.quota_demand) or ())

    def profile(self, namespace: str, name: str) -> tuple[ProfileStatus | None, str]:
        """What it has learned, or else why it cannot be used. One that does not exist yet is empty."""
        return self.profiles.read(namespace, name)

    def _node_changed(self, before: Json | None, node: Json | None) -> None:
        name, now = (node or before or {})["metadata"]["name"], self._clock()
        self._deleted_nodes.pop(name, None)
        if node is None:
            for expired in [each for each, at in self._deleted_nodes.items() if now - at > _DELETED_NODE_SECONDS]:
                del self._deleted_nodes[expired]
                self.unreachable_nodes.discard(expired)
            self._deleted_nodes[name] = now
        is_unreachable = node is None or any(
            (each["type"], each["status"]) == ("Ready", "Unknown") for each in node["status"]["conditions"]
        )
        if node and is_unreachable == (name in self.unreachable_nodes):
            return
        (self.unreachable_nodes.add if is_unreachable else self.unreachable_nodes.discard)(name)
        for on_change in self._node_subscribers:
            on_change(name)


def _slim_node(node: Json) -> Json:
    metadata = without_managed_fields(node)["metadata"]
    metadata.pop("annotations", None)
    status = node.get("status") or {}
    kept = {key: status.get(key) or {} for key in ("allocatable", "capacity")}
    kept["conditions"] = status.get("conditions") or []
    return {"metadata": metadata, "spec": node.get("spec") or {}, "status": kept}
