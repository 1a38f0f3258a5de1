"""Series for pods and Jobs, labelled as under kube-prometheus-stack. It stands in for kube-state-metrics."""

import json
import re

from memoryaware.api.quantity import MI, parse_quantity
from memoryaware.api.timestamps import parse_time

STATE = {"job": "kube-state-metrics", "service": "kube-state-metrics", "endpoint": "http", "instance": "10.0.0.9:8080"}
KUBELET = {"job": "kubelet", "metrics_path": "/metrics/cadvisor", "node": "node-1", "instance": "10.0.0.1:10250"}


def line(metric, labels, value, at=None):
    pairs = ",".join(f"{key}={json.dumps(text)}" for key, text in labels.items())
    return f"{metric}{{{pairs}}} {value}" + ("\n" if at is None else f" {at}\n")


def state_of(body, allowed_labels=()):
    """(metric, labels, value) for a pod, a Job or a node as it is now."""
    metadata, status = body["metadata"], body.get("status", {})
    (owner,) = metadata.get("ownerReferences") or [{"kind": "", "name": ""}]
    owned = {"owner_kind": owner["kind"], "owner_name": owner["name"]}
    if body["kind"] == "Node":
        for resource, amount in status["allocatable"].items():
            yield "kube_node_status_allocatable", {"node": metadata["name"], "resource": resource}, _number(amount)
        return
    if body["kind"] == "Job":
        yield "kube_job_owner", {"namespace": metadata["namespace"], "job_name": metadata["name"], **owned}, 1
        return
    pod = {"namespace": metadata["namespace"], "pod": metadata["name"], "uid": metadata["uid"]}
    yield "kube_pod_owner", pod | owned, 1
    yield "kube_pod_restart_policy", pod | {"type": body["spec"]["restartPolicy"]}, 1
    for phase in ("Running", "Succeeded", "Failed"):
        yield "kube_pod_status_phase", pod | {"phase": phase}, int(status.get("phase") == phase)
    yield "kube_pod_status_reason", pod | {"reason": "Evicted"}, int(status.get("reason") == "Evicted")
    if "startTime" in status:
        yield "kube_pod_start_time", pod, parse_time(status["startTime"])
    if labels := {_exported(key): value for key, value in metadata.get("labels", {}).items() if key in allowed_labels}:
        yield "kube_pod_labels", pod | labels, 1
    for container in body["spec"]["containers"]:
        its = pod | {"container": container["name"]}
        yield "kube_pod_container_info", its | {"image_spec": container["image"], "image": container["image"]}, 1
        for kind, amounts in container.get("resources", {}).items():
            for resource, amount in amounts.items():
                yield f"kube_pod_container_resource_{kind}", its | {"resource": resource}, _number(amount)
    ends = []
    for container in status.get("containerStatuses", ()):
        for key, metric in (("state", "terminated_reason"), ("lastState", "last_terminated_reason")):
            if ended := container[key].get("terminated"):
                labels = pod | {"container": container["name"], "reason": ended["reason"]}
                yield f"kube_pod_container_status_{metric}", labels, 1
                ends += [parse_time(ended["finishedAt"])] * (key == "state")
    if ends:
        yield "kube_pod_completion_time", pod, max(ends)


def _number(amount):
    return float(parse_quantity(amount))


def _exported(key):
    return "label_" + re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", re.sub(r"\W", "_", key)).lower()


def life_of(body, use_mi=0, *, is_end_seen=True, allowed_labels=(), state_every=300, use_every=60):
    """OpenMetrics lines for an ended pod, from its start to just after its end. Two scrapers see its use."""
    metadata, status = body["metadata"], body["status"]
    start = int(parse_time(status["startTime"]))
    end = int(parse_time(status["containerStatuses"][0]["state"]["terminated"]["finishedAt"]))
    running = body | {"status": {"phase": "Running", "startTime": status["startTime"]}}
    for metric, labels, value in state_of(running, allowed_labels):
        text = line(metric, STATE | labels, value).rstrip()
        yield from (f"{text} {at}\n" for at in range(start + 1, end, state_every))
    for metric, labels, value in state_of(body, allowed_labels) if is_end_seen else ():
        yield line(metric, STATE | labels, value, end + 20)
    pod = {"namespace": metadata["namespace"], "pod": metadata["name"], "id": f"/kubepods/pod{metadata['uid']}"}
    main = pod | {"container": body["spec"]["containers"][0]["name"]}
    # The last is the pod's total, which has no container.
    for labels, use in ((main, use_mi), (main | {"job": "cadvisor"}, use_mi), (pod, use_mi + 500)) if use_mi else ():
        text = line("container_memory_working_set_bytes", KUBELET | labels, use * MI).rstrip()
        yield from (f"{text} {at}\n" for at in range(start + 30, end, use_every))
