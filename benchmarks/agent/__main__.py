"""The command: `PYTHONPATH=tests:benchmarks python -m agent`."""

import os
import sys

import click

from agent import cost, growth, hang
from unit.agent.sites import own_site

PARTS = ("compare", "fastest", "hang", "cost")


@click.command(context_settings={"show_default": True})
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--v2", is_flag=True, help="Use the emulated cgroup v2 node, which is many times slower.")
@click.option("--brake", is_flag=True, help="Turn the brake on. Implies --v2.")
@click.option("--rate", default=20, help="MiB a second, for `compare`.")
@click.option("--rates", default="30,40,60,80,120,160,240,480,960", help="MiB a second, for `fastest`.")
@click.option("--repeats", default=3)
@click.option("--seconds", default=30, help="How long `cost` measures.")
def main(parts: tuple[str, ...], v2: bool, brake: bool, rate: int, rates: str, repeats: int, seconds: int) -> None:
    """Measure growth in place and the agent's own cost, with the chart installed on a cluster of its own."""
    sys.stdout.reconfigure(line_buffering=True)
    v2 = v2 or brake
    with own_site(v2, brake, nodes=(1536,) if v2 else (1536, 4096)) as site:
        steps = {
            "compare": lambda: growth.compare(site, rate, repeats),
            "fastest": lambda: growth.find_fastest(site, [int(each) for each in rates.split(",")], repeats),
            "hang": lambda: hang.measure(site, repeats),
            "cost": lambda: cost.measure(site, seconds),
        }
        for part in parts or PARTS:
            steps[part]()
            print(f"  load average over 1 and 5 minutes: {os.getloadavg()[0]:.1f}, {os.getloadavg()[1]:.1f}")


if __name__ == "__main__":
    main()
