"""A plain Job's status, mirrored from plans of its MemoryAwareJob."""

from memoryaware.jobs.adoption import status as mirror
from memoryaware.views.batch_job import is_finished
from memoryaware.views.job import JobView
from support.manifests import as_batch_job, job
from support.planned import START, planned


class Mirrored:
    def __init__(self, **spec):
        self.ours, self.plain = planned(job("true", **spec)), as_batch_job(job("true", **spec), adopted=True)

    def status(self):
        self.plain["status"] = mirror.mirrored(self.plain, JobView(self.ours.body), self.ours.now)
        return self.plain["status"]

    def change(self, **spec):
        self.plain["spec"] |= spec
        self.ours.change(**spec)


def true_conditions(status):
    return [each["type"] for each in status.get("conditions", ()) if each["status"] == "True"]


def test_an_oom_kill_is_no_failure_and_success_ends_as_a_job_does():
    pair = Mirrored(backoffLimit=0)
    started = pair.status()["startTime"]
    pair.ours.wait(5).oom()
    assert (pair.status()["active"], "failed" in pair.status()) == (1, False)
    pair.ours.end()
    status = pair.status()
    assert true_conditions(status) == ["SuccessCriteriaMet", "Complete"] and is_finished(pair.plain)
    assert (status["succeeded"], status["startTime"], "active" in status) == (1, started, False)
    assert status["completionTime"] >= started
    assert pair.status() == status


def test_active_does_not_fall_to_zero_between_attempts():
    pair = Mirrored()
    pair.ours.end(code=3)
    assert pair.ours.status["active"] == 0
    assert (pair.status()["active"], pair.status()["failed"], pair.status()["ready"]) == (1, 1, 0)


def test_a_suspended_job_has_nothing_active_and_no_start_time():
    pair = Mirrored()
    pair.ours.oom()
    pair.status()
    pair.change(suspend=True)
    status = pair.status()
    assert (true_conditions(status), status.keys() & {"active", "startTime"}) == (["Suspended"], set())


def test_parallelism_zero_has_nothing_active():
    pair = Mirrored(completions=1, parallelism=1)
    pair.status()
    pair.change(parallelism=0)
    assert "active" not in pair.status()


def test_indexes_are_shown_only_where_the_api_server_allows_them():
    for mode, shown in (("Indexed", {"completedIndexes": "0", "failedIndexes": "1"}), ("NonIndexed", {})):
        pair = Mirrored(completions=2, parallelism=2, completionMode=mode, backoffLimitPerIndex=0)
        pair.ours.end(0).end(1, code=3)
        status = pair.status()
        assert {key: value for key, value in status.items() if key.endswith("Indexes")} == shown
        assert true_conditions(status) == ["FailureTarget", "Failed"] and "completionTime" not in status


def test_counts_never_fall():
    pair = Mirrored(completions=5)
    pair.plain["status"] = {"succeeded": 2, "failed": 3}
    assert (pair.status()["succeeded"], pair.status()["failed"]) == (2, 3)


def test_a_job_that_cannot_be_run_fails_unless_it_has_already_succeeded():
    plain = as_batch_job(job("true"), adopted=True)
    assert true_conditions(mirror.refused(plain, "no", START)) == ["FailureTarget", "Failed"]
    plain["status"] = {"succeeded": 1, "active": 1, "conditions": [{"type": "SuccessCriteriaMet", "status": "True"}]}
    status = mirror.refused(plain, "no", START)
    assert (true_conditions(status), "active" in status) == (["SuccessCriteriaMet", "Complete"], False)
