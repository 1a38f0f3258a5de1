from dataclasses import replace

import pytest

from memoryaware.diagnosis import diagnose, needs, survey
from unit.diagnosis.pods import NOW, START, event, node, seen, unschedulable
from unit.diagnosis.situations import NO_MEMORY, SMALL

GPU = "nvidia.com/gpu"
ZONE = "node(s) had volume node affinity conflict"
UNBOUND = "0/2 nodes are available: pod has unbound immediate PersistentVolumeClaims."
GPU_NODE = node("gpu", **{GPU: "1"})


def refused(reasons, nodes=None, *events, gpus=0, device=GPU):
    subject = unschedulable(f"0/3 nodes are available: {reasons}.")
    if gpus:
        subject["spec"]["containers"][0]["resources"]["limits"][device] = gpus
    return diagnose(seen(subject, *events, capacity=survey(subject["spec"], nodes, {}) if nodes else None))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("has enough resources", "NoNodeFits"),
        ("had enough resources or had a required offering", "NoNodeFits"),
        ("met the scheduling requirements or had a required offering", "NoNodeFits"),
        ("which met the scheduling requirements and the required offering had the required resources", "NoNodeFits"),
        ("which had enough resources and the required offering met the scheduling requirements", "NoNodeFits"),
        ("met the requirements/resources/offering tuple", "NoNodeFits"),
        ("has the required offering", "WaitingForNode"),
        ("which met the scheduling requirements and had enough resources, had a required offering", "WaitingForNode"),
        ('has enough resources; all available instance types exceed limits for nodepool "big"', "WaitingForNode"),
    ],
)
def test_karpenter(words, cause):
    said = event("FailedScheduling", f"Failed to schedule pod, no instance type {words}")
    assert diagnose(seen(unschedulable(NO_MEMORY), said, capacity=SMALL)).cause == cause


@pytest.mark.parametrize(
    ("words", "age", "capacity", "cause"),
    [
        ("1 max node group size reached, 2 Insufficient memory", 5, SMALL, "NoNodeFits"),
        ("1 max node group size reached, 2 Insufficient memory", 5, None, "WaitingForNode"),
        ("1 max node group size reached", 5, SMALL, "WaitingForNode"),
        ("1 max node group size reached", 1300, SMALL, "NoNodeFits"),
        ("1 in backoff after failed scale-up, 2 Insufficient memory", 1300, SMALL, "WaitingForNode"),
    ],
)
def test_cluster_autoscaler(words, age, capacity, cause):
    said = event("NotTriggerScaleUp", f"pod didn't trigger scale-up: {words}", NOW - START - age)
    assert diagnose(seen(unschedulable(NO_MEMORY), said, capacity=capacity)).cause == cause


def test_a_busy_device_is_never_no_node_fits():
    busy, no_group = f"3 Insufficient {GPU}", event("NotTriggerScaleUp", f"1 Insufficient {GPU}")
    tainted = node("gpu", taints=[{"key": GPU, "effect": "NoSchedule"}], **{GPU: "1"})
    unhealthy = node("gpu", **{GPU: "0"})
    unhealthy["status"]["capacity"] = {GPU: "1"}
    verdicts = [
        refused(busy, [GPU_NODE, node()], gpus=1),
        refused(busy, [GPU_NODE], no_group, gpus=1),
        refused(busy, None, no_group, gpus=1),
        refused(busy, [tainted, node()], gpus=1),
        refused(busy, [unhealthy], gpus=1),
        refused("3 cannot allocate all claims", [node()], gpus=1),
        refused("1 cannot allocate all claims, 2 node(s) had untolerated taint {a: b}"),
    ]
    assert {each.cause for each in verdicts} == {"WaitingForCapacity"}


@pytest.mark.parametrize("device", [GPU, "deviceclass.resource.kubernetes.io/gpu.example.com"])
@pytest.mark.parametrize(
    ("reasons", "memory", "cause", "words"),
    [
        ("3 Insufficient cpu", "8Gi", "WaitingForCapacity", "Insufficient cpu"),
        ("2 Insufficient memory, 1 node(s) had untolerated taint(s)", "8Gi", "WaitingForCapacity", "waits for room"),
        ("3 Insufficient memory", "2Gi", "NoNodeFits", "the largest eligible node"),
    ],
)
def test_a_device_that_a_device_class_serves_rules_out_no_node(device, reasons, memory, cause, words):
    verdict = refused(reasons, [node(memory=memory)], gpus=1, device=device)
    assert (verdict.cause, verdict.confidence) == (cause, "Confirmed") and words in verdict.what


@pytest.mark.parametrize(
    ("taint", "expected"),
    [
        (None, ("WaitingForCapacity", "Suspected")),
        ("node.kubernetes.io/not-ready", ("WaitingForCapacity", "Confirmed")),
        ("dedicated", ("NoNodeFits", "Confirmed")),
    ],
)
def test_only_the_nodes_can_say_whether_an_unnamed_taint_lasts(taint, expected):
    nodes = taint and [node(taints=[{"key": taint, "effect": "NoSchedule"}])]
    verdict = refused("3 node(s) had untolerated taint(s)", nodes)
    assert (verdict.cause, verdict.confidence) == expected


