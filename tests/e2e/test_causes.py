"""Real failures of each kind get their own cause, and only a lack of memory is grown."""

import pytest

from support.manifests import FOR_EVER, HOLD, POLITE, container, job
from support.spaces import history, limits
from testbed import JVM, PYTHON, wait_for

FAILING_PROBE = {"exec": {"command": ["false"]}, "periodSeconds": 1, "failureThreshold": 1}
# The cluster has no GPU and sets no PID limit, so those two print what real programs do.
LOOK_ALIKES = {
    "GPUOutOfMemory": (container("echo 'torch.OutOfMemoryError: CUDA out of memory.' >&2; exit 1"), {}, "GPU"),
    "ProcessLimitReached": (container('echo "RuntimeError: can\'t start new thread" >&2; exit 1'), {}, "PID"),
    "SharedMemoryExhausted": (container("dd if=/dev/zero of=/dev/shm/x bs=1M count=99", "256Mi"), {}, "/dev/shm"),
    "ProbeFailed": (container(FOR_EVER, livenessProbe=FAILING_PROBE), {}, "probe"),
    "DeadlineExceeded": (container(FOR_EVER), {"activeDeadlineSeconds": 3}, "activeDeadlineSeconds"),
    "StartFailed": (container("", command=["/no/such/program"]), {}, "/no/such/program"),
}


@pytest.mark.parametrize("cause", LOOK_ALIKES)
def test_a_look_alike_is_never_grown_and_its_message_names_the_real_fix(space, cause):
    main, pod, fix = LOOK_ALIKES[cause]
    running = space.run(job(main, pod=pod, memory={"shm": "Leave"}, backoffLimit=0))
    status = running.fail()
    assert (history(status, "cause"), status["cause"], len(running.pods())) == ([(cause,)], cause, 1)
    assert fix in status["message"]


def test_a_probes_kill_is_no_success_even_if_the_program_returns_0(space):
    main = container(POLITE, livenessProbe=FAILING_PROBE | {"initialDelaySeconds": 1})
    assert history(space.run(job(main, backoffLimit=0)).fail(), "cause", "exitCode") == [("ProbeFailed", 0)]


@pytest.mark.slow  # the kubelet measures volumes once a minute
def test_an_eviction_for_disk_is_no_success_even_if_the_program_returns_0(space):
    main = container(
        f"dd if=/dev/zero of=/scratch/x bs=1M count=9; {POLITE}",
        volumeMounts=[{"name": "scratch", "mountPath": "/scratch"}],
    )
    pod = {"volumes": [{"name": "scratch", "emptyDir": {"sizeLimit": "1Mi"}}]}
    status = space.run(job(main, pod=pod, backoffLimit=0)).fail(timeout=240)
    assert history(status) == [("EvictedForDisk", "32Mi")]


def test_a_pod_that_its_kubelet_rejects_is_retried_at_the_same_size(space):
    node = space.cluster.nodes[0]
    status = space.run(job(container("true", "900Gi"), cap="2Ti", pod={"nodeName": node}, disruptionLimit=1)).fail()
    assert history(status) == [("Rejected", "900Gi")] * 2
    assert (status["reason"], status["cause"]) == ("DisruptionLimitReached", "Rejected")


def test_guesses_are_bounded(space):
    status = space.run(job("sh -c 'kill -9 $$'; exit 137", backoffLimit=0)).fail()
    assert history(status, "cause", "confidence", "limit") == [
        ("Killed", "Suspected", each) for each in ("32Mi", "64Mi", "128Mi")
    ]
    assert status["reason"] == "BackoffLimitExceeded" and "maxGuesses" in status["message"]


def test_a_users_own_pattern_suggests_memory(space):
    script = "[ $MEMORYAWARE_ATTEMPT = 2 ] || { echo arena exhausted; exit 9; }"
    status = space.run(job(script, memory={"errorPatterns": ["arena exhausted"]})).succeed()
    assert history(status) == [("RuntimeOutOfMemory", "32Mi"), ("Completed", "64Mi")]


def test_a_kill_with_exit_0_can_be_accepted(space, embedded):
    running = space.run(job("hog 90; sleep 1", memory={"onZeroExit": "Accept"}))
    status = running.succeed()
    assert history(status) == [("Completed", "32Mi")]
    assert any("OOM-killed" in line for line in status["summary"])
    running.wait_for_event("KillTolerated")


def test_a_real_jvms_heap_follows_the_limit_unless_it_is_to_be_left(space):
    space.cluster.ensure_image(JVM)
    program = "class Main { public static void main(String[] a) { System.out.println(new byte[170 << 20].length); } }"

    def java(mib, **memory):
        script = f"echo '{program}' > /tmp/Main.java; exec java -XX:TieredStopAtLevel=1 -Xmx{mib}m /tmp/Main.java"
        return space.run(job(container(script, "200Mi", image=JVM), memory=memory, backoffLimit=0))

    fixed, following = java(64, heap="Leave"), java(150)
    status = fixed.fail()
    assert history(status) == [("RuntimeOutOfMemory", "200Mi")]
    assert "-Xmx64m" in status["message"] and "MaxRAMPercentage" in status["message"]
    assert history(following.succeed()) == [("RuntimeOutOfMemory", "200Mi"), ("Completed", "400Mi")]


