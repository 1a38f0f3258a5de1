"""What each task that can be recognised in a later run needed the last time."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from memoryaware.api.profile import MAX_DEATHS, MAX_NAMES, Observation, ProfileStatus
from memoryaware.memory.growth import to_mi
from memoryaware.memory.history import SUCCESSES_PER_TRY
from memoryaware.memory.packed_table import KEY_BYTES, PackedTable

# Two tables with the same keys, since 0.2.0 must still read the first after a rollback.
_SIZES = PackedTable("III", MAX_NAMES)
_DETAILS = PackedTable("IIBBH", MAX_NAMES)


class Need(NamedTuple):
    """Of one container of one task. Sizes are in Mi, and 0 means not known."""

    too_small: int = 0
    enough: int = 0
    peak: int = 0
    work: int = 0
    mapped: int = 0
    guesses: int = 0
    rescues: int = 0
    successes: int = 0
    """Since it last ran out."""

    @property
    def is_try_due(self) -> bool:
        return self.successes > SUCCESSES_PER_TRY * max(1, self.rescues)

    def applies_to(self, work: str | None) -> bool:
        return not (self.work and work) or self.work == int(work or "", 16)


def _key(task: str, container: str) -> bytes:
    return hashlib.blake2b(f"{container}\0{task}".encode(), digest_size=KEY_BYTES).digest()


def _need(sizes: bytes | None, details: bytes | None, work: str | None) -> Need | None:
    need = Need(*_SIZES.unpack(sizes), *_DETAILS.unpack(details)) if sizes else None
    return need if need and need.applies_to(work) else None


def need_of(profile: ProfileStatus, task: str, container: str, work: str | None = None) -> Need | None:
    key = _key(task, container)
    return _need(_SIZES.read(profile.tasks).get(key), _DETAILS.read(profile.task_details).get(key), work)


def remember(
    profile: ProfileStatus,
    attempts: Iterable[tuple[str, Observation]],
    always: str = "",
    written: Mapping[str, int] = {},
) -> ProfileStatus:
    """A container takes room only once it runs short, but for the one named `always`. `written` has limits in Mi."""
    sizes, details, changed = dict(_SIZES.read(profile.tasks)), dict(_DETAILS.read(profile.task_details)), False
    for task, seen in attempts:
        key = _key(task, seen.container)
        if task and seen.limit and not seen.evicted and (key in sizes or seen.killed or seen.container == always):
            before = _need(sizes.pop(key, None), details.pop(key, None), seen.work) or Need()
            need = _after(before, seen, written.get(seen.container, 0))
            sizes[key], details[key], changed = _SIZES.pack(key, *need[:3]), _DETAILS.pack(key, *need[3:]), True
    if not changed:
        return profile
    return profile.model_copy(update={"tasks": _SIZES.write(sizes), "task_details": _DETAILS.write(details)})


def _after(before: Need, seen: Observation, written: int) -> Need:
    limit, work = to_mi(seen.limit), int(seen.work or "0", 16)
    if seen.killed:
        # A size that worked earlier is still the one to use, if this attempt merely had less.
        enough = before.enough if before.enough > limit else 0
        return Need(limit, enough, work=work, guesses=seen.guesses, rescues=before.rescues)
    peak = min(to_mi(seen.peak), limit) if seen.peak else 0
    mapped = to_mi(seen.mapped) if peak and seen.mapped is not None else 0
    if seen.has_own_memory:
        # The user's figure is all that there is to go by.
        return Need(limit - 1 if not mapped else min(before.too_small, limit - 1), limit, peak, work, mapped)
    # A size that once failed has now worked. Unless it is the written one, that does not show that the written will do.
    too_small = before.too_small if limit > before.too_small else written * (limit > written)
    if not too_small:
        return Need(0, limit, peak, work, mapped)
    rescues = min(before.rescues + (not before.successes), MAX_DEATHS)
    return Need(too_small, limit, peak, work, mapped, before.guesses, rescues, min(before.successes + 1, 0xFFFF))
