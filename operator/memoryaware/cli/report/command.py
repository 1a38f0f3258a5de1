"""`report`: where to read, how far back, and in which form to print."""

import gc
import sqlite3
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

from memoryaware.accounting.activity import DAY, date_of
from memoryaware.api import names
from memoryaware.api.text import clean, count_of
from memoryaware.cli import session, terminal
from memoryaware.cli.errors import CliError
from memoryaware.cli.report import formats, table, wording
from memoryaware.cli.report.advice import advise
from memoryaware.cli.report.build import Builder
from memoryaware.cli.report.capacity import allocatable_of, what_fills_the_nodes
from memoryaware.cli.report.files import read_files
from memoryaware.cli.report.live import ClusterReader
from memoryaware.cli.report.model import Report, Totals
from memoryaware.cli.report.progress import ShowProgress, progress_bar
from memoryaware.cli.report.prometheus.series import Scraped
from memoryaware.cli.report.store import EVENT, POD, USED_KINDS, Store

_USUAL_PAST_SECONDS = 30 * DAY
_LONGEST_PAST_SECONDS = 400 * DAY


class _Source(NamedTuple):
    scope: str
    namespace: str | None
    now: float
    has_operator: bool
    knows_all_nodes: bool
    notes: list[str]


class Sources(NamedTuple):
    target: session.Target
    all_namespaces: bool = False
    files: Sequence[str] = ()
    encoding: str = "utf-8"
    window: int | None = None
    """--since, in seconds."""
    prometheus: str | None = None
    prometheus_headers: Sequence[str] = ()


def gather(sources: Sources) -> Report:
    if sources.prometheus_headers and sources.prometheus is None:
        raise CliError("--prometheus-header needs --prometheus")
    address = None
    if sources.prometheus is not None:
        from memoryaware.cli.report.prometheus import client, reading  # an HTTP library, which -f does without

        address = client.read_address(sources.prometheus, sources.prometheus_headers)
        session.check_namespace(sources.target)
    # Nothing here makes cycles in bulk, and looking for them would take a fifth of the time.
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        with closing(Store()) as store, progress_bar() as progress:
            source, past, window = _read(sources, store, progress), None, sources.window
            if address:
                start = source.now - min(window or _USUAL_PAST_SECONDS, _LONGEST_PAST_SECONDS)
                past = reading.read_past(address, source.namespace, start, source.now, sources.target.timeout, progress)
            return _build(store, source, past, window, progress)
    except sqlite3.OperationalError as error:
        raise CliError(f"cannot write a temporary file ({error}): set TMPDIR to a folder with room") from error
    finally:
        gc.set_threshold(*thresholds)


def _read(sources: Sources, store: Store, progress: ShowProgress) -> _Source:
    target, everywhere = sources.target, sources.all_namespaces
    namespace = None if everywhere else target.namespace
    if sources.files:
        return _from_files(sources.files, sources.encoding, namespace, sources.window, store, progress)
    try:
        return session.run(target, lambda each: _from_cluster(each, everywhere, store, progress))
    except CliError as error:
        if sources.prometheus is None:
            raise
        note = f"Only Prometheus was read ({error})."
        return _Source(_scope(namespace), namespace, time.time(), False, False, [note])


def _scope(namespace: str | None) -> str:
    return f"namespace {namespace}" if namespace else "all namespaces"


async def _from_cluster(cluster: session.Session, everywhere: bool, store: Store, progress: ShowProgress) -> _Source:
    reader = ClusterReader(cluster, store, progress)
    await reader.read(everywhere)
    namespace = None if everywhere else cluster.namespace
    return _Source(_scope(namespace), namespace, time.time(), reader.has_operator, bool(store.nodes), reader.notes)


