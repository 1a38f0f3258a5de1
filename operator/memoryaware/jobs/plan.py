"""The steps of a plan, in order. Each step is given what it depends on, so the order can be read off the arguments."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from memoryaware.api.causes import Reason
from memoryaware.api.events import Event
from memoryaware.api.ledger import Ledger
from memoryaware.api.ledger_format import DamagedLedgerError
from memoryaware.api.status import ConditionType, Status
from memoryaware.api.timestamps import parse_time
from memoryaware.diagnosis.wants import Wants
from memoryaware.jobs.actions import Create, PatchMetadata, Plan, RemoveFinalizer, Resize
from memoryaware.jobs.context import Context
from memoryaware.jobs.decisions import NEVER, StopRequest, Wait
from memoryaware.jobs.observe.attempts import Observed, observe
from memoryaware.jobs.observe.classify import Pods, classify
from memoryaware.jobs.pods.create import creates, trial_pod
from memoryaware.jobs.pods.finalizers import clean_up
from memoryaware.jobs.pods.patch import metadata_patches, resizes
from memoryaware.jobs.pods.terminate import first_for_each_pod, stop_pod
from memoryaware.jobs.record import Record
from memoryaware.jobs.rules.completion import decide_completion
from memoryaware.jobs.rules.create_errors import decide_creating
from memoryaware.jobs.rules.deferral import may_defer, write_due_at
from memoryaware.jobs.rules.history import hand_over_history
from memoryaware.jobs.rules.in_place import applied_resizes, decide_in_place
from memoryaware.jobs.rules.learning import hand_over
from memoryaware.jobs.rules.new_pods import decide_new_pods
from memoryaware.jobs.rules.outcome import decide_outcome
from memoryaware.jobs.rules.pending import decide_pending
from memoryaware.jobs.rules.spec_changes import decide_cap_change, decide_resumption
from memoryaware.jobs.rules.start import Starts, decide_starts, ready_tasks
from memoryaware.jobs.rules.termination import decide_surplus, decide_termination
from memoryaware.jobs.snapshot import Snapshot
from memoryaware.jobs.status.build import build_status
from memoryaware.jobs.status.facts import Facts
from memoryaware.jobs.status.halted import halted_status
from memoryaware.views.job_pod import PodView


def plan(snapshot: Snapshot) -> Plan:
    job, reading = snapshot.job, snapshot.job.reading
    if job.terminating:
        return abandon(snapshot.pods)
    try:
        stored = job.ledger
    except DamagedLedgerError as error:
        message = (
            f"status.ledger cannot be read, as {error}. Nothing is done until the operator or the job is replaced."
        )
        return _halt(snapshot, Reason.UNREADABLE_LEDGER, message, for_good=False)
    if job.status.finished:
        is_usable = reading.spec is not None and stored is not None
        tidying = (
            _plan_finished(Context(snapshot, reading.spec)) if reading.spec and is_usable else abandon(snapshot.pods)
        )
        return _with_ttl(snapshot, tidying)
    if reading.spec is None or (reading.problem and stored is None):
        return _halt(snapshot, Reason.INVALID_SPEC, reading.problem, for_good=stored is None)
    context = Context(snapshot, reading.spec)
    return _plan_without_status(context) or _plan_unfinished(context)


def abandon(pods: Iterable[PodView]) -> Plan:
    """For the pods of a job that is going or gone. The garbage collector deletes them, if that is what was asked."""
    return Plan(finalizer_removals=[RemoveFinalizer(pod) for pod in pods if pod.has_finalizer])


def _plan_without_status(context: Context) -> Plan | None:
    """Only first attempts and tidying, while the status can wait. None if it cannot."""
    ledger, due_at = context.job.ledger, write_due_at(context)
    if ledger is None or context.now >= due_at:
        return None
    pods = classify(context, ledger)
    if not may_defer(context, ledger, pods):
        return None
    ready = ready_tasks(context, ledger, pods, vacated=sum(pod.ended for pod in pods.current.values()))
    starts = decide_starts(context, ledger, pods, ready.tasks) if ready.tasks else Starts()
    has_news = any(note.topic not in ledger.tally.notes for note in starts.notes)
    if starts.failures or starts.needs_nodes or has_news:
        return None
    cleanup = clean_up(context, ledger, pods, len(starts.sizes))
    return Plan(
        creates=creates(context, ledger, starts),
        finalizer_removals=cleanup.finalizer_removals,
        prunes=cleanup.prunes,
        settled=cleanup.settled,
        is_partial=True,
        wake_at=min(due_at, ready.wake_at),
    )


def _plan_unfinished(context: Context) -> Plan:
    record = Record(context)
    ledger, snapshot = record.ledger, context.snapshot
    record.resumption(decide_resumption(context, ledger))
    if cap_change := decide_cap_change(context, ledger):
        record.cap_change(cap_change)
    if context.long_pod_names:
        record.long_pod_names()

    pods = classify(context, ledger)
    observed = observe(context, ledger, pods)

    live = _decide_live_pods(context, record, pods, observed)
    recorded = _decide_outcomes(context, record, observed)
    pods = pods.after_recording(recorded, still_live=[each.index for each in observed.ended if each.is_live])
    completion = decide_completion(context, ledger, pods, live.waits, record.attempts, observed.finishing)
    record.ending(completion.ending)
    new = _decide_new_attempts(context, record, pods, live.saw_new_pod)

    needs_nodes = live.needs_nodes or len(recorded) < len(observed.ended) or bool(cap_change and cap_change.needs_nodes)
    wants = Wants.union([observed.wants, new.wants, Wants(capacity=needs_nodes)])
    is_fresh = context.job.ledger is None and not (
        snapshot.pods or snapshot.refusal or record.events or context.long_pod_names
    )
    if is_fresh and (wants.trial or new.creates):
        # A new job's first status holds no decision, so its pods need not wait for it to be written.
        return Plan(wants=wants, creates=new.creates, wake_at=context.now)

    requested = first_for_each_pod(live.stops)
    stopping = requested.keys() | (each.view.index for each in observed.stopping) | observed.finishing
    stops = [*requested.values(), *decide_surplus(context, ledger, pods, observed, stopping)]
    batch = snapshot.settings.batch
    handover = hand_over(context, ledger.tally)
    record.handover(handover)
    record.history(hand_over_history(context, record.ledger.tally))
    cleanup = clean_up(context, ledger, pods, len(new.creates), new.pods_to_free)
    if new.pods_to_free and cleanup.prunes:
        record.pruned_for_quota(len(cleanup.prunes))

    final, text = record.close()
    shown = build_status(Facts(context, ledger, pods, live.waits, record.attempts), text)
    more_to_stop = context.now if len(stops) > batch else NEVER
    actions = Plan(
        creates=new.creates,
        stops=[stop_pod(each, context.now) for each in stops[:batch]],
        resizes=live.resizes,
        patches=live.patches,
        deletes=list(live.deletes),
        finalizer_removals=cleanup.finalizer_removals,
        prunes=cleanup.prunes,
        settled=cleanup.settled,
        profile_update=handover.update,
        history_batch=record.ledger.tally.history_batch,
        events=[*record.events, *shown.events],
        counts=record.counts,
        blocked=shown.blocked,
        wants=wants,
        cached_verdicts=dict(observed.cached_verdicts),
        wake_at=min(observed.wake_at, live.wake_at, completion.wake_at, new.wake_at, more_to_stop),
    )
    return _with_status(context, actions, shown.status, final)


class _LivePods(NamedTuple):
    saw_new_pod: bool
    waits: Sequence[Wait]
    stops: Sequence[StopRequest]
    deletes: Sequence[PodView]
    resizes: list[Resize]
    patches: list[PatchMetadata]
    needs_nodes: bool
    wake_at: float


def _decide_live_pods(context: Context, record: Record, pods: Pods, observed: Observed) -> _LivePods:
    ledger = record.ledger
    new = decide_new_pods(context, ledger, pods)
    record.new_pods(pods, new.accepted)
    record.new_sizes(applied_resizes(context, ledger, pods))
    pending = decide_pending(context, ledger, observed)
    record.pending(pending)
    in_place = decide_in_place(context, ledger, observed)
    record.notes(in_place.notes)
    record.warnings(observed.running_with_news)
    termination = decide_termination(context, pods, observed)
    return _LivePods(
        saw_new_pod=bool(new.accepted),
        waits=[*pending.waits, *termination.waits],
        stops=[*new.stops, *pending.stops, *in_place.stops, *termination.stops],
        deletes=termination.deletes,
        resizes=resizes(in_place),
        patches=metadata_patches(context, pods, in_place),
        needs_nodes=pending.needs_nodes,
        wake_at=min(pending.wake_at, in_place.wake_at, termination.wake_at),
    )


def _decide_outcomes(context: Context, record: Record, observed: Observed) -> list[int]:
    """One by one, since each outcome uses up budgets that the next depends on. Returns the tasks that were recorded."""
    recorded = []
    for ended in observed.ended:
        if outcome := decide_outcome(context, record.ledger, ended):
            record.outcome(ended, outcome)
            recorded.append(ended.index)
    return recorded


class _NewAttempts(NamedTuple):
    creates: list[Create]
    pods_to_free: int
    wants: Wants
    wake_at: float


def _decide_new_attempts(context: Context, record: Record, pods: Pods, saw_new_pod: bool) -> _NewAttempts:
    ledger = record.ledger
    ready = ready_tasks(context, ledger, pods)
    decision = decide_creating(context, ledger, pods, len(ready.tasks), saw_new_pod)
    record.creating(decision)
    starts = decide_starts(context, ledger, pods, ready.tasks) if decision.may_create else Starts()
    record.notes(starts.notes)
    record.task_failures(starts.failures)
    return _NewAttempts(
        creates(context, ledger, starts),
        decision.pods_to_free,
        Wants(capacity=starts.needs_nodes, trial=trial_pod(context) if starts.needs_trial else None),
        # A task's failure may have settled the job.
        min(ready.wake_at, decision.wake_at, context.now if starts.failures else NEVER),
    )


def _plan_finished(context: Context) -> Plan:
    record = Record(context)
    pods = classify(context, record.ledger)
    handover = hand_over(context, record.ledger.tally)
    record.handover(handover)
    record.history(hand_over_history(context, record.ledger.tally))
    cleanup = clean_up(context, record.ledger, pods)
    actions = Plan(
        deletes=[view for view in (*pods.duplicates, *pods.proxy_only) if not view.terminating],
        finalizer_removals=cleanup.finalizer_removals,
        prunes=cleanup.prunes,
        settled=cleanup.settled,
        profile_update=handover.update,
        history_batch=record.ledger.tally.history_batch,
        events=record.events,
    )
    ledger, text = record.close()
    status = context.job.status.model_copy(update={"ledger": text, "observed_generation": context.job.generation})
    return _with_status(context, actions, status, ledger)


def _with_status(context: Context, actions: Plan, status: Status, ledger: Ledger) -> Plan:
    is_unchanged = status.__dict__ == context.job.status.__dict__
    return actions if is_unchanged else replace(actions, status=status, ledger=ledger)


def _with_ttl(snapshot: Snapshot, actions: Plan) -> Plan:
    ttl, status = snapshot.job.raw_spec.get("ttlSecondsAfterFinished"), snapshot.job.status
    final = status.condition(ConditionType.COMPLETE) or status.condition(ConditionType.FAILED)
    if not (isinstance(ttl, int) and final):
        return actions
    due = (parse_time(final.last_transition_time) or snapshot.now) + ttl
    if snapshot.now < due:
        return replace(actions, wake_at=due)
    return replace(actions, delete_job=not (actions.profile_update or actions.history_batch or actions.status))


def _halt(snapshot: Snapshot, reason: Reason, message: str, for_good: bool) -> Plan:
    earlier, status = snapshot.job.status, halted_status(snapshot.job, snapshot.now, reason, message, for_good)
    if earlier.finished or status.__dict__ == earlier.__dict__:
        return Plan()
    return Plan(status=status, events=[Event(reason, message, warning=True)])
