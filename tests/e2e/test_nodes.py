"""Node pressure, lost nodes and full nodes, each on a cluster of its own."""

import pytest

from support.manifests import FOR_EVER, HOLD, POLITE, container, job
from support.spaces import history, limits
from testbed import TOOLBOX, wait_for


def plain_pod(name, script, memory, **spec):
    main = container(script, limit=None, request=memory, image=TOOLBOX)
    spec = {"containers": [main], "restartPolicy": "Never", "terminationGracePeriodSeconds": 1, **spec}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}


def preferring(node):
    here = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}
    return {
        "affinity": {
            "nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 50, "preference": here}]}
        }
    }


def test_a_real_eviction_raises_the_request_past_the_reported_usage(own_cluster):
    space = own_cluster(nodes=[1024, 2048])
    main = container("[ $MEMORYAWARE_ATTEMPT = 2 ] || exec hog 820 600 40", limit=None, request="100Mi")
    running = space.run(
        job(main, cap="2Gi", memory={"missingLimits": "Leave"}, pod=preferring("node1"), backoffLimit=0)
    )
    first, second = running.succeed(timeout=180)["attempts"]
    assert (first["cause"], first["confidence"], first["node"], first["request"]) == (
        "EvictedForMemory",
        "Confirmed",
        "node1",
        "100Mi",
    )
    used = int(running.pods()[0]["status"]["message"].split("was using ")[1].split("Ki")[0]) // 1024
    assert used < int(second["request"].removesuffix("Mi")) and "limit" not in second


def test_a_bystander_is_retried_at_the_same_size_on_another_node(own_cluster):
    space = own_cluster(nodes=[1024, 1024])
    running = space.run(job(f"[ $MEMORYAWARE_ATTEMPT = 2 ] || {FOR_EVER}", pod=preferring("node1"), backoffLimit=0))
    running.running_pods()
    # The kubelet never evicts a critical pod, so it turns to the innocent one.
    greedy = plain_pod(
        "greedy", "exec hog 820 600 40", "10Mi", nodeName="node1", priorityClassName="system-node-critical"
    )
    space.create(greedy)
    assert history(running.succeed(timeout=180), "cause", "limit", "node") == [
        ("EvictedForMemory", "32Mi", "node1"),
        ("Completed", "32Mi", "node2"),
    ]


def test_a_node_that_is_cut_off_gives_node_lost(own_cluster):
    space = own_cluster(nodes=[1024, 1024])
    impatient = [
        {"key": "node.kubernetes.io/unreachable", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 3}
    ]
    pod = preferring("node1") | {"tolerations": impatient}
    script = f"[ $MEMORYAWARE_ATTEMPT = 2 ] || {FOR_EVER}"
    replaced, cautious = (
        space.run(job(script, pod=pod, backoffLimit=0, podReplacementPolicy=policy))
        for policy in ("TerminatingOrFailed", "Failed")
    )
    assert [each.running_pods()[0]["spec"]["nodeName"] for each in (replaced, cautious)] == ["node1", "node1"]

    space.cluster.cut_off("node1")
    assert "node1 stopped answering" in replaced.wait_for_reason("NodeLost")["message"]
    assert history(replaced.succeed(), "cause", "limit", "node") == [
        ("NodeLost", "32Mi", "node1"),
        ("Completed", "32Mi", "node2"),
    ]
    assert (cautious.status["reason"], len(cautious.pods())) == ("NodeLost", 1)
    space.cluster.reconnect("node1")
    assert history(cautious.succeed()) == [("NodeLost", "32Mi"), ("Completed", "32Mi")]


def test_growth_lands_on_the_largest_node_and_tells_full_now_from_never(own_cluster):
    space = own_cluster("--autoscaler-wait=2", nodes=[700])
    space.create(plain_pod("lodger", HOLD, "200Mi"))
    running = space.run(job(container("exec hog 900", "200Mi"), cap="8Gi"))
    running.wait_for_reason("WaitingForCapacity")
    space.api.delete(space.path("v1", "Pod", "lodger"))
    status = running.fail()
    assert history(status) == [("OOMKilled", "200Mi"), ("NoNodeFits", "400Mi"), ("OOMKilled", "300Mi")]
    assert status["reason"] == "MemoryCapReached" and "the largest node, node1," in status["message"]

    script = f"[ $MEMORYAWARE_ATTEMPT = 2 ] || {{ {POLITE}; }}"
    space.add_priority_class("urgent", 1000)
    victim = space.run(job(container(script, "200Mi"), backoffLimit=0, pod={"terminationGracePeriodSeconds": 10}))
    victim.running_pods()
    space.create(plain_pod("urgent", "true", "200Mi", priorityClassName="urgent"))
    status = victim.succeed()
    assert history(status, "cause", "limit", "exitCode") == [("Disrupted", "200Mi", 0), ("Completed", "200Mi", 0)]
    assert "preempted" in status["attempts"][0]["message"]


@pytest.mark.parametrize(("source", "reason"), [("cluster-autoscaler", "TriggeredScaleUp"), ("karpenter", "Nominated")])
def test_an_autoscaler_gets_its_turn(own_space, embedded, source, reason):
    """No autoscaler runs here, so the test writes its Event."""
    space = own_space()
    running = space.run(job(container("exec hog 900", "40Mi"), cap="16Gi", memory={"step": "9Gi"}))
    running.wait_for_reason("NoNodeFits")
    pod = running.pods()[-1]
    about = {"kind": "Pod", **{key: pod["metadata"][key] for key in ("name", "namespace", "uid")}}
    now = pod["metadata"]["creationTimestamp"]
    event = {"involvedObject": about, "reason": reason, "message": "a node is coming", "source": {"component": source}}
    space.create({"apiVersion": "v1", "kind": "Event", "metadata": {"name": "scale-up"}, "lastTimestamp": now, **event})
    running.wait_for_reason("WaitingForNode")
    running.change(pendingTimeoutSeconds=0)
    wait_for(lambda: running.status["observedGeneration"] == 2, what="a plan with no patience left")
    assert (running.status["reason"], limits(running.pods()[-1])) == ("WaitingForNode", {"main": "9256Mi"})
