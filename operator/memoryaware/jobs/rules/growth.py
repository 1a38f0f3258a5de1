"""The retry of a task that ran short of memory, and what to do about one that can get no more."""

from memoryaware.api.causes import Reason
from memoryaware.api.ledger import Task
from memoryaware.api.quantity import describe_bytes
from memoryaware.jobs.context import Context
from memoryaware.jobs.decisions import Retry, again, given_up
from memoryaware.jobs.rules.caution import is_unproven
from memoryaware.memory import Growth, Step
from memoryaware.memory.ceilings import JOB_CAP, Ceiling
from memoryaware.memory.fitting import is_above
from memoryaware.memory.growth import next_amount
from memoryaware.memory.sentences import describe_certainty, describe_change, describe_inner


def retry_with_more(context: Context, task: Task, growth: Growth) -> Retry:
    """For a `growth` that ran short."""
    grown, fitted, certainty = growth.task, growth.fitted, describe_certainty(growth, context.sizing())
    died = grown.too_small or grown.current
    outgrown = task._replace(
        size=grown.current, too_small=died, guesses=grown.guesses, grown=grown.grown, inner=grown.inner
    )
    capped = Retry(given_up(outgrown, Reason.MEMORY_CAP_REACHED), certainty, growth=growth)
    if task.too_small and not is_above(died, task.too_small) and not is_unproven(context, task):
        advice = (
            "The pod was admitted with less memory than it was given: exempt it from the webhook that sets its size."
        )
        return capped._replace(advice=advice)
    if growth.step is Step.AT_CEILING:
        return capped._replace(advice=at_ceiling(context, fitted.ceiling))
    bound = (
        f", which is all that {fitted.ceiling}"
        if fitted.ceiling
        else f"; the cap is {describe_bytes(context.cap.amount)}"
    )
    how = f" with {describe_change(died, fitted.size)}{describe_inner(grown.inner, fitted.size)}{bound}"
    return Retry(again(outgrown, skips_backoff=True), certainty, how, grew=True, growth=growth)


def at_ceiling(context: Context, ceiling: Ceiling | None) -> str:
    ceiling = ceiling or context.cap
    retry = context.command("maj retry", context.job.name)
    if ceiling.source != JOB_CAP:
        return f"The pod has all that {ceiling}. {ceiling.way_out} Then: {retry}"
    more = f"{retry} --max {describe_bytes(next_amount(ceiling.amount, context.spec.memory))}"
    way_out = f"Raise memory.max while the job runs, or afterwards: {more}" if context.is_array else f"To go on: {more}"
    filled = [each for each in context.start.size.containers if each.name in context.start.filled]
    if filled and len(filled) < len(context.own_containers):
        share = f'{describe_bytes(filled[0].limit)} was filled in for "{filled[0].name}", which may need less'
        return f"The pod has all that {ceiling}; of that, {share}. {way_out}"
    return f"The pod has all that {ceiling}. {way_out}"
