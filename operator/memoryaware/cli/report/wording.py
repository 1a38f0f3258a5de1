"""Figures in words, alike in the table and on the page."""

from datetime import UTC, datetime

from memoryaware.api.quantity import describe_bytes
from memoryaware.api.text import count_of
from memoryaware.cli.report.model import Totals, gib_hours
from memoryaware.memory.fitting import Amounts


def hours(mi_seconds: int | None) -> str:
    """GiB-hours, to three figures or so. Empty if they are not known."""
    amount = gib_hours(mi_seconds)
    if amount is None:
        return ""
    if amount and abs(amount) < 0.01:
        return "<0.01" if amount > 0 else "~0"
    return f"{amount:,.{0 if abs(amount) >= 100 or not amount else 1 if abs(amount) >= 10 else 2}f}"


def moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%d %H:%M UTC")


def false_successes(count: int) -> str:
    return f"{count:,} false success{'' if count == 1 else 'es'}"


def failures(totals: Totals, most: int = 3) -> str:
    ranked = sorted(totals.causes.items(), key=lambda each: (-each[1], each[0]))
    parts = [f"{count:,} {cause}" for cause, count in ranked[:most]]
    if rest := sum(count for _, count in ranked[most:]):
        parts.append(f"{rest:,} other")
    hidden = f" ({false_successes(totals.false_successes)} among them)" if totals.false_successes else ""
    gone = totals.jobs_without_evidence and f"{count_of(totals.jobs_without_evidence, 'Job')} with no evidence left"
    return "; ".join(filter(None, (", ".join(parts) + hidden, gone or "")))


def size(amounts: Amounts | None) -> str:
    """One figure where request and limit are equal, and else as in 512Mi/2Gi."""
    if amounts is None or not amounts.reach:
        return ""
    if amounts.request == amounts.limit:
        return describe_bytes(amounts.limit)
    return "/".join(describe_bytes(each) if each else "none" for each in amounts)


def could_save(totals: Totals) -> str:
    """A sentence."""
    if totals.could_save is None:
        return "What could be saved is not known, since no use was measured: try --prometheus URL."
    if not totals.could_save:
        return "Nothing more could be saved where use was measured."
    share = f"{totals.could_save / (totals.reserved or 1):.0%} of the {hours(totals.reserved)} reserved"
    return f"The suggested requests could save {hours(totals.could_save)} GiB-hours, {share}."
