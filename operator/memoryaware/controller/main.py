"""memoryaware-operator"""

import asyncio
import gc
import re
import sys
from pathlib import Path
from typing import Any

import click
from pydantic import ValidationError

from memoryaware import __version__
from memoryaware.api.policy import DefaultPolicy
from memoryaware.api.quantity import MI, parse_bytes
from memoryaware.api.settings import Settings
from memoryaware.cluster.client import PAGE_BYTES, Client
from memoryaware.cluster.connection import Connection
from memoryaware.cluster.errors import ApiError, NoClusterError
from memoryaware.cluster.limiter import Limiter
from memoryaware.controller.policies.setup import WebhookConfig
from memoryaware.controller.policies.uninstall import release_cron_jobs, retire_policies
from memoryaware.controller.runtime import logs
from memoryaware.controller.runtime.leader_election import LeadershipLostError
from memoryaware.controller.runtime.manager import Config, Manager
from memoryaware.controller.setup import set_up
from memoryaware.controller.uninstall import (
    UnfinishedJobsError,
    is_installed,
    release_all_pods,
    wait_for_managed_jobs,
    warn_about_stranded_jobs,
)
from memoryaware.views.validation import describe_error


def _size(_: click.Context, __: click.Parameter, text: str | None) -> int | None:
    size = parse_bytes(text)
    if text is not None and (size is None or size < MI):
        raise click.BadParameter("must be a size of at least 1Mi, such as 64Gi")
    return size


