"""One manifest, run as a batch/v1 Job and as a MemoryAwareJob, ends the same way."""

from collections import Counter
from datetime import datetime

import pytest

from support.manifests import FOR_EVER, HOLD, as_batch_job, job
from support.spaces import final_condition
from testbed import wait_for

INDEX = "batch.kubernetes.io/job-completion-index"
INDEXED = {"completionMode": "Indexed"}


def both(space, manifest):
    return space.run(as_batch_job(manifest)), space.run(manifest)


def on_index(**scripts):
    cases = " ".join(f"{name.removeprefix('i').replace('other', '*')}) {script};;" for name, script in scripts.items())
    return f"case $JOB_COMPLETION_INDEX in {cases} esac"


def on_exit(action, *codes, operator="In"):
    return {"rules": [{"action": action, "onExitCodes": {"operator": operator, "values": list(codes)}}]}


def outcome(running):
    status = running.finish()
    final, indexed = final_condition(status), running.get()["spec"]["completionMode"] == "Indexed"
    return {
        "end": (final["type"], final["reason"]),
        "succeeded": status.get("succeeded", 0),
        "completed": status.get("completedIndexes") if indexed else None,
        "failed": status.get("failedIndexes") or None if "backoffLimitPerIndex" in running.get()["spec"] else None,
        "exit codes": Counter(exit_code(pod) for pod in running.pods() if exit_code(pod) not in (None, 137, 143)),
    }


def exit_code(pod):
    (status,) = pod["status"].get("containerStatuses") or [{"state": {}}]
    return status["state"].get("terminated", {}).get("exitCode")


CASES = {
    "completions": (job("true", completions=3, parallelism=2), "CompletionsReached"),
    "no completions at all": (job("true", completions=0), "CompletionsReached"),
    "work queue": (job("true", parallelism=2), "CompletionsReached"),
    "backoffLimit": (job("exit 3", backoffLimit=0, completions=3), "BackoffLimitExceeded"),
    "backoffLimitPerIndex": (
        job(on_index(i1="exit 3"), completions=3, parallelism=3, backoffLimitPerIndex=1, **INDEXED),
        "FailedIndexes",
    ),
    "maxFailedIndexes": (
        job("exit 3", completions=5, backoffLimitPerIndex=0, maxFailedIndexes=1, **INDEXED),
        "MaxFailedIndexesExceeded",
    ),
    "FailJob": (job("exit 42", podFailurePolicy=on_exit("FailJob", 42)), "PodFailurePolicy"),
    "FailJob, NotIn": (job("exit 3", podFailurePolicy=on_exit("FailJob", 42, operator="NotIn")), "PodFailurePolicy"),
    "Count": (job("exit 42", backoffLimit=0, podFailurePolicy=on_exit("Count", 42)), "BackoffLimitExceeded"),
    "FailIndex": (
        job(
            on_index(i0="exit 42"),
            completions=2,
            parallelism=2,
            backoffLimitPerIndex=5,
            podFailurePolicy=on_exit("FailIndex", 42),
            **INDEXED,
        ),
        "FailedIndexes",
    ),
    "succeededIndexes": (
        job(
            on_index(i1="true", other=FOR_EVER),
            completions=2,
            parallelism=2,
            successPolicy={"rules": [{"succeededIndexes": "1"}]},
            **INDEXED,
        ),
        "SuccessPolicy",
    ),
    "succeededCount": (
        job(
            on_index(i0=FOR_EVER),
            completions=3,
            parallelism=3,
            successPolicy={"rules": [{"succeededCount": 2}]},
            **INDEXED,
        ),
        "SuccessPolicy",
    ),
    "activeDeadlineSeconds": (job(FOR_EVER, activeDeadlineSeconds=4), "DeadlineExceeded"),
}


@pytest.mark.parametrize("field", CASES)
def test_the_outcome_is_a_jobs(space, field):
    manifest, reason = CASES[field]
    theirs, ours = map(outcome, both(space, manifest))
    assert ours == theirs
    assert ours["end"][1] == reason


