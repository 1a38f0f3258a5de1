"""Pods as an API server would have shown them, as far as the series tell, and how each one ended."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import orjson

from memoryaware.api import names
from memoryaware.api.activity import PROMETHEUS
from memoryaware.api.base import Json
from memoryaware.api.causes import Cause, Confidence, read_cause
from memoryaware.api.quantity import describe_bytes
from memoryaware.api.text import clean
from memoryaware.api.timestamps import format_time
from memoryaware.cli.report.prometheus.series import STEP_SECONDS, Scraped, SeenContainer, SeenPod
from memoryaware.diagnosis import Remedy, Shortage, Verdict
from memoryaware.diagnosis.decide import COMPLETED
from memoryaware.memory import Sampled
from memoryaware.views.pod import Pod

# The series have no exit codes and no messages, so these two stand where the cause cannot be told.
FAILED, EVICTED = read_cause("Failed"), read_cause("Evicted")
_POD_REASONS = {
    "Evicted": (EVICTED, "The pod was evicted; Prometheus does not say whether for memory or for disk"),
    "NodeLost": (Cause.NODE_LOST, "The pod's node was lost"),
    "Shutdown": (Cause.DISRUPTED, "The pod's node shut down"),
}
_UNEXPLAINED = FAILED, "The pod failed; Prometheus shows no OOM kill, and keeps no exit code or log"
_RUNNING = Verdict(Cause.RUNNING, Confidence.CONFIRMED, Remedy.NONE, "The pod runs")
# Prometheus' default interval, and the most that one sample stands for.
_SCRAPE_SECONDS = 60
_API_VERSIONS = {"Job": "batch/v1", names.JOB_KIND: names.API_VERSION}


class PastPod(NamedTuple):
    pod: Pod
    verdict: Verdict
    sampled: Sampled
    cron_job: str | None
    """None if Prometheus names none, which leaves it to the Job's name."""
    is_end_unseen: bool
    """It was deleted between two scrapes, so it may have failed."""


class _Marks(dict[str, str]):
    """Labels or annotations under the keys that kube-state-metrics gave them, to be looked up by their real ones."""

    def __contains__(self, key: object) -> bool:
        return super().__contains__(_as_exported(key))

    def __getitem__(self, key: str) -> str:
        return super().__getitem__(_as_exported(key))

    def get(self, key: str, default: Any = None) -> Any:
        return super().get(_as_exported(key), default)


@lru_cache(maxsize=1024)
def _as_exported(key: str) -> str:
    """As in nextflow_io_process_name for nextflow.io/processName."""
    return re.sub(r"([a-z0-9])([A-Z])", r"\1_\2", re.sub(r"[^a-zA-Z0-9_]", "_", key)).lower()


def take_samples(past: Scraped, pod: Pod) -> Sampled | None:
    """For a pod that is still there, and so is taken out of `past`."""
    named = past.pods.get((pod.namespace, pod.name), [])
    seen = next((each for each in named if each.uid in (pod.uid, "")), None)
    if seen is None:
        return None
    named.remove(seen)
    return _samples(seen)


def _samples(seen: SeenPod) -> Sampled:
    peaks = {name: each.peak for name, each in seen.containers.items() if each.peak}
    # The first sample stands for nothing, since it may show only the program's start.
    return Sampled(peaks, min(seen.steps * STEP_SECONDS, (seen.samples - 1) * _SCRAPE_SECONDS), PROMETHEUS)


def take_pods(past: Scraped, now: float) -> Iterator[PastPod]:
    """It empties `past`, which frees memory as the report grows."""
    while past.pods:
        (namespace, name), named = past.pods.popitem()
        for seen in named:
            yield _past_pod(namespace, name, seen, past.cron_jobs.get((namespace, seen.owner[1])), now)


