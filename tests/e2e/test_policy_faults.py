"""A policy's promises while things go wrong. The operator runs as processes here, so that a test can stop them."""

import base64
import json
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack

import pytest

from chart.rendering import only, render
from memoryaware.api import names
from memoryaware.cluster.resources import PROFILES
from support.policies import PolicySpace, cron_job, limit_of, plain_job, raised, run_now, task_pod
from support.running import ROOT, Operator, free_port
from support.spaces import limits
from testbed import wait_for

HOOKS = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations"
# The operator, with a fault in the code that computes a patch.
FAULTY = """
from memoryaware.controller import main
from memoryaware.controller.policies import webhook
webhook.patch_pod = webhook.patch_job = lambda *_: 1 / 0
main.main()
"""


class Replica(Operator):
    """On the cluster's own network, where the API server can call it and the test cannot."""

    def __init__(self, site, *flags, program=None):
        self.webhook_port = free_port()
        served = f"--webhook-port={self.webhook_port}", f"--webhook-certificates={site.certificates}"
        log = site.certificates / f"{self.webhook_port}.log"
        super().__init__(site.cluster, log, f"--namespace={site.space.name}", *served, *flags)
        self._argv = site.cluster.inside([*(program or self._argv[:1]), *self._argv[1:]])
        self._env = self._env | {"KUBECONFIG": str(site.cluster.folder / "kubeconfig-inside")}

    def start(self, wait=False):
        return super().start(wait)


class Site:
    def __init__(self, cluster, folder, stack):
        self.cluster, self.certificates, self._stack = cluster, folder, stack
        self.space = PolicySpace(cluster, "faults")
        certificate, key, authority = cluster.certificate_for("127.0.0.1")
        shutil.copy(certificate, folder / "tls.crt")
        shutil.copy(key, folder / "tls.key")
        self._bundle = base64.b64encode(authority.read_bytes()).decode()
        self._names = set()
        stack.callback(self._close)

    def start(self, *flags, **options):
        return self._stack.enter_context(Replica(self, *flags, **options))

    def route_to(self, port, name="a", default_policy=None, **changes):
        """The chart's webhook, with this process in place of the Service."""
        values = {"namespaces": [self.space.name], "admission": {"enabled": True}, "defaultPolicy": default_policy}
        hooks = only(render(values), "MutatingWebhookConfiguration")
        client = {"url": f"https://127.0.0.1:{port}/mutate", "caBundle": self._bundle}
        hooks |= {
            "metadata": {"name": f"{self.space.name}-{name}"},
            "webhooks": [
                hooks["webhooks"][bool(default_policy)]
                | {"name": f"{self.space.name}.{names.GROUP}", "clientConfig": client, **changes}
            ],
        }
        self.cluster.kubectl("apply", "-f", "-", input=json.dumps(hooks))
        self._names.add(hooks["metadata"]["name"])

    def failed_calls(self):
        """How often the API server has given up on this site's webhook."""
        lines = self.cluster.api.get("/metrics").splitlines()
        counter = "apiserver_admission_webhook_fail_open_count"
        return sum(float(each.split()[-1]) for each in lines if each.startswith(counter) and self.space.name in each)

    def _close(self):
        for name in self._names:
            self.cluster.api.delete(f"{HOOKS}/{name}")
        self.space.tidy()


@pytest.fixture
def site(embedded, crds, tmp_path):
    with ExitStack() as stack:
        yield Site(embedded, tmp_path, stack)


def test_pods_and_jobs_are_admitted_while_the_webhook_throws_hangs_or_is_down(site):
    space, pod = site.space, task_pod("task")
    replica = site.start(program=[sys.executable, "-c", FAULTY])
    site.route_to(replica.webhook_port)
    space.enable("Manage")

    def both_run_as_written():
        assert limit_of(space.admit(pod)) == "32Mi"
        assert (
            "managedBy" not in space.api.create(space.path("batch/v1", "Job"), plain_job("job"), dryRun="All")["spec"]
        )

    both_run_as_written()
    wait_for(lambda: both_run_as_written() or "ZeroDivisionError" in replica.log.read_text(), what="the fault")

    for fault in (signal.SIGSTOP, signal.SIGKILL):
        before = site.failed_calls()
        replica.process.send_signal(fault)
        both_run_as_written()
        assert site.failed_calls() >= before + 2

    # These are never sent to it, so no call fails.
    before = site.failed_calls()
    space.admit(task_pod("task", pod={"restartPolicy": "Always"}))
    space.admit(task_pod("task", annotations={names.IGNORE_ANNOTATION: "true"}))
    site.cluster.api.create("/api/v1/namespaces/default/pods", pod, dryRun="All")
    assert site.failed_calls() == before


