import pytest

from memoryaware.api.quantity import GI
from memoryaware.diagnosis import Options, Shortage, diagnose
from unit.diagnosis.pods import logged, seen

JVM = 'Exception in thread "main" java.lang.OutOfMemoryError: Java heap space'
LINES = {
    ("RuntimeOutOfMemory", True): [
        JVM,
        "Traceback (most recent call last):\n    rows = load()\nMemoryError\n",
        "terminate called after throwing an instance of 'std::bad_alloc'",
        "Error: cannot allocate vector of size 3.1 Gb",
        "fatal error: runtime: out of memory",
        "memory allocation of 4096000 bytes failed",
        "ERROR: LoadError: OutOfMemoryError()",
        "Unhandled exception. System.OutOfMemoryException",
        "FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory",
        "OOM when allocating tensor with shape[9] on /device:CPU:0 by allocator cpu",
        "sh: can't fork: Cannot allocate memory",
    ],
    ("RuntimeOutOfMemory", False): [
        "java.lang.OutOfMemoryError: Metaspace",
        "java.lang.OutOfMemoryError: Requested array size exceeds VM limit",
        "numpy._core._exceptions._ArrayMemoryError: Unable to allocate 50.1 TiB for an array with shape (9,)",
    ],
    ("Killed", True): [
        "Killed\n",
        "BrokenProcessPool: A process in the process pool was terminated abruptly",
        "run.sh: line 4:    17 Killed      sort big.txt",
        "g++: fatal error: Killed signal terminated program cc1plus",
        "RuntimeError: DataLoader worker (pid 9) is killed by signal: Killed. ",
        "Command 'bwa' died with <Signals.SIGKILL: 9>.",
        "Allocator (GPU_0_bfc) ran out of memory. The caller indicates that this is not a failure\nKilled",
    ],
    ("GPUOutOfMemory", False): [
        "failed to allocate 2G from device: CUDA_ERROR_OUT_OF_MEMORY",
        "HIP out of memory. Tried to allocate 2.00 GiB",
        "OOM when allocating tensor with shape[9] on /device:GPU:0",
        "CUBLAS_STATUS_ALLOC_FAILED",
    ],
    ("SharedMemoryExhausted", False): [
        "DataLoader worker (pid 9) is killed by signal: Bus error.",
        'could not resize shared memory segment "/PostgreSQL.1" to 8 bytes: No space left on device',
    ],
    ("ProcessLimitReached", False): [
        "java.lang.OutOfMemoryError: unable to create native thread: possibly out of memory",
        "bash: fork: retry: Resource temporarily unavailable",
        "runtime: failed to create new OS thread (have 9 already; errno=11)",
    ],
    ("ApplicationError", False): [
        "Picked up JAVA_TOOL_OPTIONS: -XX:+ExitOnOutOfMemoryError\nNo such file",
        "    except MemoryError:\nNameError: name 'x' is not defined",
        "psycopg2.errors.OutOfMemory: out of memory",
        "The exit codes of the workers are {SIGSEGV(-11)}",
        "Killed 3 stale sessions",
    ],
}


@pytest.mark.parametrize(("log", "expected"), [(log, key) for key, logs in LINES.items() for log in logs])
def test_last_lines(log, expected):
    verdict = diagnose(seen(logged(log)))
    assert (verdict.cause, verdict.more_memory_helps) == expected


def env(**variables):
    return [{"name": name, "value": value} for name, value in variables.items()]


@pytest.mark.parametrize(
    ("spec", "fixed"),
    [
        ({"args": ["-Xmx512m"]}, "-Xmx512m"),
        ({"command": ["sh", "-c", "java -Xmx${HEAP} App"], "env": env(HEAP="1g")}, "-Xmx1g"),
        ({"env": env(JAVA_TOOL_OPTIONS="-Xms1g -Xmx2G")}, "-Xmx2G"),
        ({"args": ["-Xmx$(MEMORYAWARE_HEAP_MIB)m"], "env": env(MEMORYAWARE_HEAP_MIB="1536")}, ""),
        ({"args": ["-Xmx$(MEMORYAWARE_HEAP_MIB)m"], "env": env(JAVA_TOOL_OPTIONS="-Xmx1g")}, ""),
        ({"args": ["-XX:MaxRAMPercentage=75"]}, ""),
    ],
)
def test_a_fixed_heap_is_not_grown(spec, fixed):
    verdict = diagnose(seen(logged(JVM, **spec)))
    assert (verdict.cause, verdict.more_memory_helps) == ("RuntimeOutOfMemory", not fixed)
    assert fixed in verdict.advice


@pytest.mark.parametrize(
    ("log", "code", "cause", "grows"),
    [
        ("MemoryError: Unable to allocate 6.00 GiB for an array", 1, "ApplicationError", False),
        ("torch.OutOfMemoryError: CUDA out of memory", 1, "GPUOutOfMemory", False),
        ("Bus error (core dumped)", 1, "ApplicationError", False),
        ("Job submission server address: http://head:8265", 137, "Killed", True),
    ],
)
def test_a_ray_submitter_is_grown_only_for_its_own_kill(log, code, cause, grows):
    body = logged(log)
    (status,) = body["status"]["containerStatuses"]
    status["name"] = body["spec"]["containers"][0]["name"] = "ray-job-submitter"
    status["state"]["terminated"]["exitCode"] = code
    verdict = diagnose(seen(body))
    assert (verdict.cause, verdict.more_memory_helps) == (cause, grows)
    assert ("head and workers" in verdict.advice) == log.startswith("MemoryError")


def test_an_allocation_is_a_floor_until_it_passes_the_cap():
    evidence = seen(logged("MemoryError: Unable to allocate 6.00 GiB for an array"))
    assert diagnose(evidence, Options(cap=8 * GI)).shortages == (Shortage("main", 6 * GI),)
    above = diagnose(evidence, Options(cap=4 * GI))
    assert above.remedy == "Fix"
    assert "6Gi at once, above the cap of 4Gi" in above.advice


@pytest.mark.parametrize(
    ("log", "spec", "confidence"),
    [
        ("terminate called after throwing an instance of 'std::bad_alloc'", {}, "Suspected"),
        ("MemoryError: Unable to allocate 60.0 MiB for an array", {}, "Suspected"),
        ("MemoryError: Unable to allocate 60.0 MiB for an array", {"resources": {}}, "Suspected"),
        ("MemoryError: Unable to allocate 6.00 GiB for an array", {}, "Confirmed"),
        ("MemoryError", {"args": ["ulimit -v $((MEMORYAWARE_LIMIT_MIB * 1024)); run"]}, "Confirmed"),
        ("Command exit status:\n  137", {}, "Suspected"),
    ],
)
def test_a_refused_allocation_is_only_a_guess_unless_it_is_tied_to_the_limit(log, spec, confidence):
    verdict = diagnose(seen(logged(log, **spec)))
    assert (verdict.confidence, verdict.more_memory_helps) == (confidence, True)


def test_a_jobs_own_pattern_is_only_a_suspicion():
    verdict = diagnose(seen(logged("arena (full)")), Options(error_patterns=["", "arena (full"]))
    assert (verdict.cause, verdict.confidence, verdict.remedy) == ("RuntimeOutOfMemory", "Suspected", "GrowLimit")


def test_log_text_is_bounded_and_cleaned():
    message = diagnose(seen(logged("\x1b[31merror\x07 " + "x" * 3000))).message
    assert message.isprintable()
    assert len(message) < 400
