"""A job that grows steadily to eight times its starting size: sized right, grown in place, and killed and retried."""

import statistics
import time
from typing import NamedTuple

from support.spaces import final_condition
from unit.agent.sites import Site, workload

START_MIB = 128
FINAL_MIB = 8 * START_MIB
NEED_MIB = 960  # the rest is room for Python itself
WAYS = {
    "sized right": (FINAL_MIB, False),
    "grown in place": (START_MIB, True),
    "killed and retried": (START_MIB, False),
}


class Outcome(NamedTuple):
    seconds: float
    """From creating the job until it is Complete."""
    pods: int


def run(site: Site, way: str, mib_per_second: int) -> Outcome:
    limit, in_place = WAYS[way]
    program = workload("grow", NEED_MIB, mib_per_second, limit=f"{limit}Mi")
    started = time.monotonic()
    running = site.run(program, cap=f"{FINAL_MIB}Mi", memory={"growInPlace": in_place})
    status = running.finish(timeout=1200)
    outcome = Outcome(time.monotonic() - started, len(status["attempts"]))
    assert final_condition(status)["type"] == "Complete", status["summary"]
    site.space.tidy()
    return outcome


def compare(site: Site, mib_per_second: int, repeats: int) -> None:
    print(f"{START_MIB}Mi to {FINAL_MIB}Mi at {mib_per_second} MiB/s, median of {repeats}")
    outcomes: dict[str, list[Outcome]] = {way: [] for way in WAYS}
    for _ in range(repeats):
        for way, found in outcomes.items():
            found.append(run(site, way, mib_per_second))
    medians = {way: statistics.median(each.seconds for each in found) for way, found in outcomes.items()}
    for way, found in outcomes.items():
        pods = ", ".join(str(each.pods) for each in found)
        print(f"  {way:<20}{medians[way]:6.1f} s  {medians[way] / medians['sized right']:5.2f} times  pods: {pods}")


def find_fastest(site: Site, rates: list[int], repeats: int) -> None:
    print(f"Runs from {START_MIB}Mi to {FINAL_MIB}Mi that needed one pod")
    for rate in rates:
        outcomes = [run(site, "grown in place", rate) for _ in range(repeats)]
        survived = [each.seconds for each in outcomes if each.pods == 1]
        took = f", in {statistics.median(survived):.1f} s" if survived else ""
        print(f"  {rate:5} MiB/s  {len(survived)} of {repeats}{took}")
        if not survived:
            return
