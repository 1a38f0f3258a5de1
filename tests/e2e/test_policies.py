"""Policies, installed by the chart, on work that nobody edited. One release serves all of these tests.

Kubernetes waits 10 s and then 20 s before a Job's retries, so the Jobs are all started first and judged afterwards.
"""

import time
from types import SimpleNamespace

import pytest

from memoryaware.api import names
from memoryaware.api.quota_demand import DEMAND_PROFILE
from memoryaware.api.timestamps import format_time
from support import manifests, programs
from support.manifests import FOR_EVER
from support.policies import (
    GREEDY,
    TAKE,
    PolicySpace,
    cron_job,
    limit_of,
    next_run_of,
    plain_job,
    raised,
    run_now,
    run_taught,
    serving,
    sizes,
    task_pod,
)
from support.spaces import final_condition
from testbed import JVM, ApiError, wait_for
from testbed.images import PAUSE

# The kernel kills the child, and the shell goes on to return 0.
FALSE_SUCCESS = f"{TAKE.format(44)}; sleep 1; exit 0"
GPU_FULL = (
    "echo 'torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.' > /dev/termination-log; exit 1"
)


@pytest.fixture(scope="module")
def site(cluster, crds):
    spaces = {each: PolicySpace(cluster, each) for each in ("assist", "manage", "bounded")}
    spaces |= {each: PolicySpace(cluster, each, labels={}) for each in ("observe", "engines")}
    with serving(cluster, list(spaces.values())):
        spaces["assist"].enable()
        spaces["bounded"].enable()
        spaces["manage"].enable("Manage")
        spaces["observe"].enable("Observe")
        spaces["engines"].enable("Observe")
        yield SimpleNamespace(**spaces)


def test_jobs_and_cron_jobs_on_kubernetes_own_controller_are_rescued_and_start_right_next_time(site):
    space = site.assist
    plain = space.run(plain_job("report"), unique=False)
    script = f'[ "$JOB_COMPLETION_INDEX" != 1 ] || {GREEDY}'
    shards = plain_job("shards", script, completionMode="Indexed", completions=5, parallelism=2, backoffLimitPerIndex=3)
    indexed = space.run(shards, unique=False)
    nightly = space.create(cron_job("nightly"))
    scheduled = run_now(space, "nightly")

    for job in (plain, indexed, scheduled):
        job.succeed(200)
        assert "managedBy" not in job.get()["spec"]
    assert sizes(plain) == sizes(scheduled) == sizes(indexed, 1) == ["32Mi", "64Mi", "128Mi"]
    assert [sizes(indexed, index) for index in (0, 2, 3, 4)] == [["32Mi"]] * 4

    first, _, last = sorted(plain.pods(), key=lambda pod: pod["metadata"]["creationTimestamp"])
    assert "Its next pod gets 64Mi instead of 32Mi" in space.wait_for_event(first, "OOMKilled")
    assert "128Mi instead of 32Mi" in space.wait_for_event(plain.get(), "Rescued")
    assert "128Mi instead of 32Mi" in space.wait_for_event(last, "MemoryRaised")
    assert "was OOM-killed" in space.wait_for_event(nightly, "OOMKilled")
    note = raised(last)
    assert (note["written"]["main"]["limit"], note["new"]["main"]["limit"]) == ("32Mi", "128Mi")
    assert note["reason"] == "this task was OOMKilled at 64Mi"
    assert not [each for pod in space.pods() for each in pod["metadata"].get("finalizers", ()) if names.GROUP in each]

    wait_for(lambda: space.policy_status().get("rescued", 0) >= 3, what="the policy's status to count three rescues")
    for job in (plain, indexed):
        job.delete("Foreground")
    wait_for(lambda: not (space.find(plain.path) or space.find(indexed.path)), what="the Jobs to go")
    again = [run_taught(space, each, "128Mi") for each in (plain_job("report"), next_run_of(space, "nightly"))]
    indexed = run_taught(space, shards, "128Mi", index=1)
    for job in (*again, indexed):
        job.succeed()
    assert list(map(sizes, again)) == [["128Mi"]] * 2
    assert [sizes(indexed, index) for index in range(5)] == [["32Mi"], ["128Mi"], ["32Mi"], ["32Mi"], ["32Mi"]]


