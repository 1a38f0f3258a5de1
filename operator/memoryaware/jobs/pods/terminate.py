"""The pods to stop."""

from collections.abc import Iterable

from memoryaware.jobs.actions import StopPod
from memoryaware.jobs.decisions import StopRequest
from memoryaware.jobs.stops import Stop, Why


def first_for_each_pod(requests: Iterable[StopRequest]) -> dict[int, StopRequest]:
    """By task."""
    chosen: dict[int, StopRequest] = {}
    for request in requests:
        chosen.setdefault(request.pod.index, request)
    return chosen


def stop_pod(request: StopRequest, now: float) -> StopPod:
    view, why, verdict = request
    running = tuple(each.name for each in view.read().containers if not each.terminated) if why is Why.DEAD else ()
    mark = Stop(why, int(now), verdict, running).to_annotation()
    return StopPod(view, mark, keep_logs=bool(view.node) and (verdict is not None or why is Why.FINISHED))
