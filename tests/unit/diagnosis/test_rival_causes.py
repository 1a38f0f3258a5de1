"""Failures whose words point one way and whose circumstances point another."""

import pytest

from memoryaware.api.quantity import GI
from memoryaware.diagnosis import Options, diagnose
from unit.diagnosis.pods import container, event, exited, logged, pod, seen, unschedulable, waiting

HEAP = "java.lang.OutOfMemoryError: Java heap space"
USE_OPTION = "Out of memory. Try increasing the memory available to it using the --ram option."
REFUSED = "<jemalloc>: Error in malloc(): out of memory. Requested: 24, active: {}"
MAPPING = "# Native memory allocation (mmap) failed to map {} bytes for committing reserved memory."
NEEDS = "WARNING: placing requires ~{} of RAM\nstep 2\nERROR: the placer failed"
NO_THREAD = "OpenBLAS blas_thread_init: pthread_create failed for thread 60 of 64: Resource temporarily unavailable"
GPU_FULL = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB"
WORK = "".join(f"read file {n}\n" for n in range(50))
GROWN, GUESSED = ("RuntimeOutOfMemory", "Confirmed", True), ("RuntimeOutOfMemory", "Suspected", True)
NOT_GROWN, UNKNOWN = ("RuntimeOutOfMemory", "Suspected", False), ("ApplicationError", "Suspected", False)
CERTAIN, NOT_STARTED = ("ApplicationError", "Confirmed", False), ("StartFailed", "Confirmed", False)


def judge(log, code=1, options=None, limit="16Gi", **spec):
    return diagnose(seen(logged("", code, limit=limit, **spec), logs={"main": log}), options or Options())


@pytest.mark.parametrize(
    ("log", "more", "expected", "words"),
    [
        (HEAP, {}, GROWN, "JVM heap"),
        # Ordinary words are no proof of a server.
        ("Query 7 failed: out of memory", {}, UNKNOWN, "seems to have relayed"),
        ("pymysql.err.OperationalError: out of memory", {}, CERTAIN, "the server's"),
        (f"Query failed: {HEAP}\n{USE_OPTION}", {}, GUESSED, "Raise"),
        # The program's own option.
        (f"{HEAP}\n{USE_OPTION}", {}, GUESSED, "JVM heap"),
        (f"max heap size is only 1100 MB\n{HEAP}\n{USE_OPTION}", {}, NOT_GROWN, "--ram"),
        (f"max heap size is 12000 MB\n{HEAP}\n{USE_OPTION}", {}, GUESSED, "JVM heap"),
        (USE_OPTION, {"args": ["--ram=2000"]}, NOT_GROWN, "fixes --ram"),
        (USE_OPTION, {"args": ["--ram=$(MEMORYAWARE_LIMIT_MIB)"]}, GUESSED, "Raise"),
        (REFUSED.format(15 * GI), {"command": ["spades.py", "-m", "15"]}, NOT_GROWN, "fixes -m"),
        (REFUSED.format(15 * GI), {"command": ["sh", "-c", "metaspades.py --memory 15"]}, NOT_GROWN, "--memory"),
        (REFUSED.format(15 * GI), {"command": ["sh", "-c", "spades.py -m $GB"]}, GUESSED, "Raise"),
        (REFUSED.format(15 * GI), {"command": ["align", "-m", "15"]}, GUESSED, "Raise"),
        # A refusal far below the limit.
        (REFUSED.format(4 * GI), {}, NOT_GROWN, "held only 4Gi"),
        (MAPPING.format(65536), {}, NOT_GROWN, "vm.max_map_count"),
        (MAPPING.format(65536), {"limit": "128Mi"}, GUESSED, "native memory"),
        (MAPPING.format(8 * GI), {}, GUESSED, "native memory"),
        (
            "Server VM warning: os::commit_memory(0x54, 3579117568, 0) failed; Cannot allocate memory",
            {},
            GUESSED,
            "Raise",
        ),
        ("os::commit_memory(0x54, 16384, 0) failed; Cannot allocate memory", {}, NOT_GROWN, "vm.max_map_count"),
        ("Memory limit (in Gb): 2\nNot enough memory: aborting", {}, NOT_GROWN, "own maximum of 2Gi"),
        ("Memory limit (in Gb): 15\nNot enough memory: aborting", {}, GUESSED, "Raise"),
        ("failed to allocate 4294911304 bytes", {}, NOT_GROWN, "overflowed"),
        ("ERROR: Out of memory.\nERROR: Memory requested 18446744069961385984", {}, NOT_GROWN, "overflowed"),
        ("failed to allocate 4294967296 bytes", {}, GUESSED, "Raise"),
        # The lines around it say whose memory it was.
        ("WARNING: ran out of memory, skipping batch\nfailed examples: 1", {}, GUESSED, "Raise"),
        (
            '  File "/lib/multiprocessing/synchronize.py", line 57\n    sl = f(\nOSError: No space left on device',
            {},
            ("SharedMemoryExhausted", "Suspected", False),
            "/dev/shm",
        ),
        ("fatal: read: Resource temporarily unavailable", {}, UNKNOWN, "read"),
        ("Error: can't allocate enough memory for the matrix: 10915231.9GB required.", {}, NOT_GROWN, "at once"),
        ("ERROR: out of memory on rank 3 (640 GB required in total, 4 GB per rank)", {}, GUESSED, "Raise"),
        ("Fatal glibc error: malloc.c:4179 (_int_malloc): assertion failed: chunk_main_arena", {}, UNKNOWN, "glibc"),
        # It went on for long after an error.
        (f"{NO_THREAD}\n{WORK}MemoryError", {}, GUESSED, "Raise"),
        (f"{GPU_FULL}\n{WORK}MemoryError", {}, GUESSED, "Raise"),
        (f"{GPU_FULL}\nMemoryError", {}, ("GPUOutOfMemory", "Confirmed", False), "GPU"),
        (f"{GPU_FULL}\n{WORK}", {"code": 137}, ("Killed", "Suspected", True), "exit code 137"),
        (f"MemoryError\n{WORK}RuntimeError: upload rejected", {}, GUESSED, "Raise"),
        # The error may be another pod's.
        ("INFO - [base] MemoryError\nAirflowException: Pod etl-x returned a failure.", {}, GUESSED, "Raise"),
        (f"Command error:\n  {HEAP}", {}, GUESSED, "JVM heap"),
        (f"WebDriverException: Message: {HEAP}", {}, GUESSED, "JVM heap"),
        ('\tdetails = "Exception calling application: std::bad_alloc"', {}, GUESSED, "Raise"),
        # A smaller setting would use less, so the memory was short.
        ("Out of memory while sorting. Please try using a smaller --block-size", {}, GUESSED, "Raise"),
        # It said what it needs.
        (NEEDS.format("40 GB"), {}, GUESSED, "needs 40Gi"),
        ("Estimated memory usage: 40.5G\nworker failed", {}, GUESSED, "needs 40.5Gi"),
        (NEEDS.format("40 GB"), {"options": Options(cap=32 * GI)}, NOT_GROWN, "memory.max"),
        (NEEDS.format("4 GB"), {}, UNKNOWN, "placer failed"),
        ("The model needs 40 GB of GPU memory\nfailed", {}, UNKNOWN, "GPU memory"),
        (f"{NEEDS.format('40 GB')}\nKeyError: 'x'", {}, CERTAIN, "KeyError"),
        # Exit code 137 does not hide its last words.
        ("heap initialization failed with error 0x8007000E", {"code": 137}, GUESSED, "0x8007000E"),
        ("low: not enough memory\na\nb\nc", {"code": 137}, ("Killed", "Suspected", True), "137"),
        # It never ran, whatever the reason.
        ("exec /bin/app: argument list too long", {}, NOT_STARTED, "in a file"),
        ("exec /bin/app: text file busy", {}, NOT_STARTED, "text file busy"),
        ("exec /bin/app: too many open files", {}, NOT_STARTED, "too many open files"),
        # Each has an explanation of its own.
        ("BLAS : you tried to allocate too many memory regions.", {}, CERTAIN, "OPENBLAS_NUM_THREADS"),
        ("ERROR:  invalid memory alloc request size 1073741824", {}, CERTAIN, "No setting lifts"),
        ("pthread_create failed for thread 1: Operation not permitted", {}, CERTAIN, "seccomp"),
        # Confirmed needs the other causes ruled out.
        ("pthread_create failed", {}, ("ProcessLimitReached", "Suspected", False), "PID"),
        ("pthread_create failed: EAGAIN", {}, ("ProcessLimitReached", "Confirmed", False), "PID"),
        ("OSError: No space left on device", {}, ("VolumeFull", "Suspected", False), "disk"),
        (f"{HEAP}\na\nb\nc\nd\nKeyError: 'x'", {}, GUESSED, "JVM heap"),
        # The telling line is quoted.
        ("open /dev/dsp: No such file or directory\nUnable to open a display\nAborted", {}, UNKNOWN, "a display"),
        ("error: bad header\nWARNING: could not remove /tmp/x", {}, UNKNOWN, "bad header"),
    ],
    ids=lambda each: repr(each)[:50],
)
def test_what_a_log_supports(log, more, expected, words):
    verdict = judge(log, **more)
    assert (verdict.cause, verdict.confidence, verdict.more_memory_helps) == expected
    assert words in verdict.message


