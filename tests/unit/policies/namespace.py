"""A namespace under one policy, made of the pure parts alone: pods are admitted, end, and are recorded."""

import copy
import itertools

from memoryaware.api import names
from memoryaware.api.policy import PolicySpec
from memoryaware.api.profile import ProfileStatus
from memoryaware.api.quantity import MI
from memoryaware.diagnosis import Evidence, diagnose
from memoryaware.memory.profiles import read_profile
from memoryaware.policies.bounds import Bounds
from memoryaware.policies.messages import explain_outcome
from memoryaware.policies.outcome import outcome_of
from memoryaware.policies.pod_patch import patch_pod
from memoryaware.policies.policies import Policy, subject_of
from memoryaware.policies.record import record_outcomes
from memoryaware.policies.triage import options_of
from memoryaware.views.pod import Pod
from unit.diagnosis.pods import END, START, at, exited, oom

_uids = itertools.count()


def policy(mode="Assist", name="default", agent=False, selector=None, workloads=None, **memory):
    scope = {"selector": selector, "workloads": workloads}
    spec = PolicySpec.model_validate({"mode": mode, **scope, "memory": {"max": "8Gi", **memory}})
    return Policy(name, spec, has_agent=agent, can_resize=agent)


def container(name="main", limit="100Mi", request=None, **fields):
    amounts = {"limits": limit, "requests": request or limit}
    resources = {key: {"memory": amount} for key, amount in amounts.items() if amount}
    return {"name": name, "image": "registry.example/etl:7", "resources": resources, **fields}


def pod(*containers, labels=None, annotations=None, owner=None, **spec):
    """`owner` is (kind, name, uid)."""
    metadata = {"generateName": "p-", "labels": labels or {}, "annotations": annotations or {}}
    if owner:
        api_version = "batch/v1" if owner[0] == "Job" else "example.com/v1"
        metadata["ownerReferences"] = [
            {"apiVersion": api_version, "controller": True, **dict(zip(("kind", "name", "uid"), owner, strict=True))}
        ]
    return {
        "metadata": metadata,
        "spec": {"restartPolicy": "Never", "containers": [*containers] or [container()], **spec},
    }


def job_pod(run="run-1", index=None, name="etl", *containers, **spec):
    annotations = {} if index is None else {names.COMPLETION_INDEX: str(index)}
    return pod(*containers, annotations=annotations, owner=("Job", name, run), **spec)


def limit_range(kind="Container", **item):
    limits = [{"type": kind, **{key: {"memory": amount} for key, amount in item.items()}}]
    return {"metadata": {"name": "sizes"}, "spec": {"limits": limits}}


def quota(key, hard, used, **spec):
    status = {"hard": {key: hard}, "used": {key: used}}
    return {"metadata": {"name": "team"}, "spec": {"hard": {key: hard}, **spec}, "status": status}


def apply(document, operations):
    """RFC 6902's add and remove on objects. Raises where the API server would refuse the patch."""
    document = copy.deepcopy(document)
    for operation in operations:
        *parents, last = (part.replace("~1", "/").replace("~0", "~") for part in operation["path"].split("/")[1:])
        holder = document
        for part in parents:
            holder = holder[int(part) if isinstance(holder, list) else part]
        assert isinstance(holder, dict)
        if operation["op"] == "remove":
            del holder[last]
        else:
            assert operation["op"] == "add"
            holder[last] = copy.deepcopy(operation["value"])
    return document


def mi(body, name=None):
    """A container's (request, limit); by default the last one's."""
    size = Pod(body).size_in_spec
    chosen = size.container(name) if name else size.containers[-1]
    return chosen.request / MI, chosen.limit / MI


class Namespace:
    def __init__(self, in_force=None, bounds=None, job=None):
        self.policy, self.bounds, self.job = in_force or policy(), bounds or Bounds(), job
        self.profiles = {}
        self.now = START
        self.note = None

    def subject(self, body):
        subject = subject_of(Pod(body), [self.policy], self.job, self.now)
        return subject and subject._replace(profile=self.profiles.get(subject.identity.profile, ProfileStatus()))

    def profile(self, body):
        return self.subject(body).profile

    def admit(self, body, unrecorded=None):
        subject = self.subject(body)
        if subject is None:
            return body
        return apply(body, patch_pod(subject, unrecorded, self.bounds, self.now).operations)

    def ended(self, admitted, state, name=None, phase=None, **status):
        """The pod after that container ended so, and the others well."""
        body = copy.deepcopy(admitted)
        body["metadata"] |= {
            "name": f"p-{next(_uids)}",
            "uid": str(next(_uids)),
            "creationTimestamp": at(self.now - START),
        }
        body["spec"]["nodeName"] = "node-1"
        name = name or self.subject(body).identity.workers[-1]
        state = {"terminated": state["terminated"] | {"finishedAt": at(self.now - START + END)}}
        statuses = {
            f"{key[:-1]}Statuses": [
                {"name": each["name"], "state": state if each["name"] == name else exited(0, when=self.now - START)}
                for each in body["spec"].get(key, ())
            ]
            for key in ("initContainers", "containers")
        }
        phase = phase or ("Failed" if state["terminated"]["exitCode"] else "Succeeded")
        body["status"] = {"phase": phase, "startTime": at(self.now - START), **statuses, **status}
        return body

    def outcome(self, body, now=None):
        subject, now = self.subject(body), now or self.now + END + 1
        verdict = diagnose(Evidence(body, now), options_of(self.policy))
        outcome = outcome_of(subject, verdict, now)
        self.note = explain_outcome(subject, verdict, outcome, self.bounds, now)
        return outcome

    def record(self, *bodies):
        for body in bodies:
            outcome = self.outcome(body)
            stored = record_outcomes(self.profile(body), [outcome], self.now + END + 1).to_json()
            self.profiles[outcome.identity.profile] = read_profile(stored)
        self.now += END + 10

    def run(self, body, state, name=None, **more):
        """Admit it, end it and record it. Returns it as admitted."""
        admitted = self.admit(body)
        self.record(self.ended(admitted, state, name, **more))
        return admitted

    def attempt(self, body, need_mi):
        """Returns the worker's limit."""
        admitted = self.admit(body)
        limit = mi(admitted, self.subject(body).identity.workers[-1])[1]
        self.record(self.ended(admitted, oom() if limit < need_mi else exited(0)))
        return limit

    def finish(self, make, need_mi):
        """The limits of a task's tries until it succeeds. `make` gives the pod for each try."""
        limits = []
        while (not limits or limits[-1] < need_mi) and len(limits) < 8:
            limits.append(self.attempt(make(len(limits)) if callable(make) else make, need_mi))
        return limits
