"""Which of a pod's containers do its work, and how that work normally ends, where Kubernetes would call it a failure.

Most engines let their pods run to the end, and need no entry here.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

import orjson

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.views.container import Container
from memoryaware.views.fields import dig, mapping, objects, text
from memoryaware.views.pod import Pod

# The names that the meshes' injectors give their containers. A plain "envoy" could be the work itself.
MESH_PROXIES = frozenset({"istio-proxy", "linkerd-proxy", "consul-dataplane", "envoy-sidecar", "kuma-sidecar"})
# Times have whole seconds, and the node's clock is not the API server's.
CLOCK_SLACK = 1

_ARGO_HELPERS = ("wait", "supervisor")
_FLYTE_PRIMARY = "primary_container_name"


class Lifecycle(NamedTuple):
    engine: str
    """As a sentence names it."""
    recognises: Callable[[Pod], bool]
    workers: Callable[[Pod], list[str]]
    stopped: Callable[[Container], bool] = lambda _: False
    """Whether a helper is in a state that the engine's way of stopping it leaves."""
    is_deleted: bool = False
    """The work never ends by itself, or the engine does not wait for that. It deletes the pod."""
    deletion_code: int | None = None
    """What a worker usually exits with on that deletion, if not 0 or 143."""
    is_daemon: Callable[[Pod], bool] = lambda _: False
    """Its work never ends by itself. The engine signals its containers, and leaves the pod."""
    leaves_helpers: bool = False
    """The engine looks only at the workers. The others run on until the pod is deleted."""


def _labelled(*keys: str) -> Callable[[Pod], bool]:
    return lambda pod: any(key in pod.labels or key in pod.annotations for key in keys)


def _named(pattern: str) -> Callable[[Pod], list[str]]:
    return lambda pod: [name for name in _names(pod.spec) if re.fullmatch(pattern, name)]


def _first(pod: Pod) -> list[str]:
    return [name for name in _names(pod.spec) if name not in MESH_PROXIES][:1]


def _names(holder: object) -> list[str]:
    return [text(each, "name") for each in objects(holder, "containers")]


def _argo_template(pod: Pod) -> Json | None:
    """None if Argo has moved it to a ConfigMap, as it does with a large one."""
    specs = (*objects(pod.spec, "initContainers"), *objects(pod.spec, "containers"))
    variables = (variable for each in specs for variable in objects(each, "env"))
    written = next((each.get("value") for each in variables if each.get("name") == "ARGO_TEMPLATE"), "{}")
    try:
        return mapping(orjson.loads(written or ""))
    except ValueError:
        return None


def _argo_workers(pod: Pod) -> list[str]:
    """A sidecar can have any name, so only the template tells it from a member of a containerSet."""
    names = [name for name in _names(pod.spec) if name not in _ARGO_HELPERS and name not in MESH_PROXIES]
    if len(names) <= 1 or (template := _argo_template(pod)) is None:
        return names
    members = _names(template.get("containerSet")) or ["main"]
    return [name for name in names if name in members] or names


def _flyte_workers(pod: Pod) -> list[str]:
    return [name for name in _names(pod.spec) if name == pod.annotations.get(_FLYTE_PRIMARY)]


LIFECYCLES = (
    Lifecycle(
        "Argo",
        _labelled("workflows.argoproj.io/workflow"),
        _argo_workers,
        stopped=lambda each: each.name not in _ARGO_HELPERS and each.exit_code in (137, 143),
        is_daemon=lambda pod: dig(_argo_template(pod), "daemon") is True,
    ),
    Lifecycle("Flyte", _labelled(_FLYTE_PRIMARY), _flyte_workers, leaves_helpers=True),
    # It restarts each sidecar with an image that does nothing. There its command may fail, not start, or even run on.
    Lifecycle(
        "Tekton",
        _labelled("tekton.dev/taskRun"),
        _named("step-.*"),
        stopped=lambda each: each.failed or bool(each.waiting or each.earlier),
    ),
    # The job's script runs beside a shell that ignores SIGTERM.
    Lifecycle(
        "GitLab Runner", _labelled("project.runner.gitlab.com/id"), _named("build"), is_deleted=True, deletion_code=137
    ),
    Lifecycle("Spark", lambda pod: pod.labels.get("spark-role") == "executor", _first, is_deleted=True),
    Lifecycle("KubeRay", _labelled("ray.io/node-type"), _first, is_deleted=True, deletion_code=1),
    Lifecycle(
        "Actions Runner Controller", _labelled("actions.github.com/scale-set-name"), _named("runner"), is_deleted=True
    ),
)


def lifecycle_of(pod: Pod) -> Lifecycle | None:
    """A Job's pods, and ours, answer to their controller, whatever labels they have."""
    lifecycle = next((each for each in LIFECYCLES if each.recognises(pod) and each.workers(pod)), None)
    if lifecycle is None or names.JOB_UID_LABEL in pod.labels:
        return None
    return None if any(each.is_batch_job or each.is_memory_aware_job for each in pod.owners) else lifecycle


def outlives_work(helper: Container, lifecycle: Lifecycle | None) -> bool:
    """Nothing tells it that the work is over, so Airflow and others delete the pod to end it."""
    return helper.name in MESH_PROXIES or bool(lifecycle and lifecycle.leaves_helpers)


def stopped_helpers(pod: Pod, lifecycle: Lifecycle | None) -> list[Container]:
    """The helpers that were stopped because the work was over. How they ended says nothing about the work."""
    named = lifecycle.workers(pod) if lifecycle else [each.name for each in pod.mains if each.name not in MESH_PROXIES]
    ends = [each.terminated for each in pod.mains if each.name in named]
    if not ends or not all(ends):
        return []
    last = max(end.at or 0 for end in ends if end)

    def is_stopped(helper: Container) -> bool:
        is_over = outlives_work(helper, lifecycle) and (pod.terminating or (helper.terminated and helper.failed))
        return bool(is_over or (lifecycle and lifecycle.stopped(helper)))

    return [
        each
        for each in pod.mains
        if each.name not in named
        and is_stopped(each)
        and not each.was_oom_killed
        and not (each.exit and each.exit.at and each.exit.at < last - CLOCK_SLACK)
    ]
