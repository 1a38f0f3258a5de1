"""What bounds a pod's memory: the cap, LimitRanges, quotas and the largest node."""

from collections.abc import Iterable
from enum import Enum, auto
from fractions import Fraction
from typing import NamedTuple

from memoryaware.api.base import Json
from memoryaware.api.quantity import MI, describe_bytes, parse_bytes, parse_quantity
from memoryaware.api.size import Size


class Measure(Enum):
    POD_LIMIT = auto()
    POD_REQUEST = auto()
    CONTAINER_LIMIT = auto()


class Ceiling(NamedTuple):
    amount: int
    measure: Measure
    source: str
    """Who sets it, as the subject of a sentence."""
    way_out: str
    """What a person can do about it, as a sentence."""

    def holds(self, size: Size) -> bool:
        if self.measure is Measure.POD_LIMIT:
            return size.total_limit <= self.amount
        if self.measure is Measure.POD_REQUEST:
            return size.total_request <= self.amount
        return all(each.reach <= self.amount for each in size.containers)

    def __str__(self) -> str:
        what = {Measure.POD_LIMIT: "", Measure.POD_REQUEST: " of requests", Measure.CONTAINER_LIMIT: " a container"}
        return f"{self.source} allows ({describe_bytes(self.amount)}{what[self.measure]})"


JOB_CAP = "memory.max"
QUOTA_KEYS = ("limits.memory", "requests.memory", "memory")


def cap_of(job_max: int, operator_max: int | None) -> Ceiling:
    if operator_max is not None and operator_max < job_max:
        way_out = "An administrator can raise --max-memory."
        return Ceiling(operator_max, Measure.POD_LIMIT, "the operator's --max-memory", way_out)
    return Ceiling(job_max, Measure.POD_LIMIT, JOB_CAP, "Raise memory.max to go on.")


def node_ceiling(name: str, room: int) -> Ceiling:
    way_out = "Add a larger node, or let the pod run on one."
    return Ceiling(max(0, room) // MI * MI, Measure.POD_REQUEST, f"the largest node, {name},", way_out)


class NamespaceRules(NamedTuple):
    """What a namespace's LimitRanges and quotas say about one template's memory. 0 means not set."""

    default_limit: int = 0
    default_request: int = 0
    minimum: int = 0
    max_ratio: Fraction | None = None
    ceilings: tuple[Ceiling, ...] = ()


def namespace_rules(limit_ranges: Iterable[Json], quotas: Iterable[Json], pod_spec: Json) -> NamespaceRules:
    rules = NamespaceRules()
    ceilings = []
    for limit_range in limit_ranges:
        source = f'LimitRange "{limit_range["metadata"]["name"]}"'
        for item in limit_range["spec"].get("limits") or ():
            measure = {"Container": Measure.CONTAINER_LIMIT, "Pod": Measure.POD_LIMIT}.get(item.get("type"))
            if measure is None:
                continue
            if maximum := _memory(item, "max"):
                ceilings.append(Ceiling(maximum, measure, source, "Ask for a higher max in that LimitRange."))
            rules = _with_item(rules, item)
    for quota in quotas:
        if _applies(quota["spec"], pod_spec):
            ceilings.extend(_quota_ceilings(quota))
    return rules._replace(ceilings=tuple(ceilings))


def _memory(item: Json, key: str) -> int:
    return parse_bytes((item.get(key) or {}).get("memory")) or 0


def _with_item(rules: NamespaceRules, item: Json) -> NamespaceRules:
    ratio = parse_quantity((item.get("maxLimitRequestRatio") or {}).get("memory"))
    return rules._replace(
        default_limit=rules.default_limit or _memory(item, "default"),
        default_request=rules.default_request or _memory(item, "defaultRequest"),
        minimum=max(rules.minimum, _memory(item, "min")),
        max_ratio=min(filter(None, (rules.max_ratio, ratio)), default=None),
    )


def _quota_ceilings(quota: Json) -> Iterable[Ceiling]:
    """The whole quota is the ceiling. What others use of it now is only a reason to wait."""
    source = f'ResourceQuota "{quota["metadata"]["name"]}"'
    hard = quota["spec"].get("hard") or {}
    for key in QUOTA_KEYS:
        if (amount := parse_bytes(hard.get(key))) is not None:
            measure = Measure.POD_LIMIT if key == "limits.memory" else Measure.POD_REQUEST
            yield Ceiling(amount, measure, source, f"Ask for more {key} in that quota.")


def _applies(quota_spec: Json, pod_spec: Json) -> bool:
    selectors = [{"scopeName": scope, "operator": "Exists"} for scope in quota_spec.get("scopes") or ()]
    selectors += (quota_spec.get("scopeSelector") or {}).get("matchExpressions") or ()
    return all(_in_scope(selector, pod_spec) for selector in selectors)


def _in_scope(selector: Json, pod_spec: Json) -> bool:
    has_deadline = pod_spec.get("activeDeadlineSeconds") is not None
    if selector["scopeName"] != "PriorityClass":
        # A scope that we cannot judge is left to the API server, whose refusal is reported.
        scopes = {"Terminating": has_deadline, "NotTerminating": not has_deadline, "NotBestEffort": True}
        return scopes.get(selector["scopeName"], False)
    name = pod_spec.get("priorityClassName")
    listed = name in (selector.get("values") or ())
    return {"In": listed, "NotIn": not listed, "Exists": bool(name), "DoesNotExist": not name}[selector["operator"]]
