"""Entering decisions in the ledger. No other module changes it."""

from collections.abc import Iterable, Mapping

from memoryaware.accounting.activity import activity_of, merge
from memoryaware.accounting.cost import EndedPod
from memoryaware.api import ledger_format
from memoryaware.api.causes import Cause, Reason
from memoryaware.api.events import Event
from memoryaware.api.indexes import mask_of, parse_ranges, runs_in
from memoryaware.api.ledger import Ledger, State, Task
from memoryaware.api.named_ledger import NamedLedger
from memoryaware.api.profile import History, Observation
from memoryaware.api.quantity import describe_bytes
from memoryaware.api.status import MAX_ATTEMPTS_SHOWN, Attempt
from memoryaware.api.tally import Ending, Tally
from memoryaware.api.tally import Failure as LastFailure
from memoryaware.api.text import count_of
from memoryaware.jobs.actions import Counts
from memoryaware.jobs.context import Context
from memoryaware.jobs.decisions import Note, TaskFailure, failed
from memoryaware.jobs.observe.attempts import Judged
from memoryaware.jobs.observe.classify import Pods
from memoryaware.jobs.observe.ended import Ended
from memoryaware.jobs.progress import LedgerView
from memoryaware.jobs.rules.create_errors import CreateDecision
from memoryaware.jobs.rules.history import HistoryHandover, cost_of
from memoryaware.jobs.rules.in_place import NewSize
from memoryaware.jobs.rules.learning import Handover, learns_from_siblings
from memoryaware.jobs.rules.outcome import Failure, Interruption, Outcome, Success
from memoryaware.jobs.rules.pending import Pending
from memoryaware.jobs.rules.spec_changes import CapChange, Resumption
from memoryaware.memory.history import add_observation
from memoryaware.views.job_pod import PodView

# Keeps the status small while a profile cannot be written. Beyond it, observations are dropped.
MAX_OUTBOX = 2000
_GROWTHS_SHOWN = 8


