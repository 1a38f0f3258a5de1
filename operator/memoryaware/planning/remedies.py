"""Who decides a failure, and what follows from it."""

from memoryaware.api.causes import Cause, Confidence, Reason
from memoryaware.api.ledger import Task
from memoryaware.api.timestamps import describe_duration
from memoryaware.diagnosis import Remedy
from memoryaware.planning.decision import Decision, again, given_up, sentences
from memoryaware.planning.draft import Draft
from memoryaware.planning.ended import Ended
from memoryaware.planning.failure_policy import Match, match_failure
from memoryaware.planning.more_memory import grow, short_parts, wanted_size
from memoryaware.planning.stops import Why
from memoryaware.sizing.ceilings import Ceiling
from memoryaware.sizing.fitting import fit

# Job's own.
FIRST_DELAY_SECONDS = 10
LONGEST_DELAY_SECONDS = 600

Ceilings = tuple[Ceiling, ...]


def decide(draft: Draft, task: Task, ended: Ended, ceilings: Ceilings) -> Decision:
    verdict, policy = ended.verdict, draft.spec.pod_failure_policy
    if ended.stopped not in (None, Why.DEAD):
        return _after_our_stop(draft, task, ended)
    lost_node = verdict.cause is Cause.NODE_LOST
    if verdict.more_memory_helps and verdict.confidence is Confidence.CONFIRMED and not lost_node:
        return _for_memory(draft, task, ended, ceilings)
    if verdict.remedy is Remedy.RERUN or lost_node:
        if match := match_failure(policy, ended.pod, conditions_only=True):
            return _by_policy(draft, task, ended, match)
        return _after_disruption(draft, task, ended, ceilings)
    if match := match_failure(policy, ended.pod):
        return _by_policy(draft, task, ended, match)
    if not verdict.more_memory_helps:
        return _by_backoff(draft, task, ended, verdict.advice)
    guess = _guess(draft, task, ended, ceilings)
    return guess or _by_backoff(draft, task, ended, _why_not_grown(draft, task))


def _after_our_stop(draft: Draft, task: Task, ended: Ended) -> Decision:
    verdict = ended.verdict
    if ended.stopped is Why.TOO_LARGE:
        draft.tally.no_larger_node = True
        held = again(task, skips_backoff=True)._replace(held_to_node=True, blocked_since=0, blocked_for=0)
        return Decision(held, "No larger node came, so the largest node is now its ceiling.")
    if ended.stopped is Why.BLOCKED:
        waited = describe_duration(draft.spec.pending_timeout_seconds)
        why = "This cannot heal." if verdict.permanent else f"It was blocked for {waited} (pendingTimeoutSeconds)."
        alone = draft.spec.backoff_limit_per_index is not None or task.too_small is not None
        return Decision(given_up(task, verdict.cause), sentences(why, verdict.advice), fails_job=not alone)
    if verdict.cause is Cause.DEADLINE_EXCEEDED:
        return Decision(given_up(task, Reason.DEADLINE_EXCEEDED), verdict.advice)
    return Decision(again(task, skips_backoff=True), "")


def _for_memory(draft: Draft, task: Task, ended: Ended, ceilings: Ceilings) -> Decision:
    parts = short_parts(draft, ended)
    if not parts:
        advice = "A webhook injects that container, so it cannot be grown from here: raise its limit in the injector."
        return _by_backoff(draft, task, ended, advice)
    wanted = wanted_size(draft, ended, parts)
    if not fit(ended.size, wanted, ()).grew:
        # Its request already equals its limit: the node was short, not the pod.
        return _rerun(draft, task, ended)
    return grow(draft, task, ended.size, wanted, ceilings)


def _guess(draft: Draft, task: Task, ended: Ended, ceilings: Ceilings) -> Decision | None:
    """None if no guess is left, or there is no room for one."""
    most, parts = draft.spec.memory.max_guesses, short_parts(draft, ended)
    if task.guesses >= most or not parts:
        return None
    decision = grow(
        draft, task._replace(guesses=task.guesses + 1), ended.size, wanted_size(draft, ended, parts), ceilings
    )
    if not decision.grew:
        return None
    hedge = f"Memory is only suspected (guess {task.guesses + 1} of {most})."
    return decision._replace(next_step=sentences(hedge, decision.next_step))


