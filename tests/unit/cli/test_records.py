"""`status` and `retry` on what a job has on record, with no pod left."""

import base64
import random

import pytest

from memoryaware.api import ledger_format, names
from memoryaware.api.causes import Cause
from memoryaware.api.indexes import parse_ranges
from memoryaware.api.ledger import Ledger, State, Task
from memoryaware.api.quantity import GI, MI
from memoryaware.api.size import ContainerSize, Role, Size
from memoryaware.api.spec import Spec
from memoryaware.api.tally import Tally
from memoryaware.cli import retry, status_view, tasks
from memoryaware.cli.errors import CliError
from memoryaware.cli.record import Record


def size(limit):
    return Size((ContainerSize("main", Role.MAIN, limit, limit),))


DONE = Task(State.SUCCEEDED, 1, size(GI))
GREW = Task(State.SUCCEEDED, 2, size(2 * GI), causes=(Cause.OOM_KILLED,))
CAPPED = Task(State.FAILED, 3, size(8 * GI), size(4 * GI), (Cause.OOM_KILLED,), "MemoryCapReached", "main", 137)
BROKEN = Task(State.FAILED, 1, size(GI), None, (Cause.APPLICATION_ERROR,), "FailedIndexes", "main", 3)
MIXED = [DONE, CAPPED, DONE, BROKEN, GREW, Task(State.SKIPPED), Task(), CAPPED]


def job(all_tasks=MIXED, name="align", metadata=None, status=None, **spec):
    ledger = Ledger(Tally(cap=4 * GI))
    ledger.extend(len(all_tasks))
    for index, task in enumerate(all_tasks):
        ledger[index] = task
    template = {"spec": {"containers": [{"name": "main", "resources": {"limits": {"memory": "1Gi"}}}]}}
    spec = {"completions": len(all_tasks), "memory": {"max": "4Gi"}, "template": template, **spec}
    return Record(
        {
            "metadata": {"name": name, "namespace": "lab", "uid": "u", **(metadata or {})},
            "spec": {key: value for key, value in spec.items() if value is not None},
            "status": {"phase": "Failed", "ledger": ledger_format.encode(ledger), **(status or {})},
        }
    )


def screen(record, chosen=None):
    return [
        " ".join(line.plain.split()) for line in status_view.render(record, chosen or range(len(record.ledger)), [])
    ]


@pytest.fixture(scope="module")
def huge():
    dice = random.Random(1)
    kinds = [BROKEN._replace(causes=(cause,), attempt=attempt) for cause in list(Cause)[1:18] for attempt in (1, 2)]
    sizes = [DONE._replace(size=size(GI + step * MI)) for step in range(40)]
    return job([dice.choice(dice.choice((kinds, sizes))) for _ in range(100_000)])


def test_alike_tasks_share_a_row():
    lines = screen(job(status={"memoryHours": {"reserved": "12", "lost": "3.5"}, "learned": "From 3 siblings\x1b[2J"}))
    assert lines[-5:] == [
        "1,7 2 Failed 3 4Gi ################ OOMKilled MemoryCapReached",
        "3 1 Failed 1 1Gi ####............ ApplicationError FailedIndexes",
        "0,2 2 Succeeded 1 1Gi ####............ - -",
        "4 1 Succeeded 2 2Gi ########........ OOMKilled -",
        "6 1 NotStarted - - - - -",
    ]
    assert "Memory-hours: 12 GiB-hours reserved, 3.5 lost to failed attempts" in lines
    assert "Learned: From 3 siblings" in lines


def test_a_size_that_is_only_wanted_is_not_shown():
    due = job([CAPPED._replace(state=State.DUE, reason="")], status={"phase": "Running"})
    assert screen(due)[-1] == "0 1 Retrying 2 4Gi ################ OOMKilled"


def test_a_huge_job_fits_a_screen_and_names_every_cause(huge):
    lines = screen(huge)
    assert len(lines) < 40
    assert max(map(len, lines)) < 140
    assert all(any(cause in line for line in lines) for cause in list(Cause)[1:18])
    failed = huge.ledger.indexes(State.FAILED)[-1]
    assert huge.ledger[failed].cause in screen(huge, [failed])[-1]


def test_json_has_every_task_of_a_huge_job(huge):
    groups = tasks.report(huge, range(100_000), [])["tasks"]
    causes = {at: each["cause"] for each in groups for run in parse_ranges(each["indexes"], 100_000) for at in run}
    assert causes == {index: huge.ledger[index].cause for index in range(100_000)}


