"""Planning a resize."""

import json

import pytest

from memoryaware.api import names
from memoryaware.api.quantity import MI
from memoryaware.api.settings import Settings
from memoryaware.jobs.observe.attempts import Judged, Observed, observe
from memoryaware.jobs.pods.patch import resizes
from memoryaware.jobs.rules.in_place import applied_resizes, decide_in_place, growable
from support.deciding import (
    LIVE,
    NOW,
    context,
    ledger,
    pod,
    pods,
    size,
    verdict,
)
from support.manifests import container, job

NEAR = {"nearLimit": 32 * MI}
PENDING = {"status": {"conditions": [{"type": "PodResizePending", "status": "True"}]}}
UNDER_WAY = {
    "spec": {"containers": [container("", "64Mi", "64Mi")]},
    "status": {
        "containerStatuses": [{"name": "main", "state": {"running": {}}, "resources": container("")["resources"]}]
    },
}


def decide(report, changes=None, manifest=None, **surroundings):
    annotations = {
        names.REPORT_ANNOTATION: json.dumps({"containers": {"main": report}}),
        names.GROWABLE_ANNOTATION: "main",
    }
    view = pod(metadata={"annotations": annotations}, **changes or {})
    observed = Observed(running_with_news=[Judged(view, verdict("Running", "None"))])
    return decide_in_place(context(manifest, **surroundings), ledger(LIVE), observed)


@pytest.mark.parametrize(
    ("report", "changes", "spec", "surroundings", "limit", "unlisted", "reasons"),
    [
        (NEAR, {}, {}, {}, "64Mi", False, []),
        (NEAR, {}, {"cap": "50Mi"}, {}, "50Mi", False, []),
        (NEAR | {"throttled": True, "brakedAt": NOW}, {}, {}, {}, "64Mi", False, ["Braked"]),
        ({"peak": MI}, {}, {}, {}, None, False, []),
        ({"nearLimit": 16 * MI}, {}, {}, {}, None, False, []),
        (NEAR, UNDER_WAY, {}, {}, None, False, []),
        (NEAR, {}, {"suspend": True}, {}, None, False, []),
        (NEAR, {}, {"cap": "32Mi"}, {}, None, True, []),
        (NEAR, PENDING, {}, {}, None, True, ["NoRoomToGrow"]),
        (NEAR, {}, {}, {"refused_resizes": {"pod-0"}}, None, True, ["NoRoomToGrow"]),
        (NEAR, {}, {}, {"settings": Settings(can_resize=False)}, None, True, []),
    ],
)
def test_decide_in_place(report, changes, spec, surroundings, limit, unlisted, reasons):
    decided = decide(report, changes, job("", **spec), **surroundings)
    memory = {"requests": {"memory": limit}, "limits": {"memory": limit}}
    patches = [{"containers": [{"name": "main", "resources": memory}]}] if limit else []
    assert [each.spec for each in resizes(decided)] == patches
    assert (list(decided.growable.values()), [each.reason for each in decided.notes]) == ([""] * unlisted, reasons)


@pytest.mark.parametrize(
    ("ago", "throttled", "notes", "stops"), [(59, False, 0, 0), (60, False, 1, 0), (60, True, 1, 1)]
)
def test_a_brake_whose_agent_has_gone(ago, throttled, notes, stops):
    decided = decide({"brakedAt": NOW - ago, "throttled": throttled})
    assert (len(decided.notes), len(decided.stops)) == (notes, stops)


@pytest.mark.parametrize(
    ("manifest", "listed"),
    [
        (job(""), "main"),
        (job("", memory={"growInPlace": False}), ""),
        (job("java -Xmx$(MEMORYAWARE_HEAP_MIB)m"), ""),
        (job(container("", resizePolicy=[{"resourceName": "memory", "restartPolicy": "RestartContainer"}])), ""),
    ],
)
def test_growable(manifest, listed):
    assert growable(context(manifest), size(32)) == listed


@pytest.mark.parametrize(
    ("mebibytes", "phase", "lines"),
    [
        (128, "Running", ["Grown in place from 64Mi to 128Mi, with no restart (attempt 1)."]),
        (32, "Running", [""]),
        (32, "Failed", []),
    ],
)
def test_applied_resizes(mebibytes, phase, lines):
    view = pod(0, mebibytes, phase)
    applied = applied_resizes(context(), ledger(LIVE._replace(size=size(64))), pods(view, resized=(view,)))
    assert [each.line for each in applied] == lines


def test_a_pod_that_only_thrashes_is_grown():
    report = json.dumps({"containers": {"main": {"thrashingAt": 32 * MI}}})
    view = pod(metadata={"annotations": {names.REPORT_ANNOTATION: report}})
    decided = decide_in_place(context(), ledger(LIVE), observe(context(), ledger(LIVE), pods(view)))
    assert (list(decided.resizes.values()), [each.reason for each in decided.notes]) == ([size(64)], ["Thrashing"])
