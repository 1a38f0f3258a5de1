"""Growing a running pod when the node agent reports that it is short of memory."""

from collections.abc import Collection

import orjson

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.report import LARGEST_PAGE
from memoryaware.api.size import Role, Size, containers_of
from memoryaware.memory.fitting import fit
from memoryaware.memory.growth import grow_limits
from memoryaware.memory.task import Sizing
from memoryaware.views.container import Container
from memoryaware.views.pod import Pod

# A heap that was sized from the limit stays as it is, so only a new pod can use a new limit.
_SIZED_AT_START = (*names.SIZE_VARIABLES, "-XX:MaxRAMPercentage", "-XX:MaxRAMFraction")
_RESTARTS_ON_RESIZE = {"resourceName": "memory", "restartPolicy": "RestartContainer"}


def growable(pod_spec: Json, size: Size, workers: Collection[str], sizing: Sizing) -> list[str]:
    """The containers of a pod of this size that could use a higher limit while they run, and have room for one."""
    return [
        name
        for written, _ in containers_of(pod_spec)
        if sizing.memory.grow_in_place
        and (name := written["name"]) in workers
        and can_be_resized(pod_spec, size, name)
        and not _is_sized_at_start(written)
        and _grown(size, [name], sizing)
    ]


def can_be_resized(pod_spec: Json, size: Size, name: str) -> bool:
    """Whether Kubernetes raises this container's limit without restarting it."""
    container = size.container(name)
    has_pod_level = size.pod_limit or size.pod_request or pod_spec.get("resources")
    if container is None or not container.limit or container.role is Role.INIT or has_pod_level:
        return False
    specs = (each for each, _ in containers_of(pod_spec) if each["name"] == name)
    return not any(_RESTARTS_ON_RESIZE in (each.get("resizePolicy") or ()) for each in specs)


def grow_in_place(pod: Pod, size: Size, among: Collection[str], sizing: Sizing) -> Size | None:
    """What to resize a running pod of this size to, if any of these containers is short of memory."""
    if pod.report is None or pod.size_in_spec != size or "PodResizePending" in pod.conditions:
        return None
    reported = {each.name: limit for each in pod.containers if each.name in among and (limit := short_at(each))}
    # A report of an earlier limit is out of date. The kernel rounds a limit down to a page.
    near = [
        each.name
        for each in size.containers
        if each.name in reported and 0 <= each.limit - reported[each.name] < LARGEST_PAGE
    ]
    return _grown(size, near, sizing)


def short_at(container: Container) -> int:
    """The latest limit that the agent saw it near, thrash under, or lose a child process to. 0 if there is none."""
    report = container.report
    if report is None:
        return 0
    lost_child = container.running and not container.earlier and not (report.victim and report.victim.scope == "Node")
    return max(report.near_limit or 0, report.thrashing_at or 0, (report.limit_at_kill or 0) * lost_child)


def is_only_near(pod: Pod) -> bool:
    """Nothing has run short yet, so it might finish as it is."""
    return not any(each.report and (each.report.kills or each.report.thrashing_at) for each in pod.containers)


def _grown(size: Size, containers: list[str], sizing: Sizing) -> Size | None:
    fitted = fit(size, grow_limits(size, dict.fromkeys(containers, 0), sizing.memory), sizing.ceilings)
    return fitted.size if fitted.grew else None


def _is_sized_at_start(container: Json) -> bool:
    text = orjson.dumps([container.get(key) for key in ("command", "args", "env")]).decode()
    return any(name in text for name in _SIZED_AT_START)
