"""The ledger that a plan starts from, brought in line with the spec."""

from memoryaware.api import ledger_format
from memoryaware.api.causes import Reason
from memoryaware.api.indexes import mask_of, parse_ranges, runs_in
from memoryaware.api.ledger import Ledger, State, Task
from memoryaware.api.quantity import describe_bytes
from memoryaware.api.spec import Spec
from memoryaware.api.tally import Tally
from memoryaware.api.text import count_of
from memoryaware.planning.draft import Draft
from memoryaware.planning.snapshot import Snapshot
from memoryaware.sizing.fitting import fit


def open_draft(snapshot: Snapshot, spec: Spec) -> Draft:
    stored = snapshot.job.ledger
    draft = Draft(snapshot, spec, _new_ledger(spec) if stored is None else stored.copy())
    if stored is None and snapshot.job.resume_from:
        _resume(draft, snapshot.job.resume_from)
    if draft.tally.ending is None:
        if draft.tally.work_queue and not draft.ledger.count(State.SUCCEEDED):
            draft.ledger.extend(spec.slots - len(draft.ledger))
        if draft.cap.amount > draft.tally.cap:
            _reopen_capped_tasks(draft)
        if not draft.plan.wants:
            draft.tally.cap = draft.cap.amount
    return draft


def _new_ledger(spec: Spec) -> Ledger:
    ledger = Ledger(Tally(work_queue=spec.completions is None and spec.parallelism is not None))
    total = spec.slots if spec.completions is None else spec.completions
    chosen = runs_in(mask_of(parse_ranges(spec.indexes, total), total)) if spec.indexes else [range(total)]
    for run in chosen:
        ledger.extend(run.start - len(ledger), State.SKIPPED)
        ledger.extend(len(run))
    ledger.extend(total - len(ledger), State.SKIPPED)
    return ledger


def _resume(draft: Draft, text: str) -> None:
    """Take over the sizes that an earlier job's tasks had reached."""
    try:
        earlier = ledger_format.decode(text)
    except ledger_format.DamagedLedgerError as error:
        draft.note("resume", f"Tasks start as written: the record of the earlier job is unusable, as {error}.")
        return
    for index in range(min(len(earlier), len(draft.ledger))):
        size = earlier[index].size
        if size and draft.ledger[index].state is State.NEW and all(map(size.container, draft.own_containers)):
            draft.ledger[index] = Task(size=size)


def _reopen_capped_tasks(draft: Draft) -> None:
    reopened = 0
    for index in draft.ledger.indexes(State.FAILED):
        task = draft.ledger[index]
        if task.reason != Reason.MEMORY_CAP_REACHED or not task.size or not task.too_small:
            continue
        ceilings = draft.ceilings(task.held_to_node)
        if ceilings and fit(task.too_small, task.size, ceilings).grew:
            draft.ledger[index] = task._replace(
                state=State.DUE, attempt=task.attempt + 1, reason="", skips_backoff=True
            )
            reopened += 1
    if not reopened:
        return
    draft.tally.retries += reopened
    latest = draft.tally.last_failure
    if latest and draft.ledger[latest.index].state is not State.FAILED:
        draft.tally.last_failure = None
    cap = describe_bytes(draft.cap.amount)
    line = f"The cap was raised to {cap}, which gave {count_of(reopened, 'task')} another try."
    draft.note("cap", line)
    draft.announce("CapRaised", line)
