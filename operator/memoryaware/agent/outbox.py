"""When a pod's report is worth a write: news at once, a higher peak rarely, and nothing else."""

from memoryaware.agent.pod import TrackedPod
from memoryaware.api.report import BRAKE_RENEWAL_SECONDS, ContainerReport, Report

# A pod that is lost with its node gets no final report, so its peak is saved now and then.
PEAK_SECONDS = 60
_PEAK_RISE = 1.25
# Without its victim, a kill by the node would be taken for one at the container's limit.
_VICTIM_SECONDS = 0.3
_LEAST_GAP_SECONDS = 0.2
_REPEAT_KILL_SECONDS = 10
_LONGEST_BACKOFF_SECONDS = 10
_NOTHING = ContainerReport()


class Outbox:
    def __init__(self, pod: TrackedPod, now: float) -> None:
        self.pod = pod
        self._final: Report | None = None
        self._state: object = None
        self._sending = False
        self._failures = 0
        self._not_before = self._written_at = now
        self._review_at = now

    def seal(self) -> None:
        self._final = self.pod.report(final=True)
        if not self._failures:
            self._not_before = 0

    def take(self, now: float) -> Report | None:
        """The report to write now, if any. No other is given out until `sent` or `failed` is called."""
        if self._sending or now < self._not_before or self.pod.published.final:
            return None
        report = self._final or self._news(now)
        self._sending = report is not None
        return report

    def last_word(self) -> Report | None:
        """What to write as the agent ends. A write that is under way may or may not arrive."""
        report = self._final or self.pod.report()
        return report if self._sending or report != self.pod.published else None

    def sent(self, report: Report, now: float) -> None:
        self.pod.published = report
        self._sending, self._failures = False, 0
        self._written_at, self._not_before = now, now + (0 if self._final else _LEAST_GAP_SECONDS)

    def failed(self, now: float) -> None:
        self._sending, self._state = False, None
        self._not_before = now + min(_LEAST_GAP_SECONDS * 2**self._failures, _LONGEST_BACKOFF_SECONDS)
        self._failures = min(self._failures + 1, 10)

    def _news(self, now: float) -> Report | None:
        state = self.pod.state()
        if state == self._state and now < self._review_at:
            return None
        if any(not run.victim and now < run.first_counted_at + _VICTIM_SECONDS for run in self.pod.runs.values()):
            return None
        self._state, self._review_at = state, now + BRAKE_RENEWAL_SECONDS / 4
        report, old = self.pod.report(), self.pod.published.containers
        age = now - self._written_at
        is_news = any(
            _is_news(old.get(name, _NOTHING), report.containers.get(name, _NOTHING), age)
            for name in self.pod.facts.containers
        )
        return report if is_news else None


def _is_news(old: ContainerReport, new: ContainerReport, age: float) -> bool:
    if _headline(old) != _headline(new):
        return True
    if new.braked_at and old.braked_at and abs(new.braked_at - old.braked_at) >= BRAKE_RENEWAL_SECONDS:
        return True
    if new.kills > old.kills and age >= _REPEAT_KILL_SECONDS:
        return True
    return age >= PEAK_SECONDS and (new.peak or 0) > _PEAK_RISE * (old.peak or 0)


def _headline(report: ContainerReport) -> object:
    scope = report.victim and report.victim.scope
    limits = report.near_limit, report.limit_at_kill, report.thrashing_at
    return bool(report.kills), scope, limits, bool(report.braked_at), report.throttled
