"""Job's `podFailurePolicy`."""

from typing import NamedTuple

from memoryaware.api.spec import OnExitCodes, PodFailurePolicy
from memoryaware.jobs.stops import stop_of
from memoryaware.views.pod import Pod


class Match(NamedTuple):
    action: str
    position: int

    def __str__(self) -> str:
        return f"podFailurePolicy rule {self.position} ({self.action})"


def match_failure(policy: PodFailurePolicy | None, pod: Pod, conditions_only: bool = False) -> Match | None:
    """The first rule that matches. The exit code of a disrupted pod says nothing about its program."""
    for position, rule in enumerate(policy.rules if policy else ()):
        by_code = rule.on_exit_codes and not conditions_only and _has_exit_code(pod, rule.on_exit_codes)
        if by_code or any(pod.condition_status(each.type) == each.status for each in rule.on_pod_conditions or ()):
            return Match(rule.action, position)
    return None


def _has_exit_code(pod: Pod, wanted: OnExitCodes) -> bool:
    stop = stop_of(pod.body)
    own = ((name, ended) for name, ended in pod.exits.items() if not (stop and name in stop.running))
    codes = (ended.code for name, ended in own if wanted.container_name in (None, name))
    return any((code in wanted.values) == (wanted.operator == "In") for code in codes if code)
