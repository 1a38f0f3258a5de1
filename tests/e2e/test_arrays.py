"""What an array does that a Job's does not."""

from support.manifests import HOLD, job
from support.spaces import history, limits
from testbed import wait_for


def test_indexes_runs_a_subset(space):
    running = space.run(job("true", completions=2000, parallelism=9, indexes="3,1998-1999"))
    status = running.succeed()
    assert (status["progress"], status["completedIndexes"], len(running.pods())) == ("3/3", "3,1998,1999", 3)


def test_a_capped_task_stops_no_other_and_runs_again_when_the_cap_is_raised(space):
    script = f"[ $JOB_COMPLETION_INDEX = 0 ] && exec hog 45; {HOLD}"
    running = space.run(job(script, cap="32Mi", completions=2, parallelism=2))
    status = running.wait_for_reason("MemoryCapReached")
    assert (status["failedIndexes"], "Raise memory.max" in status["message"]) == ("0", True)
    running.change(memory={"max": "1Gi"})
    running.wait(lambda status: status["succeeded"] == 1)
    space.let_go(running.running_pods()[0])
    status = running.succeed()
    assert history(status, "index", "cause", "limit")[:2] == [(0, "OOMKilled", "32Mi"), (0, "Completed", "64Mi")]


def test_finished_pods_are_bounded_and_the_causes_outlive_them(space):
    script = "case $JOB_COMPLETION_INDEX in 0) exit 3;; 1) exec hog 90;; esac"
    running = space.run(
        job(script, cap="32Mi", completions=5, parallelism=5, backoffLimitPerIndex=0, finishedPodsLimit=2)
    )
    running.fail()
    wait_for(lambda: len(running.pods()) == 2, what="pruning")
    wait_for(lambda: not any(pod["metadata"].get("finalizers") for pod in running.pods()), what="their release")
    assert [pod["metadata"]["annotations"]["memoryaware.dev/cause"] for pod in running.pods()] == [
        "ApplicationError",
        "OOMKilled",
    ]
    running.change(finishedPodsLimit=0)
    wait_for(lambda: not running.pods(), what="pruning")
    assert {each["cause"]: each["failedIndexes"] for each in running.status["causes"]} == {
        "ApplicationError": "0",
        "OOMKilled": "1",
    }


def test_later_tasks_start_at_the_size_that_their_siblings_needed(space):
    running = space.run(job("exec hog 45", completions=8, parallelism=2))
    status = running.succeed()
    # It takes three kills, and a fourth task may have started by then.
    assert status["retries"] <= 4 and "64Mi instead of 32Mi" in status["learned"]
    assert [limits(pod) for pod in running.pods()[-3:]] == [{"main": "64Mi"}] * 3
    assert status["learned"] in status["summary"]


def test_events_are_aggregated(space):
    running = space.run(job("exit 3", completions=12, parallelism=12, backoffLimitPerIndex=0))
    running.fail()
    wait_for(lambda: sum(each["count"] for each in running.events("ApplicationError")) == 12, what="all to be counted")
    assert len(running.events("ApplicationError")) == 9
