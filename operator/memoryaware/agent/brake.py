"""memory.high, which slows a container just below its limit and so buys time for a resize. cgroup v2 only.

The setting outlives the agent, and a program under it can crawl without ever being killed. So it is set only while
the pod's report says so, which lets the operator see a dead agent, and a later agent know what to lift.

It is lifted when the pod cannot grow or is being stopped, when the resize has not come by the deadline, when the API
server has been out of reach for 40 s, and at shutdown.

cgroup v1 has nothing safe in its place. Turning the OOM killer off there pauses a process, but makes `read()` return
too few bytes, and programs then give wrong results with exit code 0.
"""

import logging

from memoryaware.agent.cgroups import Group
from memoryaware.api.report import LARGEST_PAGE

log = logging.getLogger(__name__)

HIGH_SHARE = 0.9
DEADLINE_SECONDS = 30
_THROTTLED_SHARE = 0.97


class Brake:
    def __init__(self, group: Group, inherited: bool) -> None:
        """`inherited`: the pod's report shows that an earlier agent may have set it."""
        self._group = group
        self._high = group.high() if inherited else 0
        # The kubelet's MemoryQoS sets memory.high too, and that is not ours to move.
        self.usable = inherited or not group.high()

    @property
    def is_set(self) -> bool:
        return bool(self._high)

    def slows(self, held: int) -> bool:
        return self.is_set and held >= _THROTTLED_SHARE * self._high

    def hold_below(self, limit: int) -> None:
        high = int(limit * HIGH_SHARE) // LARGEST_PAGE * LARGEST_PAGE
        # Read back each time: systemd resets it when the runtime updates the container.
        current = self._group.high()
        if current not in (0, self._high):
            # Something else has set it since, so it is no longer ours to move or lift.
            self._high, self.usable = 0, False
        elif current != high:
            self._write(high)

    def release(self) -> None:
        if self.is_set:
            self._write(0)

    def _write(self, high: int) -> None:
        try:
            self._group.set_high(high)
            self._high = high
        except OSError as error:
            if self.usable and not isinstance(error, FileNotFoundError):
                log.warning("cannot write memory.high in %s: %s", self._group.folder, error.strerror)
            self.usable = False
