"""A finished report, before it is printed in any form."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from memoryaware.accounting.cost import MI_SECONDS_PER_GIB_HOUR, EndedPod
from memoryaware.api.activity import Day, RecentFailure
from memoryaware.api.causes import MEMORY_CAUSES, Cause
from memoryaware.api.inner import InnerLimit
from memoryaware.api.quantity import MI
from memoryaware.memory.fitting import Amounts

_UNSET = Amounts(0, 0)


@dataclass(slots=True)
class Totals:
    """Memory over time is in Mi-seconds, and None where it is not known."""

    pods: int = 0
    causes: Counter[str] = field(default_factory=Counter)
    false_successes: int = 0
    rescued: int = 0
    jobs_without_evidence: int = 0
    reserved: int | None = None
    lost: int | None = None
    measured: int | None = None
    """The part of `reserved` that `used` can be compared with."""
    used: int | None = None
    saved: int | None = None
    """Net of `added`."""
    added: int = 0
    could_save: int | None = None
    seconds: int = 0
    """How long the pods ran, together."""

    def add(self, other: "Totals | Day") -> None:
        self.pods += other.pods
        if other.causes:
            self.causes.update(other.causes)
        self.false_successes += other.false_successes or 0
        self.rescued += other.rescued or 0
        if isinstance(other, Totals):
            self.jobs_without_evidence += other.jobs_without_evidence
            if other.could_save is not None:
                self.could_save = (self.could_save or 0) + other.could_save
        # Days from before `added` was kept have only a negative saving to show for it.
        self.added += max(other.added or 0, -(other.saved or 0) * (other.seconds is None))
        self.seconds += other.seconds or 0
        if other.reserved is not None:
            self._add_hours(other.reserved, other.lost or 0, other.measured, other.used, other.saved)

    def add_pod(self, ended: EndedPod) -> None:
        self.pods += 1
        if ended.failed:
            self.causes[str(ended.cause)] += 1
        self.false_successes += ended.false_success
        self.rescued += ended.rescued
        self.added += ended.added
        self.seconds += ended.seconds
        reserved, used = ended.reserved, ended.used
        self._add_hours(
            reserved, reserved if ended.failed else 0, None if used is None else reserved, used, ended.saved
        )

    def _add_hours(self, reserved: int, lost: int, measured: int | None, used: int | None, saved: int | None) -> None:
        self.reserved, self.lost = (self.reserved or 0) + reserved, (self.lost or 0) + lost
        if used is not None:
            self.measured, self.used = (self.measured or 0) + (measured or 0), (self.used or 0) + used
        if saved is not None:
            self.saved = (self.saved or 0) + saved

    @property
    def lowered(self) -> int | None:
        """What lower requests have saved, with nothing taken off for the memory that was added."""
        return None if self.saved is None else self.saved + self.added

    @property
    def failures(self) -> int:
        return self.causes.total()

    @property
    def out_of_memory(self) -> int:
        return sum(count for cause, count in self.causes.items() if cause in MEMORY_CAUSES)

    @property
    def badness(self) -> tuple[int, ...]:
        """Failures for memory come first, then savings. A false success counts twice, since nobody noticed it."""
        memory = self.out_of_memory + self.false_successes + self.causes[Cause.NO_NODE_FITS]
        failures = self.failures + self.jobs_without_evidence
        return memory, self.could_save or 0, failures, self.lost or 0, self.reserved or 0


def gib_hours(mi_seconds: int | None) -> float | None:
    return None if mi_seconds is None else round(mi_seconds / MI_SECONDS_PER_GIB_HOUR, 6) + 0.0


class Sizes(NamedTuple):
    """The memory of one container of a workload. In bytes; 0 means not set."""

    container: str = ""
    key: str = ""
    """The name under which it is remembered."""
    written: Amounts = _UNSET
    current: Amounts = _UNSET
    """What the next pod would get."""
    suggested: Amounts | None = None
    basis: str = ""
    peaks_mi: tuple[int, ...] = ()
    """Of the latest successes, oldest first; 0 where none was measured."""
    limits_mi: tuple[int, ...] = ()
    """What each of those successes had."""
    kills: tuple[tuple[int, int], ...] = ()
    """For each task that ran out of memory: how many of those successes came before it, and its limit in Mi."""
    inner: tuple[InnerLimit, ...] = ()
    """The heaps and /dev/shm that were full, and should grow with the suggested size."""

    @property
    def suggests_request(self) -> bool:
        """The suggestion is for the request alone."""
        new = self.suggested
        return new is not None and (not new.limit or (new.limit == self.written.limit and new != self.written))

    @property
    def suggested_amount(self) -> int:
        """The one figure that says most of the suggestion."""
        return (
            0 if self.suggested is None else self.suggested.request if self.suggests_request else self.suggested.limit
        )


class Row(NamedTuple):
    namespace: str
    workload: str
    totals: Totals
    sizes: Sizes
    failures: tuple[RecentFailure, ...]
    """The last few, oldest first."""
    has_history: bool
    is_memory_aware_job: bool
    others: tuple[Sizes, ...] = ()
    """Its other containers that have a past."""
    peaks_from: str = ""
    cores: float | None = None
    """What one of its pods requests."""

    @property
    def held(self) -> int:
        """The Mi-seconds that its pods would have reserved at the current size."""
        change = self.sizes.current.request - self.sizes.written.request
        return max(0, (self.totals.reserved or 0) + (self.totals.saved or 0) + change * self.totals.seconds // MI)


class NamespaceRow(NamedTuple):
    namespace: str
    workloads: int
    totals: Totals


@dataclass(frozen=True)
class Report:
    scope: str
    """Where the objects came from, as in "namespace team-a"."""
    now: float
    reach: str
    """How far back it can see, in sentences."""
    rows: list[Row]
    """The worst first."""
    totals: Totals
    causes_by_day: dict[str, Counter[str]]
    notes: list[str]
    advice: str
    commands: list[str]
    capacity: str
    """Whether a saving would free nodes, in sentences."""

    @cached_property
    def namespaces(self) -> list[NamespaceRow]:
        """The worst first."""
        counts, totals = Counter(row.namespace for row in self.rows), defaultdict[str, Totals](Totals)
        for row in self.rows:
            totals[row.namespace].add(row.totals)
        ranked = sorted(totals, key=lambda name: ([-each for each in totals[name].badness], name))
        return [NamespaceRow(name, counts[name], totals[name]) for name in ranked]
