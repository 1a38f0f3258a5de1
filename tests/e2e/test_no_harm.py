"""A policy never stops a pod that would have run. It has a cluster of its own, whose nodes it fills and cordons.

To teach a CronJob, one large night is OOM-killed and rescued. Tonight its input is small again.
"""

import json
import uuid

import pytest

import testbed
from memoryaware.api import names
from support import manifests
from support.manifests import FOR_EVER, HOLD
from support.policies import PolicySpace, cron_job, limit_of, raised, run_now, sizes, task_pod
from support.release import installed
from support.spaces import history
from testbed import wait_for

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

# A node offers 400Mi less than its size.
NODES = {"node1": 1024, "node2": 4096, "node3": 800, "node4": 1024}
BUSY, LARGE, SMALL, CORDONED = ({"kubernetes.io/hostname": name} for name in NODES)
KUEUE = "kueue.x-k8s.io"


@pytest.fixture(scope="module")
def release(embedded):
    with testbed.start(f"harm-{uuid.uuid4().hex[:6]}", nodes=list(NODES.values())) as cluster:
        cluster.kubectl("cordon", "node4")
        cluster.kubectl("label", "node", "node3", "node4", "pool=spare")
        with installed(cluster, "memory-aware-jobs", {"nodeSelector": LARGE}) as release:
            yield release
            assert "Traceback" not in release.logs()


def enabled(release, mode="Assist", **memory):
    space = PolicySpace(release.cluster)
    space.enable(mode, **{"max": "2Gi", **memory})
    return space


def apply(space, *manifests):
    space.kubectl("apply", "-f", "-", input=json.dumps({"apiVersion": "v1", "kind": "List", "items": manifests}))


def nightly(name, limit="256Mi", need=300, pod=None, script='exec hog "$NEED"', **spec):
    made = cron_job(name, script, limit, pod=pod or {"nodeSelector": LARGE}, **spec)
    template = made["spec"]["jobTemplate"]["spec"]["template"]
    template["spec"]["containers"][0]["env"] = [{"name": "NEED", "value": str(need)}]
    return made


def memory_of(pod):
    resources = pod["spec"]["containers"][0]["resources"]
    return resources["requests"]["memory"], resources["limits"]["memory"]