class Record:
    """A copy of the job's ledger, with the Events and metrics that follow from what is entered in it."""

    def __init__(self, context: Context) -> None:
        self._context = context
        stored = context.job.ledger
        self._ledger = _new_ledger(context) if stored is None else stored.copy()
        self._ledger.extend(context.task_count - len(self._ledger))
        self._tally = self._ledger.tally
        self._attempts: list[Attempt] = []
        self.events: list[Event] = []
        self.counts = Counts()

    @property
    def ledger(self) -> LedgerView:
        return self._ledger

    @property
    def attempts(self) -> list[Attempt]:
        """Those in the stored status, then those entered here."""
        return [*self._context.job.status.attempts, *self._attempts]

    def close(self) -> tuple[Ledger, str | None]:
        """The ledger, and its text for the status."""
        job = self._context.job
        if job.ledger is not None and not self._ledger.changed and self._tally == job.ledger.tally:
            return self._ledger, job.status.ledger
        return self._ledger, ledger_format.encode(self._ledger)

    def tasks(self, tasks: Mapping[int, Task]) -> None:
        for index, task in tasks.items():
            self._ledger[index] = task

    def notes(self, notes: Iterable[Note]) -> None:
        for note in notes:
            if note.reason and note.topic not in self._tally.notes:
                self.events.append(Event(note.reason, note.line, note.warning))
            if self._tally.notes.get(note.topic) != note.line:
                self._tally.notes = self._tally.notes | {note.topic: note.line}

    def ending(self, ending: Ending | None) -> None:
        """The first ending stands."""
        if ending and self._tally.ending is None:
            self._tally.ending = ending

    def resumption(self, resumption: Resumption) -> None:
        self.tasks(resumption.tasks)
        self.notes([resumption.problem] if resumption.problem else [])

    def cap_change(self, change: CapChange) -> None:
        cap, latest = self._context.cap.amount, self._tally.last_failure
        if not change.needs_nodes:
            # The queue's quota may have been raised with the cap. If it was not, Kueue says so again.
            self._tally.cap, self._tally.queue_quota = cap, 0
        if not change.reopened:
            return
        self.tasks(change.reopened)
        self._tally.retries += len(change.reopened)
        if latest and self._ledger[latest.index].state is not State.FAILED:
            self._tally.last_failure = None
        tasks = count_of(len(change.reopened), "task")
        line = f"The cap was raised to {describe_bytes(cap)}, which gave {tasks} another try."
        self.notes([Note("cap", line)])
        self.events.append(Event("CapRaised", line))

    def new_pods(self, pods: Pods, accepted: Iterable[PodView]) -> None:
        ledger = self._ledger
        for index, attempt in pods.later_attempts:
            ledger[index] = ledger[index]._replace(state=State.DUE, attempt=attempt)
        for view in accepted:
            live = ledger[view.index]._replace(state=State.LIVE, size=view.size, not_before=0, avoid_node="")
            ledger[view.index] = live

    def pending(self, pending: Pending) -> None:
        self.tasks(pending.tasks)
        if pending.queue_quota:
            self._tally.queue_quota = pending.queue_quota

    def long_pod_names(self) -> None:
        self._tally.long_pod_names = True

    def new_sizes(self, sizes: Iterable[NewSize]) -> None:
        for index, size, line in sizes:
            self._ledger[index] = self._ledger[index]._replace(size=size)
            if line:
                self._tally.growths = (*self._tally.growths, line)[-_GROWTHS_SHOWN:]
                self._tally.growth_count += 1
                self.counts.growths_in_place += 1
                self.events.append(Event("GrownInPlace", line))

    def warnings(self, running: Iterable[Judged]) -> None:
        """A restarted sidecar's kill may be gone from the pod by the time that it ends, so it is noted now."""
        for view, verdict in running:
            if verdict.warnings and "warning" not in self._tally.notes:
                label = self._context.label(view.index, view.attempt)
                self._warn(f"{' '.join(verdict.warnings).rstrip('.')} ({label}).")

    def outcome(self, ended: Ended, outcome: Outcome) -> None:
        self._cost(cost_of(self._context, self._ledger[ended.index], ended, outcome))
        byte_seconds = ended.size.total_request * ended.seconds
        self._tally.reserved_byte_seconds += byte_seconds
        if isinstance(outcome, Success):
            self._success(ended, outcome)
            return
        self._tally.lost_byte_seconds += byte_seconds
        self.counts.lost_byte_seconds += byte_seconds
        if isinstance(outcome, Interruption):
            self._ledger[ended.index] = outcome.task
        else:
            self._failure(ended, outcome)

    def _cost(self, pod: EndedPod) -> None:
        tally = self._tally
        self.counts.pods.append(pod)
        tally.saved_mi_seconds += pod.saved or 0
        if pod.used is not None:
            tally.measured_mi_seconds += pod.reserved
            tally.used_mi_seconds += pod.used
        if self._context.snapshot.keeps_history:
            tally.unsent_history = merge(tally.unsent_history, activity_of(pod), self._context.now)

    def _success(self, ended: Ended, success: Success) -> None:
        self._ledger[ended.index] = success.task
        self._tally.failures_in_a_row = self._tally.not_before = 0
        self._learn(success.observations)
        self.counts.attempts.append(Cause.COMPLETED)
        if ended.verdict.warnings:
            self._warn(success.message)
        if ended.verdict.warnings or success.task.attempt > 1 or len(self._attempts) < MAX_ATTEMPTS_SHOWN:
            self._attempts.append(ended.entry(success.message))

    def _failure(self, ended: Ended, failure: Failure) -> None:
        tally, retry, cause = self._tally, failure.retry, ended.verdict.cause
        tally.attempts_by_cause = tally.attempts_by_cause | {cause: tally.attempts_by_cause.get(cause, 0) + 1}
        tally.retries += failure.is_retried
        tally.failures += retry.counts
        tally.no_larger_node |= retry.no_larger_node
        if retry.job_backoff_until is not None:
            tally.failures_in_a_row, tally.not_before = tally.failures_in_a_row + 1, retry.job_backoff_until
        self._learn(failure.observations)
        self.counts.attempts.append(cause)
        self.counts.retries_with_more += retry.grew and failure.is_retried
        self._attempts.append(ended.entry(failure.message, failure.next_step))
        self.events.append(Event(cause, failure.message, warning=True))
        if retry.task.finished:
            self._fail_task(TaskFailure(ended.index, retry.task, cause, failure.message))
        else:
            self._ledger[ended.index] = retry.task
        if retry.fails_job:
            self.ending(failed(retry.task.reason, failure.message, cause))

    def task_failures(self, failures: Iterable[TaskFailure]) -> None:
        for failure in failures:
            self._fail_task(failure)
            self.events.append(Event(failure.task.reason, failure.message, warning=True))

    def creating(self, decision: CreateDecision) -> None:
        self._tally.obstacle = decision.obstacle
        self.task_failures([decision.failure] if decision.failure else [])
        self.ending(decision.ending)

    def handover(self, handover: Handover) -> None:
        tally = self._tally
        if handover.taken:
            tally.outbox, tally.outbox_start = tally.outbox[handover.taken :], tally.outbox_start + handover.taken
        if handover.problem:
            self.notes([handover.problem])
        elif "profile" in tally.notes:
            tally.notes = {topic: line for topic, line in tally.notes.items() if topic != "profile"}

    def history(self, handover: HistoryHandover) -> None:
        tally = self._tally
        if handover != (tally.unsent_history, tally.history_batch):
            tally.unsent_history, tally.history_batch = handover

    def pruned_for_quota(self, pods: int) -> None:
        line = "Finished pods use up the namespace's count/pods quota, so this job's oldest are deleted to make room."
        self.notes([Note("quota", line)])
        self.events.append(Event("PodsPruned", f"{line} This time: {count_of(pods, 'pod')}.", warning=True))

    def _fail_task(self, failure: TaskFailure) -> None:
        index, task, cause, message = failure
        self._ledger[index] = task
        self._tally.last_failure = LastFailure(index=index, cause=cause, reason=task.reason, message=message)
        self.counts.capped += task.reason == Reason.MEMORY_CAP_REACHED

    def _warn(self, message: str) -> None:
        """Of a kill that does not decide the outcome."""
        self.notes([Note("warning", f"Warning: {message}")])
        self.events.append(Event("KillTolerated", message, warning=True))

    def _learn(self, observations: Iterable[Observation]) -> None:
        tally = self._tally
        for seen in observations:
            if learns_from_siblings(self._context):
                history = add_observation(tally.siblings.get(seen.container) or History(), seen)
                tally.siblings = tally.siblings | {seen.container: history}
            if self._context.spec.memory.profile and len(tally.outbox) < MAX_OUTBOX:
                tally.outbox = (*tally.outbox, seen)


def _new_ledger(context: Context) -> Ledger:
    spec, total = context.spec, context.task_count
    tally = Tally(work_queue=spec.task_count is None and spec.parallelism is not None)
    ledger = NamedLedger(spec.first_container, tally) if spec.tasks else Ledger(tally)
    chosen = runs_in(mask_of(parse_ranges(spec.indexes, total), total)) if spec.indexes else [range(total)]
    for run in chosen:
        ledger.extend(run.start - len(ledger), State.SKIPPED)
        ledger.extend(len(run))
    ledger.extend(total - len(ledger), State.SKIPPED)
    return ledger
