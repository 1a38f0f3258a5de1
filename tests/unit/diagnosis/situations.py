"""One row for each way that a pod can end or wait: the evidence, the cause and the remedy."""

from memoryaware.api.quantity import GI, MI
from memoryaware.diagnosis import Capacity, Evidence, NodeRoom
from unit.diagnosis.pods import (
    END,
    RUNNING,
    agent_saw,
    container,
    deleted,
    event,
    exited,
    logged,
    marked,
    node,
    oom,
    pod,
    seen,
    sidecar,
    unschedulable,
    waiting,
)

OK, KILLED, INITIALIZING = exited(0), exited(137), waiting("PodInitializing")
CREATING = waiting("ContainerCreating")
LOW = "The node was low on resource: "
OVER = f"{LOW}memory. Container main was using 3Gi, request is 2Gi, has larger consumption of memory. "
THRASHED = {"annotations": {"memoryaware.dev/report": '{"containers": {"main": {"thrashingAt": 2147483648}}}'}}
NO_GRACE, SHORT_GRACE = ({"terminationGracePeriodSeconds": seconds} for seconds in (0, 1))
SCRATCH = {"volumes": [{"name": "tmp", "emptyDir": {"sizeLimit": "1Gi"}}]}
SCRATCH_FULL = event("Evicted", 'Usage of EmptyDir volume "tmp" exceeds the limit "1Gi". ')
PROBED = container(OK, livenessProbe={"exec": {"command": ["check"]}})
PROBE_KILL = event("Killing", "Container main failed liveness probe")
STOPPING = event("Killing", "Stopping container main")
INIT_OOM = "runc create failed: container init was OOM-killed (memory limit too low?)"
NO_MEMORY = "0/3 nodes are available: 3 Insufficient memory."
SMALL, LARGE = (Capacity(NodeRoom("node-2", size, 200 * MI)) for size in (3 * GI, 8 * GI))
DRAINED, NODE_GONE = marked("EvictionByEvictionAPI"), marked("DeletionByPodGC", "PodGC: node no longer exists")
KUEUE_GATE = {"nodeName": "", "schedulingGates": [{"name": "kueue.x-k8s.io/admission"}]}


def evicted(message: str, main: dict[str, object] = KILLED) -> Evidence:
    return seen(pod("Failed", main, reason="Evicted", message=message))