def test_a_retry_is_raised_after_a_restart_and_by_a_standby_and_pods_are_counted_once(site):
    space, first, second = site.space, task_pod("first"), task_pod("second")
    election = "--leader-elect", f"--lease-namespace={space.name}"
    leader = site.start(*election)
    site.route_to(leader.webhook_port)
    space.enable()

    space.run_pod(task_pod("first", "true", run="0"))
    killed = space.run_pod(first)
    space.wait_for_event(killed, "OOMKilled")
    wait_for(lambda: space.counted("airflow/dag/first") == 2, what="the profile")
    space.api.delete(space.path("v1", "Pod", killed["metadata"]["name"]))

    # This one never saw the killed pod.
    standby = site.start(*election)
    site.route_to(standby.webhook_port)
    leader.process.send_signal(signal.SIGSTOP)
    space.wait_until_raised(first, "64Mi")
    assert raised(space.admit(first))["retry"]

    # No leader sees this pod. The standby raises its retry, and records it when it has taken over.
    killed = space.run_pod(second)
    space.api.delete(space.path("v1", "Pod", killed["metadata"]["name"]))
    space.wait_until_raised(second, "64Mi")
    failed = space.run_pod(task_pod("buggy", "exit 3"))
    space.api.delete(space.path("v1", "Pod", failed["metadata"]["name"]))
    leader.kill()
    for workload in ("second", "buggy"):
        wait_for(lambda each=workload: space.counted(f"airflow/dag/{each}") == 1, what="the new leader to record it")

    assert standby.stop() == 0
    restarted = site.start()
    site.route_to(restarted.webhook_port)
    for pod in (first, second):
        space.wait_until_raised(pod, "64Mi")
    space.run_pod(first)
    wait_for(lambda: space.counted("airflow/dag/first") >= 3, what="the profile")
    assert space.counted("airflow/dag/first") == 3, "the success that each leader listed is counted once"
    assert [each.crashes() for each in (leader, standby, restarted)] == [[]] * 3


def test_the_default_policy_needs_no_label_and_a_cron_job_or_a_namespace_can_opt_out(site):
    space, default, pod = site.space, {"mode": "Assist", "memory": {"max": "512Mi"}}, task_pod("task")
    site.cluster.kubectl("label", "namespace", space.name, f"{names.ADMISSION_LABEL}-")
    site.route_to(site.start(f"--default-policy={json.dumps(default)}").webhook_port, default_policy=default)
    ignored = cron_job("ignored", backoffLimit=0)
    ignored["metadata"]["annotations"] = {names.IGNORE_ANNOTATION: "true"}
    space.create(ignored)
    run_now(space, "ignored").fail()
    space.run_pod(pod)
    space.wait_until_raised(pod, "64Mi")
    wait_for(lambda: space.counted("airflow/dag/task"), what="the profile")
    assert not space.profile("cronjob/ignored")

    assert "Forgot the sizes" in space.kubectl("maj", "forget", "airflow/dag/task").stdout
    space.wait_until_raised(pod, "32Mi")
    assert space.counted("airflow/dag/task") == 1
    assert "did you mean airflow/dag/task?" in space.kubectl("maj", "forget", "task", check=False).stderr

    space.run_pod(pod)
    space.wait_until_raised(pod, "64Mi")
    site.cluster.kubectl("label", "namespace", space.name, f"{names.ADMISSION_LABEL}={names.ADMISSION_DISABLED}")
    space.wait_until_raised(pod, "32Mi")


def test_a_second_call_counts_the_container_that_a_later_webhook_adds(site):
    space, pod, port = site.space, task_pod("task"), free_port()
    site.route_to(site.start().webhook_port)
    space.enable(factor=4, max="140Mi")
    space.run_pod(pod)
    space.wait_until_raised(pod, "128Mi")

    files = site.certificates / "tls.crt", site.certificates / "tls.key"
    command = site.cluster.inside([sys.executable, ROOT / "tests/support/injector.py", port, *files])
    with subprocess.Popen(command, stdout=subprocess.PIPE) as injector:
        try:
            injector.stdout.readline()
            pods = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}
            site.route_to(port, "b", rules=[pods], reinvocationPolicy="Never")
            wait_for(
                lambda: limits(space.admit(pod)) == {"base": "116Mi", "injected": "24Mi"}, what="both to fit the cap"
            )
        finally:
            injector.terminate()


def test_old_profiles_of_a_policy_expire_and_no_others_and_a_damaged_one_gets_an_event(site):
    space = site.space
    for name, labels in (("old", {names.POLICY_LABEL: "default"}), ("a-jobs-own", {})):
        profile = {"apiVersion": names.API_VERSION, "kind": names.PROFILE_KIND, "status": {"policy": {"usedAt": 1}}}
        space.create(profile | {"metadata": {"name": name, "labels": labels}})
    damaged = space.create(profile | {"metadata": {"name": "damaged"}, "status": {"formatVersion": 99}})
    site.start()
    assert "Delete it to start afresh" in space.wait_for_event(damaged, "ProfileDamaged")
    wait_for(lambda: not space.find(PROFILES.path(space.name, "old")), what="the old profile to go")
    assert space.find(PROFILES.path(space.name, "a-jobs-own"))
    status = space.enable(admission="Unreachable")
    assert "does not reach the webhook" in status["message"]
