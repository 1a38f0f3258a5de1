"""Adding ended pods to a workload's 30-day history. The caller sees to it that each pod is added once."""

from collections.abc import Iterable
from datetime import date, timedelta
from functools import lru_cache

from memoryaware.accounting.cost import EndedPod
from memoryaware.api.activity import (
    KEPT_DAYS,
    MAX_AMOUNT,
    MAX_CAUSES,
    MAX_FAILURES,
    MAX_MESSAGE,
    MAX_WRITTEN,
    Activity,
    Day,
    RecentFailure,
    WrittenSize,
)
from memoryaware.api.size import Size
from memoryaware.api.text import clean
from memoryaware.memory.fitting import parts_of

DAY = 86400
_SUMS = ("pods", "false_successes", "rescued", "reserved", "lost", "measured", "used", "saved", "added", "seconds")


def activity_of(ended: EndedPod, *, workload: str = "", engine: str = "") -> Activity:
    """A history of this one pod."""
    at, failed, reserved = max(0, int(ended.finished_at)), ended.failed, _bounded(ended.reserved)
    used, saved = ended.used, ended.saved
    day = Day(
        date=date_of(at),
        pods=1,
        causes={str(ended.cause): 1} if failed else None,
        false_successes=int(ended.false_success) or None,
        rescued=int(ended.rescued) or None,
        reserved=reserved,
        lost=reserved if failed else None,
        measured=None if used is None else reserved,
        used=None if used is None else _bounded(used),
        saved=None if saved is None else _bounded(saved),
        added=_bounded(ended.added) or None,
        seconds=_bounded(ended.seconds),
    )
    return Activity(
        workload=clean(workload, 253),
        engine=clean(engine, 64),
        first_at=at,
        last_at=at,
        written=written_sizes(ended.written or ended.size),
        days=(day,),
        failures=(failure_of(ended),) if failed else (),
        peaks_from=ended.peaks_from if ended.peak else None,
    )


def failure_of(ended: EndedPod) -> RecentFailure:
    return RecentFailure(
        at=max(0, int(ended.finished_at)),
        pod=clean(ended.name, 253),
        cause=str(ended.cause),
        message=clean(ended.message, MAX_MESSAGE),
        job=clean(ended.job, 63) or None,
    )


@lru_cache(maxsize=1024)
def written_sizes(size: Size) -> tuple[WrittenSize, ...]:
    """The pod level and the containers; of many the last few, which do the work."""
    return tuple(
        WrittenSize(name=clean(name, 253), request=_bounded(each.request), limit=_bounded(each.limit))
        for name, each in list(parts_of(size).items())[-MAX_WRITTEN:]
    )


def merge(history: Activity | None, more: Activity, now: float) -> Activity:
    """Both histories as one, without what is older than 30 days. The order in which pods come does not matter."""
    parts = (history, more) if history and history.last_at else (more,)
    latest = max(reversed(parts), key=lambda each: each.last_at)
    horizon = max(0, int(now) // DAY - KEPT_DAYS) * DAY
    oldest = date_of(horizon)
    days: dict[str, Day] = {}
    for day in (day for part in parts for day in part.days if day.date >= oldest):
        days[day.date] = _add(days[day.date], day) if day.date in days else day
    return (history or more).model_copy(
        update={
            "workload": more.workload or parts[0].workload,
            "engine": more.engine or parts[0].engine,
            "first_at": min(each.first_at for each in parts),
            "last_at": latest.last_at,
            "written": latest.written,
            "peaks_from": latest.peaks_from or parts[0].peaks_from or more.peaks_from,
            "days": tuple(days[key] for key in sorted(days)[-KEPT_DAYS - 1 :]),
            "failures": last_failures(each for part in parts for each in part.failures if each.at >= horizon),
        }
    )


def last_failures(failures: Iterable[RecentFailure]) -> tuple[RecentFailure, ...]:
    """Oldest first. The latest of each cause is preferred, so that a flood of one cause does not hide another."""
    ordered = sorted(failures, key=lambda each: (each.at, each.pod))
    latest_of_cause = {each.cause: position for position, each in enumerate(ordered)}.values()
    ranked = sorted(range(len(ordered)), key=lambda position: (position in latest_of_cause, position))
    return tuple(ordered[position] for position in sorted(ranked[-MAX_FAILURES:]))


def date_of(seconds: float) -> str:
    """The day in UTC."""
    return _date_of_day(int(seconds) // DAY)


@lru_cache(maxsize=256)
def _date_of_day(number: int) -> str:
    return (date(1970, 1, 1) + timedelta(days=number)).isoformat()


def _add(one: Day, other: Day) -> Day:
    causes = dict(one.causes or {})
    for cause, count in (other.causes or {}).items():
        if cause in causes or len(causes) < MAX_CAUSES:
            causes[cause] = _bounded(causes.get(cause, 0) + count)
    sums: dict[str, object] = {"causes": causes or None}
    for name in _SUMS:
        if (amount := getattr(other, name)) is not None:
            sums[name] = _bounded((getattr(one, name) or 0) + amount)
    return one.model_copy(update=sums)


def _bounded(amount: int) -> int:
    return max(-MAX_AMOUNT, min(amount, MAX_AMOUNT))
