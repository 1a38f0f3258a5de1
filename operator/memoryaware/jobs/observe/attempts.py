"""What has become of each task's current attempt."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from heapq import nsmallest
from typing import NamedTuple

from memoryaware.api.causes import BLOCKING_CAUSES, Cause
from memoryaware.api.ledger import Task
from memoryaware.api.size import Size
from memoryaware.diagnosis import SLOW_START_SECONDS, Remedy, Verdict, mesh
from memoryaware.diagnosis.evidence import Incomplete
from memoryaware.diagnosis.wants import Wants
from memoryaware.jobs.context import Context
from memoryaware.jobs.decisions import NEVER, Wait
from memoryaware.jobs.observe.classify import Pods, is_lost, lost_at
from memoryaware.jobs.observe.ended import Ended
from memoryaware.jobs.observe.verdicts import judge, judge_lost, judge_unscheduled, still_holds, to_cache
from memoryaware.jobs.progress import LedgerView
from memoryaware.jobs.snapshot import CachedVerdict
from memoryaware.jobs.stops import Stop, stop_of
from memoryaware.memory.size_at_death import size_at_death
from memoryaware.views.job_pod import PodView, pod_name
from memoryaware.views.pod import Pod

MAX_OUTCOMES_A_PLAN = 500
# Of unscheduled pods that are alike, this many are judged for all. An autoscaler may drop the Events of some.
_SAMPLE = 3
# Work that knows of its mesh tells the proxy to exit as it ends.
_PROXY_EXITS_WITHIN_SECONDS = 5


class Judged(NamedTuple):
    view: PodView
    verdict: Verdict


class Stopping(NamedTuple):
    view: PodView
    stop: Stop


@dataclass(frozen=True)
class Observed:
    """Each current attempt is in one bucket at most, `finishing` aside. It is in none until its evidence has come."""

    ended: Sequence[Ended] = ()
    """In the order in which they ended."""
    running: Sequence[PodView] = ()
    """Running, with nothing to look into."""
    running_with_news: Sequence[Judged] = ()
    """Running, but with a report from the node agent, a restarted sidecar, or a container that has finished."""
    finishing: frozenset[int] = frozenset()
    """Tasks whose work has returned 0 beside a mesh proxy, and whose outcome is about to be recorded."""
    starting: Sequence[PodView] = ()
    pending: Sequence[Judged] = ()
    """Waiting, blocked, or slow to start."""
    failing: Sequence[Judged] = ()
    """Failed, although the pod's phase does not say so."""
    stopping: Sequence[Stopping] = ()
    """Marked as stopped by an earlier plan."""
    last_known: Sequence[Wait] = ()
    """What pods waited for when they were last judged. The status goes on saying it until they are judged again."""
    cached_verdicts: Mapping[object, CachedVerdict] = field(default_factory=dict)
    wants: Wants = field(default_factory=Wants)
    wake_at: float = NEVER


def observe(context: Context, ledger: LedgerView, pods: Pods) -> Observed:
    now, unreachable = context.now, context.snapshot.unreachable_nodes
    over, running, starting, others = [], [], [], []
    unscheduled: dict[tuple[Size, str], list[PodView]] = defaultdict(list)
    for view in pods.current.values():
        if view.ended:
            # Once it is recorded, a new leader can find its finalizer only by its labels. So they are put back first.
            if view.labelled or not view.has_finalizer:
                over.append(view)
        elif view.quiet and view.node not in unreachable:
            running.append(view)
        elif view.starting and now < view.created + SLOW_START_SECONDS and view.node not in unreachable:
            starting.append(view)
        elif view.waiting_kind:
            unscheduled[view.size, view.waiting_kind].append(view)
        else:
            others.append(view)

    wake_times = [view.created + SLOW_START_SECONDS for view in starting]
    wake_times += (
        due for view in (*others, *pods.duplicates, *pods.proxy_only) if (due := lost_at(context, view)) > now
    )
    if len(over) > MAX_OUTCOMES_A_PLAN:
        # Failures first: their retries should not queue behind a flood of successes.
        over.sort(key=lambda view: not view.failed)
        wake_times.append(now)

    endings = [_missing(context, index, ledger[index]) for index in sorted(pods.missing)[:MAX_OUTCOMES_A_PLAN]]
    endings += (_lost(context, v.index, v.attempt, v.read(), v.size) for v in others if is_lost(context, v))
    endings += (_ended(context, view) for view in over[:MAX_OUTCOMES_A_PLAN])
    unended = _unended(context, [view for view in others if not is_lost(context, view)], len(pods.current))
    queued = [_unscheduled(context, alike, len(pods.current)) for alike in unscheduled.values()]

    proxied = [view for view, _ in unended.running_with_news if mesh.outlives_work(view.read())]
    endings += (_behind_proxy(context, view) for view in proxied)

    incomplete = [each for each in endings if isinstance(each, Incomplete)]
    reread = Wants(pods=frozenset(view.name for view in pods.to_reread))
    return Observed(
        ended=sorted((each for each in endings if isinstance(each, Ended)), key=lambda it: (it.finished_at, it.index)),
        running=running,
        running_with_news=[each for each in unended.running_with_news if each.view not in proxied],
        finishing=frozenset(view.index for view in proxied),
        starting=starting,
        pending=[each for part in (unended, *queued) for each in part.pending],
        failing=unended.failing,
        stopping=unended.stopping,
        last_known=unended.last_known,
        cached_verdicts={uid: each for part in (unended, *queued) for uid, each in part.cached_verdicts.items()},
        wants=Wants.union([reread, *(each.wants for each in incomplete), *(part.wants for part in (unended, *queued))]),
        wake_at=min(
            unended.wake_at, *wake_times, *(each.until for each in incomplete), *(q.wake_at for q in queued), NEVER
        ),
    )


