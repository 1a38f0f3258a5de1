"""With no agent, requests come down from samples of the metrics API. A stand-in serves the real kubelets' figures."""

import json

import pytest

from memoryaware.api import names
from memoryaware.api.quantity import MI, parse_bytes
from support.manifests import container, job
from support.policies import PolicySpace, cron_job, run_now, serving
from testbed import metrics_api, wait_for

# It holds 40Mi until it is told to end.
STEADY = "hog 40 600 & until [ -e /tmp/go ]; do sleep 0.2; done"


def memory_of(pod):
    resources = pod["spec"]["containers"][0]["resources"]
    return parse_bytes(resources["requests"]["memory"]) // MI, resources["limits"]["memory"]


@pytest.mark.slow
@pytest.mark.exclusive
def test_an_over_requested_cron_jobs_request_comes_down_and_its_limit_stays(embedded):
    space, idle = PolicySpace(embedded), PolicySpace(embedded)
    with metrics_api.serving(embedded) as asked, serving(embedded, [space, idle]):
        for each in (space, idle):
            each.enable(shrink="Requests")
        space.create(cron_job("roomy", STEADY, "400Mi"))
        space.create(cron_job("brief", "true", "400Mi"))
        own = job(container(STEADY, "400Mi"), memory={"profile": "own", "shrink": "Requests"})
        assert asked.read_text() == ""

        first = [run_now(space, "roomy"), space.run(own)]
        pods = [each.running_pods()[0] for each in first]
        lists = len(asked.read_text().split())
        wait_for(lambda: len(asked.read_text().split()) >= lists + 3, what="three more samples")
        for pod, each in zip(pods, first, strict=True):
            space.let_go(pod)
            each.succeed()
        run_now(space, "brief").succeed()
        wait_for(lambda: all(map(space.counted, ("cronjob/roomy", "cronjob/brief", "own"))), what="the histories")
        assert [memory_of(pod) for pod in pods] == [(400, "400Mi")] * 2
        assert set(asked.read_text().split()) == {space.name}

        for each in (run_now(space, "roomy"), space.run(own)):
            request, limit = memory_of(each.running_pods()[0])
            assert 72 <= request <= 128 and limit == "400Mi"
        brief = run_now(space, "brief")
        brief.succeed()
        assert memory_of(brief.pods()[0]) == (400, "400Mi")
        assert names.RAISED_ANNOTATION not in brief.pods()[0]["metadata"].get("annotations", {})

        rows = {row["workload"]: row for row in json.loads(space.kubectl("maj", "report", "-o", "json").stdout)}
        assert [rows[name]["peaksFrom"] for name in ("cronjob/roomy", "own", "cronjob/brief")] == [
            "metrics",
            "metrics",
            None,
        ]
        assert parse_bytes(rows["cronjob/roomy"]["currentRequest"]) // MI in range(72, 129)
