"""Following the pods that a policy applies to, until each one's outcome is known."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.causes import BLOCKING_CAUSES, Cause
from memoryaware.controller.informers.log_reader import LogReader
from memoryaware.controller.policies.announcer import Announcer
from memoryaware.controller.policies.cache import PolicyCache
from memoryaware.controller.policies.demand import DemandRecorder
from memoryaware.controller.policies.early_logs import EarlyLogs
from memoryaware.controller.policies.examiner import Examiner
from memoryaware.controller.policies.held_pods import HeldPod, PodShelf
from memoryaware.controller.policies.outcome_queue import OutcomeQueue
from memoryaware.controller.policies.resizer import Resize, Resizer
from memoryaware.controller.policies.take_back import RaiseTakeBack
from memoryaware.controller.runtime.workqueue import NEVER, Priority, Queue
from memoryaware.controller.sampler import RunningPod
from memoryaware.diagnosis import SLOW_START_SECONDS, Remedy, Verdict
from memoryaware.diagnosis.decide import PHASE_LAG_SECONDS
from memoryaware.policies.job_identity import template_pod
from memoryaware.policies.messages import Note, explain_outcome
from memoryaware.policies.needs import KEPT_SECONDS
from memoryaware.policies.outcome import ended_at, outcome_key, outcome_of, restart_key
from memoryaware.policies.policies import JobFacts, Subject, subject_of
from memoryaware.policies.record import was_recorded
from memoryaware.policies.triage import evident_need, evident_verdict, has_trouble, is_short
from memoryaware.views.batch_job import is_ours
from memoryaware.views.lifecycle import lifecycle_of
from memoryaware.views.pod import Pod
from memoryaware.views.restarts import restarting

_FIRST_LOOKS_A_SECOND = 100
_LOOKS_A_SECOND = 20
_LONGEST_PAUSE_SECONDS = 300
# Most waits for room end sooner than this, and are not worth an Event.
_SHORT_WAIT_SECONDS = 10
# The agent reports a kill before the kubelet reports the exit, so only a container that runs on has lost a child.
_EXIT_LAG_SECONDS = 5


class PodKey(NamedTuple):
    namespace: str
    uid: str


@dataclass(slots=True)
class _Tracked:
    """A pod that waits, is in trouble, or has ended and is not yet recorded."""

    held: HeldPod
    seen_at: float
    is_gone: bool = False
    waiting: Verdict | None = None
    """What was last said about it."""
    failing_since: float = NEVER
    restarts: frozenset[str] = frozenset()
    """The keys of its failures that are on record."""
    resize: Resize | None = None


@dataclass
class _Namespace:
    tracked: dict[str, _Tracked] = field(default_factory=dict)
    running: dict[str, RunningPod] = field(default_factory=dict)
    seen: set[str] = field(default_factory=set)
    concluded: set[str] = field(default_factory=set)
    counted_until: dict[str, int] = field(default_factory=dict)
    """By profile, as it was before our own writes moved it past pods that the first list has yet to bring."""


class Observer:
    def __init__(
        self,
        cache: PolicyCache,
        queue: Queue[PodKey],
        examiner: Examiner,
        resizer: Resizer,
        profiles: OutcomeQueue,
        announcer: Announcer,
        logs: LogReader,
        take_back: RaiseTakeBack,
        demand: DemandRecorder,
        clock: Callable[[], float],
    ) -> None:
        self._cache, self._queue, self._examiner, self._resizer = cache, queue, examiner, resizer
        self._profiles, self._announcer, self._clock = profiles, announcer, clock
        self._take_back, self._demand = take_back, demand
        self._shelf = PodShelf()
        self._early_logs = EarlyLogs(logs, cache, self._shelf, self._log_was_read, clock)
        self._namespaces: dict[str, _Namespace] = defaultdict(_Namespace)

    def running_pods(self) -> Iterator[RunningPod]:
        return (pod for known in self._namespaces.values() for pod in known.running.values())

    def note_need(self, body: Json) -> None:
        """On every replica."""
        pod = Pod(body)
        subject = self._cache.subject(pod) if has_trouble(pod) else None
        need = evident_need(subject, self._clock()) if subject else None
        if subject and need:
            self._cache.note_need(subject, need)

    def read_log(self, body: Json) -> None:
        """On every replica."""
        pod = Pod(body)
        if has_trouble(pod) and (subject := self._cache.subject(pod)):
            self._early_logs.start(subject)

    def _log_was_read(self, namespace: str, uid: str) -> None:
        known = self._namespaces.get(namespace)
        if known and uid in known.tracked:
            self._queue.add(PodKey(namespace, uid))

    def forget_namespace(self, namespace: str) -> None:
        for uid in self._namespaces.pop(namespace, _Namespace()).seen:
            self._demand.pod_changed(Pod({"metadata": {"namespace": namespace, "uid": uid}}), is_gone=True)

    def forget_empty_namespaces(self) -> None:
        for namespace in [name for name, known in self._namespaces.items() if not (known.seen or known.tracked)]:
            del self._namespaces[namespace]

    def job_changed(self, job: Json, before: JobFacts | None, facts: JobFacts) -> None:
        policies = self._cache.policies(job["metadata"]["namespace"])
        if facts != before and not is_ours(job) and subject_of(template_pod(job), policies, facts, self._clock()):
            self._announcer.job_changed(job, before, facts)

    def pod_changed(self, body: Json, is_news: bool) -> None:
        """`is_news` is false for the first list: an earlier leader may have dealt with those pods."""
        pod = Pod(body)
        known, key = self._namespaces[pod.namespace], PodKey(pod.namespace, pod.uid)
        if pod.phase != "Running":
            known.running.pop(pod.uid, None)
        elif pod.uid not in known.running and self._cache.subject(pod):
            known.running[pod.uid] = RunningPod(pod.namespace, pod.name, pod.uid, pod.created_at or 0)
        self._demand.pod_changed(pod)
        if pod.uid in known.concluded:
            return
        if pod.uid not in known.seen:
            known.seen.add(pod.uid)
            if not is_news and self._was_recorded(known, pod):
                known.concluded.add(pod.uid)
                return
            if is_news and names.RAISED_ANNOTATION in pod.annotations and (subject := self._cache.subject(pod)):
                self._announcer.admitted(subject)
        tracked, in_trouble = known.tracked.get(pod.uid), has_trouble(pod)
        is_pressing = in_trouble or is_short(pod) or bool(tracked and tracked.resize)
        is_quiet = pod.phase == "Running" and pod.node not in self._cache.related.unreachable_nodes
        if is_quiet and not is_pressing:
            known.tracked.pop(pod.uid, None)
            return
        self._track(known, pod)
        if in_trouble:
            self.note_need(body)
            self.read_log(body)
        if is_pressing or pod.ended:
            self._queue.add(key, Priority.URGENT if is_pressing and is_news else Priority.NORMAL)
        else:
            self._queue.add_after(key, max(SLOW_START_SECONDS, len(known.tracked) / _FIRST_LOOKS_A_SECOND))

    def pod_deleted(self, body: Json) -> None:
        """After a gap in the watch, `body` has only metadata."""
        pod = Pod(body)
        known = self._namespaces[pod.namespace]
        self._demand.pod_changed(pod, is_gone=True)
        known.seen.discard(pod.uid)
        known.running.pop(pod.uid, None)
        if pod.uid in known.concluded:
            known.concluded.discard(pod.uid)
            return
        tracked = known.tracked.get(pod.uid)
        if not (tracked and tracked.held.has_ended and tracked.held.is_whole):
            if not (pod.ended or pod.terminating):
                # How it ended is not known, or it only left our selector.
                known.tracked.pop(pod.uid, None)
                return
            self.note_need(body)
            tracked = self._track(known, pod, is_gone=True)
        tracked.is_gone = True
        if tracked.held.is_whole:
            self._queue.add(PodKey(pod.namespace, pod.uid))
        elif pod.node and (subject := self._cache.subject(pod)):
            # It can be neither kept nor read again, so it is judged by what it shows itself.
            self._conclude(known, subject, tracked, evident_verdict(subject, self._clock()))
        else:
            del known.tracked[pod.uid]

    def _track(self, known: _Namespace, pod: Pod, is_gone: bool = False) -> _Tracked:
        held, now = self._shelf.hold(pod, is_gone), self._clock()
        tracked = known.tracked.setdefault(pod.uid, _Tracked(held, now))
        tracked.held, tracked.seen_at = held, now
        return tracked

    def _was_recorded(self, known: _Namespace, pod: Pod) -> bool:
        subject = self._cache.subject(pod) if pod.ended or has_trouble(pod) else None
        if subject is None:
            return False
        profile = self._cache.profile(pod.namespace, subject.identity.profile)
        until = known.counted_until.setdefault(
            subject.identity.profile, profile.policy.counted_until if profile.policy else 0
        )
        is_done = pod.ended or any(each.failed and each.terminated for each in pod.mains)
        is_old = is_done and ended_at(pod) <= max(until, self._clock() - KEPT_SECONDS)
        return is_old or was_recorded(profile, outcome_key(pod))

    async def reconcile(self, key: PodKey) -> float:
        known = self._namespaces.get(key.namespace)
        tracked = known.tracked.get(key.uid) if known else None
        if known is None or tracked is None:
            return NEVER
        held, is_gone = tracked.held, tracked.is_gone
        pod = held.read() or await self._examiner.read_pod(key.namespace, held.name)
        if pod is None or pod.uid != key.uid or known.tracked.get(key.uid) is not tracked:
            return NEVER  # the watch brings its deletion, or has done
        subject = self._cache.subject(pod)
        is_over = pod.ended or is_gone
        if subject is None or (is_over and not pod.node and not _is_blocked(tracked.waiting)):
            # No policy wants it, or it was withdrawn before it had a node.
            del known.tracked[key.uid]
            return NEVER
        if pod.phase == "Running" and not is_over:
            tracked.resize = await self._resizer.reconcile(subject, tracked.resize)
        verdict = await self._examiner.examine(subject, tracked.seen_at, is_gone)
        if tracked.held is not held or known.tracked.get(key.uid) is not tracked:
            return 0  # it changed meanwhile
        if not isinstance(verdict, Verdict):
            return verdict - self._clock()
        if is_over:
            self._conclude(known, subject, tracked, verdict)
            return NEVER
        pause = self._follow(known, subject, tracked, verdict)
        if pod.restart_policy == "OnFailure" and not tracked.resize:
            tracked.resize = await self._resizer.after_restart(subject, verdict)
        return min(pause, await self._take_back.reconcile(subject, verdict, tracked.seen_at))

    def _follow(self, known: _Namespace, subject: Subject, tracked: _Tracked, verdict: Verdict) -> float:
        """For a pod that has not ended. Returns when to look again."""
        pod, now = subject.pod, self._clock()
        age = now - (pod.created_at or now)
        # Events reach no watch of ours, so a pod is looked at again: less often as it ages, and when there are many.
        pause = min(max(SLOW_START_SECONDS, age / 2, len(known.tracked) / _LOOKS_A_SECOND), _LONGEST_PAUSE_SECONDS)
        if verdict.cause is Cause.THRASHING and verdict.remedy is Remedy.NONE and tracked.waiting != verdict:
            tracked.waiting = verdict
            self._announcer.say(subject, Note(verdict.cause, verdict.message))
        if (verdict.remedy is Remedy.NONE and verdict.cause is not Cause.COMPLETED) or pod.terminating:
            return NEVER if pod.phase == "Running" and not has_trouble(pod) else pause
        has_exited = any(each.exit for each in pod.containers if each.name == verdict.container)
        if verdict.remedy is not Remedy.WAIT and _goes_on_in_place(pod, verdict, has_exited):
            self._record_restart(subject, tracked, verdict)
            return NEVER
        if verdict.remedy is not Remedy.WAIT and (has_exited or not verdict.container):
            # Its phase normally follows in seconds, but a helper container can keep the pod running.
            tracked.failing_since = min(tracked.failing_since, now)
            if now < tracked.failing_since + PHASE_LAG_SECONDS:
                return tracked.failing_since + PHASE_LAG_SECONDS - now
            self._conclude(known, subject, tracked, verdict)
            return NEVER
        if verdict.remedy is Remedy.WAIT and not _is_blocked(verdict) and age < _SHORT_WAIT_SECONDS:
            return _SHORT_WAIT_SECONDS - age
        if verdict.more_memory_helps and now < tracked.seen_at + _EXIT_LAG_SECONDS:
            return tracked.seen_at + _EXIT_LAG_SECONDS - now
        if tracked.waiting is None or tracked.waiting.cause is not verdict.cause:
            tracked.waiting = verdict
            is_warning = _is_blocked(verdict) or verdict.remedy is not Remedy.WAIT
            self._announcer.say(subject, Note(verdict.cause, verdict.message, is_warning))
        return pause

    def _record_restart(self, subject: Subject, tracked: _Tracked, verdict: Verdict) -> None:
        pod = subject.pod
        profile = self._cache.profile(pod.namespace, subject.identity.profile)
        key = restart_key(pod, verdict)
        if key not in tracked.restarts and not was_recorded(profile, key):
            self._record(subject, verdict, restarted=True)
        tracked.restarts |= {key}

    def _conclude(self, known: _Namespace, subject: Subject, tracked: _Tracked, verdict: Verdict) -> None:
        pod = subject.pod
        del known.tracked[pod.uid]
        if not tracked.is_gone:
            known.concluded.add(pod.uid)
        if tracked.waiting and _is_blocked(tracked.waiting) and verdict.cause is Cause.DISRUPTED:
            verdict = tracked.waiting  # someone gave up on it
        if _was_withdrawn(pod, verdict):
            return
        # A Job ends a pod that keeps restarting by deleting it, and those failures are on record.
        if not (tracked.restarts and pod.terminating and verdict.cause is not Cause.COMPLETED):
            self._record(subject, verdict)

    def _record(self, subject: Subject, verdict: Verdict, restarted: bool = False) -> None:
        namespace, now = subject.pod.namespace, self._clock()
        outcome = outcome_of(subject, verdict, now, restarted, self._cache.related.samples.get(subject.pod.uid))
        if outcome.need and outcome.ended.failed:
            self._cache.note_need(subject, outcome.need)
        self._profiles.add(namespace, outcome)
        if note := explain_outcome(subject, verdict, outcome, self._cache.bounds(namespace), now):
            self._announcer.concluded(subject, note, outcome)


def _is_blocked(verdict: Verdict | None) -> bool:
    return verdict is not None and verdict.cause in BLOCKING_CAUSES


def _goes_on_in_place(pod: Pod, verdict: Verdict, has_exited: bool) -> bool:
    """The container that failed was restarted, or is about to be. One that returned 0 is not, even after a kill."""
    if pod.restart_policy == "OnFailure":
        return any(each.earlier or (has_exited and each.failed) for each in pod.containers)
    again = (*restarting(pod), *(each for each in pod.mains if each.running and each.earlier))
    return any(each.name == verdict.container for each in again)


def _was_withdrawn(pod: Pod, verdict: Verdict) -> bool:
    """Its engine deleted it before it started, as Spark does with an executor that it no longer needs."""
    lifecycle = lifecycle_of(pod)
    has_run = any(each.running or (each.exit and not each.exit.is_made_up) for each in pod.mains)
    return (
        bool(lifecycle and lifecycle.is_deleted) and verdict.cause is Cause.DISRUPTED and not has_run and not pod.reason
    )
