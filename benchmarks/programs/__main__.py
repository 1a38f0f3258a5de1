"""The command: `PYTHONPATH=tests:benchmarks python -m programs`."""

import os
import sys
import time
import uuid
from contextlib import nullcontext
from typing import NamedTuple

import click

import testbed
from memoryaware.api.quantity import GI, describe_bytes
from memoryaware.views.pod import Pod
from support.programs import PROGRAMS, load_images
from support.release import installed
from support.spaces import Space, final_condition

WAYS = ("written", "policy", "agent")


class Result(NamedTuple):
    finished: bool
    attempts: int
    """Pods, and restarts within them."""
    limit: int
    gib_hours: float
    """Of requests, while a pod had a node."""


@click.command(context_settings={"show_default": True})
@click.argument("ways", nargs=-1, type=click.Choice(WAYS))
@click.option("--seconds", default=150, help="After this long, a program that has not finished counts as failed.")
@click.option("--only", multiple=True, type=click.Choice([each["metadata"]["name"] for each in PROGRAMS]))
@click.option("--events", is_flag=True, help="Print what the operator said.")
def main(ways: tuple[str, ...], seconds: int, only: tuple[str, ...], events: bool) -> None:
    """Run all the programs at once, each way on a cluster of its own, with the chart's default values."""
    sys.stdout.reconfigure(line_buffering=True)
    chosen = [each for each in PROGRAMS if not only or each["metadata"]["name"] in only]
    for way in ways or WAYS:
        with testbed.start(f"programs-{uuid.uuid4().hex[:6]}", nodes=[12288]) as cluster:
            load_images(cluster)
            values = {"crds": {"enabled": True}, "agent": {"enabled": way == "agent"}}
            with nullcontext() if way == "written" else installed(cluster, "memory-aware-jobs", values):
                space = Space(cluster, "programs")
                if way != "written":
                    space.kubectl("maj", "enable", "--max=4Gi", "--request-timeout=60s")
                _print(way, _run(space, chosen, seconds))
                if events:
                    _print_events(space)


def _run(space: Space, programs: list[dict], seconds: int) -> dict[str, Result]:
    jobs = [space.run(each, unique=False) for each in programs]
    results = {each.name: Result(False, 0, 0, 0) for each in jobs}
    runs: dict[str, dict[str, int]] = {each.name: {} for each in jobs}
    began = sampled_at = time.monotonic()
    while sampled_at < began + seconds:
        time.sleep(1)
        listed = space.api.get(space.path("batch/v1", "Job"))["items"]
        endings = {each["metadata"]["name"]: final_condition(each["status"]) for each in listed}
        pods, now = sorted(map(Pod, space.pods()), key=lambda pod: pod.created_at), time.monotonic()
        for pod in pods:
            name = pod.labels["job-name"]
            runs[name][pod.uid] = 1 + pod.containers[0].restarts
            held = pod.size.total_request / GI * (now - sampled_at) / 3600 if pod.node and not pod.ended else 0
            finished = (endings[name] or {}).get("type") == "Complete"
            results[name] = Result(
                finished, sum(runs[name].values()), pod.size.total_limit, results[name].gib_hours + held
            )
        sampled_at = now
        if all(endings.values()):
            break
    return results


def _print(way: str, results: dict[str, Result]) -> None:
    print(f"\n{way:26}{'finished':>9}{'attempts':>10}{'last limit':>12}{'GiB-hours':>11}")
    for name, each in results.items():
        finished = "yes" if each.finished else "no"
        print(f"  {name:24}{finished:>9}{each.attempts:10}{describe_bytes(each.limit):>12}{each.gib_hours:11.4f}")
    done, attempts, _, gib_hours = map(sum, zip(*results.values(), strict=True))
    print(f"  {'all':24}{f'{done} of {len(results)}':>9}{attempts:10}{'':12}{gib_hours:11.4f}")
    print(f"  load average over 5 minutes: {os.getloadavg()[1]:.1f}")


def _print_events(space: Space) -> None:
    for each in space.api.get(space.path("v1", "Event"), fieldSelector="source=memoryaware")["items"]:
        if each["involvedObject"]["kind"] == "Job":
            print(f"  {each['reason']}: {each['message']}")


if __name__ == "__main__":
    main()
