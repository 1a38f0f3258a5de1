"""The size that a new pod should have, before any ceiling."""

from collections.abc import Mapping
from typing import NamedTuple

from memoryaware.api.inner import InnerLimit
from memoryaware.api.policy_record import TaskNeed
from memoryaware.api.size import Size
from memoryaware.memory import TaskMemory, Work, first_size
from memoryaware.memory.ceilings import NamespaceRules
from memoryaware.memory.failures import without_learned
from memoryaware.memory.fitting import Amounts, fit, parts_of, with_part
from memoryaware.memory.growth import with_room_in_pod
from memoryaware.memory.sentences import describe_basis
from memoryaware.policies.need_list import find_need
from memoryaware.policies.needs import KEPT_SECONDS, is_of_this_run, merged
from memoryaware.policies.policies import Subject
from memoryaware.policies.work import is_remembered, lessons_of, sizing_of, work_under_policy


class Wanted(NamedTuple):
    size: Size
    reason: str = ""
    retry: TaskNeed | None = None
    too_small: Mapping[str, Amounts] = {}
    """For a retry, the parts that ran short, with what they had."""
    inner: tuple[InnerLimit, ...] = ()
    is_proven: bool = False
    """Its task has just run out of memory, for certain. Any other pod might have run as written."""


def wanted_size(
    subject: Subject, written: Size, unrecorded: TaskNeed | None, rules: NamespaceRules, now: float
) -> Wanted:
    """`unrecorded` is what this task was seen to need so lately that the profile may not say it yet."""
    work = work_under_policy(subject, written)
    sizing = sizing_of(subject, rules)
    size, basis, inner = first_size(work, lessons_of(subject, work), sizing)
    retry = _open_need(subject, work, unrecorded, now)
    if retry is None:
        return Wanted(size, f"learned from {describe_basis(basis)}" if basis else "", inner=inner)
    needs = {each.name: each for each in retry.containers}
    # The pod level goes last, since its request cannot fall below its containers'.
    short = {
        part: need for part in reversed(parts_of(size)) if part in work.parts and (need := needs.get(work.key_of(part)))
    }
    for part, need in short.items():
        # An engine may have written more for this try by itself. Only what `shrink` lowered is no floor.
        own, learned = parts_of(written)[part], parts_of(size)[part]
        limit = own.limit and max(min(own.limit, learned.limit), need.limit)
        request = max(min(own.request, learned.request), need.request)
        size = with_part(size, part, Amounts(min(request, limit or request), limit))
    if fit(written, size, sizing.ceilings).ceiling:
        size = without_learned(TaskMemory(work, size, grown=tuple(short)))
    failed = {part: Amounts(need.failed_request, need.failed_limit) for part, need in short.items()}
    may_be_new = work.looks_like_siblings and not retry.is_repeated
    is_proven = is_of_this_run(retry, subject.identity, now) and not (retry.guesses or may_be_new)
    inner = work.recalled(retry.inner or ())
    return Wanted(with_room_in_pod(size), f"this task was {retry.reason}", retry, failed, inner, is_proven)


def _open_need(subject: Subject, work: Work, unrecorded: TaskNeed | None, now: float) -> TaskNeed | None:
    own = find_need(subject.record, subject.identity.task)
    own = own if own and now - own.at < KEPT_SECONDS else None
    if own and is_remembered(subject, work) and not is_of_this_run(own, subject.identity, now):
        own = None  # Its next run is sized from its history, which knows how the work was written.
    if own and unrecorded and not own.unfinished and unrecorded.at <= own.at:
        unrecorded = None
    need = merged((own if own and own.unfinished else None, unrecorded))
    return need if need and need.unfinished else None
