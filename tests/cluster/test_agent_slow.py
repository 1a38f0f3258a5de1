"""The node agent when a node is full, old or has lost its agent. Each test has a cluster that others do not use."""

import pytest

from agent.sites import HOSTNAME, own_site, report_on, story
from agent.workload import MI
from memoryaware.api import names
from support.manifests import container
from support.spaces import history
from testbed import wait_for

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("embedded"), pytest.mark.xdist_group("agent-slow")]
ON_SIGNAL = "until [ -e /tmp/go ]; do sleep 0.2; done"


@pytest.mark.parametrize("v2", [False, True], ids=["v1", "v2"])
def test_a_kill_by_a_full_node_is_confirmed_as_the_nodes(v2):
    with own_site(v2, nodes=(1536,) if v2 else (1536, 1024)) as site:
        # All pods together have a limit, which a burst reaches before the kubelet can evict.
        running = site.run(container("exec hog 3000", "4Gi", "16Mi"), cap="4Gi")
        status = running.wait(lambda status: status.get("attempts"), "an attempt to end", 300)
        if status["attempts"][0]["cause"] == "EvictedForMemory":
            pytest.skip("the kubelet was faster than the kernel")
        assert history(status, "cause", "confidence")[0] == ("NodeOutOfMemory", "Confirmed")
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


class TestBrake:
    @pytest.fixture(scope="class")
    def site(self, embedded):
        with own_site(v2=True, brake=True) as site:
            yield site

    @staticmethod
    def high(site, pod):
        return site.exec(pod, "cat", "/sys/fs/cgroup/memory.high").strip()

    def braked(self, site, script, **options):
        running = site.run(container(script, "64Mi"), **options)
        (pod,) = running.running_pods()
        wait_for(lambda: self.high(site, pod) != "max", what="the brake")
        assert int(self.high(site, pod)) == pytest.approx(0.9 * 64 * MI, rel=0.01)
        return running, pod

    @staticmethod
    def set_agents(site, **selector):
        path = site.space.path("apps/v1", "DaemonSet", "memory-aware-jobs-agent")
        site.space.api.patch(path, {"spec": {"template": {"spec": {"nodeSelector": selector}}}})

    def test_a_burst_is_slowed_until_it_is_grown_and_the_brake_is_lifted_at_the_cap(self, site):
        running, pod = self.braked(site, f"{ON_SIGNAL}; hog 100; sleep 1d", cap="128Mi")
        site.exec(pod, "touch", "/tmp/go")
        wait_for(lambda: running.logs(pod) == "held 100 MiB\n", what="the burst to end")
        wait_for(lambda: self.high(site, pod) == "max", what="the brake to be lifted")
        summary = story(running.wait(lambda status: "Grown in place" in story(status)))
        assert "brake slowed" in summary and len(running.pods()) == 1
        running.delete()

    def test_an_agent_that_is_removed_lifts_its_brakes(self, site):
        running, pod = self.braked(site, "sleep 1d")
        self.set_agents(site, absent="yes")
        wait_for(lambda: not site.release.pods("agent"), what="the agent to go")
        assert self.high(site, pod) == "max"
        assert "brakedAt" not in report_on(running.pods()[0])["containers"]["main"]
        self.set_agents(site, absent=None)
        wait_for(lambda: self.high(site, pod) != "max", 200, "the next agent's brake")
        running.delete()

    def test_a_job_does_not_crawl_unnoticed_under_a_dead_agent(self, site):
        running, pod = self.braked(site, "sleep 1d")
        # With cgroup v2 a kill for memory takes the whole container, and leaves the agent no time to tidy up.
        agent = site.agent()
        unstartable = {"spec": {"containers": [{"name": "agent", "image": "localhost/absent:1"}]}}
        site.exec(agent, "python", "-c", "b'x' * (1 << 30)", check=False)
        site.space.api.patch(site.space.path("v1", "Pod", agent["metadata"]["name"]), unstartable, "strategic")
        running.wait(lambda status: "stopped reporting while its brake was set" in story(status), timeout=200)
        assert running.wait_for_event("BrakeAbandoned")["type"] == "Warning"
        assert self.high(site, pod) != "max"

        running.change(memory={"growInPlace": False})
        site.space.api.delete(site.space.path("v1", "Pod", agent["metadata"]["name"]))
        wait_for(lambda: self.high(site, pod) == "max", 200, "the next agent to lift the brake")
