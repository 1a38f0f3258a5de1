"""From stored objects to rows: first the histories, then the pods that they lack, then the Jobs without pods."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from pydantic import ValidationError

from memoryaware.accounting.activity import date_of, failure_of, written_sizes
from memoryaware.accounting.cost import EndedPod, end_of, ended_pod
from memoryaware.api import names
from memoryaware.api.activity import MAX_MESSAGE, Activity, RecentFailure
from memoryaware.api.base import Json
from memoryaware.api.causes import BLOCKING_CAUSES, Cause, Confidence
from memoryaware.api.size import Role, Size
from memoryaware.api.text import clean, count_of
from memoryaware.api.timestamps import parse_time
from memoryaware.cli.report.judging import Judge, memory_aware_job_of
from memoryaware.cli.report.model import Row
from memoryaware.cli.report.progress import ShowProgress
from memoryaware.cli.report.prometheus.names import PastNames
from memoryaware.cli.report.prometheus.pods import PastPod, take_pods, take_samples
from memoryaware.cli.report.prometheus.series import Scraped
from memoryaware.cli.report.rows import RowMaker
from memoryaware.cli.report.sizes import Outcome
from memoryaware.cli.report.store import JOB, POD, Store
from memoryaware.cli.report.workload import CausesByDay, Workload
from memoryaware.diagnosis import Remedy, Shortage, Verdict
from memoryaware.memory import Sampled, TaskMemory, Work, measured
from memoryaware.policies.engines import UNKNOWN
from memoryaware.policies.identity import Identity, identify, is_ignored
from memoryaware.policies.job_identity import identify_job, template_pod
from memoryaware.policies.policies import policy_for
from memoryaware.policies.work import work_for
from memoryaware.views.fields import condition, dig, integer, objects, status_of, text
from memoryaware.views.pod import Pod
from memoryaware.views.raised import size_as_written

# Stands where a cause would, in the list of a workload's failures. It is not counted as one.
EVIDENCE_GONE = "EvidenceGone"


class _OwnJob(NamedTuple):
    """A MemoryAwareJob."""

    body: Json
    identity: Identity
    written: Size | None
    """None if its tasks have sizes of their own."""


class _Placed(NamedTuple):
    """A pod whose workload is known."""

    pod: Pod
    identity: Identity
    is_observed: bool
    """An operator that keeps the workload's history would have counted it."""
    written: Size | None
    sampled: Sampled | None


