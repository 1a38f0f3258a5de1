"""Job's `podFailurePolicy`."""

from typing import NamedTuple

from memoryaware.api.base import Json
from memoryaware.api.spec import OnExitCodes, OnPodCondition, PodFailurePolicy
from memoryaware.planning.ended import terminations
from memoryaware.planning.stops import stop_of


class Match(NamedTuple):
    action: str
    position: int

    def __str__(self) -> str:
        return f"podFailurePolicy rule {self.position} ({self.action})"


def match_failure(policy: PodFailurePolicy | None, pod: Json, conditions_only: bool = False) -> Match | None:
    """The first rule that matches. The exit code of a disrupted pod says nothing about its program."""
    for position, rule in enumerate(policy.rules if policy else ()):
        by_code = rule.on_exit_codes and not conditions_only and _has_exit_code(pod, rule.on_exit_codes)
        if by_code or any(_has_condition(pod, each) for each in rule.on_pod_conditions or ()):
            return Match(rule.action, position)
    return None


def _has_exit_code(pod: Json, wanted: OnExitCodes) -> bool:
    stop = stop_of(pod)
    own = ((name, ended) for name, ended in terminations(pod) if not (stop and name in stop.running))
    codes = (ended.get("exitCode") for name, ended in own if wanted.container_name in (None, name))
    return any((code in wanted.values) == (wanted.operator == "In") for code in codes if code)


def _has_condition(pod: Json, wanted: OnPodCondition) -> bool:
    conditions = (pod.get("status") or {}).get("conditions") or ()
    return any((each.get("type"), each.get("status")) == (wanted.type, wanted.status) for each in conditions)
