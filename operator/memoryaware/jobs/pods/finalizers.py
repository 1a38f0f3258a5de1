"""Letting go of pods whose outcomes are recorded: removing our finalizer, and deleting the oldest."""

from heapq import nsmallest
from typing import NamedTuple

from memoryaware.api.causes import Cause
from memoryaware.api.ledger import State
from memoryaware.jobs.actions import RemoveFinalizer
from memoryaware.jobs.context import Context
from memoryaware.jobs.observe.classify import Pods
from memoryaware.jobs.progress import LedgerView
from memoryaware.views.job_pod import PodView

# While the request rate holds a job up, starting tasks comes before tidying, until this many pods have gathered.
_SLACK_WHILE_BEHIND = 10_000


class Cleanup(NamedTuple):
    finalizer_removals: list[RemoveFinalizer]
    prunes: list[PodView]
    settled: list[PodView]


def clean_up(context: Context, ledger: LedgerView, pods: Pods, creates: int = 0, pods_to_free: int = 0) -> Cleanup:
    batch = context.snapshot.settings.batch
    # Should one of these lose its labels before it is ended, a new leader can find it only by the finalizer.
    to_end = {pod.uid for pod in (*pods.duplicates, *pods.proxy_only) if not pod.terminating}
    tracked = [pod for pod in pods.past if pod.has_finalizer and pod.uid not in to_end]
    is_behind = len(tracked) >= batch or creates >= batch
    if creates >= batch and len(tracked) < _SLACK_WHILE_BEHIND:
        tracked = [pod for pod in tracked if pod.failed or pod.terminating]
    kept = [pod for pod in pods.past if pod.ended and not (pod.terminating or pod.is_foreign)]
    surplus = max(len(kept) - context.spec.finished_pods_limit - _SLACK_WHILE_BEHIND * is_behind, pods_to_free)
    oldest = nsmallest(
        min(surplus, batch), kept, key=lambda pod: (_shows_a_failure(ledger, pod), pod.created, pod.index)
    )
    return Cleanup(
        [_removal(ledger, pod) for pod in tracked[:batch]],
        [pod for pod in oldest if not pod.has_finalizer],
        [pod for pod in pods.past if pod.has_body and pod.ended],
    )


def _removal(ledger: LedgerView, pod: PodView) -> RemoveFinalizer:
    cause = _cause_of(ledger, pod)
    return RemoveFinalizer(pod, cause, clears_managed_fields=pod.succeeded_unshared and not (cause or pod.is_foreign))


def _shows_a_failure(ledger: LedgerView, pod: PodView) -> bool:
    """A pod that was stopped to end its mesh proxy has the phase Failed, although its attempt succeeded."""
    if not pod.failed or pod.index >= len(ledger):
        return pod.failed
    task = ledger[pod.index]
    return (task.state, task.attempt) != (State.SUCCEEDED, pod.attempt)


def _cause_of(ledger: LedgerView, pod: PodView) -> Cause | None:
    """The ledger knows only the cause of each task's latest failure."""
    if pod.is_foreign or pod.index >= len(ledger) or pod.terminating:
        return None
    task = ledger[pod.index]
    last_to_fail = task.attempt if task.state is State.FAILED else task.attempt - 1
    return task.cause if pod.attempt == last_to_fail else None
