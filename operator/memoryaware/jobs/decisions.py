"""The parts that several rules' decisions are made of."""

import math
from typing import NamedTuple

from memoryaware.api.causes import Cause
from memoryaware.api.ledger import State, Task
from memoryaware.api.tally import Ending
from memoryaware.api.text import sentences
from memoryaware.diagnosis import Verdict
from memoryaware.jobs.stops import Why
from memoryaware.memory import Growth
from memoryaware.views.job_pod import PodView

NEVER = math.inf


class Retry(NamedTuple):
    """What becomes of a task after a failed attempt."""

    task: Task
    lead: str = ""
    """What is said first, in whole sentences."""
    how: str | None = None
    """If it is retried, what follows the word "Retrying", as in " with 4Gi"."""
    advice: str = ""
    delay: str = ""
    fails_job: bool = False
    grew: bool = False
    counts: bool = False
    """The failure counts against `backoffLimit`."""
    job_backoff_until: int | None = None
    """Other tasks wait until then too."""
    no_larger_node: bool = False
    """An autoscaler had its turn, and brought no node that is large enough."""
    growth: Growth | None = None

    @property
    def next_step(self) -> str:
        retrying = "" if self.how is None else f"Retrying{self.delay and f' in {self.delay}'}{self.how}."
        return sentences(self.lead, retrying, self.advice)


class TaskFailure(NamedTuple):
    """A task fails for good while it has no pod."""

    task_index: int
    task: Task
    cause: Cause
    message: str


class Wait(NamedTuple):
    """Something that holds a task up, for the status."""

    task_index: int
    verdict: Verdict


class StopRequest(NamedTuple):
    pod: PodView
    why: Why
    verdict: Verdict | None = None


class Note(NamedTuple):
    """A line for the summary. It replaces the earlier line on its topic."""

    topic: str
    line: str
    reason: str | None = None
    """If set, an Event with this reason is sent when the topic first comes up."""
    warning: bool = False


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


def with_cause(task: Task, cause: Cause) -> Task:
    """With this as its latest cause."""
    return task._replace(causes=(*(each for each in task.causes if each != cause), cause))


def failed(reason: str, message: str, cause: Cause | None = None) -> Ending:
    """The ending of a job that fails."""
    return Ending(succeeded=False, reason=reason, message=message, cause=cause)
