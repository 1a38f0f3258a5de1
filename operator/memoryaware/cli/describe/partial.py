"""A container's state, where a paste leaves it out: from the pod's Events, or its row of `kubectl get pods`."""

import re
from collections.abc import Iterable

from memoryaware.api.base import Json
from memoryaware.diagnosis.reading import read_events
from memoryaware.views.fields import dig, mapping, objects, text

_LISTED = re.compile(r"(?:pod/)?([a-z0-9][a-z0-9.-]{0,252}) +\d{1,3}/\d{1,3} +(?:Init:)?([A-Za-z]{1,40}) +\d")
_ENDED = ("Error", "OOMKilled", "StartError", "ContainerCannotRun")
_PULL = re.compile(r"ErrImagePull|ImagePullBackOff|(?:Failed to pull|Back-off pulling) image")
_CONFIG = re.compile(r"Error: (?:(?:secret|configmap)s? \"|couldn't find key|container has runAsNonRoot)")
_START = re.compile(r"Error: failed to (?:start container|create containerd task)|OCI runtime (?:create|start) failed")
_CREATE = re.compile(
    r"Error: (?:container create failed|failed to (?:generate|create) container|Error response from|set memory limit)"
)
_PROBE = re.compile(r"failed (?:liveness|startup) probe")


def listed_statuses(lines: Iterable[str]) -> dict[str, str]:
    """The STATUS column, by pod."""
    rows = (_LISTED.search(line[:600]) for line in lines if "/" in line)
    return {row[1]: row[2] for row in rows if row}


def likely_state(events: list[Json], listed: str = "", uid: str = "") -> Json:
    """Empty if nothing shows that a container is in trouble."""
    state: Json = {}
    for reason, message, *_ in read_events(events, "uid", uid):
        waiting = text(state, "waiting", "reason")
        is_over = (reason == "Started" and waiting) or (reason, waiting) == ("Pulled", "ImagePullBackOff")
        # What came before the scheduler's Event was another pod's of the same name.
        if is_over or reason in ("Scheduled", "FailedScheduling"):
            state = {}
        elif reason == "BackOff" and "restarting failed container" in message:
            state = state if "terminated" in state else _ended("Error")
        else:
            state = _shown_by(reason, message) or state
    if listed in _ENDED and text(state, "terminated", "reason") in ("", "Error"):
        return _ended(listed)
    return state or (_ended("Error") if listed == "CrashLoopBackOff" else {})


def with_likely_state(pod: Json, events: list[Json]) -> Json:
    """For a saved pod of one container, whose status was cut before it says what happened."""
    containers, statuses = objects(pod, "spec", "containers"), objects(pod, "status", "containerStatuses")
    is_cut = all(
        dig(each, "state", "waiting", "reason") == "CrashLoopBackOff" and not each.get("lastState") for each in statuses
    )
    is_alone = len(containers) == 1 and not objects(pod, "spec", "initContainers")
    if not (is_cut and is_alone and text(pod, "status", "phase") == "Pending"):
        return pod
    state = likely_state(events, uid=text(pod, "metadata", "uid"))
    known = {"containerStatuses": [{"name": text(containers[0], "name"), "state": state}]}
    return pod | {"status": mapping(pod, "status") | known} if state else pod


def _shown_by(reason: str, message: str) -> Json:
    if reason == "Killing" and _PROBE.search(message):
        return _ended("Error")
    if not reason.startswith(("Failed", "BackOff")) or reason == "FailedCreatePodSandBox":
        return {}
    if _PULL.search(message):
        return {"waiting": {"reason": "ImagePullBackOff", "message": message}}
    if _CONFIG.match(message):
        return {"waiting": {"reason": "CreateContainerConfigError", "message": message}}
    if _START.search(message):
        return _ended("StartError", message)
    return {"waiting": {"reason": "CreateContainerError", "message": message}} if _CREATE.match(message) else {}


def _ended(reason: str, message: str = "") -> Json:
    return {"terminated": {"reason": reason, "message": message}}