def _from_files(
    files: Sequence[str], encoding: str, namespace: str | None, window: int | None, store: Store, progress: ShowProgress
) -> _Source:
    now = read_files(files, encoding, namespace, store, progress) or time.time()
    notes = []
    if window:
        notes.append(f"--since counts back from the latest time in the saved objects, {wording.moment(now)}.")
    if others := sorted(clean(kind, 40) for kind in store.counts.keys() - USED_KINDS):
        notes.append(f"Objects of other kinds are left out: {', '.join(others[:5])}.")
    if store.services:
        notes.append(f"Services are left out: {count_of(store.services, 'pod')} with restartPolicy Always.")
    if store.manifests:
        notes.append(f"Manifests are left out: {count_of(store.manifests, 'pod')} with no status.")
    if not store.counts[POD] and store.counts["Job"]:
        notes.append("No pod was saved. If the Jobs still have pods, save those too.")
    elif store.counts[POD] and not store.counts[EVENT]:
        notes.append("No Event was saved, so some causes are less certain.")
    store.has_all_policies = bool(store.counts[names.POLICY_KIND])
    has_operator = any(store.counts[kind] for kind in (names.POLICY_KIND, names.PROFILE_KIND, names.JOB_KIND))
    scope = f"namespace {clean(namespace)} of the saved objects" if namespace else "the saved objects"
    return _Source(scope, namespace, now, has_operator, False, notes)


def _build(store: Store, source: _Source, past: Scraped | None, window: int | None, progress: ShowProgress) -> Report:
    since = max(0, source.now - window) if window else 0
    builder = Builder(store, source.now, since, source.knows_all_nodes, past)
    rows = builder.rows(progress)
    totals = Totals()
    for row in rows:
        totals.add(row.totals)
    notes = source.notes
    if damaged := sorted(builder.damaged_profiles):
        notes.append(f"Left out as unreadable: {count_of(len(damaged), 'MemoryProfile')}, such as {clean(damaged[0])}.")
    if builder.damaged_pods:
        notes.append(f"Left out as malformed: {count_of(builder.damaged_pods, 'pod')}.")
    if past:
        notes += [*past.notes, *_gaps_in_the_past(builder)]
    reach = " ".join(_reach(builder, since, sum(not row.has_history for row in rows), past is not None))
    capacity = what_fills_the_nodes(
        rows, past.allocatable if past and not store.nodes else allocatable_of(store.nodes.values())
    )
    advice, commands = advise(rows, store.policies, source.has_operator)
    return Report(
        source.scope, source.now, reach, rows, totals, builder.causes_by_day, notes, advice, commands, capacity
    )


def _gaps_in_the_past(builder: Builder) -> Iterator[str]:
    if builder.unseen_ends:
        pods = count_of(builder.unseen_ends, "pod")
        yield (
            f"Prometheus did not see the end of {pods}, deleted between two scrapes. Kills among them are missed, "
            "and their sampled use still counts toward suggested requests."
        )
    if builder.unrecognised_pods:
        yield (
            f"Named by their image alone: {count_of(builder.unrecognised_pods, 'pod')}. For a workflow engine's names, "
            "kube-state-metrics must export its labels: see --metric-labels-allowlist."
        )


def _reach(builder: Builder, since: float, without_history: int, has_past: bool) -> Iterator[str]:
    if since:
        yield f"Since {wording.moment(since)}."
    if builder.oldest_day:
        first_day = max(builder.oldest_day, date_of(since))
        yield f"The operator's history is counted in whole days, back to {first_day} (UTC)."
    if has_past:
        oldest = "" if builder.oldest_pod is None else f", back to {wording.moment(builder.oldest_pod)}"
        yield f"Pods that are gone come from Prometheus{oldest}. Its peaks are samples, so they suggest requests only."
        return
    if builder.oldest_day:
        if not without_history:
            return
        yield f"{count_of(without_history, 'workload')} without a history: only the pods that are still there count."
    else:
        yield "There is no history, so only the pods that are still there count."
    if builder.oldest_pod is not None:
        yield f"Those reach back to {wording.moment(builder.oldest_pod)}; pods that were deleted are missing."


def show(report: Report, output: str, by_namespace: bool) -> None:
    if output == "table":
        terminal.show(table.render(report, by_namespace))
        return
    if output == "html":
        from memoryaware.cli.report.page import write_page  # its libraries take a moment to load

        write_page(report, sys.stdout.buffer)
    elif output == "csv":
        formats.write_rows_as_csv(report, by_namespace, sys.stdout.buffer)
    else:
        formats.write_json(report, by_namespace, sys.stdout)
    for note in filter(None, (report.reach, report.capacity, *report.notes)):
        terminal.note(f"note: {note}")
