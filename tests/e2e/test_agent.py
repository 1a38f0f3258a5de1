"""The node agent, installed by the chart. The slow variants run on the cgroup v2 node."""

import asyncio
import hashlib
import json

import pytest
import yaml

from memoryaware.api import names
from memoryaware.api.quantity import parse_bytes
from memoryaware.cluster.client import Client
from memoryaware.cluster.connection import Connection
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.resources import PODS
from support.manifests import container, job
from support.spaces import history
from testbed import TOOLBOX, wait_for
from unit.agent.sites import ON_SIGNAL, own_cluster, report_on, site_on, story, workload
from unit.agent.workload import MI, blocks

# The emulated node is slow to start, so all its tests share one, and this module.
slow = [pytest.mark.slow, pytest.mark.emulated, pytest.mark.timeout(1500)]


@pytest.fixture(scope="module")
def v2_cluster(embedded):
    with own_cluster(v2=True) as cluster:
        yield cluster


@pytest.fixture(scope="module", params=["shared", pytest.param("v2", marks=slow), pytest.param("v2-brake", marks=slow)])
def site(request, cluster):
    if request.param != "shared":
        cluster = request.getfixturevalue("v2_cluster")
    with site_on(cluster, cluster.nodes[-1], brake=request.param == "v2-brake") as site:
        yield site


@pytest.fixture
def growing(site):
    if int(site.space.api.get("/version")["minor"].rstrip("+")) < 33:
        pytest.skip("pods cannot be resized before Kubernetes 1.33")
    return site


def test_a_job_grows_to_eight_times_its_size_in_one_pod(growing):
    running = growing.run(workload("climb", 180, limit="32Mi"), cap="256Mi")
    status = running.succeed(300)
    assert history(status) == [("Completed", "256Mi")]
    (pod,) = running.pods()
    assert pod["status"]["containerStatuses"][0]["restartCount"] == 0
    assert "kills" not in report_on(pod)["containers"]["main"]
    assert 180 * MI <= parse_bytes(status["attempts"][0]["peak"]) <= 200 * MI
    for before, after in ((32, 64), (64, 128), (128, 256)):
        line = f"Grown in place from {before}Mi to {after}Mi"
        assert line in story(status)
        wait_for(lambda line=line: any(line in each["message"] for each in running.events("GrownInPlace")), what=line)


def test_growth_follows_the_jobs_rule_and_stops_at_its_cap(growing):
    running = growing.run(workload("climb", 500, limit="40M"), cap="80Mi", memory={"step": "24Mi"})
    running.wait(lambda status: "to 80Mi" in story(status), "growth to the cap", 300)
    assert "to 63Mi" in story(running.status)
    wait_for(lambda: not running.pods()[0]["metadata"]["annotations"][names.GROWABLE_ANNOTATION], what="no more growth")
    running.delete()


def test_streaming_a_gibibyte_of_files_is_no_reason_to_grow(site):
    running = site.run(workload("stream", 1024, limit="128Mi"))
    status = running.succeed(400)
    assert history(status) == [("Completed", "128Mi")] and not running.events("GrownInPlace")
    assert running.logs(running.pods()[0]) == "1024\n"
    assert parse_bytes(status["attempts"][0]["peak"]) < 32 * MI


def test_a_checksum_is_right_whether_the_job_was_grown_or_retried(growing):
    expected = hashlib.sha256(b"".join(blocks(150))).hexdigest() + "\n"
    grown = growing.run(workload("checksum", 150, 1, limit="128Mi"), cap="256Mi")
    # One read() of it all, which races with the resize.
    sudden = growing.run(workload("checksum", 150, 0, limit="128Mi"), cap="512Mi")
    retried = growing.run(workload("checksum", 150, 0, limit="128Mi"), memory={"growInPlace": False})
    assert history(grown.succeed(300)) == [("Completed", "256Mi")]
    assert grown.logs(grown.pods()[0]) == expected

    for running in (sudden, retried):
        causes = [cause for cause, _ in history(running.succeed(300))]
        assert set(causes[:-1]) <= {"OOMKilled"} and running.logs(running.pods()[-1]) == expected
    assert len(retried.pods()) == 2


