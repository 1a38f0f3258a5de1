"""A container under `restartPolicy: OnFailure`, written at 100Mi, on a kubelet that applies a resize only in part."""

import pytest

from memoryaware.api import names
from memoryaware.api.quantity import MI
from memoryaware.api.size import with_memory
from memoryaware.diagnosis import Evidence, diagnose
from memoryaware.policies.bounds import Bounds
from memoryaware.policies.messages import explain_outcome
from memoryaware.policies.outcome import outcome_of
from memoryaware.policies.policies import JobFacts
from memoryaware.policies.record import record_outcomes
from memoryaware.policies.restarts import next_resize
from memoryaware.policies.triage import options_of
from memoryaware.views.raised import annotation_of
from unit.diagnosis.pods import exited, oom, waiting
from unit.policies.namespace import Namespace, container, job_pod, mi, policy, quota
from unit.policies.test_caution import with_quota

RUNNING, BACKING_OFF = {"running": {}}, waiting("CrashLoopBackOff")


class Restarting:
    def __init__(self, in_force=None, bounds=None, annotations=None, **fields):
        self.space = Namespace(in_force or policy(agent=True), bounds, JobFacts("etl", retries=6))
        self.written = job_pod("1", None, "etl-1", container(**fields), restartPolicy="OnFailure")
        self.body = self.space.ended(self.space.admit(self.written), oom(), phase="Running")
        self.body["metadata"]["annotations"] |= annotations or {}
        self.pod_cgroup, self.said = 100, []

    def show(self, run, state, last=None):
        """The operator looks at the pod until it has nothing more to do."""
        space, (main,) = self.space, self.body["spec"]["containers"]
        for _ in range(5):
            status = {"name": "main", "restartCount": run, "state": state, "lastState": last or {}}
            self.body["status"]["containerStatuses"] = [status | {"resources": main["resources"]}]
            subject = space.subject(self.body)
            verdict = diagnose(Evidence(self.body, space.now), options_of(space.policy))
            outcome = outcome_of(subject, verdict, space.now, restarted=True) if verdict.more_memory_helps else None
            if outcome and (after := record_outcomes(subject.profile, [outcome], space.now)) is not subject.profile:
                space.profiles[subject.identity.profile] = after
                self.said.append(explain_outcome(subject, verdict, outcome, space.bounds, space.now).message)
            if (step := next_resize(subject, verdict, space.bounds, space.now)) is None:
                return
            self.body["metadata"]["annotations"][names.GROWN_ANNOTATION] = annotation_of(step.grown)
            if step.size:
                main["resources"] = with_memory(main["resources"], *step.size.containers[0][2:])
                self.pod_cgroup = step.size.total_limit // MI if state is RUNNING else self.pod_cgroup
        raise AssertionError("it never settles")

    def runs(self, need, is_seen_running=True, is_seen_waiting=True, death=None):
        """What each run really had."""
        had, death = [], death or oom()
        for run in range(6):
            if is_seen_running:
                self.show(run, RUNNING, death if run else None)
            had.append(self.pod_cgroup)
            if self.pod_cgroup >= need:
                self.body["status"]["phase"] = "Succeeded"
                self.body["status"]["containerStatuses"][0]["state"] = exited(0)
                self.space.record(self.body)
                break
            if is_seen_waiting:
                self.show(run, BACKING_OFF, death)
        return had

    @property
    def next_night(self):
        self.written["metadata"]["ownerReferences"][0]["uid"] = "2"
        return mi(self.space.admit(self.written))[1]


@pytest.mark.parametrize("is_seen_waiting", [True, False])
def test_it_is_rescued_in_its_pod_and_its_next_run_starts_at_the_size_that_worked(is_seen_waiting):
    pod = Restarting()
    assert pod.runs(350, is_seen_waiting=is_seen_waiting) == [100, 200, 400]
    assert [each.rpartition(". ")[2] for each in pod.said] == [
        "It restarts in the same pod, which is resized to 200Mi instead of 100Mi.",
        "It restarts in the same pod, which is resized to 400Mi instead of 200Mi.",
    ]
    assert (pod.space.note.reason, pod.next_night) == ("Rescued", 400)


def test_a_size_that_was_never_in_force_is_not_taken_to_have_failed():
    pod = Restarting()
    assert pod.runs(150, is_seen_running=False) == [100] * 6
    assert (len(pod.said), pod.next_night) == (1, 200)


def test_a_resize_that_came_just_after_the_run_is_asked_for_again():
    pod = Restarting()
    pod.show(0, BACKING_OFF, oom())
    pod.show(1, RUNNING, oom())
    grown = pod.body["metadata"]["annotations"]
    grown[names.GROWN_ANNOTATION] = grown[names.GROWN_ANNOTATION].replace(',"inForce":true', "")
    pod.pod_cgroup = 100
    pod.show(1, BACKING_OFF, oom())
    pod.show(2, RUNNING, oom())
    assert (pod.pod_cgroup, len(pod.said)) == (201, 1)


def test_a_leak_stops_at_the_cap():
    pod = Restarting(policy(agent=True, max="300Mi"))
    assert pod.runs(9999) == [100, 200, 300, 300, 300, 300]
    assert "has all that" in pod.said[-1]


def test_a_quota_bounds_it():
    assert Restarting(bounds=Bounds(quotas=[quota("limits.memory", "150Mi", "100Mi")])).runs(140) == [100, 150]


def test_guesses_are_bounded():
    assert max(Restarting(policy(agent=True, learnFromSiblings=False)).runs(9999, death=exited(137))) == 400


@pytest.mark.parametrize(
    ("around", "death"),
    [
        ({"in_force": policy("Observe", agent=True)}, oom()),
        ({"in_force": policy()}, oom()),
        ({"annotations": {"kueue.x-k8s.io/workload": "w"}}, oom()),
        ({"resizePolicy": [{"resourceName": "memory", "restartPolicy": "RestartContainer"}]}, oom()),
        ({"args": ["-Xmx64m"]}, exited(1, log="java.lang.OutOfMemoryError: Java heap space")),
        ({}, exited(1, log="KeyError: 'x'")),
    ],
    ids=["Observe", "cannot resize", "Kueue", "would restart", "fixed heap", "a bug"],
)
def test_others_are_left_as_they_are(around, death):
    pod = Restarting(**around)
    assert pod.runs(150, death=death) == [100] * 6
    assert mi(pod.body) == (100, 100) and not any("resized" in each for each in pod.said)


@pytest.mark.parametrize(("needed", "largest"), [(1000, 100), (200, 400)])
def test_a_guess_takes_only_quota_that_is_spare(needed, largest):
    assert max(Restarting(bounds=with_quota(needed)).runs(9999, death=exited(137))) == largest