def test_ignored_failures_do_not_count_and_retries_wait_as_long(space):
    def delay(running):
        first, second, *_ = wait_for(lambda: len(pods := running.pods()) > 1 and pods, what="a retry")
        failed_at = first["status"]["containerStatuses"][0]["state"]["terminated"]["finishedAt"]
        return (
            datetime.fromisoformat(second["metadata"]["creationTimestamp"]) - datetime.fromisoformat(failed_at)
        ).seconds

    for running in both(space, job("exit 42", backoffLimit=0, podFailurePolicy=on_exit("Ignore", 42))):
        assert delay(running) >= 10
        assert final_condition(running.status) is None


def test_pods_look_like_a_jobs(space):
    def looks(running):
        running.succeed()
        pod = next(pod for pod in running.pods() if pod["metadata"]["annotations"][INDEX] == "1")
        own = {running.name: "NAME", running.get()["metadata"]["uid"]: "UID"}
        labels = {
            key: own.get(value, value) for key, value in pod["metadata"]["labels"].items() if "memoryaware" not in key
        }
        return labels, running.logs(pod).replace(running.name, "NAME")

    manifest = job("echo $JOB_COMPLETION_INDEX $(hostname)", completions=2, parallelism=2, **INDEXED)
    manifest["spec"]["template"]["metadata"] = {"labels": {"team": "genomics"}}
    theirs, ours = map(looks, both(space, manifest))
    assert ours == theirs and ours[1] == "1 NAME-1\n"


def test_parallelism_can_be_raised_and_lowered(space):
    pair = both(space, job(FOR_EVER, completions=5, parallelism=1, backoffLimit=0, **INDEXED))
    for parallelism in (1, 3, 2):
        for running in pair:
            running.change(parallelism=parallelism)
        for running in pair:
            running.running_pods(parallelism)
            running.wait(lambda status, count=parallelism: status.get("active") == count)
    assert [final_condition(running.status) for running in pair] == [None, None]


def test_suspension_stops_the_pods_and_costs_no_budget(space):
    def suspended(status):
        return {each["type"]: (each["status"], each["reason"]) for each in status.get("conditions", ())}.get(
            "Suspended"
        )

    pair = both(space, job(HOLD, suspend=True, backoffLimit=0))
    for _ in range(2):
        for running in pair:
            running.wait(lambda status: suspended(status) == ("True", "JobSuspended") and not status.get("active"))
            wait_for(lambda each=running: not each.pods(), what="no pods")
            running.change(suspend=False)
        pods = [running.running_pods()[0] for running in pair]
        if not _:
            for running in pair:
                running.change(suspend=True)
    for running, pod in zip(pair, pods, strict=True):
        space.let_go(pod)
        assert suspended(running.succeed()) == ("False", "JobResumed")


def test_a_replacement_waits_until_the_old_pod_has_ended(space):
    stubborn = {"terminationGracePeriodSeconds": 600}
    pair = both(space, job(f"trap '' TERM; {HOLD}; exit 1", podReplacementPolicy="Failed", pod=stubborn))
    old = [running.running_pods()[0] for running in pair]
    for pod in old:
        space.api.delete(space.path("v1", "Pod", pod["metadata"]["name"]))
    pair[0].wait(lambda status: status.get("terminating") == 1)
    pair[1].wait_for_reason("Disrupted")
    assert [len(running.pods()) for running in pair] == [1, 1]
    for pod in old:
        space.let_go(pod)
    for running, pod in zip(pair, old, strict=True):
        assert running.running_pods()[0]["metadata"]["uid"] != pod["metadata"]["uid"]
        space.let_go(running.running_pods()[0])


def test_the_ttl_removes_the_job_and_its_pods(space):
    pair = both(space, job("true", ttlSecondsAfterFinished=600))
    for running in pair:
        running.succeed()
        running.change(ttlSecondsAfterFinished=1)
    for running in pair:
        wait_for(lambda each=running: not space.find(each.path) and not each.pods(), what=f"{running.kind} to go")
