"""An over-requested array, run twice with `shrink: Requests`: `PYTHONPATH=tests:benchmarks python -m second_run`."""

import os
import statistics
import time

import click

from memoryaware.api import names
from support.manifests import container
from testbed import wait_for
from unit.agent.sites import Site, own_site

TASKS = 12
WRITTEN = "1Gi"
USED_MIB = 100
# Beside the agent, this holds three pods as written.
NODE_MIB = 4096


def most_at_once(pods: list[dict]) -> int:
    ends = [pod["status"]["containerStatuses"][0]["state"]["terminated"] for pod in pods]
    return max(sum(other["startedAt"] <= each["startedAt"] < other["finishedAt"] for other in ends) for each in ends)


def run(site: Site, profile: str, seconds: int) -> float:
    """The seconds from creating the job until it is Complete."""
    main = container(f"exec hog {USED_MIB} {seconds}", WRITTEN)
    memory = {"profile": profile, "shrink": "Requests"}
    started = time.monotonic()
    running = site.run(main, cap="2Gi", memory=memory, completions=TASKS, parallelism=TASKS)
    running.succeed(timeout=1200)
    took = time.monotonic() - started
    pods = running.pods()
    requests = {pod["spec"]["containers"][0]["resources"]["requests"]["memory"] for pod in pods}
    sizes = ", ".join(sorted(requests))
    click.echo(f"  {took:6.1f} s  requests: {sizes}  at once: {most_at_once(pods)}  kills: {len(pods) - TASKS}")
    return took


@click.command(context_settings={"show_default": True})
@click.option("--seconds", default=20, help="How long each task runs.")
@click.option("--repeats", default=3)
def main(seconds: int, repeats: int) -> None:
    """Time both runs, with the chart and its agent installed on a cluster of its own."""
    ratios = []
    with own_site(nodes=(1536, NODE_MIB)) as site:
        for repeat in range(repeats):
            profile = f"array-{repeat}"
            path = site.space.path(names.API_VERSION, names.PROFILE_KIND, profile)
            click.echo(f"{TASKS} tasks that ask for {WRITTEN} and use {USED_MIB}Mi for {seconds} s, twice")
            first = run(site, profile, seconds)
            wait_for(lambda path=path: (site.space.find(path) or {}).get("status", {}).get("runs") == TASKS)
            ratios.append(first / run(site, profile, seconds))
            site.space.tidy()
    click.echo(f"The second run ended {statistics.median(ratios):.2f} times sooner (median of {repeats}).")
    click.echo(f"Load average over 1 and 5 minutes: {os.getloadavg()[0]:.1f}, {os.getloadavg()[1]:.1f}")


if __name__ == "__main__":
    main()
