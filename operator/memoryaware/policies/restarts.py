"""Resizing a container that ran out of memory and restarts in its own pod, as under `restartPolicy: OnFailure`.

A resize that reaches the kubelet between two runs leaves the pod's own cgroup at the old limit, and only another resize
of the running container mends that (kubernetes/kubernetes#138760). So between runs we ask for a little less than we
want, and for the rest once it runs. Until a size is seen in force, a failure is put down to the size before it.
"""

from typing import NamedTuple

from memoryaware.api.policy_record import Raised, Restart
from memoryaware.api.quantity import MI
from memoryaware.api.size import Size
from memoryaware.diagnosis import Remedy, Verdict
from memoryaware.memory.fitting import fit
from memoryaware.memory.growth import resized
from memoryaware.memory.in_place import can_be_resized
from memoryaware.policies.bounds import Bounds, fit_within
from memoryaware.policies.in_place import is_ours_to_resize, spare_quota
from memoryaware.policies.needs import growth_after
from memoryaware.policies.policies import Subject
from memoryaware.views.container import Container
from memoryaware.views.raised import change_between, grown_of, quantities_where_changed, size_at_start, with_quantities

_NUDGE = MI


class Resize(NamedTuple):
    grown: Raised
    """The annotation `memoryaware.dev/grown`."""
    size: Size | None = None
    """To ask for, once that is written."""


def is_resized_after(subject: Subject, verdict: Verdict) -> bool:
    """A resize changes no flag and no volume, so it cannot help a fixed heap or /dev/shm."""
    pod = subject.pod
    container = next((each for each in pod.containers if each.name == verdict.container), None)
    return bool(
        container
        and pod.restart_policy == "OnFailure"
        and (container.failed or container.earlier)
        and verdict.remedy is Remedy.GROW_LIMIT
        and not (verdict.full and verdict.full.size)
        and is_ours_to_resize(subject)
        and can_be_resized(pod.spec, pod.size, container.name)
    )


def next_resize(subject: Subject, verdict: Verdict, bounds: Bounds, now: float) -> Resize | None:
    pod, grown = subject.pod, grown_of(subject.pod)
    if pod.terminating or pod.ended or not is_ours_to_resize(subject):
        return None
    containers = {each.name: each for each in pod.containers}
    if grown and grown.restart and not grown.restart.in_force and grown.restart.container in containers:
        return _put_in_force(subject, grown, containers[grown.restart.container], bounds)
    if not is_resized_after(subject, verdict):
        return None
    growth, container = growth_after(subject, verdict, now), containers[verdict.container or ""]
    guesses = (grown.guesses if grown else 0) + 1 if growth.is_guess else 0
    died, wanted = growth.task.too_small, growth.task.current.container(container.name)
    if not (growth.ran_short and died and wanted) or guesses > subject.policy.memory.max_guesses:
        return None
    size = _fitted(subject, pod.size_in_spec.with_container(wanted), bounds)
    if growth.is_guess:
        size = fit(pod.size_in_spec, size, spare_quota(subject, growth.task.work.written, bounds, now)).size
    if _limit(size, container) <= _limit(pod.size_in_spec, container):
        return None
    grown = change_between(size_at_start(pod), size, f"it was {verdict.cause}, and restarts in place", now)
    grown = grown.model_copy(update={"too_small": quantities_where_changed(died, size), "guesses": guesses})
    return _put_in_force(subject, grown, container, bounds)


def _put_in_force(subject: Subject, grown: Raised, container: Container, bounds: Bounds) -> Resize | None:
    pod, asked = subject.pod, subject.pod.size_in_spec
    limit, wanted = _limit(asked, container), _limit(with_quantities(asked, grown.new), container)
    this_run = Restart(container=container.name, run=container.restarts)
    if container.running and limit >= wanted and grown.restart == this_run:
        is_in_force = pod.size == asked and not {"PodResizePending", "PodResizeInProgress"} & pod.conditions.keys()
        this_run = this_run.model_copy(update={"in_force": True})
        return Resize(grown.model_copy(update={"restart": this_run})) if is_in_force else None
    goal = max(wanted, limit + _NUDGE) if container.running else wanted - _NUDGE
    size = _fitted(subject, resized(asked, container.name, goal), bounds) if goal > limit else asked
    if size == asked or "PodResizePending" in pod.conditions:
        return None
    new = grown.new | (quantities_where_changed(size, asked) if goal > wanted else {})
    return Resize(grown.model_copy(update={"restart": this_run, "new": new}), size)


def _fitted(subject: Subject, wanted: Size, bounds: Bounds) -> Size:
    spec, size = subject.pod.spec, subject.pod.size_in_spec
    fitted = fit_within(size, wanted, spec, subject.policy.cap, bounds.rules(spec, in_quota=size), bounds)
    return fitted.size if fitted.grew else size


def _limit(size: Size, container: Container) -> int:
    own = size.container(container.name)
    return own.limit if own else 0
