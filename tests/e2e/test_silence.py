"""Whatever keeps failing, the status, an Event or /readyz says so."""

import secrets
from urllib.error import HTTPError

import pytest

from support.manifests import HOLD, as_batch_job, job
from support.proxy import FaultyProxy
from support.running import Operator
from testbed import wait_for


@pytest.fixture
def proxy(cluster, tmp_path):
    with FaultyProxy(cluster, tmp_path) as proxy:
        yield proxy


@pytest.fixture
def proxied(proxy, own_space):
    yield own_space(kubeconfig=proxy.kubeconfig)
    proxy.refuses = None


def readiness(operator):
    try:
        return operator.get("/readyz")
    except HTTPError as error:
        return error.read().decode()
    except OSError:
        return ""


@pytest.mark.kubernetes(32)
def test_creates_that_keep_failing_are_reported_and_the_jobs_recover(proxied, proxy):
    def refuses(request, body):
        if request.method == "POST" and request.path.endswith("/pods") and b'"conflict' in body:
            return None if "dryRun" in request.query else 409
        return 500 if request.method == "POST" and b"-webhook-" in body and "events" not in request.path else None

    proxy.refuses = refuses
    jobs = {409: proxied.run(job("true", name="conflict")), 500: proxied.run(job("echo", name="my-webhook"))}
    plain = proxied.run(as_batch_job(job("true", name="plain-webhook"), adopted=True))
    for code, each in jobs.items():
        assert f"{code} injected" in each.wait_for_reason("ReconcileError")["message"]
        assert each.wait_for_event("ReconcileError")["type"] == "Warning"
    assert "500 injected" in plain.wait_for_event("ReconcileError")["message"]
    proxy.refuses = None
    for each in (*jobs.values(), plain):
        assert "injected" not in str(each.succeed())


def test_a_status_that_does_not_fit_in_etcd_is_reported(space):
    def manifest(padding):
        large = job("exit 3", backoffLimit=0, suspend=True)
        large["spec"]["template"]["spec"]["containers"][0]["env"] = [{"name": "DATA", "value": "x" * padding}]
        large["metadata"]["name"] = f"large-{secrets.token_hex(3)}"
        return large

    def fits(padding):
        try:
            return space.run(manifest(padding), unique=False)
        except Exception as error:
            assert "too large" in str(error)
            return None

    # The largest job that can be stored has no room for a status.
    large = next(filter(None, map(fits, range((3 << 19) - 400, 1_500_000, -200))))
    assert "too large to store" in large.wait_for_event("ReconcileError")["message"]


def test_one_refused_write_does_not_turn_a_profile_off(proxied, proxy):
    refusals = [403]
    proxy.refuses = lambda request, body: (
        refusals.pop() if refusals and request.method != "GET" and "memoryprofiles" in request.path else None
    )
    running = proxied.run(job("true", completions=2, memory={"profile": "kept"}))
    assert "ignored" not in str(running.succeed())
    path = proxied.path("memoryaware.dev/v1alpha1", "MemoryProfile", "kept")
    wait_for(lambda: (proxied.find(path) or {}).get("status", {}).get("runs") == 2, what="both runs in the profile")
    assert not refusals


def test_a_pod_that_lost_its_labels_while_no_operator_ran_is_released(own_space):
    space = own_space()
    running = space.run(job(HOLD))
    (pod,) = running.running_pods()
    space.operator.stop()
    space.api.patch(space.path("v1", "Pod", pod["metadata"]["name"]), {"metadata": {"labels": None}})
    running.delete()
    space.operator.start()
    wait_for(lambda: not space.pods(), what="the pod to go")


def test_ready_means_able_to_read_and_act_on_a_standby_too(own_space, proxy, tmp_path):
    flags = "--leader-elect", "--lease-namespace=default", f"--lease-name=ready-{secrets.token_hex(3)}"
    space = own_space(*flags, kubeconfig=proxy.kubeconfig)
    leader = space.operator
    wait_for(lambda: leader.metric("memoryaware_leader"), what="a leader")
    standby = Operator(
        space.cluster, tmp_path / "standby.log", f"--namespace={space.name}", *flags, kubeconfig=proxy.kubeconfig
    )

    def all_say(text, *operators):
        wait_for(lambda: all(text in readiness(each) for each in operators), what=f"/readyz to say {text!r}")

    proxy.refuses = lambda request, body: 403 if "leases" in request.path and request.method == "GET" else None
    standby.start(wait=False)
    try:
        all_say("cannot take the Lease", standby)
        proxy.refuses = lambda request, body: 500 if "watch" in request.query else None
        proxy.expire_watches()
        all_say("cannot watch", leader, standby)
        proxy.refuses = None
        all_say("ok\n", leader, standby)
        proxy.refuses = lambda request, body: None if "leases" in request.path else 503
        all_say("cannot reach the API server", leader, standby)
        assert leader.get("/healthz") and standby.get("/healthz")
        proxy.refuses = None
        all_say("ok\n", leader, standby)
    finally:
        standby.stop()