@pytest.mark.kubernetes(33)
def test_on_failure_is_rescued_in_its_own_pod_and_its_next_run_starts_at_the_size_that_worked(site):
    space = site.assist
    space.create(cron_job("restarts", f"sleep 5; exec {TAKE.format(48)}", restart="OnFailure"))
    first = run_now(space, "restarts")
    first.succeed(200)
    # A resize that misses its run is asked for again, with one Mi more.
    (worked,) = sizes(first)
    assert worked in ("64Mi", "65Mi", "66Mi")
    assert "is resized to 64Mi instead of 32Mi" in space.wait_for_event(first.get(), "OOMKilled")
    assert f"{worked} instead of 32Mi" in space.wait_for_event(first.get(), "Rescued")
    wait_for(lambda: space.profile("cronjob/restarts").get("runs"), what="the success to be recorded")
    second = run_taught(space, next_run_of(space, "restarts"), worked)
    second.succeed()
    assert sizes(second) == [worked] and second.pods()[0]["status"]["containerStatuses"][0]["restartCount"] == 0


def test_a_full_dev_shm_and_a_real_jvms_heap_follow_the_limit(site):
    space = site.assist
    space.cluster.ensure_image(JVM)
    fills = task_pod("fills", "dd if=/dev/zero of=/dev/shm/batch bs=1M count=99", "128Mi")
    holds = task_pod("holds", "", "256Mi", **programs.java(150, "-Xms128m -Xmx128m"))
    for pod, cause, inner in (
        (fills, "SharedMemoryExhausted", ("shm", 192)),
        (holds, "RuntimeOutOfMemory", ("JVM", 256)),
    ):
        assert f"of {inner[1]}Mi" in space.wait_for_event(space.run_pod(pod), cause)
        retry = space.run_pod(pod)
        assert retry["status"]["phase"] == "Succeeded"
        assert [(each["kind"], each["sizeMi"]) for each in raised(retry)["inner"]] == [inner]
    assert "-Xms256m -Xmx256m" in retry["spec"]["containers"][0]["command"][2]


@pytest.mark.kubernetes(34)
def test_a_pod_level_limit_is_raised_for_the_retry(site):
    space = site.assist
    pod = task_pod("shared", f"exec {TAKE.format(60)}", None, pod={"resources": {"limits": {"memory": "48Mi"}}})
    assert "96Mi instead of 48Mi for the pod" in space.wait_for_event(space.run_pod(pod), "OOMKilled")
    retry = space.run_pod(pod)
    assert retry["spec"]["resources"] == {"requests": {"memory": "96Mi"}, "limits": {"memory": "96Mi"}}
    assert "96Mi instead of 48Mi" in space.wait_for_event(retry, "Rescued")


def test_what_memory_cannot_mend_is_explained_and_never_grown(site):
    space = site.assist
    bug, gpu, victim = task_pod("bug", "exit 3"), task_pod("gpu", GPU_FULL), task_pod("victim", manifests.FOR_EVER)
    preempted = space.create(victim)
    path = space.path("v1", "Pod", preempted["metadata"]["name"])
    unschedulable = space.create(task_pod("huge", limit="100Gi"))
    assert "3" in space.wait_for_event(space.run_pod(bug), "ApplicationError")
    assert "GPU" in space.wait_for_event(space.run_pod(gpu), "GPUOutOfMemory")

    # What the scheduler does to its victim, which then ignores SIGTERM and ends with 137 as an OOM kill does.
    wait_for(lambda: space.api.get(path)["status"]["phase"] == "Running", what="the victim to run")
    condition = {"type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler"}
    # Without a recent time, the disruption controller takes the condition for stale and clears it.
    condition["lastTransitionTime"] = format_time(time.time())
    space.api.patch(f"{path}/status", {"status": {"conditions": [condition]}}, "strategic")
    space.api.delete(path)
    assert "preempt" in space.wait_for_event(preempted, "Disrupted").lower()
    assert "100Gi" in space.wait_for_event(unschedulable, "NoNodeFits")

    for pod in (bug, gpu, victim):
        wait_for(
            lambda pod=pod: space.counted(f"airflow/dag/{pod['metadata']['labels']['task_id']}"), what="the profile"
        )
        assert limit_of(space.admit(pod)) == "32Mi"


