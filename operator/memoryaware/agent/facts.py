"""The little that the agent needs to know from a Pod object."""

from typing import NamedTuple

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.size import Role, containers_of


class PodFacts(NamedTuple):
    uid: str
    namespace: str
    name: str
    containers: tuple[str, ...]
    runs: dict[str, str]
    """Container names by the runtime's ID, for current and previous runs."""
    growable: frozenset[str]
    settled: bool
    """No container is about to start."""
    ended: bool


def facts_of(pod: Json) -> PodFacts:
    metadata, status = pod["metadata"], pod.get("status") or {}
    statuses = [*(status.get("initContainerStatuses") or ()), *(status.get("containerStatuses") or ())]
    states = {each["name"]: each.get("state") or {} for each in statuses}
    roles = {container["name"]: role for container, role in containers_of(pod["spec"])}
    runs = {}
    for each in statuses:
        for source in (each, (each.get("lastState") or {}).get("terminated") or {}):
            if container_id := source.get("containerID"):
                runs[container_id.rpartition("://")[2]] = each["name"]
    running = {name for name, state in states.items() if "running" in state}
    exited = {name for name, state in states.items() if "terminated" in state}
    # The phase can lag the containers by seconds.
    work_is_over = not running and all(name in exited for name, role in roles.items() if role is Role.MAIN)
    annotations = metadata.get("annotations") or {}
    leaving = "deletionTimestamp" in metadata or names.STOPPED_ANNOTATION in annotations
    return PodFacts(
        metadata["uid"],
        metadata["namespace"],
        metadata["name"],
        tuple(roles),
        runs,
        frozenset(() if leaving else annotations.get(names.GROWABLE_ANNOTATION, "").split(",")),
        settled=roles.keys() <= running | exited,
        ended=status.get("phase") in ("Succeeded", "Failed") or work_is_over,
    )
