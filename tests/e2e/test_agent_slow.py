"""The node agent when a node is full or old. Each test has a cluster that others do not use."""

import pytest

from memoryaware.api import names
from support.manifests import container
from support.spaces import history
from unit.agent.sites import HOSTNAME, ON_SIGNAL, own_site, story

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("embedded")]


def test_a_kill_by_a_full_node_is_confirmed_as_the_nodes():
    with own_site(nodes=(1536, 1024)) as site:
        # All pods together have a limit, which a burst reaches before the kubelet's next look.
        running = site.run(container("exec hog 3000", "4Gi", "16Mi"), cap="4Gi")
        status = running.wait(lambda status: status.get("attempts"), "an attempt to end", 300)
        assert history(status, "cause", "confidence")[0] == ("NodeOutOfMemory", "Confirmed"), story(status)
        assert 'the kernel killed "' in status["attempts"][0]["message"]


def test_without_room_to_grow_a_pod_is_retried_from_the_larger_size():
    with own_site(nodes=(3072, 1024)) as site:
        term = {"key": HOSTNAME, "operator": "In", "values": [site.node]}
        here = {"weight": 100, "preference": {"matchExpressions": [term]}}
        affinity = {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [here]}}
        script = f"[ $MEMORYAWARE_ATTEMPT = 1 ] || exit 0; hog 27 999 & {ON_SIGNAL}; exec hog 100"
        pod = {"nodeSelector": {}, "affinity": affinity}
        running = site.run(script, pod=pod, cap="2Gi", memory={"step": "992Mi"})
        running.wait_for_event("NoRoomToGrow")
        site.exec(running.pods()[0], "touch", "/tmp/go", check=False)
        assert history(running.succeed()) == [("OOMKilled", "32Mi"), ("Completed", "1Gi")]


def test_on_the_oldest_kubernetes_the_agent_reports_and_jobs_are_retried():
    with own_site(version="1.30.3") as site:
        running = site.run("hog 50 0 10 || sleep 1d")
        status = running.succeed()
        assert history(status) == [("OOMKilled", "32Mi"), ("Completed", "64Mi")]
        assert all(each.get("peak") for each in status["attempts"])
        assert names.GROWABLE_ANNOTATION not in running.pods()[0]["metadata"]["annotations"]
