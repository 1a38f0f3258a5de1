"""The page's charts, as SVG. Their colours and fonts come from the page's style sheet."""

import math
from collections import Counter
from collections.abc import Mapping
from datetime import date, timedelta
from typing import Any, NamedTuple
from xml.etree import ElementTree

import pygal
from markupsafe import Markup
from pygal.style import Style

from memoryaware.accounting.activity import date_of
from memoryaware.api.activity import KEPT_DAYS
from memoryaware.api.causes import MEMORY_CAUSES
from memoryaware.api.quantity import MI, describe_bytes
from memoryaware.cli.report.model import Sizes

MAX_CAUSES = 7
_FEWEST_DAYS = 7
# Warm for a lack of memory, cool for the rest.
_MEMORY_COLOURS = ("#c8372d", "#e8853a", "#8f1f4b", "#e6b93c", "#e58fa0", "#a0622d")
_OTHER_COLOURS = ("#3b6ea5", "#7fb2d6", "#5f5b9e", "#3f9b8f", "#a9a3d6", "#27425f", "#9cc9a8")
_REST = "#b4bac2"
_SVG = "{http://www.w3.org/2000/svg}"

_Points = list[tuple[int, float]]


class DayChart(NamedTuple):
    svg: Markup
    legend: list[tuple[str, str, int]]
    """Each cause, with its colour and its count."""
    earlier: int
    """Failures before the first day that is shown."""


def failures_by_day(causes_by_day: Mapping[str, Counter[str]], now: float) -> DayChart | None:
    today = date.fromisoformat(date_of(now))
    days = [(today - timedelta(days=back)) for back in range(KEPT_DAYS, -1, -1)]
    while len(days) > _FEWEST_DAYS and days[0].isoformat() not in causes_by_day:
        del days[0]
    counts = [causes_by_day.get(day.isoformat(), Counter()) for day in days]
    totals = sum(counts, Counter[str]())
    if not totals:
        return None
    shown = sorted((cause for cause, _ in totals.most_common(MAX_CAUSES)), key=lambda cause: cause not in MEMORY_CAUSES)
    warm, cool = iter(_MEMORY_COLOURS), iter(_OTHER_COLOURS)
    series = [
        (cause, next(warm if cause in MEMORY_CAUSES else cool), [day[cause] for day in counts]) for cause in shown
    ]
    if len(totals) > len(shown):
        series.append(("Other", _REST, [day.total() - sum(day[cause] for cause in shown) for day in counts]))
    chart = pygal.StackedBar(**_settings(1040, 250), show_minor_x_labels=False)
    chart.x_labels = [f"{day.day} {day:%b}" for day in days]
    chart.x_labels_major = chart.x_labels[:: -math.ceil(len(days) / 12)]
    chart.y_labels = _ticks(max(day.total() for day in counts), (1, 2, 5), 10)
    chart.value_formatter = lambda count: f"{count:,.0f}"
    for number, (_, _, values) in enumerate(series):
        chart.add(str(number), [value or None for value in values])
    earlier = sum(each.total() for each in causes_by_day.values()) - totals.total()
    legend = [(cause, colour, sum(values)) for cause, colour, values in series]
    return DayChart(_svg(chart, "Failed pods by cause and day"), legend, earlier)


def peaks_and_kills(sizes: Sizes) -> Markup | None:
    """The latest tasks from left to right, against lines for the written and the suggested size."""
    if not sizes.kills and not any(sizes.peaks_mi):
        return None
    tasks = sorted(
        [(after, False, limit) for after, limit in sizes.kills] + [(run, True, 0) for run in range(len(sizes.peaks_mi))]
    )
    peaks: _Points = []
    unmeasured: _Points = []
    kills: _Points = []
    for position, (run, succeeded, limit) in enumerate(tasks, 1):
        if not succeeded:
            kills.append((position, limit))
        elif sizes.peaks_mi[run]:
            peaks.append((position, sizes.peaks_mi[run]))
        elif sizes.written.limit:
            unmeasured.append((position, sizes.limits_mi[run]))
    end = len(tasks) + 1
    lines: list[_Points] = [
        [(0, size / MI), (end, size / MI)] if size else [] for size in (sizes.written.reach, sizes.suggested_amount)
    ]
    ticks = _ticks(1.05 * max(y for points in (*lines, peaks, unmeasured, kills) for _, y in points), (1,), 2)
    chart = pygal.XY(**_settings(500, 190), show_x_labels=False, xrange=(0, end), range=(0, ticks[-1]))
    chart.y_labels = [{"value": tick, "label": describe_bytes(tick * MI)} for tick in ticks]
    # The style sheet knows the series by their order.
    for number, points in enumerate(lines):
        chart.add(str(number), points, show_dots=False)
    for number, (points, radius) in enumerate(((unmeasured, 3), (peaks, 3), (kills, 4.5)), len(lines)):
        chart.add(str(number), points, stroke=False, dots_size=radius)
    return _svg(chart, "Peaks and kills against the written and the suggested size")


def _ticks(highest: float, multiples: tuple[int, ...], base: int) -> list[int]:
    """From 0, in at most five round steps."""
    steps = (multiple * base**power for power in range(128) for multiple in multiples)
    step = next(step for step in steps if 5 * step >= highest)
    return [step * number for number in range(math.ceil(highest / step) + 1)]


def _settings(width: int, height: int) -> dict[str, Any]:
    style = Style(label_font_size=12, major_label_font_size=12)
    bare = {"css": [], "js": [], "show_legend": False, "no_prefix": True, "truncate_label": -1}
    return {"width": width, "height": height, "margin": 8, "style": style, **bare}


def _svg(chart: Any, label: str) -> Markup:
    """Without what serves pygal's tooltips: the page runs no script."""
    root = ElementTree.fromstring(chart.render())
    for parent in list(root.iter()):
        parent.tag = parent.tag.removeprefix(_SVG)
        for child in list(parent):
            if child.tag.removeprefix(_SVG) in ("defs", "desc", "title") or "tooltip-overlay" in child.get("class", ""):
                parent.remove(child)
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": label}
    return Markup(ElementTree.tostring(root, encoding="unicode"))
