"""The words of the status: the reason and message that matter most now, and the summary."""

from memoryaware.api.causes import BLOCKING_CAUSES, MEMORY_CAUSES, Cause, Reason
from memoryaware.api.ledger import State
from memoryaware.api.quantity import describe_bytes
from memoryaware.api.status import Attempt, CauseCount
from memoryaware.api.text import count_of, sentences
from memoryaware.jobs.headline import Headline, latest_failure, main_wait
from memoryaware.jobs.progress import tasks_to_run
from memoryaware.jobs.status.facts import Facts

_CAUSES_TOLD = 5


def headline_of(facts: Facts) -> Headline:
    ending, wait = facts.tally.ending, main_wait(facts.context, facts.ledger, facts.waits)
    if ending:
        left = len(facts.pods.busy)
        message = sentences(f"Waiting for {count_of(left, 'pod')} to end." if left else "", ending.message)
        return Headline(Cause.COMPLETED if ending.succeeded else ending.reason, message, ending.cause)
    if facts.context.spec.suspend:
        return Headline(Reason.SUSPENDED, "The job is suspended. Set spec.suspend to false to go on.")
    if wait and not (wait.cause is Cause.RUNNING and facts.tally.last_failure):
        return wait
    if not facts.context.spec.slots and not facts.pods.current:
        return Headline(Reason.SUSPENDED, "No task runs while spec.parallelism is 0.")
    if failure := facts.tally.last_failure:
        return Headline(failure.reason, failure.message, failure.cause)
    latest = latest_failure(facts.attempts)
    if latest and not facts.ledger[latest.index].finished and latest.cause not in BLOCKING_CAUSES:
        return Headline(latest.cause, latest.message)
    return Headline(Cause.RUNNING if facts.has_run else Cause.STARTING, _progress(facts))


def _progress(facts: Facts) -> str:
    ledger = facts.ledger
    if not facts.context.is_array:
        pod = facts.pods.current.get(0)
        if pod is None:
            return "Creating the pod." if len(ledger) else "There are no tasks."
        memory = f" with {describe_bytes(pod.size.total_limit)}" if pod.size.total_limit else ""
        doing = f"is running on {pod.node}" if pod.running or pod.ended else "is starting"
        return f"Attempt {pod.attempt} {doing}{memory}."
    parts = [f"{ledger.count(State.SUCCEEDED):,} of {count_of(tasks_to_run(facts.ledger), 'task')} succeeded"]
    for count, state in ((ledger.count(State.FAILED), "failed"), (len(facts.pods.current), "active")):
        if count:
            parts.append(f"{count:,} {state}")
    return ", ".join(parts) + "."


def summary(facts: Facts, headline: Headline, attempts: list[Attempt], causes: list[CauseCount]) -> list[str]:
    failures = [each for each in attempts if each.cause != Cause.COMPLETED]
    lines = _array_lines(facts, failures, causes) if facts.context.is_array else _task_lines(facts, failures)
    if facts.tally.growth_count > len(facts.tally.growths):
        lines.append(f"Pods were grown in place {facts.tally.growth_count:,} times; the latest follow.")
    lines += facts.tally.growths
    # In an array, an attempt's message stays under its cause.
    if not (facts.context.is_array and headline.message in lines):
        lines = [*(line for line in lines if line not in headline.message), headline.message]
    if not facts.context.is_array and facts.pods.current and headline.message in (each.message for each in failures):
        lines.append(_progress(facts))
    lines += facts.tally.notes.values()
    return [*lines, *_hints(facts, failures)]


def _task_lines(facts: Facts, failures: list[Attempt]) -> list[str]:
    unshown = sum(facts.tally.attempts_by_cause.values()) - len(failures)
    earlier = [f"{count_of(unshown, 'earlier failure')} not shown."] if unshown > 0 else []
    return [*earlier, *(each.message for each in failures)]


def _array_lines(facts: Facts, failures: list[Attempt], causes: list[CauseCount]) -> list[str]:
    all_went_well = facts.ledger.count(State.SUCCEEDED) == tasks_to_run(facts.ledger)
    lines = [] if all_went_well else [_progress(facts)]
    for each in causes[:_CAUSES_TOLD]:
        for_good = f" Failed for good: {each.failed_tasks or each.failed_indexes}." if each.failed_indexes else ""
        tasks = each.tasks or each.indexes or "several"
        lines.append(f"{each.cause} ended {count_of(each.count, 'attempt')} (tasks: {tasks}).{for_good}")
        lines += [attempt.message for attempt in failures if attempt.cause == each.cause][-1:]
    return lines


def _hints(facts: Facts, failures: list[Attempt]) -> list[str]:
    hints = []
    context, ending = facts.context, facts.tally.ending
    ran_short = MEMORY_CAUSES & facts.tally.attempts_by_cause.keys()
    if ending and ending.succeeded and ran_short and not context.spec.memory.profile:
        hints.append("To spare these retries next time, raise the template's memory, or set memory.profile.")
    last = failures[-1] if failures and context.spec.finished_pods_limit else None
    if last and last.exit_code is not None and _is_kept(facts, last.pod):
        container = f" -c {last.container}" if last.container and len(context.own_containers) > 1 else ""
        logs = context.command("logs", last.pod) + container
        hints.append(f"Logs of {context.label(last.index, last.attempt)}: {logs}")
    if failures and context.is_array:
        hints.append(f"Every task: {context.command('maj status', context.job.name)}")
    return hints


def _is_kept(facts: Facts, name: str) -> bool:
    return any(pod.name == name and not pod.terminating for pod in facts.pods.past)
