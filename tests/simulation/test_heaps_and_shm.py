"""Programs with a heap or a /dev/shm, as a job and under a policy. They are written at 256Mi, and sizes are in Mi."""

import json
import re
import sys

import pytest

from memoryaware.api import names
from memoryaware.api.ledger_format import decode
from memoryaware.api.profile import ProfileStatus
from memoryaware.api.quantity import MI, parse_bytes
from memoryaware.api.timestamps import format_time
from memoryaware.jobs.snapshot import Refusal
from memoryaware.memory.profiles import read_profile, record
from memoryaware.policies.policies import JobFacts
from support import manifests
from support.last_release import COMMIT
from support.planned import Planned
from support.running import ROOT
from testbed.commands import run
from unit.diagnosis.pods import exited, oom
from unit.jobs.test_caution import DENIAL
from unit.policies.namespace import Namespace, container, job_pod, mi, pod, policy, quota

TRIES = 6
JVM_FULL = "java.lang.OutOfMemoryError: Java heap space"
NODE_FULL = (
    "[1:0x1]  656 ms: Mark-Compact {0}.1 ({0}.6) -> {0}.1 ({0}.9) MB, 197.74 / 0.00 ms  allocation failure\n"
    "FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory"
)
READ_BY_LAST_RELEASE = """
import json, sys
from memoryaware.api import ledger_format, policy_record
from memoryaware.sizing.profiles import read_profile
stored = json.load(sys.stdin)
assert all(read_profile(each).containers for each in stored["profiles"]) and policy_record.read_raised(stored["raised"])
print(ledger_format.encode(ledger_format.decode(stored["ledger"])))
"""


def last_number(pattern, *texts):
    return int(([0, *re.findall(pattern, " ".join(texts))])[-1])


def variable(pod, name):
    return "".join(each["value"] for each in pod["spec"]["containers"][0].get("env", ()) if each["name"] == name)


def jvm(needs, outside=0, hidden=""):
    """Each program takes a pod, and gives its heap or /dev/shm, and how it ends."""

    def run(pod):
        line = pod["spec"]["containers"][0].get("args", ())
        read = variable(pod, "JAVA_TOOL_OPTIONS"), hidden, *line, variable(pod, "_JAVA_OPTIONS")
        percent = last_number(r"MaxRAMPercentage=(\d+)", *read) or 25
        heap = last_number(r"-Xmx(\d+)m", *read) or mi(pod)[1] * percent // 100
        if min(heap, needs) + outside > mi(pod)[1]:
            return heap, oom()
        return heap, exited(1, log=JVM_FULL) if heap < needs else exited(0)

    return run


def node_with_a_hidden_flag(_):
    return 64, exited(134, log=NODE_FULL.format(64))


def fills_shm(needs, ending):
    def run(pod):
        size = sum(parse_bytes(each["emptyDir"]["sizeLimit"]) for each in pod["spec"].get("volumes", ())) // MI or 64
        return size, ending if size < needs else exited(0)

    return run


class AsJobs:
    def __init__(self, fields, **memory):
        self.fields, self.memory = fields, {"max": "4Gi", "shrink": "None", "profile": "p", **memory}
        self.profile, self.nights = ProfileStatus(), 0

    def night(self, program):
        """Each attempt's limit, with its heap or /dev/shm. It ends with the first attempt that is not larger."""
        self.nights += 1
        main = manifests.container("", "256Mi", **self.fields)
        manifest = manifests.job(main, memory=self.memory, backoffLimit=0)
        run, attempts = Planned(manifest, profile=self.profile, keeps_history=True), []
        uid = run.body["metadata"]["uid"] = f"night-{self.nights}"
        while run.settle().live:
            pod = run.live[0]
            inner, state = program(pod)
            attempts.append((mi(pod)[1], inner))
            run.end(0, state["terminated"]["exitCode"], settle=False)
            pod["status"]["containerStatuses"][0]["state"]["terminated"] |= {
                key: state["terminated"][key] for key in ("reason", "message")
            }
            while (done := run.plan()).status:
                if done.profile_update:
                    stored = record(self.profile, uid, done.profile_update).to_json()
                    self.profile = run.surroundings["profile"] = read_profile(stored)
        self.said, self.ledger = run.status["message"], run.status["ledger"]
        return attempts


