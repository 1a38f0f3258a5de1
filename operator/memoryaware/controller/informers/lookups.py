"""Reading what no informer supplies: Events, and the room on nodes. Nothing here needs a job."""

from collections.abc import Callable, Collection
from heapq import nlargest

from memoryaware.api.base import Json
from memoryaware.api.quantity import parse_bytes
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.resources import CLAIMS, DAEMON_SETS, EVENTS, PODS, VOLUMES, WORKLOADS, Resource
from memoryaware.controller.informers.log_reader import LogReader
from memoryaware.controller.informers.related import Related
from memoryaware.controller.runtime.concurrency import each
from memoryaware.diagnosis import Capacity, is_eligible, reserved_by_node, survey
from memoryaware.diagnosis.capacity import reaches
from memoryaware.views.fields import objects, text

# Events have no index, so past a few pods one list of the namespace's is cheaper than one for each.
_PODS_ASKED_SINGLY = 8
_LARGEST_NODES_SURVEYED = 5
_RESERVED_SECONDS = 30


class Lookups:
    """Each method raises ApiError, except where we lack the right to read: then it finds nothing."""

    def __init__(
        self,
        client: Client,
        related: Related,
        clock: Callable[[], float],
        sees_nodes: Callable[[], bool] = lambda: True,
    ) -> None:
        self._client, self._related, self._clock, self.sees_nodes = client, related, clock, sees_nodes
        self.logs = LogReader(client, clock)
        # By node: until when it holds, and the bytes.
        self._reserved: dict[str, tuple[float, int]] = {}

    async def pod(self, namespace: str, name: str) -> Json | None:
        return await self._client.get(PODS, namespace, name)

    async def pod_events(self, namespace: str, uids: Collection[str]) -> dict[str, list[Json]]:
        """By pod UID, with an entry for each."""
        events: dict[str, list[Json]] = {uid: [] for uid in sorted(uids)}

        async def read(fields: str) -> None:
            for event in await self.find(EVENTS, namespace, fields, lambda each: _subject(each) in events) or ():
                events[_subject(event)].append(event)

        many = len(events) > _PODS_ASKED_SINGLY
        await each(["involvedObject.kind=Pod"] if many else [f"involvedObject.uid={uid}" for uid in events], read)
        return events

    async def node_events(self, node: str) -> list[Json]:
        return await self.find(EVENTS, "default", f"involvedObject.kind=Node,involvedObject.name={node}") or []

    async def claim_events(self, namespace: str, claims: Collection[str]) -> dict[str, list[Json]]:
        """By the claim's name, with an entry for each."""
        events = await self.find(EVENTS, namespace, "involvedObject.kind=PersistentVolumeClaim") if claims else None
        return {name: [each for each in events or () if each["involvedObject"].get("name") == name] for name in claims}

    async def workload(self, namespace: str, pod_uid: str) -> Json | None:
        """The pod's Kueue Workload. None if it has none yet, or Kueue is not installed."""
        for resource in WORKLOADS:
            try:
                async for workload in self._client.items(resource, namespace, f"kueue.x-k8s.io/job-uid={pod_uid}"):
                    return workload
                return None
            except ApiError as error:
                if error.status not in (403, 404):
                    raise
        return None

    async def capacity(self, pod_spec: Json, namespace: str) -> Capacity | None:
        """How large this pod may be on the nodes that would take it. None if we may not read nodes."""
        if not self.sees_nodes():
            return None
        volumes, nodes = await self._volumes(pod_spec, namespace), list(self._related.nodes)
        # If no node reaches them, the scheduler's own words say so best.
        reaching = [node for node in nodes if all(reaches(node, each) for each in volumes)]
        knows_volumes, nodes = 0 < len(reaching) < len(nodes), reaching or nodes
        eligible = [node for node in nodes if is_eligible(pod_spec, node)]
        largest = nlargest(
            _LARGEST_NODES_SURVEYED,
            eligible,
            key=lambda node: parse_bytes(node["status"]["allocatable"].get("memory")) or 0,
        )
        reserved = {node["metadata"]["name"]: await self._reserved_on(node) for node in largest}
        return survey(pod_spec, eligible or nodes, reserved, only_measured=True)._replace(knows_volumes=knows_volumes)

    async def _volumes(self, pod_spec: Json, namespace: str) -> list[Json]:
        """The PersistentVolumes that the pod's claims are bound to."""
        claims = filter(
            None, (text(each, "persistentVolumeClaim", "claimName") for each in objects(pod_spec, "volumes"))
        )
        try:
            bound = [text(await self._client.get(CLAIMS, namespace, name), "spec", "volumeName") for name in claims]
            return [await self._client.get(VOLUMES, None, name) or {} for name in bound if name]
        except ApiError as error:
            if error.status == 403:
                return []
            raise

    async def find(
        self, resource: Resource, namespace: str | None, fields: str = "", keep: Callable[[Json], bool] = bool
    ) -> list[Json] | None:
        """None without the right to list."""
        try:
            return [item async for item in self._client.items(resource, namespace, fields=fields) if keep(item)]
        except ApiError as error:
            if error.status == 403:
                return None
            raise

    async def _reserved_on(self, node: Json) -> int:
        name, now = node["metadata"]["name"], self._clock()
        self._reserved = {key: known for key, known in self._reserved.items() if now < known[0]}
        if name in self._reserved:
            return self._reserved[name][1]
        pods = await self.find(PODS, None, f"spec.nodeName={name},status.phase!=Succeeded,status.phase!=Failed")
        if pods is None:
            # Confined to some namespaces, we can still work out what the DaemonSets put there.
            specs = [each["spec"]["template"]["spec"] for each in await self.find(DAEMON_SETS, None) or ()]
            pods = [
                {"metadata": {"ownerReferences": [{"kind": "DaemonSet"}]}, "spec": spec | {"nodeName": name}}
                for spec in specs
                if is_eligible(spec, node)
            ]
        amount = reserved_by_node(pods).get(name, 0)
        self._reserved[name] = now + _RESERVED_SECONDS, amount
        return amount


def _subject(event: Json) -> str:
    uid: str = event["involvedObject"].get("uid", "")
    return uid
