"""Builders of pods, Events and nodes. Times are seconds after the pod's start."""

from typing import Any

from memoryaware.api.base import Json
from memoryaware.api.names import REPORT_ANNOTATION
from memoryaware.api.report import ContainerReport, Report, Victim
from memoryaware.api.timestamps import format_time
from memoryaware.diagnosis import Evidence

START = 1_800_000_000
END = 600
NOW = START + END + 2
RUNNING = {"running": {"startedAt": format_time(START)}}


def at(seconds: float) -> str:
    return format_time(START + seconds)


def exited(code: int, reason: str = "", log: str = "", when: float = END) -> Json:
    reason = reason or ("Error" if code else "Completed")
    return {"terminated": {"exitCode": code, "reason": reason, "message": log, "finishedAt": at(when)}}


def oom(code: int = 137) -> Json:
    return exited(code, "OOMKilled")


def waiting(reason: str, message: str = "") -> Json:
    return {"waiting": {"reason": reason, "message": message}}


def container(state: Json, name: str = "main", limit: str = "2Gi", last: Json | None = None, **spec: Any) -> Json:
    resources = {"requests": {"memory": limit}, "limits": {"memory": limit}} if limit else {}
    return {
        "spec": {"name": name, "image": "example/aligner:3", "resources": resources, **spec},
        "status": {"name": name, "state": state, "lastState": last or {}},
    }


def sidecar(state: Json, last: Json | None = None) -> Json:
    return container(state, "proxy", "64Mi", last, restartPolicy="Always")


def pod(
    phase: str,
    *mains: Json,
    init: tuple[Json, ...] = (),
    spec: Json | None = None,
    metadata: Json | None = None,
    **status: Any,
) -> Json:
    """Each of `mains` is a container, or just the state of one named "main"."""
    containers = [each if "spec" in each else container(each) for each in mains]
    return {
        "metadata": {"name": "align-0-1", "uid": "u1", "creationTimestamp": at(0), **(metadata or {})},
        "spec": {
            "nodeName": "node-7",
            "containers": [each["spec"] for each in containers],
            "initContainers": [each["spec"] for each in init],
            **(spec or {}),
        },
        "status": {
            "phase": phase,
            "startTime": at(0),
            "containerStatuses": [each["status"] for each in containers],
            "initContainerStatuses": [each["status"] for each in init],
            **status,
        },
    }


def logged(log: str, code: int = 1, **spec: Any) -> Json:
    return pod("Failed", container(exited(code, log=log), **spec))


def unschedulable(message: str, memory: str = "3300M", **status: Any) -> Json:
    refused = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message}
    return pod("Pending", container({}, limit=memory), spec={"nodeName": ""}, conditions=[refused], **status)


def marked(reason: str, message: str = "", when: float = END - 1, kind: str = "DisruptionTarget") -> list[Json]:
    return [{"type": kind, "status": "True", "reason": reason, "message": message, "lastTransitionTime": at(when)}]


def deleted(when: float, grace: int = 0) -> Json:
    return {"deletionTimestamp": at(when + grace), "deletionGracePeriodSeconds": grace}


def agent_saw(scope: Any) -> Json:
    victim = Victim(process="bwa", resident_bytes=1 << 30, scope=scope)
    report = Report(containers={"main": ContainerReport(kills=1, victim=victim)})
    return {"annotations": {REPORT_ANNOTATION: report.model_dump_json(by_alias=True)}}


def event(reason: str, message: str = "", when: float = END - 1, **fields: Any) -> Json:
    return {"reason": reason, "message": message, "firstTimestamp": at(when), "lastTimestamp": at(when), **fields}


def node(name: str = "node-7", ready: str = "True", labels: Json | None = None, **fields: Any) -> Json:
    return {
        "metadata": {"name": name, "labels": labels or {}},
        "spec": {"taints": fields.pop("taints", [])},
        "status": {
            "allocatable": {"cpu": "4", "memory": "8Gi", **fields},
            "conditions": [{"type": "Ready", "status": ready, "lastTransitionTime": at(END)}],
        },
    }


def seen(subject: Json, *events: Json, **more: Any) -> Evidence:
    return Evidence(subject, NOW, events, **more)
