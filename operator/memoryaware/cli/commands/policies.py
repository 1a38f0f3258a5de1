"""Commands that turn a policy on and off, show whether it can work, and reset what it has learned."""

import sys

import click

from memoryaware.cli.commands.flags import chosen_target, cluster_flags, output_flag
from memoryaware.cli.errors import CHECK_FAILED_EXIT


@click.command()
@output_flag
@cluster_flags
def check(output: str | None) -> None:
    """Say what works on this cluster, and how to mend what does not.

    One line each for the operator, the webhook, logs, resizing, peaks and the namespace's policy. It needs only read
    access, and says what it could not see. It exits with 1 if the namespace's batch pods cannot be helped.

    \b
      kubectl maj check -n team-a
    """
    from memoryaware.cli import session, terminal
    from memoryaware.cli.check import facts, lines

    found = lines.judge(session.run(chosen_target(), facts.gather))
    if output:
        sys.stdout.write(terminal.serialize([each.to_json() for each in found], output))
    else:
        terminal.show(lines.render(found))
    if any(each.result is lines.Result.FAILED for each in found):
        sys.exit(CHECK_FAILED_EXIT)


@click.command()
@click.option("--max", "cap", metavar="SIZE", help="The most memory that one pod is raised to; observe needs none.")
@click.option(
    "--mode",
    type=click.Choice(["observe", "assist", "manage"], case_sensitive=False),
    help="observe explains; assist (the default) also raises retries and later runs; manage also retries Jobs.",
)
@click.option("--factor", type=click.FloatRange(1.1, 10), metavar="N", help="What a limit is multiplied by (2).")
@click.option(
    "--shrink",
    type=click.Choice(["none", "requests", "requests-and-limits"], case_sensitive=False),
    help="What a learned size may lower below what was written (none).",
)
@click.option("--dry-run", is_flag=True, help="Only print the objects. With -n it needs no cluster.")
@output_flag
@cluster_flags
def enable(
    cap: str | None, mode: str | None, factor: float | None, shrink: str | None, dry_run: bool, output: str | None
) -> None:
    """Help every batch pod in a namespace, whatever made it.

    It labels the namespace and applies the MemoryPolicy "default". Repeat it to change the policy: what you leave out
    stays as it is.

    \b
      kubectl maj enable -n team-a --mode observe
      kubectl maj enable -n team-a --mode assist --max 8Gi
    """
    from memoryaware.cli import enable, manifests, session

    if cap is not None:
        manifests.parse_cap(cap)
    if output and not dry_run:
        raise click.UsageError("-o is for --dry-run")
    request, target = enable.Request(cap, mode, factor, shrink), chosen_target()
    if dry_run:
        enable.print_objects(target, request, output)
    else:
        session.run(target, lambda each: enable.enable(each, request, target.timeout or session.Target().timeout))


@click.command()
@click.option("--dry-run", is_flag=True, help="Say what would be removed.")
@cluster_flags
def disable(dry_run: bool) -> None:
    """Remove a namespace's policies and its label, so that new work runs as written.

    Under the cluster's default policy it labels the namespace memoryaware.dev/admission=disabled instead.

    No pod is touched. Jobs that a policy took over are listed, since they need the operator until they end.
    """
    from memoryaware.cli import disable, session

    session.run(chosen_target(), lambda each: disable.disable(each, dry_run))


@click.command()
@click.argument("workload")
@click.option("--dry-run", is_flag=True, help="Only find the workload.")
@cluster_flags
def forget(workload: str, dry_run: bool) -> None:
    """Drop the sizes that were learned for one workload, so that it starts as written again.

    WORKLOAD is a name as the report prints it, or that of a MemoryProfile. Its history stays in the report.
    What its pending retries need is dropped too. Pods that still run teach it again when they end.

    \b
      kubectl maj forget -n team-a cronjob/nightly
    """
    from memoryaware.cli import forget, session

    session.run(chosen_target(), lambda each: forget.forget(each, workload, dry_run))
