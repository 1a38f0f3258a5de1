"""Keeping what an attempt's message says of its retry true.

The message is written when the attempt ends, and its Event keeps those words: "Retrying in 10s". The status is read
later, so it is written again from the attempt's `nextStep` until the retry is made. The clock plays no part, so time
alone causes no write.
"""

from memoryaware.api.ledger import State
from memoryaware.api.status import Attempt
from memoryaware.api.text import sentences
from memoryaware.api.timestamps import format_time
from memoryaware.jobs.progress import LedgerView, is_wanted


def up_to_date(attempt: Attempt, ledger: LedgerView) -> Attempt:
    step = attempt.next_step
    if step is None or attempt.index >= len(ledger):
        return attempt
    task, tally = ledger[attempt.index], ledger.tally
    was_retried = (task.attempt - 1 if task.state is State.DUE else task.attempt) > attempt.attempt
    is_due = task.state is State.DUE and not tally.ending and is_wanted(ledger, task)
    if was_retried:
        retry = f"Retried{step.how or ''}."
    elif is_due:
        not_before = max(task.not_before, 0 if task.skips_backoff else tally.not_before)
        retry = f"Retrying{step.how or ''}{f', not before {format_time(not_before)}' if not_before else ''}."
    else:
        retry = "" if step.how is None else "It was not retried after all."
    is_reopened = step.how is None and retry
    parts = ("The cap has been raised since.", retry) if is_reopened else (retry, step.advice or "")
    update = {"message": sentences(step.lead, *parts), "next_step": None if was_retried or tally.ending else step}
    return attempt.model_copy(update=update)
