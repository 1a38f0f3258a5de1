"""Pods that stay open after their work is done, because a service mesh's proxy or another container runs on."""

from memoryaware.api.base import Json
from memoryaware.api.causes import Cause, Confidence
from memoryaware.diagnosis.verdict import Remedy, Verdict
from memoryaware.views.container import Container
from memoryaware.views.fields import objects
from memoryaware.views.lifecycle import MESH_PROXIES
from memoryaware.views.pod import Pod
from memoryaware.views.restarts import restarting


def outlives_work(pod: Pod) -> bool:
    """Every main container has returned 0, except for mesh proxies, of which one still runs."""
    work = [each for each in pod.mains if each.name not in MESH_PROXIES]
    proxy_runs = any(each.running for each in pod.mains if each.name in MESH_PROXIES)
    return proxy_runs and bool(work) and all(each.succeeded for each in work) and not restarting(pod)


def without_proxies(pod: Pod) -> Pod:
    """The pod as it would have ended with no proxy. Diagnosing that shows whether the work really succeeded."""

    def kept(holder: Json, key: str) -> Json:
        return {key: [each for each in objects(holder, key) if each.get("name") not in MESH_PROXIES]}

    status = pod.status | kept(pod.status, "containerStatuses") | {"phase": "Succeeded"}
    return Pod(pod.body | {"spec": pod.spec | kept(pod.spec, "containers"), "status": status})


def held_open(pod: Pod) -> Verdict | None:
    """For a running pod in which some of the work has finished."""
    done = [each for each in pod.mains if each.succeeded and each.name not in MESH_PROXIES]
    running = [each for each in pod.mains if each.running]
    if not (done and running):
        return None
    holders = [each for each in running if each.name not in MESH_PROXIES] or running
    runs = "still runs and keeps" if len(holders) == 1 else "still run and keep"
    what = f"{_named(done)} finished, but {_named(holders)} {runs} the pod open"
    advice = "If it only helps the work, make it a native sidecar: an init container with restartPolicy: Always."
    return Verdict(Cause.RUNNING, Confidence.CONFIRMED, Remedy.NONE, what[0].upper() + what[1:], advice)


def _named(containers: list[Container]) -> str:
    quoted = ", ".join(f'"{each.name}"' for each in containers[:3]) + (" and more" if len(containers) > 3 else "")
    return f"container {quoted}" if len(containers) == 1 else f"containers {quoted}"
