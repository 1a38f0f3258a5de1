"""The annotation `memoryaware.dev/last-failure`: one line on a Job and its CronJob, which outlasts pods and Events.

    2026-03-01T02:14:05Z OOMKilled at 64Mi; its next pod gets 128Mi

It is built from causes and sizes alone, so no text from a log can reach it. A new leader reads it back, which makes
the time, the prefix and the marks below a stored format.
"""

from typing import NamedTuple

from memoryaware.api.causes import BLOCKING_CAUSES, MEMORY_CAUSES, WAITING_CAUSES, Cause
from memoryaware.api.quantity import describe_bytes
from memoryaware.api.size import Size
from memoryaware.api.text import clean
from memoryaware.api.timestamps import format_time, parse_time

# `kubectl describe` cuts an annotation's line here.
MAX_LENGTH = 138

_PAST = "Succeeded since. Earlier: "
_FALSE_SUCCESS = ", reported as success"
_DELETED = f"{Cause.DISRUPTED} (deleted)"
_JOB_DEADLINE = f"{Cause.DEADLINE_EXCEEDED} (the Job's activeDeadlineSeconds)"
_ROOM = MAX_LENGTH - len(_PAST) - len(format_time(0)) - 1
_STUCK = (*BLOCKING_CAUSES, *WAITING_CAUSES)
_LONGEST_BACKOFF_SECONDS = 600
_ABOUT_THE_REQUEST = (Cause.EVICTED_FOR_MEMORY, Cause.NODE_OUT_OF_MEMORY, Cause.NO_NODE_FITS)


class Success(NamedTuple):
    """A Job that completed."""

    created: float = 0
    is_own: bool = False
    """It is the Job that had the failure, so it follows that whatever the nodes' clocks say."""


class LastFailure(NamedTuple):
    at: int
    what: str
    is_past: bool = False
    """A success has followed it."""

    def __str__(self) -> str:
        return f"{_PAST * self.is_past}{format_time(self.at)} {self.what}"

    @property
    def is_false_success(self) -> bool:
        return _FALSE_SUCCESS in self.what

    def outranks(self, other: "LastFailure") -> bool:
        """Within one Job, the latest is shown, with some exceptions.

        A Job that fails deletes its other pods, whose ends must not hide why it failed. Its deadline says less than a
        pod that was failing or stuck then. And nothing else on a Job shows a false success.
        """
        return (self._weight_beside(other), self.at) >= (other._weight_beside(self), other.at)

    def _weight_beside(self, other: "LastFailure") -> int:
        if self.what.startswith(_DELETED):
            return 0
        if self.what.startswith(_JOB_DEADLINE):
            return 2 if self.at - other.at > _LONGEST_BACKOFF_SECONDS and not other.what.startswith(_STUCK) else 1
        return 2 + self.is_false_success

    def after(self, success: Success) -> "LastFailure":
        """A later run makes up for any failure, and its own Job's success for all but a false success."""
        is_made_up = not self.is_false_success if success.is_own else success.created >= self.at + self.is_false_success
        return self._replace(is_past=self.is_past or is_made_up)


def read_last_failure(annotation: str) -> LastFailure | None:
    time, _, what = annotation.removeprefix(_PAST).partition(" ")
    at = parse_time(time)
    is_ours = at is not None and time.endswith("Z") and at >= 0
    return LastFailure(int(at or 0), clean(what, _ROOM), annotation.startswith(_PAST)) if is_ours else None


class Amount(NamedTuple):
    """The one figure that a line has room for."""

    size: int
    is_request: bool = False

    def __str__(self) -> str:
        return "a request of " * self.is_request + describe_bytes(self.size)


def amount_of(cause: str, request: int, limit: int) -> Amount:
    return Amount(request, True) if cause in _ABOUT_THE_REQUEST or not limit else Amount(limit)


def amount_in(size: Size, container: str | None, cause: str) -> Amount:
    if own := size.container(container):
        return amount_of(cause, own.request, own.limit or size.pod_limit)
    is_limited = size.pod_limit or any(each.limit for each in size.containers)
    return amount_of(cause, size.total_request, size.total_limit if is_limited else 0)


def pod_failure(
    at: float,
    cause: str,
    amount: Amount,
    step: str,
    *,
    exit_code: int | None = None,
    is_suspected: bool = False,
    is_false_success: bool = False,
    was_deleted: bool = False,
) -> LastFailure:
    """`step` says what we did about it."""
    if was_deleted and cause == Cause.DISRUPTED:
        head = _DELETED
    elif is_suspected and cause in MEMORY_CAUSES:
        head = f"{cause} (suspected)"
    else:
        head = f"{cause} (exit code {exit_code})" if exit_code and cause == Cause.APPLICATION_ERROR else cause
    size = f" at {amount}" if amount.size else ""
    return LastFailure(max(0, int(at)), clean(f"{head}{size}{_FALSE_SUCCESS * is_false_success}; {step}", _ROOM))


def job_deadline(at: float) -> LastFailure:
    return LastFailure(max(0, int(at)), f"{_JOB_DEADLINE}; not raised")
