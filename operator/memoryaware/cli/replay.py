"""`kubectl maj replay`: what each setting would have saved on a recorded trace."""

import re
import sys
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from statistics import median_high
from typing import NamedTuple

from memoryaware.api.quantity import MAX_SIZE, describe_bytes, parse_bytes, round_up_to_mi
from memoryaware.api.text import clean, count_of
from memoryaware.cli import terminal, text_files
from memoryaware.cli.errors import CliError
from memoryaware.replay.in_flight import replay_in_flight
from memoryaware.replay.on_nodes import Nodes, replay_on_nodes
from memoryaware.replay.policies import FLOOR, POLICIES, Policy
from memoryaware.replay.records import TraceError
from memoryaware.replay.results import Result, total
from memoryaware.replay.traces import Task, parse_trace

MAX_FILE_BYTES = 64 << 20
MAX_NODES = 1000
IN_FLIGHT = 16


class Flags(NamedTuple):
    nodes: str | None
    cpus: int | None
    in_flight: int | None
    cap: str
    per_file: bool
    input_size_column: str | None
    no_input_sizes: bool
    encoding: str


def replay_files(
    files: Sequence[str], flags: Flags, output: str | None, policies: Mapping[str, Callable[[], Policy]] = POLICIES
) -> None:
    """Each file starts with no history."""
    if flags.nodes is not None and flags.in_flight:
        raise CliError(
            "give --nodes or --in-flight, not both: on nodes, the requests decide how many tasks run at once"
        )
    if flags.cpus and flags.nodes is None:
        raise CliError("--cpus is the cores of each node, so give --nodes too, as in --nodes 4x128Gi --cpus 32")
    if flags.per_file and output:
        raise CliError("--per-file is for tables; to have each file's figures as data, replay one file at a time")
    if flags.no_input_sizes and flags.input_size_column:
        raise CliError("give --input-size-column or --no-input-sizes, not both")
    cap = _read_size("--cap", flags.cap)
    nodes = None if flags.nodes is None else _read_nodes(flags.nodes)._replace(cpus=flags.cpus or 0)
    traces = [_read_tasks(path, flags) for path in files]
    if lacking := [path for path, tasks in zip(files, traces, strict=True) if not tasks[0].requested]:
        _show_peaks([task for tasks in traces for task in tasks], output)
        terminal.note(
            f"{text_files.name_of(lacking[0])} has no memory requests, so these are only the peaks. To see what each "
            "setting would save, add memory to Nextflow's trace.fields, or add a column requested_bytes."
        )
        return

    def replay(tasks: list[Task], policy: Policy) -> Result:
        if nodes:
            return replay_on_nodes(tasks, policy, nodes, cap)
        return replay_in_flight(tasks, policy, flags.in_flight or IN_FLIGHT, cap)

    tables = []
    for path, tasks in zip(files, traces, strict=True):
        tables.append({name: replay(tasks, policy()) for name, policy in policies.items()})
        if flags.per_file:
            print(*_table(f"{clean(path)}: {count_of(len(tasks), 'task')}", tables[-1]), "", sep="\n", flush=True)
    results = {name: total(table[name] for table in tables) for name in policies}
    if over_cap := max(each.over_cap for each in results.values()):
        bound = "a node has" if nodes and nodes.memory <= cap else "--cap"
        terminal.note(f"{count_of(over_cap, 'task')} needed more than {bound}, and never succeeded")
    if output:
        sys.stdout.write(terminal.serialize([_to_json(name, each) for name, each in results.items()], output))
    else:
        print(*_table(f"{count_of(len(files), 'file')}: {count_of(sum(map(len, traces)), 'task')}", results), sep="\n")
    for line in _assumptions([task for tasks in traces for task in tasks], nodes):
        terminal.note(line)


def _read_size(flag: str, text: str) -> int:
    size = parse_bytes(text)
    if size is None or not FLOOR <= size <= MAX_SIZE:
        raise CliError(f"{flag}: give a size from {describe_bytes(FLOOR)} to 1Pi, such as 64Gi, not {text[:40]!r}")
    return size


