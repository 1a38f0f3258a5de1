"""The inputs of one rule, built directly: a context, a ledger, pods and verdicts."""

from memoryaware.api.causes import Cause, Confidence
from memoryaware.api.ledger import Ledger, State, Task
from memoryaware.api.quantity import MI
from memoryaware.api.size import ContainerSize, Role, Size
from memoryaware.api.tally import Tally
from memoryaware.api.timestamps import format_time
from memoryaware.diagnosis import Capacity, NodeRoom, Remedy, Verdict
from memoryaware.diagnosis.wants import Findings
from memoryaware.jobs.context import Context
from memoryaware.jobs.observe.classify import Pods
from memoryaware.jobs.observe.ended import Ended
from memoryaware.jobs.pods.build import build_pod
from memoryaware.jobs.snapshot import Snapshot
from memoryaware.views.job import JobView
from memoryaware.views.job_pod import PodView
from support.manifests import job
from support.planned import START, Planned
from support.simulated.server import merge

NOW = START
NEW, DUE, LIVE, SUCCEEDED, FAILED = (Task(each) for each in list(State)[:5])


def size(mebibytes):
    return Size((ContainerSize("main", Role.MAIN, mebibytes * MI, mebibytes * MI),))


def context(manifest=None, room=None, status=None, **surroundings):
    """For a job of 32Mi with a cap of 1Gi. `room` is that of the largest node, in Mi, if the nodes were looked up."""
    view = JobView(Planned(manifest or job("")).body | {"status": status or {}})
    capacity = Capacity(NodeRoom("node", room * MI, 0)) if room else None
    findings = Findings(surveyed=bool(room), capacity=capacity)
    given = {"admitted": size(32), "findings": findings} | surroundings
    return Context(Snapshot(view, given.pop("pods", ()), NOW, **given), view.reading.spec)


def ledger(*tasks, **tally):
    made = Ledger(Tally(**tally))
    made.extend(len(tasks))
    for index, task in enumerate(tasks):
        made[index] = task
    return made


def pod(index=0, mebibytes=32, phase="Running", attempt=1, age=0, state=None, **changes):
    """One of that job's pods, `age` seconds old. `changes` are merged into it."""
    body = build_pod(context(), index, attempt, size(mebibytes))
    body["metadata"] |= {"uid": f"pod-{index}", "resourceVersion": "1", "creationTimestamp": format_time(NOW - age)}
    body["status"] = {"phase": phase}
    if phase != "Pending":
        body["spec"]["nodeName"] = "node"
        body["status"]["containerStatuses"] = [{"name": "main", "state": state or {"running": {}}}]
    return PodView(merge(body, changes), NOW - age)


def exited(code, ago=0):
    return {"terminated": {"exitCode": code, "finishedAt": format_time(NOW - ago)}}


def pods(*current, **buckets):
    return Pods({each.index: each for each in current}, **{"past": (), "held_back": frozenset()} | buckets)


def verdict(cause, remedy, sure=True, **more):
    confidence = Confidence.CONFIRMED if sure else Confidence.SUSPECTED
    return Verdict(Cause(cause), confidence, Remedy(remedy), "It happened", container="main", **more)


def ended(why, mebibytes=32, code=1, stopped=None, **changes):
    view = pod(0, mebibytes, "Failed", state=exited(code), **changes)
    return Ended(0, 1, view.read(), view.size, why, NOW, stopped)
