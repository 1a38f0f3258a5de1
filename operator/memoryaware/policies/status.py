"""A policy's status."""

from collections.abc import Sequence

from memoryaware.api import names
from memoryaware.api.policy import Admission, Mode, PolicyStatus
from memoryaware.api.quantity import describe_bytes
from memoryaware.api.status import Condition
from memoryaware.api.timestamps import format_time
from memoryaware.policies.policies import Policy
from memoryaware.policies.summary import Counts

_EXPLAINS = "Failures are explained"
_LABEL = f"{names.ADMISSION_LABEL}={names.ADMISSION_ENABLED}"
_PROBLEMS = {
    Admission.NOT_LABELLED: f"the namespace lacks the label {_LABEL}",
    Admission.DISABLED: "the operator runs without admission: set the chart's admission.enabled to true",
    Admission.UNREACHABLE: "the API server does not reach the webhook: check its Service, its certificate, and any "
    "firewall or NetworkPolicy in between",
}


def policy_status(
    policy: Policy,
    generation: int,
    admission: Admission,
    profiles: Sequence[Counts],
    before: PolicyStatus,
    now: float,
    problem: str = "",
    limit_reached: int = 0,
) -> PolicyStatus:
    """`profiles` are those of this policy's workloads. `problem` says why its pods cannot be watched, if so.

    `limit_reached` is the most profiles that the namespace may keep, if it has that many.
    """
    is_ready = not problem and admission not in _PROBLEMS
    message = f"Pods are not observed: {problem}." if problem else _message(policy, admission)
    reason = "CannotWatch" if problem else policy.spec.mode.value if is_ready else admission.value
    conditions = [_condition("Ready", is_ready, reason, message, before, now)]
    if limit_reached:
        full = (
            f"The namespace has its limit of {limit_reached} profiles, so some are deleted, one-off work first. "
            "The chart's maxProfiles raises the limit."
        )
        conditions.append(_condition("ProfilesFull", True, "LimitReached", full, before, now))
        message = f"{message} {full}"
    return PolicyStatus(
        observed_generation=generation,
        admission=admission,
        message=message,
        conditions=conditions,
        workloads=len(profiles),
        **Counts(*map(sum, zip(*profiles, strict=True)))._asdict(),
    )


def _condition(kind: str, holds: bool, reason: str, message: str, before: PolicyStatus, now: float) -> Condition:
    same = (each for each in before.conditions if each.type == kind and (each.status == "True") == holds)
    since = next((each.last_transition_time for each in same), format_time(now))
    return Condition(
        type=kind, status="True" if holds else "False", reason=reason, message=message, last_transition_time=since
    )


def _message(policy: Policy, admission: Admission) -> str:
    if admission in _PROBLEMS:
        return f"{_EXPLAINS}, but no pod is raised: {_PROBLEMS[admission]}."
    if not policy.assists:
        return f"{_EXPLAINS}, and no pod is changed."
    managed = " New Jobs that are safe to take over are retried by the operator." * (policy.spec.mode is Mode.MANAGE)
    return f"{_EXPLAINS}, and retries and later runs are raised up to {describe_bytes(policy.cap.amount)}.{managed}"