def _why_not_grown(draft: Draft, task: Task) -> str:
    most = draft.spec.memory.max_guesses
    if task.guesses >= most:
        return f"Memory is only suspected, and its guesses are used up (memory.maxGuesses: {most})."
    return "Memory is only suspected, and it has no room to grow."


def _after_disruption(draft: Draft, task: Task, ended: Ended, ceilings: Ceilings) -> Decision:
    verdict = ended.verdict
    suspect = verdict.cause is Cause.NODE_LOST and (verdict.more_memory_helps or Cause.NODE_LOST in task.causes)
    if suspect and task.disruptions < draft.spec.disruption_limit:
        guess = _guess(draft, task._replace(disruptions=task.disruptions + 1), ended, ceilings)
        if guess:
            twice = "" if verdict.more_memory_helps else "It has lost a node before."
            return guess._replace(next_step=sentences(twice, guess.next_step))
    return _rerun(draft, task, ended)


def _rerun(draft: Draft, task: Task, ended: Ended) -> Decision:
    limit, verdict = draft.spec.disruption_limit, ended.verdict
    task = task._replace(disruptions=task.disruptions + 1)
    if task.disruptions > limit:
        step = sentences(f"It has been disrupted too often (disruptionLimit: {limit}).", verdict.advice)
        return Decision(given_up(task, Reason.DISRUPTION_LIMIT_REACHED), step)
    when = ""
    if verdict.cause is Cause.REJECTED:
        delay = min(2 ** min(task.disruptions - 1, 10), LONGEST_DELAY_SECONDS)
        task, when = task._replace(not_before=int(draft.now) + delay), f" in {describe_duration(delay)}"
    where = ", on another node if one fits" if verdict.avoid_node else ""
    advice = "" if verdict.more_memory_helps else verdict.advice
    return Decision(again(task, skips_backoff=True), sentences(f"Retrying{when} at the same size{where}.", advice))


def _by_policy(draft: Draft, task: Task, ended: Ended, match: Match) -> Decision:
    advice = "" if ended.verdict.more_memory_helps else ended.verdict.advice
    if match.action == "Count":
        return _by_backoff(draft, task, ended, advice)
    if match.action == "Ignore":
        task, delay = _delayed(draft, task._replace(ignored=task.ignored + 1), ended)
        return Decision(task, sentences(f"Retrying in {delay}, uncounted, by {match}.", advice))
    draft.tally.failures += 1
    task, step = task._replace(failures=task.failures + 1), sentences(f"It is not retried, by {match}.", advice)
    if match.action == "FailJob":
        return Decision(given_up(task, Reason.POD_FAILURE_POLICY), step, fails_job=True)
    return Decision(given_up(task, Reason.FAILED_INDEXES), step)


def _by_backoff(draft: Draft, task: Task, ended: Ended, advice: str) -> Decision:
    tally, per_index, overall = draft.tally, draft.spec.backoff_limit_per_index, draft.spec.job_backoff_limit
    tally.failures += 1
    task = task._replace(failures=task.failures + 1)
    if tally.failures > overall:
        step = sentences(f"No retries are left (backoffLimit: {overall}).", advice)
        return Decision(given_up(task, Reason.BACKOFF_LIMIT_EXCEEDED), step, fails_job=True)
    if per_index is not None and task.failures > per_index:
        step = sentences(f"No retries are left (backoffLimitPerIndex: {per_index}).", advice)
        return Decision(given_up(task, Reason.FAILED_INDEXES), step)
    used, allowed = (tally.failures, overall) if per_index is None else (task.failures, per_index)
    task, delay = _delayed(draft, task, ended)
    return Decision(task, sentences(f"Retrying in {delay} at the same size (retry {used} of {allowed}).", advice))


def _delayed(draft: Draft, task: Task, ended: Ended) -> tuple[Task, str]:
    """As in a Job: the delay holds up the whole job, unless there is a limit per index."""
    per_index = draft.spec.backoff_limit_per_index is not None
    if not per_index:
        draft.tally.failures_in_a_row += 1
    streak = task.failures + task.ignored if per_index else draft.tally.failures_in_a_row
    delay = min(FIRST_DELAY_SECONDS * 2 ** min(streak - 1, 10), LONGEST_DELAY_SECONDS)
    until = int(ended.finished_at) + delay
    if per_index:
        task = task._replace(not_before=until)
    else:
        draft.tally.not_before = until
    return again(task, skips_backoff=False), describe_duration(delay)
