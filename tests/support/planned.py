"""A job under the planner alone: each `plan` is carried out on plain data, and the test moves the pods."""

import copy

from memoryaware.api import ledger_format, names
from memoryaware.api.size import size_of
from memoryaware.api.timestamps import format_time
from memoryaware.diagnosis import survey
from memoryaware.diagnosis.wants import Findings
from memoryaware.jobs.observe.placement import placement_of, placement_to_survey, raised_containers
from memoryaware.jobs.plan import plan
from memoryaware.jobs.snapshot import Snapshot
from memoryaware.views.job import JobView
from memoryaware.views.job_pod import PodView
from support.simulated.server import merge

START = 1_800_000_000


class Planned:
    def __init__(self, manifest, webhook=lambda spec: None, **surroundings):
        self.body = copy.deepcopy(manifest)
        self.body["metadata"] |= {"namespace": "default", "uid": "job-uid", "resourceVersion": "1", "generation": 1}
        self.now = START
        # Pods were seen a while ago, so that no plan waits for late Events.
        self.seen_ago = 5
        self.pods = {}
        self.events = []
        self.node_events = []
        self.surroundings = surroundings
        self.workload = None
        self.taken_pod_names = set()
        self.webhook = webhook
        self._admitted = {}

    @property
    def status(self):
        return self.body["status"]

    @property
    def ledger(self):
        return ledger_format.decode(self.status["ledger"])

    @property
    def live(self):
        """Each task's unfinished pod."""
        return {index: pod for (index, _), pod in self.pods.items() if pod["status"]["phase"] in ("Pending", "Running")}

    def limit(self, index=0):
        return self.live[index]["spec"]["containers"][0]["resources"]["limits"]["memory"]

    def change(self, **spec):
        merge(self.body["spec"], spec)
        self.body["metadata"]["generation"] += 1
        return self.settle()

    def wait(self, seconds):
        self.now += seconds
        return self.settle()

    def settle(self):
        for _ in range(10_000):
            done = self.plan()
            if not (
                done.status or done.creates or done.stops or done.finalizer_removals or done.prunes or done.deletes
            ):
                return self
        raise AssertionError("the plans never come to rest")

    def snapshot(self, found):
        views = [PodView(pod, self.now - self.seen_ago) for pod in self.pods.values()]
        return Snapshot(JobView(self.body), views, self.now, findings=found, **self._admitted, **self.surroundings)

    def plan(self):
        found = Findings(taken_pod_names=self.taken_pod_names)
        while True:
            done = plan(snapshot := self.snapshot(found))
            if not done.wants:
                self._carry_out(done)
                return done
            self._answer(done.wants, snapshot)

    def _answer(self, wants, snapshot):
        found = snapshot.findings
        found.absent_pods |= wants.pods
        found.pod_events |= dict.fromkeys(wants.pod_events, ())
        found.node_events |= dict.fromkeys(wants.node_events, self.node_events)
        found.workloads |= dict.fromkeys(wants.workloads, self.workload)
        if wants.capacity:
            found.surveyed, found.capacity = True, survey(placement_to_survey(snapshot), snapshot.nodes.values(), {})
        if wants.trial:
            asked, admitted = wants.trial["spec"], self._admit(wants.trial)["spec"]
            self._admitted = {
                "admitted": size_of(admitted),
                "admitted_placement": placement_of(admitted),
                "raised_by_admission": raised_containers(asked, admitted),
            }

    def _admit(self, pod):
        pod = copy.deepcopy(pod)
        self.webhook(pod["spec"])
        return pod

    def _carry_out(self, done):
        self.last = done
        if done.status:
            self.body["status"] = done.status.to_json()
            self.events += done.events
        for create in done.creates:
            made = {
                "uid": create.pod["metadata"]["name"],
                "resourceVersion": "1",
                "creationTimestamp": format_time(self.now),
            }
            self.pods[create.index, create.attempt] = merge(
                self._admit(create.pod), {"metadata": made, "status": {"phase": "Pending"}}
            )
        for stop in done.stops:
            pod = self.pods[stop.pod.index, stop.pod.attempt]
            merge(
                pod, {"metadata": {"annotations": {names.STOPPED_ANNOTATION: stop.mark}}, "status": {"phase": "Failed"}}
            )
            deleted = {"metadata": {"deletionTimestamp": format_time(self.now)}}
            merge(pod, {"spec": {"activeDeadlineSeconds": 1}} if stop.keep_logs else deleted)
        by_name = {pod["metadata"]["name"]: pod for pod in self.pods.values()}
        for release in done.finalizer_removals:
            by_name[release.pod.name]["metadata"]["finalizers"] = []
        for pod in (*done.prunes, *done.deletes):
            del self.pods[pod.index, pod.attempt]

    def start(self, index=0, node="node"):
        pod = self.live[index]
        running = [{"name": each["name"], "state": {"running": {}}} for each in pod["spec"]["containers"]]
        status = {"phase": "Running", "startTime": format_time(self.now), "containerStatuses": running}
        return merge(pod, {"spec": {"nodeName": node}, "status": status})

    def end(self, index=0, code=0, reason=None, settle=True, **status):
        """The first container ends so, and the others succeed."""
        pod = self.live[index] if "startTime" in self.live[index]["status"] else self.start(index)
        for position, each in enumerate(pod["status"]["containerStatuses"]):
            own = (code, reason or ("Error" if code else "Completed")) if position == 0 else (0, "Completed")
            each["state"] = {"terminated": {"exitCode": own[0], "reason": own[1], "finishedAt": format_time(self.now)}}
        merge(pod, {"status": {"phase": "Failed" if code else "Succeeded", **status}})
        return self.settle() if settle else self

    def oom(self, index=0, code=137):
        return self.end(index, code, "OOMKilled")

    def preempt(self, index=0, code=143):
        mark = {"type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler"}
        return self.end(index, code, conditions=[mark | {"lastTransitionTime": format_time(self.now - 1)}])


def planned(manifest, **surroundings):
    return Planned(manifest, **surroundings).settle()


def node(name="node", memory="1Gi", ready="True"):
    status = {"allocatable": {"memory": memory}, "conditions": [{"type": "Ready", "status": ready}]}
    return {"metadata": {"name": name}, "spec": {}, "status": status}
