"""Commands that make and follow MemoryAwareJobs."""

import sys
from typing import Any

import click

from memoryaware.cli.commands.flags import (
    FILE,
    chosen_target,
    cluster_flags,
    encoding_flag,
    job_argument,
    output_flag,
    selection_flags,
)


@click.command()
@job_argument
@selection_flags
@click.option("-w", "--watch", is_flag=True, help="Wait for the end; exit with 0 if it succeeded, 1 if it failed.")
@click.option("-o", "--output", type=click.Choice(["json", "yaml", "csv"]), help="For a program or a spreadsheet.")
@cluster_flags
def status(job: str, watch: bool, output: str | None, **chosen: tuple[str, ...]) -> None:
    """Show a job's tasks, with their attempts, sizes and causes.

    Tasks that are alike share a row, and long lists are cut. -o json cuts nothing, and -o csv has a row for each task.

    --task and --index add up, and --cause NotStarted gives the tasks that never ran. --watch outlasts an outage of the
    API server of up to two minutes.
    """
    from memoryaware.cli import selection, session, status

    request = status.StatusRequest(selection.Selection(**chosen), watch, output)
    sys.exit(session.run(chosen_target(), lambda each: status.show_status(each, job, request)))


@click.command()
@job_argument
@click.option("-i", "--index", type=click.IntRange(min=0), metavar="N", help="The task; by default, one that failed.")
@click.option("-t", "--task", metavar="NAME", help="The task, by its name.")
@click.option("--attempt", type=click.IntRange(min=1), metavar="N", help="The attempt; by default, the latest.")
@click.option("-c", "--container", metavar="NAME", help="The container; by default, the one that failed.")
@click.option("-f", "--follow", is_flag=True, help="Stream, and go on with each retry unless --attempt is given.")
@click.option("--tail", type=click.IntRange(min=-1), default=-1, metavar="N", help="Only the last N lines.")
@click.option("--timestamps", is_flag=True, help="Begin each line with its time.")
@click.option("--raw", is_flag=True, help="Keep control characters, such as colours.")
@cluster_flags
def logs(job: str, **flags: Any) -> None:
    """Print the log of one attempt of one task."""
    from memoryaware.cli import logs, session

    if flags["task"] is not None and flags["index"] is not None:
        raise click.UsageError("give --task or --index, not both")
    session.run(chosen_target(), lambda each: logs.show_logs(each, job, logs.Request(**flags)))


@click.command()
@job_argument
@selection_flags
@click.option("-f", "--filename", "file", type=FILE, metavar="FILE", help="A job whose template replaces the old one.")
@encoding_flag("that file")
@click.option("--max", "cap", metavar="SIZE", help="The new job's memory.max; by default, the old one's.")
@click.option("--name", metavar="NAME", help="The new job's name; by default, JOB-retry-1.")
@click.option("--dry-run", is_flag=True, help="Have the cluster check the new job, and print it instead of running it.")
@output_flag
@cluster_flags
def retry(
    job: str,
    file: str | None,
    encoding: str,
    cap: str | None,
    name: str | None,
    dry_run: bool,
    output: str | None,
    **chosen: Any,
) -> None:
    """Run again the tasks of a finished job that did not succeed.

    They become a new job, and start from the sizes that they had reached.

    \b
      kubectl maj retry align --cause OOMKilled --max 32Gi
      kubectl maj retry align --task liver-01 -f mended.yaml
    """
    from memoryaware.cli import manifests, retry, selection, session, templates, text_files

    if cap is not None:
        manifests.parse_cap(cap)
    mended = (
        None if file is None else templates.JobFile(text_files.read_source(file, templates.MAX_FILE_BYTES, encoding))
    )
    request = retry.RetryRequest(cap, name, selection.Selection(**chosen), mended)
    session.run(chosen_target(), lambda each: retry.retry(each, job, request, dry_run, output))


