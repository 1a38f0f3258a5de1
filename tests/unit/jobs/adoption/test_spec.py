"""From a plain Job to the MemoryAwareJob that runs it, and the tie between the two."""

import pytest

from memoryaware.api.spec import Memory, Spec
from memoryaware.api.timestamps import format_time
from memoryaware.jobs.adoption import spec as adoption
from memoryaware.jobs.adoption.ownership import RESTORE_SECONDS, Remedy, remedy_for_unowned
from memoryaware.views.batch_job import BadAnnotationError, annotation_for
from memoryaware.views.job import JobView
from support.manifests import as_batch_job, job

NOW = 1_800_000_000


def batch_job(annotations=None, labels=None, uid="job-1", **spec):
    made = as_batch_job(job("true", **spec), adopted=True)
    made["metadata"]["annotations"] |= {f"memoryaware.dev/{key}": text for key, text in (annotations or {}).items()}
    made["metadata"] |= {"namespace": "ns", "uid": uid, "labels": labels or {}, "creationTimestamp": format_time(NOW)}
    return made


def view(body, **metadata):
    stored = {"uid": "ours-1", "resourceVersion": "1", "creationTimestamp": format_time(NOW)}
    return JobView(body | {"metadata": body["metadata"] | stored | metadata})


@pytest.mark.parametrize(
    ("annotation", "text", "path", "value"),
    [
        ("max", " 2Gi ", "memory.max", "2Gi"),
        ("factor", "1.5", "memory.factor", 1.5),
        ("step", "256Mi", "memory.step", "256Mi"),
        ("max-guesses", "0", "memory.maxGuesses", 0),
        ("grow-in-place", "False", "memory.growInPlace", False),
        ("shrink", "None", "memory.shrink", "None"),
        ("profile", "123", "memory.profile", "123"),
        ("error-patterns", "one\n\n two ", "memory.errorPatterns", ["one", "two"]),
        ("error-patterns", '["a", "b"]', "memory.errorPatterns", ["a", "b"]),
        ("disruption-limit", "3", "disruptionLimit", 3),
    ],
)
def test_an_annotation_becomes_its_field(annotation, text, path, value):
    found = adoption.spec_for(batch_job({annotation: text}))
    for key in path.split("."):
        found = found[key]
    assert (found, type(found)) == (value, type(value))


@pytest.mark.parametrize("annotation", ["not-managed", "last-failure"])
def test_what_we_wrote_on_a_job_is_no_setting_of_its_copy(annotation):
    assert adoption.spec_for(batch_job({annotation: "from the first run"})) == adoption.spec_for(batch_job())


def test_every_memory_field_is_an_annotation_and_no_field_of_a_job_is():
    with pytest.raises(BadAnnotationError) as raised:
        adoption.spec_for(batch_job({"parallelism": "2"}))
    known = {f"memoryaware.dev/{each}" for each in str(raised.value).rstrip(".").split("These are: ")[1].split(", ")}
    memory = {annotation_for(field.alias) for field in Memory.model_fields.values()}
    others = {
        f"memoryaware.dev/{each}" for each in ("disruption-limit", "pending-timeout-seconds", "finished-pods-limit")
    }
    assert known == memory | others


@pytest.mark.parametrize(
    ("annotation", "text", "said"),
    [
        ("max", "16GB", "memoryaware.dev/max"),
        ("factor", "double", "not a number"),
        ("max-guesses", "1.5", "not a whole number"),
        ("max-guesses", "1000", "memoryaware.dev/max-guesses"),
        ("grow-in-place", "yes", "not true or false"),
        ("shrink", "all", "memoryaware.dev/shrink"),
        ("error-patterns", '["' + "[" * 5000, "not a JSON list"),
    ],
)
def test_a_bad_annotation_is_named(annotation, text, said):
    with pytest.raises(BadAnnotationError, match=said):
        adoption.spec_for(batch_job({annotation: text}))


def test_the_ttl_stays_with_the_job_and_a_queued_job_is_not_resized():
    spec = adoption.spec_for(
        batch_job(labels={"kueue.x-k8s.io/queue-name": "q"}, ttlSecondsAfterFinished=5, parallelism=2)
    )
    assert ("ttlSecondsAfterFinished" in spec, spec["parallelism"], spec["memory"]["growInPlace"]) == (False, 2, False)


def test_only_what_changed_is_passed_on_and_a_removed_annotation_is_cleared():
    current = Spec.model_validate(adoption.spec_for(batch_job({"factor": "3"})))
    assert adoption.changes_to(current, batch_job({"factor": "3"})) == {}
    assert adoption.changes_to(current, batch_job({"factor": "3"}, suspend=True)) == {"suspend": True}
    memory = adoption.changes_to(current, batch_job())["memory"]
    assert (memory["max"], memory["factor"]) == ("1Gi", None)
    assert adoption.essential_changes_to(current, batch_job({"max": "?"}, suspend=True)) == {"suspend": True}


def test_only_the_job_for_which_it_was_made_controls_its_pods():
    made = adoption.job_for(batch_job())
    assert [(each["kind"], each.get("controller")) for each in view(made).pod_owners] == [
        ("Job", True),
        ("MemoryAwareJob", None),
    ]
    for other in (view(made, annotations={}), view(made, name="copy"), view(made, ownerReferences=[])):
        assert [(each["kind"], each["controller"]) for each in other.pod_owners] == [("MemoryAwareJob", True)]


RESTORED = {"velero.io/restore-name": "r"}
DELETING = batch_job()
DELETING["metadata"]["deletionTimestamp"] = format_time(NOW)
BEGUN_EARLIER = batch_job(uid="job-2") | {"status": {"startTime": format_time(NOW - 60)}}
UNOWNED = {
    "orphaned": ({}, None, 0, Remedy.DELETE),
    "being orphaned": ({}, DELETING, 0, Remedy.DELETE),
    "orphaned, and the name used again": ({}, batch_job(uid="job-2"), 0, Remedy.DELETE),
    "its owner reference was removed by hand": ({}, batch_job(), 0, Remedy.ATTACH),
    "restored together": ({"labels": RESTORED}, batch_job(uid="job-2", labels=RESTORED), 0, Remedy.ATTACH),
    "restored with the Job's status": ({}, BEGUN_EARLIER, 0, Remedy.ATTACH),
    "restored before its Job": ({"labels": RESTORED}, None, 1, Remedy.WAIT),
    "restored without its Job": ({"labels": RESTORED}, None, RESTORE_SECONDS, Remedy.DELETE),
    "a user's own": ({"annotations": {}}, batch_job(), 0, Remedy.LEAVE),
    "a user's own, restored": ({"annotations": {}, "labels": RESTORED}, batch_job(labels=RESTORED), 0, Remedy.LEAVE),
    "a copy under another name": ({"name": "copy"}, None, 0, Remedy.LEAVE),
}


@pytest.mark.parametrize("case", UNOWNED)
def test_a_job_without_its_owner(case):
    metadata, current, age, remedy = UNOWNED[case]
    unowned = view(adoption.job_for(batch_job()), ownerReferences=[], **metadata)
    assert remedy_for_unowned(unowned, current, NOW + age) is remedy


def test_a_restored_job_of_the_first_release_is_known_by_its_template():
    saved = batch_job(labels=RESTORED)
    saved["spec"]["template"]["metadata"] = {"labels": {"batch.kubernetes.io/job-name": "job"}}
    unowned = view(adoption.job_for(saved), ownerReferences=[], annotations={}, labels=RESTORED)
    assert remedy_for_unowned(unowned, saved, NOW) is Remedy.ATTACH