class Builder:
    def __init__(
        self, store: Store, now: float, since: float, knows_all_nodes: bool, past: Scraped | None = None
    ) -> None:
        self._store, self._past, self._now, self._since = store, past, now, since
        self._rows, self._names = RowMaker(store), PastNames(store)
        self._judge = Judge(store, now, knows_all_nodes)
        self._workloads: dict[tuple[str, str], Workload] = {}
        self._failed_pods: Counter[tuple[str, str]] = Counter()
        self._workload_of_job: dict[tuple[str, str], Workload] = {}
        self._own_job = lru_cache(maxsize=64)(self._find_own_job)
        self.causes_by_day: CausesByDay = defaultdict(Counter)
        self.oldest_pod: float | None = None
        self.oldest_day: str | None = None
        """Of any history."""
        self.damaged_profiles = self._rows.damaged_profiles
        self.damaged_pods = self.unseen_ends = self.unrecognised_pods = 0

    def rows(self, progress: ShowProgress) -> list[Row]:
        def each_of(kind: str, step: str, add: Callable[[Json], None]) -> None:
            total = self._store.count(kind)
            for done, body in enumerate(self._store.objects(kind)):
                if done % 200 == 0:
                    progress(step, done, total)
                add(body)

        each_of(names.PROFILE_KIND, "Adding up the histories", self._add_profile)
        each_of(POD, "Judging the pods", self._add_live_pod)
        if self._past:
            self._add_past_pods(self._past, progress)
        each_of(JOB, "Checking the Jobs", self._add_job)
        rows = list(self._finish(progress))
        return sorted(rows, key=lambda row: ([-each for each in row.totals.badness], row.namespace, row.workload))

    def _workload(self, namespace: str, profile: str, name: str) -> Workload:
        if (namespace, profile) not in self._workloads:
            self._workloads[namespace, profile] = Workload(clean(name, 253))
        return self._workloads[namespace, profile]

    def _add_profile(self, body: Json) -> None:
        namespace, name = text(body, "metadata", "namespace"), text(body, "metadata", "name")
        if (stored := dig(body, "status", "activity")) is None:
            return
        try:
            activity = Activity.model_validate(stored)
        except ValidationError:
            self.damaged_profiles.add(name)
            return
        workload = self._workload(namespace, name, activity.workload or name)
        workload.add_history(activity, self._since, self.causes_by_day)
        workload.is_memory_aware_job = activity.engine == names.JOB_KIND.lower()
        if workload.first_day:
            self.oldest_day = min(self.oldest_day or workload.first_day, workload.first_day)

    def _find_own_job(self, namespace: str, name: str, uid: str) -> _OwnJob | None:
        body = self._store.find(names.JOB_KIND, namespace, name)
        if body is None or text(body, "metadata", "uid") != uid:
            return None
        size = _size_of(template_pod(body))
        has_own_sizes = any("memory" in each for each in objects(body, "spec", "tasks"))
        facts = self._store.jobs.get((namespace, name))
        return _OwnJob(body, identify_job(body, facts.cron_job if facts else None), None if has_own_sizes else size)

    def _add_live_pod(self, body: Json) -> None:
        pod = Pod(body)
        if _size_of(pod) is None:
            self.damaged_pods += 1
            return
        job_name, job_uid = memory_aware_job_of(pod)
        job = self._own_job(pod.namespace, job_name, job_uid) if job_name else None
        owner = next((each for each in pod.owners if each.is_batch_job), None)
        facts = self._store.jobs.get((pod.namespace, owner.name)) if owner else None
        identity = identify(pod, cron_job=facts.cron_job if facts else None)
        group = job.identity if job else identity
        workload = self._workload(pod.namespace, group.profile, group.workload)
        workload.is_memory_aware_job |= bool(job_name)
        if owner:
            self._workload_of_job[pod.namespace, owner.uid or owner.name] = workload
            self._failed_pods[pod.namespace, owner.uid or owner.name] += pod.phase == "Failed" or pod.terminating
        is_changed = names.RAISED_ANNOTATION in pod.annotations or names.GROWN_ANNOTATION in pod.annotations
        placed = _Placed(
            pod,
            identity,
            is_observed=bool(job_name) or not (is_ignored(pod) or bool(facts and facts.ignored)),
            written=job.written if job else size_as_written(pod, self._now) if is_changed else None,
            sampled=take_samples(self._past, pod) if self._past else None,
        )
        self._add_pod(workload, placed, lambda: self._judge.verdict(pod, job.body if job else None))

    def _add_past_pods(self, past: Scraped, progress: ShowProgress) -> None:
        self._names.learn(self._workloads)
        total = sum(map(len, past.pods.values()))
        for done, each in enumerate(take_pods(past, self._now)):
            if done % 200 == 0:
                progress("Judging the pods that are gone", done, total)
            self._add_past_pod(each)

    def _add_past_pod(self, past: PastPod) -> None:
        pod = past.pod
        identity, job = self._names.identify(past)
        if identity is None:
            return
        workload = self._workload(pod.namespace, identity.profile, identity.workload)
        if job:
            key = pod.namespace, text(job, "metadata", "uid") or text(job, "metadata", "name")
            self._workload_of_job[key] = workload
            self._failed_pods[key] += pod.phase == "Failed"
        if self._add_pod(workload, _Placed(pod, identity, True, None, past.sampled), lambda: past.verdict):
            self.unseen_ends += past.is_end_unseen
            self.unrecognised_pods += identity.engine is UNKNOWN

    def _add_pod(self, workload: Workload, placed: _Placed, judge: Callable[[], Verdict]) -> bool:
        """False if it is too old, or the history has counted it."""
        pod, ended_at = placed.pod, end_of(placed.pod, self._now)
        if pod.ended:
            self.oldest_pod = min(self.oldest_pod or ended_at, ended_at)
        workload.note_cores(pod)
        if ended_at < self._since:
            return False
        is_recorded = pod.ended and placed.is_observed and workload.has_recorded(pod.created_at, ended_at)
        if is_recorded and not placed.sampled:
            return False
        verdict = judge()
        ended = ended_pod(pod, verdict, self._now, written=placed.written, sampled=placed.sampled)
        work = work_for(pod, placed.identity, None, ended.written or ended.size, has_siblings=False)
        # Prometheus keeps no commands, so with it they cannot tell one kind of work from another.
        work = work._replace(definition=()) if self._past else work
        if is_recorded:
            # The operator may have had no peak for it.
            self._learn(workload, work, ended, verdict, placed)
            return False
        has_opted_out = not placed.is_observed or (pod.namespace, workload.name) in self._store.opted_out
        if not placed.is_observed:
            workload.opted_out_at = max(workload.opted_out_at, pod.created_at or 0)
        if ended.written or has_opted_out or not workload.recorded_to:
            workload.set_written(written_sizes(work.written), pod.created_at or 0, work)
        if pod.ended:
            workload.totals.add_pod(ended)
            self._add_outcome(workload, work, ended, verdict, placed)
        else:
            workload.totals.pods += 1
        self._add_trouble_so_far(workload, work, ended, verdict, placed)
        return True

    def _add_trouble_so_far(
        self, workload: Workload, work: Work, ended: EndedPod, verdict: Verdict, placed: _Placed
    ) -> None:
        """What the phase hides: a pod that cannot start, and a container that died in a pod that went on."""
        pod = placed.pod
        if not pod.ended and verdict.cause in BLOCKING_CAUSES:
            at = self._now
        elif not pod.ended and verdict.remedy not in (Remedy.WAIT, Remedy.NONE):
            at = max((each.exit.at or 0 for each in pod.containers if each.exit), default=0) or self._now
        elif verdict.remedy is Remedy.NONE and (restarted := _killed_before_restart(pod)):
            at, verdict = restarted
        else:
            return
        at = min(at, self._now)
        if at >= self._since and (verdict.cause in BLOCKING_CAUSES or not workload.has_recorded(pod.created_at, at)):
            workload.totals.causes[str(verdict.cause)] += 1
            trouble = replace(ended, finished_at=at, cause=verdict.cause, message=verdict.message)
            self._add_outcome(workload, work, trouble, verdict, placed)

    def _add_outcome(self, workload: Workload, work: Work, ended: EndedPod, verdict: Verdict, placed: _Placed) -> None:
        if ended.failed:
            workload.add_failure(failure_of(ended))
            self.causes_by_day[date_of(ended.finished_at)][str(ended.cause)] += 1
        self._learn(workload, work, ended, verdict, placed)
        pod = placed.pod
        if policy := policy_for(self._rows.policies(pod.namespace), pod.labels, placed.identity.workload):
            workload.policy = policy

    def _learn(self, workload: Workload, work: Work, ended: EndedPod, verdict: Verdict, placed: _Placed) -> None:
        pod, identity = placed.pod, placed.identity
        figures = measured(pod, ended.seconds, placed.sampled)
        # A history's own peaks go before those that only its pods have.
        if figures.peaks and (not workload.recorded_to or workload.peaks_from in ("", figures.peaks_from)):
            workload.note_peak(figures.peaks_from, ended.finished_at)
        if verdict.cause is Cause.COMPLETED or verdict.more_memory_helps:
            task = TaskMemory(work, ended.size)
            workload.add_outcome(Outcome(ended.finished_at, identity.run, task, verdict, figures))

    def _add_job(self, job: Json) -> None:
        """A Job that counts more failed pods than are left has lost the evidence of why they failed."""
        namespace, name = text(job, "metadata", "namespace"), text(job, "metadata", "name")
        key = namespace, text(job, "metadata", "uid") or name
        failed = condition(job, "Failed") if status_of(condition(job, "Failed")) == "True" else {}
        counted = max(integer(job, "status", "failed") or 0, bool(failed) and key not in self._workload_of_job)
        missing = counted - self._failed_pods[key]
        if (
            missing <= 0
            or text(job, "spec", "managedBy") == names.MANAGED_BY
            or not self._store.may_read(POD, namespace)
        ):
            return
        times = (failed.get("lastTransitionTime"), dig(job, "status", "completionTime"))
        at = min(next(filter(None, map(parse_time, times)), self._now), self._now)
        template = template_pod(job)
        identity = identify(template, cron_job=self._store.jobs[namespace, name].cron_job)
        workload = self._workload_of_job.get(key) or self._workload(namespace, identity.profile, identity.workload)
        # The operator saw the pods of a Job that ran while it kept this workload's history.
        watched = 0 < workload.recorded_from <= at and (template.created_at or 0) <= workload.recorded_to
        if at < self._since or watched:
            return
        workload.totals.jobs_without_evidence += 1
        if not workload.written and (size := _size_of(template)):
            workload.set_written(written_sizes(size), 0)
        outcome = f"failed ({text(failed, 'reason') or 'no reason given'})" if failed else "had failures"
        gone = f"{missing:,} of its failed pods {'is' if missing == 1 else 'are'} gone"
        if not integer(job, "status", "failed"):
            gone = "no pod of it is left"
        message = clean(f'Job "{name}" {outcome}, and {gone}, so the cause is not known.', MAX_MESSAGE)
        workload.add_failure(
            RecentFailure(at=max(0, int(at)), pod=clean(f"job/{name}", 253), cause=EVIDENCE_GONE, message=message)
        )

    def _finish(self, progress: ShowProgress) -> Iterator[Row]:
        total = len(self._workloads)
        self._workload_of_job.clear()
        while self._workloads:
            if len(self._workloads) % 200 == 0:
                progress("Suggesting sizes", total - len(self._workloads), total)
            (namespace, profile), workload = self._workloads.popitem()
            if workload.totals.pods or workload.totals.jobs_without_evidence:
                yield self._rows.row(namespace, profile, workload)


def _size_of(pod: Pod) -> Size | None:
    """None for a pod that no API server would have stored: a file can hold anything."""
    try:
        size = pod.size
    except (AttributeError, TypeError):
        return None
    return size if all(isinstance(each.name, str) for each in size.containers) else None


def _killed_before_restart(pod: Pod) -> tuple[float, Verdict] | None:
    """Under `OnFailure` the kubelet keeps the last run only, so one kill is all that can be seen."""
    for each in pod.containers if pod.restart_policy == "OnFailure" else ():
        if each.role is not Role.SIDECAR and each.earlier and each.earlier.reason == "OOMKilled":
            what = f"{each.title} was OOM-killed and restarted at the same size ({count_of(each.restarts, 'restart')})"
            verdict = Verdict(
                Cause.OOM_KILLED, Confidence.CONFIRMED, Remedy.GROW_LIMIT, what, shortages=(Shortage(each.name),)
            )
            return each.earlier.at or pod.created_at or 0, verdict
    return None
