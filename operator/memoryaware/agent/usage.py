"""What a run of samples says about one container: its peak, and whether it is about to reach its limit."""

from collections import deque

from memoryaware.agent.cgroups import Sample
from memoryaware.api.report import NEAR_SHARE

# The kubelet takes up to two seconds to apply a resize. One more allows for a busy machine.
LEAD_SECONDS = 3
# Growth counts as a trend only if it lasts through two such spans, and has come this far. Start-up does neither.
TREND_SECONDS = 0.25
TREND_SHARE = 0.25
_NOTICE_SECONDS = 0.5


class Usage:
    def __init__(self) -> None:
        self.held = 0
        self.limit = 0
        self.peak = 0
        self.mapped = 0
        self._earlier_limit = 0
        self._limit_changed_at = 0.0
        self._most_cache = 0
        self._recent: deque[tuple[float, int]] = deque(maxlen=12)

    def add(self, sample: Sample, now: float) -> None:
        if sample.limit != self.limit:
            self._earlier_limit, self._limit_changed_at = self.limit, now
        self.held, self.limit = sample.held, sample.limit
        self._recent.append((now, sample.held))
        self.raise_peak(sample)

    def raise_peak(self, sample: Sample) -> None:
        """The kernel's high-water mark shows a spike between two samples, once the cache is taken off it."""
        self._most_cache = max(self._most_cache, sample.usage - sample.held)
        self.mapped = max(self.mapped, sample.mapped)
        self.peak = max(self.peak, sample.held, sample.high_water - self._most_cache)

    def limit_before(self, now: float) -> int:
        """The limit under which a kill that is noticed now happened. In doubt the lower, so that no size is skipped."""
        return (now - self._limit_changed_at < _NOTICE_SECONDS and self._earlier_limit) or self.limit

    @property
    def is_near_limit(self) -> bool:
        if not self.limit or self.held < TREND_SHARE * self.limit:
            return False
        return self.held >= NEAR_SHARE * self.limit or self.held + self._rate() * LEAD_SECONDS >= self.limit

    def _rate(self) -> float:
        """Bytes a second: the slower of the last two spans, so that one step up is no trend."""
        slopes = []
        end, held_at_end = self._recent[-1]
        for time, held in reversed(self._recent):
            if end - time >= TREND_SECONDS:
                slopes.append((held_at_end - held) / (end - time))
                end, held_at_end = time, held
        return min(slopes[:2]) if len(slopes) >= 2 else 0
