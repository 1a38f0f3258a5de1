"""What is gathered about one workload, from its history and from the pods that are still there."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from memoryaware.accounting.activity import date_of, last_failures
from memoryaware.api.activity import AGENT, MAX_FAILURES, Activity, RecentFailure, WrittenSize
from memoryaware.api.quantity import MI
from memoryaware.api.text import clean
from memoryaware.cli.report.capacity import cores_of
from memoryaware.cli.report.model import Totals
from memoryaware.cli.report.sizes import LATEST_OUTCOMES, Outcome
from memoryaware.memory import Work
from memoryaware.policies.policies import Policy
from memoryaware.views.pod import Pod

_Record = TypeVar("_Record", bound=NamedTuple)


def _shared(new: _Record, old: _Record) -> _Record:
    """`new`, with the objects of `old` where they are equal."""
    return new._make((theirs if mine == theirs else mine for mine, theirs in zip(new, old, strict=True)))


# The operator dates a pod's end by its own clock if the node's is ahead.
_CLOCK_SKEW_SECONDS = 5

CausesByDay = defaultdict[str, Counter[str]]


@dataclass(slots=True)
class Workload:
    name: str
    totals: Totals = field(default_factory=Totals)
    failures: tuple[RecentFailure, ...] = ()
    written: tuple[WrittenSize, ...] = ()
    work: Work | None = None
    """Of the pod that `written` comes from, if it comes from one."""
    written_at: float = -1
    outcomes: list[Outcome] = field(default_factory=list)
    """What its pods show about sizes."""
    policy: Policy | None = None
    opted_out_at: float = -math.inf
    """When its latest pod that opted out was made."""
    is_memory_aware_job: bool = False
    recorded_from: float = 0
    recorded_to: float = 0
    """0 if it has no history."""
    first_day: str = ""
    was_sized: bool = False
    """The operator had a say in the sizes of its latest day."""
    peaks_from: str = ""
    peaks_at: float = -1
    cores: float | None = None
    cores_at: float = -1

    def add_history(self, activity: Activity, since: float, by_day: CausesByDay) -> None:
        """A history knows whole days, so the day in which `since` falls counts whole."""
        if not activity.days:
            return
        self.recorded_from, self.recorded_to = activity.first_at, activity.last_at
        self.first_day = min(day.date for day in activity.days)
        self.set_written(activity.written, activity.last_at)
        self.was_sized = max(activity.days, key=lambda day: day.date).saved is not None
        if any(day.used for day in activity.days):
            self.note_peak(clean(activity.peaks_from or AGENT, 16), activity.last_at)
        first_wanted, request = date_of(since), sum(each.request or each.limit for each in activity.written)
        for day in activity.days:
            if day.date >= first_wanted and activity.last_at >= since:
                causes = {clean(cause, 64): count for cause, count in (day.causes or {}).items()}
                self.totals.add(day if causes == (day.causes or {}) else day.model_copy(update={"causes": causes}))
                if day.seconds is None and request:
                    # Earlier releases kept no time, but what was reserved at the written size gives it.
                    self.totals.seconds += max(0, day.reserved + (day.saved or 0)) * MI // request
                by_day[day.date].update(causes)
        self.failures = tuple(each for each in activity.failures if date_of(each.at) >= first_wanted)

    def has_recorded(self, created_at: float | None, ended_at: float) -> bool:
        """Whether the history has counted a pod that ended then. It keeps no list of pods, only its span of time."""
        return (
            self.recorded_from <= ended_at <= self.recorded_to + _CLOCK_SKEW_SECONDS
            and (created_at or 0) <= self.recorded_to
            and date_of(ended_at) >= self.first_day
            and self.recorded_to > 0
        )

    def set_written(self, written: tuple[WrittenSize, ...], at: float, work: Work | None = None) -> None:
        if at >= self.written_at:
            self.written, self.written_at, self.work = written, at, work

    def note_peak(self, source: str, at: float) -> None:
        if at >= self.peaks_at:
            self.peaks_from, self.peaks_at = source, at

    def note_cores(self, pod: Pod) -> None:
        if (pod.created_at or 0) > self.cores_at:
            self.cores, self.cores_at = cores_of(pod.spec), pod.created_at or 0

    def add_outcome(self, outcome: Outcome) -> None:
        if self.outcomes:
            # Most pods of a workload are alike, and equal copies of their sizes would take a third of the memory.
            last, task = self.outcomes[-1], outcome.task
            work = _shared(task.work, last.task.work)
            task = _shared(task, last.task)._replace(work=work)
            outcome = outcome._replace(task=task, figures=_shared(outcome.figures, last.figures))
        self.outcomes.append(outcome)
        if len(self.outcomes) > 2 * LATEST_OUTCOMES:
            self.outcomes = sorted(self.outcomes, key=lambda each: each.at)[-LATEST_OUTCOMES:]

    def add_failure(self, failure: RecentFailure) -> None:
        self.failures = (*self.failures, failure)
        if len(self.failures) > MAX_FAILURES:
            self.failures = last_failures(self.failures)
