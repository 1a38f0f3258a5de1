"""With the chart's default values for logs, a log is read in time for a retry, and none of its text is stored."""

import json
import uuid
from types import SimpleNamespace

import pytest

from memoryaware.api import names
from support.manifests import as_batch_job, container, job
from support.policies import PolicySpace, cron_job, limit_of, run_now, serving, task_pod
from testbed import wait_for

# No masking pattern knows this form. It comes from a Secret, so no manifest holds it.
CANARY = f"plum{uuid.uuid4().hex[:12]}"
FROM_SECRET = {"envFrom": [{"secretRef": {"name": "canary"}}]}
FAILURES = {
    "ordinary": ("echo \"KeyError: '$WORD'\"; exit 1", "ApplicationError"),
    "unknown": ('echo "gave up on $WORD"; exit 1', "ApplicationError"),
    "memory": ('echo "MemoryError: Unable to allocate 20.0 MiB for $WORD"; exit 1', "RuntimeOutOfMemory"),
    "disk": ('echo "cp: /$WORD: No space left on device"; exit 1', "VolumeFull"),
}


@pytest.fixture(scope="module")
def site(cluster, crds):
    space = PolicySpace(cluster, "logs")
    with serving(cluster, [space], replicas=2) as release:
        space.enable(max="64Mi")
        space.create(
            {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "canary"}, "stringData": {"WORD": CANARY}}
        )
        yield SimpleNamespace(space=space, release=release)


def holders(space, words):
    """The kinds of the namespace's objects that hold these words, Secrets aside."""
    kinds = space.kubectl("api-resources", "--namespaced", "--verbs=list", "-o", "name").stdout.split()
    objects = json.loads(space.kubectl("get", ",".join(set(kinds) - {"secrets"}), "-o", "json").stdout)["items"]
    return {each["kind"] for each in objects if words in json.dumps(each)}


def test_a_secret_that_a_program_prints_reaches_nothing_of_ours(site):
    space, release = site.space, site.release
    written = {
        name: job(container(script, **FROM_SECRET), name=name, cap="32Mi", backoffLimit=0)
        for name, (script, _) in FAILURES.items()
    }
    ours = {name: space.run(each) for name, each in written.items()}
    adopted = space.run(as_batch_job(written["ordinary"], adopted=True))
    theirs = {name: space.run(as_batch_job(each)) for name, each in written.items()}

    for name, (_, cause) in FAILURES.items():
        assert ours[name].fail()["cause"] == cause
        space.wait_for_event(theirs[name].get(), cause)
    assert "its log shows the error KeyError" in ours["ordinary"].status["message"]
    assert "it asked for 20Mi" in ours["memory"].status["message"]
    assert CANARY in ours["ordinary"].logs(ours["ordinary"].pods()[0])
    adopted.fail()
    wait_for(lambda: space.policy_status().get("failed", 0) >= len(theirs), what="the profiles to be written")

    assert holders(space, space.name) >= {"Event", "Job", "MemoryAwareJob", "MemoryProfile", "Pod"}
    assert holders(space, CANARY) == set()
    assert CANARY not in release.logs()
    for pod in release.pods():
        port = pod["spec"]["containers"][0]["ports"][0]["containerPort"]
        metrics = space.api.get(f"{space.path('v1', 'Pod', pod['metadata']['name'])}:{port}/proxy/metrics")
        assert "memoryaware_" in metrics and CANARY not in metrics


def test_a_line_that_an_earlier_release_stored_in_a_profile_stays_there(site):
    space, quoted = site.space, f"pear{uuid.uuid4().hex[:12]}"
    space.create(cron_job("old", "echo MemoryError; exit 1", backoffLimit=0))
    run_now(space, "old")
    failures = wait_for(lambda: space.profile("cronjob/old").get("activity", {}).get("failures"), what="a failure")
    profiles = space.api.get(space.path(names.API_VERSION, names.PROFILE_KIND))["items"]
    (name,) = (each["metadata"]["name"] for each in profiles if each["status"]["activity"]["workload"] == "cronjob/old")
    old = {"status": {"activity": {"failures": [failures[0] | {"message": f"KeyError: '{quoted}'"}]}}}
    space.api.patch(space.path(names.API_VERSION, names.PROFILE_KIND, name), old)

    space.wait_for_event(run_now(space, "old").get(), "RuntimeOutOfMemory")
    wait_for(lambda: space.counted("cronjob/old") == 2, what="the second failure to be recorded")
    assert holders(space, quoted) == {"MemoryProfile"}
    assert quoted not in site.release.logs()


@pytest.mark.exclusive  # The webhook waits only 0.4 s for the log.
def test_a_retry_is_raised_when_its_engine_deletes_the_failed_pod_and_retries_at_once(site):
    space, killed = site.space, task_pod("killed")
    space.run_pod(killed)
    wait_for(lambda: all(limit_of(space.admit(killed)) == "64Mi" for _ in range(20)), what="both replicas to watch")
    task = task_pod("hasty", "echo 'java.lang.OutOfMemoryError: Java heap space'; exit 1")
    failed = space.run_pod(task)
    space.api.delete(space.path("v1", "Pod", failed["metadata"]["name"]), gracePeriodSeconds=0)
    assert [limit_of(space.admit(task)) for _ in range(6)] == ["64Mi"] * 6
    space.wait_for_event(failed, "RuntimeOutOfMemory")
