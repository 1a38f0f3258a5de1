"""The report for programs and spreadsheets. What is not known is null in JSON, and an empty cell in CSV."""

import io
import json
import textwrap
from collections.abc import Iterator
from typing import BinaryIO, TextIO

from memoryaware.api.base import Json
from memoryaware.api.quantity import format_quantity
from memoryaware.api.text import clean
from memoryaware.api.timestamps import format_time
from memoryaware.cli.report.model import Report, Row, Totals, gib_hours
from memoryaware.cli.spreadsheet import write_csv
from memoryaware.cli.terminal import MESSAGE_CHARACTERS

_COUNTS = ("pods", "causes", "falseSuccesses", "rescued", "jobsWithoutEvidence")
_HOURS = ("reserved", "lost", "measured", "used", "saved")
# New columns go last, for scripts that count them.
CSV_COLUMNS = (
    *("namespace", "workload", *_COUNTS, "container", "written", "suggested", "suggestedFor", "basis"),
    *(*_HOURS, "history", "lastFailure", "added", "couldSave", "peaksFrom"),
    *("current", "writtenRequest", "currentRequest", "suggestedRequest"),
)
NAMESPACE_COLUMNS = ("namespace", "workloads", *_COUNTS, *_HOURS, "added", "couldSave")


def _totals_json(totals: Totals) -> Json:
    return {
        "pods": totals.pods,
        "causes": dict(totals.causes.most_common()),
        "falseSuccesses": totals.false_successes,
        "rescued": totals.rescued,
        "jobsWithoutEvidence": totals.jobs_without_evidence,
        "reserved": gib_hours(totals.reserved),
        "lost": gib_hours(totals.lost),
        "measured": gib_hours(totals.measured),
        "used": gib_hours(totals.used),
        "saved": gib_hours(totals.saved),
        "added": None if totals.saved is None else gib_hours(totals.added),
        "couldSave": gib_hours(totals.could_save),
    }


def _quantity(size: int) -> str | None:
    return format_quantity(size) if size else None


def row_json(row: Row) -> Json:
    sizes = row.sizes
    return {
        "namespace": row.namespace or None,
        "workload": row.workload,
        **_totals_json(row.totals),
        "container": clean(sizes.container) or None,
        "written": _quantity(sizes.written.reach),
        "current": _quantity(sizes.current.reach),
        "suggested": _quantity(sizes.suggested_amount),
        "suggestedFor": ("request" if sizes.suggests_request else "limit") if sizes.suggested_amount else None,
        "writtenRequest": _quantity(sizes.written.request),
        "currentRequest": _quantity(sizes.current.request),
        "suggestedRequest": _quantity(sizes.suggested.request) if sizes.suggested else None,
        "basis": sizes.basis or None,
        "peaksFrom": row.peaks_from or None,
        "history": row.has_history,
        "lastFailures": [
            {
                "time": format_time(each.at),
                "pod": clean(each.pod),
                "cause": clean(each.cause),
                "message": clean(each.message, MESSAGE_CHARACTERS),
            }
            for each in row.failures
        ],
    }


def _entries(report: Report, by_namespace: bool) -> Iterator[Json]:
    if not by_namespace:
        return map(row_json, report.rows)
    return (
        {"namespace": each.namespace or None, "workloads": each.workloads, **_totals_json(each.totals)}
        for each in report.namespaces
    )


def write_json(report: Report, by_namespace: bool, out: TextIO) -> None:
    """Row by row, so that the whole text is never in memory."""
    out.write("[")
    for position, entry in enumerate(_entries(report, by_namespace)):
        out.write((",\n" if position else "\n") + textwrap.indent(json.dumps(entry, indent=2), "  "))
    out.write("\n]\n" if report.rows else "]\n")


def write_rows_as_csv(report: Report, by_namespace: bool, out: BinaryIO) -> None:
    """In UTF-8, whatever the locale."""
    entries, table = map(_flattened, _entries(report, by_namespace)), io.StringIO()
    columns = NAMESPACE_COLUMNS if by_namespace else CSV_COLUMNS
    write_csv(table, columns, ([entry[column] for column in columns] for entry in entries))
    out.write(table.getvalue().encode(errors="replace"))


def _flattened(entry: Json) -> Json:
    return entry | {
        "causes": " ".join(f"{cause}={count}" for cause, count in entry["causes"].items()),
        "history": str(entry.get("history")).lower(),
        "lastFailure": "".join(each["message"] for each in entry.get("lastFailures", [])[-1:]),
    }
