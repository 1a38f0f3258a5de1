"""What the agent takes from a node with 110 of our pods on it."""

import os
import time

from support.manifests import container
from testbed import wait_for
from unit.agent.sites import Site

PODS = 110
SCRIPTS = {
    "idle": "exec sleep 1d",
    # The dearest case: a cgroup full of cache hides a growing heap, so memory.stat must be read again and again.
    "full of page cache": "dd if=/dev/zero of=/tmp/file bs=64k count=320 conv=fsync; exec sleep 1d",
}


def measure(site: Site, seconds: int) -> None:
    print(f"The agent beside {PODS} pods, over {seconds} s")
    for label, script in SCRIPTS.items():
        running = site.run(container(script, "24Mi", "4Mi"), completions=PODS, parallelism=PODS)
        wait_for(lambda: len(site.space.pods(**_running(site))) == PODS, 1800, f"{PODS} running pods")
        before, _ = _look(site)
        started = time.monotonic()
        time.sleep(seconds)
        after, most_resident = _look(site)
        share = (after - before) / (time.monotonic() - started)
        print(f"  {label:<20}{share:6.1%} of a core  {most_resident:4.0f} MiB resident at most")
        running.delete()
        wait_for(lambda running=running: not running.pods(), 1800, "the pods to go")


def _running(site: Site) -> dict[str, str]:
    return {"labelSelector": "job-name", "fieldSelector": f"status.phase=Running,spec.nodeName={site.node}"}


def _look(site: Site) -> tuple[float, float]:
    """The agent's processor seconds, and its greatest resident size in MiB."""
    stat, *status = site.exec(site.agent(), "cat", "/proc/1/stat", "/proc/1/status").splitlines()
    ticks = sum(map(int, stat.rpartition(")")[2].split()[11:13]))
    kib = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
    return ticks / os.sysconf("SC_CLK_TCK"), kib / 1024
