"""The pod of one attempt. The template passes through as plain data, so that fields newer than us survive."""

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.quantity import MI
from memoryaware.api.size import ContainerSize, Size, with_memory
from memoryaware.api.tasks import NamedTask
from memoryaware.jobs.context import Context
from memoryaware.views.job_pod import identity_labels, pod_name

# A template copied from one of our pods must not bring that pod's history along.
_OUR_ANNOTATIONS = (
    names.CAUSE_ANNOTATION,
    names.STOPPED_ANNOTATION,
    names.REPORT_ANNOTATION,
    names.GROWABLE_ANNOTATION,
    names.RAISED_ANNOTATION,
    names.GROWN_ANNOTATION,
)
_STANDARD_METADATA = {
    *("name", "generateName", "namespace", "selfLink", "uid", "resourceVersion", "generation", "managedFields"),
    *("creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"),
    *("labels", "annotations", "ownerReferences", "finalizers"),
}


def build_pod(context: Context, index: int, attempt: int, size: Size, growable: str = "", avoid_node: str = "") -> Json:
    written = context.template["spec"]
    spec = {**written, "restartPolicy": "Never"}
    for key in ("initContainers", "containers"):
        if written.get(key):
            spec[key] = [_container(each, size, index, attempt, context.named_task(index)) for each in written[key]]
    if size.pod_request or size.pod_limit:
        spec["resources"] = with_memory(written.get("resources"), size.pod_request, size.pod_limit)
    if context.spec.completion_mode == "Indexed":
        spec["hostname"] = f"{context.job.name}-{index}"
    if avoid_node:
        spec["affinity"] = _avoiding(written.get("affinity") or {}, avoid_node)
    return {"apiVersion": "v1", "kind": "Pod", "metadata": _metadata(context, index, attempt, growable), "spec": spec}


def _metadata(context: Context, index: int, attempt: int, growable: str) -> Json:
    job, written = context.job, context.template.get("metadata") or {}
    position = {names.COMPLETION_INDEX: str(index)}
    labels = {
        **(written.get("labels") or {}),
        **({names.KUEUE_QUEUE_LABEL: job.queue} if job.queue else {}),
        **dict.fromkeys(names.BATCH_JOB_NAME_LABELS, job.name),
        **dict.fromkeys(names.BATCH_JOB_UID_LABELS, job.batch_job_uid or job.uid),
        **position,
        **identity_labels(job.name, job.uid, index, attempt),
    }
    annotations = {
        **{key: value for key, value in (written.get("annotations") or {}).items() if key not in _OUR_ANNOTATIONS},
        **position,
        **({names.TASK_ANNOTATION: task.name} if (task := context.named_task(index)) else {}),
        **({names.GROWABLE_ANNOTATION: growable} if growable else {}),
    }
    # Unknown keys stay, so that the API server names them.
    unknown = {key: value for key, value in written.items() if key not in _STANDARD_METADATA}
    return {
        **unknown,
        "name": pod_name(job.name, job.uid, index, attempt, context.long_pod_names),
        "namespace": job.namespace,
        "labels": labels,
        "annotations": annotations,
        "finalizers": [*(written.get("finalizers") or ()), names.FINALIZER],
        "ownerReferences": job.pod_owners,
    }


def _container(written: Json, size: Size, index: int, attempt: int, task: NamedTask | None) -> Json:
    own = size.container(written["name"])
    assert own is not None
    variables = [*_task_variables(task), *(written.get("env") or ())]
    container = {**written, "env": _environment(variables, own, size, index, attempt)}
    if own.reach:
        container["resources"] = with_memory(written.get("resources"), own.request, own.limit)
    return container


def _task_variables(task: NamedTask | None) -> list[Json]:
    """The kubelet turns $$ into $, so a value that holds $(NAME) arrives as it was written."""
    variables = {names.TASK_VARIABLE: task.name, **(task.env or {})} if task else {}
    return [{"name": name, "value": value.replace("$", "$$")} for name, value in variables.items()]


def _environment(written: list[Json], own: ContainerSize, size: Size, index: int, attempt: int) -> list[Json]:
    """Ours come first, because $(NAME) expands only to variables defined before it."""
    ours = {names.INDEX_VARIABLE: index, names.ATTEMPT_VARIABLE: attempt}
    if limit := own.limit or size.pod_limit or own.request:
        ours |= {
            names.LIMIT_BYTES_VARIABLE: limit,
            names.LIMIT_MIB_VARIABLE: limit // MI,
            names.HEAP_MIB_VARIABLE: limit * 3 // 4 // MI,
        }
    theirs = [each.get("name") for each in written]
    return [*({"name": name, "value": str(value)} for name, value in ours.items() if name not in theirs), *written]


def _avoiding(affinity: Json, node: str) -> Json:
    """Only a preference: it may be the one node that fits."""
    key = "preferredDuringSchedulingIgnoredDuringExecution"
    node_affinity = affinity.get("nodeAffinity") or {}
    elsewhere = {"matchFields": [{"key": "metadata.name", "operator": "NotIn", "values": [node]}]}
    preferences = [*(node_affinity.get(key) or ()), {"weight": 100, "preference": elsewhere}]
    return {**affinity, "nodeAffinity": {**node_affinity, key: preferences}}
