"""How the operator acts on reports that only a race or a dead agent leaves. The tests write them."""

import json

from memoryaware.api import names
from support.manifests import container, job
from support.spaces import history


def run_and_report(space, report, cap):
    program = container("[ $MEMORYAWARE_ATTEMPT = 2 ] || exec sleep 1d", "64Mi")
    running = space.run(job(program, cap=cap))
    path = space.path("v1", "Pod", running.running_pods()[0]["metadata"]["name"])
    annotations = {names.REPORT_ANNOTATION: json.dumps({"containers": {"main": report}})}
    space.api.patch(path, {"metadata": {"annotations": annotations}})
    return running


def test_a_pod_left_crawling_by_a_dead_agent_is_retried(space):
    running = run_and_report(space, {"brakedAt": 1, "throttled": True}, cap="1Gi")
    assert history(running.succeed()) == [("Disrupted", "64Mi"), ("Completed", "64Mi")]
    running.wait_for_event("BrakeAbandoned")


def test_a_cap_that_was_reached_only_after_the_kill_is_still_tried(space):
    running = run_and_report(space, {"kills": 1, "limitAtKill": 32 << 20}, cap="64Mi")
    assert history(running.succeed()) == [("OOMKilled", "32Mi"), ("Completed", "64Mi")]
