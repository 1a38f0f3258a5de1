"""Which of the profiles that policies made are to go."""

from collections.abc import Iterable, Mapping

from memoryaware.policies.needs import KEPT_SECONDS
from memoryaware.policies.summary import Summary


def is_expired(profile: Summary, now: float) -> bool:
    return now - profile.last_use > KEPT_SECONDS


def namespace_limit(counts: Iterable[int], in_all: int) -> int:
    """How many a namespace may keep: a quarter of all, or less if the largest namespaces must give way to the rest."""
    ascending, limit, left = sorted(counts), in_all // 4, in_all
    for position, count in enumerate(ascending):
        share = left // (len(ascending) - position)
        if count > share:
            limit = min(limit, share)
            break
        left -= count
    return max(1, limit)


def surplus(profiles: Mapping[str, Summary], limit: int) -> list[str]:
    """The names of a namespace's profiles that are past its limit. Work that ran on a single day goes first.

    A tenth more may stay, so that new work can still learn where long histories take all the room.
    """

    def worth(name: str) -> tuple[bool, int, bool, float]:
        each = profiles[name]
        return each.has_run_short, each.days, each.counts.pods > 1, each.last_use

    ranked = sorted(profiles, key=worth, reverse=True)
    recurring = [name for name in ranked if profiles[name].days > 1]
    one_off = [name for name in ranked if profiles[name].days <= 1]
    return one_off[max(limit - len(recurring), limit // 10 + 1) :] + recurring[limit:]
