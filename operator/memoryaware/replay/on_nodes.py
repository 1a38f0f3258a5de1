"""A replay on nodes of limited memory and cores: requests decide what runs at once, and a node that runs out evicts."""

import heapq
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, groupby
from typing import NamedTuple

from memoryaware.api.quantity import MI
from memoryaware.memory.fitting import Amounts
from memoryaware.replay.policies import Attempt, Outcome, Policy, bounded
from memoryaware.replay.results import BYTE_SECONDS_PER_GIB_HOUR, Result
from memoryaware.replay.traces import SAMPLE_SECONDS, Task

# Where CPUs are not counted, this stands in for them.
PODS_PER_NODE = 32
_KUBELET_MAX_PODS = 110


class Nodes(NamedTuple):
    number: int
    memory: int
    """Of each, in bytes."""
    cpus: int = 0
    """The cores of each; 0 if CPUs are not counted."""

    def millicores_for(self, task: Task) -> int:
        """Nextflow's default is one core. A task that asks for more than a node has gets a whole node."""
        return round(1000 * min(task.cpus or 1, self.cpus))


@dataclass(eq=False, slots=True)
class _Node:
    requested: int = 0
    millicores: int = 0
    used: int = 0
    pods: list["_Pod"] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class _Pod:
    position: int
    size: Amounts
    node: _Node
    steps: Iterator[tuple[int, float]]
    started: float
    changed: float
    """When its use last changed."""
    use: int = 0
    held: float = 0
    """In byte-seconds: the larger of request and use."""
    consumed: float = 0
    """In byte-seconds: its use."""
    ended: bool = False


def _steps(task: Task, limit: int) -> Iterator[tuple[int, float]]:
    """Each level of use, and how long it lasts. With no curve, the task holds its peak, or its limit, throughout."""
    if task.curve:
        for mebibytes, samples in groupby(task.curve):
            yield mebibytes * MI, SAMPLE_SECONDS * len(list(samples))
    else:
        yield min(task.peak, limit), task.seconds
        yield task.peak, 0


def replay_on_nodes(tasks: Sequence[Task], policy: Policy, nodes: Nodes, cap: int) -> Result:
    """Tasks start in order, retries first, on the node with the most unrequested memory, as soon as they fit."""
    return _Replay(tasks, policy, nodes, min(cap, nodes.memory)).run()


class _Replay:
    def __init__(self, tasks: Sequence[Task], policy: Policy, nodes: Nodes, cap: int) -> None:
        self._tasks, self._policy, self._memory, self._cap = tasks, policy, nodes.memory, cap
        self._shape, self._max_pods = nodes, _KUBELET_MAX_PODS if nodes.cpus else PODS_PER_NODE
        self._nodes = [_Node() for _ in range(min(nodes.number, len(tasks)))]
        self._retries: deque[tuple[int, Amounts]] = deque()
        self._started = 0
        self._changes: list[tuple[float, int, _Pod]] = []
        self._order = count()
        self._overfull: list[_Node] = []
        self._now = self._waste = 0.0
        self._kills = self._over_cap = 0
        self._has_new_room = True

    def run(self) -> Result:
        while True:
            if self._has_new_room:
                self._schedule()
            if not self._changes:
                waste = self._waste / BYTE_SECONDS_PER_GIB_HOUR
                return Result(len(self._tasks), self._kills, waste, self._now / 3600, self._over_cap)
            if self._changes[0][2].ended:
                heapq.heappop(self._changes)
                continue
            self._now = self._changes[0][0]
            while self._changes and self._changes[0][0] == self._now:
                self._advance(heapq.heappop(self._changes)[2])
            self._evict()

    def _schedule(self) -> None:
        self._has_new_room = False
        while self._retries or self._started < len(self._tasks):
            position = self._retries[0][0] if self._retries else self._started
            millicores = self._shape.millicores_for(self._tasks[position])
            most = 1000 * self._shape.cpus - millicores
            free = (node for node in self._nodes if len(node.pods) < self._max_pods and node.millicores <= most)
            node = min(free, key=lambda each: each.requested, default=None)
            if node is None:
                return
            if self._retries:
                size = self._retries[0][1]
            else:
                size = bounded(self._policy.first_size(self._tasks[position]), self._cap)
            if node.requested + size.request > self._memory:
                return
            if self._retries:
                self._retries.popleft()
            else:
                self._started += 1
            pod = _Pod(position, size, node, _steps(self._tasks[position], size.limit), self._now, self._now)
            node.pods.append(pod)
            node.requested += size.request
            node.millicores += millicores
            heapq.heappush(self._changes, (self._now, next(self._order), pod))

    def _advance(self, pod: _Pod) -> None:
        if pod.ended:
            return
        step = next(pod.steps, None)
        if step is None:
            self._end(pod, Outcome.SUCCEEDED, self._tasks[pod.position].peak)
        elif step[0] > pod.size.limit:
            self._end(pod, Outcome.KILLED, pod.size.limit)
        else:
            self._set_use(pod, step[0])
            heapq.heappush(self._changes, (self._now + step[1], next(self._order), pod))
            if pod.node.used > self._memory:
                self._overfull.append(pod.node)

    def _evict(self) -> None:
        for node in self._overfull:
            while node.used > self._memory:
                victim = max(node.pods, key=lambda pod: pod.use - pod.size.request)
                self._end(victim, Outcome.EVICTED, victim.use)
        self._overfull.clear()

    def _set_use(self, pod: _Pod, use: int) -> None:
        seconds = self._now - pod.changed
        pod.held += max(pod.size.request, pod.use) * seconds
        pod.consumed += pod.use * seconds
        pod.node.used += use - pod.use
        pod.use, pod.changed = use, self._now

    def _end(self, pod: _Pod, outcome: Outcome, used: int) -> None:
        self._set_use(pod, 0)
        pod.ended = self._has_new_room = True
        pod.node.pods.remove(pod)
        pod.node.requested -= pod.size.request
        pod.node.millicores -= self._shape.millicores_for(self._tasks[pod.position])
        attempt = Attempt(pod.position, self._tasks[pod.position], pod.size, outcome, used, self._now - pod.started)
        self._policy.ended(attempt)
        if outcome is Outcome.SUCCEEDED:
            self._waste += pod.held - pod.consumed
            return
        self._waste += pod.held
        self._kills += 1
        if outcome is Outcome.KILLED and pod.size.limit >= self._cap:
            self._over_cap += 1
        else:
            self._retries.append((pod.position, bounded(self._policy.retry_size(attempt), self._cap)))
