"""What a policy says about a pod, in Events."""

from typing import NamedTuple

from memoryaware.accounting.last_failure import LastFailure
from memoryaware.api import names
from memoryaware.api.causes import Cause
from memoryaware.api.policy import Mode
from memoryaware.api.size import Size
from memoryaware.api.text import sentences
from memoryaware.diagnosis import Verdict
from memoryaware.diagnosis.heap import JVM_HEAP, NODE_HEAP, fixed_flag
from memoryaware.memory import Growth, Step
from memoryaware.memory.caution import with_same_qos
from memoryaware.memory.ceilings import NamespaceRules
from memoryaware.memory.fitting import Fit, is_above
from memoryaware.memory.sentences import describe_certainty, describe_change, describe_inner
from memoryaware.policies.bounds import Bounds, fit_within
from memoryaware.policies.last_failure import last_failure_of
from memoryaware.policies.outcome import Outcome, ended_at
from memoryaware.policies.policies import Subject
from memoryaware.policies.restarts import is_resized_after
from memoryaware.policies.safe_size import can_resize_back, safe_size
from memoryaware.policies.wanted import Wanted
from memoryaware.policies.work import is_remembered, sizing_of
from memoryaware.views.heaps import STRONGEST_VARIABLE
from memoryaware.views.pod import Pod
from memoryaware.views.raised import applied_to, raised_of, size_at_start, size_outgrown, with_quantities

FALSE_SUCCESS = "FalseSuccess"


class Note(NamedTuple):
    reason: str
    message: str
    warning: bool = True
    at_ceiling: bool = False
    failure: LastFailure | None = None


def explain_outcome(subject: Subject, verdict: Verdict, outcome: Outcome, bounds: Bounds, now: float) -> Note | None:
    """None for a plain success."""
    if verdict.cause is Cause.COMPLETED:
        if verdict.warnings:
            return Note(FALSE_SUCCESS, sentences(*verdict.warnings, "Its output may be incomplete."))
        if outcome.ended.rescued:
            size, outgrown = outcome.ended.size, size_outgrown(subject.pod, now) or size_at_start(subject.pod)
            change = _change(outcome.work.written, size) or _change(outgrown, size)
            change += describe_inner(applied_to(subject.pod), size)
            return Note("Rescued", f"The task succeeded with {change}.", warning=False)
        return None
    fitted = _next_size(subject, outcome.growth, bounds) if outcome.need and outcome.growth else None
    at_ceiling = bool(subject.policy.assists and fitted and not fitted.grew)
    said = sentences(f"{verdict.what}.", *verdict.warnings, _next_step(subject, verdict, outcome, fitted, bounds))
    is_withheld = bool(fitted and outcome.growth and _why_withheld(subject, outcome.growth, "more", bounds))
    failure = last_failure_of(subject, verdict, outcome, fitted, is_withheld)
    if outcome.ended.false_success:
        said = f"Kubernetes reports success, but the cause is {verdict.cause}. {said}"
    return Note(FALSE_SUCCESS if outcome.ended.false_success else verdict.cause, said, True, at_ceiling, failure)


def explain_admission(subject: Subject, now: float) -> Note | None:
    raised = raised_of(subject.pod, now)
    if raised is None:
        return None
    size = subject.pod.size_in_spec
    before = raised.written or ({} if raised.withheld else raised.too_small)
    change = _change(with_quantities(size, before), with_quantities(size, raised.new))
    change += change and describe_inner(raised.inner, size)
    said = f"Started {f'with {change}' if change else 'as written'}: {raised.reason}."
    if raised.refused_by:
        return Note("RaiseRefused", said)
    return Note("NotRaised" if not change else "MemoryRaised" if raised.retry else "SizeLearned", said, False)


def _change(before: Size, after: Size) -> str:
    return describe_change(before, after, with_old=True)


def _next_step(subject: Subject, verdict: Verdict, outcome: Outcome, fitted: Fit | None, bounds: Bounds) -> str:
    growth = outcome.growth
    if growth is None or growth.step in (Step.NOT_MEMORY, Step.NOT_OURS):
        return sentences(verdict.advice, _variable_warning(subject, verdict))
    certainty = describe_certainty(growth, outcome.sizing)
    if fitted is None or growth.task.too_small is None:
        return sentences(certainty, verdict.advice)
    change = _change(growth.task.too_small, fitted.size)
    change += change and describe_inner(growth.task.inner, fitted.size)
    if not subject.policy.assists:
        return sentences(verdict.advice, change and f"With mode: Assist, its next pod would get {change}.")
    if (raised := raised_of(subject.pod, subject.pod.created_at or 0)) and raised.refused_by:
        return f"It needs {change or 'more'}, but had all that {raised.refused_by}."
    if not fitted.grew:
        return f"It has all that {fitted.ceiling}. {fitted.ceiling.way_out}" if fitted.ceiling else verdict.advice
    change += f", which is all that {fitted.ceiling}" if fitted.ceiling else ""
    if is_resized_after(subject, verdict) and not (subject.pod.ended or subject.pod.terminating):
        return sentences(certainty, f"It restarts in the same pod, which is resized to {change}.")
    withheld = _why_withheld(subject, growth, change, bounds)
    if withheld and (growth.is_guess or outcome.may_be_followed_by_new_task):
        return sentences(certainty, withheld)
    next_run = (withheld or f"Its next run gets {change}.") if is_remembered(subject, outcome.work) else ""
    return sentences(certainty, _who_retries(subject, outcome, change, next_run), _heap_warning(subject, verdict))


