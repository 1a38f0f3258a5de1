"""What `memoryaware.dev/last-failure` says of a pod under a policy."""

from memoryaware.accounting.last_failure import LastFailure, amount_in, pod_failure
from memoryaware.api.causes import MEMORY_CAUSES, Confidence
from memoryaware.api.quantity import describe_bytes
from memoryaware.diagnosis import Verdict
from memoryaware.memory import Step
from memoryaware.memory.fitting import Fit
from memoryaware.memory.size_at_death import size_at_death
from memoryaware.policies.outcome import Outcome
from memoryaware.policies.policies import Subject
from memoryaware.policies.restarts import is_resized_after
from memoryaware.policies.work import is_remembered
from memoryaware.views.raised import raised_of


def last_failure_of(
    subject: Subject, verdict: Verdict, outcome: Outcome, fitted: Fit | None, is_withheld: bool
) -> LastFailure:
    """`fitted` is what its next pod can have, if it needs more. `is_withheld` says that only a retry would get that."""
    pod = subject.pod
    return pod_failure(
        outcome.ended.finished_at,
        verdict.cause,
        amount_in(size_at_death(pod, verdict), verdict.container, verdict.cause),
        _step(subject, verdict, outcome, fitted, is_withheld),
        exit_code=verdict.exit_code,
        is_suspected=verdict.confidence is Confidence.SUSPECTED,
        is_false_success=outcome.ended.false_success,
        was_deleted=pod.terminating and pod.condition_status("DisruptionTarget") != "True",
    )


def _step(subject: Subject, verdict: Verdict, outcome: Outcome, fitted: Fit | None, is_withheld: bool) -> str:
    if fitted is None:
        if outcome.growth and outcome.growth.step is Step.TRY_FAILED:
            return "its next pod gets the learned size again"
        if outcome.growth and outcome.growth.step is Step.NO_GUESS_LEFT:
            return "not raised: no guesses left"
        if verdict.more_memory_helps:
            return "not raised"
        if verdict.cause in MEMORY_CAUSES:
            return "not raised: a higher limit cannot help"
        return "not raised: no sign that memory would help"
    if not fitted.grew:
        return "not raised: it is at its ceiling"
    size = describe_bytes(amount_in(fitted.size, verdict.container, verdict.cause).size)
    if not subject.policy.assists:
        return f"Assist would give {size}"
    pod, job, growth = subject.pod, subject.job, outcome.growth
    if (raised := raised_of(pod, pod.created_at or 0)) and raised.refused_by:
        return "not raised: a larger pod is refused"
    if is_resized_after(subject, verdict) and not (pod.ended or pod.terminating):
        return f"it is resized to {size}"
    is_over = outcome.ended.false_success or (job and (job.retries == 0 or job.has_failed))
    is_retried = pod.restart_policy == "Never" and not is_over
    if is_withheld and (not is_retried or (growth and growth.is_guess) or outcome.may_be_followed_by_new_task):
        return f"a raise could harm others: write {size}"
    if is_remembered(subject, outcome.work):
        return f"its next {'pod' if is_retried else 'run'} gets {size}"
    # The line outlasts the run, whose retries may be used up.
    return f"a retry gets {size}" if is_retried else "no larger retry"
