"""`memory.shrink: Requests`: the request is learned, and the limit stays."""

import pytest

from memoryaware.api import names
from memoryaware.api.quantity import MI, parse_bytes
from support.manifests import HOLD, as_batch_job, container, job
from support.policies import PolicySpace, serving, task_pod
from support.spaces import history
from testbed import wait_for
from unit.agent.sites import is_ready, own_site, story, workload

REQUESTS = {"profile": "lean", "shrink": "Requests"}


@pytest.fixture(scope="module")
def site(embedded):
    """Beside the agent, its node has room for two requests of 240Mi."""
    with own_site(nodes=(1536, 1024)) as site:
        yield site


def add_profile(space, name="lean", peak_mi=16):
    runs = {"runs": 40, "recentRuns": [{"limitMi": 512, "peakMi": peak_mi, "seconds": 600}] * 40}
    status = {"runs": 40, "containers": [{"name": "main", "history": runs}]}
    space.create(
        {"apiVersion": names.API_VERSION, "kind": names.PROFILE_KIND, "metadata": {"name": name}, "status": status}
    )
    space.wait_until_profiles_are_seen()


def profile_status(space, name="lean"):
    return (space.find(space.path(names.API_VERSION, names.PROFILE_KIND, name)) or {}).get("status", {})


def memory_of(pod):
    resources = pod["spec"]["containers"][0]["resources"]
    return resources["requests"]["memory"], resources["limits"]["memory"]


@pytest.mark.slow
def test_an_over_requested_array_runs_three_times_as_wide_on_its_second_run(site):
    space = site.space

    def run():
        return site.run(container(f"{HOLD}; hog 12 1", "240Mi"), memory=REQUESTS, completions=6, parallelism=6)

    def in_phase(running, phase):
        return [pod for pod in running.pods() if pod["status"]["phase"] == phase]

    def unschedulable(running):
        return [pod for pod in running.pods() if "'Unschedulable'" in str(pod["status"].get("conditions"))]

    first = run()
    wait_for(lambda: (len(in_phase(first, "Running")), len(unschedulable(first))) == (2, 4), what="two at a time")
    assert {memory_of(pod) for pod in first.pods()} == {("240Mi", "240Mi")}
    for done in (2, 4, 6):
        for pod in first.running_pods(2):
            space.let_go(pod)
        wait_for(lambda done=done: len(in_phase(first, "Succeeded")) == done, what=f"{done} successes")
    first.succeed()
    wait_for(lambda: profile_status(space).get("runs") == 6, what="six runs in the profile")

    second = run()
    pods = second.running_pods(6)
    ((request, limit),) = {memory_of(pod) for pod in pods}
    assert 44 * MI <= parse_bytes(request) <= 64 * MI and limit == "240Mi"
    assert profile_status(space)["recommended"] == f"{request} request, 240Mi limit"
    for pod in pods:
        space.let_go(pod)
    assert f"Started with a request of {request} instead of 240Mi" in second.succeed()["learned"]
    for running in (first, second):
        assert [pod["status"]["phase"] for pod in running.pods()] == ["Succeeded"] * 6


@pytest.mark.slow
@pytest.mark.kubernetes(33)
def test_a_pod_that_became_burstable_still_grows_in_place(site):
    add_profile(site.space, "climbing", peak_mi=8)
    main = workload("climb", 90, limit="64Mi")
    main["resources"]["limits"]["cpu"] = "500m"
    running = site.run(main, cap="128Mi", memory=REQUESTS | {"profile": "climbing"})
    status = running.succeed(300)
    (pod,) = running.pods()
    assert "Grown in place from 64Mi to 128Mi" in story(status)
    assert (pod["status"]["qosClass"], memory_of(pod)) == ("Burstable", ("80Mi", "128Mi"))


@pytest.mark.slow
def test_an_evicted_task_comes_back_with_a_larger_request_and_so_does_the_next_run(own_cluster):
    space = own_cluster(nodes=[1024, 2048])
    add_profile(space)
    small = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["node1"]}]}
    preferred = {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "preference": small}]}
    main = container("[ $MEMORYAWARE_ATTEMPT = 2 ] || exec hog 820 600 40", "1500Mi")
    pod = {"affinity": {"nodeAffinity": preferred}}
    running = space.run(job(main, cap="2Gi", memory=REQUESTS, pod=pod, backoffLimit=0))
    evicted, retried = history(running.succeed(timeout=180), "cause", "request", "limit")
    used = int(running.pods()[0]["status"]["message"].split("was using ")[1].split("Ki")[0]) * 1024
    assert evicted == ("EvictedForMemory", "48Mi", "1500Mi")
    assert retried[::2] == ("Completed", "1500Mi") and used < parse_bytes(retried[1]) < 1500 * MI

    wait_for(lambda: profile_status(space)["runs"] == 41, what="the profile to learn")
    status = space.run(job(container("true", "1500Mi"), cap="2Gi", memory=REQUESTS)).succeed()
    assert history(status, "cause", "request", "limit") == [retried]
    assert status["learned"].endswith("1 eviction.")


@pytest.mark.parametrize(
    ("rule", "request_"), [({"min": "100Mi"}, "100Mi"), ({"maxLimitRequestRatio": "3"}, "171Mi")], ids=["min", "ratio"]
)
def test_a_learned_request_passes_a_limit_range(own_space, rule, request_):
    space = own_space()
    space.add_limit_range(**rule)
    add_profile(space)
    status = space.run(job(container("true", "512Mi"), memory=REQUESTS)).succeed()
    assert history(status, "cause", "request", "limit") == [("Completed", request_, "512Mi")]


def test_a_jobs_annotation_sets_it(space):
    add_profile(space, "annotated")
    manifest = as_batch_job(job(container("true", "512Mi")), adopted=True)
    manifest["metadata"]["annotations"] |= {
        "memoryaware.dev/profile": "annotated",
        "memoryaware.dev/shrink": "Requests",
    }
    running = space.run(manifest)
    running.succeed()
    assert [memory_of(pod) for pod in running.pods()] == [("48Mi", "512Mi")]


@pytest.mark.slow
def test_a_policy_lowers_the_request_of_a_workloads_next_run(cluster, crds):
    space, node = PolicySpace(cluster, "shrunk"), {"kubernetes.io/hostname": cluster.nodes[-1]}

    def run(number):
        script = "dd if=/dev/zero bs=20M count=1 | sleep 3"
        return task_pod("lean", script, "512Mi", run=str(number), pod={"nodeSelector": node})

    with serving(cluster, [space], agent={"enabled": True, "nodeSelector": node}) as release:
        space.enable(shrink="Requests")
        wait_for(lambda: is_ready(release), 300, "the agent to be ready")
        first = space.run_pod(run(1))
        assert (first["status"]["phase"], memory_of(first)) == ("Succeeded", ("512Mi", "512Mi"))
        wait_for(lambda: memory_of(space.admit(run(2))) == ("64Mi", "512Mi"), what="an eighth of the request")


def test_without_peaks_nothing_is_lowered_and_the_status_asks_for_the_agent(space):
    memory = REQUESTS | {"profile": "unmeasured"}
    for runs in (1, 2):
        running = space.run(job(container("true", "512Mi"), memory=memory))
        status = running.succeed()
        assert history(status, "request", "limit") == [("512Mi", "512Mi")]
        assert runs == 1 or "The metrics API, which could stand in for it, is missing" in story(status)
        wait_for(lambda runs=runs: profile_status(space, "unmeasured").get("runs") == runs, what="the profile")
    assert running.wait_for_event("AgentNeeded")["type"] == "Warning"
