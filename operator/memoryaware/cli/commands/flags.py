"""Flags that several commands share."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from memoryaware.cli import completion

if TYPE_CHECKING:
    from memoryaware.cli.session import Target

F = TypeVar("F", bound=Callable[..., Any])

FILE = click.Path(allow_dash=True, readable=False)


def _remember(context: click.Context, option: click.Parameter, value: object) -> None:
    if value is not None:
        context.meta.setdefault("target", {})[option.name] = value


def _remember_timeout(context: click.Context, option: click.Parameter, value: str | None) -> None:
    if value is None:
        return
    match = re.fullmatch(r"([0-9]{1,6})([smh]?)", value)
    if match is None:
        raise click.BadParameter("must be a time such as 30s or 2m")
    _remember(context, option, int(match[1]) * {"m": 60, "h": 3600}.get(match[2], 1))


def cluster_flags(command: F) -> F:
    """kubectl takes these before or after the command."""
    kept: dict[str, Any] = {"expose_value": False, "callback": _remember}
    for option in (
        click.option(
            "--request-timeout",
            "timeout",
            metavar="TIME",
            expose_value=False,
            callback=_remember_timeout,
            help="How long to wait for one answer (15s).",
        ),
        click.option("--kubeconfig", type=FILE, metavar="FILE", help="The kubeconfig to use.", **kept),
        click.option("--context", metavar="NAME", help="The kubeconfig's context to use.", **kept),
        click.option("-n", "--namespace", metavar="NAME", help="The namespace, if not the context's.", **kept),
    ):
        command = option(command)
    return command


def chosen_target() -> "Target":
    from memoryaware.cli.session import Target

    return Target(**click.get_current_context().meta.get("target", {}))


def _check_encoding(context: click.Context, option: click.Parameter, value: str) -> str:
    try:
        "a".encode(value)
    except (LookupError, ValueError):
        raise click.BadParameter("must be an encoding such as windows-1252, shift_jis or utf-16-le") from None
    return value


def encoding_flag(of_what: str) -> Callable[[F], F]:
    text = f"Of {of_what}, if not UTF-8; as in windows-1252."
    return click.option("--encoding", default="utf-8", metavar="NAME", callback=_check_encoding, help=text)


output_flag = click.option("-o", "--output", type=click.Choice(["json", "yaml"]), help="Print it for a program.")
job_argument = click.argument("job", shell_complete=completion.job_names)


def selection_flags(command: F) -> F:
    """Each may be given more than once."""
    for flags, metavar, text in (
        (("--cause", "causes"), "CAUSE", "Only those without success whose cause or reason is this, as in OOMKilled."),
        (("-i", "--index", "indexes"), "LIST", "These tasks, as in 3,7,10-12."),
        (("-t", "--task", "tasks"), "NAME", "These named tasks, as in liver-01,lung-02 or 'liver-*'."),
    ):
        command = click.option(*flags, multiple=True, metavar=metavar, help=text)(command)
    return command
