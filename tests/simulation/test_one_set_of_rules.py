"""The same nights under a job, under a policy and in the report. Sizes are in Mi, and work is written at 1Gi."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memoryaware.api import names
from memoryaware.api.profile import ProfileStatus
from memoryaware.api.quantity import MI
from memoryaware.api.timestamps import format_time
from memoryaware.cli.report.build import Builder
from memoryaware.cli.report.store import Store
from memoryaware.memory.profiles import read_profile, record
from memoryaware.policies.policies import JobFacts
from memoryaware.views.pod import Pod
from support import manifests
from support.planned import Planned
from support.simulated.server import merge
from unit.diagnosis.pods import exited, oom
from unit.policies.namespace import Namespace, container, job_pod, mi, policy

TIMEOUT = -1
"""In place of a need: the script's own timeout kills it with 137, whatever its size."""
PLAIN = -1
"""In place of a kill's exit code: with too little memory it fails, and nothing says why."""
TRIES = 6


def report_of(need, limit):
    return json.dumps({"containers": {"main": {"peak": min(abs(need), limit) * MI, "mapped": MI}}, "final": True})


class AsJobs:
    """Each night is a MemoryAwareJob that names one profile."""

    def __init__(self, peaks=False, **memory):
        self.peaks, self.memory, self.profile = peaks, {"max": "16Gi", "shrink": "None", **memory}, ProfileStatus()
        self.nights = self.rescued = 0
        self.pods = []

    def night(self, *needs, written="1Gi", killed_exit=137):
        """Each task's attempts, as (request, limit). The tasks run one after another."""
        self.nights += 1
        memory = {key: value for key, value in self.memory.items() if value} | {"profile": "p"}
        spec = {"completions": len(needs), "parallelism": 1, "backoffLimitPerIndex": TRIES}
        manifest = manifests.job(manifests.container("", written), cap=memory["max"], memory=memory, **spec)
        run = self.last = Planned(manifest, profile=self.profile, keeps_history=True)
        uid = run.body["metadata"]["uid"] = f"night-{self.nights}"
        attempts, short = [[] for _ in needs], (1, "Error") if killed_exit == PLAIN else (killed_exit, "OOMKilled")
        while run.settle().status["phase"] not in ("Succeeded", "Failed"):
            if not run.live:
                run.now += 600
                continue
            ((index, pod),) = run.live.items()
            attempts[index].append(mi(pod))
            need, limit = needs[index], int(mi(pod)[1])
            if self.peaks:
                merge(pod, {"metadata": {"annotations": {names.REPORT_ANNOTATION: report_of(need, limit)}}})
            ending = (137, "Error") if need == TIMEOUT else short if limit < need else ()
            run.end(index, *ending, settle=False)
            while (done := run.plan()).status:
                self.rescued += sum(each.rescued for each in done.counts.pods)
                if done.profile_update:
                    stored = record(self.profile, uid, done.profile_update).to_json()
                    self.profile = run.surroundings["profile"] = read_profile(stored)
                    # The next task is sized once the profile has this outcome, as it is under the policy below.
                    for key in [key for key in run.pods if run.live.get(key[0]) is run.pods[key] and key[0] != index]:
                        del run.pods[key]
        self.pods += run.pods.values()
        return attempts


