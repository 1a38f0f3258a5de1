"""A job's attempts on their way into its workload's history."""

from memoryaware.accounting.batches import add_batch, last_batch_added
from memoryaware.api import names
from memoryaware.api.activity import MAX_JOBS
from memoryaware.api.profile import ProfileStatus
from memoryaware.api.quantity import MI
from memoryaware.api.report import ContainerReport, Report
from memoryaware.memory.profiles import read_profile
from support.manifests import container, job
from support.planned import planned


def run_for(running, seconds):
    running.start()
    running.now += seconds
    return running


def take(running, profile):
    """As the controller does with the last plan's batch."""
    profile = add_batch(profile, "job-uid", running.last.history_batch, running.now)
    running.surroundings["last_batch_added"] = last_batch_added(profile, "job-uid")
    running.settle()
    return profile


def test_a_batch_stays_as_it_is_until_the_history_has_it_and_the_ttl_waits_for_the_last():
    running = planned(job(container("true", "1Gi", "1Gi"), cap="4Gi", ttlSecondsAfterFinished=0), keeps_history=True)
    first = run_for(running, 10).oom(code=0).last.history_batch
    run_for(running, 10).end()
    assert (running.last.history_batch, running.last.delete_job) == (first, False)

    profile = take(running, ProfileStatus())
    assert add_batch(profile, "job-uid", first, running.now) is profile
    assert not running.last.delete_job
    (day,) = take(running, profile).activity.days
    assert (day.pods, day.causes, day.false_successes, day.rescued) == (2, {"OOMKilled": 1}, 1, 1)
    assert (day.reserved, day.lost, day.saved, day.used) == (30720, 10240, -10240, None)
    assert running.last.delete_job and running.ledger.tally.history_batch is None
    assert running.ledger.tally.saved_mi_seconds == day.saved


def test_a_job_with_no_history_stores_none():
    tally = run_for(planned(job("true")), 10).end().ledger.tally
    assert not [key for key in tally.model_dump(exclude_defaults=True) if "history" in key or "mi_seconds" in key]


def test_a_pod_that_grew_in_place_is_a_rescue_and_its_peak_is_its_use():
    running = run_for(planned(job(container("true", "100Mi", "100Mi")), keeps_history=True), 10)
    pod, report = running.live[0], Report(containers={"main": ContainerReport(peak=150 * MI)}, final=True)
    pod["metadata"].setdefault("annotations", {})[names.REPORT_ANNOTATION] = report.model_dump_json(by_alias=True)
    pod["spec"]["containers"][0]["resources"] = {key: {"memory": "200Mi"} for key in ("limits", "requests")}
    (day,) = running.end().last.history_batch.activity.days
    assert (day.rescued, day.measured, day.used, day.saved) == (1, 2000, 1500, -1000)


def test_a_profile_remembers_a_bounded_number_of_jobs():
    running, profile = planned(job("true"), keeps_history=True).end(), ProfileStatus()
    for number in range(MAX_JOBS + 10):
        profile = add_batch(profile, f"job-{number}", running.last.history_batch, running.now)
    activity = read_profile(profile.to_json()).activity
    assert (len(activity.batches), activity.days[0].pods) == (MAX_JOBS, MAX_JOBS + 10)