def test_an_allocation_above_the_cap_is_not_chased(space):
    space.cluster.ensure_image(PYTHON)
    said = "Unable to allocate 74.5 GiB for an array with shape (100000, 100000) and data type float64"
    main = container(f"python -c 'raise MemoryError(\"{said}\")'", "64Mi", image=PYTHON)
    status = space.run(job(main, backoffLimit=0)).fail()
    assert history(status) == [("RuntimeOutOfMemory", "64Mi")]


@pytest.mark.main_case
def test_a_dead_pod_with_a_live_helper_is_stopped_with_its_logs_and_verdict_kept(space):
    done = {"volumeMounts": [{"name": "shared", "mountPath": "/shared"}]}
    main = container("echo working; set -e; hog 45; touch /shared/done", **done)
    helper = container("until [ -e /shared/done ]; do sleep 0.2; done", name="helper", **done)
    running = space.run(job(main, helper, pod={"volumes": [{"name": "shared", "emptyDir": {}}]}))
    first = running.succeed()["attempts"][0]
    assert (first["cause"], first["container"], first["limit"]) == ("OOMKilled", "main", "32Mi")
    assert running.logs(first["pod"], "main").startswith("working\n")
    assert "OOMKilled" in space.kubectl("maj", "explain", first["pod"]).stdout


@pytest.mark.parametrize("script", ["exec hog 45", "hog 45; sleep 1; exit 0"], ids=["itself", "its child"])
def test_a_killed_init_container_grows_alone(space, script):
    running = space.run(job("true", pod={"initContainers": [container(script, name="prepare")]}))
    assert history(running.succeed(), "cause", "container")[0] == ("OOMKilled", "prepare")
    assert limits(running.pods()[-1]) == {"prepare": "64Mi", "main": "32Mi"}


def test_too_little_memory_to_start_is_raised_to_a_workable_size(space):
    status = space.run(job(container("true", "1Mi"))).succeed()
    assert history(status)[0] in [("OOMAtStart", "1Mi"), ("OOMKilled", "1Mi")]
    assert len(status["attempts"]) <= 3


BLOCKED = {
    "ImageUnavailable": container("true", image="localhost/absent:1", imagePullPolicy="IfNotPresent"),
    "ConfigError": container("true", envFrom=[{"secretRef": {"name": "absent"}}]),
    "NoNodeFits": container("true", resources={"limits": {"memory": "32Mi", "example.com/gpu": 1}}),
}


@pytest.mark.parametrize("cause", BLOCKED)
def test_a_blocked_job_says_so_and_fails_of_it_in_time(space, cause):
    running = space.run(job(BLOCKED[cause]))
    assert running.wait_for_reason(cause)["phase"] == "Pending"
    running.change(pendingTimeoutSeconds=1)
    status = running.fail()
    assert status["reason"] == cause and "pendingTimeoutSeconds" in status["message"]


def test_a_blocked_job_goes_on_when_it_is_mended(space):
    mount = {"volumeMounts": [{"name": "settings", "mountPath": "/settings"}]}
    running = space.run(
        job(container("true", **mount), pod={"volumes": [{"name": "settings", "configMap": {"name": "late"}}]})
    )
    assert "late" in running.wait_for_reason("ConfigError")["message"]
    space.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "late"}})
    assert ("Blocked", "False") in [(each["type"], each["status"]) for each in running.succeed()["conditions"]]


def test_what_can_never_heal_fails_at_once(space):
    assert space.run(job(container("true", image="Not::An::Image"))).fail()["reason"] == "ImageUnavailable"


def test_time_in_kueues_queue_is_not_time_blocked(space):
    gated = {"schedulingGates": [{"name": "kueue.x-k8s.io/admission"}]}
    manifest = job("true", pod=gated, pendingTimeoutSeconds=0)
    manifest["metadata"]["labels"] = {"kueue.x-k8s.io/queue-name": "night"}
    running = space.run(manifest)
    running.wait_for_reason("Queued")
    (pod,) = running.pods()
    assert pod["metadata"]["labels"]["kueue.x-k8s.io/queue-name"] == "night"
    space.api.patch(space.path("v1", "Pod", pod["metadata"]["name"]), {"spec": {"schedulingGates": None}})
    assert history(running.succeed()) == [("Completed", "32Mi")]


@pytest.mark.main_case
@pytest.mark.parametrize("how", ["evicted", "deleted"])
def test_a_drained_pod_keeps_its_size_and_its_budget_although_it_returned_0(space, how):
    script = f"case $MEMORYAWARE_ATTEMPT in 1) exec hog 45;; 2) trap 'exit 0' TERM; echo ready; {HOLD};; esac"
    running = space.run(job(script, backoffLimit=0, pod={"terminationGracePeriodSeconds": 20}))
    (pod,) = running.running_pods(attempt=2)
    wait_for(lambda: running.logs(pod), what="its trap")
    path = space.path("v1", "Pod", pod["metadata"]["name"])
    if how == "evicted":
        space.api.create(
            f"{path}/eviction",
            {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod["metadata"]["name"]}},
        )
    else:
        space.api.delete(path)
    assert history(running.succeed()) == [("OOMKilled", "32Mi"), ("Disrupted", "64Mi"), ("Completed", "64Mi")]