def test_a_stated_need_is_the_least_that_the_retry_gets():
    for log in (NEEDS.format("40 GB"), "This step needs at least 40G of memory\nstd::bad_alloc"):
        assert judge(log).shortages == (("main", 40 * GI),)


def test_an_option_that_only_the_log_names_is_not_stored():
    log = f"max heap size is 1 GB\n{HEAP}\nIncrease it with --plum-memory"
    assert "plum" in judge(log).advice
    assert "plum" not in repr(judge(log, options=Options(quote_logs=False)))


PULL = 'Failed to pull image "a/b": rpc error: code = Unknown desc = the policy rejects it'
STUCK = pod("Pending", waiting("ContainerCreating"))


@pytest.mark.parametrize(
    ("evidence", "ending"),
    [
        (seen(pod("Pending", container(waiting("ErrImagePull", PULL)))), '": the policy rejects it'),
        (
            seen(pod("Pending", waiting("ImagePullBackOff", 'Back-off pulling image "a/b"')), event("Failed", PULL)),
            '": the policy rejects it',
        ),
        (seen(STUCK, event("FailedPrepareDynamicResources", "Link not found")), "trying: Link not found"),
        (seen(STUCK, event("FailedCreatePodSandBox", "no runtime for runsc")), "trying: no runtime for runsc"),
        (seen(unschedulable("queue is closed, 3 Pending")), "scheduler: queue is closed, 3 Pending"),
    ],
)
def test_the_runtimes_or_schedulers_own_reason_is_in_the_sentence(evidence, ending):
    assert diagnose(evidence).what.endswith(ending)


@pytest.mark.parametrize(
    ("said", "confidence"), [("write init-p: broken pipe", "Suspected"), ("no such user: etl", "Confirmed")]
)
def test_a_runtime_whose_init_process_died_without_a_word_proves_nothing(said, confidence):
    for subject in (
        pod("Pending", waiting("CreateContainerError", said)),
        pod("Failed", exited(128, "StartError", said)),
    ):
        assert diagnose(seen(subject)).confidence == confidence
