"""The command: `PYTHONPATH=benchmarks python -m replay FILE...`."""

from collections.abc import Mapping
from pathlib import Path

import click

from memoryaware.api.quantity import describe_bytes, parse_bytes
from memoryaware.api.text import count_of
from replay.policies import POLICIES
from replay.simulation import CAP, FLOOR, IN_FLIGHT, Result, simulate, total
from replay.traces import TraceError, read_trace


def _read_cap(context: click.Context, parameter: click.Parameter, value: str) -> int:
    cap = parse_bytes(value)
    if cap is None or cap < FLOOR:
        raise click.BadParameter(f"give a size of at least {describe_bytes(FLOOR)}, such as 256Gi")
    return cap


def _print_table(title: str, results: Mapping[str, Result]) -> None:
    first = next(iter(results.values()))
    click.echo(f"{title}: {count_of(first.tasks, 'task')}")
    if first.over_cap:
        click.echo(f"{count_of(first.over_cap, 'task')} needed more than the cap and never succeeded; see --cap")
    click.echo(f"{'policy':<34}{'waste, GiB·h':>14}{'OOM kills per 100 tasks':>26}")
    for name, result in results.items():
        waste = f"{result.waste:,.0f}" if result.waste >= 100 else f"{result.waste:.2f}"
        click.echo(f"{name:<34}{waste:>14}{result.kills_per_100:>26.2f}")


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--in-flight", default=IN_FLIGHT, type=click.IntRange(min=1), show_default=True, help="Tasks at a time.")
@click.option("--cap", default=describe_bytes(CAP), callback=_read_cap, show_default=True, help="The largest size.")
@click.option("--per-file", is_flag=True, help="Print a table for each file before the total.")
def main(files: tuple[Path, ...], in_flight: int, cap: int, per_file: bool) -> None:
    """Replay Nextflow trace files, or CSV files with the columns process, requested_bytes, peak_bytes and
    runtime_seconds, under each sizing policy. Every file starts with no history."""
    try:
        traces = [read_trace(path) for path in files]
    except TraceError as error:
        raise click.ClickException(str(error)) from None
    tables = []
    for path, trace in zip(files, traces, strict=True):
        for reason, count in trace.skipped.items():
            click.echo(f"{path}: left out {count_of(count, 'row')} {reason}", err=True)
        tables.append({name: simulate(trace.tasks, policy(), in_flight, cap) for name, policy in POLICIES.items()})
        if per_file:
            _print_table(str(path), tables[-1])
            click.echo()
    _print_table(count_of(len(files), "file"), {name: total(table[name] for table in tables) for name in POLICIES})


if __name__ == "__main__":
    main(prog_name="python -m replay")
