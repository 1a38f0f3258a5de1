"""The size at which a job's tasks start: the template's, with defaults applied and missing limits filled."""

import math
from functools import lru_cache
from typing import NamedTuple

from memoryaware.api.quantity import MI, round_up_to_mi
from memoryaware.api.size import ContainerSize, Role, Size
from memoryaware.memory.ceilings import Ceiling, NamespaceRules
from memoryaware.memory.fitting import Amounts, fit, with_part


class Start(NamedTuple):
    size: Size
    filled: tuple[str, ...] = ()
    """The containers that had no limit and were given one."""


@lru_cache(maxsize=1024)
def starting_size(written: Size, admitted: Size | None, rules: NamespaceRules, cap: Ceiling, fill: int | None) -> Start:
    """`admitted` is what the API server made of a trial pod. `fill` is `memory.initial`, or None to fill nothing."""
    size = with_additions(_with_defaults(written, rules), admitted)
    unlimited = [each for each in size.containers if not each.limit and written.container(each.name)]
    if fill is None or size.pod_limit or not unlimited:
        return Start(size)
    wanted = _filled(size, unlimited, rules, fill, None)
    if not cap.holds(wanted):
        # If they took all that is left of the cap, no other container could ever grow.
        share = cap.amount // sum(each.role is not Role.INIT for each in size.containers)
        wanted = _filled(size, unlimited, rules, fill, share)
    floor = _filled(size, unlimited, rules, fill, 0)
    return Start(fit(floor, wanted, (cap, *rules.ceilings)).size, tuple(each.name for each in unlimited))


def with_additions(size: Size, admitted: Size | None) -> Size:
    """With the containers and the overhead that admission adds."""
    if admitted is None:
        return size
    containers = tuple(size.container(each.name) or each for each in admitted.containers)
    return size._replace(containers=containers, overhead=admitted.overhead)


def _with_defaults(size: Size, rules: NamespaceRules) -> Size:
    """As the API server applies them: a request follows its own limit before any LimitRange is asked."""
    containers = tuple(
        each._replace(
            request=each.request or each.limit or rules.default_request, limit=each.limit or rules.default_limit
        )
        for each in size.containers
    )
    defaulted = size._replace(containers=containers)
    if size.pod_limit and not size.pod_request:
        has_own = size.at_once(lambda each: each.reach)
        return defaulted._replace(
            pod_request=defaulted.at_once(lambda each: each.request) if has_own else size.pod_limit
        )
    return defaulted


def _filled(size: Size, unlimited: list[ContainerSize], rules: NamespaceRules, initial: int, most: int | None) -> Size:
    ratio = min(2, rules.max_ratio or 2)
    unclaimed = max(0, size.pod_request - size.at_once(lambda each: each.request)) // len(unlimited)
    for container in unlimited:
        limit = max(2 * (container.request or unclaimed), initial)
        if container.request and rules.max_ratio:
            limit = min(limit, math.floor(container.request * rules.max_ratio))
        if most is not None and limit > most:
            limit = max(most if len(size.containers) == 1 else most // MI * MI, container.request, 2 * MI)
        request = container.request or min(limit, round_up_to_mi(math.ceil(limit / ratio)))
        size = with_part(size, container.name, Amounts(request, limit))
    return size
