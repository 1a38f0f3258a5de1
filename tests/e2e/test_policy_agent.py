"""A policy with the node agent, installed by the chart."""

import pytest

from memoryaware.api import names
from support.policies import (
    PolicySpace,
    raised,
    serving,
    task_pod,
)
from support.spaces import limits
from testbed import wait_for
from unit.agent.sites import is_ready, workload


@pytest.mark.kubernetes(33)
def test_with_the_agent_a_growing_pod_finishes_in_its_first_pod(cluster, crds):
    space, node = PolicySpace(cluster, "grown"), {"kubernetes.io/hostname": cluster.nodes[-1]}
    with serving(cluster, [space], agent={"enabled": True, "nodeSelector": node}) as release:
        space.enable()
        wait_for(lambda: is_ready(release), 300, "the agent to be ready")
        pod = task_pod("climbs", pod={"nodeSelector": node})
        pod["spec"]["containers"] = [workload("climb", 85, limit="32Mi") | {"name": "base"}]
        ended = space.run_pod(pod)
        assert ended["status"]["phase"] == "Succeeded" and limits(ended) == {"base": "128Mi"}
        assert ended["status"]["containerStatuses"][0]["restartCount"] == 0
        assert "with no restart" in space.wait_for_event(ended, "GrownInPlace")
        assert "128Mi instead of 32Mi" in space.wait_for_event(ended, "Rescued")
        history = wait_for(lambda: space.profile("airflow/dag/climbs"), what="the profile")["containers"][0]["history"]
        assert 85 <= history["recentRuns"][0]["peakMi"] <= 110

        pod["metadata"]["labels"]["run_id"] = "2"
        wait_for(lambda: raised(space.admit(pod)), what="the learned size to pass its dry run")
        ended = space.run_pod(pod)
        assert ended["status"]["phase"] == "Succeeded" and raised(ended)
        assert names.GROWN_ANNOTATION not in ended["metadata"]["annotations"]