class UnderPolicy:
    """Each night is a Job of one CronJob."""

    def __init__(self, peaks=False, retries=TRIES, **memory):
        self.peaks, self.nights = peaks, 0
        facts = JobFacts("etl", retries=retries, cron_job_uid="first")
        self.space = Namespace(policy(**{"max": "16Gi", **memory}), job=facts)

    def night(self, *needs, written="1Gi", killed_exit=137, **fields):
        self.nights += 1
        space, attempts = self.space, [[] for _ in needs]
        space.job = space.job._replace(tasks=len(needs))
        for index, need in enumerate(needs):
            body = job_pod(
                f"night-{self.nights}", index if len(needs) > 1 else None, "etl-1", container(limit=written, **fields)
            )
            while len(attempts[index]) <= space.job.retries:
                admitted = space.admit(body)
                attempts[index].append(mi(admitted))
                limit = int(mi(admitted)[1])
                if self.peaks:
                    admitted["metadata"]["annotations"][names.REPORT_ANNOTATION] = report_of(need, limit)
                short = exited(1) if killed_exit == PLAIN else oom(killed_exit)
                state = exited(137) if need == TIMEOUT else short if limit < need else exited(0)
                space.record(space.ended(admitted, state))
                if not state["terminated"]["exitCode"] or (space.note.at_ceiling and need != TIMEOUT):
                    break
        return attempts

    @property
    def profile(self):
        (profile,) = self.space.profiles.values()
        return profile

    @property
    def rescued(self):
        return sum(day.rescued or 0 for day in self.profile.activity.days)

    def report(self):
        ((name, profile),) = self.space.profiles.items()
        stored = {"kind": names.PROFILE_KIND, "metadata": {"name": name}, "status": profile.to_json()}
        spec = self.space.policy.spec.to_json()
        return report_on(
            [stored, {"kind": names.POLICY_KIND, "metadata": {"name": "default"}, "spec": spec}], self.space.now
        )


def report_on(objects, now):
    store = Store()
    for each in objects:
        store.add(each["kind"], merge(each, {"metadata": {"namespace": "default"}}))
    (row,) = Builder(store, now + 60, 0, False).rows(lambda *_: None)
    return row


def limits(attempts):
    return [limit for _, limit in attempts[0]]


def first_limits(work, nights, need=100, **more):
    return [limits(work.night(need, **more))[0] for _ in range(nights)]


BOTH_WAYS = pytest.mark.parametrize("way", [AsJobs, UnderPolicy])
NEEDS = st.sampled_from([100, 100, 900, 1500, 3000, 7000, 99_000])
SETTINGS = st.fixed_dictionaries(
    {"peaks": st.booleans(), "shrink": st.sampled_from(["None", "Requests", "RequestsAndLimits"])},
    optional={"factor": st.sampled_from([2.5, 4]), "maxGuesses": st.integers(0, 3)},
)


@settings(max_examples=25)
@given(SETTINGS, st.lists(st.tuples(NEEDS | st.just(TIMEOUT), st.sampled_from([1, 1, 1, 9, 34])), max_size=6))
def test_any_history_of_one_task_gives_a_job_and_a_policy_the_same_sizes(memory, stretches):
    jobs, under_policy = AsJobs(**memory), UnderPolicy(**memory)
    for need, nights in stretches:
        for _ in range(nights if 0 < need < 99_000 else 1):
            # A job does not count a guess against its retries, so it has more attempts at the last size.
            assert [*dict.fromkeys(jobs.night(need)[0])] == [*dict.fromkeys(under_policy.night(need)[0])]
    assert stretches == [] or jobs.rescued == under_policy.rescued


@settings(max_examples=20)
@given(SETTINGS, st.lists(st.lists(NEEDS, min_size=6, max_size=6), min_size=1, max_size=4))
def test_any_history_of_an_array_gives_a_job_and_a_policy_the_same_sizes(memory, nights):
    jobs, under_policy = AsJobs(**memory), UnderPolicy(**memory)
    under_policy.space.job = under_policy.space.job._replace(tasks=6)
    for needs in nights:
        assert jobs.night(*needs) == under_policy.night(*needs)


@settings(max_examples=25)
@given(SETTINGS, st.lists(NEEDS.filter(lambda need: need < 99_000), min_size=1, max_size=12))
def test_the_report_suggests_what_the_policy_gives_next(memory, needs):
    work = UnderPolicy(retries=0, **memory, max="1Ti")
    for need in needs:
        work.night(need)
    sizes = work.report().sizes
    request, limit = work.night(100)[0][0]
    if (request, limit) != (1024, 1024):
        assert sizes.suggested == (request * MI, limit * MI)
    else:
        assert sizes.suggested_amount <= 1024 * MI
    assert sizes.current == (request * MI, limit * MI)


@BOTH_WAYS
def test_an_accepted_kill_teaches_nothing(way):
    work = way(peaks=True, shrink="RequestsAndLimits", onZeroExit="Accept")
    assert first_limits(work, 10, 1500, killed_exit=0) == [1024] * 10
    assert work.profile.runs == 0


