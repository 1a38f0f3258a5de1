"""What a pod's Workload says, in the words of Kueue's releases."""

import pytest

from memoryaware.api.quantity import MI
from memoryaware.diagnosis import Evidence, diagnose, needs

POD = {
    "metadata": {"labels": {"kueue.x-k8s.io/queue-name": "team"}},
    "spec": {
        "schedulingGates": [{"name": "kueue.x-k8s.io/admission"}],
        "containers": [{"name": "main", "resources": {"requests": {"memory": "256Mi"}}}],
    },
    "status": {"phase": "Pending"},
}
FULL = "insufficient unused quota for memory in flavor f, 28Mi more needed"


def above(resource, flavor, most):
    sums = "previously considered podsets requests (0) + current podset request (256Mi)"
    return f"insufficient quota for {resource} in flavor {flavor}, {sums} > maximum capacity ({most})"


@pytest.mark.parametrize(
    ("said", "cause", "quota", "words"),
    [
        (FULL, "Queued", 0, "28Mi more needed"),
        (above("memory", "f", "200Mi"), "PolicyRefused", 200, 'whole quota of Kueue queue "team" (200Mi)'),
        (
            "insufficient quota for memory in flavor f, request > maximum capacity (256Mi > 200Mi)",
            "PolicyRefused",
            200,
            "",
        ),
        (f"{above('memory', 'a', '100Mi')}, {above('memory', 'b', '200Mi')}", "PolicyRefused", 200, ""),
        (f"{above('memory', 'a', '100Mi')}, {FULL}", "Queued", 0, ""),
        (f"{above('memory', 'a', '100Mi')}, {above('cpu', 'b', '1')}", "PolicyRefused", 100, ""),
        (f"{above('cpu', 'f', '2')}, {above('memory', 'f', '200Mi')}", "PolicyRefused", 0, "more cpu than"),
        ("LocalQueue team doesn't exist", "ConfigError", 0, "LocalQueue team doesn't exist"),
        ("ClusterQueue all doesn't exist", "ConfigError", 0, "ClusterQueue all"),
        ("ClusterQueue all is inactive", "Queued", 0, "is inactive"),
        ("", "Queued", 0, "in line"),
    ],
)
def test_a_workload_without_quota(said, cause, quota, words):
    message = said and f"couldn't assign flavors to pod set main: {said}"
    workload = {"status": {"conditions": [{"type": "QuotaReserved", "status": "False", "message": message}]}}
    verdict = diagnose(Evidence(POD, 0, workload=workload))
    assert (verdict.cause, verdict.queue_quota) == (cause, quota * MI) and words in verdict.message


def test_a_workload_that_waits_for_an_admission_check():
    checks = [{"name": "provision", "state": "Pending"}, {"name": "budget", "state": "Ready"}]
    workload = {"status": {"conditions": [{"type": "QuotaReserved", "status": "True"}], "admissionChecks": checks}}
    assert diagnose(Evidence(POD, 0, workload=workload)).what.endswith("but not the checks provision")


def test_the_workload_is_asked_for_and_not_needed():
    assert needs(POD, 0).workload and diagnose(Evidence(POD, 0)).cause == "Queued"


def test_a_preemption_keeps_its_reason_and_drops_its_uids():
    uid = "5c023c28-8533-4927-b266-56bca5e310c1"
    said = f"Preempted to accommodate a workload (UID: {uid}, JobUID: {uid}) due to prioritization in the ClusterQueue"
    mark = {"type": "TerminationTarget", "status": "True", "reason": "WorkloadEvictedDueToPreempted", "message": said}
    killed = [{"name": "main", "state": {"terminated": {"exitCode": 143}}}]
    pod = {"spec": {"nodeName": "a"}, "status": {"phase": "Failed", "conditions": [mark], "containerStatuses": killed}}
    assert "a workload due to prioritization in the ClusterQueue" in diagnose(Evidence(pod, 0)).what
