"""The scheduler, a kubelet and the tasks' programs. They know what really happened to each pod."""

from memoryaware.api.quantity import MI
from memoryaware.api.size import size_of
from memoryaware.api.timestamps import format_time
from support.simulated.server import PODS, has_ended

NODE_MIB = 900
NODE = {
    "metadata": {"name": "node"},
    "spec": {},
    "status": {"allocatable": {"memory": f"{NODE_MIB}Mi"}, "conditions": [{"type": "Ready", "status": "True"}]},
}
NO_ROOM = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "1 Insufficient memory."}


def identity(pod):
    """The job's UID, the task and the attempt."""
    _, index, attempt, _ = pod["metadata"]["name"].rsplit("-", 3)
    return pod["metadata"]["ownerReferences"][0]["uid"], int(index), int(attempt)


class Kubelet:
    def __init__(self, server, chance, clock, needs, buggy):
        self._server, self._chance, self._clock = server, chance, clock
        self.needs, self.buggy = needs, buggy
        self.truth = {}
        """By pod UID: its identity, and Completed, OOMKilled or ApplicationError."""

    def movable(self):
        return [name for name, pod in self._server.objects[PODS].items() if not has_ended(pod) and not self._waits(pod)]

    def _waits(self, pod):
        if "nodeName" not in pod["spec"]:
            return "deletionTimestamp" in pod["metadata"] or bool(pod["status"].get("conditions"))
        return pod["metadata"]["uid"] in self.truth and not self._must_stop(pod) and self._helper_hangs(pod)

    def _helper_hangs(self, pod):
        return len(pod["spec"]["containers"]) > 1 and self.truth[pod["metadata"]["uid"]][1] != "Completed"

    def _must_stop(self, pod):
        return "deletionTimestamp" in pod["metadata"] or "activeDeadlineSeconds" in pod["spec"]

    def move(self, name):
        pod = self._server.objects[PODS][name]
        statuses = pod["status"].get("containerStatuses")
        now = format_time(self._clock())
        if "nodeName" not in pod["spec"]:
            fits = size_of(pod["spec"]).total_request <= NODE_MIB * MI
            change = {"spec": {"nodeName": "node"}} if fits else {"status": {"conditions": [NO_ROOM]}}
        elif not statuses:
            running = [
                {"name": each["name"], "state": {"running": {"startedAt": now}}} for each in pod["spec"]["containers"]
            ]
            change = {"status": {"phase": "Running", "startTime": now, "containerStatuses": running}}
        elif self._must_stop(pod):
            change = {"status": self._stopped(pod, statuses)}
        elif "running" in statuses[0]["state"]:
            change = {"status": {"containerStatuses": [self._run_program(pod), *statuses[1:]]}}
        else:
            change = {"status": self._final([self._ended(each, 0, ago=2) for each in statuses])}
        self._server.patch(PODS, name, change)

    def _run_program(self, pod):
        _, index, _ = who = identity(pod)
        if size_of(pod["spec"]).containers[0].limit < self.needs[index] * MI:
            # Also the false success: a child is killed, and its parent returns 0.
            truth, code, reason = "OOMKilled", self._chance.choice([137, 0, 1]), "OOMKilled"
        elif index in self.buggy:
            truth, code, reason = "ApplicationError", 3, "Error"
        else:
            truth, code, reason = "Completed", 0, "Completed"
        self.truth[pod["metadata"]["uid"]] = who, truth
        # Times have whole seconds, and a success in the very second of a deletion is rightly not believed.
        return self._ended(pod["status"]["containerStatuses"][0], code, reason, ago=2)

    def _stopped(self, pod, statuses):
        if "deletionTimestamp" in pod["metadata"]:
            # A program that catches SIGTERM returns 0.
            return self._final([self._ended(each, self._chance.choice([0, 143])) for each in statuses])
        ended = self._final([self._ended(each, 143) for each in statuses])
        return ended | {"phase": "Failed", "reason": "DeadlineExceeded"}

    def _ended(self, status, code, reason=None, ago=0):
        if "terminated" in status["state"]:
            return status
        reason = reason or ("Error" if code else "Completed")
        times = {"startedAt": status["state"]["running"]["startedAt"], "finishedAt": format_time(self._clock() - ago)}
        return {"name": status["name"], "state": {"terminated": {"exitCode": code, "reason": reason, **times}}}

    def _final(self, statuses):
        failed = any(each["state"]["terminated"]["exitCode"] for each in statuses)
        return {"phase": "Failed" if failed else "Succeeded", "containerStatuses": statuses}