@BOTH_WAYS
def test_nights_that_fail_at_the_cap_do_not_put_off_the_next_try(way):
    work = way(max="1Gi")
    first_limits(work, 20, 1500)
    assert work.profile.histories["main"].trust_deaths_until_runs == 32


@BOTH_WAYS
def test_a_kill_at_a_lowered_limit_is_retried_as_written_and_is_a_rescue(way):
    work = way(peaks=True, shrink="RequestsAndLimits")
    first_limits(work, 8)
    assert limits(work.night(900)) == [336, 1024] and work.rescued == 1


def test_the_report_counts_a_jobs_rescue_at_its_written_size():
    work = AsJobs(peaks=True, shrink="RequestsAndLimits")
    first_limits(work, 8)
    work.night(900)
    assert report_on([work.last.body, *work.last.pods.values()], work.last.now).totals.rescued == 1


@BOTH_WAYS
def test_a_raised_size_comes_back_down(way):
    work = way()
    first_limits(work, 20)
    assert limits(work.night(7000)) == [1024, 2048, 4096, 8192]
    assert first_limits(work, 40) == [8192] * 32 + [1024] * 8


@BOTH_WAYS
def test_tries_grow_rarer_and_each_costs_one_retry(way):
    work = way()
    nights = [limits(work.night(7000)) for _ in range(138)]
    tries = [night for night, each in enumerate(nights) if len(each) > 1]
    assert tries == [0, 33, 98] and {tuple(nights[each]) for each in tries[1:]} == {(1024, 8192)}


@pytest.mark.parametrize(
    ("facts", "killed_exit"),
    [({"retries": 0}, 137), ({"may_skip_retry": True}, 137), ({}, 0)],
    ids=["no retries", "a deadline or a podFailurePolicy", "its kills return 0"],
)
def test_no_try_is_made_that_could_cost_a_run(facts, killed_exit):
    work = UnderPolicy()
    work.space.job = work.space.job._replace(**facts)
    assert first_limits(work, 60, 1500, killed_exit=killed_exit) == [1024] + [2048] * 59


@BOTH_WAYS
def test_a_try_that_fails_with_no_sign_of_memory_costs_one_retry_and_is_put_off(way):
    work = way()
    work.night(1500)
    nights = [limits(work.night(1500, killed_exit=PLAIN)) for _ in range(80)]
    assert [each for each in nights if each != [2048]] == [[1024, 2048]]


def test_a_real_bug_on_the_night_of_a_try_gets_no_more_than_the_learned_size():
    work = AsJobs()
    for _ in range(33):
        work.night(1500)
    assert limits(work.night(99_000, killed_exit=PLAIN)) == [1024] + [2048] * (TRIES + 1)
    assert limits(work.night(1500)) == [2048]


def test_a_try_costs_one_retry_however_many_containers_have_learned():
    space, nights = Namespace(job=JobFacts("etl", retries=2, cron_job_uid="c")), []
    for night in range(40):
        body, short = job_pod(f"night-{night}", None, "etl", container("first"), container("second")), [None]
        nights.append(0)
        while short:
            admitted = space.admit(body)
            short = [name for name in ("first", "second") if mi(admitted, name)[1] < 150]
            space.record(space.ended(admitted, oom(), short[0]) if short else space.ended(admitted, exited(0)))
            nights[-1] += 1
    assert nights[0] == 3 and max(nights[1:]) == 2


@pytest.mark.parametrize("mistake", ["its outcomes come out of order", "it once had two tasks"])
def test_a_job_of_one_task_learns_from_one_kill(mistake):
    work = UnderPolicy(retries=0)
    if mistake == "it once had two tasks":
        work.night(100, 100)
    else:
        body = job_pod("early", None, "etl-1", container(limit="1Gi"))
        work.space.record(work.space.ended(body, exited(0)), work.space.ended(body, exited(1)))
    assert [limits(work.night(1500)) for _ in range(2)] == [[1024], [2048]]


def test_a_try_is_not_retried_at_a_size_that_has_failed_since_it_worked():
    work = UnderPolicy(retries=1)
    assert [limits(work.night(need)) for need in (1500, 7000)] == [[1024, 2048], [2048, 4096]]
    nights = [limits(work.night(7000)) for _ in range(36)]
    assert [each for each in nights if each != [8192]] == [[1024, 8192]]