def _past_pod(namespace: str, name: str, seen: SeenPod, cron_job: str | None, now: float) -> PastPod:
    verdict = _verdict(seen)
    is_running = not seen.phase and not seen.finished and seen.last_step >= now - STEP_SECONDS
    is_running = is_running and not (verdict and any(each.reasons for each in seen.containers.values()))
    phase = "Running" if is_running else seen.phase or ("Succeeded" if verdict in (None, COMPLETED) else "Failed")
    # A sample is on average half a step older than its step.
    first, last = (step and step - STEP_SECONDS // 2 for step in (seen.first_step, seen.last_step))
    end = min(seen.finished or last or seen.started or seen.noticed, now)
    start = min(seen.started or first or end, end)
    containers = sorted(seen.containers.items())
    body = {
        "metadata": _metadata(namespace, name, seen) | {"creationTimestamp": format_time(start)},
        "spec": {
            "restartPolicy": "OnFailure" if any(each.restarted_after_kill for _, each in containers) else "Never",
            "containers": [_container_spec(*each) for each in containers],
        },
        "status": {
            "phase": phase,
            "startTime": format_time(start),
            "containerStatuses": [_container_status(*each, format_time(end), is_running) for each in containers],
        },
    }
    shown = _RUNNING if is_running else verdict or COMPLETED
    is_end_unseen = verdict is None and not is_running and bool(seen.started or seen.steps)
    return PastPod(Pod(body), shown, _samples(seen), cron_job, is_end_unseen)


def _verdict(seen: SeenPod) -> Verdict | None:
    """None if its end was not seen."""
    for name, each in seen.containers.items():
        is_killed = each.restarted_after_kill or "OOMKilled" in each.reasons
        if is_killed and "Completed" not in each.reasons:
            limit = f"its limit was {describe_bytes(each.limit)}" if each.limit else "it had no limit"
            what = f'Container "{clean(name, 63)}" was OOM-killed; {limit}'
            if seen.phase != "Succeeded" or not each.restarted_after_kill:
                remedy = Remedy.GROW_LIMIT if each.limit else Remedy.RAISE_REQUEST
                return Verdict(Cause.OOM_KILLED, Confidence.CONFIRMED, remedy, what, shortages=(Shortage(name),))
    endings = [each.reasons for each in seen.containers.values()]
    if seen.phase == "Succeeded" or (not seen.phase and endings and all("Completed" in each for each in endings)):
        return COMPLETED
    if (
        seen.phase == "Failed"
        or seen.reason in _POD_REASONS
        or any(each and "Completed" not in each for each in endings)
    ):
        cause, what = _POD_REASONS.get(seen.reason, _UNEXPLAINED)
        return Verdict(cause, Confidence.CONFIRMED, Remedy.FIX, what)
    return None


def _metadata(namespace: str, name: str, seen: SeenPod) -> Json:
    (kind, owner), annotations = seen.owner, orjson.loads(seen.annotations)
    if indexed := re.fullmatch(r"-(\d+)-[a-z0-9]{5}", name.removeprefix(owner)):
        annotations[_as_exported(names.COMPLETION_INDEX)] = indexed[1]
    # The series have no owner's UID. Its name tells runs apart as well.
    owners = [{"apiVersion": _API_VERSIONS.get(kind), "kind": kind, "name": owner, "uid": owner, "controller": True}]
    marks = {"labels": orjson.loads(seen.labels), "annotations": annotations}
    # Most pods have none, and each engine looks up several keys.
    marks = {key: _Marks(each) for key, each in marks.items() if each}
    return {"namespace": namespace, "name": name, "uid": seen.uid, "ownerReferences": owners * bool(owner), **marks}


def _container_spec(name: str, seen: SeenContainer) -> Json:
    requests = {"memory": seen.request or seen.limit, "cpu": f"{round(1000 * seen.cores)}m"}
    return {"name": name, "image": seen.image, "resources": {"requests": requests, "limits": {"memory": seen.limit}}}


def _container_status(name: str, seen: SeenContainer, end: str, is_running: bool) -> Json:
    status: Json = {"name": name, "state": {"running": {}} if is_running else {"terminated": {"finishedAt": end}}}
    if seen.restarted_after_kill:
        status |= {"restartCount": 1, "lastState": {"terminated": {"reason": "OOMKilled", "finishedAt": end}}}
    return status
