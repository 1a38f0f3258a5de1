"""Whole logs: what hides the telling line, what outranks it, and what is said when there is none."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memoryaware.api.names import REPORT_ANNOTATION
from memoryaware.api.quantity import GI, MI, parse_bytes
from memoryaware.api.report import ContainerReport, Report
from memoryaware.diagnosis import LogRequest, Options, diagnose, logs_wanted, needs
from memoryaware.diagnosis.allocations import OVERFLOWED, failed_allocation
from memoryaware.diagnosis.units import one_unit
from unit.diagnosis.pods import NOW, container, exited, logged, node, pod, seen, waiting
from unit.diagnosis.situations import ROWS

HEAP = 'Exception in thread "main" java.lang.OutOfMemoryError: Java heap space'
JAVA_FRAMES = "\n".join(f"\tat org.example.Step.run{n}(Step.java:{n})" for n in range(900))
PROGRESS = "".join(f"\r{n % 100}% done" for n in range(9000))
GROWN, KILLED, ORDINARY = ("RuntimeOutOfMemory", True), ("Killed", True), ("ApplicationError", False)


def chatter(lines):
    return "\n".join(f"step {n} done" for n in range(lines))


def with_log(log, code=1, **spec):
    return diagnose(seen(logged("", code, **spec), logs={"main": log}))


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        (f"{HEAP}\n{JAVA_FRAMES}", GROWN),
        (f"sort: out of memory\n{PROGRESS}", GROWN),
        (f"sort: out of memory\n{PROGRESS.replace(chr(13), chr(10))[:4000]}", GROWN),
        (f"\r1% done\r2% doneKilled\r3% done{PROGRESS}", KILLED),
        (" 45%|####  | 45/100 [00:09<00:11, 4.9it/s]Killed", KILLED),
        ("\x1b[31mMemoryError\x1b[0m\r\n", GROWN),
        ("2026-03-02T10:00:00.123456789Z Killed", KILLED),
        (f"rustc {'--extern a=b ' * 900} (signal: 9, SIGKILL: kill)", KILLED),
        (f"{HEAP}\n{chatter(300)}", GROWN),
        (f"{HEAP}\n{chatter(300)}\nValueError: no such sample", ORDINARY),
        (f"sort: out of memory\n{chatter(60)}", ORDINARY),
        ('  File "a.py", line 3, in f\n    log("out of memory")\nKeyError: 3', ORDINARY),
        ("WARNING: could not allocate memory for the cache\nerror: bad header", ORDINARY),
        ("MemoryError\nRetrying with a smaller chunk\nRuntimeError: bad header", ORDINARY),
        ("FAILED tests/test_io.py::test_big - MemoryError", GROWN),
        ("Unexpected exception, expected<IOException> but was<java.lang.OutOfMemoryError>", GROWN),
        ("Database Error in model a\n  Query ran out of memory", ORDINARY),
        ("sqlite3.DatabaseError: out of memory", GROWN),
        ("Lost task 0.0 (TID 5, localhost, executor driver): java.lang.OutOfMemoryError: Java heap space", GROWN),
        (f"too many open files\n{chatter(20)}\n{HEAP}", GROWN),
        ("[CRITICAL] WORKER TIMEOUT (pid:9)\nWorker (pid:9) was sent SIGKILL! Perhaps out of memory?", ORDINARY),
        ("Worker (pid:9) was sent SIGKILL! Perhaps out of memory?", KILLED),
        ("Command '['bwa', '--timeout', '60']' died with <Signals.SIGKILL: 9>.", KILLED),
        ("run.sh: line 4: 17 Killed      timeout 1h ./align", KILLED),
        ("Connection timed out, will try again\nKilled", KILLED),
        ("Fatal Python error: Segmentation fault\nBrokenProcessPool: terminated abruptly", ORDINARY),
        ("WorkerLostError: Worker exited prematurely: signal 15 (SIGTERM).", ORDINARY),
        ("Sending process 9 closing signal SIGTERM\nfailed (exitcode: -9) local_rank: 0", KILLED),
        ("query returned 137 rows\nerror at line 137", ORDINARY),
        ("exit status 1370", ORDINARY),
        ("error: could not allocate an IP address", ORDINARY),
        ("FAILED a.py::test_out_of_memory - RuntimeError: no", ORDINARY),
        ("[gpu-node-1] /envs/gpu/lib/a.py: MemoryError", GROWN),
        ('  File "rmm/_lib/device_buffer.pyx", line 88, in f\nMemoryError: std::bad_alloc', ("GPUOutOfMemory", False)),
        (
            "terminate called after throwing 'std::bad_alloc'\n  what(): cudaErrorMemoryAllocation",
            ("GPUOutOfMemory", False),
        ),
        ("Failed to allocate -4238955404 bytes", ("RuntimeOutOfMemory", False)),
        ("write /dev/shm/x: no space left on device", ("SharedMemoryExhausted", False)),
    ],
    ids=lambda each: repr(each)[:60],
)
def test_the_line_that_explains_is_found(log, expected):
    verdict = with_log(log)
    assert (verdict.cause, verdict.more_memory_helps) == expected


def test_the_line_that_explains_is_quoted_and_not_the_last():
    assert "Java heap space" in with_log(f"{HEAP}\n{JAVA_FRAMES}\nshutting down").what
    assert "ERROR: out of memory" in with_log("ERROR:  out of memory\nDETAIL:  Failed on request of size 8").what
    assert with_log(f"error: {'x' * 900}").what.endswith("x[...]")
    assert "bad header" in with_log("error: bad header\nmake: *** [all] Error 2\nbye").what
    assert "signal: 9" in with_log(f"rustc {'--extern a=b ' * 90} (signal: 9, SIGKILL: kill)").what


def test_an_error_far_from_the_end_is_only_suspected():
    assert with_log(HEAP).confidence == "Confirmed"
    assert with_log(f"{HEAP}\n{chatter(300)}").confidence == "Suspected"


def test_a_sigkill_outranks_an_earlier_error_but_not_its_own_timeout():
    assert with_log(f"too many open files\n{chatter(5)}", 137).cause == "Killed"
    assert not with_log("timeout: sending signal KILL to command 'bwa'", 137).more_memory_helps


@pytest.mark.parametrize(
    ("subject", "read", "confidence", "said"),
    [
        (logged("", terminationMessagePolicy="File"), None, "Suspected", "log was not seen"),
        (logged(JAVA_FRAMES[-2048:]), None, "Suspected", "part of its log that was not seen"),
        (logged("step 9 went wrong"), None, "Suspected", "no wording that is known"),
        (logged(""), "", "Suspected", "log is empty"),
        (logged("ValueError: no such sample"), None, "Confirmed", "not about memory"),
        (logged(""), "cat: x: No such file or directory", "Confirmed", "not about memory"),
    ],
)
def test_it_is_only_sure_with_evidence(subject, read, confidence, said):
    verdict = diagnose(seen(subject, logs={} if read is None else {"main": read}))
    assert (verdict.cause, verdict.confidence) == ("ApplicationError", confidence)
    assert said in verdict.advice


def test_it_says_how_to_see_the_log():
    advice = diagnose(seen(logged(""))).advice
    assert "kubectl logs align-0-1 -c main" in advice
    assert "FallbackToLogsOnError" not in advice


@pytest.mark.parametrize(
    ("subject", "wanted"),
    [
        (logged(""), True),
        (logged("", 137), True),
        (logged(JAVA_FRAMES[-2048:]), True),
        (logged("short and whole"), False),
        (logged(f"{JAVA_FRAMES[-2000:]}\n{HEAP}"), False),
        (pod("Failed", exited(137, "OOMKilled")), False),
        (pod("Failed", exited(137), reason="Evicted"), False),
    ],
)
def test_the_log_is_asked_for_only_where_it_can_help(subject, wanted):
    assert needs(subject, NOW).log == wanted


def test_a_crash_loop_needs_the_previous_log():
    looping = pod("Running", container(waiting("CrashLoopBackOff"), last=exited(1)))
    assert logs_wanted(looping) == [LogRequest("main", previous=True)]


def measured(log, code, peak, final=True):
    report = Report(containers={"main": ContainerReport(peak=peak)}, final=final)
    metadata = {"annotations": {REPORT_ANNOTATION: report.model_dump_json(by_alias=True)}}
    return diagnose(seen(pod("Failed", exited(code, log=log), metadata=metadata)))


@pytest.mark.parametrize(("log", "code"), [("", 137), ("Killed", 1), ("KilledWorker", 1), ("sort: out of memory", 1)])
def test_a_low_peak_outranks_a_guess(log, code):
    low = measured(log, code, 100 * MI)
    assert not low.more_memory_helps
    assert "a peak of 100Mi, far below the limit of 2048Mi" in low.advice
    assert measured(log, code, 1900 * MI).more_memory_helps
    assert measured(log, code, 100 * MI, final=False).more_memory_helps


@pytest.mark.parametrize("log", [HEAP, "Allocation of 40.00 GB for the index failed"])
def test_a_low_peak_does_not_outrank_a_runtime_or_a_large_allocation(log):
    assert measured(log, 1, 100 * MI).more_memory_helps


@pytest.mark.parametrize(
    ("line", "size"),
    [
        ("Allocation of 40.00 GB for suffix_array failed.", 40 * GI),
        ("Unable to allocate 900. GiB for an array with shape (6000000, 40265)", 900 * GI),
        ("cannot allocate vector of size 2 Gb", 2 * GI),
        ("could not allocate 25,000,000 bytes.", 25_000_000),
        ("failed to allocate data of size 16.0 MiB (1 GiB used)", 16 * MI),
        ("Failed to allocate 18446744025547218160 bytes at a.c line 66", OVERFLOWED),
        ("Failed to allocate memory for requested buffer of size 4585490524328388608", OVERFLOWED),
        ("allocation failed at line 66", 0),
    ],
)
def test_sizes_in_mid_sentence(line, size):
    assert failed_allocation(line) == size


def test_a_vague_message_from_a_container_with_a_gpu_is_not_grown():
    gpu = {"resources": {"limits": {"memory": "2Gi", "nvidia.com/gpu": 1}}}
    verdict = with_log("solver: out of memory", **gpu)
    assert (verdict.cause, verdict.confidence) == ("GPUOutOfMemory", "Suspected")
    assert all(with_log(log, **gpu).more_memory_helps for log in ("MemoryError", "fork: Cannot allocate memory"))


def test_a_setting_that_follows_the_limit_is_grown():
    log = "EXITING because of fatal ERROR: not enough memory for BAM sorting:"
    assert "--limitBAMsortRAM" in with_log(log, args=["--limitBAMsortRAM", "9"]).advice
    assert with_log(log, args=["--limitBAMsortRAM", "$(MEMORYAWARE_LIMIT_BYTES)"]).more_memory_helps


def test_a_jobs_own_pattern_overrules_the_catalogue():
    evidence = seen(logged("psql: ERROR:  out of memory"))
    assert "server's" in diagnose(evidence).advice
    assert diagnose(evidence, Options(error_patterns=["out of memory"])).more_memory_helps


VOLUMES = [
    {"name": "scratch", "emptyDir": {"sizeLimit": "4Mi"}},
    {"name": "out", "persistentVolumeClaim": {"claimName": "results"}},
    {"name": "token", "projected": {}},
]
MOUNTS = [{"name": "scratch", "mountPath": "/data"}, {"name": "out", "mountPath": "/data/out"}]


@pytest.mark.parametrize(
    ("log", "mounts", "confidence", "said"),
    [
        (
            "dd: writing '/data/x': No space left on device",
            MOUNTS,
            "Confirmed",
            ('"scratch" at /data', "sizeLimit of 4Mi"),
        ),
        ("No space left on device: '/data/a' -> '/data/out/a'", MOUNTS, "Confirmed", ('"out"', 'claim "results"')),
        ("write /database/x: no space left on device", MOUNTS, "Confirmed", ("its own filesystem",)),
        ("No space left on device", [MOUNTS[0], {"name": "token", "mountPath": "/t"}], "Suspected", ('"scratch"',)),
        ("No space left on device", MOUNTS, "Suspected", ('"scratch"', '"out"')),
    ],
)
def test_a_full_volume_is_named(log, mounts, confidence, said):
    subject = pod("Failed", container(exited(1, log=log), volumeMounts=mounts), spec={"volumes": VOLUMES})
    verdict = diagnose(seen(subject))
    assert (verdict.cause, verdict.confidence) == ("VolumeFull", confidence)
    assert all(part in verdict.message for part in said)


@pytest.mark.parametrize(
    "state", [exited(255, log="exec /run: exec format error"), exited(128, "StartError", "exec format error")]
)
def test_the_wrong_architecture_is_named(state):
    verdict = diagnose(seen(pod("Failed", state), node=node(labels={"kubernetes.io/arch": "arm64"})))
    assert verdict.cause == "StartFailed"
    assert "node's architecture is arm64" in verdict.advice
    assert "amd64" in verdict.advice


def test_an_exit_code_in_quotes_is_a_number():
    verdict = diagnose(seen(pod("Failed", {"terminated": {"exitCode": "137", "reason": "Error"}})))
    assert (verdict.cause, verdict.exit_code) == ("Killed", 137)


@pytest.mark.parametrize("row", ROWS)
def test_one_message_uses_one_unit(row):
    assert len(set(re.findall(r"\b[\d.]+([KMGT]i?)\b", diagnose(ROWS[row][0]).message))) <= 1


@given(st.lists(st.integers(MI, 4096 * GI), min_size=1, max_size=3))
def test_sizes_in_one_unit_stay_within_a_few_percent(sizes):
    show = one_unit(*sizes)
    for size in sizes:
        assert parse_bytes(show(size)) == pytest.approx(size, rel=0.06)
        assert parse_bytes(show(size, round_down=True)) <= size + 1
