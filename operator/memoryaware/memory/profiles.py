"""Reading a MemoryProfile's status, and recording observations in it exactly once."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pydantic import ValidationError

from memoryaware.api.profile import (
    MAX_CONTAINERS,
    MAX_CURSORS,
    PROFILE_FORMAT,
    ContainerProfile,
    Cursor,
    History,
    Observation,
    ProfileStatus,
)
from memoryaware.api.quantity import MI, format_quantity, parse_bytes
from memoryaware.api.spec import Shrink
from memoryaware.api.text import clean
from memoryaware.memory.by_name import remember
from memoryaware.memory.fitting import parts_of
from memoryaware.memory.growth import to_mi
from memoryaware.memory.history import add_observation, with_work
from memoryaware.memory.learning import learned_amounts
from memoryaware.memory.past import past_of, recall
from memoryaware.memory.sentences import describe_basis
from memoryaware.memory.task import Sizing, Work

_NAMED_IN_SUMMARY = 3
# Far enough below the schema's bound that counting on cannot cross it.
_MOST_RUNS = 1 << 48


class DamagedProfile(ValueError):
    """The status cannot be used. The message says why, in a few words."""


def read_profile(status: object) -> ProfileStatus:
    """A profile's `status` as the API server gave it. None is an empty profile."""
    if status is None:
        return ProfileStatus()
    if not isinstance(status, Mapping):
        raise DamagedProfile("status is not an object")
    version = status.get("formatVersion")
    if isinstance(version, int) and version > PROFILE_FORMAT:
        raise DamagedProfile(clean(f"status is in a format newer than {PROFILE_FORMAT}; upgrade the operator"))
    try:
        profile = ProfileStatus.model_validate(status)
    except ValidationError as error:
        first = error.errors()[0]
        path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in first["loc"])
        raise DamagedProfile(clean(f"status{path}: {first['msg']}", 160)) from None
    _check_consistency(profile)
    return profile if profile.tasks else remember(profile, _unnamed_needs(profile))


def _unnamed_needs(profile: ProfileStatus) -> Iterator[tuple[str, Observation]]:
    """What single tasks needed, where earlier releases kept that in a policy's needs or a job's deaths alone."""
    found: list[tuple[str, str, int, int]] = []
    if profile.policy:
        needs = [need for need in profile.policy.needs if profile.policy.has_siblings]
        pairs = ((need, each) for need in needs for each in need.containers if each.limit > each.failed_limit)
        found = [
            (need.item, each.name, each.failed_limit, 0 if need.unfinished else each.limit) for need, each in pairs
        ]
    for name, history in () if profile.policy else profile.histories.items():
        for death in (each for each in history.deaths if not each.work):
            enough = past_of(history, None).worked_above(death.limit_mi) * death.recovered
            found.append((str(death.index), name, death.limit_mi * MI, enough * MI))
    for task, container, too_small, enough in found:
        yield task, Observation(index=0, container=container, limit=too_small, killed=True)
        yield task, Observation(index=0, container=container, limit=enough)


def _check_consistency(profile: ProfileStatus) -> None:
    if len({each.name for each in profile.containers}) < len(profile.containers):
        raise DamagedProfile("status.containers names a container twice")
    if len({each.job_uid for each in profile.cursors}) < len(profile.cursors):
        raise DamagedProfile("status.cursors names a job twice")
    for position, container in enumerate(profile.containers):
        history, path = container.history, f"status.containers[{position}].history"
        if history.runs > _MOST_RUNS:
            raise DamagedProfile(f"{path} counts an impossible number of runs")
        if len(history.recent_runs) > history.runs or any(each.after_runs > history.runs for each in history.deaths):
            raise DamagedProfile(f"{path} holds more runs than it counts")
        if any(run.peak_mi and run.peak_mi > run.limit_mi for run in history.recent_runs):
            raise DamagedProfile(f"{path} holds a peak above its limit")


def cursor_of(profile: ProfileStatus, job_uid: str) -> int:
    """The number of the job's first observation that has not been recorded."""
    return next((each.next_sequence for each in profile.cursors if each.job_uid == job_uid), 0)


