"""The verdict on a stored pod, as `explain` gives it, but without reading logs."""

from functools import lru_cache

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.cli.explain import verdict_on
from memoryaware.cli.report.store import NODE, POD, Store
from memoryaware.diagnosis import Capacity, Evidence, Verdict, survey
from memoryaware.diagnosis.capacity import placement_key
from memoryaware.diagnosis.decide import COMPLETED, is_plain_success
from memoryaware.views.pod import Pod

_RECORDED = frozenset({names.CAUSE_ANNOTATION, names.STOPPED_ANNOTATION})


class Judge:
    def __init__(self, store: Store, now: float, knows_all_nodes: bool) -> None:
        self._store, self._now, self._knows_all_nodes = store, now, knows_all_nodes
        self._capacities: dict[str, Capacity] = {}
        self._node_events = lru_cache(maxsize=256)(lambda name: store.events(NODE, name))

    def verdict(self, pod: Pod, job: Json | None) -> Verdict:
        """`job` is the pod's MemoryAwareJob, if it has one."""
        store, node = self._store, self._store.nodes.get(pod.node)
        # Most pods plainly succeeded, and nothing more need be read of them.
        if pod.name not in store.eventful_pods and _RECORDED.isdisjoint(pod.annotations) and is_plain_success(pod.body):
            return COMPLETED
        evidence = Evidence(
            pod.body,
            self._now,
            events=store.events(POD, pod.name, pod.namespace) if pod.name else (),
            node=node,
            node_is_gone=self._knows_all_nodes and bool(pod.node) and node is None,
            node_events=self._node_events(pod.node) if pod.node else (),
            capacity=self._capacity(pod.spec) if store.nodes and not pod.node and not pod.ended else None,
        )
        return verdict_on(evidence, job)

    def _capacity(self, spec: Json) -> Capacity:
        shape = placement_key(spec)
        if shape not in self._capacities:
            self._capacities[shape] = survey(spec, self._store.nodes.values(), self._store.reserved)
        return self._capacities[shape]


def memory_aware_job_of(pod: Pod) -> tuple[str, str]:
    """Its name and UID; empty if the pod has none."""
    owner = next((each for each in pod.owners if each.is_memory_aware_job), None)
    if owner:
        return owner.name, owner.uid
    return str(pod.labels.get(names.JOB_NAME_LABEL, "")), str(pod.labels.get(names.JOB_UID_LABEL, ""))