def local_volume(space, node):
    terms = [{"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": [node]}]}]
    shared = {"accessModes": ["ReadWriteOnce"], "storageClassName": ""}
    volume = {
        "capacity": {"storage": "1Mi"},
        "hostPath": {"path": "/tmp"},
        "nodeAffinity": {"required": {"nodeSelectorTerms": terms}},
    }
    claim = {"resources": {"requests": {"storage": "1Mi"}}, "volumeName": space.name}
    apply(
        space,
        {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": space.name}, "spec": shared | volume},
        {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"}, "spec": shared | claim},
    )
    return {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}


def can_resize(release):
    return int(release.cluster.api.get("/version")["gitVersion"].split(".")[1]) >= 34


def test_a_taught_pod_runs_wherever_it_would_have_as_written_even_if_the_leader_dies(release):
    space, neighbours = enabled(release), PolicySpace(release.cluster, "neighbours", labels={})
    space.add_priority_class("high", 9)
    neighbour = neighbours.create(task_pod("service", FOR_EVER, "224Mi", pod={"nodeSelector": BUSY}))
    waiting = {
        "busy": {"nodeSelector": BUSY},
        "cordoned": {"nodeSelector": {"pool": "spare"}},
        "volume": local_volume(space, "node3"),
    }
    limited = {"pinned": {"nodeName": "node1"}, "urgent": {"nodeSelector": BUSY, "priorityClassName": "high"}}
    apply(space, *map(nightly, waiting | limited))
    own = manifests.job(manifests.container('exec hog "$NEED"', "256Mi"), memory={"profile": "own"})

    def run_own(need, node):
        own["spec"]["template"]["spec"]["containers"][0]["env"] = [{"name": "NEED", "value": str(need)}]
        own["spec"]["template"]["spec"]["nodeSelector"] = node
        return space.run(own)

    for taught in [*(run_now(space, name) for name in waiting | limited), run_own(300, LARGE)]:
        taught.succeed(200)
        assert [limit_of(pod) for pod in taught.pods()] == ["256Mi", "512Mi"]

    for name, pod in limited.items():
        apply(space, nightly(name, need=8, pod=pod))
        tonight = run_now(space, name)
        tonight.succeed()
        assert [memory_of(pod) for pod in tonight.pods()] == [("256Mi", "512Mi")]
        assert "its request stays, since" in space.wait_for_event(tonight.get(), "SizeLearned")

    apply(space, *(nightly(name, need=8, pod=pod) for name, pod in waiting.items()))
    apply(space, nightly("outgrown", pod={"nodeSelector": SMALL}))
    tonight, own_job = {name: run_now(space, name) for name in waiting}, run_own(8, BUSY)
    outgrown = run_now(space, "outgrown")
    if can_resize(release):
        said = space.wait_for_event(tonight["volume"].get(), "NoNodeFits")
        assert "No node that its volumes allow can hold the pod: it requests 512Mi" in said
        assert [memory_of(pod) for each in tonight.values() for pod in each.pods()] == [("512Mi", "512Mi")] * 3
        leader = release.leader()["metadata"]
        release.cluster.kubectl(
            "delete", "pod", "-n", leader["namespace"], leader["name"], "--force", "--grace-period=0"
        )
    for each in tonight.values():
        each.succeed(200)
        assert [memory_of(pod) for pod in each.pods()] == [("256Mi", "256Mi" if can_resize(release) else "512Mi")]
        assert not can_resize(release) or "256Mi instead of 512Mi" in space.wait_for_event(each.get(), "RaiseTakenBack")
    assert history(own_job.succeed(200)) == [("WaitingForCapacity", "512Mi"), ("Completed", "256Mi")]

    outgrown.succeed(200)
    assert sizes(outgrown) == ["256Mi", "400Mi"]
    assert not can_resize(release) or "no larger node came" in space.wait_for_event(outgrown.get(), "RaiseTakenBack")
    (still,) = neighbours.pods()
    assert (still["metadata"]["uid"], still["status"]["phase"]) == (neighbour["metadata"]["uid"], "Running")
    assert "deletionTimestamp" not in still["metadata"]


def test_taught_tasks_leave_their_siblings_the_quota_and_use_one_that_is_spare(release):
    space = enabled(release)
    space.add_quota({"limits.memory": "192Mi"})
    script = f'if [ "$NEED" = 0 ]; then {HOLD}; elif [ "$JOB_COMPLETION_INDEX" -lt 3 ]; then exec hog "$NEED"; fi'
    shape = {"completionMode": "Indexed", "completions": 6, "parallelism": 6, "backoffLimitPerIndex": 3}
    apply(space, nightly("shards", "32Mi", 45, script=script, **shape))
    run_now(space, "shards").succeed(200)

    def all_six_run():
        night = run_now(space, "shards")
        pods = night.running_pods(6)
        assert night.events("FailedCreate") == []
        for pod in pods:
            space.let_go(pod)
        night.succeed()
        return [
            limit_of(pod) for pod in sorted(pods, key=lambda pod: pod["metadata"]["labels"][names.COMPLETION_INDEX])
        ]

    apply(space, nightly("shards", "32Mi", 0, script=script, **shape))
    assert all_six_run() == ["32Mi"] * 6
    (quota,) = space.api.get(space.path("v1", "ResourceQuota"))["items"]
    path = space.path("v1", "ResourceQuota", quota["metadata"]["name"])
    space.api.patch(path, {"spec": {"hard": {"limits.memory": "1Gi"}}})
    wait_for(lambda: space.api.get(path)["status"]["hard"]["limits.memory"] == "1Gi", what="the larger quota")
    assert all_six_run()[:3] == ["64Mi"] * 3


def cap_limits(space, most, exempt="nobody"):
    rule = f"object.spec.containers.all(c, !quantity(c.resources.limits.memory).isGreaterThan(quantity('{most}')))"
    rule += f" || request.userInfo.username.contains('{exempt}')"
    pods = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}
    here = {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": space.name}}}
    specs = {
        "ValidatingAdmissionPolicy": {
            "matchConstraints": {"resourceRules": [pods]},
            "validations": [{"expression": rule}],
        },
        "ValidatingAdmissionPolicyBinding": {
            "policyName": space.name,
            "validationActions": ["Deny"],
            "matchResources": here,
        },
    }
    common = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": space.name}}
    apply(space, *(common | {"kind": kind, "spec": spec} for kind, spec in specs.items()))
    probe = json.dumps(task_pod("probe", limit="1Gi"))
    create = ("create", "--dry-run=server", "-f", "-")
    wait_for(lambda: "denied" in space.kubectl(*create, input=probe, check=False).stderr, what="the rule to hold")


def test_a_guardrail_is_a_ceiling_and_is_named(release):
    space, hidden, managed = enabled(release), enabled(release), enabled(release, "Manage")
    for each in (space, managed):
        cap_limits(each, "100Mi")
    cap_limits(hidden, "100Mi", exempt="memory-aware-jobs")
    for each in (space, hidden, managed):
        apply(each, nightly("capped", "64Mi", 80))
    first, unseen, taken_over = run_now(space, "capped"), run_now(hidden, "capped"), run_now(managed, "capped")

    first.succeed()
    assert sizes(first) == ["64Mi", "100Mi"] and first.events("FailedCreate") == []
    said = space.wait_for_event(first.get(), "RaiseRefused")
    assert f'it needed 128Mi; this is all that ValidatingAdmissionPolicy "{space.name}" allows (100Mi)' in said
    tonight = run_now(space, "capped")
    tonight.succeed()
    assert sizes(tonight) == ["100Mi"]

    assert f'"{hidden.name}" allows (64Mi)' in hidden.wait_for_event(unseen.get(), "RaiseRefused")
    assert sizes(unseen)[:2] == ["64Mi", "64Mi"]
    unseen.delete()

    if release.cluster.api.get("/version")["gitVersion"] >= "v1.32":
        taken_over.succeed()
        assert "managedBy" in taken_over.get()["spec"] and sizes(taken_over) == ["64Mi", "96Mi"]


def kueue_kind(kind, scope):
    plural, anything = f"{kind.lower()}s", {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1beta1", "served": True, "storage": True, "schema": {"openAPIV3Schema": anything}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{KUEUE}", "annotations": {"api-approved.kubernetes.io": "unapproved, a test"}},
        "spec": {"group": KUEUE, "scope": scope, "names": {"kind": kind, "plural": plural}, "versions": [version]},
    }


def test_growth_stays_within_a_kueue_queue(release):
    """Its resources are here without Kueue. The queue has 100Mi, of which the Job was admitted with 64Mi."""
    space = enabled(release)
    apply(space, kueue_kind("LocalQueue", "Namespaced"), kueue_kind("ClusterQueue", "Cluster"))
    space.kubectl("wait", "--for=condition=Established", f"crd/localqueues.{KUEUE}", f"crd/clusterqueues.{KUEUE}")

    def flavors(**figure):
        return [{"name": "default", "resources": [{"name": "memory", **figure}]}]

    common = {"apiVersion": f"{KUEUE}/v1beta1", "metadata": {"name": "team"}}
    quota = {"spec": {"resourceGroups": [{"flavors": flavors(nominalQuota="100Mi")}]}}
    use = {"status": {"flavorsReservation": flavors(total="64Mi")}}
    apply(
        space,
        common | {"kind": "LocalQueue", "spec": {"clusterQueue": "team"}},
        common | {"kind": "ClusterQueue"} | quota | use,
    )
    queued = nightly("queued", "64Mi", 80)
    queued["spec"]["jobTemplate"]["metadata"] = {"labels": {names.KUEUE_QUEUE_LABEL: "team"}}
    apply(space, queued)
    whole_job = run_now(space, "queued")

    held = task_pod("held", "exec hog 80", "64Mi", pod={"nodeSelector": LARGE})
    space.run_pod(held)
    held["metadata"]["labels"][names.KUEUE_QUEUE_LABEL] = "team"
    held["spec"]["schedulingGates"] = [{"name": f"{KUEUE}/admission"}]
    space.wait_until_raised(held, "100Mi")
    assert raised(space.admit(held))["refusedBy"] == 'Kueue queue "team" allows (100Mi of requests)'

    whole_job.succeed()
    assert sizes(whole_job) == ["64Mi", "100Mi"]
    assert (
        'it needed 128Mi; this is all that its share of what is unused in Kueue queue "team"'
        in space.wait_for_event(whole_job.get(), "RaiseRefused")
    )


def test_a_burstable_pod_stays_burstable_after_an_eviction(release):
    space = enabled(release)
    evicted = {"containers": [{"name": "base", "history": {"evictions": [{"needMi": 64, "afterRuns": 0}]}}]}
    space.create(
        {
            "apiVersion": names.API_VERSION,
            "kind": names.PROFILE_KIND,
            "metadata": {"name": "evicted"},
            "status": evicted,
        }
    )
    pod = task_pod("evicted", "true", "64Mi", request="32Mi", annotations={names.PROFILE_ANNOTATION: "evicted"})
    for amounts in pod["spec"]["containers"][0]["resources"].values():
        amounts["cpu"] = "100m"
    admitted = wait_for(lambda: raised(each := space.admit(pod)) and each, what="the profile to be read")
    assert admitted["status"]["qosClass"] == "Burstable"
    assert memory_of(admitted) == ("63Mi" if can_resize(release) else "32Mi", "64Mi")
