"""A first look at each version of an observed pod, from the pod alone."""

from collections.abc import Mapping

from memoryaware.api.causes import Cause, Confidence
from memoryaware.api.policy_record import TaskNeed
from memoryaware.diagnosis import Evidence, Options, Remedy, Verdict, diagnose, diagnose_lost
from memoryaware.memory.in_place import short_at
from memoryaware.policies.needs import need_after
from memoryaware.policies.policies import Policy, Subject
from memoryaware.views.pod import Pod


def options_of(policy: Policy) -> Options:
    cap = policy.cap.amount if policy.spec.memory.max else None
    return Options.of(policy.memory, cap, policy.quotes_logs)


def has_trouble(pod: Pod) -> bool:
    """Whether anything in it has failed or been killed."""
    return pod.phase == "Failed" or any(each.failed or each.earlier or each.was_oom_killed for each in pod.containers)


def is_short(pod: Pod) -> bool:
    return bool(pod.report and any(map(short_at, pod.containers)))


def evident_need(subject: Subject, now: float) -> TaskNeed | None:
    """What the task needs, where the pod itself proves it. A retry can come before any other evidence is read."""
    verdict = diagnose(Evidence(subject.pod.body, now), options_of(subject.policy))
    return need_after(subject, verdict, now) if verdict.confidence is Confidence.CONFIRMED else None


def evident_verdict(subject: Subject, now: float) -> Verdict:
    """For a deleted pod, with no further evidence."""
    evidence, options = Evidence(subject.pod.body, now), options_of(subject.policy)
    verdict = diagnose(evidence, options)
    return verdict if subject.pod.ended and verdict.remedy is not Remedy.WAIT else diagnose_lost(evidence, options)


def need_in_logs(subject: Subject, logs: Mapping[str, str], now: float) -> TaskNeed | None:
    """What the task needs, where its log says so. Vague words wait for the node agent, which may rule them out."""
    verdict = diagnose_lost(Evidence(subject.pod.body, now, logs=logs), options_of(subject.policy))
    is_said = verdict.cause is Cause.RUNTIME_OUT_OF_MEMORY and not subject.policy.has_agent
    return need_after(subject, verdict, now) if is_said or verdict.confidence is Confidence.CONFIRMED else None