def engines_pod(labels, grace=1, **scripts):
    containers = [manifests.container(script, name=name.replace("_", "-")) for name, script in scripts.items()]
    spec = {"restartPolicy": "Never", "terminationGracePeriodSeconds": grace, "containers": containers}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"generateName": "run-", "labels": labels}, "spec": spec}


def test_pods_that_their_engine_deletes_or_stops_are_successes_and_their_own_failures_are_not(site):
    space = site.engines

    def gitlab(name, grace):
        body = engines_pod({"project.runner.gitlab.com/id": "7"}, grace, build=FOR_EVER, helper=FOR_EVER)
        body["metadata"]["annotations"] = {"job.runner.gitlab.com/name": name}
        return body

    def spark(name, script):
        return engines_pod({"spark-role": "executor", "spark-app-name": name}, spark_kubernetes_executor=script)

    def states(pod):
        statuses = space.api.get(space.path("v1", "Pod", pod["metadata"]["name"]))["status"].get(
            "containerStatuses", ()
        )
        return [next(iter(each["state"])) for each in statuses]

    # In the image that Tekton swaps in, the sidecar's program is missing.
    database = f"command -v hog && {FOR_EVER}"
    tekton = engines_pod({"tekton.dev/taskRun": "t", "tekton.dev/task": "lint"}, step_run="true", sidecar_db=database)
    # The pod, how its containers stand when its engine acts, and the Event that it should get.
    cases = {
        "gitlab/7/forced": (gitlab("forced", 0), ["running"] * 2, None),
        "gitlab/7/slow": (gitlab("slow", 1), ["running"] * 2, None),
        "spark-executor/polite/0": (spark("polite", manifests.POLITE), ["running"], None),
        "spark-executor/done/0": (spark("done", "true"), ["terminated"], None),
        "spark-executor/greedy/0": (spark("greedy", f"sleep 1; {GREEDY}"), ["terminated"], "OOMKilled"),
        "spark-executor/shot/0": (spark("shot", "exit 137"), ["terminated"], "Killed"),
        "tekton/lint": (tekton, ["running", "terminated"], None),
    }
    pods = {name: space.create(body) for name, (body, _, _) in cases.items()}
    for name, pod in pods.items():
        wait_for(lambda pod=pod, wanted=cases[name][1]: states(pod) == wanted, what=f"{name} to get there")
        path = space.path("v1", "Pod", pod["metadata"]["name"])
        if name == "tekton/lint":
            space.api.patch(path, {"spec": {"containers": [{"name": "sidecar-db", "image": PAUSE}]}}, "strategic")
        else:
            space.api.delete(path)
    for name, (_, _, reason) in cases.items():
        wait_for(lambda name=name: space.counted(name), what=f"the profile of {name}")
        (day,) = space.profile(name)["activity"]["days"]
        assert list(day.get("causes", ())) == ([reason] if reason else []), name
        assert reason or not space.events(pods[name])


