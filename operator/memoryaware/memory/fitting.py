"""The largest size on the way to a wanted one that stays under every ceiling."""

import math
from bisect import bisect_left
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from memoryaware.api.quantity import MI, round_up_to_mi
from memoryaware.api.size import POD_LEVEL, Size
from memoryaware.memory.ceilings import Ceiling, NamespaceRules


class Amounts(NamedTuple):
    request: int
    limit: int

    @property
    def reach(self) -> int:
        return self.limit or self.request


def parts_of(size: Size) -> dict[str, Amounts]:
    """Everything that has a size of its own, the pod level first."""
    pod = {POD_LEVEL: Amounts(size.pod_request, size.pod_limit)} if size.pod_request or size.pod_limit else {}
    return pod | {each.name: Amounts(each.request, each.limit) for each in size.containers}


def with_part(size: Size, name: str, amounts: Amounts) -> Size:
    """The pod-level request follows its containers' up, as Kubernetes demands."""
    if name == POD_LEVEL:
        size = size._replace(pod_request=amounts.request, pod_limit=amounts.limit)
    elif container := size.container(name):
        size = size.with_container(container._replace(request=amounts.request, limit=amounts.limit))
    if size.pod_request:
        size = size._replace(pod_request=max(size.pod_request, size.at_once(lambda each: each.request)))
    return size


def is_consistent(size: Size) -> bool:
    """Whether the containers fit in the pod-level limit, if there is one."""
    if not size.pod_limit:
        return True
    return size.total_request - size.overhead <= size.pod_limit and all(
        each.limit <= size.pod_limit for each in size.containers
    )


class Fit(NamedTuple):
    size: Size
    ceiling: Ceiling | None = None
    """What kept it below the wanted size."""
    grew: bool = True
    """Whether it is larger than the floor anywhere."""


@lru_cache(maxsize=1024)
def fit(floor: Size, wanted: Size, ceilings: tuple[Ceiling, ...]) -> Fit:
    """`wanted` if it fits. Else exactly at the ceiling, or the floor if there is no room above that."""

    def fits(size: Size) -> bool:
        return is_consistent(size) and all(ceiling.holds(size) for ceiling in ceilings)

    known = parts_of(floor)
    paths = {
        name: (Amounts(*map(min, known[name], end)), end)
        for name, end in parts_of(wanted).items()
        if name in known and (end.request > known[name].request or end.limit > known[name].limit)
    }
    if fits(wanted):
        return Fit(wanted, None, bool(paths))
    start = wanted
    for name in reversed(paths):
        start = with_part(start, name, paths[name][0])
    size = _advance(start, paths, fits) if fits(start) else start
    return Fit(size, _in_the_way(size, paths, ceilings), size != start)


Paths = dict[str, tuple[Amounts, Amounts]]
_SHARES = 1 << 20


def _advance(start: Size, paths: Paths, fits: Callable[[Size], bool]) -> Size:
    """The pod level first, then the containers side by side in whole Mi, then each alone to the last byte."""
    size = start
    if POD_LEVEL in paths:
        size = _alone(size, POD_LEVEL, paths[POD_LEVEL], fits)
    containers = {name: path for name, path in paths.items() if name != POD_LEVEL}

    def side_by_side(share: int) -> Size:
        moved = size
        for name, path in containers.items():
            moved = with_part(moved, name, _along(path, _length(path) * share // _SHARES // MI * MI))
        return moved

    size = _furthest(side_by_side, _SHARES, fits)
    for name, path in containers.items():
        size = _alone(size, name, path, fits)
    return size


def _alone(size: Size, name: str, path: tuple[Amounts, Amounts], fits: Callable[[Size], bool]) -> Size:
    return _furthest(lambda step: with_part(size, name, _along(path, step)), _length(path), fits)


def _furthest(at: Callable[[int], Size], steps: int, fits: Callable[[Size], bool]) -> Size:
    return at(max(0, bisect_left(range(steps + 1), True, key=lambda step: not fits(at(step))) - 1))


def _length(path: tuple[Amounts, Amounts]) -> int:
    start, end = path
    return end.limit - start.limit or end.request - start.request


def _along(path: tuple[Amounts, Amounts], step: int) -> Amounts:
    start, end = path
    if start.limit == end.limit:
        return Amounts(start.request + step, end.limit)
    limit = start.limit + step
    request = start.request + -(-(end.request - start.request) * step // _length(path))
    return Amounts(min(tidy_request(request, limit), end.request) if step else request, limit)


def tidy_request(request: int, limit: int) -> int:
    """Whole Mi, unless that would reach the limit and so change the QoS class. Up, for a LimitRange's ratio."""
    rounded = round_up_to_mi(request)
    return rounded if rounded < limit else min(request, limit)


def request_in_ratio(old: Amounts, limit: int) -> int:
    """The request that is to `limit` as the old one was to the old limit, so that the QoS class stays."""
    return tidy_request(-(-old.request * limit // old.limit), limit)


def _in_the_way(size: Size, paths: Paths, ceilings: tuple[Ceiling, ...]) -> Ceiling | None:
    """The first ceiling that the least further step would break."""
    reached = parts_of(size)
    nudged = size
    for name, path in paths.items():
        step = reached[name].limit - path[0].limit or reached[name].request - path[0].request
        nudged = with_part(nudged, name, _along(path, min(step + 1, _length(path))))
    return next((ceiling for ceiling in ceilings if not ceiling.holds(nudged)), None)


def within_rules(amounts: Amounts, rules: NamespaceRules) -> Amounts:
    """Raised to a LimitRange's minimum and ratio, with the request no higher than the limit."""
    request, limit = (amount and max(amount, rules.minimum) for amount in amounts)
    if limit and rules.max_ratio and request * rules.max_ratio < limit:
        request = round_up_to_mi(math.ceil(limit / rules.max_ratio))
    return Amounts(min(request, limit or request), limit)


def is_above(size: Size, other: Size) -> bool:
    """Whether any part has a higher request or limit."""
    before = parts_of(other)
    pairs = ((amounts, before[name]) for name, amounts in parts_of(size).items() if name in before)
    return any(new.limit > old.limit or new.request > old.request for new, old in pairs)
