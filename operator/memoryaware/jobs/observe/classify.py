"""Sorting a job's pods by what they are to the ledger."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from memoryaware.api.ledger import State, Task
from memoryaware.diagnosis.mesh import without_proxies
from memoryaware.jobs.context import Context
from memoryaware.jobs.decisions import NEVER
from memoryaware.jobs.progress import LedgerView
from memoryaware.views.job_pod import PodView


@dataclass(frozen=True)
class Pods:
    current: Mapping[int, PodView]
    """By task: the pod of its current attempt, until that attempt's outcome is recorded."""
    past: tuple[PodView, ...]
    """Pods whose outcomes are recorded, and pods that are not ours although they carry our labels."""
    held_back: frozenset[int]
    """Tasks that must not get a pod yet: an earlier one may still run, or a missing one is being looked for."""
    missing: frozenset[int] = frozenset()
    """Tasks whose recorded pod is not in the cache."""
    new: tuple[PodView, ...] = ()
    """Current pods that the ledger does not know yet."""
    resized: tuple[PodView, ...] = ()
    """Current pods whose size is not the one in the ledger."""
    duplicates: tuple[PodView, ...] = ()
    """Live pods of attempts that are already recorded. A former leader made them."""
    proxy_only: tuple[PodView, ...] = ()
    """Live pods whose success is recorded. Only a mesh proxy still runs in them."""
    to_reread: tuple[PodView, ...] = ()
    """Current pods whose details the cache has dropped. That happens if the ledger was set back."""
    later_attempts: tuple[tuple[int, int], ...] = ()
    """Tasks that have a pod of a later attempt than the ledger says, each with that attempt."""

    @property
    def busy(self) -> set[int]:
        """The tasks that take up one of the job's parallel slots."""
        return self.current.keys() | self.held_back

    def after_recording(self, indexes: Collection[int], still_live: Collection[int] = ()) -> "Pods":
        """As they stand once these tasks' outcomes are in the ledger. Pods of those `still_live` have yet to end."""
        if not indexes:
            return self
        current = dict(self.current)
        recorded = [pod for index in indexes if (pod := current.pop(index, None))]
        past, held_back = (*self.past, *recorded), self.held_back.difference(indexes).union(still_live)
        return replace(self, current=current, past=past, held_back=held_back)


def classify(context: Context, ledger: LedgerView) -> Pods:
    tasks, past, ours = len(ledger), [], []
    for pod in context.snapshot.pods:
        # Most pods of a large job go no further than this.
        if not 0 <= pod.index < tasks or ((task := ledger[pod.index]).finished and pod.ended):
            past.append(pod)
        else:
            ours.append((pod, task))
    # Our copy of the job is behind these pods. The status write will fail, unless the ledger itself was set back.
    later = dict(
        sorted((pod.index, pod.attempt) for pod, task in ours if pod.attempt > task.attempt and not task.finished)
    )
    if context.long_pod_names:
        ours.sort(key=lambda each: (each[0].created, each[0].name))
    current: dict[int, PodView] = {}
    new, resized, to_reread = [], [], []
    duplicates: list[PodView] = []
    proxy_only: list[PodView] = []
    is_open = not context.job.status.finished
    for pod, task in ours:
        if pod.attempt != later.get(pod.index, task.attempt) or task.finished or not is_open:
            past.append(pod)
            if not pod.ended and not is_lost(context, pod):
                (proxy_only if _only_proxy_runs(pod, task) else duplicates).append(pod)
        elif not pod.has_body:
            to_reread.append(pod)
        elif pod.index in current:
            # A late create under the short name, after the job went over to long names. The older pod counts.
            past.append(pod)
            duplicates += [] if pod.ended else [pod]
        else:
            current[pod.index] = pod
            if task.state is not State.LIVE or pod.index in later:
                new.append(pod)
            elif task.size != pod.size:
                resized.append(pod)

    missing = frozenset(ledger.live - current.keys() - later.keys())
    return Pods(
        current,
        tuple(past),
        missing.union(pod.index for pod in (*duplicates, *proxy_only, *to_reread)),
        missing,
        tuple(new),
        tuple(resized),
        tuple(duplicates),
        tuple(proxy_only),
        tuple(to_reread),
        tuple(later.items()),
    )


def _only_proxy_runs(view: PodView, task: Task) -> bool:
    if task.state is not State.SUCCEEDED or view.attempt != task.attempt or not view.has_body:
        return False
    return all(each.succeeded for each in without_proxies(view.read()).mains)


def lost_at(context: Context, pod: PodView) -> float:
    """When a terminating pod on an unreachable node is overdue."""
    return pod.delete_by if pod.delete_by is not None and pod.node in context.snapshot.unreachable_nodes else NEVER


def is_lost(context: Context, pod: PodView) -> bool:
    """Its node is unreachable and its deletion is overdue. Only such a pod is replaced before it has ended."""
    return context.now >= lost_at(context, pod) and context.spec.replaces_lost_pods