@click.command()
@click.option("-f", "--filename", "file", required=True, type=FILE, metavar="FILE", help="A Job or a MemoryAwareJob.")
@click.option("--each", required=True, type=FILE, metavar="FILE", help="A TSV, CSV, .xlsx or plain list; - is stdin.")
@click.option("--name-column", metavar="C", help="The column that names the tasks; by default, the first ones.")
@click.option("--memory-column", metavar="C", help="The column with each task's starting memory.")
@click.option("--input-size-column", metavar="C", help="The column with the size of each task's input, to learn from.")
@click.option("--skip-column", "skip_columns", multiple=True, metavar="C", help="Make no variable of it; repeatable.")
@click.option("--prefix", default="", metavar="TEXT", help="Begin each variable's name with this, as in ROW_.")
@click.option("--header-line", type=click.IntRange(min=0), metavar="N", help="The header's line; 0 for a plain list.")
@click.option("--columns", metavar="A,B", help="The headings of a sheet that has none.")
@click.option("--worksheet", metavar="NAME", help="Of an .xlsx file; by default, the first visible table.")
@encoding_flag("the sheet")
@click.option("--name", metavar="NAME", help="The job's name, in place of the file's.")
@click.option("--max", "cap", metavar="SIZE", help="The most memory that one pod may be given, in place of the file's.")
@click.option("--parallelism", type=click.IntRange(0, 10_000), metavar="N", help="How many tasks run at once.")
@click.option("--dry-run", is_flag=True, help="Print the job instead of running it. This needs no cluster.")
@click.option("-w", "--watch", is_flag=True, help="Wait for the end; exit with 0 if it succeeded, 1 if it failed.")
@output_flag
@cluster_flags
def submit(file: str, each: str, dry_run: bool, watch: bool, output: str | None, **flags: Any) -> None:
    """Make one job with a named task for each row of a sheet.

    Each column becomes a variable, named by its header in capitals. A sheet may have 10,000 rows and 8MiB, and its
    tasks 512KiB.

    \b
      kubectl maj submit -f job.yaml --each samples.tsv --input-size-column size --watch
      ls *.fq | kubectl maj submit -f job.yaml --each -
    """
    from memoryaware.cli import session, submit, terminal
    from memoryaware.cli.sheets.table import Layout
    from memoryaware.cli.sheets.tasks import Columns

    if dry_run and watch:
        raise click.UsageError("--dry-run makes no job to --watch")
    layout = Layout(flags.pop("header_line"), flags.pop("columns"), flags.pop("worksheet"), flags.pop("encoding"))
    target = chosen_target()
    overrides = submit.Overrides(flags.pop("name"), target.namespace, flags.pop("cap"), flags.pop("parallelism"))
    manifest = submit.build_job(file, each, layout, Columns(**flags), overrides)
    if dry_run:
        sys.stdout.write(terminal.serialize(manifest, output or "yaml"))
    else:
        sys.exit(session.run(target, lambda session: submit.submit(session, manifest, watch, output)))


@click.command()
@click.option("-f", "--filename", "file", required=True, type=FILE, metavar="FILE", help="Up to 2MiB; - is stdin.")
@encoding_flag("the file")
@click.option("--max", "cap", metavar="SIZE", help="The most memory that one pod may be given.")
@click.option("--managed-by", is_flag=True, help="Leave every Job a Job, and hand it to the operator.")
@click.option("--undo", is_flag=True, help="Turn them back into Jobs and CronJobs that need no operator.")
@click.option("--rerun", is_flag=True, help="Convert finished jobs too, so that they run again.")
@click.option("-o", "--output", type=click.Choice(["json", "yaml"]), help="By default, the form of the input.")
def convert(
    file: str, encoding: str, cap: str | None, managed_by: bool, undo: bool, rerun: bool, output: str | None
) -> None:
    """Turn Jobs and CronJobs into memory-aware ones, and print them.

    A Job becomes a MemoryAwareJob. CronJobs, Helm hooks and Kueue's Jobs keep their kind, and get spec.managedBy and an
    annotation. Comments and other objects are kept, and notes name what will behave differently. It needs no cluster.

    \b
      kubectl maj convert -f job.yaml --max 16Gi | kubectl apply -f -
    """
    from memoryaware.cli.convert.files import convert_file, undo_file

    if undo and (cap is not None or managed_by):
        raise click.UsageError("--undo takes neither --max nor --managed-by")
    if undo:
        result = undo_file(file, encoding, output, rerun)
    elif cap is None:
        raise click.UsageError("give --max, the most memory that one pod may be given, as in --max 16Gi")
    else:
        result = convert_file(file, encoding, cap, managed_by, output, rerun)
    sys.stdout.buffer.write(result.encode(errors="replace"))
