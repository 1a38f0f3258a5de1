"""Data flows one way: sorting pods decides nothing, and only `record.py` changes the ledger."""

import ast
import copy

import pytest

from memoryaware.api.causes import Cause
from memoryaware.api.names import FINALIZER
from memoryaware.diagnosis.wants import Findings
from memoryaware.jobs.observe.classify import classify
from memoryaware.jobs.plan import plan
from memoryaware.jobs.pods.finalizers import clean_up
from support.deciding import DUE, LIVE, NEW, SUCCEEDED, context, ledger, pod, size
from support.manifests import job
from support.planned import planned
from support.running import ROOT

PLANNING = ROOT / "operator/memoryaware/jobs"
READERS = sorted(path for path in PLANNING.rglob("*.py") if path.name != "record.py")


@pytest.mark.parametrize("path", READERS, ids=lambda path: str(path.relative_to(PLANNING)))
def test_a_step_assigns_to_nothing_that_it_was_given(path):
    assignments = [
        ast.unparse(target)
        for function in ast.walk(ast.parse(path.read_text()))
        if isinstance(function, ast.FunctionDef)
        for target in ast.walk(function)
        if isinstance(target, ast.Attribute | ast.Subscript)
        and not isinstance(target.ctx, ast.Load)
        and root_of(target) in {"ledger", "tally", *(each.arg for each in function.args.args)} - {"self"}
    ]
    assert assignments == []


def root_of(target):
    while isinstance(target, ast.Attribute | ast.Subscript):
        target = target.value
    return getattr(target, "id", None)


def test_planning_twice_gives_the_same_plan_and_changes_nothing():
    run = planned(job("", completions=4, parallelism=3, memory={"profile": "sizes"})).oom(0)
    run.end(1, settle=False).end(2, code=137, reason="OOMKilled", settle=False)
    snapshot = run.snapshot(Findings())
    stored = snapshot.job.ledger
    before = copy.deepcopy(([stored[index] for index in range(4)], stored.tally, snapshot.findings))
    first, second = plan(snapshot), plan(snapshot)
    assert (first.status, first.creates, first.events) == (second.status, second.creates, second.events)
    assert first.creates and before == ([stored[index] for index in range(4)], stored.tally, snapshot.findings)


RUNS = LIVE._replace(size=size(32))


@pytest.mark.parametrize(
    ("task", "view", "buckets"),
    [
        (RUNS, {}, {"current"}),
        (NEW, {}, {"current", "new"}),
        (RUNS, {"mebibytes": 64}, {"current", "resized"}),
        (RUNS, {"attempt": 2}, {"current", "new", "later_attempts"}),
        (RUNS, None, {"missing", "held_back"}),
        (DUE._replace(attempt=2), {"phase": "Failed"}, {"past"}),
        (DUE._replace(attempt=2), {}, {"past", "duplicates", "held_back"}),
        (SUCCEEDED, {}, {"past", "duplicates", "held_back"}),
        (NEW, {"index": 5}, {"past"}),
    ],
)
def test_classify(task, view, buckets):
    sorted_pods = classify(context(pods=[] if view is None else [pod(**view)]), ledger(task))
    assert {name for name, members in vars(sorted_pods).items() if members} == buckets


@pytest.mark.parametrize(
    ("view", "is_released"),
    [
        ({"phase": "Failed"}, True),
        ({"phase": "Pending"}, False),
        ({"phase": "Running"}, False),
        ({"phase": "Running", "metadata": {"deletionTimestamp": "2030-01-01T00:00:00Z"}}, True),
    ],
)
def test_a_pod_of_a_recorded_attempt_keeps_its_finalizer_until_it_is_sure_to_end(view, is_released):
    known, recorded = context(pods=[pod(**view)]), ledger(DUE._replace(attempt=2))
    assert bool(clean_up(known, recorded, classify(known, recorded)).finalizer_removals) is is_released


@pytest.mark.parametrize(
    ("task", "view", "is_cleared"),
    [
        (SUCCEEDED, {"metadata": {"managedFields": [{"operation": "Update"}]}}, True),
        (SUCCEEDED, {"metadata": {"managedFields": [{"operation": "Update"}, {"operation": "Apply"}]}}, False),
        (SUCCEEDED, {"metadata": {"finalizers": [FINALIZER, "kueue.x-k8s.io/managed"]}}, False),
        (SUCCEEDED, {"metadata": {"name": "a-copy"}}, False),
        (DUE._replace(attempt=2, causes=(Cause.OOM_KILLED,)), {}, False),
        (DUE._replace(attempt=2), {"phase": "Failed"}, False),
    ],
)
def test_managed_fields_are_cleared_only_on_our_own_success_that_nobody_else_manages(task, view, is_cleared):
    known, recorded = context(pods=[pod(**{"phase": "Succeeded"} | view)]), ledger(task)
    (removal,) = clean_up(known, recorded, classify(known, recorded)).finalizer_removals
    assert removal.clears_managed_fields is is_cleared
