"""Pods whose job is gone, and jobs that must wait because of them.

Most are left to the garbage collector, which deletes them if that is what the user asked for. Two kinds are not:

- A plain Job's pods have the Job as an owner too, so they would outlive a MemoryAwareJob that was deleted alone.
- A restore from a backup brings running pods back with no owner, and their job back under a new UID.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.causes import Reason
from memoryaware.api.events import Event
from memoryaware.jobs.actions import Plan
from memoryaware.jobs.plan import abandon
from memoryaware.views.batch_job import is_finished
from memoryaware.views.job import JobView
from memoryaware.views.job_pod import PodView

# The names of the init container in which Velero fills a restored pod's volumes.
_VELERO_VOLUME_RESTORERS = {"restore-wait", "restic-wait"}
_LOOK_AGAIN_SECONDS = 1


def plan_for_deleted_job(pods: Collection[PodView], was_seen: bool, batch_job: Json | None) -> Plan:
    """`was_seen` is False if we never knew more of the job than its pods. `batch_job` is the plain Job of its name."""
    strays = set() if was_seen else {pod.uid for pod in _strays(pods)}
    planned = abandon(pod for pod in pods if pod.uid not in strays)
    if batch_job and "deletionTimestamp" not in batch_job["metadata"]:
        deletes = [
            pod
            for pod in pods
            if not (pod.ended or pod.terminating)
            and (owner := pod.read().controller)
            and owner.uid == batch_job["metadata"]["uid"]
        ]
        return replace(planned, deletes=deletes)
    return planned


def hold_back(
    planned: Plan, job: JobView, batch_job: Json | None, earlier_pods: Iterable[PodView], now: float
) -> tuple[Plan, Event | None]:
    """No pod is made for a plain Job that is going or gone, or beside a stray pod. The Event is for the status.

    `earlier_pods` are those of jobs of the same name that we never saw.
    """
    if batch_job and is_finished(batch_job):
        return replace(planned, creates=[]), None  # An uninstall marked it as failed, and its CronJob has gone on.
    is_cancelled = job.made_for_uid and (batch_job is None or "deletionTimestamp" in batch_job["metadata"])
    strays = _strays(earlier_pods)
    if not (is_cancelled or strays):
        return planned, None
    planned = replace(planned, creates=[], wake_at=now + _LOOK_AGAIN_SECONDS)
    if is_cancelled:
        return planned, None
    message = (
        f"Pod {min(pod.name for pod in strays)} of an earlier job of this name still runs, as after a restore from a "
        "backup. No task starts until it has ended or is deleted."
    )
    waiting = Event(Reason.WAITING_FOR_EARLIER_POD, message)
    copies = [pod for pod in strays if _is_disposable_copy(pod)]
    return replace(planned, deletes=[*planned.deletes, *copies], events=[*planned.events, waiting]), waiting


def _strays(pods: Iterable[PodView]) -> list[PodView]:
    """Running pods with no owner, whose job we never saw. They keep our finalizer, which marks them, until they end.

    They were restored, or else their job was deleted with `--cascade=orphan` while no operator ran.
    """
    return [pod for pod in pods if pod.has_finalizer and not (pod.ended or pod.is_foreign) and not pod.read().owners]


def _is_disposable_copy(view: PodView) -> bool:
    """Velero made this pod, and no longer needs it for restoring its volumes."""
    pod = view.read()
    restores_volumes = not view.running and any(each.name in _VELERO_VOLUME_RESTORERS for each in pod.containers)
    return names.VELERO_RESTORE_LABEL in pod.labels and not restores_volumes and not view.terminating