def _read_nodes(text: str) -> Nodes:
    match = re.fullmatch(r"([0-9]{1,9})[xX](.+)", text)
    if match is None or not 1 <= int(match[1]) <= MAX_NODES:
        raise CliError(f"--nodes: give from 1 to {MAX_NODES:,} nodes and their size, as in 4x64Gi, not {text[:40]!r}")
    return Nodes(int(match[1]), _read_size("--nodes", match[2]))


def _read_tasks(path: str, flags: Flags) -> list[Task]:
    name, data = text_files.name_of(path), text_files.read_bytes(path, MAX_FILE_BYTES)
    if data.startswith(b"PK\x03\x04"):
        raise CliError(f"{name} is compressed or a workbook; unpack it first, or save it as CSV")
    text = "".join(text_files.decode([data], name, flags.encoding))
    try:
        tasks, skipped = parse_trace(text, flags.input_size_column, input_sizes=not flags.no_input_sizes)
    except TraceError as error:
        raise CliError(f"{name}: {error}") from None
    if flags.cpus and all(task.cpus is None for task in tasks):
        raise CliError(f"{name}: --cpus needs each task's cores in a column cpus; in Nextflow, add it to trace.fields")
    for reason, count in skipped.items():
        terminal.note(f"{name}: left out {count_of(count, 'row')} {reason}")
    return tasks


def _show_peaks(tasks: list[Task], output: str | None) -> None:
    peaks: defaultdict[str, list[int]] = defaultdict(list)
    for task in tasks:
        peaks[clean(task.process, 253)].append(task.peak)
    rows = sorted(
        ((name, len(each), median_high(each), max(each)) for name, each in peaks.items()), key=lambda row: -row[3]
    )
    if output:
        keys = ("process", "tasks", "medianPeakBytes", "largestPeakBytes")
        sys.stdout.write(terminal.serialize([dict(zip(keys, row, strict=True)) for row in rows], output))
    else:
        cells = [
            (name, str(count), *(describe_bytes(round_up_to_mi(each)) for each in sizes))
            for name, count, *sizes in rows
        ]
        terminal.show(terminal.table(("PROCESS", "TASKS", "MEDIAN PEAK", "LARGEST PEAK"), cells))


def _to_json(policy: str, result: Result) -> dict[str, object]:
    figures = {"hours": result.hours, "waste": result.waste, "kills": result.kills_per_100}
    return {"policy": policy, **{name: round(figure, 4) for name, figure in figures.items()}}


def _table(title: str, results: Mapping[str, Result]) -> list[str]:
    width = max(map(len, results))
    lines = [title, f"{'policy':<{width}}{'hours':>10}{'waste, GiB·h':>15}{'kills per 100 tasks':>22}"]
    for name, result in results.items():
        waste = f"{result.waste:,.0f}" if result.waste >= 100 else f"{result.waste:.2f}"
        lines.append(f"{name:<{width}}{result.hours:>10.2f}{waste:>15}{result.kills_per_100:>22.2f}")
    return lines


def _assumptions(tasks: Sequence[Task], nodes: Nodes | None) -> list[str]:
    lines = []
    if any(task.input_size is not None for task in tasks):
        lines.append("The trace's input sizes were used as inputSize. To see the figures without: --no-input-sizes.")
    if nodes is None:
        lines.append(
            "With no nodes nothing is evicted, which flatters a low request. Try --nodes, as in --nodes 4x64Gi."
        )
    elif not all(task.curve for task in tasks):
        lines.append("Tasks were taken to hold their peak from start to end, which overstates evictions.")
    if not (nodes and nodes.cpus):
        lines.append(
            "CPUs were not counted, so any gain is an upper bound: a node with no core left cannot use the memory "
            "that is freed. To count them, give --nodes and --cpus."
        )
    elif wide := sum((task.cpus or 0) > nodes.cpus for task in tasks):
        lines.append(f"{count_of(wide, 'task')} asked for more than --cpus, and got a whole node for the same time.")
    return lines
