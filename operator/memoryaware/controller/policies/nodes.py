"""The largest node that would take a pod, without a request to the API server."""

import asyncio
import logging
from collections.abc import Callable

from memoryaware.api.base import Json
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.resources import DAEMON_SETS
from memoryaware.cluster.store import ObjectStore
from memoryaware.controller.informers.lookups import Lookups
from memoryaware.diagnosis import NodeRoom, is_eligible
from memoryaware.diagnosis.capacity import placement_key
from memoryaware.views.container import requested_memory
from memoryaware.views.fields import mapping, memory

log = logging.getLogger(__name__)

_REFRESH_SECONDS = 300
_RETRY_SECONDS = 10
_SHAPES_KEPT = 256
_NODES_COMPARED = 5


class LargestNodes:
    def __init__(self, nodes: ObjectStore) -> None:
        self._nodes = nodes
        self._daemons: list[Json] = []
        self._by_size: list[Json] | None = None
        self._by_shape: dict[str, NodeRoom | None] = {}
        nodes.subscribe(self._node_changed)

    def find(self, pod_spec: Json) -> NodeRoom | None:
        """None if no node that we can see would take it. An autoscaler may yet bring one."""
        shape = placement_key(pod_spec)
        if shape not in self._by_shape:
            if len(self._by_shape) >= _SHAPES_KEPT:
                self._by_shape.clear()
            self._by_shape[shape] = self._search(pod_spec)
        return self._by_shape[shape]

    async def follow_daemon_sets(self, lookups: Lookups, is_needed: Callable[[], bool]) -> None:
        """What they request on a node, no other pod can have. They change seldom."""
        while True:
            pause = 1
            if is_needed() and lookups.sees_nodes():
                try:
                    found = await lookups.find(DAEMON_SETS, None) or ()
                    self._daemons = [mapping(each, "spec", "template", "spec") for each in found]
                    self._by_shape, pause = {}, _REFRESH_SECONDS
                except ApiError as error:
                    log.debug("cannot list DaemonSets: %s", error)
                    pause = _RETRY_SECONDS
            await asyncio.sleep(pause)

    def _search(self, pod_spec: Json) -> NodeRoom | None:
        if self._by_size is None:
            self._by_size = sorted(self._nodes, key=_allocatable, reverse=True)
        rooms = []
        for node in self._by_size:
            if is_eligible(pod_spec, node):
                reserved = sum(requested_memory(each) for each in self._daemons if is_eligible(each, node))
                rooms.append(NodeRoom(node["metadata"]["name"], _allocatable(node), reserved))
                if len(rooms) == _NODES_COMPARED:
                    break
        return max(rooms, key=lambda each: each.room, default=None)

    def _node_changed(self, before: Json | None, after: Json | None) -> None:
        if not (before and after and _what_matters(before) == _what_matters(after)):
            self._by_size, self._by_shape = None, {}


def _allocatable(node: Json) -> int:
    return memory(node, "status", "allocatable")


def _what_matters(node: Json) -> object:
    return node["metadata"].get("labels"), node["spec"].get("taints"), node["status"]["allocatable"]
