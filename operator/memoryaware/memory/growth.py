"""The arithmetic of growth, before any ceiling."""

import math
from collections.abc import Mapping
from fractions import Fraction

from memoryaware.api.profile import MAX_MI
from memoryaware.api.quantity import MI, round_up_to_mi
from memoryaware.api.size import POD_LEVEL, Role, Size
from memoryaware.api.spec import Memory
from memoryaware.memory.fitting import Amounts, parts_of, request_in_ratio, with_part

# A kubelet reports what a pod used when it was stopped, which is less than it was heading for.
ABOVE_REPORTED_USE = 1.25
_SIGNIFICANT_BITS = 6


def to_mi(size: int) -> int:
    return min(max(1, -(-size // MI)), MAX_MI)


def on_grid(size_mi: int) -> int:
    """Rounded up to one of 32 sizes per doubling, which adds 3% at most and keeps the sizes in a ledger few."""
    step = 1 << max(0, size_mi.bit_length() - _SIGNIFICANT_BITS)
    return min(-(-size_mi // step) * step, MAX_MI)


def next_amount(amount: int, memory: Memory) -> int:
    factor = memory.factor or (1 if memory.step else 2)
    # Through str, so that 1.1 is 11/10 and 100Mi becomes 110Mi, not 111Mi.
    by_factor = math.ceil(amount * Fraction(str(factor)))
    return round_up_to_mi(max(by_factor, amount + (memory.step or 1)))


def resized(size: Size, name: str, reach: int) -> Size:
    """One part with another limit, and its request in the same ratio. With no limit, the request is what changes."""
    old = parts_of(size)[name]
    if not old.limit:
        return with_part(size, name, Amounts(reach, 0))
    return with_part(size, name, Amounts(request_in_ratio(old, reach), reach))


def parts_to_grow(size: Size, shortages: Mapping[str, int], own: frozenset[str]) -> dict[str, int]:
    """Each part that growth may touch, with the least that it needs. An empty name in `shortages` is the whole pod."""
    parts = {name: least for name, least in shortages.items() if name in own}
    if "" in shortages and not size.pod_limit:
        mains = [each for each in size.containers if each.role is Role.MAIN and each.name in own]
        parts = {each.name: 0 for each in mains} | parts
        if mains:
            largest = max(mains, key=lambda each: each.reach).name
            parts[largest] = max(parts[largest], shortages[""])
    if size.pod_limit:
        known = parts_of(size)
        shared = [name for name in shortages if name in own or name not in known or not known[name].limit]
        parts = {name: least for name, least in parts.items() if known[name].limit}
        if shared:
            parts[POD_LEVEL] = max(shortages[name] for name in shared)
    return parts


def grow_limits(size: Size, parts: Mapping[str, int], memory: Memory) -> Size:
    before = parts_of(size)
    grown = size
    for name in sorted(parts, key=lambda name: name != POD_LEVEL):
        reach = next_amount(before[name].reach, memory) if before[name].reach else memory.initial
        grown = resized(grown, name, max(reach, round_up_to_mi(parts[name])))
    return with_room_in_pod(grown)


def raise_requests(size: Size, parts: Mapping[str, int], memory: Memory) -> Size:
    """For a pod that its node, not its limit, had no room for. A higher limit would only overcommit the node more."""
    before = parts_of(size)
    raised = size
    for name, used in parts.items():
        request, limit = before[name]
        past_use = on_grid(math.ceil(used * ABOVE_REPORTED_USE / MI)) * MI
        by_rule = next_amount(request, memory) if request else 0
        wanted = max(past_use, by_rule) or memory.initial
        raised = with_part(raised, name, Amounts(min(wanted, limit or wanted), limit))
    return with_room_in_pod(raised)


def with_room_in_pod(size: Size) -> Size:
    """A pod-level limit, raised if need be to hold its containers."""
    if not size.pod_limit:
        return size
    needed = max(size.total_request - size.overhead, *(each.limit for each in size.containers))
    return size._replace(pod_limit=max(size.pod_limit, needed))
