"""The report on a terminal."""

from collections.abc import Iterator

from rich.text import Text

from memoryaware.api.text import clean, count_of
from memoryaware.cli.report import wording
from memoryaware.cli.report.model import Report, Sizes, Totals
from memoryaware.cli.terminal import MESSAGE_CHARACTERS, coloured, table

MAX_MESSAGES = 10
_TOTALS = ("PODS", "FAILURES", "RESCUED", "COULD SAVE", "RESERVED", "LOST", "USED", "SAVED", "ADDED")


def render(report: Report, by_namespace: bool) -> Iterator[Text]:
    if report.rows:
        yield from _summary(report)
        yield Text()
        yield from _namespaces(report) if by_namespace else _workloads(report)
        yield Text()
    else:
        yield Text(f"No batch work was found in {report.scope}.")
    yield Text(report.reach)
    yield from (Text(f"Note: {clean(note, MESSAGE_CHARACTERS)}", "yellow") for note in report.notes)
    if report.commands:
        yield Text()
        yield Text(report.advice)
        yield from (Text(f"  {command}", "bold") for command in report.commands)


def _namespaces(report: Report) -> list[Text]:
    rows = [[each.namespace, f"{each.workloads:,}", *_cells(each.totals)] for each in report.namespaces]
    return table(("NAMESPACE", "WORKLOADS", *_TOTALS), rows)


def _workloads(report: Report) -> Iterator[Text]:
    several = len({row.namespace for row in report.rows}) > 1
    rows = [
        [row.namespace * several, row.workload, *_cells(row.totals), *_size_cells(row.sizes)] for row in report.rows
    ]
    yield from table(("NAMESPACE", "WORKLOAD", *_TOTALS, "WRITTEN", "CURRENT", "SUGGESTED"), rows)
    if any("/" in wording.size(each) for row in report.rows for each in (row.sizes.written, row.sizes.suggested)):
        yield Text("A size with two figures is request/limit.", "dim")
    yield from _last_failures(report, several)


def _cells(totals: Totals) -> list[str | Text]:
    amounts = totals.could_save, totals.reserved, totals.lost, totals.used, totals.lowered or None, totals.added or None
    return [
        f"{totals.pods:,}",
        Text(wording.failures(totals), "red"),
        f"{totals.rescued:,}" if totals.rescued else "",
        *map(wording.hours, amounts),
    ]


def _size_cells(sizes: Sizes) -> list[str]:
    suggested = f"{wording.size(sizes.suggested)} ({sizes.basis})" if sizes.suggested_amount else ""
    return [wording.size(sizes.written), wording.size(sizes.current), suggested]


def _last_failures(report: Report, with_namespace: bool) -> Iterator[Text]:
    failing = [row for row in report.rows if row.failures]
    if failing:
        yield Text()
        which = f"the worst {MAX_MESSAGES} workloads" if len(failing) > MAX_MESSAGES else "each workload"
        yield Text(f"The last failure of {which} (-o json has more):", "bold")
    for row in failing[:MAX_MESSAGES]:
        last = row.failures[-1]
        name = f"{row.namespace}: {row.workload}" if with_namespace else row.workload
        yield Text.assemble(f"  {name}: ", coloured(last.cause), f", {clean(last.pod)}, {wording.moment(last.at)}")
        yield Text(f"    {clean(last.message, MESSAGE_CHARACTERS)}")


def _summary(report: Report) -> Iterator[Text]:
    totals = report.totals
    counts = f"{count_of(len(report.rows), 'workload')} and {count_of(totals.pods, 'pod')} in {report.scope}"
    rescued = f"; {totals.rescued:,} rescued" if totals.rescued else ""
    yield Text(f"{counts}: {wording.failures(totals, 6) or 'no failures'}{rescued}.", "bold")
    if totals.reserved is not None:
        yield Text(wording.could_save(totals), "bold")
        yield from map(Text, filter(None, (report.capacity, f"GiB-hours: {'; '.join(_hours(totals))}.")))


def _hours(totals: Totals) -> Iterator[str]:
    yield f"{wording.hours(totals.reserved)} reserved, of which {wording.hours(totals.lost)} lost to failures"
    if totals.used is not None:
        yield f"{wording.hours(totals.used)} used of the {wording.hours(totals.measured)} that were measured"
    if totals.lowered:
        yield f"{wording.hours(totals.lowered)} saved so far by lower requests"
    if totals.added:
        yield f"{wording.hours(totals.added)} added to work that ran out of memory"
