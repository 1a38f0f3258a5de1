"""The size that a failed pod really had."""

from memoryaware.api.causes import Cause
from memoryaware.api.report import LARGEST_PAGE
from memoryaware.api.size import Size
from memoryaware.diagnosis import Verdict
from memoryaware.views.pod import Pod
from memoryaware.views.raised import grown_of, with_quantities


def size_at_death(pod: Pod, verdict: Verdict) -> Size:
    """A resize can land just after the kill that it was meant to prevent. That size has not been tried."""
    size = _before_resize(pod, verdict) or pod.size
    for shortage in verdict.shortages if pod.report else ():
        container, seen = (
            size.container(shortage.container),
            pod.report and pod.report.containers.get(shortage.container),
        )
        if container and seen and seen.limit_at_kill and seen.limit_at_kill <= container.limit - LARGEST_PAGE:
            request = container.request * seen.limit_at_kill // container.limit
            size = size.with_container(container._replace(request=request, limit=seen.limit_at_kill))
    return size


def _before_resize(pod: Pod, verdict: Verdict) -> Size | None:
    """For a container that restarts in its pod, and whose failed run did not have the size that we asked for since."""
    grown, container = grown_of(pod), next((each for each in pod.containers if each.name == verdict.container), None)
    if not (grown and grown.restart and container and container.name == grown.restart.container and verdict.shortages):
        return None
    # The kernel obeys a new limit at once. A runtime that sizes itself by the limit does from its next run on.
    first_run_with_it = grown.restart.run + (verdict.cause is Cause.RUNTIME_OUT_OF_MEMORY)
    had_it = grown.restart.in_force and container.restarts - (container.exit is None) >= first_run_with_it
    return None if had_it else with_quantities(pod.size, grown.too_small)
