"""The decision on a task that ran short of memory."""

from memoryaware.api.causes import Reason
from memoryaware.api.ledger import Task
from memoryaware.api.quantity import describe_bytes
from memoryaware.api.size import Size
from memoryaware.diagnosis import Remedy
from memoryaware.planning.decision import Decision, again, given_up
from memoryaware.planning.draft import Draft
from memoryaware.planning.ended import Ended
from memoryaware.planning.lessons import retry_size
from memoryaware.sizing.ceilings import JOB_CAP, Ceiling
from memoryaware.sizing.fitting import POD_LEVEL, Fit, fit, parts_of
from memoryaware.sizing.growth import grow_limits, next_amount, parts_to_grow, raise_requests


def short_parts(draft: Draft, ended: Ended) -> dict[str, int]:
    """Empty if only containers that a webhook injected ran short."""
    shortages = dict(ended.verdict.shortages) or {ended.verdict.container or "": 0}
    return parts_to_grow(ended.size, shortages, draft.own_containers)


def wanted_size(draft: Draft, ended: Ended, parts: dict[str, int]) -> Size:
    if ended.verdict.remedy is Remedy.RAISE_REQUEST:
        return raise_requests(ended.size, parts, draft.spec.memory)
    return retry_size(draft, ended.size, grow_limits(ended.size, parts, draft.spec.memory), parts)


def _without_learned(draft: Draft, size: Size, grown: tuple[str, ...]) -> Size:
    for written in draft.start.size.containers:
        own = size.container(written.name)
        if own and own.name not in grown and own.limit > written.limit:
            size = size.with_container(written)
    return size


def grow(draft: Draft, task: Task, died: Size, wanted: Size, ceilings: tuple[Ceiling, ...]) -> Decision:
    grown = tuple(
        sorted({*task.grown, *(each.name for each in wanted.containers if each != died.container(each.name))})
    )
    if fit(died, wanted, ceilings).ceiling:
        # What this task is known to need comes before what other tasks needed.
        wanted = _without_learned(draft, wanted, grown)
    outgrown = task._replace(size=wanted, too_small=died, grown=grown)
    if task.too_small and not fit(task.too_small, died, ()).grew:
        return Decision(
            given_up(outgrown, Reason.MEMORY_CAP_REACHED),
            "The pod was admitted with less memory than it was given: exempt it from the webhook that sets its size.",
        )
    fitted = fit(died, wanted, ceilings)
    if not fitted.grew:
        return Decision(given_up(outgrown, Reason.MEMORY_CAP_REACHED), at_ceiling(draft, fitted.ceiling))
    return Decision(again(outgrown, skips_backoff=True), _retrying(draft, died, fitted), grew=True)


def at_ceiling(draft: Draft, ceiling: Ceiling | None) -> str:
    ceiling = ceiling or draft.cap
    retry = draft.command("maj retry", draft.job.name)
    if ceiling.source != JOB_CAP:
        return f"The pod has all that {ceiling}. {ceiling.way_out} Then: {retry}"
    more = f"{retry} --max {describe_bytes(next_amount(ceiling.amount, draft.spec.memory))}"
    way_out = f"Raise memory.max while the job runs, or afterwards: {more}" if draft.is_array else f"To go on: {more}"
    filled = [each for each in draft.start.size.containers if each.name in draft.start.filled]
    if filled and len(filled) < len(draft.own_containers):
        share = f'{describe_bytes(filled[0].limit)} was filled in for "{filled[0].name}", which may need less'
        return f"The pod has all that {ceiling}; of that, {share}. {way_out}"
    return f"The pod has all that {ceiling}. {way_out}"


def _retrying(draft: Draft, before: Size, fitted: Fit) -> str:
    change = describe_change(before, fitted.size)
    if fitted.ceiling:
        return f"Retrying with {change}, which is all that {fitted.ceiling}."
    return f"Retrying with {change}; the cap is {describe_bytes(draft.cap.amount)}."


def describe_change(before: Size, after: Size) -> str:
    """As in `4Gi`, or `a request of 1Gi for "main"`."""
    old, new = parts_of(before), parts_of(after)
    changes = []
    for name, amounts in new.items():
        if amounts == old.get(name, amounts):
            continue
        by_limit = amounts.limit != old[name].limit
        amount = describe_bytes(amounts.limit) if by_limit else f"a request of {describe_bytes(amounts.request)}"
        whose = " for the pod" if name == POD_LEVEL else f' for "{name}"' if len(new) > 1 else ""
        changes.append(amount + whose)
    return " and ".join(changes[:4]) + (" and more" if len(changes) > 4 else "")