def _why_withheld(subject: Subject, growth: Growth, change: str, bounds: Bounds) -> str:
    """Empty if a pod that might run as written can be raised at all."""
    written, wanted, now = growth.task.work.written, Wanted(growth.task.current), ended_at(subject.pod)
    shared = Bounds(quotas=bounds.quotas, neighbours=bounds.neighbours)
    safe = safe_size(_next_pod(subject), written, wanted, bool(growth.task.inner), NamespaceRules(), shared, now)
    if not safe.is_withheld or is_above(safe.size, written):
        return ""
    why = safe.risk.value if safe.risk else "its quota has nothing to spare"
    return f"Only a pod that is sure to need more is raised, since {why}: write {change}."


def _next_pod(subject: Subject) -> Subject:
    # The scheduler wrote the nodeName, and the next pod may go elsewhere.
    spec = {key: value for key, value in subject.pod.spec.items() if key != "nodeName"}
    return subject._replace(pod=Pod({"metadata": subject.pod.metadata, "spec": spec}))


def _next_size(subject: Subject, growth: Growth, bounds: Bounds) -> Fit:
    subject, task = _next_pod(subject), growth.task
    spec = subject.pod.spec
    # What others will be using of a quota when the next pod comes is not known.
    whole = Bounds(bounds.limit_ranges, [each | {"status": {}} for each in bounds.quotas])
    died = task.too_small or task.current
    if not (growth.is_guess or task.inner or task.work.looks_like_siblings) and can_resize_back(
        subject, died, task.current
    ):
        bounds = whole
    wanted = with_same_qos(died, task.current, spec, sizing_of(subject))
    return fit_within(died, wanted, spec, subject.policy.cap, whole.rules(spec), bounds)


def _who_retries(subject: Subject, outcome: Outcome, change: str, next_run: str) -> str:
    engine, job = subject.identity.engine, subject.job
    if subject.identity.hides_retries:
        return (
            f"Its retry will look like a new task. For it to get {change}, set the annotation {names.TASK_ANNOTATION}."
        )
    can_manage = engine.safe_to_manage and subject.policy.spec.mode is not Mode.MANAGE
    or_manage = ", or the policy's mode to Manage" if can_manage else ""
    if outcome.ended.false_success:
        advice = "Its output may be incomplete. To have it retried, set the command to fail when a child is killed"
        return sentences(f"{advice}{or_manage}.", next_run)
    if subject.pod.restart_policy == "OnFailure":
        advice = "It restarts in the same pod, at the same size. For a larger retry, set restartPolicy: Never"
        return sentences(f"{advice}{or_manage}.", next_run)
    if engine.safe_to_manage and job and job.retries is not None:
        if job.retries:
            return f"Its next pod gets {change}."
        return sentences(f"The Job has no retries: set {engine.retry_setting}{or_manage}.", next_run)
    return f"Its next pod gets {change}. If none comes, set {engine.retry_setting}."


def _variable_warning(subject: Subject, verdict: Verdict) -> str:
    ours = (each for each in applied_to(subject.pod) if each.by_variable and each.container == verdict.container)
    if verdict.cause is not Cause.APPLICATION_ERROR or (heap := next(ours, None)) is None:
        return ""
    return f"We had set {STRONGEST_VARIABLE.get(heap.kind)}. If the image sets it too, write that value in the pod."


def _heap_warning(subject: Subject, verdict: Verdict) -> str:
    setting = _heap_setting(subject, verdict)
    if not setting or verdict.full:
        return ""
    way = (
        "the heap grows once it is full"
        if subject.policy.memory.heap == "Follow"
        else f"for more heap, raise {setting}"
    )
    return f"That adds room outside the heap only; {way}."


def _heap_setting(subject: Subject, verdict: Verdict) -> str:
    container = next((each for each in subject.pod.containers if each.name == verdict.container), None)
    flags = (fixed_flag(container.spec, flag) for flag in (JVM_HEAP, NODE_HEAP)) if container else ()
    return subject.identity.engine.heap_setting or next(filter(None, flags), "")
