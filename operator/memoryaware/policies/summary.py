"""The few facts about a profile that are needed of all profiles at once."""

from typing import NamedTuple

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.causes import MEMORY_CAUSES
from memoryaware.api.profile import ProfileStatus
from memoryaware.api.timestamps import parse_time
from memoryaware.views.fields import dig, integer, mapping, objects, text


class Counts(NamedTuple):
    """As in a policy's status."""

    pods: int = 0
    failed: int = 0
    out_of_memory: int = 0
    false_successes: int = 0
    raised: int = 0
    rescued: int = 0


class Summary(NamedTuple):
    policy: str = ""
    """The one that last applied."""
    is_policy_made: bool = False
    last_use: float = 0
    days: int = 0
    """On how many its workload ran."""
    has_run_short: bool = False
    has_learned: bool = False
    counts: Counts = Counts()
    damage: str = ""
    """Why it cannot be read, if so."""


def counts_of(profile: ProfileStatus) -> Counts:
    days = profile.activity.days if profile.activity else ()
    causes = [pair for day in days for pair in (day.causes or {}).items()]
    return Counts(
        sum(day.pods for day in days),
        sum(count for _, count in causes),
        sum(count for cause, count in causes if cause in MEMORY_CAUSES),
        sum(day.false_successes or 0 for day in days),
        profile.policy.raised if profile.policy else 0,
        sum(day.rescued or 0 for day in days),
    )


def summarize(body: Json, profile: ProfileStatus | None, damage: str = "") -> Summary:
    """What decides its expiry is read from `body`, so that a profile of a newer format is not taken to be unused."""
    labels, status = mapping(body, "metadata", "labels"), mapping(body, "status")
    # A MemoryAwareJob may use the profile too, and shows only in its activity.
    used = integer(status, "policy", "usedAt"), integer(status, "activity", "lastAt")
    return Summary(
        text(status, "policy", "policy") or text(labels, names.POLICY_LABEL),
        names.POLICY_LABEL in labels,
        max(filter(None, used), default=0) or parse_time(dig(body, "metadata", "creationTimestamp")) or 0,
        len(objects(status, "activity", "days")),
        bool(dig(status, "policy", "needs"))
        or any(dig(each, "history", "deaths") for each in objects(status, "containers")),
        bool(status.get("containers")),
        counts_of(profile) if profile else Counts(),
        damage,
    )