def test_a_device_that_no_node_offers_points_to_its_plugin():
    verdict = refused(f"3 Insufficient {GPU}", [node()], gpus=1)
    assert (verdict.cause, verdict.confidence) == ("NoNodeFits", "Confirmed")
    assert f"{GPU}, which no node offers" in verdict.what
    assert "device plugin" in verdict.advice
    assert "device plugin" in refused(f"3 Insufficient {GPU}", gpus=1).advice


@pytest.mark.parametrize(
    ("reasons", "nodes", "cause", "advice"),
    [
        (f"2 {ZONE}", [GPU_NODE, GPU_NODE], "NoNodeFits", "zone"),
        (f"2 {ZONE}", None, "NoNodeFits", "zone"),
        (f"1 Insufficient {GPU}, 1 {ZONE}", [node(), GPU_NODE], "NoNodeFits", "zone"),
        (f"1 Insufficient {GPU}, 1 {ZONE}", [GPU_NODE, GPU_NODE], "WaitingForCapacity", "zone"),
        (f"1 node(s) were unschedulable, 1 {ZONE}", None, "WaitingForCapacity", "zone"),
        ("1 node(s) didn't match PersistentVolume's node affinity", [GPU_NODE], "NoNodeFits", "zone"),
        (
            "1 node(s) didn't match pod topology spread constraints (missing required label)",
            [GPU_NODE],
            "NoNodeFits",
            "topologyKey",
        ),
        ("1 node(s) didn't match pod topology spread constraints", [GPU_NODE], "WaitingForCapacity", "later"),
        ("1 node(s) didn't match pod anti-affinity rules", [GPU_NODE], "WaitingForCapacity", "later"),
        ("1 node(s) didn't match pod affinity rules", [GPU_NODE], "WaitingForCapacity", "podAffinity"),
        ("1 node(s) didn't find available persistent volumes to bind", [GPU_NODE], "NoNodeFits", "PersistentVolume"),
        ("1 node(s) exceed max volume count, 2 node(s) had untolerated taint {a: b}", None, "WaitingForCapacity", ""),
    ],
)
def test_the_schedulers_reason_is_weighed(reasons, nodes, cause, advice):
    verdict = refused(reasons, nodes, gpus=1)
    assert verdict.cause == cause
    assert advice in verdict.advice


def test_an_autoscaler_may_add_a_node_in_the_volumes_zone():
    assert refused(f"1 {ZONE}", [node()], event("TriggeredScaleUp")).cause == "WaitingForNode"


@pytest.mark.parametrize(
    ("age", "events", "expected"),
    [
        (600, [], ("ConfigError", "Suspected")),
        (10, [], ("WaitingForCapacity", "Suspected")),
        (600, [event("ExternalProvisioning", "waiting for a volume")], ("ConfigError", "Suspected")),
        (6000, [event("Provisioning")], ("WaitingForCapacity", "Confirmed")),
        (
            600,
            [event("Provisioning"), event("ProvisioningFailed", "DeadlineExceeded")],
            ("WaitingForCapacity", "Confirmed"),
        ),
        (10, [event("ProvisioningFailed", 'storageclass "fast" not found')], ("ConfigError", "Confirmed")),
        (600, [event("ProvisioningFailed", "denied", 1), event("Provisioning")], ("ConfigError", "Confirmed")),
    ],
)
def test_an_unbound_claim_is_blocked_unless_its_volume_is_being_provisioned(age, events, expected):
    subject = unschedulable(UNBOUND)
    subject["spec"]["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": "reads"}}]
    evidence = replace(seen(subject, claim_events=events, capacity=survey({}, [node()], {})), now=START + age)
    verdict = diagnose(evidence)
    assert (verdict.cause, verdict.confidence) == expected
    assert 'claim "reads"' in verdict.what
    assert needs(subject, NOW).claim_events


@pytest.mark.parametrize(
    ("reasons", "nodes", "reply", "expected"),
    [
        ("3 Insufficient cpu", [node()], "", True),
        ("3 Insufficient cpu, 3 Insufficient memory", [node()], "", False),
        ("3 Insufficient cpu", [node()], "1 Insufficient memory", False),
        pytest.param("3 node(s) didn't match Pod's node affinity/selector", None, "", False, id="a pool at zero"),
    ],
)
def test_memory_is_no_obstacle_only_where_a_node_would_do_and_nobody_misses_memory(reasons, nodes, reply, expected):
    events = [event("NotTriggerScaleUp", f"pod didn't trigger scale-up: {reply}")] if reply else []
    assert refused(reasons, nodes, *events).memory_is_no_obstacle is expected
