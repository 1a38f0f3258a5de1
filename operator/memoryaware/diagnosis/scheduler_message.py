"""The scheduler's reasons for refusing a pod, such as "0/3 nodes are available: 1 Insufficient cpu, 2 node(s) ..."."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from memoryaware.diagnosis.reading import quote

_ZONE = (
    "Its volume is in a zone, or on a node, that the pod cannot use. "
    "Add a suitable node there, or make the volume anew from a StorageClass with WaitForFirstConsumer."
)
# Reasons that waiting does not remove, and that a survey of the nodes' labels, taints and sizes cannot see.
_LASTING = {
    "volume node affinity conflict": _ZONE,
    "didn't match PersistentVolume's node affinity": _ZONE,
    "no available volume zone": _ZONE,
    "NoVolumeZoneConflict": _ZONE,
    "missing required label": "Give the nodes the label that its topologyKey names, or change that key.",
    "didn't find available persistent volumes": "Create a PersistentVolume for its claim, on a node that suits it.",
}
_PLACEMENT = re.compile(
    r"taint|didn't match (?:Pod's )?node (?:affinity|selector)|didn't match the requested node name"
    r"|satisfy plugin\(s\) \[NodeAffinity\]|PodToleratesNodeTaints|MatchNodeSelector|affinity terms conflict"
    r"|Misconfigured Fargate Profile|not supported on Fargate"
)
_PASSING_TAINT = re.compile(r"node\.kubernetes\.io/|node\.cloudprovider|ToBeDeleted|karpenter\.sh/|agent-not-ready")
# From Kubernetes 1.35, and in later patches of 1.34.
_UNNAMED_TAINT = "untolerated taint(s)"
_SEPARATOR = re.compile(r", (?=\d{1,9} )|(?<=\d\)), ")
_ABOUT_NODES = re.compile(r"\bnodes?\b|Insufficient |PersistentVolume")
_COUNTED = re.compile(r"(\d{1,9}) ")
_DEVICE = re.compile(r"Insufficient ([\w.-]{1,253}/[\w.-]{1,63})")


class Reason(NamedTuple):
    nodes: int
    words: str

    @property
    def lasting_advice(self) -> str:
        """Empty unless it is a volume or a topology label that rules these nodes out for good."""
        return next((advice for words, advice in _LASTING.items() if words in self.words), "")

    @property
    def is_about_bound_volume(self) -> bool:
        return self.lasting_advice == _ZONE

    @property
    def is_placement(self) -> bool:
        """The pod's selector or tolerations rule these nodes out."""
        may_pass = _PASSING_TAINT.search(self.words) or _UNNAMED_TAINT in self.words
        return bool(_PLACEMENT.search(self.words)) and not may_pass


class SchedulerMessage:
    def __init__(self, said: str) -> None:
        self.said = said
        filtering, _, self._preemption = said.partition(" preemption:")
        listed = filtering.split("are available: ")[-1].split(". ")[0]
        self.reasons = [_reason(each.strip(". ")) for each in _SEPARATOR.split(listed)]
        self.lasting = [each for each in self.reasons if each.lasting_advice]
        self.devices = sorted({found[1] for each in self.reasons if (found := _DEVICE.match(each.words))})

    def __str__(self) -> str:
        """Without the counts of nodes, which change as the cluster does."""
        if not self.is_about_nodes and self.said.strip():
            return quote(self.said, 240)
        return quote(", ".join(sorted({each.words for each in self.reasons})), 240) or "the scheduler gives no reason"

    def passes_over(self, devices: Sequence[str]) -> bool:
        """It counts the nodes that it ruled out, and none was for one of these devices."""
        has_counts = any(each.nodes for each in self.reasons)
        return bool(devices) and has_counts and not any(each in self.said for each in devices)

    @property
    def has_unnamed_taint(self) -> bool:
        return _UNNAMED_TAINT in self.said

    @property
    def is_about_nodes(self) -> bool:
        """A batch scheduler also holds pods for their queue or their group, and says so in words of its own."""
        return bool(_ABOUT_NODES.search(self.said))

    @property
    def waits_for_claimed_devices(self) -> bool:
        """Dynamic resource allocation is checked last, so these nodes suit the pod in every other way."""
        return "cannot allocate all claims" in self.said

    @property
    def looks_permanent(self) -> bool:
        """No node is ruled out by something that passes."""
        # The scheduler finds preemption "not helpful" where the request exceeds all that a node has.
        too_large = "Preemption is not helpful" in self._preemption and not any(
            words in self._preemption for words in ("No preemption victims", "Insufficient ")
        )
        return all(
            each.is_placement or each.lasting_advice or (too_large and each.words.startswith("Insufficient "))
            for each in self.reasons
        )


def _reason(part: str) -> Reason:
    counted = _COUNTED.match(part)
    return Reason(int(counted[1]), part[counted.end() :]) if counted else Reason(0, part)