def _namespaces(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[str]:
    for name in given:
        if not re.fullmatch(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", name):
            raise click.BadParameter(f"{name!r} is not a namespace's name; repeat the flag for several")
    return sorted(set(given))


def _default_policy(_: click.Context, __: click.Parameter, text: str | None) -> DefaultPolicy | None:
    try:
        return None if text is None else DefaultPolicy.model_validate_json(text)
    except ValidationError as error:
        raise click.BadParameter(describe_error(error, "defaultPolicy")) from error


@click.command(context_settings={"show_default": True, "help_option_names": ["-h", "--help"]})
@click.option(
    "--namespace", multiple=True, callback=_namespaces, help="Watch only this one. Repeatable. [default: all]"
)
@click.option("--qps", default=200.0, type=click.FloatRange(1), help="The most requests a second to the API server.")
@click.option("--max-memory", callback=_size, metavar="SIZE", help="A ceiling over every job's memory.max.")
@click.option(
    "--autoscaler-wait",
    default=60,
    type=click.IntRange(0),
    metavar="SECONDS",
    help="How long a grown pod that fits no node waits for a sign of a larger one.",
)
@click.option(
    "--default-policy",
    callback=_default_policy,
    metavar="JSON",
    help="A MemoryPolicy's spec, with excludeNamespaces, for every namespace that has no policy. Exclude the "
    "operator's own.",
)
@click.option(
    "--max-profiles",
    default=Settings.max_profiles,
    type=click.IntRange(4),
    help="The most profiles that policies keep. One namespace may have a quarter of them.",
)
@click.option("--agent", is_flag=True, help="The node agent runs: wait briefly for its last report on each pod.")
@click.option("--metrics-api/--no-metrics-api", default=True, help="Without --agent, sample pods' use from that API.")
@click.option("--read-logs/--no-read-logs", default=True, help="Read the log of a failure that nothing else explains.")
@click.option("--quote-logs/--no-quote-logs", default=False, help="Quote a log's telling line in statuses and Events.")
@click.option("--health-port", default=8080, type=click.IntRange(0, 65535), help="/healthz, /readyz, /metrics; 0: off.")
@click.option("--webhook-port", default=0, type=click.IntRange(0, 65535), help="For admission, at /mutate; 0: off.")
@click.option(
    "--webhook-certificates",
    default="/etc/memoryaware/webhook",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder with the webhook's tls.crt and tls.key, which are read again when they change.",
)
@click.option("--webhook-secret", metavar="NAME", help="Instead, make a certificate and keep it in this Secret.")
@click.option(
    "--webhook-configuration",
    metavar="NAME",
    help="With --webhook-secret: whose caBundle to keep. Its annotation memoryaware.dev/ca-from-secret must name that "
    "Secret.",
)
@click.option("--leader-elect", is_flag=True, help="Act only while holding a Lease. Needed with several replicas.")
@click.option("--lease-name", default="memory-aware-jobs", help="The Lease's name.")
@click.option("--lease-namespace", help="The Lease's namespace. [default: the operator's own]")
@click.option("--log-level", default="info", type=click.Choice(["debug", "info", "warning", "error"]))
@click.option("--log-format", default="json", type=click.Choice(["json", "text"]))
@click.option(
    "--release-pods",
    is_flag=True,
    help="For uninstalling: take our finalizer off every pod, warn Jobs that name us, mark policies, and exit.",
)
@click.option("--unless-deployed", metavar="NAME", help="With --release-pods: do nothing while this Deployment exists.")
@click.option(
    "--wait-for-jobs",
    type=click.IntRange(0),
    metavar="SECONDS",
    help="Before uninstalling: exit once no unfinished Job names us, or else list them and fail.",
)
@click.version_option(__version__)
def main(**flags: Any) -> None:
    """Run MemoryAwareJobs and MemoryPolicies. Credentials come from KUBECONFIG, or else the pod's service account."""
    logs.configure(flags["log_level"], flags["log_format"])
    settings = Settings(
        max_memory=flags["max_memory"],
        autoscaler_wait=flags["autoscaler_wait"],
        expects_agent=flags["agent"],
        samples_use=flags["metrics_api"] and not flags["agent"],
        reads_logs=flags["read_logs"],
        quote_logs=flags["quote_logs"],
        max_profiles=flags["max_profiles"],
        default_policy=flags["default_policy"],
        # About half a second's worth of requests.
        batch=min(max(20, int(flags["qps"] / 2)), 250),
    )
    config = Config(
        flags["namespace"],
        flags["qps"],
        flags["health_port"],
        flags["leader_elect"],
        flags["lease_name"],
        flags["lease_namespace"],
    )
    own_certificate = flags["webhook_secret"], flags["webhook_configuration"]
    if any(own_certificate) and not all(own_certificate):
        raise click.UsageError("--webhook-secret and --webhook-configuration go together")
    port = flags["webhook_port"]
    webhook = WebhookConfig(port, flags["webhook_certificates"], *own_certificate) if port else None
    # Parsed JSON makes many short-lived containers and no cycles.
    gc.set_threshold(20_000, 20, 20)
    # While a large plan runs in a thread, the event loop waits this long after each system call.
    sys.setswitchinterval(0.0001)
    try:
        with asyncio.Runner(loop_factory=_fastest_loop) as runner:
            runner.run(_run(config, settings, webhook, flags))
    except (NoClusterError, LeadershipLostError, UnfinishedJobsError, ApiError, OSError) as error:
        raise click.ClickException(str(error)) from error


def _fastest_loop() -> asyncio.AbstractEventLoop:
    try:
        import uvloop
    except ImportError:
        return asyncio.new_event_loop()
    return uvloop.new_event_loop()


async def _run(config: Config, settings: Settings, webhook: WebhookConfig | None, flags: dict[str, Any]) -> None:
    connection = await Connection.open()
    try:
        client = Client(connection, Limiter(config.qps), page_bytes=PAGE_BYTES)
        if flags["wait_for_jobs"] is not None:
            await wait_for_managed_jobs(client, config.namespaces, flags["wait_for_jobs"])
        elif flags["release_pods"]:
            if (name := flags["unless_deployed"]) and await is_installed(client, connection.namespace, name):
                click.echo(f"Deployment {name} is still there, so nothing is released.")
                return
            await retire_policies(client, config.namespaces)
            await release_all_pods(client, config.namespaces)
            await release_cron_jobs(client, config.namespaces)
            await warn_about_stranded_jobs(client, config.namespaces)
        else:
            manager = Manager(connection, config)
            set_up(manager, settings, webhook)
            await manager.run()
    finally:
        await connection.close()
