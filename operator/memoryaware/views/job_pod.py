"""A pod of one of our jobs, as the cache keeps it: the few facts that every plan reads, and the rest compressed."""

import hashlib
from functools import lru_cache

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.size import Size
from memoryaware.views.fields import objects
from memoryaware.views.packed import pack_pod, unpack
from memoryaware.views.pod import Pod

_MAX_NAME = 63
_SHORT_FINGERPRINT = 5
_LONG_FINGERPRINT = 16


def pod_name(job_name: str, job_uid: str, index: int, attempt: int, long: bool = False) -> str:
    """The same every time, so that a create which is repeated cannot make a second pod.

    Jobs whose names differ only past the cut can get the same short name. The one that finds it taken uses `long`.
    """
    suffix = f"-{index}-{attempt}-{_fingerprint(job_uid)[: _LONG_FINGERPRINT if long else _SHORT_FINGERPRINT]}"
    return job_name[: _MAX_NAME - len(suffix)].rstrip("-.") + suffix


def position_in(name: str, job_name: str, job_uid: str) -> tuple[int, int] | None:
    """The task and the attempt, if this is the name of one of that job's pods."""
    parts = name.rsplit("-", 3)
    if len(parts) == 4 and parts[1].isdecimal() and parts[2].isdecimal():
        index, attempt = int(parts[1]), int(parts[2])
        if name == pod_name(job_name, job_uid, index, attempt, long=len(parts[3]) == _LONG_FINGERPRINT):
            return index, attempt
    return None


@lru_cache(maxsize=4096)
def _fingerprint(job_uid: str) -> str:
    return hashlib.sha256(job_uid.encode()).hexdigest()


@lru_cache(maxsize=4096)
def _shared(size: Size) -> Size:
    """One object for the thousands of pods that have the same size."""
    return size


def identity_labels(job_name: str, job_uid: str, index: int, attempt: int) -> dict[str, str]:
    return {
        names.JOB_NAME_LABEL: job_name,
        names.JOB_UID_LABEL: job_uid,
        names.INDEX_LABEL: str(index),
        names.ATTEMPT_LABEL: str(attempt),
    }


class PodView:
    """Identity comes from the owner and the name, which cannot be changed by accident as labels can."""

    __slots__ = (
        "_packed",
        "attempt",
        "created",
        "delete_by",
        "ended",
        "failed",
        "growable",
        "has_finalizer",
        "index",
        "job_name",
        "job_uid",
        "kueue",
        "labelled",
        "name",
        "namespace",
        "node",
        "quiet",
        "ready",
        "running",
        "seen_at",
        "size",
        "starting",
        "succeeded_unshared",
        "terminating",
        "uid",
        "version",
        "waiting_kind",
    )

    def __init__(self, body: Json, now: float, known_owner: tuple[str, str] | None = None) -> None:
        """`known_owner` is the job's name and UID, for a pod that was stripped of its owner as well as its labels."""
        pod = Pod(body)
        self.namespace, self.name, self.uid, self.version = pod.namespace, pod.name, pod.uid, pod.version
        self.seen_at = now
        self.created = pod.created_at or now
        self.job_name, self.job_uid = _owner(pod) or (
            known_owner if known_owner and _was_built_by_us(pod) else ("", "")
        )
        position = (
            None if _has_other_controller(pod, self.job_name) else position_in(self.name, self.job_name, self.job_uid)
        )
        self.index, self.attempt = position or (-1, 0)
        identity = identity_labels(self.job_name, self.job_uid, self.index, self.attempt)
        self.labelled = identity.items() <= pod.labels.items()
        self.has_finalizer = names.FINALIZER in pod.finalizers
        self.terminating = pod.terminating
        self.delete_by = pod.delete_by if pod.terminating else None
        self.kueue = names.KUEUE_MANAGED_LABEL in pod.labels
        self.node = pod.node
        # The API server binds no pod that is being deleted, so one without a node will never run.
        self.ended = pod.ended or (pod.terminating and not pod.node)
        self.failed = pod.phase != "Succeeded" or names.CAUSE_ANNOTATION in pod.annotations
        # No other controller is waiting to write to it.
        self.succeeded_unshared = not self.failed and pod.finalizers == [names.FINALIZER] and not pod.was_applied
        self.running = pod.phase == "Running"
        self.ready = self.running and pod.condition_status("Ready") == "True"
        self.size = _shared(pod.size)
        # None while no agent has reported on this pod.
        self.growable = pod.growable if names.REPORT_ANNOTATION in pod.annotations else None
        leaving = pod.terminating or pod.stop_mark is not None
        # A quiet pod is plainly running, and a plan need not read its details.
        self.quiet = self.running and not leaving and _is_uneventful(pod)
        self.starting = bool(pod.node) and pod.phase == "Pending" and not leaving and _is_plainly_starting(pod)
        # Unscheduled pods of one kind wait for the same reason, so only a few of them are diagnosed.
        self.waiting_kind = None if pod.node or self.ended or leaving else _waiting_kind(pod)
        self._packed = pack_pod(body)

    def read(self) -> Pod:
        """All of the pod. Each call unpacks it again."""
        return Pod(self.body)

    @property
    def body(self) -> Json:
        return unpack(self._packed)

    @property
    def is_foreign(self) -> bool:
        """It carries our labels, but we did not make it: a copy, say."""
        return self.index < 0

    def forget_body(self) -> None:
        """For a pod whose outcome is on record."""
        self._packed = b""

    @property
    def has_body(self) -> bool:
        return bool(self._packed)


def _owner(pod: Pod) -> tuple[str, str] | None:
    for owner in pod.owners:
        if owner.is_memory_aware_job:
            return owner.name, owner.uid
    uid = pod.labels.get(names.JOB_UID_LABEL)
    return (pod.labels.get(names.JOB_NAME_LABEL, ""), uid) if uid else None


def _has_other_controller(pod: Pod, job_name: str) -> bool:
    """Our pods are controlled by their job, by the plain Job that it runs, or after an orphaning delete by nothing."""
    controller = pod.controller
    if controller is None or controller.is_memory_aware_job:
        return False
    is_also_ours = any(each.is_memory_aware_job for each in pod.owners)
    return not (controller.is_batch_job and controller.name == job_name and is_also_ours)


def _was_built_by_us(pod: Pod) -> bool:
    """Labels and owners can be removed from a pod, but its variables cannot."""
    variables = (variable for each in pod.mains for variable in objects(each.spec, "env"))
    return any(variable.get("name") == names.ATTEMPT_VARIABLE for variable in variables)


def _is_marked(pod: Pod) -> bool:
    return bool(pod.reason or pod.conditions.keys() & {"DisruptionTarget", "TerminationTarget", "PodResizePending"})


def _is_plainly_starting(pod: Pod) -> bool:
    return not _is_marked(pod) and all(
        each.waiting in ("", "ContainerCreating", "PodInitializing") and not (each.running or each.exit)
        for each in pod.containers
    )


def _is_uneventful(pod: Pod) -> bool:
    if _is_marked(pod) or pod.had_a_break:
        return False
    reports = pod.report.containers.values() if pod.report else ()
    return not any(each.has_news for each in reports)


def _waiting_kind(pod: Pod) -> str:
    return "Nominated" if pod.nominated_node else pod.conditions.get("PodScheduled", {}).get("reason") or "New"
