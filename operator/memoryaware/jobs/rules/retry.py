"""Whether a task is retried after a failed attempt, when, and with how much memory."""

from memoryaware.api.causes import Cause, Confidence, Reason
from memoryaware.api.ledger import Task
from memoryaware.api.tally import Tally
from memoryaware.api.text import sentences
from memoryaware.api.timestamps import describe_duration
from memoryaware.diagnosis import Remedy
from memoryaware.jobs.context import Ceilings, Context
from memoryaware.jobs.decisions import Retry, again, given_up
from memoryaware.jobs.observe.ended import Ended
from memoryaware.jobs.rules.caution import is_unproven, written_size
from memoryaware.jobs.rules.growth import retry_with_more
from memoryaware.jobs.rules.learning import lessons_for, memory_of, shared_lessons
from memoryaware.jobs.rules.pod_failure import Match, match_failure
from memoryaware.jobs.stops import Why
from memoryaware.memory import Growth, Step, after_failure
from memoryaware.memory.fitting import fit, is_above
from memoryaware.memory.sentences import describe_certainty, describe_change

# As in a Job.
FIRST_DELAY_SECONDS = 10
LONGEST_DELAY_SECONDS = 600


def decide_retry(context: Context, tally: Tally, task: Task, ended: Ended, ceilings: Ceilings) -> Retry:
    verdict, policy = ended.verdict, context.spec.pod_failure_policy
    if ended.stopped not in (None, Why.DEAD):
        return _after_our_stop(context, tally, task, ended)
    if context.job.is_taken_over and (retry := _by_the_jobs_own_rules(context, tally, task, ended)):
        return retry
    growth = _growth(context, tally, task, ended, ceilings)
    if growth.step is Step.TRY_FAILED:
        restored = again(task._replace(size=growth.task.current, inner=growth.task.inner), skips_backoff=True)
        how = f" with {describe_change(ended.size, growth.fitted.size)}"
        return Retry(restored, describe_certainty(growth, context.sizing()), how, growth=growth)
    if verdict.more_memory_helps and not growth.is_guess:
        retry = _for_memory(context, tally, task, ended, growth)
        is_capped = context.job.is_taken_over and retry.task.reason == Reason.MEMORY_CAP_REACHED
        return _at_the_same_size(context, tally, task, ended, retry) if is_capped else retry
    is_disrupted = verdict.remedy is Remedy.RERUN or verdict.cause is Cause.NODE_LOST
    if match := match_failure(policy, ended.pod, conditions_only=is_disrupted):
        return _by_policy(context, tally, task, ended, match)
    if growth.ran_short and (not is_disrupted or task.disruptions < context.spec.disruption_limit):
        return retry_with_more(context, task._replace(disruptions=task.disruptions + is_disrupted), growth)
    if is_disrupted:
        return _rerun(context, task, ended)
    return _by_backoff(context, tally, task, ended, describe_certainty(growth, context.sizing()) or verdict.advice)


def _by_the_jobs_own_rules(context: Context, tally: Tally, task: Task, ended: Ended) -> Retry | None:
    """Its podFailurePolicy wins. If it allows no retries, only a confirmed lack of memory runs it again."""
    spec, verdict = context.spec, ended.verdict
    is_sure = (
        verdict.more_memory_helps
        and verdict.confidence is Confidence.CONFIRMED
        and verdict.cause is not Cause.NODE_LOST
    )
    match = match_failure(spec.pod_failure_policy, ended.pod)
    if match and (match.action in ("FailJob", "FailIndex") or not is_sure):
        return _by_policy(context, tally, task, ended, match)
    if not is_sure and 0 in (spec.job_backoff_limit, spec.backoff_limit_per_index):
        return _by_backoff(context, tally, task, ended, "" if verdict.more_memory_helps else verdict.advice)
    return None