class UnderPolicy:
    def __init__(self, fields, mode="Assist", **memory):
        self.fields, self.nights = fields, 0
        facts = JobFacts("etl", retries=TRIES, cron_job_uid="first")
        self.space = Namespace(policy(mode, **{"max": "4Gi", **memory}), job=facts)

    def pod(self):
        return job_pod(f"night-{self.nights}", None, "etl-1", container(limit="256Mi", **self.fields))

    def night(self, program):
        self.nights += 1
        attempts = []
        while len(attempts) <= TRIES:
            admitted = self.space.admit(self.pod())
            assert self.space.admit(admitted) == admitted, "a second call of the webhook changes nothing"
            inner, state = program(admitted)
            if (mi(admitted)[1], inner) in attempts:
                break
            attempts.append((mi(admitted)[1], inner))
            self.space.record(self.space.ended(admitted, state))
            self.said = self.space.note and self.space.note.message
            if not state["terminated"]["exitCode"]:
                break
        return attempts


both = pytest.mark.parametrize("way", [AsJobs, UnderPolicy])
FLAG = {"args": ["-Xms128m", "-Xmx128m"]}
WEAK_FLAG = {"env": [{"name": "JAVA_TOOL_OPTIONS", "value": "-Xmx128m"}]}
HALF = {"env": [{"name": "JAVA_TOOL_OPTIONS", "value": "-XX:MaxRAMPercentage=50.0"}]}
MAVEN_SHARE = {"name": "MAVEN_OPTS", "value": "-XX:MaxRAMPercentage=30"}
UNUSED_FLAG = {"env": [{"name": "MAVEN_OPTS", "value": "-Xmx3g"}]}
NO_SPACE = exited(1, log="OSError: [Errno 28] No space left on device: '/dev/shm/batch'")


@both
@pytest.mark.parametrize(
    ("fields", "program", "attempts"),
    [
        (FLAG, jvm(400), [(256, 128), (512, 256), (1024, 512)]),
        (FLAG, jvm(100, outside=200), [(256, 128), (512, 128)]),
        (FLAG, jvm(200, outside=350), [(256, 128), (512, 128), (1024, 256)]),
        ({}, jvm(100), [(256, 64), (512, 128)]),
        ({}, jvm(900, hidden="-Xmx64m"), [(256, 64), (512, 64), (1024, 768), (2048, 1536)]),
        (WEAK_FLAG, jvm(400, hidden="-Xmx64m"), [(256, 64), (512, 64), (1024, 512)]),
        (HALF, jvm(200), [(256, 128), (512, 256)]),
        (HALF, jvm(900), [(256, 128), (512, 256), (1024, 512), (2048, 1024)]),
        (HALF, jvm(400, hidden="-Xmx64m"), [(256, 64), (512, 64), (1024, 512)]),
        ({"env": [*HALF["env"], MAVEN_SHARE]}, jvm(400), [(256, 128), (512, 256), (1024, 512)]),
        (UNUSED_FLAG, jvm(200), [(256, 64), (512, 128), (1024, 256)]),
        ({}, fills_shm(300, NO_SPACE), [(256, 64), (512, 320)]),
        ({}, fills_shm(300, exited(1, log="Error: Page.goto: Page crashed")), [(256, 64), (512, 320)]),
        ({}, fills_shm(800, exited(135)), [(256, 64), (512, 320), (1024, 832)]),
    ],
)
def test_it_is_rescued_tonight_and_starts_right_tomorrow(way, fields, program, attempts):
    work = way(fields)
    assert work.night(program) == attempts
    assert work.night(program) == work.night(program) == attempts[-1:]


@both
def test_a_kill_at_the_limit_keeps_a_heap_that_was_learned(way):
    work = way(FLAG)
    work.night(jvm(200))
    assert work.night(jvm(200, outside=400)) == [(512, 256), (1024, 256)]
    assert work.night(jvm(200, outside=400)) == [(1024, 256)]


@pytest.mark.parametrize(("refusal", "volumes"), [(None, 1), (Refusal(422, DENIAL, 0, index=0), 0)])
def test_a_jobs_learned_dev_shm_goes_with_its_raise_when_a_guardrail_refuses_the_pod(refusal, volumes):
    work = AsJobs({})
    work.night(fills_shm(300, NO_SPACE))
    manifest = manifests.job(manifests.container("", "256Mi"), memory=work.memory)
    pod = Planned(manifest, profile=work.profile, refusal=refusal).settle().live[0]
    assert len(pod["spec"].get("volumes", ())) == volumes
    assert (names.RAISED_ANNOTATION in pod["metadata"]["annotations"]) == bool(volumes)