def test_heaps_sized_by_our_variables_and_pods_under_kueue_are_not_grown(site):
    queued = job("hog 27 2", pod={"nodeName": site.node})
    queued["metadata"]["labels"] = {names.KUEUE_QUEUE_LABEL: "batch"}
    for running in (site.run("echo $MEMORYAWARE_HEAP_MIB; hog 27 2"), site.space.run(queued)):
        status = running.succeed()
        assert history(status) == [("Completed", "32Mi")]
        assert parse_bytes(status["attempts"][0]["peak"]) > 0.8 * 32 * MI
        assert names.GROWABLE_ANNOTATION not in running.pods()[0]["metadata"]["annotations"]


def test_a_killed_child_ends_the_attempt_though_its_parent_hangs(site):
    neighbour = site.run("hog 10 3", memory={"growInPlace": False})

    def named_kill():
        running = site.run("hog 100; sleep 1d", cap="32Mi")
        (attempt,) = running.fail()["attempts"]
        assert (attempt["cause"], attempt["confidence"]) == ("OOMKilled", "Confirmed")
        victim = report_on(running.pods()[0])["containers"]["main"].get("victim")
        return victim and (attempt, victim)

    # The kernel logs ten kills in five seconds, and other tests share that allowance.
    attempt, victim = wait_for(named_kill, 30, "a kill that the kernel logs")
    assert 'the kernel killed "' in attempt["message"]
    assert victim["scope"] in ("Container", "Pod") and 24 * MI < victim["residentBytes"] < 40 * MI
    assert history(neighbour.succeed()) == [("Completed", "32Mi")]


def test_with_accept_a_killed_child_is_only_warned_of(site):
    if "cgroup v2" in site.release.logs("agent"):
        pytest.skip("on cgroup v2 the kubelet has the whole container killed")
    running = site.run(f"hog 100; {ON_SIGNAL}", cap="32Mi", memory={"onZeroExit": "Accept"})
    (pod,) = running.running_pods()
    wait_for(lambda: report_on(running.pods()[0]), what="the kill to be reported")
    running.wait(lambda status: "OOM-killed" in story(status), "a warning")
    site.exec(pod, "touch", "/tmp/go", check=False)
    status = running.succeed()
    assert history(status) == [("Completed", "32Mi")] and "OOM-killed" in story(status)


def test_peaks_reach_the_profile_and_even_the_shortest_pod_gets_a_final_report(site):
    brief = site.run("true", completions=3, parallelism=3)
    measured = site.run(container("hog 40 1", "128Mi"), memory={"profile": "measured", "growInPlace": False})
    peak = parse_bytes(measured.succeed()["attempts"][0]["peak"])
    assert 40 * MI <= peak <= 48 * MI
    path = site.space.path(names.API_VERSION, names.PROFILE_KIND, "measured")
    wait_for(lambda: "peak" in json.dumps((site.space.find(path) or {}).get("status") or site.space.find(path)).lower())
    brief.succeed()
    wait_for(lambda: [report_on(pod).get("final") for pod in brief.pods()] == [True] * 3, what="three final reports")


def test_the_agent_has_few_privileges(site):
    agent = site.agent()
    assert not agent["spec"].keys() & {"hostNetwork", "hostPID", "hostIPC"}
    (mount,) = (each for each in agent["spec"]["containers"][0]["volumeMounts"] if each["name"] == "cgroup")
    assert mount.get("readOnly", False) is not site.brake
    process = dict(line.split(":\t") for line in site.exec(agent, "cat", "/proc/1/status").splitlines())
    syslog, setuid = 1 << 34, 1 << 7
    expected = ({"0"}, syslog | setuid) if site.brake else ({"65532"}, syslog)
    assert (set(process["Uid"].split()), int(process["CapPrm"], 16)) == expected


