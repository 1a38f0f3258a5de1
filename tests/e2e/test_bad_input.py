"""What `kubectl apply` takes and refuses, and what ends as InvalidSpec."""

import pytest
import yaml

from support.manifests import FOR_EVER, container, job
from testbed import ApiError

pytestmark = pytest.mark.main_case


def apply(space, manifest):
    return space.kubectl("apply", "--dry-run=server", "-f", "-", input=yaml.safe_dump(manifest), check=False)


def test_the_usual_ways_to_write_a_size_are_taken(space):
    for memory in ({"max": "16G"}, {"max": "1.5Gi", "factor": 1.5}, {"max": 17179869184, "factor": 3}):
        assert apply(space, job("true", memory=memory)).returncode == 0
        space.run(job("true", memory=memory, suspend=True)).wait_for_reason("Suspended")


REFUSED = {
    "millibytes": (job("true", cap="512m"), "spec.memory.max", "did you mean Mi"),
    "with a B": (job("true", cap="16GB"), "spec.memory.max", "16Gi or 16G"),
    "no unit": (job("true", cap=16), "spec.memory.max", "16Gi"),
    "no unit, quoted": (job("true", cap="16"), "spec.memory.max", "16Gi"),
    "step": (job("true", memory={"step": "lots"}), "spec.memory.step", "such as 512Mi"),
    "small factor": (job("true", memory={"factor": 0.5}), "spec.memory.factor", "1.5 adds half"),
    "large factor": (job("true", memory={"factor": 50}), "spec.memory.factor", "1.1 to 10"),
    "empty pattern": (job("true", memory={"errorPatterns": [""]}), "spec.memory.errorPatterns", "at least 1"),
    "long name": (job("true", name="n" * 64), "metadata.name", "shorten it"),
    "long hostname": (
        job("true", name="n" * 61, completions=200, completionMode="Indexed"),
        "metadata.name",
        "NAME-INDEX",
    ),
    "many tasks": (job("true", completions=100_001), "spec.completions", "100000"),
    "many at once": (job("true", parallelism=10_001), "spec.parallelism", "10000"),
    "mistyped field": (job("true", memory={"factr": 2}), "spec.memory.factr", "unknown field"),
    "FailIndex alone": (
        job("true", podFailurePolicy={"rules": [{"action": "FailIndex", "onPodConditions": [{"type": "X"}]}]}),
        "spec.backoffLimitPerIndex",
        "FailIndex",
    ),
    "indexes alone": (job("true", indexes="1"), "spec.indexes", "needs completions"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_apply_refuses_and_names_the_field_and_the_likely_intent(space, case):
    manifest, field, hint = REFUSED[case]
    answer = apply(space, manifest)
    assert answer.returncode == 1 and field in answer.stderr and hint in answer.stderr, answer.stderr


def test_the_largest_job_is_taken(space):
    largest = space.run(job("true", completions=100_000, parallelism=10_000, suspend=True))
    assert largest.wait_for_reason("Suspended")["progress"] == "0/100000"


def test_only_some_fields_can_be_changed(space):
    running = space.run(job("true", completions=3, suspend=True))
    running.change(memory={"max": "2Gi"}, parallelism=2, backoffLimit=1, ttlSecondsAfterFinished=9, disruptionLimit=1)
    for field, value in {"completions": 4, "indexes": "1", "template": {"spec": {"hostname": "other"}}}.items():
        with pytest.raises(ApiError, match=f"spec.{field}.*immutable"):
            running.change(**{field: value})


INVALID = {
    "comand": job(container("true", comand=["true"])),
    "containers[0].image": job(container("true", image="")),
    "containers[0].name": job(container("true", name="Not_Valid")),
    "spec.containers: ": job(pod={"containers": "main"}),
    "containers[0].resources.limits.memory: 512m": job(container("true", limit="512m")),
    "containers[0].env": job(container("true", env={"A": "b"})),
    "restartPolicy": job("true", pod={"restartPolicy": "Always"}),
    "nodeSelector": job("true", pod={"nodeSelector": ["fast"]}),
    "2Gi of memory, more than memory.max": job(container("true", limit="2Gi")),
    "spec.indexes: 7": job("true", completions=3, indexes="7"),
}


def test_a_bad_template_ends_as_invalid_spec_and_disturbs_no_other_job(space):
    good = space.run(job(FOR_EVER))
    bad = {field: space.run(manifest) for field, manifest in INVALID.items()}
    for field, running in bad.items():
        status = running.fail()
        assert (status["reason"], field in status["message"], running.pods()) == ("InvalidSpec", True, []), status[
            "message"
        ]
    good.wait_for_reason("Running")
