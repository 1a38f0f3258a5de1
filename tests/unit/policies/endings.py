"""How engines' pods look once their work is over, by each engine's source."""

import json

from unit.diagnosis.pods import END, RUNNING, at, deleted, event, exited, marked, oom, waiting
from unit.policies import shapes
from unit.policies.namespace import container

OK = exited(0)
NO_COMMAND = {"terminated": {"exitCode": 128, "reason": "StartError", "finishedAt": "1970-01-01T00:00:00Z"}}
MADE_UP = {"terminated": {"exitCode": 137, "reason": "ContainerStatusUnknown"}}


def ended(shape, phase, states, metadata=None, template=None, **status):
    """`states` is by container. One that the shape lacks is added, as a sidecar is."""
    body = shape("sort", 0, 0, 0) | {"apiVersion": "v1", "kind": "Pod"}
    spec = body["spec"]
    spec["containers"] += [
        container(name) for name in states if name not in [each["name"] for each in spec["containers"]]
    ]
    if template:
        spec["initContainers"][0]["env"] = [{"name": "ARGO_TEMPLATE", "value": template}]
    spec["nodeName"] = "node-7"
    body["metadata"] |= {"name": "p", "namespace": "lab", "uid": "u1", "creationTimestamp": at(0), **(metadata or {})}
    statuses = {
        f"{key[:-1]}Statuses": [
            {"name": each["name"], "state": states.get(each["name"], OK)} for each in spec.get(key, ())
        ]
        for key in ("initContainers", "containers")
    }
    return body | {"status": {"phase": phase, "startTime": at(0), **statuses, **status}}


def later(code, seconds=2):
    return exited(code, when=END + seconds)


def gitlab(build, phase="Running", others=RUNNING, when=END, **more):
    return ended(shapes.gitlab, phase, {"build": build, "helper": others, "svc-0": others}, deleted(when), **more)


def executor(state, when=END, grace=0, **more):
    phase = {0: "Succeeded", None: "Running"}.get(state.get("terminated", {}).get("exitCode"), "Failed")
    return ended(shapes.spark_executor, phase, {"spark-kubernetes-executor": state}, deleted(when, grace), **more)


def argo(main, other, name="db", **more):
    return ended(shapes.argo, "Failed", {"main": main, name: other}, **more)


def daemon(main, db=OK, **more):
    return ended(shapes.argo, "Failed", {"main": main, "db": db}, template=json.dumps({"daemon": True}), **more)


def flyte(primary, helper, phase="Failed", deletion=None):
    return ended(shapes.flyte_1, phase, {"f0-n3-0": primary, "logger": helper}, deletion)


def tekton(step, sidecar, phase="Failed", last=None):
    body = ended(shapes.tekton, phase, {"step-link": step, "sidecar-db": sidecar})
    body["status"]["containerStatuses"][-1]["lastState"] = last or {}
    return body


def about(reason, name, when=END):
    subject = {"kind": "Pod", "name": "p", "namespace": "lab", "fieldPath": f"spec.containers{{{name}}}"}
    return event(reason, when=when, apiVersion="v1", kind="Event", involvedObject=subject)


def stopped(name):
    return about("Started", name, 0), about("Killing", name)


EXECUTOR = "spark-kubernetes-executor"
CONTAINER_SET = json.dumps({"containerSet": {"containers": [{"name": "main"}, {"name": "load"}]}})
SIDECARS = json.dumps({"container": {}, "sidecars": [{"name": "db"}]})
PREEMPTED = marked("PreemptionByScheduler")