class Update(NamedTuple):
    """Observations for a profile, numbered from `first` among all that come from their source."""

    first: int
    observations: Sequence[Observation]
    work: Work
    sizing: Sizing
    """These two serve the recommendation that the profile shows."""
    names: Sequence[str] = ()
    """Of each observation's task, where it has one."""
    always_remembered: str = ""
    """The container whose every task is remembered by name, not only those that ran short."""


def record(profile: ProfileStatus, source: str, update: Update) -> ProfileStatus:
    """Add the observations that the profile has not seen. With nothing new, the same object comes back."""
    seen = max(0, cursor_of(profile, source) - update.first)
    fresh = update.observations[seen:]
    if not fresh:
        return profile
    known = profile.histories
    histories = {each.container: known.get(each.container) or History() for each in fresh}
    written = {update.work.key_of(part): to_mi(each.limit) for part, each in parts_of(update.work.written).items()}
    for each in fresh:
        own_limit = 0 if update.work.has_siblings else written.get(each.container, 0)
        histories[each.container] = add_observation(histories[each.container], each, source, own_limit)
    containers = (
        *(each for each in profile.containers if each.name not in histories),
        *_summarize(histories, update.work, update.sizing),
    )[-MAX_CONTAINERS:]
    cursor = Cursor(job_uid=source, next_sequence=update.first + len(update.observations))
    profile = remember(profile, zip(update.names[seen:], fresh, strict=False), update.always_remembered, written)
    return profile.model_copy(
        update={
            "recommended": _headline(containers),
            "runs": max(each.history.runs for each in containers),
            "containers": containers,
            "cursors": (*(each for each in profile.cursors if each.job_uid != source), cursor)[-MAX_CURSORS:],
            "has_siblings": update.work.has_siblings or None,
        }
    )


def for_work(histories: Mapping[str, History], work: Work) -> dict[str, History]:
    """With `work` as the latest. A pod that teaches nothing still shows that its work was rewritten."""
    digests = {work.key_of(part): work.digest(part, written) for part, written in work.learned_parts().items()}
    return {key: with_work(history, digests.get(key)) for key, history in histories.items()}


def restated(profile: ProfileStatus, work: Work, sizing: Sizing) -> ProfileStatus:
    """With the recommendation for `work`. The same object comes back if that is the latest work already."""
    histories = for_work(profile.histories, work)
    if all(histories[each.name] is each.history for each in profile.containers):
        return profile
    containers = tuple(_summarize(histories, work, sizing))
    return profile.model_copy(update={"recommended": _headline(containers), "containers": containers})


def _summarize(histories: Mapping[str, History], work: Work, sizing: Sizing) -> Iterator[ContainerProfile]:
    """With the size for a task of which nothing more is known."""
    work, written = work._replace(input_size=None), parts_of(work.written)
    parts = {work.key_of(part): (part, lessons) for part, lessons in recall(work, histories).items()}
    for name, history in histories.items():
        if name not in parts:
            yield ContainerProfile(name=name, history=history)
            continue
        part, lessons = parts[name]
        amounts, basis = learned_amounts(lessons, written[part], work, sizing)
        is_apart = sizing.shrink is Shrink.REQUESTS and amounts.request != written[part].request
        yield ContainerProfile(
            name=name,
            recommended=_whole_mi(amounts.reach) if amounts.reach else "",
            recommended_request=_whole_mi(amounts.request) if is_apart else None,
            basis=describe_basis(basis) if basis else "as written",
            history=history,
        )


def _whole_mi(size: int) -> str:
    return format_quantity(to_mi(size) * MI)


def _headline(containers: Sequence[ContainerProfile]) -> str:
    sized = [each for each in containers if each.recommended]
    if len(sized) == 1 and sized[0].recommended_request not in (None, sized[0].recommended):
        return f"{sized[0].recommended_request} request, {sized[0].recommended} limit"
    if len(sized) == 1:
        return sized[0].recommended
    sized.sort(key=lambda each: (-(parse_bytes(each.recommended) or 0), each.name))
    parts = [f"{clean(each.name, 24)}={each.recommended}" for each in sized[:_NAMED_IN_SUMMARY]]
    return ",".join(parts) + (",..." if len(sized) > _NAMED_IN_SUMMARY else "")