SITUATIONS: dict[tuple[str, str], dict[str, Evidence]] = {
    ("Completed", "None"): {
        "success": seen(pod("Succeeded", OK)),
        "sidecar stopped at the end": seen(pod("Succeeded", OK, init=(sidecar(KILLED),))),
        "sidecar killed on the way": seen(pod("Succeeded", OK, init=(sidecar(OK, oom()),))),
        "clean run after a restart": seen(pod("Succeeded", container(OK, last=oom()))),
        "deleted long after": seen(pod("Succeeded", OK, metadata=deleted(END + 60))),
        "deleted just after": seen(pod("Succeeded", OK, metadata=deleted(END + 2)), event("Started")),
        "drained after": seen(pod("Succeeded", OK, conditions=marked("EvictionByEvictionAPI", when=END + 9))),
        "node gone after": seen(pod("Succeeded", OK), node_is_gone=True),
        "a namesake's eviction": seen(pod("Succeeded", OK), {**SCRATCH_FULL, "involvedObject": {"uid": "u0"}}),
    },
    ("Running", "None"): {
        "running": seen(pod("Running", RUNNING), node=node()),
        "helper still at work": seen(pod("Running", OK, container(RUNNING, "upload"))),
        "phase lags": seen(pod("Running", KILLED)),
        "marked but not deleted": seen(pod("Running", RUNNING, conditions=DRAINED)),
        "sandbox recovered": seen(pod("Running", RUNNING), event("FailedCreatePodSandBox", INIT_OOM)),
    },
    ("Starting", "None"): {
        "creating": seen(pod("Pending", CREATING)),
        "mount recovered": seen(pod("Pending", CREATING), event("FailedMount", "not found", 1), event("Pulling")),
    },
    ("OOMKilled", "GrowLimit"): {
        "at its limit": seen(pod("Failed", oom())),
        "child, exit 0": seen(pod("Succeeded", oom(0))),
        "helper": seen(pod("Failed", OK, container(oom(), "upload"))),
        "live neighbour": seen(pod("Running", oom(), container(RUNNING, "proxy"))),
        "init": seen(pod("Pending", INITIALIZING, init=(container(oom(0), "stage"),))),
        "crash loop": seen(pod("Running", container(waiting("CrashLoopBackOff"), last=oom()))),
        "sidecar, then the work": seen(pod("Failed", exited(1), init=(sidecar(OK, oom()),))),
        "sidecar never up": seen(pod("Pending", INITIALIZING, init=(sidecar(waiting("CrashLoopBackOff"), oom()),))),
        "then drained": seen(pod("Failed", oom(), conditions=DRAINED)),
        "then its deadline": seen(pod("Failed", oom(143), reason="DeadlineExceeded")),
        "lost OOM event": seen(pod("Failed", KILLED, metadata=agent_saw("Container"))),
        "agent, exit 0": seen(pod("Succeeded", OK, metadata=agent_saw("Container"))),
        "parent hangs": seen(pod("Running", RUNNING, metadata=agent_saw("Container"))),
        "pod limit": seen(pod("Failed", container(oom(), limit=""), spec={"resources": {"limits": {"memory": "1Gi"}}})),
    },
    ("NodeOutOfMemory", "RaiseRequest"): {
        "agent": seen(pod("Failed", oom(), metadata=agent_saw("Node"))),
        "no limit": seen(pod("Failed", container(oom(), limit=""))),
        "node Event": seen(pod("Failed", KILLED), node_events=[event("SystemOOM", "System OOM encountered")]),
    },
    ("OOMAtStart", "GrowLimit"): {
        "start error": seen(pod("Failed", exited(128, "StartError", INIT_OOM))),
        "waiting": seen(pod("Pending", waiting("CreateContainerError", "set memory limit 4096 too low"))),
        "crun": seen(pod("Pending", waiting("CreateContainerError", "OOM: the memory limit could be too low"))),
        "sandbox": seen(pod("Pending", CREATING), event("FailedCreatePodSandBox", INIT_OOM)),
        "tiny": seen(pod("Failed", container(exited(128, "StartError", "write init-p: broken pipe"), limit="2Mi"))),
        "tiny, other words": seen(
            pod("Failed", container(exited(128, "StartError", "cannot start a container that has stopped"), limit="4M"))
        ),
    },
    ("RuntimeOutOfMemory", "GrowLimit"): {"python": seen(logged("MemoryError"))},
    ("Thrashing", "None"): {"running": seen(pod("Running", {"running": {}}, metadata=THRASHED))},
    ("Thrashing", "GrowLimit"): {"too late": seen(pod("Failed", KILLED, metadata=THRASHED, reason="DeadlineExceeded"))},
    ("Killed", "GrowLimit"): {
        "bare": seen(pod("Failed", KILLED)),
        "no grace period, deleted later": seen(pod("Failed", KILLED, spec=NO_GRACE, metadata=deleted(END + 20))),
        "no grace period, a probe failed earlier": seen(
            pod("Failed", KILLED, spec=NO_GRACE), event("Unhealthy", "Liveness probe failed: 503", END - 20)
        ),
        "old node trouble": seen(pod("Failed", KILLED), node_events=[event("SystemOOM", when=5)]),
        "slow start long ago": seen(pod("Failed", KILLED), event("Unhealthy", "Startup probe failed: no", 5)),
    },
    ("EvictedForMemory", "RaiseRequest"): {
        "above its request": evicted(OVER),
        "old wording": evicted(f"{LOW}memory. Container main was using 3Gi, which exceeds its request of 2Gi. "),
        "no request": evicted(f"{LOW}memory. ", container(KILLED, limit="")),
        "exit 0": seen(pod("Succeeded", OK, conditions=marked("TerminationByKubelet", OVER, END + 9))),
    },
    ("EvictedForMemory", "Rerun"): {
        "bystander": evicted(f"{LOW}memory. "),
        "within the pod's request": evicted(f"{LOW}memory. Pod p was using 1Gi, request is 2Gi, has larger"),
    },
    ("EvictedForDisk", "Rerun"): {"disk": evicted(f"{LOW}ephemeral-storage. "), "inodes": evicted(f"{LOW}inodes. ")},
    ("EvictedForDisk", "Fix"): {
        "own limit": evicted('Container main exceeded its local ephemeral storage limit "1Gi". '),
        "exit 0": seen(pod("Succeeded", OK, spec=SCRATCH), SCRATCH_FULL),
    },
    ("ProcessLimitReached", "Rerun"): {"node": evicted(f"{LOW}pids. ")},
    ("ProcessLimitReached", "Fix"): {"threads": seen(logged("RuntimeError: can't start new thread"))},
    ("GPUOutOfMemory", "Fix"): {"torch": seen(logged("torch.OutOfMemoryError: CUDA out of memory."))},
    ("VolumeFull", "Fix"): {"write": seen(logged("write /data/out: no space left on device"))},
    ("SharedMemoryExhausted", "Fix"): {"SIGBUS": seen(logged("", 135))},
    ("Rejected", "Rerun"): {
        "no room": seen(pod("Failed", reason="OutOfmemory")),
        "pressure": evicted("Pod was rejected: The node had condition: [MemoryPressure]. ", {}),
    },
    ("Disrupted", "Rerun"): {
        "drained, exit 0": seen(pod("Succeeded", OK, conditions=DRAINED)),
        "preempted": seen(pod("Failed", KILLED, conditions=marked("PreemptionByScheduler"))),
        "Kueue": seen(pod("Failed", KILLED, conditions=marked("WorkloadEvicted", kind="TerminationTarget"))),
        "shutdown": seen(pod("Failed", KILLED, reason="Terminated")),
        "deleted": seen(pod("Failed", KILLED, metadata=deleted(END - 30, 30))),
        "deleted, no grace period": seen(pod("Failed", KILLED, spec=NO_GRACE, metadata=deleted(END + 3))),
        "deleted, short grace period": seen(pod("Failed", KILLED, spec=SHORT_GRACE, metadata=deleted(END + 3))),
        "deleted, exit 0": seen(pod("Succeeded", OK, metadata=deleted(END + 2))),
        "deleted, slow teardown": seen(pod("Succeeded", OK, metadata=deleted(END + 20)), event("Started"), STOPPING),
        "made-up 137": seen(pod("Failed", exited(137, "ContainerStatusUnknown"))),
    },
    ("Disrupted", "Wait"): {"stopping": seen(pod("Running", RUNNING, metadata=deleted(END, 30)))},
    ("NodeLost", "Wait"): {
        "silent": seen(pod("Running", RUNNING, metadata=deleted(END, 30)), node=node(ready="Unknown")),
        "gone": seen(pod("Running", RUNNING), node_is_gone=True),
    },
    ("NodeLost", "Rerun"): {
        "collected": seen(pod("Failed", RUNNING, conditions=NODE_GONE)),
        "during the upload": seen(pod("Failed", exited(0, when=9), container(RUNNING, "up"), conditions=NODE_GONE)),
        "rebooted": seen(pod("Failed", exited(255, "Unknown"))),
    },
    ("NodeLost", "GrowLimit"): {
        "starved": seen(pod("Failed", RUNNING, conditions=NODE_GONE), node_events=[event("SystemOOM", when=END - 90)])
    },
    ("ProbeFailed", "Fix"): {
        "137": seen(pod("Failed", KILLED), event("Unhealthy", "Liveness probe failed: 503"), STOPPING),
        "exit 0": seen(pod("Succeeded", PROBED), PROBE_KILL),
    },
    ("DeadlineExceeded", "Fix"): {
        "137": seen(pod("Failed", KILLED, reason="DeadlineExceeded")),
        "exit 0": seen(pod("Succeeded", OK, spec={"activeDeadlineSeconds": 599}), event("DeadlineExceeded")),
    },
    ("StartFailed", "Fix"): {
        "no command": seen(pod("Failed", exited(128, "StartError", "executable file not found"))),
        "CRI-O": seen(pod("Pending", waiting("CreateContainerError", 'exec: "a": executable file not found'))),
        "broken pipe": seen(pod("Failed", exited(128, "StartError", "write init-p: broken pipe"))),
    },
    ("ApplicationError", "Fix"): {
        "exit 1": seen(logged("ValueError: no such sample")),
        "live neighbour": seen(pod("Running", exited(1), container(RUNNING, "proxy"))),
        "restarted for ever": seen(pod("Running", container(waiting("CrashLoopBackOff"), last=OK))),
        "deleted later": seen(pod("Failed", exited(1), metadata=deleted(END + 60))),
    },
    ("ImageUnavailable", "Wait"): {"pull": seen(pod("Pending", waiting("ImagePullBackOff")))},
    ("ConfigError", "Wait"): {
        "secret": seen(pod("Pending", waiting("CreateContainerConfigError", 'secret "db" not found'))),
        "volume": seen(pod("Pending", CREATING), event("FailedMount", 'configmap "refs" not found')),
        "claim": seen(unschedulable('0/3 nodes are available: persistentvolumeclaim "data" not found.')),
    },
    ("Queued", "Wait"): {"Kueue": seen(pod("Pending", {}, spec=KUEUE_GATE))},
    ("WaitingForCapacity", "Wait"): {
        "full now": seen(unschedulable(NO_MEMORY), capacity=LARGE),
        "sizes unknown": seen(unschedulable(NO_MEMORY)),
        "preempting": seen(unschedulable(NO_MEMORY, nominatedNodeName="node-2"), capacity=SMALL),
    },
    ("WaitingForNode", "Wait"): {
        "scale-up": seen(unschedulable(NO_MEMORY), event("TriggeredScaleUp"), capacity=SMALL),
        "Karpenter": seen(unschedulable(NO_MEMORY), event("Nominated"), capacity=SMALL),
        "group full": seen(
            unschedulable(NO_MEMORY), event("NotTriggerScaleUp", "1 max node group size reached"), capacity=SMALL
        ),
    },
    ("NoNodeFits", "Wait"): {
        "too large": seen(unschedulable(NO_MEMORY), capacity=SMALL),
        "stale promise": seen(unschedulable(NO_MEMORY), event("Nominated", when=-900), capacity=SMALL),
        "no such instance": seen(
            unschedulable(NO_MEMORY), event("FailedScheduling", "Failed to schedule pod, no instance type has enough")
        ),
        "selector": seen(unschedulable("0/3 nodes are available: 3 node(s) didn't match Pod's node affinity.")),
    },
}
ROWS = {
    f"{cause}, {remedy}: {name}": (evidence, cause, remedy)
    for (cause, remedy), situations in SITUATIONS.items()
    for name, evidence in situations.items()
}
