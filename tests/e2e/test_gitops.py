"""The webhook's certificate through all that happens to a release. `pytest -s` shows how many pods each step missed."""

import threading
import time
import uuid
from base64 import b64decode, b64encode
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest

import testbed
from memoryaware.controller.policies.issuer import LIFETIME, Keys, renewed
from support import last_release
from support.policies import PolicySpace, limit_of, task_pod
from support.release import CHART, NAME, Release, load_image
from testbed import wait_for

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

HOOKS = f"/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/{NAME}.ops"
SECRET = f"/api/v1/namespaces/ops/secrets/{NAME}-webhook-keys"


@pytest.fixture
def fresh(embedded):
    with testbed.start(f"gitops-{uuid.uuid4().hex[:8]}", nodes=[1536, 1536]) as cluster:
        yield cluster


def taught_space(cluster):
    """One whose next pod is raised, if the webhook works."""
    space = PolicySpace(cluster)
    space.enable()
    space.run_pod(task_pod("task"))
    space.wait_until_raised(task_pod("task"), "64Mi")
    return space


@contextmanager
def raising_throughout(space, what, may_miss=False):
    """With `may_miss`, the webhook may be away for about a second."""
    answers, done = [], threading.Event()

    def ask():
        while not done.wait(0.1):
            answers.append(limit_of(space.admit(task_pod("task"))))

    asking = threading.Thread(target=ask)
    asking.start()
    try:
        yield
        known = len(answers)
        wait_for(lambda: answers[known:][-10:] == ["64Mi"] * 10, what=f"pods to be raised after {what}")
    finally:
        done.set()
        asking.join()
    print(f"{what}: {answers.count('32Mi')} of {len(answers)} pods were not raised")
    assert answers.count("32Mi") <= (10 if may_miss else 0)


def roll_out(release):
    release.cluster.kubectl("rollout", "status", f"deployment/{NAME}", "--namespace=ops", "--timeout=200s")
    wait_for(lambda: len(release.pods()) == 2, what="the old replicas to go")


def bundles(cluster):
    return {each["clientConfig"].get("caBundle") for each in cluster.api.get(HOOKS)["webhooks"]}


def keys_due_in(seconds):
    """A Secret's data that has so long to go until its renewal."""
    issued = datetime.now(UTC) + timedelta(seconds=seconds) - LIFETIME + (LIFETIME + timedelta(hours=1)) / 3
    keys = renewed(Keys(), f"{NAME}-webhook.ops.svc", issued)
    return {name: b64encode(each).decode() for name, each in zip(("tls.crt", "tls.key", "ca.crt"), keys, strict=True)}


def test_rendered_manifests_work_through_syncs_restarts_and_renewal(fresh):
    release = Release(fresh, "ops")
    load_image(fresh)
    fresh.kubectl("create", "namespace", "ops")
    # With its hooks, which kubectl runs as ordinary Jobs.
    manifests = release.helm("template", NAME, CHART, "--skip-tests").stdout
    fresh.kubectl("apply", "--filename=-", input=manifests)
    roll_out(release)
    space = taught_space(fresh)
    assert release.logs().count("made a certificate") == 1, "of two replicas that start together, one wins"
    wait_for(lambda: "nothing is released" in release.logs("uninstall"), what="the hook to stand back")
    keys = fresh.api.get(SECRET)["data"]

    with raising_throughout(space, "a sync"):
        fresh.kubectl("apply", "--filename=-", input=manifests)
        fresh.kubectl("apply", "--server-side", "--filename=-", input=manifests)
    with raising_throughout(space, "a restart"):
        fresh.kubectl("rollout", "restart", f"deployment/{NAME}", "--namespace=ops")
        roll_out(release)
    assert (fresh.api.get(SECRET)["data"], bundles(fresh)) == (keys, {keys["ca.crt"]})

    with raising_throughout(space, "a sync that replaces the objects", may_miss=True):
        webhook = release.helm("template", NAME, CHART, "--show-only=templates/webhook.yaml").stdout
        fresh.kubectl("replace", "--filename=-", input=webhook)
    assert bundles(fresh) == {fresh.api.get(SECRET)["data"]["ca.crt"]} != {keys["ca.crt"]}

    ageing = keys_due_in(10)
    with raising_throughout(space, "planting an old certificate", may_miss=True):
        fresh.api.patch(SECRET, {"data": ageing})
        wait_for(lambda: bundles(fresh) == {ageing["ca.crt"]}, what="the old certificate to be trusted")

    def is_renewed():
        # Any change wakes the replicas, which otherwise look once an hour.
        fresh.api.patch(SECRET, {"metadata": {"annotations": {"touched": uuid.uuid4().hex}}})
        time.sleep(0.5)
        return bundles(fresh) != {ageing["ca.crt"]}

    with raising_throughout(space, "a renewal"):
        wait_for(is_renewed, what="the renewal")
    (bundle,) = bundles(fresh)
    assert b64decode(bundle) == b64decode(fresh.api.get(SECRET)["data"]["tls.crt"]) + b64decode(ageing["tls.crt"])

    with raising_throughout(space, "emptying the key, as the manual says", may_miss=True):
        fresh.api.patch(SECRET, {"data": {"tls.key": ""}})
        wait_for(lambda: bundles(fresh) != {bundle}, what="a new certificate")


def test_an_upgrade_from_the_charts_own_certificate_and_a_rollback_keep_it(fresh):
    release = Release(fresh, "ops", {"image": {"tag": last_release.TAG}})
    release.install(chart=last_release.load(fresh))
    load_image(fresh)
    space = taught_space(fresh)
    before = bundles(fresh)
    with raising_throughout(space, "an upgrade", may_miss=True):
        release.install(image={"tag": "dev"})
        roll_out(release)
    with raising_throughout(space, "a second upgrade"):
        release.install()
    with raising_throughout(space, "a rollback", may_miss=True):
        release.helm("rollback", NAME, "1", "--wait", "--timeout=150s")
        roll_out(release)
    assert bundles(fresh) == before


def test_a_default_policy_comes_and_goes_and_then_an_existing_secret_serves_on_the_hosts_network(fresh):
    release = Release(fresh, "ops", {"replicas": 1})
    release.install(defaultPolicy={"mode": "Assist", "memory": {"max": "1Gi"}})
    covered = "covered by the default policy (Assist up to 1Gi)"
    checked = wait_for(
        lambda: (done := fresh.kubectl("maj", "check", "-ndefault", check=False)).returncode == 0 and done
    )
    assert covered in checked.stdout
    # The operator wrote a field of the entry that Helm now removes.
    release.install(defaultPolicy={})
    assert [each["name"].partition(".")[0] for each in fresh.api.get(HOOKS)["webhooks"]] == ["policy", "ping"]

    certificate, key, authority = fresh.certificate_for(f"{NAME}-webhook.ops.svc")
    files = (
        f"--from-file={name}={path}"
        for name, path in (("tls.crt", certificate), ("tls.key", key), ("ca.crt", authority))
    )
    fresh.kubectl("create", "secret", "generic", "ours", "--namespace=ops", *files)
    release.install("--force-conflicts", admission={"existingSecret": "ours"}, hostNetwork=True)
    wait_for(lambda: len(release.pods()) == 1, what="the old replica to go")
    taught_space(fresh)
    (pod,) = release.pods()
    assert pod["status"]["podIP"] == pod["status"]["hostIP"]
    account = f"--as=system:serviceaccount:ops:{NAME}"
    rights = fresh.kubectl("auth", "can-i", "--list", "--namespace=ops", account).stdout
    assert "memoryprofiles" in rights and "secrets" not in rights and "webhook" not in rights
