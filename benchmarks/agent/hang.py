"""How soon a child's kill is acted on when its parent hangs."""

import statistics
import time

from memoryaware.api import names
from testbed import wait_for
from unit.agent.sites import Site

_ACTED_ON = {names.STOPPED_ANNOTATION, names.CAUSE_ANNOTATION}


def measure(site: Site, repeats: int) -> None:
    stopped, recorded = zip(*(_once(site) for _ in range(repeats)), strict=True)
    print(f"From a child's kill, with its parent hanging, median of {repeats}")
    print(f"  the pod is told to stop  {statistics.median(stopped):5.1f} s")
    print(f"  the attempt is recorded  {statistics.median(recorded):5.1f} s")


def _once(site: Site) -> tuple[float, float]:
    running = site.run("until [ -e /tmp/go ]; do sleep 0.02; done; hog 100; sleep 1d", cap="32Mi")
    (pod,) = running.running_pods()
    started = time.monotonic()  # a little before the kill, so both figures are upper bounds
    site.exec(pod, "touch", "/tmp/go", check=False)
    wait_for(lambda: running.pods()[0]["metadata"]["annotations"].keys() & _ACTED_ON, what="the pod to be stopped")
    stopped = time.monotonic() - started
    running.fail()
    recorded = time.monotonic() - started
    site.space.tidy()
    return stopped, recorded
