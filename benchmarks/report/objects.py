"""Made-up objects of the shape and size that an API server returns. The report's tests use them too."""

import uuid
from dataclasses import replace

from memoryaware.accounting.activity import activity_of, merge
from memoryaware.accounting.cost import ended_pod
from memoryaware.api import names
from memoryaware.api.profile import Observation, ProfileStatus
from memoryaware.api.quantity import MI
from memoryaware.api.report import ContainerReport, Report
from memoryaware.api.spec import Memory
from memoryaware.api.timestamps import format_time
from memoryaware.diagnosis import Evidence, diagnose
from memoryaware.memory import Sizing
from memoryaware.memory.profiles import Update, record
from memoryaware.policies.identity import identify
from memoryaware.policies.work import work_for
from memoryaware.views.pod import Pod

NOW = 1_790_000_000  # 2026-09-21 14:13 UTC
HOUR, DAY = 3600, 86400
# How the container ended: the pod's phase, its reason and its exit code.
ENDINGS = {
    "ok": ("Succeeded", "Completed", 0),
    "oom": ("Failed", "OOMKilled", 137),
    "false": ("Succeeded", "OOMKilled", 0),
    "bug": ("Failed", "Error", 1),
    "killed": ("Failed", "Error", 137),
}


def uid_of(*parts):
    return str(uuid.uuid5(uuid.NAMESPACE_OID, repr(parts)))


def _metadata(name, namespace, created):
    uid = uid_of(name, namespace)
    return {"name": name, "namespace": namespace, "uid": uid, "creationTimestamp": format_time(created)}


def _spec(limit_mi):
    memory = {"memory": f"{limit_mi}Mi"}
    container = {
        "name": "main",
        "image": "example.com/team/pipeline:1.4",
        "imagePullPolicy": "IfNotPresent",
        "command": ["python", "-m", "pipeline", "--config", "/etc/pipeline/config.yaml"],
        "env": [{"name": f"SETTING_{number}", "value": f"value-{number}"} for number in range(6)],
        "resources": {"limits": dict(memory), "requests": {"cpu": "1", **memory}},
        "terminationMessagePath": "/dev/termination-log",
        "terminationMessagePolicy": "File",
        "volumeMounts": [{"name": "token", "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount"}],
    }
    sources = [
        {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
        {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
    ]
    return {
        "containers": [container],
        "restartPolicy": "Never",
        "dnsPolicy": "ClusterFirst",
        "schedulerName": "default-scheduler",
        "serviceAccountName": "default",
        "terminationGracePeriodSeconds": 30,
        "tolerations": [
            {"key": f"node.kubernetes.io/{key}", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}
            for key in ("not-ready", "unreachable")
        ],
        "volumes": [{"name": "token", "projected": {"defaultMode": 420, "sources": sources}}],
    }


def pod(job, ending="ok", *, at=NOW, seconds=HOUR, limit_mi=1024, peak_mi=None, namespace="team-a", number=0):
    """A pod of the Job of this name, which ended at `at`."""
    phase, reason, code = ENDINGS[ending]
    started, finished = format_time(at - seconds), format_time(at)
    job_uid, spec = uid_of(job, namespace), _spec(limit_mi)
    metadata = _metadata(f"{job}-{uid_of(at, number)[:5]}", namespace, at - seconds) | {
        "labels": dict.fromkeys(names.BATCH_JOB_NAME_LABELS, job) | dict.fromkeys(names.BATCH_JOB_UID_LABELS, job_uid),
        "ownerReferences": [{"apiVersion": "batch/v1", "kind": "Job", "name": job, "uid": job_uid, "controller": True}],
    }
    if peak_mi:
        report = Report(containers={"main": ContainerReport(peak=peak_mi * MI)}, final=True)
        metadata["annotations"] = {names.REPORT_ANNOTATION: report.model_dump_json(by_alias=True, exclude_none=True)}
    run = f"containerd://{metadata['uid'].replace('-', '') * 2}"
    ended = {"containerID": run, "exitCode": code, "reason": reason, "startedAt": started, "finishedAt": finished}
    conditions = [("Initialized", "True", started), ("PodScheduled", "True", started)]
    conditions += [(kind, "False", finished) for kind in ("PodReadyToStartContainers", "Ready", "ContainersReady")]
    status = {
        "phase": phase,
        "startTime": started,
        "hostIP": "192.0.2.1",
        "qosClass": "Burstable",
        "conditions": [
            {"type": kind, "status": holds, "lastProbeTime": None, "lastTransitionTime": since}
            for kind, holds, since in conditions
        ],
        "containerStatuses": [
            {"name": "main", "containerID": run, "image": spec["containers"][0]["image"], "lastState": {}}
            | {"ready": False, "restartCount": 0, "started": False, "state": {"terminated": ended}}
        ],
    }
    spec["nodeName"] = "node-1"
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec, "status": status}


def job(name, *, failed=0, reason=None, at=NOW, namespace="team-a", limit_mi=1024):
    """With a reason, it failed at `at`."""
    ending = {"type": "Failed", "reason": reason} if reason else {"type": "Complete"}
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": _metadata(name, namespace, at - HOUR),
        "spec": {"template": {"spec": _spec(limit_mi)}},
        "status": {
            "failed": failed,
            "completionTime": None if reason else format_time(at),
            "conditions": [ending | {"status": "True", "lastTransitionTime": format_time(at)}],
        },
    }


def event(about, reason, message):
    metadata = about["metadata"]
    at = about["status"]["startTime"]
    return {
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"name": f"{metadata['name']}.{reason}", "namespace": metadata["namespace"]},
        "involvedObject": {"kind": "Pod", **{key: metadata[key] for key in ("name", "namespace", "uid")}},
        "reason": reason,
        "message": message,
        "source": {"component": "kubelet", "host": "node-1"},
        "firstTimestamp": at,
        "lastTimestamp": at,
    }


_SIZING = Sizing(Memory(max="1Ti"))


def profile(pods, *, written_mi=None, now=NOW):
    """The profile of a policy that saw these pods end. With `written_mi`, the policy set their sizes."""
    status, identity = ProfileStatus(), identify(Pod(pods[0]))
    written = written_mi and Pod({"spec": _spec(written_mi)}).size
    short = set()
    for sequence, body in enumerate(pods):
        view, verdict = Pod(body), diagnose(Evidence(body, now))
        task = identify(view).task
        ended = replace(
            ended_pod(view, verdict, now, written=written), rescued=task in short and verdict.cause == "Completed"
        )
        activity = activity_of(ended, workload=identity.workload, engine=identity.engine.name)
        status = status.model_copy(update={"activity": merge(status.activity, activity, now)})
        if verdict.more_memory_helps:
            short.add(task)
        elif ended.failed:
            continue
        seen = Observation(
            index=int(task[:8], 16),
            container="main",
            limit=view.size.total_limit,
            killed=ended.failed,
            peak=ended.peak or None,
            mapped=0,
            seconds=ended.seconds,
        )
        status = record(
            status,
            "policy",
            Update(sequence, [seen], work_for(view, identity, None, written or view.size, False), _SIZING),
        )
    metadata = {"name": identity.profile, "namespace": pods[0]["metadata"]["namespace"]}
    return {
        "apiVersion": names.API_VERSION,
        "kind": names.PROFILE_KIND,
        "metadata": metadata,
        "status": status.to_json(),
    }


def cron_run(name, at):
    """The name of the Job that a CronJob made at this time."""
    return f"{name}-{int(at) // 60}"