@both
def test_a_leak_stops_at_the_cap_with_a_heap_that_fits_it(way):
    work = way(FLAG, max="768Mi")
    assert work.night(jvm(9999)) == [(256, 128), (512, 256), (768, 384)]
    assert "has all that" in work.said
    assert work.night(jvm(9999)) == [(768, 384)]


@both
def test_a_heap_that_was_grown_in_vain_is_not_grown_again(way):
    work = way({})
    assert work.night(node_with_a_hidden_flag) == [(256, 64), (512, 64), (1024, 64)]
    assert "the image's own script" in work.said
    assert work.night(node_with_a_hidden_flag) == [(1024, 64)]


@both
def test_a_try_of_the_written_size_goes_back_to_the_heap_that_worked(way):
    work, program = way({}), jvm(700, hidden="-Xmx64m")
    assert work.night(program)[-1] == (1024, 768)
    nights = [work.night(program) for _ in range(40)]
    assert [each for each in nights if each != [(1024, 768)]] == [[(256, 64), (1024, 768)]]


def node_that_needs_its_images_variable(needs):
    def run(pod):
        if variable(pod, "NODE_OPTIONS"):
            return 0, exited(1, log="Error: Cannot find module 'express'")
        return 259, exited(134, log=NODE_FULL.format(259)) if needs > 259 else exited(0)

    return run


@both
def test_a_variable_with_which_the_program_never_ran_is_not_given_to_later_runs(way):
    work = way({})
    assert work.night(node_that_needs_its_images_variable(400)) == [(256, 259), (512, 259), (1024, 0)]
    assert way is AsJobs or "We had set NODE_OPTIONS" in work.said
    assert work.night(node_that_needs_its_images_variable(50)) == [(1024, 259)]


@both
def test_a_variable_that_has_worked_outlasts_an_ordinary_failure(way):
    work, program = way({}), jvm(700, hidden="-Xmx64m")
    work.night(program)
    work.night(lambda _: (0, exited(1, log="KeyError: 'x'")))
    assert work.night(program) == [(1024, 768)]


def test_a_variable_is_kept_if_a_later_attempt_works_with_it():
    work, program = UnderPolicy({}), jvm(700, hidden="-Xmx64m")
    for state in (exited(1, log=JVM_FULL), exited(1, log=JVM_FULL), exited(1, log="KeyError: 'x'"), exited(0)):
        work.space.run(work.pod(), state)
    assert work.night(program) == [(1024, 768)]


@both
def test_a_variable_outlasts_a_bug_on_the_night_of_a_try(way):
    work, program = way({}), jvm(700, hidden="-Xmx64m")
    for _ in range(33):
        work.night(program)
    assert work.night(lambda _: (0, exited(1, log="KeyError: 'x'"))) == [(256, 0), (1024, 0)]
    assert work.night(program) == [(1024, 768)]


def test_a_pod_with_no_limit_never_gets_a_variable_that_could_lower_its_heap():
    space = Namespace(job=JobFacts("etl", retries=TRIES))
    for _ in range(4):
        admitted = space.run(job_pod("a", None, "etl", container(limit=None, request="256Mi")), exited(1, log=JVM_FULL))
        assert not variable(admitted, "_JAVA_OPTIONS")


@both
def test_a_flag_after_a_property_with_a_negative_value_grows(way):
    assert way({"args": ["java -Dsun.net.inetaddr.ttl=-1 -Xmx128m"]}).night(jvm(200)) == [(256, 128), (512, 256)]


def test_a_table_that_doubles_is_no_sign_of_a_hidden_flag():
    work = UnderPolicy({"env": [{"name": "NODE_OPTIONS", "value": "--max-old-space-size=200"}]})
    assert (
        len(work.night(lambda pod: (0, exited(134, log=NODE_FULL.format(90)) if mi(pod)[1] < 512 else exited(0)))) == 2
    )


@both
def test_a_bus_error_is_only_guessed_at(way):
    assert way({}).night(fills_shm(9999, exited(135))) == [(256, 64), (512, 320), (1024, 832)]


