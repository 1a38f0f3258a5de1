"""`kubectl maj check` with read access alone, while one thing after another is broken. `pytest -s` shows its times."""

import json
import time
from contextlib import contextmanager

import pytest
import yaml

from chart.installing import fresh_cluster
from memoryaware.api import names
from support.policies import PolicySpace
from support.release import NAME, Release
from testbed import wait_for

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

HOOKS = f"/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/{NAME}.ops"
ROLE = f"/apis/rbac.authorization.k8s.io/v1/clusterroles/{NAME}:ops:jobs"
SERVICE = f"/api/v1/namespaces/ops/services/{NAME}-webhook"
NEED_AN_OPERATOR = dict.fromkeys(("webhook", "logs", "resizing"), "unknown")


class Site:
    def __init__(self, cluster, folder):
        self.cluster, self.release, self._folder = cluster, Release(cluster, "ops", {"replicas": 1}), folder
        self.space = PolicySpace(cluster)
        cluster.kubectl("create", "clusterrolebinding", "reader", "--clusterrole=view", "--user=reader")
        self.space.kubectl("create", "rolebinding", "member", "--clusterrole=view", "--user=member")

    def check(self, user):
        config = yaml.safe_load(self.cluster.kubeconfig.read_text())
        config["users"][0]["user"] |= {"as": user} if user else {}
        (self._folder / "config").write_text(yaml.safe_dump(config))
        began = time.monotonic()
        result = self.space.kubectl("maj", "check", "-ojson", f"--kubeconfig={self._folder}/config", check=False)
        assert result.stdout, result.stderr
        lines = json.loads(result.stdout)
        assert result.returncode == any(each["result"] == "failed" for each in lines)
        print(f"{time.monotonic() - began:.1f} s", *(each for each in lines if each["result"] != "ok"), sep="\n  ")
        return lines

    def expect(self, saying="", user="reader", **short):
        """The test cluster has no metrics API, so peaks are limited unless the agent runs."""
        wanted = {key: value for key, value in ({"peaks": "limited"} | short).items() if value != "ok"}

        def is_so():
            lines = self.check(user)
            found = {each["check"]: each["result"] for each in lines if each["result"] != "ok"}
            return found == wanted and saying in json.dumps(lines)

        wait_for(is_so, 60, f"{wanted}, saying {saying!r}")

    @contextmanager
    def changed(self, path, change):
        before = self.cluster.api.get(path)
        self.cluster.api.patch(path, patch := change(before))
        yield
        self.cluster.api.patch(path, {key: before[key] for key in patch})


def without(resource):
    return lambda role: {"rules": [each for each in role["rules"] if each["resources"] != [resource]]}


@pytest.fixture(scope="module")
def site(embedded, tmp_path_factory):
    with fresh_cluster() as cluster:
        site = Site(cluster, tmp_path_factory.mktemp("check"))
        site.expect("lacks its CRDs", None, operator="failed", peaks="unknown", policy="failed", **NEED_AN_OPERATOR)
        site.release.install()
        site.expect("kubectl maj enable", policy="failed")
        site.space.enable()
        yield site


def test_a_member_of_one_namespace_is_told_what_was_not_seen(site):
    site.expect("Assist up to 512Mi")
    site.expect("You may not read", "member", operator="unknown", peaks="unknown", **NEED_AN_OPERATOR)


def test_a_missing_right(site):
    with site.changed(ROLE, without("pods/log")):
        site.expect("get on pods/log", logs="limited")
    with site.changed(ROLE, without("pods/resize")):
        site.expect("patch on pods/resize", resizing="limited")


def test_a_webhook_that_is_not_reached(site):
    # The operator's own health port speaks no TLS.
    with site.changed(SERVICE, lambda old: {"spec": {"ports": [old["spec"]["ports"][0] | {"targetPort": 8080}]}}):
        site.cluster.kubectl("delete", "pods", "--namespace=ops", "--all")  # which ends the open connections
        site.expect("does not reach it", webhook="failed")
        site.expect("does not reach it", user=None, webhook="failed")
    site.cluster.api.delete(HOOKS)
    site.expect("Apply the chart again", webhook="failed")
    site.release.install("--force-conflicts")
    site.expect()


def test_a_namespace_without_its_label(site):
    site.cluster.kubectl("label", "namespace", site.space.name, f"{names.ADMISSION_LABEL}-")
    site.expect("not sent to the webhook", policy="failed")
    site.cluster.kubectl(*site.check("reader")[-1]["fix"].split()[1:])
    site.expect()


def test_an_operator_that_does_not_lead(site):
    role = f"/apis/rbac.authorization.k8s.io/v1/namespaces/ops/roles/{NAME}:ops:lease"
    with site.changed(role, without("leases")):
        site.expect("No replica of", operator="failed", **NEED_AN_OPERATOR)


def test_peaks_from_the_agent_and_an_uninstall(site):
    site.release.install("--force-conflicts", agent={"enabled": True})
    site.expect("node agent, which is ready on 1 of 1", peaks="ok")
    site.release.uninstall()
    site.expect("no Deployment runs it", None, operator="failed", peaks="unknown", policy="failed", **NEED_AN_OPERATOR)
    assert not {"Active", "True"} & set(site.space.kubectl("get", "memorypolicies").stdout.split())
    site.release.install()
    site.space.wait_for_admission("Active")
