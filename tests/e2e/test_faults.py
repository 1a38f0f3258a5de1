"""An array that is being OOM-killed ends the same way, whatever happens to the operator."""

import random
import signal
import time

import pytest

from support.manifests import FOR_EVER, HOLD, job
from support.proxy import FaultyProxy
from support.running import Operator
from support.spaces import history
from testbed import wait_for


def array(space, tasks=4, **spec):
    """Each task is killed at 32Mi, and succeeds at 64Mi."""
    memory = {"learnFromSiblings": False}
    return space.run(
        job("exec hog 45", **{"completions": tasks, "parallelism": 2, "backoffLimit": 0, "memory": memory} | spec)
    )


def assert_exact_outcome(running, timeout=240):
    status, space = running.succeed(timeout), running.space
    tasks = running.get()["spec"]["completions"]
    assert (status["succeeded"], status["retries"]) == (tasks, tasks)
    assert [(each["cause"], each["count"]) for each in status["causes"]] == [("OOMKilled", tasks)]
    pods = running.pods()
    assert [pod["status"]["phase"] for pod in pods] == ["Failed", "Succeeded"] * tasks
    for first, second in zip(pods[::2], pods[1::2], strict=True):
        assert (
            first["status"]["containerStatuses"][0]["state"]["terminated"]["finishedAt"]
            <= second["metadata"]["creationTimestamp"]
        )
    space.wait_until_released()


def under_way(running):
    running.wait(lambda status: status.get("retries"), "a first retry")
    return running


@pytest.fixture
def proxied(own_space, cluster, tmp_path):
    with FaultyProxy(cluster, tmp_path) as proxy:
        space = own_space(kubeconfig=proxy.kubeconfig)
        yield space, proxy
        proxy.statuses = ()
        space.tidy()
        space.wait_until_released()
        space.operator.stop()


@pytest.mark.parametrize(
    ("kills", "tasks"), [(3, 4), pytest.param(50, 60, marks=[pytest.mark.slow, pytest.mark.timeout(1200)])]
)
def test_kill_9(own_space, kills, tasks):
    space, chance = own_space(), random.Random(0)
    running = array(space, tasks)
    for _ in range(kills):
        assert running.status["phase"] != "Succeeded"
        writes = chance.randint(1, 3)
        wait_for(lambda least=writes: space.operator.writes() >= least, what="some writes")
        space.operator.kill()
        space.operator.start()
    assert_exact_outcome(running, 600)


def test_429_500_and_401(proxied):
    space, proxy = proxied
    proxy.statuses, proxy.share = (429, 500, 401), 0.3
    # Watches that start again meet these answers too.
    proxy.expire_watches()
    assert_exact_outcome(array(space))
    assert all(proxy.served[status] for status in proxy.statuses)
    assert space.operator.metric("memoryaware_api_errors_total", code="500")


def test_an_expired_watch_with_a_deletion_in_the_gap(proxied):
    space, proxy = proxied
    vanishing = space.run(job(f"[ $MEMORYAWARE_ATTEMPT = 2 ] || {FOR_EVER}"))
    (pod,) = vanishing.running_pods()
    vanishing.wait_for_reason("Running")
    running = under_way(array(space))
    proxy.drops_events = True
    remove_by_force(space, pod)
    wait_for(
        lambda: all(each["status"]["phase"] in ("Failed", "Succeeded") for each in running.pods()), what="unseen ends"
    )
    proxy.expire_watches()
    assert_exact_outcome(running)
    assert history(vanishing.succeed()) == [("Disrupted", "32Mi"), ("Completed", "32Mi")]


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize("seconds", [0, 120], ids=["restart", "two minutes"])
def test_an_outage_of_the_api_server(own_cluster, seconds):
    space = own_cluster("--leader-elect", "--lease-namespace=default")
    running = under_way(array(space, 8))
    space.cluster.stop_apiserver()
    before = space.operator.metric("memoryaware_api_requests_total")
    time.sleep(seconds)  # the outage itself
    assert space.operator.metric("memoryaware_api_requests_total") - before <= 2 * seconds + 20, "it does not back off"
    assert space.operator.get("/healthz")
    space.cluster.start_apiserver()
    assert_exact_outcome(running, 400)
    assert space.operator.process.poll() is None


def remove_by_force(space, pod):
    path = space.path("v1", "Pod", pod["metadata"]["name"])
    space.api.patch(path, {"metadata": {"finalizers": None}})
    space.api.delete(path, gracePeriodSeconds=0)


