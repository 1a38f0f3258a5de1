"""An OOM-killed pod comes back with more memory."""

import pytest

from support.manifests import HOLD, container, job
from support.spaces import history, limits
from testbed import wait_for

pytestmark = pytest.mark.main_case


def test_an_oom_killed_pod_grows_until_it_succeeds_and_describe_tells_the_story(space):
    running = space.run(job("echo attempt $MEMORYAWARE_ATTEMPT; exec hog 90 >/dev/null"))
    space.kubectl("wait", "--for=condition=Complete", f"maj/{running.name}", "--timeout=120s")

    status = running.status
    assert history(status) == [("OOMKilled", "32Mi"), ("OOMKilled", "64Mi"), ("Completed", "128Mi")]
    assert (status["phase"], status["succeeded"], status["failed"], status["retries"]) == ("Succeeded", 1, 0, 2)
    assert [running.logs(each["pod"]) for each in status["attempts"]] == [f"attempt {n}\n" for n in (1, 2, 3)]
    running.wait_for_event("Completed")
    last_screen = "\n".join(space.kubectl("describe", "maj", running.name).stdout.splitlines()[-16:])
    assert "its limit was 32Mi (attempt 1). Retried with 64Mi; the cap is 1Gi." in last_screen
    assert "Succeeded on attempt 3, with 128Mi." in last_screen
    assert last_screen.index("Summary:") < last_screen.index("Events:")
    header, row = space.kubectl("get", "maj", running.name).stdout.splitlines()
    assert header.split() == ["NAME", "STATUS", "COMPLETIONS", "FAILED", "RETRIES", "MEMORY", "REASON", "AGE"]
    assert row.split()[1:7] == ["Succeeded", "1/1", "0", "2", "128Mi", "Completed"]
    space.wait_until_released()
    causes = [pod["metadata"]["annotations"].get("memoryaware.dev/cause") for pod in running.pods()]
    assert causes == ["OOMKilled", "OOMKilled", None]


def test_growth_lands_exactly_on_the_cap_and_says_how_to_go_on(space):
    running = space.run(job("exec hog 500", cap="100Mi", memory={"step": "40Mi"}))
    status = running.fail()
    assert history(status) == [("OOMKilled", "32Mi"), ("OOMKilled", "72Mi"), ("OOMKilled", "100Mi")]
    assert (status["reason"], status["cause"], status["memory"]) == ("MemoryCapReached", "OOMKilled", "100Mi")
    assert f"kubectl maj retry {running.name} -n {space.name} --max 140Mi" in status["message"]


def test_the_request_keeps_its_ratio_and_the_cap_covers_all_containers(space):
    main, helper = container("exec hog 500", "40Mi", "20Mi"), container("true", "20Mi", name="helper")
    running = space.run(job(main, helper, cap="100Mi", memory={"factor": 1.5}))
    assert history(running.fail(), "request", "limit") == [("20Mi", "40Mi"), ("30Mi", "60Mi"), ("40Mi", "80Mi")]
    assert limits(running.pods()[-1]) == {"main": "80Mi", "helper": "20Mi"}


def test_a_programs_own_failure_is_retried_as_a_job_would_and_never_grown(space):
    status = space.run(job("echo no such sample >&2; exit 3", backoffLimit=1)).fail()
    assert history(status, "cause", "limit", "exitCode") == [("ApplicationError", "32Mi", 3)] * 2
    assert (status["reason"], status["cause"]) == ("BackoffLimitExceeded", "ApplicationError")
    assert "no such sample" not in status["message"] and "kubectl logs" in status["message"]


def test_a_missing_limit_is_filled_and_the_variables_follow_the_size(space):
    script = "echo $MEMORYAWARE_LIMIT_BYTES $MEMORYAWARE_LIMIT_MIB $OPTIONS $JOB_COMPLETION_INDEX"
    main = container(script, limit=None, env=[{"name": "OPTIONS", "value": "-Xmx$(MEMORYAWARE_HEAP_MIB)m"}])
    running = space.run(job(main, memory={"initial": "64Mi"}))
    assert history(running.succeed(), "request", "limit") == [("32Mi", "64Mi")]
    assert running.logs(running.pods()[0]) == f"{64 << 20} 64 -Xmx48m 0\n"
    assert '"main" got 64Mi' in running.wait_for_event("LimitsFilled")["message"]


def test_a_missing_limit_can_be_left(space):
    running = space.run(job(container("true", limit=None), memory={"missingLimits": "Leave"}))
    running.succeed()
    assert running.pods()[0]["spec"]["containers"][0]["resources"] == {}


def test_deleting_a_job_leaves_nothing_behind(space):
    jobs = {
        policy: space.run(job("exec sleep 600", completions=2, parallelism=2))
        for policy in ("Background", "Foreground")
    }
    for policy, running in jobs.items():
        running.running_pods(2)
        running.delete(policy)
    for running in jobs.values():
        wait_for(lambda gone=running: not gone.pods() and not space.find(gone.path), what="the job and its pods to go")


def test_a_restart_in_mid_job_changes_nothing(own_space):
    space = own_space()
    running = space.run(job(f"[ $MEMORYAWARE_ATTEMPT = 2 ] && {HOLD}; exec hog 90"))
    (pod,) = running.running_pods(attempt=2)
    space.operator.kill()
    space.let_go(pod)
    wait_for(lambda: running.pods()[-1]["status"]["phase"] == "Failed", what="the kill")
    space.operator.start()
    assert history(running.succeed()) == [("OOMKilled", "32Mi"), ("OOMKilled", "64Mi"), ("Completed", "128Mi")]
