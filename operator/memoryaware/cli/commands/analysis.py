"""Commands that need no operator, and change nothing."""

import sys
from typing import Any

import click

from memoryaware.cli import completion
from memoryaware.cli.commands.flags import FILE, F, chosen_target, cluster_flags, encoding_flag, output_flag
from memoryaware.cli.report.options import parse_since


@click.command()
@click.argument("pods", nargs=-1, metavar="[POD | job/NAME | cronjob/NAME]...", shell_complete=completion.pod_names)
@click.option("-f", "--filename", "files", multiple=True, type=FILE, metavar="FILE", help="Saved objects; - is stdin.")
@click.option("-l", "--selector", metavar="LABELS", help="The pods with these labels.")
@click.option("-A", "--all-namespaces", is_flag=True, help="What is wrong in every namespace.")
@click.option("--log", "log_file", type=FILE, metavar="FILE", help="The failed container's saved log; - is stdin.")
@encoding_flag("the files")
@output_flag
@cluster_flags
def explain(
    pods: tuple[str, ...],
    files: tuple[str, ...],
    selector: str | None,
    all_namespaces: bool,
    log_file: str | None,
    encoding: str,
    output: str | None,
) -> None:
    """Say why a pod failed or waits, and whether more memory helps.

    It works on any pod, with no operator installed. For a CronJob, a namespace (name no pod) or -A, it lists only what
    is wrong. With -f it needs no cluster: it reads YAML, JSON or the text of kubectl describe pod, up to 32MiB a file.
    For a Job or CronJob it adds failures whose pods are gone, and what the next run will get.

    \b
      kubectl maj explain align-7-x2k4p
      kubectl maj explain job/align
      kubectl maj explain -n team-a
      kubectl maj explain -f described.txt --log align.log
    """
    from memoryaware.cli import explain, explain_log, terminal

    if files and (pods or selector is not None or all_namespaces):
        raise click.UsageError("give either pods (POD, job/NAME, -l LABELS or -A) or -f FILE")
    if all_namespaces and pods:
        raise click.UsageError("give either names or -A")
    if log_file == "-" and "-" in files:
        raise click.UsageError("standard input cannot be both -f and --log")
    log = None if log_file is None else explain_log.read_end(log_file, encoding)
    if files or (log is not None and not (pods or selector or all_namespaces)):
        findings = explain.explain_files(files, log, encoding)
        entries, lines = [each.to_json() for each in findings], explain.render(findings)
    else:
        from memoryaware.cli import explain_live

        found = explain_live.explain_cluster(chosen_target(), pods, selector, all_namespaces, log)
        entries, lines = found.to_json(), found.render(with_namespace=all_namespaces)
    if output:
        sys.stdout.write(terminal.serialize(entries, output))
    else:
        terminal.show(lines)


def prometheus_flags(command: F) -> F:
    for option in (
        click.option(
            "--prometheus-header",
            "prometheus_headers",
            multiple=True,
            metavar="'NAME: VALUE'",
            help="Sent to Prometheus, which never gets the kubeconfig's credentials.",
        ),
        click.option("--prometheus", metavar="URL", help="Read use, and the pods that are gone, from here."),
    ):
        command = option(command)
    return command


@click.command()
@click.option("-A", "--all-namespaces", is_flag=True, help="Every namespace that you may read.")
@click.option("-f", "--filename", "files", multiple=True, type=FILE, metavar="FILE", help="Saved objects; - is stdin.")
@encoding_flag("the files")
@click.option("--since", callback=parse_since, metavar="TIME", help="Only the last 12h or 7d, say; by default, all.")
@click.option(
    "-o", "--output", type=click.Choice(["table", "json", "csv", "html"]), default="table", help="By default, table."
)
@click.option("--by", type=click.Choice(["workload", "namespace"]), default="workload", help="By default, workload.")
@prometheus_flags
@cluster_flags
def report(output: str, by: str, since: int | None, **sources: Any) -> None:
    """Show what failed and what memory could be saved, one row a workload, the worst first.

    It needs no operator: it reads the batch pods, Jobs and Events that are still there. Prometheus, or the operator's
    history, adds 30 days. COULD SAVE, RESERVED, LOST, USED, SAVED and ADDED are GiB-hours.

    \b
      kubectl maj report -A --prometheus http://localhost:9090 --by namespace
      kubectl maj report -n team-a --since 7d -o html > report.html
      kubectl get pods,jobs,events,nodes -A -o json | kubectl maj report -f -
    """
    from memoryaware.cli.report import command

    command.show(command.gather(command.Sources(chosen_target(), window=since, **sources)), output, by == "namespace")


@click.command()
@click.argument("workload", metavar="cronjob/NAME | job/NAME")
@prometheus_flags
@output_flag
@cluster_flags
def suggest(workload: str, output: str | None, **sources: Any) -> None:
    """Print the patch that makes the report's suggested size permanent. It changes nothing.

    The patch suits kubectl patch and kustomize. Where there is nothing to change, it is empty.

    \b
      kubectl maj suggest cronjob/nightly --prometheus http://localhost:9090 > patch.yaml
      kubectl patch cronjob nightly --patch-file patch.yaml
    """
    from memoryaware.cli import suggest
    from memoryaware.cli.report.command import Sources

    suggest.run(workload, Sources(chosen_target(), **sources), output or "yaml")


def replay_flags(command: F) -> F:
    """`python -m replay` takes the same."""
    for option in (
        encoding_flag("the files"),
        click.option("--no-input-sizes", is_flag=True, help="Replay as if no task had an inputSize."),
        click.option("--input-size-column", metavar="NAME", help="The column with input sizes (input_bytes)."),
        click.option("--per-file", is_flag=True, help="Print a table for each file before the total."),
        click.option("--cap", metavar="SIZE", default="128Gi", help="The largest limit, as memory.max (128Gi)."),
        click.option(
            "--in-flight", metavar="N", type=click.IntRange(min=1), help="Tasks at a time, with no nodes (16)."
        ),
        click.option(
            "--cpus", metavar="N", type=click.IntRange(1, 4096), help="Cores on each node; needs the field cpus."
        ),
        click.option("--nodes", metavar="NxSIZE", help="Run the tasks on these nodes, as in 4x64Gi."),
        click.argument("files", nargs=-1, required=True, type=FILE, metavar="FILE..."),
    ):
        command = option(command)
    return command


@click.command()
@replay_flags
@output_flag
def replay(files: tuple[str, ...], output: str | None, **flags: Any) -> None:
    """Show what each memory.shrink setting would have saved on tasks that have already run.

    It reads Nextflow trace files with the fields name, memory, peak_rss and realtime, or CSV files with the columns
    process, requested_bytes, peak_bytes and runtime_seconds, of up to 64MiB each. It needs no cluster. For a trace with
    no requests, as Nextflow's default one, it prints each process's peaks.

    \b
      kubectl maj replay trace.txt
      kubectl maj replay --nodes 4x128Gi --cpus 32 trace.txt
    """
    from memoryaware.cli import replay

    replay.replay_files(files, replay.Flags(**flags), output)
