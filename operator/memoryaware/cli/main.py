"""The entry point of `kubectl maj`."""

import io
import re
import sys

import click

from memoryaware import __version__
from memoryaware.api.text import clean
from memoryaware.cli import completion
from memoryaware.cli.commands import analysis, jobs, policies
from memoryaware.cli.commands.flags import cluster_flags
from memoryaware.cli.errors import ERROR_EXIT, INTERRUPTED_EXIT, CliError

_COMMANDS = [
    *(analysis.explain, analysis.report, analysis.suggest, analysis.replay),
    *(jobs.status, jobs.logs, jobs.retry, jobs.submit, jobs.convert),
    *(policies.check, policies.enable, policies.disable, policies.forget),
]


@click.group(commands=_COMMANDS, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, message="kubectl-maj %(version)s")
@cluster_flags
def cli() -> None:
    """Why a pod failed, and what a MemoryAwareJob did about it."""


@cli.command("completion")
@click.argument("shell", type=click.Choice(["kubectl", "bash", "zsh", "fish"]))
def completion_script(shell: str) -> None:
    """Print a script for shell completion.

    It offers the first 500 jobs and pods. Through kubectl it takes version 1.26 or later.

    \b
    For `kubectl maj <TAB>`, in any shell in which kubectl completes:
      kubectl maj completion kubectl > ~/.local/bin/kubectl_complete-maj
      chmod +x ~/.local/bin/kubectl_complete-maj

    \b
    For `kubectl-maj <TAB>`:
      source <(kubectl-maj completion bash)
    """
    click.echo(completion.script(cli, shell))


def _without_equals(value: str) -> str:
    """kubectl's users also write -o=json, which click would read as the value "=json"."""
    return value[:2] + value[3:] if re.match(r"-[nolcfit]=.", value) else value


def main() -> None:
    arguments = sys.argv[1:]
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    if arguments[:1] == [completion.KUBECTL_REQUEST]:
        click.echo(completion.answer_kubectl(cli, arguments[1:]))
        return
    try:
        arguments = [*map(_without_equals, arguments)] or ["--help"]
        cli.main(arguments, "kubectl maj", completion.VARIABLE, standalone_mode=False)
    except (CliError, click.ClickException) as error:
        message = error.format_message() if isinstance(error, click.ClickException) else str(error)
        click.echo(f"error: {clean(message, 1000)}", err=True)
        sys.exit(ERROR_EXIT)
    except click.Abort:
        sys.exit(INTERRUPTED_EXIT)
