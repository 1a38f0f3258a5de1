"""The verdict on one of a job's pods: from diagnosis, or from the cache while the pod only waits."""

from memoryaware.api.causes import Cause, Confidence
from memoryaware.api.text import clean
from memoryaware.diagnosis import Evidence, Remedy, Verdict, diagnose, diagnose_lost
from memoryaware.diagnosis.evidence import Incomplete, Sources, gather, gather_for_lost
from memoryaware.jobs.context import Context
from memoryaware.jobs.snapshot import CachedVerdict
from memoryaware.views.job_pod import PodView
from memoryaware.views.pod import Pod

_SCHEDULER_ANSWERS_WITHIN_SECONDS = 60
_LONGEST_CACHED_SECONDS = 32
_PODS_RECHECKED_A_SECOND = 100


def judge(context: Context, pod: Pod, seen_at: float) -> Verdict | Incomplete:
    evidence = gather(pod, seen_at, _sources(context))
    return diagnose(evidence, context.options) if isinstance(evidence, Evidence) else evidence


def judge_lost(context: Context, pod: Pod) -> Verdict | Incomplete:
    """For a pod whose end we shall never see. One that has no UID was never seen at all."""
    if not pod.uid:
        return diagnose_lost(Evidence(pod.body, context.now), context.options)
    evidence = gather_for_lost(pod, _sources(context))
    return diagnose_lost(evidence, context.options) if isinstance(evidence, Evidence) else evidence


def judge_unscheduled(context: Context, view: PodView) -> Verdict | Incomplete:
    pod = view.read()
    is_overdue = view.waiting_kind == "New" and context.now >= view.created + _SCHEDULER_ANSWERS_WITHIN_SECONDS
    if not is_overdue or pod.scheduling_gates:
        return judge(context, pod, view.seen_at)
    what = f'The scheduler "{clean(pod.scheduler, 80)}" has not looked at the pod'
    advice = "Check the template's schedulerName, and that this scheduler runs."
    return Verdict(Cause.QUEUED, Confidence.SUSPECTED, Remedy.WAIT, what, advice)


def _sources(context: Context) -> Sources:
    known = context.snapshot
    return Sources(
        known.now,
        known.findings,
        known.nodes,
        known.unreachable_nodes,
        known.settings.expects_agent,
        reads_logs=known.settings.reads_logs,
    )


def still_holds(cached: CachedVerdict, view: PodView, now: float) -> bool:
    return cached.version == view.version and now < cached.until


def to_cache(view: PodView, verdict: Verdict, now: float, pods: int) -> CachedVerdict:
    """We do not watch Events, so a waiting pod is judged again: soon at first, then less often."""
    wait = max(2, (now - view.seen_at) / 2, pods / _PODS_RECHECKED_A_SECOND)
    # Verdicts expire together, at multiples of a power of two, so that one list of Events serves many pods.
    period = min(2 ** int(wait).bit_length() // 2, _LONGEST_CACHED_SECONDS)
    return CachedVerdict(view.version, verdict, (now // period + 1) * period)
