"""The size of a task's first attempt."""

from typing import NamedTuple

from memoryaware.api.inner import InnerLimit
from memoryaware.api.quantity import MI
from memoryaware.api.size import Size
from memoryaware.api.spec import Shrink
from memoryaware.memory.basis import Advice
from memoryaware.memory.fitting import Amounts, parts_of, request_in_ratio, with_part, within_rules
from memoryaware.memory.growth import to_mi, with_room_in_pod
from memoryaware.memory.inner import room_of
from memoryaware.memory.limits import learned_limit
from memoryaware.memory.past import Lessons, PartLessons, recall_inner
from memoryaware.memory.requests import request_from_evictions, request_from_peaks
from memoryaware.memory.task import Sizing, Work


class Learned(NamedTuple):
    size: Size
    """Before ceilings."""
    basis: Advice | None = None
    """None if nothing was learned."""
    inner: tuple[InnerLimit, ...] = ()


def first_size(work: Work, lessons: Lessons, sizing: Sizing) -> Learned:
    size = start = as_written(work, sizing)
    basis = None
    # The pod level goes last, since its request cannot fall below its containers'.
    for part, written in reversed(parts_of(work.written).items()):
        if part in lessons and not work.has_own_memory(part):
            amounts, advice = learned_amounts(lessons[part], written, work, sizing)
            if advice:
                size, basis = with_part(size, part, amounts), basis or advice
    inner = recall_inner(work, lessons)
    raised = (each for each in inner if room_of(size, each.container) > room_of(start, each.container))
    return Learned(with_room_in_pod(size), basis, tuple(raised))


def as_written(work: Work, sizing: Sizing) -> Size:
    """The template's size, or the one that was written for this task alone."""
    if work.own_memory is None:
        return work.written
    container, limit = work.own_memory
    written = parts_of(work.written)[container]
    request = request_in_ratio(written, limit) if written.limit else min(written.request or limit, limit)
    amounts = Amounts(limit if written.request == written.limit else request, limit)
    return with_room_in_pod(with_part(work.written, container, within_rules(amounts, sizing.rules)))


def learned_amounts(
    lessons: PartLessons, written: Amounts, work: Work, sizing: Sizing
) -> tuple[Amounts, Advice | None]:
    """For one part. One that has no limit never gets one."""
    amounts, request = written, to_mi(written.request) if written.request else 0
    basis = learned_limit(lessons, to_mi(written.limit), work, sizing) if written.limit else None
    if basis:
        amounts = Amounts(request_in_ratio(written, basis.size * MI), basis.size * MI)
    if sizing.shrink is Shrink.REQUESTS and (typical := request_from_peaks(lessons, request, work)):
        # A task that is raised is known to use more than its written limit, whatever its siblings use.
        least = basis.other if basis and basis.is_by_name and not typical.is_by_name else 0
        size = max(typical.size, least)
        # A written request such as 500M is no whole number of Mi, and rounding it up would be a raise.
        amounts, basis = amounts._replace(request=written.request if size == request else size * MI), basis or typical
    evicted = request_from_evictions(lessons.kind, request, work)
    if evicted and evicted.size > (to_mi(amounts.request) if amounts.request else 0):
        amounts, basis = amounts._replace(request=evicted.size * MI), evicted
    if amounts == written:
        return written, None
    # A minimum above the written request is one for the whole pod, which the written requests meet together.
    rules = sizing.rules
    amounts = within_rules(amounts, rules._replace(minimum=min(rules.minimum, written.request or rules.minimum)))
    return amounts, basis if amounts != written else None
