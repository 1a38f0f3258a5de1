"""Sizes remembered across runs."""

from support.manifests import container, job
from support.spaces import history
from testbed import wait_for

API = "memoryaware.dev/v1alpha1"


def runs_of(space, name):
    return (space.find(space.path(API, "MemoryProfile", name)) or {}).get("status", {}).get("runs", 0)


def test_concurrent_jobs_lose_no_update_and_deleting_the_profile_resets_it(space):
    def run(cap="1Gi"):
        return space.run(job("exec hog 45", cap=cap, memory={"profile": "shared"}))

    for running in [run() for _ in range(4)]:
        running.succeed()
    wait_for(lambda: runs_of(space, "shared") == 4, what="four runs")

    capped = run(cap="60Mi")
    assert history(capped.succeed()) == [("Completed", "60Mi")]
    wait_for(lambda: runs_of(space, "shared") == 5, what="the fifth run")
    space.api.delete(space.path(API, "MemoryProfile", "shared"))
    space.wait_until_profiles_are_seen()
    assert history(run().succeed())[0] == ("OOMKilled", "32Mi")


def test_a_job_requests_less_than_was_written_if_the_profile_says_so(space):
    runs = [{"limitMi": 512, "peakMi": 20, "seconds": 600}] * 40
    learned = {"runs": 40, "containers": [{"name": "main", "history": {"runs": 40, "recentRuns": runs}}]}
    space.create({"apiVersion": API, "kind": "MemoryProfile", "metadata": {"name": "modest"}, "status": learned})
    space.wait_until_profiles_are_seen()
    status = space.run(job(container("true", "512Mi"), memory={"profile": "modest"})).succeed()
    assert history(status, "request", "limit") == [("52Mi", "512Mi")]
    assert 'instead of 512Mi, as learned from MemoryProfile "modest"' in status["learned"]


def test_a_damaged_profile_is_ignored_with_a_warning_and_left_as_it_is(space):
    damaged = {"containers": [{"name": "main"}, {"name": "main"}]}
    made = space.create(
        {"apiVersion": API, "kind": "MemoryProfile", "metadata": {"name": "damaged"}, "status": damaged}
    )
    space.wait_until_profiles_are_seen()
    running = space.run(job("true", memory={"profile": "damaged"}))
    assert history(running.succeed()) == [("Completed", "32Mi")]
    assert running.wait_for_event("ProfileIgnored")["type"] == "Warning"
    assert space.find(space.path(API, "MemoryProfile", "damaged")) == made