def test_pods_that_are_force_deleted_or_stripped_of_their_labels(space):
    script = f"[ $MEMORYAWARE_ATTEMPT = 1 ] && {HOLD}; exec hog 45"
    running = space.run(job(script, completions=3, parallelism=3, backoffLimit=0))
    deleted, removed, stripped = running.running_pods(3)
    running.wait(lambda status: status.get("active") == 3)
    space.api.delete(space.path("v1", "Pod", deleted["metadata"]["name"]), gracePeriodSeconds=0)
    remove_by_force(space, removed)
    path = space.path("v1", "Pod", stripped["metadata"]["name"])
    space.api.patch(path, {"metadata": {"labels": None}})
    wait_for(lambda: space.api.get(path)["metadata"].get("labels"), what="the labels to be put back")
    space.let_go(stripped)
    status = running.succeed()
    causes = {each["cause"]: (each["count"], each["indexes"]) for each in status["causes"]}
    assert causes == {"OOMKilled": (3, "0-2"), "Disrupted": (2, "0,1")}
    space.wait_until_released()


def test_a_job_deleted_and_made_again_under_its_name_starts_afresh(space):
    manifest = job("exec hog 45", name="twice", completions=2, parallelism=2)
    first = under_way(space.run(manifest, unique=False))
    first.delete()
    second = space.run(manifest, unique=False)
    assert second.succeed()["retries"] == 2
    uid = second.get()["metadata"]["uid"]
    wait_for(
        lambda: [pod["metadata"]["ownerReferences"][0]["uid"] for pod in second.pods()] == [uid] * 4,
        what="only its own pods",
    )


def test_a_deleted_namespace_goes_away(own_cluster):
    space = own_cluster(nodes=[1024])
    under_way(space.run(job(f"hog 45 || exit; {FOR_EVER}", completions=9, parallelism=3, backoffLimitPerIndex=1)))
    space.api.delete(f"/api/v1/namespaces/{space.name}")
    wait_for(lambda: not space.find(f"/api/v1/namespaces/{space.name}"), 180, "the namespace to go")


def test_nothing_is_written_while_nothing_changes(own_space):
    space = own_space()
    jobs = [space.run(each) for each in (job(FOR_EVER), job("exit 3", backoffLimit=0), job("true", suspend=True))]
    jobs[0].wait(lambda status: status.get("ready"))
    jobs[1].fail()
    wait_for(lambda: len(space.held_pods()) == 1, what="the failed pod's release")
    space.operator.kill()
    versions = [each.get()["metadata"]["resourceVersion"] for each in jobs]
    space.operator.start()
    wait_for(lambda: space.operator.metric("memoryaware_plan_duration_seconds_count") >= 3, what="a plan of each job")
    assert space.operator.writes() == 0
    assert [each.get()["metadata"]["resourceVersion"] for each in jobs] == versions


@pytest.mark.slow
def test_a_leader_that_wakes_up_after_its_term_exits_and_harms_nothing(own_space, tmp_path):
    flags = "--leader-elect", "--lease-namespace=default", f"--lease-name={tmp_path.name.replace('_', '-')}"
    space = own_space(*flags)
    running = under_way(array(space, 8))
    old = space.operator
    old.process.send_signal(signal.SIGSTOP)
    with Operator(space.cluster, tmp_path / "standby.log", f"--namespace={space.name}", *flags) as standby:
        wait_for(lambda: standby.writes() > 5, what="the standby to take over")
        old.process.send_signal(signal.SIGCONT)
        assert old.process.wait(60) == 1 and "the Lease has passed" in old.log.read_text()
        assert_exact_outcome(running)


def test_the_metrics_count_what_happened(own_space):
    space = own_space()
    space.run(job("exec hog 90", cap="64Mi")).fail()
    space.run(job("true", pod={"nodeSelector": {"no": "where"}})).wait_for_reason("NoNodeFits")
    expected = {
        ("attempts_total", ("cause", "OOMKilled")): 2,
        ("growths_total", ("how", "retry")): 1,
        ("tasks_capped_total",): 1,
        ("tasks_blocked", ("cause", "NoNodeFits")): 1,
        ("jobs", ("phase", "Failed")): 1,
        ("leader",): 1,
    }
    wait_for(lambda: space.operator.metric("memoryaware_tasks_blocked"), what="the blocked task")
    assert {key: space.operator.metric(f"memoryaware_{key[0]}", **dict(key[1:])) for key in expected} == expected