def _at_the_same_size(context: Context, tally: Tally, task: Task, ended: Ended, capped: Retry) -> Retry:
    """A Job that a policy took over keeps its own retries. It may resume from a checkpoint, or need less next time."""
    match = match_failure(context.spec.pod_failure_policy, ended.pod)
    own = _by_policy(context, tally, task, ended, match) if match else _by_backoff(context, tally, task, ended, "")
    if own.task.finished:
        return capped
    ceiling = capped.growth and capped.growth.fitted.ceiling
    return own._replace(advice=f"The pod has all that {ceiling}." if ceiling else "", growth=capped.growth)


def _growth(context: Context, tally: Tally, task: Task, ended: Ended, ceilings: Ceilings) -> Growth:
    memory = memory_of(context, ended.index, task, ended.size)
    if ended.pod.vertical_autoscaler:
        memory = memory._replace(work=memory.work._replace(parts=frozenset()))
    lessons = lessons_for(context, shared_lessons(context, tally), memory.work)
    return after_failure(memory, ended.verdict, lessons, context.sizing(ceilings))


def _after_our_stop(context: Context, tally: Tally, task: Task, ended: Ended) -> Retry:
    verdict = ended.verdict
    if ended.stopped is Why.TOO_LARGE and is_unproven(context, task):
        as_written = again(task, skips_backoff=True)._replace(
            size=written_size(context, ended.index), too_small=None, blocked_since=0, blocked_for=0
        )
        lead = f"Its size was only {'a guess' if task.guesses else 'learned'}, so that raise is taken back."
        return Retry(as_written, lead, " as written", no_larger_node=verdict.cause is Cause.NO_NODE_FITS)
    if ended.stopped is Why.TOO_LARGE:
        held = again(task, skips_backoff=True)._replace(held_to_node=True, blocked_since=0, blocked_for=0)
        lead = "No larger node came, so the largest node is now its ceiling."
        own = _own_retry_on_a_filled_node(context, tally, held, ended) if context.job.is_taken_over else None
        return (own or Retry(held, ""))._replace(lead=lead, no_larger_node=True)
    if ended.stopped is Why.OVER_QUOTA:
        return Retry(again(task, skips_backoff=True), "That quota is now its ceiling.")
    if ended.stopped is Why.BLOCKED:
        waited = describe_duration(context.spec.pending_timeout_seconds)
        why = "This cannot heal." if verdict.permanent else f"It was blocked for {waited} (pendingTimeoutSeconds)."
        alone = context.spec.backoff_limit_per_index is not None or task.too_small is not None
        return Retry(given_up(task, verdict.cause), sentences(why, verdict.advice), fails_job=not alone)
    if verdict.cause is Cause.DEADLINE_EXCEEDED:
        return Retry(given_up(task, Reason.DEADLINE_EXCEEDED), verdict.advice)
    return Retry(again(task, skips_backoff=True), "")


def _own_retry_on_a_filled_node(context: Context, tally: Tally, held: Task, ended: Ended) -> Retry | None:
    """The size that it outgrew was all that the node allows. None if there is more, or the Job has no retry left."""
    ceilings = context.ceilings(held.held_to_node)
    if not (ceilings and held.size and held.too_small) or fit(held.too_small, held.size, ceilings).grew:
        return None
    written = written_size(context, ended.index)
    outgrown = written if is_above(held.too_small, written) else None
    own = _by_backoff(context, tally, held._replace(size=held.too_small, too_small=outgrown), ended, "")
    return None if own.task.finished else own


def _for_memory(context: Context, tally: Tally, task: Task, ended: Ended, growth: Growth) -> Retry:
    if growth.step is Step.NOT_OURS:
        injected = "A webhook injects that container, so it cannot be grown from here: raise its limit in the injector."
        advice = ended.verdict.advice if ended.pod.vertical_autoscaler else injected
        if match := match_failure(context.spec.pod_failure_policy, ended.pod):
            return _by_policy(context, tally, task, ended, match)._replace(advice=advice)
        return _by_backoff(context, tally, task, ended, advice)
    if growth.step is Step.NODE_WAS_SHORT:
        return _rerun(context, task, ended)
    if growth.step is Step.AT_CEILING and task.held_to_node and context.may_autoscale:
        # No larger node came last time, but nobody refused one either. Ask once more before calling that the ceiling.
        larger = _growth(context, tally, task, ended, context.ceilings() or ())
        if larger.step is Step.GROWN:
            return retry_with_more(context, task._replace(held_to_node=False), larger)
    return retry_with_more(context, task, growth)