def test_the_agent_may_change_only_its_report_on_our_pods_on_its_node(site, tmp_path):
    space, cluster = site.space, site.space.cluster
    config = yaml.safe_load(cluster.kubeconfig.read_text())

    def act_as_agent(*binding):
        token = space.kubectl("create", "token", site.agent()["spec"]["serviceAccountName"], *binding).stdout
        config["users"][0]["user"] = {"token": token.strip()}
        (tmp_path / "kubeconfig").write_text(yaml.safe_dump(config))

    def refusal(request):
        async def attempt():
            connection = await Connection.open(str(tmp_path / "kubeconfig"))
            try:
                await request(Client(connection))
            except ApiError as error:
                return error.message
            finally:
                await connection.close()
            return ""

        return asyncio.run(attempt())

    def patch(name, change):
        return refusal(lambda client: client.patch(PODS, space.name, name, change))

    running = site.run("sleep 1d", pod={"activeDeadlineSeconds": 9999})
    ours = running.running_pods()[0]["metadata"]["name"]
    unplaced = site.run("true", pod={"nodeSelector": {"no": "such"}})
    elsewhere = site.run("sleep 1d", pod={"nodeSelector": {}, "nodeName": cluster.nodes[0]})
    spec = {"nodeName": site.node, "containers": [{"name": "main", "image": TOOLBOX, "command": ["true"]}]}
    space.create({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "theirs"}, "spec": spec})
    report = {"metadata": {"annotations": {names.REPORT_ANNOTATION: "{}"}}}

    act_as_agent("--bound-object-kind=Pod", f"--bound-object-name={site.agent()['metadata']['name']}")
    assert patch(ours, report) == ""
    assert "only the pods of MemoryAwareJobs" in patch("theirs", report)
    assert "only the pods of MemoryAwareJobs" in patch("theirs", {"metadata": {"labels": {names.JOB_UID_LABEL: "x"}}})
    for name, node, restarts, expected in (
        ("assisted", site.node, "Never", ""),
        ("assisted-elsewhere", cluster.nodes[0], "Never", "on its own node"),
        ("service", site.node, "Always", "batch pods that a MemoryPolicy admitted"),
    ):
        metadata = {"name": name, "labels": {names.POLICY_LABEL: "default"}}
        placed = spec | {"nodeName": node, "restartPolicy": restarts}
        space.create({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": placed})
        assert expected in patch(name, report) if expected else patch(name, report) == ""
    assert "only the annotation" in patch("assisted", {"metadata": {"annotations": {names.RAISED_ANNOTATION: "{}"}}})
    assert "only the pods of" in patch("theirs", {"metadata": {"labels": {names.POLICY_LABEL: "default"}}})
    for other in (unplaced, elsewhere):
        assert "on its own node" in patch(wait_for(other.pods)[0]["metadata"]["name"], report)
    for change in (
        {"metadata": {"annotations": {"new": "x"}}},
        {"metadata": {"annotations": {names.COMPLETION_INDEX: "7"}}},
        {"metadata": {"annotations": {names.COMPLETION_INDEX: None}}},
        {"metadata": {"labels": {"new": "x"}}},
        {"metadata": {"finalizers": None}},
        {"spec": {"activeDeadlineSeconds": 1}},
    ):
        assert "only the annotation" in patch(ours, change), change
    # Where it is on, the OwnerReferencesPermissionEnforcement plugin refuses this before our policy can.
    assert "forbidden" in patch(ours, {"metadata": {"ownerReferences": None}})
    for subresource in ("status", "resize", "ephemeralcontainers"):
        account = f"--as=system:serviceaccount:{space.name}:{site.agent()['spec']['serviceAccountName']}"
        asked = space.kubectl("auth", "can-i", "patch", "pods", f"--subresource={subresource}", account, check=False)
        assert asked.stdout.strip() == "no"
    assert "forbidden" in refusal(lambda client: client.delete(PODS, space.name, ours, {}))

    act_as_agent()  # a token that names no node
    assert "on its own node" in patch(ours, report)
    space.tidy()


@pytest.mark.slow
@pytest.mark.emulated
@pytest.mark.timeout(1500)
class TestBrake:
    @pytest.fixture(scope="class")
    @classmethod
    def site(cls, v2_cluster):
        with site_on(v2_cluster, "v2node", brake=True) as site:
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