def test_retry_runs_what_did_not_succeed():
    old = job(suspend=True, parallelism=0)
    new = retry.next_job(old, "16Gi", None)
    spec = Spec.model_validate(new["spec"])
    assert (spec.indexes, spec.completions, spec.memory.max) == ("1,3,6,7", 8, 16 * GI)
    assert (spec.suspend, spec.slots) == (False, 1)
    assert new["metadata"] == {
        "name": "align-retry-1",
        "namespace": "lab",
        "annotations": {names.RETRY_OF_ANNOTATION: "align", names.RESUME_ANNOTATION: old.status.ledger},
    }
    assert not retry.cap_warning(old, new)
    assert "2 tasks ran out of memory with 4Gi" in retry.cap_warning(old, retry.next_job(old, None, None))


def test_retry_of_a_job_without_completions_lists_no_indexes():
    assert "indexes" not in retry.next_job(job([CAPPED], completions=None), None, None)["spec"]


def test_retry_belongs_to_nobody():
    metadata = {
        "labels": {"team": "a", "controller-uid": "u", "app.kubernetes.io/managed-by": "Helm"},
        "annotations": {"kubectl.kubernetes.io/last-applied-configuration": "{}", "helm.sh/hook": "test", "why": "x"},
        "ownerReferences": [{"kind": "Job"}],
    }
    old = job(metadata=metadata)
    old.spec["template"]["metadata"] = {"labels": {"team": "a", "controller-uid": "u", "job-name": "align"}}
    new = retry.next_job(old, None, None)
    assert new["metadata"]["labels"] == new["spec"]["template"]["metadata"]["labels"] == {"team": "a"}
    assert new["metadata"]["annotations"].keys() == {"why", names.RETRY_OF_ANNOTATION, names.RESUME_ANNOTATION}
    assert "ownerReferences" not in new["metadata"]


@pytest.mark.parametrize(
    ("rule", "then"),
    [
        ({"succeededCount": 5}, {"succeededCount": 2}),
        ({"succeededIndexes": "0-3"}, {"succeededIndexes": "0-3", "succeededCount": 2}),
        ({"succeededIndexes": "1"}, {"succeededIndexes": "1"}),
        ({"succeededIndexes": "0"}, None),
    ],
)
def test_retry_counts_earlier_successes(rule, then):
    spec = retry.next_job(job(successPolicy={"rules": [rule]}), None, None)["spec"]
    assert spec.get("successPolicy") == (then and {"rules": [then]})


def test_retry_names():
    def named(name, **more):
        return retry.next_job(job(name=name, **more), None, None)["metadata"]["name"]

    assert named("a-retry-9", metadata={"annotations": {names.RETRY_OF_ANNOTATION: "a-retry-8"}}) == "a-retry-10"
    assert len(named("a" * 63)) == 63
    assert len(named("a" * 61, completionMode="Indexed") + "-7") == 63
    assert named("a" * 62 + "1") != named("a" * 62 + "2")


def test_retry_keeps_within_the_limit_on_annotations(huge):
    def beside(kibibytes):
        metadata = huge.body["metadata"] | {"annotations": {"notes": "x" * 1024 * kibibytes}}
        return retry.next_job(Record(huge.body | {"metadata": metadata}), None, None)

    new = beside(220)
    annotations = new["metadata"]["annotations"]
    assert sum(len(key) + len(value) for key, value in annotations.items()) <= 256 * 1024
    failed = huge.ledger.indexes(State.FAILED)[0]
    assert ledger_format.decode(annotations[names.RESUME_ANNOTATION])[failed].size == size(GI)
    Spec.model_validate(new["spec"])
    with pytest.raises(CliError, match=r"metadata\.annotations"):
        beside(255)


@pytest.mark.parametrize(
    ("old", "cap", "said"),
    [
        (job(status={"phase": "Running"}), None, "has not finished"),
        (job([DONE], status={"phase": "Succeeded"}), None, "nothing to retry"),
        (job(status={"ledger": "v1:" + base64.b64encode(b"junk").decode()}), None, "status.ledger"),
        (job(), "512Mi", "--max: 512Mi is below the 1Gi"),
    ],
)
def test_retry_refuses(old, cap, said):
    with pytest.raises(CliError, match=said):
        retry.next_job(old, cap, None)
