"""How much of a namespace's quotas a pod may take."""

from collections.abc import Callable, Iterable, Sequence

from memoryaware.api.base import Json
from memoryaware.api.quantity import MI, parse_bytes
from memoryaware.api.quota_demand import DEMAND_DAYS, MAX_DEMAND_KEYS, DayDemand
from memoryaware.api.size import Size
from memoryaware.memory.ceilings import QUOTA_KEYS, Ceiling, namespace_rules
from memoryaware.views.fields import mapping, objects, strings, text

_SCOPES_WE_JUDGE = ("Terminating", "NotTerminating", "BestEffort", "NotBestEffort", "PriorityClass")
_DAY = 86400


def what_is_left(quotas: Iterable[Json], pod_spec: Json, counted: Size | None = None) -> tuple[Ceiling, ...]:
    """`counted` is a pod that the quotas count already."""

    def left(key: str, hard: int, used: int) -> int:
        return max(0, hard - max(0, used - (_amount(counted, key) if counted else 0)))

    return _ceilings(quotas, pod_spec, "what is left of", left)


def spare_share(
    quotas: Iterable[Json], pod_spec: Json, written: Size, at_once: int, demand: Sequence[DayDemand], now: float
) -> tuple[Ceiling, ...]:
    """For a first attempt: its written size, and its share of what the namespace has not needed lately.

    Every batch pod has a share in proportion to its size, so pods that are admitted at one moment cannot take the same
    room twice. `at_once` is how many like it may start together. With no `demand` on record, nothing is spare.
    """
    days = _recent(demand, now)
    batch = max([written.total_limit * at_once, 1, *(each.batch for each in days)])

    def share(key: str, hard: int, used: int) -> int:
        spare = hard - max([used, *(each.used.get(key, 0) for each in days)]) if days else 0
        return _amount(written, key) + max(0, spare) * written.total_limit // batch // MI * MI

    return _ceilings(quotas, pod_spec, "its share of what is spare in", share)


def memory_in_use(quota: Json) -> dict[str, int]:
    """By the keys of `DayDemand.used`. Empty for a quota that does not bound memory."""
    return {key: used for key, (_, used) in _figures(quota).items()}


def taken_by_raise(quotas: Iterable[Json], pod_spec: Json, written: Size, raised: Size) -> dict[str, int]:
    """What a pod's raise adds to `memory_in_use`, in the quotas that are sure to count it."""
    counting = (each for each in quotas if namespace_rules((), [each], pod_spec).ceilings)
    return {key: _amount(raised, key) - _amount(written, key) for each in counting for key in _figures(each)}


def with_demand(demand: Sequence[DayDemand], used: dict[str, int], batch: int, now: float) -> tuple[DayDemand, ...]:
    """With today's peaks raised to these."""
    earlier, today = _recent(demand, now), DayDemand(day=int(now // _DAY))
    if earlier and earlier[-1].day >= today.day:
        today = earlier.pop()
    keys = sorted({*today.used, *used})[:MAX_DEMAND_KEYS]
    peaks = {key: max(today.used.get(key, 0), used.get(key, 0)) for key in keys}
    return (*earlier[-DEMAND_DAYS:], DayDemand(day=today.day, used=peaks, batch=max(today.batch, batch)))


def _recent(demand: Sequence[DayDemand], now: float) -> list[DayDemand]:
    return [each for each in demand if each.day >= now // _DAY - DEMAND_DAYS]


def _amount(size: Size, key: str) -> int:
    return size.total_limit if key.endswith("/limits.memory") else size.total_request


def _figures(quota: Json) -> dict[str, tuple[int, int]]:
    """Each memory resource's bound and use."""
    figures = {}
    for key in QUOTA_KEYS:
        # The API server enforces the status, which follows an edit of the spec a moment later.
        stated = (parse_bytes(mapping(quota, part, "hard").get(key)) for part in ("spec", "status"))
        if hard := [each for each in stated if each is not None]:
            used = parse_bytes(mapping(quota, "status", "used").get(key)) or 0
            figures[f"{text(quota, 'metadata', 'name')}/{key}"] = min(hard), used
    return figures


def _ceilings(
    quotas: Iterable[Json], pod_spec: Json, part: str, amount: Callable[[str, int, int], int]
) -> tuple[Ceiling, ...]:
    reduced = []
    for quota in quotas:
        hard = {key.partition("/")[2]: amount(key, *each) for key, each in _figures(quota).items()}
        # A scope that we cannot judge is taken to apply.
        scopes = [each for each in strings(quota, "spec", "scopes") if each in _SCOPES_WE_JUDGE]
        terms = objects(quota, "spec", "scopeSelector", "matchExpressions")
        selector = {"matchExpressions": [each for each in terms if text(each, "scopeName") in _SCOPES_WE_JUDGE]}
        reduced.append(
            {"metadata": quota["metadata"], "spec": {"hard": hard, "scopes": scopes, "scopeSelector": selector}}
        )
    return tuple(
        each._replace(source=f"{part} {each.source}") for each in namespace_rules((), reduced, pod_spec).ceilings
    )
