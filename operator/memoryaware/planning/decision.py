"""What becomes of a task after one of its attempts."""

from typing import NamedTuple

from memoryaware.api.ledger import State, Task


class Decision(NamedTuple):
    task: Task
    next_step: str
    """What comes next or what to do, in whole sentences."""
    fails_job: bool = False
    grew: bool = False


def again(task: Task, skips_backoff: bool) -> Task:
    return task._replace(state=State.DUE, attempt=task.attempt + 1, skips_backoff=skips_backoff)


def given_up(task: Task, reason: str) -> Task:
    """What only a retry needs is dropped, so that failed tasks share rows in the ledger."""
    return task._replace(
        state=State.FAILED,
        reason=reason,
        not_before=0,
        blocked_since=0,
        blocked_for=0,
        avoid_node="",
        skips_backoff=False,
    )


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))