def test_observe_explains_and_changes_nothing(site):
    space = site.observe
    fooled = space.run(plain_job("fooled", FALSE_SUCCESS))
    ignored = plain_job("ignored", backoffLimit=0)
    ignored["metadata"]["annotations"] = {names.IGNORE_ANNOTATION: "true"}
    ignored = space.run(ignored)
    ignored.fail()
    killed = space.run_pod(task_pod("seen"))
    assert "With mode: Assist, its next pod would get 64Mi" in space.wait_for_event(killed, "OOMKilled")
    fooled.succeed()
    for about in (fooled.get(), fooled.pods()[0]):
        assert "Kubernetes reports success" in space.wait_for_event(about, "FalseSuccess")
    status = wait_for(lambda: (now := space.policy_status())["pods"] >= 2 and now, what="the policy's status")
    assert (status["workloads"], status["outOfMemory"], status["falseSuccesses"], status["raised"]) == (2, 2, 1, 0)
    assert not space.events(ignored.get()) and raised(space.admit(task_pod("seen"))) is None

    status = space.enable(admission="NamespaceNotLabelled")
    assert names.ADMISSION_LABEL in status["message"] and status["conditions"][0]["status"] == "False"
    space.kubectl("label", "namespace", space.name, f"{names.ADMISSION_LABEL}={names.ADMISSION_ENABLED}")
    assert space.wait_for_admission("Active")["conditions"][0]["status"] == "True"
    space.wait_until_raised(task_pod("seen"), "64Mi")


def test_manage_retries_a_job_with_no_retries_and_a_false_success_and_leaves_an_engines_job(site):
    space = site.manage
    strict = space.run(plain_job("strict", backoffLimit=0))
    fooled = space.run(plain_job("fooled", FALSE_SUCCESS, backoffLimit=0))
    unlimited = space.run(plain_job("unlimited", "true", limit=None))
    too_large = space.run(plain_job("large", "true", limit="600Mi"))
    engines = plain_job("step", "true")
    engines["spec"]["template"]["metadata"] = {"labels": {"dagster/job": "j", "dagster/op": "o", "dagster/run-id": "1"}}
    engines = space.run(engines)
    for job in (strict, fooled, unlimited, too_large, engines):
        job.succeed()
    assert [limit_of(pod) for pod in strict.pods()] == ["32Mi", "64Mi", "128Mi"]
    assert [limit_of(pod) for pod in fooled.pods()] == ["32Mi", "64Mi"]
    wait_for(lambda: space.policy_status()["rescued"] == 2, what="the policy to count its managed Jobs")
    assert unlimited.get()["spec"]["managedBy"] == names.MANAGED_BY and sizes(unlimited) == [None]
    for job, why in ((engines, "dagster made it"), (too_large, "more memory than memory.max")):
        assert "managedBy" not in job.get()["spec"]
        assert why in space.wait_for_event(job.get(), "NotManaged")


def test_manage_keeps_a_jobs_meaning_or_only_assists_it(site):
    space = site.manage
    resumes = plain_job("resumes", "[ -e /state/half ] || { touch /state/half; exit 1; }", restart="OnFailure")
    pod = resumes["spec"]["template"]["spec"]
    pod["volumes"] = [{"name": "state", "emptyDir": {}}]
    pod["containers"][0]["volumeMounts"] = [{"name": "state", "mountPath": "/state"}]
    resumes = space.run(resumes)
    holds = f'[ "$JOB_COMPLETION_INDEX" != 0 ] || {{ {manifests.HOLD}; }}'
    elastic = space.run(plain_job("elastic", holds, completionMode="Indexed", completions=1, parallelism=1))
    timed_out = space.run(plain_job("timed-out", "timeout -s KILL 1 sleep 60; exit $?", backoffLimit=0))
    deleted = space.run(plain_job("deleted", manifests.FOR_EVER, backoffLimit=0))
    rule = {"action": "FailJob", "onExitCodes": {"operator": "In", "values": [137]}}
    forbidden = space.run(plain_job("forbidden", podFailurePolicy={"rules": [rule]}))

    (held,) = elastic.running_pods()
    elastic.change(completions=2, parallelism=2)
    space.let_go(held)
    space.api.delete(space.path("v1", "Pod", deleted.running_pods()[0]["metadata"]["name"]))

    assert elastic.succeed()["completedIndexes"] == "0,1"
    resumes.succeed()
    for job, why in ((resumes, 'its volume "state"'), (elastic, "elastic")):
        assert why in space.wait_for_event(job.get(), "NotManaged")
    for job, reason, pods in (
        (timed_out, "BackoffLimitExceeded", ["32Mi"]),
        (deleted, "BackoffLimitExceeded", []),
        (forbidden, "PodFailurePolicy", ["32Mi"]),
    ):
        assert final_condition(job.fail())["reason"] == reason
        assert job.get()["spec"]["managedBy"] == names.MANAGED_BY
        wait_for(lambda job=job, pods=pods: sizes(job) == pods, what="no second pod")


