"""The report as one HTML page, with no script and nothing to fetch."""

from typing import BinaryIO

import jinja2

from memoryaware.api.text import clean, count_of
from memoryaware.cli.report import charts, wording
from memoryaware.cli.report.model import Report

# With a chart for each of thousands of workloads, the page would be too large to mail. The table has them all.
MAX_CARDS = 200


def write_page(report: Report, out: BinaryIO) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "clean": lambda text: clean(text, 2000),
        "could_save": wording.could_save,
        "count_of": count_of,
        "failures": wording.failures,
        "hours": wording.hours,
        "moment": wording.moment,
        "number": "{:,}".format,
        "size": wording.size,
    }
    notable = [row for row in report.rows if row.failures or row.sizes.kills or any(row.sizes.peaks_mi)]
    pieces = environment.get_template("report.html").generate(
        report=report,
        totals=report.totals,
        days=charts.failures_by_day(report.causes_by_day, report.now),
        cards=((row, charts.peaks_and_kills(row.sizes)) for row in notable[:MAX_CARDS]),
        notable=len(notable),
        max_cards=MAX_CARDS,
    )
    out.writelines(piece.encode(errors="replace") for piece in pieces)
    out.flush()
