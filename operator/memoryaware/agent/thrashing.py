"""Whether a container spends its time reading back the pages that its limit pushed out."""

from memoryaware.agent.cgroups import Sample

# It begins, and ends, once so many seconds in a row agree.
LASTING_SECONDS = 10
_FULL_SHARE = 0.9
# Each second. A program that streams a file twice reads pages back too, but waits in no page fault.
_LEAST_PAGES_READ_BACK = 256
_LEAST_MAJOR_FAULTS = 10


class Thrashing:
    def __init__(self) -> None:
        self.limit = 0
        """The limit under which it thrashes, or 0."""
        self._last: tuple[float, Sample] | None = None
        self._agreed_at = 0.0
        """When a second last agreed with `limit`."""

    def add(self, sample: Sample, now: float) -> None:
        if self._last is None or sample.limit != self._last[1].limit:
            self.limit, self._last, self._agreed_at = 0, (now, sample), now
        seconds, before = now - self._last[0], self._last[1]
        if seconds < 1:
            return
        self._last = now, sample
        thrashes = (
            sample.usage >= _FULL_SHARE * sample.limit > 0
            and sample.refaults - before.refaults >= _LEAST_PAGES_READ_BACK * seconds
            and sample.major_faults - before.major_faults >= _LEAST_MAJOR_FAULTS * seconds
        )
        if thrashes == bool(self.limit) or now - self._agreed_at >= LASTING_SECONDS:
            self.limit, self._agreed_at = sample.limit * thrashes, now