def test_a_raise_keeps_within_all_that_could_refuse_the_pod_and_ends_with_disable(site):
    space, pod = site.bounded, task_pod("task", limit="64Mi")
    space.enable(factor=10, max="100Gi")
    space.run_pod(pod)
    space.wait_until_raised(pod, "640Mi")
    wait_for(lambda: space.counted("airflow/dag/task"), what="the profile")
    before = space.api.get(space.path(names.API_VERSION, names.PROFILE_KIND))["items"]

    # Dry runs change nothing, so each gives the same answer. Neither does a pod that we have seen grow again.
    seen = space.admit(pod)
    twice = {
        **pod,
        "metadata": {**pod["metadata"], "annotations": seen["metadata"]["annotations"]},
        "spec": seen["spec"],
    }
    assert limit_of(space.admit(twice)) == "640Mi"
    assert (
        limit_of(space.admit(task_pod("task", limit="64Mi", annotations={names.IGNORE_ANNOTATION: "true"}))) == "64Mi"
    )
    assert limit_of(space.admit(task_pod("task", limit="64Mi", pod={"restartPolicy": "Always"}))) == "64Mi"
    assert limit_of(space.admit(task_pod("task", limit=None))) is None
    assert limit_of(space.admit(task_pod("task", limit="700Mi"))) == "700Mi"

    pod_level = task_pod("task", limit="64Mi", pod={"resources": {"limits": {"memory": "100Mi"}}})
    if "resources" in (admitted := space.admit(pod_level))["spec"]:  # the cluster has the feature
        assert limit_of(admitted) == admitted["spec"]["resources"]["limits"]["memory"] == "640Mi"

    space.enable(factor=10, max="300Mi")
    space.wait_until_raised(pod, "300Mi")
    space.add_limit_range(max="200Mi")
    wait_for(lambda: admitted_limit(space, pod) == "200Mi", what="the LimitRange to bound it")
    assert 'LimitRange "sizes"' in raised(space.admit(pod))["reason"]
    space.add_quota({"limits.memory": "300Mi"})
    space.create(task_pod("lodger", manifests.FOR_EVER, limit="190Mi"))
    wait_for(lambda: admitted_limit(space, pod) == "110Mi", what="the quota to bound it")
    space.create(task_pod("lodger", manifests.FOR_EVER, limit="46Mi"))
    wait_for(lambda: admitted_limit(space, pod) == "64Mi", what="the pod to be admitted as written")
    after = space.api.get(space.path(names.API_VERSION, names.PROFILE_KIND))["items"]
    assert [each for each in after if each["metadata"]["name"] != DEMAND_PROFILE] == before, "only the quota is noted"

    space.tidy()
    wait_for(lambda: admitted_limit(space, pod) == "300Mi", what="the quota and the LimitRange to go")
    space.api.delete(space.policy_path())
    assert space.find(space.policy_path()) is None, "nothing holds up a policy's deletion"
    space.wait_until_raised(pod, "64Mi")
    assert not [
        key
        for part in ("labels", "annotations")
        for key in space.admit(pod)["metadata"].get(part, {})
        if names.GROUP in key
    ]


def admitted_limit(space, pod):
    """None if it is refused, which it can be until the operator has seen a new LimitRange or quota."""
    try:
        return limit_of(space.admit(pod))
    except ApiError as error:
        if error.status != 403:
            raise
        return None
