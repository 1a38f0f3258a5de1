"""One run of one container: all that its cgroup and the kernel's log have shown."""

from contextlib import suppress
from pathlib import Path

from memoryaware.agent.brake import DEADLINE_SECONDS, Brake
from memoryaware.agent.cgroups import Group
from memoryaware.agent.oom_log import Kill
from memoryaware.agent.thrashing import Thrashing
from memoryaware.agent.usage import TREND_SHARE, Usage
from memoryaware.api.report import Victim

_IDLE_SAMPLE_SECONDS = 1
_FULL_SHARE = 0.75
_NOTABLE_SHARE = 1 / 128


class Run:
    def __init__(self) -> None:
        self.usage = Usage()
        self.thrashing = Thrashing()
        self.group: Group | None = None
        self.brake: Brake | None = None
        self.victim: Victim | None = None
        self.limit_at_kill = 0
        self.sampled_at = 0.0
        self.first_counted_at = 0.0
        """When the cgroup first counted a kill."""
        self.near_limit = 0
        self._near_since = 0.0
        self._last_usage = 0
        self._counted = 0
        self._logged: set[int] = set()

    @property
    def kills(self) -> int:
        # Either can miss one: the log drops lines, and a cgroup goes with its container.
        return max(self._counted, len(self._logged))

    def attach(self, folder: Path, v2: bool) -> None:
        self.group = Group(folder, v2)

    def detach(self) -> None:
        if self.brake:
            self.brake.release()
        if self.group:
            self.group.close()
        self.group = self.brake = None
        self.near_limit = 0

    def is_due(self, now: float) -> bool:
        """Total usage is cheap to read and memory.stat is not, so the first decides when to read the second."""
        if self.group is None:
            return False
        if now - self.sampled_at >= _IDLE_SAMPLE_SECONDS:
            return True
        try:
            usage = self.group.usage()
        except OSError:
            return True
        # In a full cgroup a heap grows at the cache's expense, and the total stands still.
        is_full = usage >= _FULL_SHARE * self.usage.limit > 0
        scale = self.usage.limit * TREND_SHARE or self._last_usage
        return is_full or abs(usage - self._last_usage) > _NOTABLE_SHARE * scale

    def sample(self, now: float) -> None:
        if self.group is None:
            return
        try:
            sample = self.group.sample()
        except OSError:
            self.detach()
            return
        self.sampled_at, self._last_usage = now, sample.usage
        self.usage.add(sample, now)
        self.thrashing.add(sample, now)

    def count_kills(self, now: float) -> None:
        with suppress(OSError):
            if self.group:
                self.note_count(self.group.kills(), now)

    def note_count(self, counted: int, now: float) -> None:
        if counted > self._counted:
            if counted > self.kills:
                self.limit_at_kill = self.usage.limit_before(now)
            self._counted = counted
            self.first_counted_at = self.first_counted_at or now

    def note_kill(self, kill: Kill, now: float) -> None:
        self._logged.add(kill.pid)
        self.limit_at_kill = self.usage.limit_before(now)
        self.victim = kill.victim
        self.usage.peak = max(self.usage.peak, kill.private_bytes)

    def judge_nearness(self, growable: bool, now: float) -> None:
        """`near_limit` stays until the limit changes, so that usage hovering at the threshold causes no writes."""
        if not growable or self.near_limit != self.usage.limit:
            self.near_limit = 0
        if growable and self.group and not self.near_limit and self.usage.is_near_limit:
            self.near_limit, self._near_since = self.usage.limit, now

    def resize_is_overdue(self, now: float) -> bool:
        return bool(self.near_limit) and now - self._near_since > DEADLINE_SECONDS
