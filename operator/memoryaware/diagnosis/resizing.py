"""Why the kubelet has not applied a resize, from the condition PodResizePending."""

from typing import NamedTuple

from memoryaware.diagnosis.reading import quote
from memoryaware.views.fields import text
from memoryaware.views.pod import Pod


class Obstacle(NamedTuple):
    reason: str
    """For an Event."""
    what: str
    """A sentence with no full stop."""


def resize_obstacle(pod: Pod) -> Obstacle | None:
    pending = pod.conditions.get("PodResizePending")
    if pending is None:
        return None
    said = text(pending, "message")
    if text(pending, "reason") != "Infeasible":
        return Obstacle("NoRoomToGrow", f"Node {pod.node} has no room for now to grow the pod in place")
    if "enough capacity" in said:
        return Obstacle("NoRoomToGrow", f"Node {pod.node} is too small to grow the pod in place")
    # Swap, or a static CPU or memory manager.
    what = f"The kubelet on {pod.node} cannot grow the pod in place: {quote(said) or 'it gives no reason'}"
    return Obstacle("CannotGrowInPlace", what)