@BOTH_WAYS
def test_an_index_that_once_ran_out_at_the_cap_keeps_the_size_that_works(way):
    work = way(max="4Gi")
    work.night(100, 99_000)
    assert [work.night(100, 3000)[1] for _ in range(3)] == [[(4096, 4096)]] * 3


def test_a_kill_at_the_cap_leads_to_no_try_that_could_cost_a_run():
    work = UnderPolicy(max="2Gi")
    work.space.job = work.space.job._replace(may_skip_retry=True)
    work.night(99_000)
    assert first_limits(work, 40, 1500) == [2048] * 40


@BOTH_WAYS
def test_a_large_index_comes_back_down_too(way):
    work = way()
    assert work.night(100, 3000)[1] == [(1024, 1024), (2048, 2048), (4096, 4096)]
    nights = [[each[0][1] for each in work.night(100, 100)] for _ in range(36)]
    assert nights == [[1024, 4096]] * 32 + [[1024, 1024]] * 4


@pytest.mark.parametrize("work", [AsJobs(), UnderPolicy(), UnderPolicy(retries=0)], ids=["job", "policy", "no retries"])
def test_guesses_do_not_build_up_over_nights(work):
    sizes = [each for night in range(80) for each in limits(work.night(100 if night % 2 else TIMEOUT))]
    assert max(sizes) == 4096


@pytest.mark.parametrize("skew", [-3600, 3600])
def test_guesses_stay_bounded_where_clocks_differ(skew):
    space, sizes = Namespace(policy(learnFromSiblings=False)), []
    for _ in range(6):
        body = space.ended(space.admit(job_pod()), exited(137))
        body["metadata"]["creationTimestamp"] = format_time(Pod(body).created_at + skew)
        sizes.append(mi(body)[1])
        space.record(body)
    assert sizes == [100, 200, 400, 400, 400, 400]


@BOTH_WAYS
def test_an_edited_size_counts(way):
    work = way()
    work.night(3000)
    assert (first_limits(work, 1, written="1536Mi"), first_limits(work, 1)) == ([1536], [4096])


@pytest.mark.parametrize(
    ("fields", "uid", "limit"),
    [
        ({"command": ["other"]}, "first", 1024),
        ({}, "made again", 1024),
        ({"image": "registry.example/etl:8"}, "first", 4096),
    ],
)
def test_another_command_or_a_new_cronjob_starts_afresh_and_a_new_tag_does_not(fields, uid, limit):
    work = UnderPolicy()
    work.night(3000)
    work.space.job = work.space.job._replace(cron_job_uid=uid)
    assert first_limits(work, 1, **fields) == [limit]


@pytest.mark.parametrize(("edited", "limits"), [("", [100, 200]), ("load", [100, 100]), ("main", [100, 100])])
def test_a_later_container_starts_afresh_when_its_command_or_the_first_ones_changes(edited, limits):
    def run(name, changed=""):
        containers = [container(each, "100Mi", args=["new"] * (each == changed)) for each in ("main", "load")]
        return job_pod(name, None, "etl", *containers)

    space = Namespace(job=JobFacts("etl", retries=3))
    killed = space.ended(run("first"), exited(0))
    killed["status"]["phase"] = "Failed"
    killed["status"]["containerStatuses"] = [{"name": "main", "state": exited(0)}, {"name": "load", "state": oom()}]
    space.record(killed)
    admitted = space.admit(run("second", edited))["spec"]["containers"]
    assert [each["resources"]["limits"]["memory"] for each in admitted] == [f"{each}Mi" for each in limits]


@settings(max_examples=20)
@given(st.booleans(), st.lists(st.integers(1, 1024), min_size=1, max_size=25))
def test_a_job_that_fits_its_limit_and_names_a_profile_is_never_killed(peaks, needs):
    work = AsJobs(peaks, shrink=None)
    assert [limits(work.night(need)) for need in needs] == [[1024]] * len(needs)


def test_the_report_uses_the_policys_factor():
    work = UnderPolicy(retries=0, factor=4)
    work.night(1500)
    assert work.report().sizes.suggested.limit == 4096 * MI and first_limits(work, 1) == [4096]
