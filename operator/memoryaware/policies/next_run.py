"""What a Job's pods would get if it ran again now. It builds those pods, and runs the webhook's rules on them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.policy import Mode
from memoryaware.api.profile import ProfileStatus
from memoryaware.api.size import Size, spec_with_size
from memoryaware.memory.initial import starting_size
from memoryaware.memory.sentences import describe_change, describe_inner
from memoryaware.policies.bounds import Bounds
from memoryaware.policies.job_identity import template_pod
from memoryaware.policies.pod_patch import patch_pod
from memoryaware.policies.policies import Policy, Subject, job_facts, subject_of
from memoryaware.views.fields import integer, mapping, text
from memoryaware.views.pod import Pod
from memoryaware.views.raised import with_quantities

MAX_INDEXES = 1000


class Start(NamedTuple):
    size: Size
    change: str = ""
    """As in `2Gi instead of 1Gi`. Empty for the written size."""
    reason: str = ""


class NextRun(NamedTuple):
    policy: Policy
    written: Size
    starts: Mapping[Start, list[int]]
    """With the indexes that get each. Under Observe, what Assist would give."""
    indexes_left_out: int = 0


def run_of(cron_job: Json) -> Json:
    """A Job as the CronJob would make it."""
    metadata, template = cron_job["metadata"], mapping(cron_job, "spec", "jobTemplate")
    owner = {"apiVersion": "batch/v1", "kind": "CronJob", "name": metadata["name"], "uid": metadata["uid"]}
    made = {"name": metadata["name"], "namespace": metadata["namespace"], "ownerReferences": [owner]}
    # The API server gives a Job this default, and not a template.
    spec = {"backoffLimit": 6} | mapping(template, "spec")
    return {"metadata": mapping(template, "metadata") | made, "spec": spec}


def next_run(
    job: Json,
    policies: Iterable[Policy],
    profiles: Mapping[str, ProfileStatus],
    bounds: Bounds,
    now: float,
    priority_classes: Sequence[Json] = (),
) -> NextRun | None:
    """None if no policy applies to its pods."""
    # Another UID makes it another run, in which no task is a retry.
    facts, first = job_facts(job), template_pod(job | {"metadata": job["metadata"] | {"uid": "next"}})
    found = subject_of(first, policies, facts, now)
    if found is None:
        return None
    policy = found.policy
    assisting = policy if policy.assists else replace(policy, spec=policy.spec.model_copy(update={"mode": Mode.ASSIST}))
    spec = _with_defaults(first, policy, bounds) | _priority(first.spec, priority_classes)
    is_indexed = text(job, "spec", "completionMode") == "Indexed"
    tasks = integer(job, "spec", "completions") or 1 if is_indexed else 1
    starts: dict[Start, list[int]] = defaultdict(list)
    for index in range(min(tasks, MAX_INDEXES)):
        annotations = first.annotations | ({names.COMPLETION_INDEX: str(index)} if is_indexed else {})
        pod = Pod({"metadata": first.metadata | {"annotations": annotations}, "spec": spec})
        if subject := subject_of(pod, [assisting], facts, now):
            profile = profiles.get(subject.identity.profile) or ProfileStatus()
            starts[_start(subject._replace(profile=profile), bounds, now)].append(index)
    return NextRun(policy, Pod({"spec": spec}).size_in_spec, starts, max(0, tasks - MAX_INDEXES))


def _with_defaults(pod: Pod, policy: Policy, bounds: Bounds) -> Json:
    """The API server fills in requests and a LimitRange's defaults before it calls the webhook."""
    return spec_with_size(
        pod.spec, starting_size(pod.size_in_spec, None, bounds.rules(pod.spec), policy.cap, None).size
    )


def _priority(pod_spec: Json, classes: Sequence[Json]) -> Json:
    """As the API server fills it in. A class that we cannot see is taken to outrank others."""
    name = text(pod_spec, "priorityClassName")
    own = (each for each in classes if (each["metadata"]["name"] == name if name else each.get("globalDefault")))
    found = next(own, {"value": int(bool(name))})
    return {"priority": found.get("value", 0), "preemptionPolicy": found.get("preemptionPolicy")}


def _start(subject: Subject, bounds: Bounds, now: float) -> Start:
    written, raised = subject.pod.size_in_spec, patch_pod(subject, None, bounds, now).raised
    if raised is None:
        return Start(written)
    size = with_quantities(written, raised.new)
    return Start(
        size, describe_change(written, size, with_old=True) + describe_inner(raised.inner, size), raised.reason
    )
