"""A task raised from earlier runs, or on a guess, might have run as written, so that raise must harm nobody."""

from memoryaware.api.ledger import Task
from memoryaware.api.quantity import MI, describe_bytes
from memoryaware.api.size import Size
from memoryaware.diagnosis import is_admission_denial
from memoryaware.diagnosis.refusals import refusing_rule
from memoryaware.jobs.context import Ceilings, Context
from memoryaware.jobs.decisions import Note
from memoryaware.jobs.rules.learning import work_of
from memoryaware.memory.caution import risk_of, with_same_qos, with_written_requests
from memoryaware.memory.ceilings import Ceiling, Measure
from memoryaware.memory.fitting import fit, is_above
from memoryaware.memory.learning import as_written
from memoryaware.memory.quotas import spare_share
from memoryaware.memory.sentences import describe_change

# A retry that a guardrail refuses is tried with half as much more, this many times.
_HALVINGS = 3


def written_size(context: Context, index: int) -> Size:
    return context.as_admitted(as_written(work_of(context, index), context.sizing()))


def is_unproven(context: Context, task: Task) -> bool:
    """Its size may rest on a profile alone. In a job from `kubectl maj retry`, it rests on the task's own kills."""
    is_learned = context.snapshot.profile is not None and task.too_small is None and not context.job.resume_from
    # The author of a Job that a policy took over never asked for guesses.
    return is_learned or (context.job.is_taken_over and task.guesses > 0)


def is_raise_denied(context: Context) -> bool:
    """An admission rule refused a task's pod, though the dry run of the pod as written had passed."""
    refusal = context.snapshot.refusal
    return refusal is not None and refusal.index is not None and is_admission_denial(refusal.message)


def spare_quota(context: Context, written: Size) -> Ceilings:
    snapshot, at_once = context.snapshot, min(context.spec.slots, context.task_count)
    return spare_share(
        snapshot.quotas, context.admitted_spec, written, at_once, snapshot.neighbours.demand, context.now
    )


def without_harm(context: Context, index: int, task: Task, wanted: Size) -> tuple[Size, list[Note]]:
    """For a task that `is_unproven`. If its pod finds no node, `pending` replaces it with one as written."""
    written, snapshot, spec = written_size(context, index), context.snapshot, context.admitted_spec
    refusal = snapshot.refusal if snapshot.refusal and snapshot.refusal.index is not None else None
    is_denied = is_raise_denied(context)
    if not is_above(wanted, written):
        # A rule may refuse a lowered size too.
        return written if is_denied else wanted, []
    size, why = wanted, ""
    if wanted.total_request > written.total_request and (risk := risk_of(spec, snapshot.neighbours, context.is_queued)):
        size, why = with_written_requests(written, wanted, context.sizing()), risk.value
    fitted = fit(written, size, spare_quota(context, written))
    size, why = (
        with_same_qos(written, fitted.size, spec, context.sizing()),
        f"this is all that {fitted.ceiling}" if fitted.ceiling else why,
    )
    reason = "NotRaised"
    if refusal:
        size, why = written, f"{refusing_rule(refusal.message) if is_denied else 'the API server'} refused a pod"
        reason = "RaiseRefused"
    source = "it may need" if task.guesses else "earlier runs needed"
    line = f"A task did not get the size that {source} ({describe_change(written, wanted)}), since {why}."
    return size, [Note(reason, line, reason, warning=reason == "RaiseRefused")] if why else []


def below_refusal(context: Context, index: int, too_small: Size, size: Size) -> tuple[Size, list[Note]]:
    """A guardrail does not say how much it would allow. If none of these sizes passes, the task is blocked."""
    refusal = context.snapshot.refusal
    if not (refusal and refusal.index == index and refusal.tries <= _HALVINGS and is_admission_denial(refusal.message)):
        return size, []
    amount = too_small.total_limit + ((size.total_limit - too_small.total_limit) >> refusal.tries) // MI * MI
    smaller = fit(too_small, size, (Ceiling(amount, Measure.POD_LIMIT, "", ""),))
    if not smaller.grew or smaller.size == size:
        return size, []
    needed, rule = describe_bytes(size.total_limit), refusing_rule(refusal.message)
    line = f"A retry needed {needed}, which {rule} refused, so it asks for less."
    return smaller.size, [Note("RaiseRefused", line, "RaiseRefused", warning=True)]
