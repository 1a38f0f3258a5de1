"""Making a raised pod smaller again, when it finds no node."""

import math
from typing import NamedTuple

from memoryaware.api.causes import Cause
from memoryaware.api.policy_record import Raised
from memoryaware.api.size import Size
from memoryaware.api.timestamps import describe_duration
from memoryaware.diagnosis import NodeRoom, Verdict
from memoryaware.diagnosis.scheduling import NODE_PATIENCE_SECONDS
from memoryaware.memory import holds_more_than_sizes
from memoryaware.memory.caution import take_back_at, with_same_qos, with_written_requests
from memoryaware.memory.ceilings import node_ceiling
from memoryaware.memory.fitting import fit
from memoryaware.memory.sentences import describe_change
from memoryaware.policies.messages import Note
from memoryaware.policies.policies import Subject
from memoryaware.policies.work import sizing_of
from memoryaware.views.raised import ONE_REQUEST_SECONDS, change_between, raised_of, size_as_written, with_quantities

TAKEN_BACK = "RaiseTakenBack"


class TakeBack(NamedTuple):
    size: Size
    note: Note
    raised: Raised
    """The pod's annotation afterwards."""


def waits_with_raised_request(subject: Subject, now: float) -> bool:
    pod, raised = subject.pod, raised_of(subject.pod, now)
    if raised is None or pod.node or pod.ended or pod.terminating:
        return False
    # Where the webhook does not act, a copy of another pod keeps that one's annotation.
    is_copy = with_quantities(pod.size_in_spec, raised.new) != pod.size_in_spec or not (
        subject.policy.assists or abs((pod.created_at or now) - raised.at) <= ONE_REQUEST_SECONDS
    )
    return not is_copy and pod.size_in_spec.total_request > size_as_written(pod, now).total_request


def due_at(subject: Subject, verdict: Verdict, since: float, now: float) -> float:
    """A proven retry may wait for room, but not for a node that cannot come."""
    raised = raised_of(subject.pod, now)
    if not (raised and raised.is_proven):
        return take_back_at(since, verdict)
    waits = {Cause.NO_NODE_FITS: subject.policy.autoscaler_wait, Cause.WAITING_FOR_NODE: NODE_PATIENCE_SECONDS}
    return since + waits.get(verdict.cause, math.inf)


def take_back(subject: Subject, largest: NodeRoom | None, since: float, now: float) -> TakeBack | None:
    """For a pod whose `due_at` has passed. None if no smaller size would help."""
    pod, raised = subject.pod, raised_of(subject.pod, now)
    if raised is None:
        return None
    current, written, waited = pod.size_in_spec, size_as_written(pod, now), describe_duration(round(now - since))
    size, why = written, f"it found no node in {waited}, so it runs as written"
    if holds_more_than_sizes(raised.inner):
        size = with_written_requests(written, current, sizing_of(subject))
        why = f"it found no node in {waited}; its limit stays, since its heap or /dev/shm has grown"
    if raised.is_proven:
        if largest is None or holds_more_than_sizes(raised.inner):
            return None
        ceiling = node_ceiling(largest.name, largest.room)
        size = with_same_qos(written, fit(written, current, (ceiling,)).size, pod.spec, sizing_of(subject))
        why = f"no larger node came in {waited}, and this is all that {ceiling}"
    if size == current:
        return None
    note = Note(TAKEN_BACK, f"Resized to {describe_change(current, size, with_old=True)}: {why}.")
    after = raised.model_copy(
        update={"new": change_between(written, size, "", now).new, "reason": f"{raised.reason}; {why}"}
    )
    return TakeBack(size, note, after)
