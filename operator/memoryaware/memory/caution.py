"""Raising a pod that might have run as written, in a way that harms nobody and can be taken back."""

import math
from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from memoryaware.api.base import Json
from memoryaware.api.quantity import MI
from memoryaware.api.quota_demand import DayDemand
from memoryaware.api.size import QosClass, Size, qos_class
from memoryaware.api.spec import Shrink
from memoryaware.diagnosis import Verdict
from memoryaware.diagnosis.scheduling import NODE_PATIENCE_SECONDS
from memoryaware.memory.fitting import Amounts, parts_of, with_part
from memoryaware.memory.task import Sizing
from memoryaware.views.fields import integer, text

TAKE_BACK_SECONDS = 60


class Neighbours(NamedTuple):
    """What is known of the other pods that a raise could harm."""

    lowest_priority: int | None = 0
    """Of any PriorityClass. None if we may not read those."""
    demand: Sequence[DayDemand] = ()
    """Empty also while a pod of the namespace was lately refused for its quota."""


class Risk(Enum):
    """Why a pod's request must stay as written. Each value ends a sentence that begins "since"."""

    PREEMPTS = "a larger pod could preempt others"
    HAS_NODE = "it names its node"
    IS_HELD = "a queue or another scheduler places it"
    CANNOT_RESIZE = "a higher request could not be taken back"


def risk_of(pod_spec: Json, neighbours: Neighbours, is_queued: bool) -> Risk | None:
    """For a pod as admission leaves it, with its priority filled in."""
    if pod_spec.get("nodeName"):
        return Risk.HAS_NODE
    if is_queued or pod_spec.get("schedulingGates") or text(pod_spec, "schedulerName") not in ("", "default-scheduler"):
        return Risk.IS_HELD
    lowest, priority = neighbours.lowest_priority, integer(pod_spec, "priority") or 0
    may_outrank = lowest is None or priority > min(lowest, 0)
    return Risk.PREEMPTS if may_outrank and pod_spec.get("preemptionPolicy") != "Never" else None


def with_written_requests(written: Size, wanted: Size, sizing: Sizing) -> Size:
    """Only the limits rise, as far as a LimitRange's ratio lets them."""
    size, before, ratio = wanted, parts_of(written), sizing.rules.max_ratio
    for part, new in reversed(parts_of(wanted).items()):
        if part in before and new.request > before[part].request:
            request = before[part].request
            limit = min(new.limit, max(before[part].limit, math.floor(request * ratio))) if ratio else new.limit
            size = with_part(size, part, Amounts(request, limit))
    return size


def with_same_qos(written: Size, size: Size, pod_spec: Json, sizing: Sizing) -> Size:
    """`size`, or the nearest to it that keeps the QoS class. Only `shrink: Requests` may give that up."""
    before, after = qos_class(pod_spec, written), qos_class(pod_spec, size)
    if before is after or (sizing.shrink is Shrink.REQUESTS and after is QosClass.BURSTABLE):
        return size
    if before is not QosClass.BURSTABLE:
        return written
    old = parts_of(written)
    for part, new in parts_of(size).items():
        if old[part].request < old[part].limit:
            size = with_part(
                size, part, new._replace(request=max(min(old[part].request, new.limit - 1), new.limit - MI))
            )
    return size if qos_class(pod_spec, size) is before else written


def take_back_at(created_at: float, verdict: Verdict) -> float:
    """When a pod that has no node, and whose request we raised from history alone, goes back to its written size."""
    if verdict.memory_is_no_obstacle:
        return math.inf
    return created_at + (NODE_PATIENCE_SECONDS if verdict.node_is_promised else TAKE_BACK_SECONDS)
