"""A raised cap, and the sizes that a retried job resumes at."""

import pytest

from memoryaware.api import ledger_format, names
from memoryaware.api.ledger import Task
from memoryaware.api.quantity import MI
from memoryaware.jobs.rules.spec_changes import decide_cap_change, decide_resumption
from support.deciding import (
    FAILED,
    NEW,
    context,
    ledger,
    size,
)
from support.ledgers import pack
from support.manifests import job
from support.planned import planned

CAPPED = FAILED._replace(reason="MemoryCapReached", size=size(128), too_small=size(64))


@pytest.mark.parametrize(
    ("task", "cap", "reopened"),
    [
        (CAPPED, "65Mi", [0]),
        (CAPPED, "64Mi", None),
        (CAPPED, "48Mi", []),
        (CAPPED._replace(reason="FailedIndexes"), "1Gi", []),
    ],
)
def test_decide_cap_change(task, cap, reopened):
    change = decide_cap_change(context(job("", cap=cap)), ledger(task, cap=64 * MI))
    assert (change and list(change.reopened)) == reopened


OTHER = size(99)._replace(containers=(size(99).containers[0]._replace(name="x"),))


@pytest.mark.parametrize(
    ("text", "tasks", "problem"),
    [
        (ledger_format.encode(ledger(CAPPED, NEW, CAPPED)), {0: Task(size=size(128))}, False),
        (ledger_format.encode(ledger(Task(size=OTHER))), {}, False),
        ("v1:nonsense", {}, True),
    ],
    ids=["sizes", "other containers", "damaged"],
)
def test_decide_resumption(text, tasks, problem):
    manifest = job("", completions=2)
    manifest["metadata"]["annotations"] = {names.RESUME_ANNOTATION: text}
    resumed = decide_resumption(context(manifest), ledger(NEW, NEW))
    assert (resumed.tasks, bool(resumed.problem)) == (tasks, problem)


@pytest.mark.parametrize("amount", [-5, 10**30])
def test_an_impossible_size_to_resume_from_is_named_and_not_used(amount):
    sizes = [None, [[["main", 0, amount, amount]], 0, 0, 0]]
    text = pack({"tasks": 1, "tally": {}, "sizes": sizes, "rows": [["Failed", 1, 1, 0, []]]}, bytes(1))
    manifest = job("")
    manifest["metadata"]["annotations"] = {names.RESUME_ANNOTATION: text}
    run = planned(manifest)
    assert run.limit() == "32Mi" and "it holds an impossible size" in run.status["summary"][-1]
