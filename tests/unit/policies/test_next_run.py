"""What `explain` foretells is what admission then does."""

import pytest

from memoryaware.cli.explain_workload import describe_next_run
from memoryaware.policies.bounds import Bounds
from memoryaware.policies.next_run import next_run, run_of
from memoryaware.policies.policies import job_facts
from memoryaware.views.pod import Pod
from unit.diagnosis.pods import oom
from unit.policies.namespace import Namespace, container, job_pod, limit_range, policy

WRITTEN = {"name": "main", "resources": {"limits": {"memory": "100Mi"}}}


def nightly(written=WRITTEN, **spec):
    template = {"spec": {"restartPolicy": "Never", "containers": [written]}}
    metadata = {"name": "nightly", "namespace": "team", "uid": "1"}
    return run_of({"metadata": metadata, "spec": {"jobTemplate": {"spec": {"template": template, **spec}}}})


def foretell(space, job, obstacle=""):
    coming = next_run(job, [space.policy], space.profiles, space.bounds, space.now)
    return coming, describe_next_run(coming, obstacle)


@pytest.mark.parametrize(
    ("written", "in_force", "ranges", "said"),
    [
        (WRITTEN, policy(), [], "400Mi instead of 100Mi: learned from an earlier run, where 400Mi was enough"),
        (WRITTEN, policy(max="150Mi"), [], "150Mi instead of 100Mi"),
        (WRITTEN, policy(), [limit_range(max="160Mi")], "160Mi instead of 100Mi"),
        ({"name": "main"}, policy(), [limit_range(default="100Mi", defaultRequest="100Mi")], "400Mi instead of 100Mi"),
        (WRITTEN, policy(learnFromSiblings=False), [], "100Mi, as written: MemoryPolicy default has nothing to change"),
    ],
)
def test_the_next_run_gets_what_was_foretold(written, in_force, ranges, said):
    job = nightly(written)
    space = Namespace(in_force, Bounds(ranges), job_facts(job))
    space.finish(job_pod("first"), 300)
    coming, (line,) = foretell(space, job)
    assert [each.size for each in coming.starts] == [Pod(space.admit(job_pod("second"))).size_in_spec]
    assert line.startswith(said)


def test_only_the_index_that_ran_short_is_larger():
    job = nightly(completionMode="Indexed", completions=1001)
    space = Namespace(job=job_facts(job))
    for index in range(6):
        space.finish(job_pod("first", index), 150 if index == 3 else 50)
    large, others, cut = foretell(space, job)[1]
    assert large.startswith("Task 3 gets 200Mi instead of 100Mi: learned from")
    assert (others, cut) == ("The other tasks get 100Mi, as written.", "Only the first 1,000 tasks were looked at.")


def test_a_template_that_was_edited_since_starts_as_written():
    space = Namespace(job=job_facts(nightly()))
    space.finish(job_pod("first"), 300)
    assert foretell(space, nightly(container(limit="150Mi")))[1][0].startswith("150Mi, as written")


def test_under_observe_it_says_what_assist_would_give():
    space = Namespace(policy("Observe"), job=job_facts(nightly()))
    space.run(job_pod("first"), oom())
    assert foretell(space, nightly(), "it only observes")[1] == [
        "100Mi, as written, since it only observes. Assist would give:",
        "200Mi instead of 100Mi: learned from an earlier run that ran out at 100Mi.",
    ]


def test_a_workload_that_no_policy_selects_has_none():
    assert next_run(nightly(), [policy(workloads=["cronjob/other"])], {}, Bounds(), 0) is None


def test_a_raise_that_admission_would_withhold_is_foretold_with_its_reason():
    job = nightly({"name": "main", "resources": {"requests": {"memory": "50Mi"}, "limits": {"memory": "100Mi"}}})
    space = Namespace(job=job_facts(job))
    space.finish(job_pod("first", None, "etl", container(request="50Mi")), 150)
    urgent = {"metadata": {"name": "urgent"}, "value": 10, "globalDefault": True}
    (start,) = next_run(job, [space.policy], space.profiles, space.bounds, space.now, [urgent]).starts
    admitted = space.admit(job_pod("second", None, "etl", container(request="50Mi"), priority=10))
    assert start.size == Pod(admitted).size_in_spec
    assert start.reason.endswith("its request stays, since a larger pod could preempt others")
