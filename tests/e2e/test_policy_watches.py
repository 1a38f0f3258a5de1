"""What the operator watches for policies, and what it does when such a watch fails."""

import pytest

from memoryaware.api import names
from support.manifests import job
from support.policies import PolicySpace
from support.proxy import FaultyProxy
from support.running import Operator
from testbed import wait_for


def test_others_pods_are_watched_only_once_there_is_a_policy_and_never_those_of_services(embedded, crds, tmp_path):
    with_policy, without = PolicySpace(embedded, labels={}), PolicySpace(embedded, labels={})
    watches = set()

    def note(request, _):
        if request.path.endswith("/pods") and request.query.get("watch"):
            selectors = (request.query.get(each) for each in ("labelSelector", "fieldSelector"))
            watches.add((request.path.split("/")[-2], *selectors))

    flags = [f"--namespace={each.name}" for each in (with_policy, without)]
    ours = {(each.name, names.JOB_UID_LABEL, None) for each in (with_policy, without)}
    others = {(each.name, f"!{names.JOB_UID_LABEL}", "spec.restartPolicy!=Always") for each in (with_policy, without)}
    with FaultyProxy(embedded, tmp_path) as proxy:
        proxy.refuses = note
        with Operator(embedded, tmp_path / "log", *flags, kubeconfig=proxy.kubeconfig):
            wait_for(lambda: len(watches) >= 2, what="the watches of our own pods")
            assert watches == ours
            with_policy.enable("Observe")
            wait_for(lambda: len(watches) >= 4, what="the watches for the policy")
            embedded.api.delete(with_policy.policy_path())
    assert watches == ours | others


def test_a_policy_that_is_deleted_between_two_watches_is_forgotten(embedded, crds, tmp_path):
    space = PolicySpace(embedded, labels={})

    def is_observed():
        return any(each.query.get("labelSelector") == f"!{names.JOB_UID_LABEL}" for each in proxy.open_watches)

    with (
        FaultyProxy(embedded, tmp_path) as proxy,
        Operator(embedded, tmp_path / "log", f"--namespace={space.name}", kubeconfig=proxy.kubeconfig),
    ):
        space.enable("Observe")
        wait_for(is_observed, what="a watch for the policy")
        proxy.drops_events = True
        embedded.api.delete(space.policy_path())
        wait_for(lambda: proxy.served["dropped DELETED"], what="the deletion to be dropped")
        proxy.expire_watches("memorypolicies")
        wait_for(lambda: not is_observed(), what="that watch to end")


@pytest.mark.parametrize("status", [403, 404], ids=["forbidden", "not installed"])
def test_jobs_run_where_policies_cannot_be_read(embedded, own_space, tmp_path, status):
    with FaultyProxy(embedded, tmp_path) as proxy:
        proxy.refuses = lambda request, _: status if request.path.endswith("/memorypolicies") else None
        space = own_space(kubeconfig=proxy.kubeconfig)
        space.run(job("true")).succeed()
        space.wait_until_released()
        space.operator.stop()
    assert proxy.served[status]
