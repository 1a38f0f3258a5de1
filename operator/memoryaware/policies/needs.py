"""What a task needs after it ran short."""

from collections.abc import Iterable, Mapping

from memoryaware.api.activity import KEPT_DAYS
from memoryaware.api.causes import Cause
from memoryaware.api.policy_record import MAX_CONTAINERS_A_NEED, MAX_REASON, ContainerNeed, TaskNeed
from memoryaware.api.quantity import MAX_SIZE, describe_bytes
from memoryaware.api.size import Size
from memoryaware.api.text import clean
from memoryaware.diagnosis import Verdict
from memoryaware.memory import Growth, TaskMemory, Work, after_failure
from memoryaware.memory.fitting import Amounts, is_above, parts_of
from memoryaware.memory.inner import largest
from memoryaware.memory.size_at_death import size_at_death
from memoryaware.policies.identity import Identity
from memoryaware.policies.policies import Subject
from memoryaware.policies.work import UNKNOWN_RUN, lessons_of, memory_of, sizing_of
from memoryaware.views.raised import raised_of, size_outgrown

KEPT_SECONDS = KEPT_DAYS * 86400
_RETRY_SECONDS = 3600


def is_of_this_run(need: TaskNeed, identity: Identity, now: float) -> bool:
    """Where a task's key names no run, as a stated one never does, a pod that comes much later belongs to the next."""
    return (identity.run != UNKNOWN_RUN and identity.task != identity.item) or now - need.at < _RETRY_SECONDS


def growth_after(subject: Subject, verdict: Verdict, now: float) -> Growth:
    task = memory_of(subject, size_at_death(subject.pod, verdict), now)
    return after_failure(task, verdict, lessons_of(subject, task.work), sizing_of(subject))


def need_after(subject: Subject, verdict: Verdict, now: float, growth: Growth | None = None) -> TaskNeed | None:
    """None if more memory would not help, or is not ours to give."""
    growth = growth or growth_after(subject, verdict, now)
    task = growth.task
    containers = (
        _container_needs(task.work, task.too_small, task.current) if growth.ran_short and task.too_small else ()
    )
    if not containers:
        return None
    at = describe_bytes(containers[0].failed_limit or containers[0].failed_request)
    return TaskNeed(
        task=subject.identity.task,
        item=subject.identity.item,
        at=int(subject.pod.finished_at(now)),
        reason=clean(f"{verdict.cause} at {at}" if at != "0" else verdict.cause, MAX_REASON),
        cause=Cause.OOM_KILLED if growth.is_like_earlier_kill else verdict.cause,
        containers=containers,
        inner=task.work.remembered(task.inner),
        guesses=task.guesses,
        unfinished=1,
        is_repeated=_was_left_short(subject, task, now) or None,
    )


def _was_left_short(subject: Subject, task: TaskMemory, now: float) -> bool:
    """It followed a failure, and had no more than that. A raise that was proven stays so until its task succeeds."""
    raised, before = raised_of(subject.pod, now), size_outgrown(subject.pod, now)
    if not (raised and before and task.too_small and task.work.looks_like_siblings):
        return False
    return raised.is_proven or not is_above(task.too_small, before)


def _container_needs(work: Work, failed: Size, wanted: Size) -> tuple[ContainerNeed, ...]:
    before, after = parts_of(failed), parts_of(wanted)
    needs = (
        ContainerNeed(
            name=work.key_of(part),
            request=min(new.request, MAX_SIZE),
            limit=min(new.limit, MAX_SIZE),
            failed_request=min(old.request, MAX_SIZE),
            failed_limit=min(old.limit, MAX_SIZE),
        )
        for part, old in before.items()
        if (new := after[part]).limit > old.limit or new.request > old.request
    )
    return tuple(needs)[-MAX_CONTAINERS_A_NEED:]


def merged(needs: Iterable[TaskNeed | None]) -> TaskNeed | None:
    """The latest of these, with the largest size that any has for each container."""
    present = [each for each in needs if each]
    if len(present) <= 1:
        return present[0] if present else None
    containers: dict[str, ContainerNeed] = {}
    for each in (container for need in present for container in need.containers):
        other = containers.get(each.name, each)
        amounts = ("request", "limit", "failed_request", "failed_limit")
        containers[each.name] = each.model_copy(
            update={name: max(getattr(each, name), getattr(other, name)) for name in amounts}
        )
    update = {
        "containers": tuple(containers.values())[-MAX_CONTAINERS_A_NEED:],
        "inner": largest(one for each in present for one in each.inner or ()) or None,
        "unfinished": max(each.unfinished for each in present),
    }
    return max(reversed(present), key=lambda each: each.at).model_copy(update=update)


def after_success(need: TaskNeed, sizes: Mapping[str, Amounts]) -> TaskNeed:
    """A success counts only if it had more than what failed: it may be that of a smaller sibling."""
    worked = []
    for each in need.containers:
        request, limit = sizes.get(each.name, Amounts(each.request, each.limit))
        if limit <= each.failed_limit and request <= each.failed_request:
            return need
        worked.append(each.model_copy(update={"request": min(request, MAX_SIZE), "limit": min(limit, MAX_SIZE)}))
    if need.unfinished > 1:
        return need.model_copy(update={"unfinished": need.unfinished - 1})
    return need.model_copy(update={"containers": tuple(worked), "unfinished": 0, "guesses": 0})