@both
@pytest.mark.parametrize(
    ("fields", "program", "advice"), [(FLAG, jvm(400), "-Xmx128m"), ({}, fills_shm(300, NO_SPACE), "medium: Memory")]
)
def test_leave_only_explains(way, fields, program, advice):
    work = way(fields, heap="Leave", shm="Leave")
    assert len(work.night(program)) == 1
    assert advice in work.said and "MEMORYAWARE_" not in work.said


def test_observe_changes_nothing_and_says_what_assist_would_do():
    work = UnderPolicy(FLAG, mode="Observe")
    assert work.night(jvm(400)) == [(256, 128)]
    assert "would get 512Mi instead of 256Mi and a heap of 256Mi" in work.said
    assert work.space.admit(work.pod()) == work.pod()


@pytest.mark.parametrize(("fields", "program"), [(FLAG, jvm(400)), ({}, jvm(600, hidden="-Xmx64m"))])
def test_a_pod_that_is_known_only_by_its_command_and_variables_stays_the_same_work(fields, program):
    work = UnderPolicy(fields)
    work.space.job, work.pod = None, lambda: pod(container(limit="256Mi", **fields))
    assert [limit for limit, _ in work.night(program)] == [256, 512, 1024]
    assert len(work.space.profiles) == len(work.night(program)) == 1


def test_the_last_release_reads_what_is_stored_and_keeps_it_in_the_ledger(tmp_path):
    jobs, under_policy = AsJobs(FLAG, max="512Mi"), UnderPolicy(FLAG)
    for work in (jobs, under_policy):
        work.night(jvm(400))
    under_policy.nights += 1
    stored = {
        "ledger": jobs.ledger,
        "profiles": [each.to_json() for each in (jobs.profile, *under_policy.space.profiles.values())],
        "raised": under_policy.space.admit(under_policy.pod())["metadata"]["annotations"][names.RAISED_ANNOTATION],
    }
    assert all("sizeMi" in json.dumps(each) for each in (*stored["profiles"], stored["raised"]))
    if run("git", "archive", f"--output={tmp_path}/old.tar", COMMIT, "operator", cwd=ROOT, check=False).returncode:
        pytest.skip(f"needs commit {COMMIT}")
    run("tar", "--extract", "--file=old.tar", cwd=tmp_path)
    written_back = run(sys.executable, "-c", READ_BY_LAST_RELEASE, cwd=tmp_path / "operator", input=json.dumps(stored))
    assert decode(written_back.stdout.strip())[0].inner == decode(jobs.ledger)[0].inner != ()


def test_a_full_heap_grows_although_a_proxy_kept_its_pod_open():
    main = manifests.container("", "256Mi", **HALF)
    run = Planned(manifests.job(main, manifests.container("", name="istio-proxy"), cap="4Gi")).settle()
    for _ in range(2):
        end = {"exitCode": 1, "reason": "Error", "message": JVM_FULL, "finishedAt": format_time(run.now)}
        run.start()["status"]["containerStatuses"][0]["state"] = {"terminated": end}
        run.settle().wait(60).wait(60)
    assert (run.limit(), variable(run.live[0], "_JAVA_OPTIONS")) == ("1Gi", "-Xms128m -Xmx512m")


def test_a_changed_flag_starts_afresh():
    work = UnderPolicy(FLAG)
    work.night(jvm(200))
    work.fields = {"args": ["-Xmx220m"]}
    assert work.night(jvm(200)) == [(256, 220)]


def test_a_second_call_under_a_lower_ceiling_lowers_the_heap_and_the_annotation_says_so():
    work = UnderPolicy(FLAG)
    work.space.record(work.space.ended(work.pod(), exited(1, log=JVM_FULL)))
    first = work.space.admit(work.pod())
    work.space.bounds = type(work.space.bounds)(quotas=[quota("limits.memory", "384Mi", "0")])
    second = work.space.admit(first)
    assert [each["spec"]["containers"][0]["args"] for each in (first, second)] == [
        ["-Xms256m", "-Xmx256m"],
        ["-Xms192m", "-Xmx192m"],
    ]
    assert json.loads(second["metadata"]["annotations"][names.RAISED_ANNOTATION])["inner"] == [
        {"container": "main", "kind": "JVM", "sizeMi": 192, "limitMi": 384, "written": ["128m", "128m"]}
    ]
