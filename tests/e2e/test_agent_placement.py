"""Which nodes the agent's DaemonSet counts."""

import uuid

import testbed
from chart.rendering import only, render

NODES = {
    "plain": {},
    "ec2": {"eks.amazonaws.com/compute-type": "auto"},
    "fargate": {"eks.amazonaws.com/compute-type": "fargate"},
    "virtual": {"type": "virtual-kubelet"},
}


def test_the_agent_keeps_off_fargate_and_virtual_nodes(embedded):
    with testbed.start(f"placement-{uuid.uuid4().hex[:6]}", nodes=()) as cluster:
        for name, labels in NODES.items():
            metadata = {"name": name, "labels": {"kubernetes.io/os": "linux", **labels}}
            cluster.api.create("/api/v1/nodes", {"metadata": metadata})
        agent = only(render({"agent": {"enabled": True}}, namespace="default"), "DaemonSet")
        account = {"metadata": {"name": agent["spec"]["template"]["spec"]["serviceAccountName"]}}
        cluster.api.create("/api/v1/namespaces/default/serviceaccounts", account)
        daemon_sets = "/apis/apps/v1/namespaces/default/daemonsets"
        cluster.api.create(daemon_sets, agent)

        def scheduled():
            return cluster.api.get(daemon_sets)["items"][0]["status"]["currentNumberScheduled"] >= 2

        testbed.wait_for(scheduled, what="the agent's pods")
        assert cluster.api.get(daemon_sets)["items"][0]["status"]["desiredNumberScheduled"] == 2
        pods = cluster.api.get("/api/v1/namespaces/default/pods")["items"]
    terms = (pod["spec"]["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"] for pod in pods)
    assert {each["nodeSelectorTerms"][0]["matchFields"][0]["values"][0] for each in terms} == {"plain", "ec2"}