def _rerun(context: Context, task: Task, ended: Ended) -> Retry:
    limit, verdict = context.spec.disruption_limit, ended.verdict
    task = task._replace(disruptions=task.disruptions + 1)
    if task.disruptions > limit:
        step = sentences(f"It has been disrupted too often (disruptionLimit: {limit}).", verdict.advice)
        return Retry(given_up(task, Reason.DISRUPTION_LIMIT_REACHED), step)
    when = ""
    if verdict.cause is Cause.REJECTED:
        delay = min(2 ** min(task.disruptions - 1, 10), LONGEST_DELAY_SECONDS)
        task, when = task._replace(not_before=int(context.now) + delay), describe_duration(delay)
    where = ", on another node if one fits" if verdict.avoid_node else ""
    advice = "" if verdict.more_memory_helps else verdict.advice
    return Retry(again(task, skips_backoff=True), "", f" at the same size{where}", advice, when)


def _by_policy(context: Context, tally: Tally, task: Task, ended: Ended, match: Match) -> Retry:
    advice = "" if ended.verdict.more_memory_helps else ended.verdict.advice
    if match.action == "Count":
        return _by_backoff(context, tally, task, ended, advice)
    if match.action == "Ignore":
        retry = _delayed(context, tally, task._replace(ignored=task.ignored + 1), ended)
        return retry._replace(how=f", uncounted, by {match}", advice=advice)
    task, step = task._replace(failures=task.failures + 1), sentences(f"It is not retried, by {match}.", advice)
    if match.action == "FailJob":
        return Retry(given_up(task, Reason.POD_FAILURE_POLICY), step, fails_job=True, counts=True)
    return Retry(given_up(task, Reason.FAILED_INDEXES), step, counts=True)


def _by_backoff(context: Context, tally: Tally, task: Task, ended: Ended, advice: str) -> Retry:
    per_index, overall = context.spec.backoff_limit_per_index, context.spec.job_backoff_limit
    task, failures = task._replace(failures=task.failures + 1), tally.failures + 1
    if failures > overall:
        step = sentences(f"No retries are left (backoffLimit: {overall}).", advice)
        return Retry(given_up(task, Reason.BACKOFF_LIMIT_EXCEEDED), step, fails_job=True, counts=True)
    if per_index is not None and task.failures > per_index:
        step = sentences(f"No retries are left (backoffLimitPerIndex: {per_index}).", advice)
        return Retry(given_up(task, Reason.FAILED_INDEXES), step, counts=True)
    used, allowed = (failures, overall) if per_index is None else (task.failures, per_index)
    how = f" at the same size (retry {used} of {allowed})"
    return _delayed(context, tally, task, ended)._replace(how=how, advice=advice, counts=True)


def _delayed(context: Context, tally: Tally, task: Task, ended: Ended) -> Retry:
    """A retry after a backoff. It holds up the whole job unless there is a limit per index."""
    per_index = context.spec.backoff_limit_per_index is not None
    streak = task.failures + task.ignored if per_index else tally.failures_in_a_row + 1
    delay = min(FIRST_DELAY_SECONDS * 2 ** min(streak - 1, 10), LONGEST_DELAY_SECONDS)
    task, until = again(task, skips_backoff=False), int(ended.finished_at) + delay
    retry = Retry(task._replace(not_before=until), "") if per_index else Retry(task, "", job_backoff_until=until)
    return retry._replace(delay=describe_duration(delay))