def _missing(context: Context, index: int, task: Task) -> Ended | Incomplete:
    """That the cache lacks a pod proves nothing. It is lost only once the API server has said so."""
    job, snapshot = context.job, context.snapshot
    possible = [pod_name(job.name, job.uid, index, task.attempt, long) for long in {False, context.long_pod_names}]
    if unknown := frozenset(possible) - snapshot.findings.absent_pods:
        return Incomplete(Wants(pods=unknown))
    last_seen = next((snapshot.vanished[name] for name in possible if name in snapshot.vanished), None)
    name = pod_name(job.name, job.uid, index, task.attempt, context.long_pod_names)
    pod = last_seen.read() if last_seen else Pod({"metadata": {"name": name}})
    return _lost(context, index, task.attempt, pod, task.size or context.start.size)


def _lost(context: Context, index: int, attempt: int, pod: Pod, size: Size) -> Ended | Incomplete:
    stop = stop_of(pod.body)
    verdict = stop.outcome if stop else judge_lost(context, pod)
    if isinstance(verdict, Incomplete):
        return verdict
    return Ended(index, attempt, pod, context.as_written(size), verdict, context.now, stop.why if stop else None)


def _ended(context: Context, view: PodView) -> Ended | Incomplete:
    pod = view.read()
    stop = stop_of(pod.body)
    verdict = stop.outcome if stop else judge(context, pod, view.seen_at)
    if not stop and isinstance(verdict, Verdict) and verdict.cause is not Cause.COMPLETED and not _has_failed(verdict):
        # It was deleted before it had a node.
        verdict = judge_lost(context, pod)
    if isinstance(verdict, Incomplete):
        return verdict
    size = context.as_written(size_at_death(pod, verdict) if verdict.shortages else view.size)
    return Ended(view.index, view.attempt, pod, size, verdict, pod.finished_at(context.now), stop.why if stop else None)


def _behind_proxy(context: Context, view: PodView) -> Ended | Incomplete:
    """The work has returned 0, and a mesh proxy runs on. The attempt ends as it would have without the proxy."""
    pod = mesh.without_proxies(view.read())
    finished_at = pod.finished_at(context.now)
    due = min(view.seen_at, finished_at) + _PROXY_EXITS_WITHIN_SECONDS
    verdict = judge(context, pod, view.seen_at) if context.now >= due else Incomplete(until=due)
    if isinstance(verdict, Incomplete):
        return verdict
    return Ended(view.index, view.attempt, pod, context.as_written(view.size), verdict, finished_at, is_live=True)


def _has_failed(verdict: Verdict) -> bool:
    return verdict.remedy not in (Remedy.WAIT, Remedy.NONE)


def _unended(context: Context, views: Sequence[PodView], pod_count: int) -> Observed:
    """Pods that must be looked into, one by one."""
    running_with_news, pending, failing, stopping, last_known = [], [], [], [], []
    incomplete, wake_times = [], []
    cache: dict[object, CachedVerdict] = {}
    for view in views:
        cached = context.snapshot.cached_verdicts.get(view.uid)
        if not (cached and still_holds(cached, view, context.now)):
            pod = view.read()
            if stop := stop_of(pod.body):
                stopping.append(Stopping(view, stop))
                continue
            verdict = judge(context, pod, view.seen_at)
            if isinstance(verdict, Incomplete):
                incomplete.append(verdict)
                if cached:
                    cache[view.uid] = cached
                    last_known += [Wait(view.index, cached.verdict)] if cached.verdict.remedy is Remedy.WAIT else []
                continue
            if _has_failed(verdict):
                failing.append(Judged(view, verdict))
                continue
            if view.running and verdict.remedy is Remedy.NONE:
                running_with_news.append(Judged(view, verdict))
                continue
            cached = to_cache(view, verdict, context.now, pod_count)
        cache[view.uid] = cached
        pending.append(Judged(view, cached.verdict))
        wake_times.append(cached.until)
    return Observed(
        running_with_news=running_with_news,
        pending=pending,
        failing=failing,
        stopping=stopping,
        last_known=last_known,
        cached_verdicts=cache,
        wants=Wants.union(each.wants for each in incomplete),
        wake_at=min((*wake_times, *(each.until for each in incomplete)), default=NEVER),
    )


def _unscheduled(context: Context, alike: Sequence[PodView], pod_count: int) -> Observed:
    """These have the same size and state, so the oldest few are judged, and the most hopeful verdict holds for all."""
    cache: dict[object, CachedVerdict] = {}
    wants, wake_times = [], []
    for view in nsmallest(_SAMPLE, alike, key=lambda view: (view.created, view.index)):
        cached = context.snapshot.cached_verdicts.get(view.uid)
        if cached and still_holds(cached, view, context.now):
            wake_times.append(cached.until)
        elif isinstance(verdict := judge_unscheduled(context, view), Incomplete):
            wants.append(verdict.wants)
            wake_times.append(verdict.until)
        else:
            cached = to_cache(view, verdict, context.now, pod_count)
            wake_times.append(cached.until)
        if cached:
            cache[view.uid] = cached
    hopeful = min((each.verdict for each in cache.values()), key=lambda it: it.cause in BLOCKING_CAUSES, default=None)
    pending = [Judged(view, hopeful) for view in alike] if hopeful else []
    return Observed(pending=pending, cached_verdicts=cache, wants=Wants.union(wants), wake_at=min(wake_times))