# The pod, its Events, the cause, and the container to blame.
ENDINGS = {
    "gitlab: deleted at once": (gitlab(RUNNING), (), "Completed", None),
    "gitlab: its shells are killed": (gitlab(later(137), "Failed", later(137)), (), "Completed", None),
    "gitlab: the kubelet's last delete": (
        gitlab(exited(137), "Failed", exited(137), END + 2),
        stopped("build") + stopped("helper") + stopped("svc-0"),
        "Completed",
        None,
    ),
    "gitlab: OOM kill": (gitlab(oom(), when=END + 1), (), "OOMKilled", "build"),
    "gitlab: OOM kill of the script alone": (gitlab(oom(), "Failed", exited(137)), (), "OOMKilled", "build"),
    "gitlab: bare kill": (gitlab(exited(137), when=END + 2), (), "Killed", "build"),
    "gitlab: preempted": (gitlab(later(137), "Failed", later(137), conditions=PREEMPTED), (), "Disrupted", None),
    "spark: 0 just before the deletion": (executor(OK, END + 1), (), "Completed", None),
    "spark: 0 after it": (executor(OK, END - 1, 30), stopped(EXECUTOR), "Completed", None),
    "spark: 143": (executor(exited(143), END + 1), (), "Completed", None),
    "spark: killed after its grace period": (executor(exited(137), END + 1), stopped(EXECUTOR), "Completed", None),
    "spark: OOM kill": (executor(oom(), END + 1), (), "OOMKilled", EXECUTOR),
    "spark: OOM kill of a Python worker": (executor(oom(0)), (), "OOMKilled", EXECUTOR),
    "spark: bare kill": (executor(exited(137)), (), "Killed", EXECUTOR),
    "spark: its own error": (executor(exited(50), END + 1), (), "ApplicationError", EXECUTOR),
    "spark: preempted": (executor(OK, conditions=PREEMPTED), (), "Disrupted", None),
    "ray: deleted with its cluster": (
        ended(shapes.ray, "Failed", {"ray-worker": exited(1)}, deleted(END + 1)),
        stopped("ray-worker"),
        "Completed",
        None,
    ),
    "ray: deleted for its failure": (
        ended(shapes.ray, "Failed", {"ray-worker": exited(1)}, deleted(END + 1)),
        (about("Started", "ray-worker", 0),),
        "ApplicationError",
        "ray-worker",
    ),
    "ray: OOM kill": (ended(shapes.ray, "Failed", {"ray-worker": oom()}, deleted(END)), (), "OOMKilled", "ray-worker"),
    "github: deleted as it ends": (
        ended(shapes.github, "Failed", {"runner": OK, "dind": later(2)}, deleted(END, 30)),
        (),
        "Completed",
        None,
    ),
    "github: OOM kill": (ended(shapes.github, "Failed", {"runner": oom()}, deleted(END)), (), "OOMKilled", "runner"),
    "argo: sidecar killed": (argo(OK, later(137, 30), template=SIDECARS), (), "Completed", None),
    "argo: sidecar terminated": (argo(OK, exited(143)), (), "Completed", None),
    "argo: sidecar of a containerSet": (argo(OK, later(137), template=CONTAINER_SET), (), "Completed", None),
    "argo: member of a containerSet": (argo(OK, later(137), "load", template=CONTAINER_SET), (), "Killed", "load"),
    "argo: template out of sight": (argo(OK, later(137), template="offloaded"), (), "Killed", "db"),
    "argo: sidecar's own error": (argo(OK, later(1)), (), "ApplicationError", "db"),
    "argo: sidecar killed during the work": (argo(OK, later(137, -60)), (), "Killed", "db"),
    "argo: sidecar's OOM kill": (argo(OK, oom()), (), "OOMKilled", "db"),
    "argo: wait killed": (argo(OK, later(137), "wait"), (), "Killed", "wait"),
    "argo: OOM kill": (argo(oom(), later(137)), (), "OOMKilled", "main"),
    "argo: the step's own error": (argo(exited(1), exited(137)), (), "ApplicationError", "main"),
    "argo: daemon terminated": (daemon(exited(143)), (), "Completed", None),
    "argo: daemon killed": (daemon(exited(137)), (), "Killed", "main"),
    "argo: daemon whose sidecar stops sooner": (daemon(later(143, 20), db=exited(143)), (), "Completed", None),
    "argo: daemon's OOM kill": (daemon(oom()), (), "OOMKilled", "main"),
    "argo: daemon's own error": (daemon(exited(1)), (), "ApplicationError", "main"),
    "argo: daemon preempted": (daemon(later(143), conditions=PREEMPTED), (), "Disrupted", None),
    "argo: a step that is no daemon": (argo(exited(143), exited(143)), (), "ApplicationError", "main"),
    "flyte: deleted while a sidecar runs": (
        flyte(OK, RUNNING, "Running", deleted(END + 20, 30)),
        (),
        "Completed",
        None,
    ),
    "flyte: sidecar killed": (flyte(OK, later(137, 50), deletion=deleted(END + 20, 30)), (), "Completed", None),
    "flyte: deleted during the work": (flyte(OK, later(143), deletion=deleted(END - 2, 30)), (), "Disrupted", None),
    "flyte: sidecar killed during the work": (flyte(OK, later(137, -60)), (), "Killed", "logger"),
    "flyte: OOM kill": (flyte(oom(), later(143, 25), deletion=deleted(END + 20, 30)), (), "OOMKilled", "f0-n3-0"),
    "tekton: sidecar killed": (tekton(OK, later(137)), (), "Completed", None),
    "tekton: sidecar cannot start as nop": (tekton(OK, NO_COMMAND), (), "Completed", None),
    "tekton: sidecar stuck as nop": (tekton(OK, waiting("CreateContainerError"), "Running"), (), "Completed", None),
    "tekton: sidecar ends as nop": (tekton(OK, later(0), "Succeeded", later(137)), (), "Completed", None),
    "tekton: sidecar runs on as nop": (tekton(OK, RUNNING, "Running", later(137)), (), "Completed", None),
    "tekton: the step's own error": (tekton(exited(1), NO_COMMAND), (), "ApplicationError", "step-link"),
    "tekton: OOM kill": (tekton(oom(), later(137)), (), "OOMKilled", "step-link"),
    "mesh: proxy fails after the work": (
        ended(shapes.job, "Failed", {"main": OK, "istio-proxy": later(1)}),
        (),
        "Completed",
        None,
    ),
    "mesh: proxy fails during the work": (
        ended(shapes.job, "Failed", {"main": OK, "istio-proxy": later(1, -60)}),
        (),
        "ApplicationError",
        "istio-proxy",
    ),
    **{
        f"mesh: Airflow deletes the pod, and the proxy {how}": (
            ended(shapes.job, phase, {"main": OK, "istio-proxy": proxy}, deleted(END + 20, 30)),
            (),
            "Completed",
            None,
        )
        for how, phase, proxy in (
            ("returns 0", "Succeeded", later(0, 25)),
            ("is terminated", "Failed", later(143, 25)),
            ("still runs", "Running", RUNNING),
        )
    },
    **{
        f"mesh: the kubelet's last delete, after a proxy that returned {code}{', with Events' * bool(events)}": (
            ended(shapes.job, phase, {"main": OK, "istio-proxy": later(code, 8)}, deleted(END + 9, 0)),
            events,
            "Completed" if events else "Disrupted",
            None,
        )
        for code, phase in ((0, "Succeeded"), (143, "Failed"))
        for events in ((), stopped("istio-proxy"))
    },
    "mesh: deleted during the work": (
        ended(shapes.job, "Succeeded", {"main": OK, "istio-proxy": later(0)}, deleted(END - 2, 30)),
        (),
        "Disrupted",
        None,
    ),
    "job: deleted, whatever its labels": (
        ended(shapes.job, "Failed", {"main": exited(143)}, deleted(END) | {"labels": {"spark-role": "executor"}}),
        (),
        "Disrupted",
        None,
    ),
}
