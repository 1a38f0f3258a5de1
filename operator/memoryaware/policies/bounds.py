"""How far a pod can be raised without being refused or left unschedulable.

The API server checks LimitRanges and quotas after admission, so a raise past them turns a good pod into a refused one.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from memoryaware.api.base import Json
from memoryaware.api.size import Size
from memoryaware.diagnosis import NodeRoom
from memoryaware.memory.caution import Neighbours
from memoryaware.memory.ceilings import Ceiling, NamespaceRules, namespace_rules, node_ceiling
from memoryaware.memory.fitting import Amounts, Fit, fit, parts_of, with_part, within_rules
from memoryaware.memory.growth import with_room_in_pod
from memoryaware.memory.quotas import what_is_left

_NO_NEIGHBOURS = Neighbours()


@dataclass(frozen=True)
class Bounds:
    """What is known of a namespace and the cluster."""

    limit_ranges: Sequence[Json] = ()
    quotas: Sequence[Json] = ()
    largest_node: Callable[[Json], NodeRoom | None] = lambda _: None
    """For a pod's spec."""
    neighbours: Neighbours = _NO_NEIGHBOURS
    refusals: tuple[Ceiling, ...] = ()
    """What guardrails and a queue were found to allow this pod."""

    def rules(self, pod_spec: Json, in_quota: Size | None = None) -> NamespaceRules:
        """With what is left of each quota. `in_quota` is a pod that the quotas count already."""
        rules = namespace_rules(self.limit_ranges, (), pod_spec)
        return rules._replace(ceilings=(*rules.ceilings, *what_is_left(self.quotas, pod_spec, in_quota)))


def fit_within(start: Size, wanted: Size, pod_spec: Json, cap: Ceiling, rules: NamespaceRules, bounds: Bounds) -> Fit:
    """As near to `wanted` as every ceiling allows. A pod that is above its cap already stays as it is."""
    if not cap.holds(start):
        return Fit(start, cap, grew=False)
    ceilings = (cap, *rules.ceilings)
    wanted = _valid(start, wanted, rules)
    if wanted.total_request > start.total_request and (node := bounds.largest_node(pod_spec)):
        ceilings += (node_ceiling(node.name, node.room),)
    fitted = fit(start, wanted, ceilings)
    if _breaks_a_rule(start, fitted.size, rules):
        return Fit(start, fitted.ceiling, grew=False)
    return fitted


def _valid(start: Size, wanted: Size, rules: NamespaceRules) -> Size:
    """A missing limit stays missing. The pod level goes last, since it must hold its containers."""
    size, before = start, parts_of(start)
    for part, new in reversed(parts_of(wanted).items()):
        if part in before and new != before[part]:
            size = with_part(size, part, within_rules(Amounts(new.request, before[part].limit and new.limit), rules))
    return with_room_in_pod(size)


def _breaks_a_rule(start: Size, size: Size, rules: NamespaceRules) -> bool:
    """A LimitRange's minimum and ratio, which hold for each container or for their sum."""
    pairs = [(old[2:], new[2:]) for old, new in zip(start.containers, size.containers, strict=True)]
    pairs.append((_sums(start), _sums(size)))
    for old, (request, limit) in pairs:
        if any(before >= rules.minimum > after for before, after in zip(old, (request, limit), strict=True)):
            return True
        if rules.max_ratio and limit > request * rules.max_ratio and limit * old[0] > old[1] * request:
            return True
    return False


def _sums(size: Size) -> tuple[int, int]:
    request, limit = size.at_once(lambda each: each.request), size.at_once(lambda each: each.limit)
    return size.pod_request or request, size.pod_limit or limit
