"""A child process that was killed or vanished, and what else can explain that."""

from memoryaware.diagnosis.signatures.model import Kind, Signature

_IF_NOT = "If more memory does not help, look for a timeout or a script that kills it."
_RAISE_TIMEOUT = "More memory would not help. Raise that timeout, or make the work faster."
_KILL = r"kill|signal:? 9\b|\b137\b|[ (]-9\b"
_WORKER = r"(?:worker|child|subprocess|work-horse|proc\b|compiler|daemon)"
_NINE = r"(?:-9|137|247)(?![\w%]|[.,:/-]\d)"
# These supervisors list every possible reason, and know none.
_GUESSING = r"could be caused by|potential root causes|may have been killed"

EXPLAINED = (
    Signature(
        Kind.DELIBERATE_KILL,
        "any program",
        _RAISE_TIMEOUT,
        {
            r"deadline.?exceeded": "signal: killed: context deadline exceeded",
            r"timed.?out": "Command timed out after 600 seconds and was killed with SIGKILL",
            r"(?<![\w-])time.?out(?![\w=-]| -|['\"]?[:=,] ?['\"]?\d| \d{1,6}[smh]? [\w./])": (
                "killed with signal 9 due to timeout"
            ),
            r"time.?limit": "Job killed: time limit reached",
            r"Timeout(?:Error|Expired|Exception)": "TimeoutError: worker was killed",
            r"t(?:ook|aking) (?:too long|more than|longer than)": "Killed the step for taking more than 1 hour",
            r"\br[au]n(?:ning)? (?:for )?(?:too long|more than|longer than)": "killed because it ran for more than 10m",
            r"(?:not|n't) (?:exit|finish|stop|complete|respond|terminate) (?:with)?in \d": (
                "process did not exit within 10 seconds, killed with SIGKILL"
            ),
            r"\(timeout\b": "Command failed: SIGKILL (timeout: 30000ms)",
        },
        what="killed a process at a timeout",
        also=_KILL,
        unless=r"(?:connection|read|request|i/o|heartbeat) time|\d Killed {1,30}timeout|timed.?out\W{1,4}false",
    ),
    Signature(
        Kind.DELIBERATE_KILL,
        "Gunicorn, Celery, Airflow, Go tests and timeout",
        _RAISE_TIMEOUT,
        {
            r"\] (?-i:WORKER TIMEOUT)": "[CRITICAL] WORKER TIMEOUT (pid:9)",
            r"hard time limit": "Hard time limit (300s) exceeded for align[7]",
            r"TimeLimitExceeded": "billiard.exceptions.TimeLimitExceeded: TimeLimitExceeded(300,)",
            r"AirflowTaskTimeout": "airflow.exceptions.AirflowTaskTimeout: Timeout, PID: 9",
            r"TimeoutExpired": "subprocess.TimeoutExpired: Command 'bwa' timed out after 60 seconds",
            r"^timeout: sending signal": "timeout: sending signal KILL to command 'bwa'",
            r"\b(?:command|process|test|task|job|step|script|build) timed out": "panic: test timed out after 10m0s",
            r"test killed(?: with \w{1,10})?: ran too long": "*** Test killed: ran too long (11m0s).",
            r"\b(?:spawn|exec)Sync \S{1,200} ETIMEDOUT": "Error: spawnSync /bin/sh ETIMEDOUT",
            r"exceed(?:ed|s|ing) (?:the |its )?(?:\w{1,10} ){0,2}(?:timeout|time limit|wall.?time|run.?time)": (
                "Process exceeded the timeout of 300 seconds."
            ),
            r"exceeded \d{1,6} ?(?:s|secs?|seconds|mins?|minutes|h|hours?)\b": "Test exceeded 60s, terminating",
            r"\bno (?:output|progress) (?:\w{1,10} ){0,2}(?:for|in) (?:the last )?\d.{0,60}(?:kill|terminat)": (
                "No output for 10 minutes, killing the process"
            ),
            r"(?:grace|shutdown) period (?:has )?(?:expired|exceeded|elapsed)": "Graceful shutdown period expired",
        },
        what="gave up at a timeout",
        unless=r"(?:connection|read|request|i/o|heartbeat) time",
    ),
    Signature(
        Kind.DELIBERATE_KILL,
        "any program",
        "More memory would not help. Look further up the log for why it was stopping.",
        {
            r"(?:send(?:ing)?|escalating to|closing|killing .{0,60}with) (?:signal |a )?(?:Signals\.)?SIGKILL": (
                "Process did not stop, sending SIGKILL"
            ),
            r"forcefully exiting via": "Unable to shutdown process 9 via 15, forcefully exiting via Signals.SIGKILL",
            r"context canceled.{0,40}killed": "context canceled: signal: killed",
            r"killed.{0,40}context canceled": "signal: killed: context canceled",
        },
        what="killed one of its own processes",
        unless=r"memory|\boom",
        sure=False,
    ),
    Signature(
        Kind.CRASH,
        "any program",
        "Look further up the log for the worker's own error.",
        {
            r"\bSIG(?:SEGV|ABRT|ILL|FPE|TERM|INT|TRAP|SYS)\b": "The exit codes of the workers are {SIGSEGV(-11)}",
            r"segmentation (?:fault|violation)": "Fatal Python error: Segmentation fault",
            r"signal:? (?:4|6|11|15)\b": "Worker process 9 was killed by signal 11",
            r"illegal instruction": "Illegal instruction (core dumped)",
            r"exit.?code:? (?:-11|-6|134|139)\b": "Process Exit Code: 134",
            r"exited prematurely: exitcode": "WorkerLostError: Worker exited prematurely: exitcode 1.",
            r"exit codes of the workers are \{EXIT": "The exit codes of the workers are {EXIT(1)}",
            r"failed to un-serialize": "BrokenProcessPool: A task has failed to un-serialize.",
            r"its bootstrapping phase": "current process has finished its bootstrapping phase.",
            r"can't (?:get attribute|pickle)": "AttributeError: Can't get attribute 'f' on <module '__main__'>",
            r"exception in initializer": "Exception in initializer:",
            r"JVM crash log found": "JVM crash log found: file:///app/hs_err_pid9.log",
        },
        unless=_GUESSING + r"|sigkill|closing signal|memory",
    ),
)

UNEXPLAINED = (
    Signature(
        Kind.SIGKILL,
        "any program",
        _IF_NOT,
        {
            r"\bSIGKILL\b": "Command 'bwa' died with <Signals.SIGKILL: 9>.",
            r"\bsig(?:nal)?(?:led|ed)?(?: number| no\.?|_?code)?\W{1,3}0?9(?![\w%]|[.,:/-]\d)": (
                "ld terminated with signal 9"
            ),
            r"\bsignal\W{1,3}kill(?:ed)?\b": "go build: signal: killed",
            r"\bkill(?:ed)? signal": "g++: fatal error: Killed signal terminated program cc1plus",
            r"(?<!OOM)(?-i:Killed)\.?$": "Killed",
            r"(?:\b\d{1,9}|\][+-]?) {1,3}(?-i:Killed)(?: {2}| [a-z/.\"$(]|$)": (
                "run.sh: line 4:    17 Killed      sort big.txt"
            ),
            r"(?-i:Killed)(?: \(program |: 9\b)": "c++: internal compiler error: Killed (program cc1plus)",
            r"\((?-i:Killed|KILL)\)": "bowtie2-align died with signal (KILL)",
            rf"\bexit(?:ed|ing)?[\w -]{{0,24}}?\W{{1,4}}(?<![\d.]){_NINE}": "User application exited with 137",
            rf"\breturn(?:ed|ing)?[\w -]{{0,24}}?\W{{1,4}}(?<![\d.]){_NINE}(?! [a-z]{{3,12}}s\b)": (
                "OS return value: -9"
            ),
            rf"(?:\b|_|\W)(?:err(?:or)? |with |status.?|ret|[\[(])code\W{{1,4}}(?<![\d.]){_NINE}": (
                "Command failed with code 137"
            ),
            rf"\bwith (?:error )?status\W{{1,4}}(?<![\d.]){_NINE}": "Task failed with status 137",
            rf"\brc[=: ]{{1,2}}{_NINE}": "step failed, rc=137",
            r"\berrno 137\b": "npm ERR! errno 137",
            r"\] Error 137$": "make: *** [all] Error 137",
            r"\b(?:died|terminated|failed|finished|ended) with \(?(?:-9|137)\b": "step failed with 137",
            r"\bsig\W{1,3}KILL": "child ended: sig=KILL",
            r"\b(?:got|received|caught|by) KILL\b": "process terminated by KILL",
            r"Signal(?:ed)?\((?:9|Kill)\b": "status: Signaled(Kill, false)",
            r"unix_wait_status\(9\)": "ExitStatus(unix_wait_status(9))",
            r"EXIT CODE: 9$": "=   EXIT CODE: 9",
            r"(?:unable to execute command|error|failed): (?-i:Killed)\b": (
                "clang: error: unable to execute command: Killed (9)"
            ),
            r"\bwas killed unexpectedly": "ffmpeg was killed unexpectedly",
            r"=9/KILL\b": "code=killed, status=9/KILL",
            r"\b(?:status|code|returned|value)\W{1,3}35072\b": "command returned 35072",
            r"\bkilled (?:by|with) (?:9|KILL)\b": "child killed by 9",
            rf"\bfailed(?: with)?\W{{1,3}}(?<![\d.]){_NINE}(?:\W|$)(?![a-z]{{3}})": "system bwa failed: 137",
            r"\b(?:failed|died|status|returned):? 9 at \S{1,300} line \d": "system bwa failed: 9 at ./run line 55.",
            r"\bkilled\b.{0,60}\bmemory (?:usage|use|limit|pressure)": "job killed after reaching its memory limit",
            r"^\w{0,4}sh: killed ": "zsh: killed     python train.py",
            r"ExitStatus\(9\)": "child exited: ExitStatus(ExitStatus(9))",
            r"(?:abnormally with status|waitpid returned|wait status):? 9\b": "child ended abnormally with status 9",
            r"(?:killed|terminated) by the (?:operating system|OS|kernel|system)\b": (
                "It was terminated by the operating system"
            ),
            r"^(?:exit )?status\W{1,3}137$": "status: 137",
            r"TERMSIG\W{1,3}9\b": "WTERMSIG=9",
            r"\b(?:was|been) unexpectedly killed": "The build process was unexpectedly killed",
            r"(?:exit|return) (?:code|status).{0,90}: (?:-9|137)\.?$": "non-zero exit code: Error in Docker: 137",
            r"ExitFailure \(?(?:-9|137)\b": "ExitFailure (-9)",
            r"\boom.?kill(?:ed|er)?\b": "Task was terminated by the OOM killer",
            r"killed process \d": "Out of memory: Killed process 3178 (python)",
            r"(?:process|child|worker|command|compiler) (?:\S{1,60} )?(?:was|got|has been) killed": (
                "The child was killed"
            ),
        },
        unless=r"by (?:the )?user"
        r"|killed (?:by|with) (?:signal:? )?(?:[1-8]\b|1\d|SIG(?!KILL|nal| ?9)|Seg|Abort|Termin)",
    ),
    Signature(
        Kind.WORKER_LOST,
        "Python's process pools",
        _IF_NOT,
        {
            r"BrokenProcessPool": "concurrent.futures.process.BrokenProcessPool",
            r"terminated abruptly": "A process in the process pool was terminated abruptly",
            r"TerminatedWorkerError": "joblib.externals.loky.process_executor.TerminatedWorkerError: A worker process",
            r"ProcessExpired": "pebble.common.ProcessExpired: Abnormal termination",
            r"WorkerLostError": "billiard.exceptions.WorkerLostError: Worker exited prematurely",
            r"DeadKernelError": "nbclient.exceptions.DeadKernelError: Kernel died",
            r"kernel died": "Kernel died while waiting for execute reply.",
            r"ChildProcessCrashException": "dagster._core.executor.child_process_executor.ChildProcessCrashException",
            r"worker '?gw\d{1,3}'? crashed": "worker 'gw2' crashed while running 'tests/test_big.py::test_load'",
            r"node down: Not properly terminated": "[gw2] node down: Not properly terminated",
        },
    ),
    Signature(
        Kind.WORKER_LOST,
        "Dask, Ray and Spark",
        "If its workers run in other pods, give those more memory instead.",
        {
            r"KilledWorker": "distributed.scheduler.KilledWorker: Attempted to run task 9 on 3 different workers",
            r"exceeded \d\d% memory budget": "distributed.nanny - WARNING - Worker exceeded 95% memory budget.",
            r"WorkerCrashedError": "ray.exceptions.WorkerCrashedError: The worker died unexpectedly",
            r"actor (?:is dead because its worker process has died|died unexpectedly)": "The actor died unexpectedly",
            r"worker died or was killed": "A worker died or was killed while executing a task",
            r"Python worker exited unexpectedly": "SparkException: Python worker exited unexpectedly (crashed)",
            r"workers? died while": "all those workers died while running it",
            r"Answer from Java side is empty": "py4j.protocol.Py4JNetworkError: Answer from Java side is empty",
        },
    ),
    Signature(
        Kind.WORKER_LOST,
        "build daemons and bundlers",
        _IF_NOT,
        {
            r"daemon (?:has )?disappeared": "Gradle build daemon disappeared unexpectedly",
            r"daemon has been unexpectedly lost": "Connection to the Kotlin daemon has been unexpectedly lost.",
            r"could not (?:receive a message from|dispatch a message to) the daemon": (
                "Could not receive a message from the daemon."
            ),
            r"\bworker (?:process )?(?:crashed|is lost|was lost)": "Worker crashed",
            r"A jest worker process .{0,40}was terminated": (
                "A jest worker process (pid=9) was terminated by another process"
            ),
            r"renderer process just crashed": "We detected that the Chromium Renderer process just crashed.",
            r"forked VM terminated without": "The forked VM terminated without properly saying goodbye.",
            r"call retries were exceeded": "Error: Call retries were exceeded",
            r"jest worker encountered \d{1,3} child process": "Jest worker encountered 4 child process exceptions",
            r"the service (?:was stopped|is no longer running)": "[vite:esbuild] The service was stopped: write EPIPE",
            r"because the process exited too early": "The build failed because the process exited too early.",
            r"child node \"?\d{1,3}\"? exited prematurely": (
                'MSBUILD : error MSB4166: Child node "2" exited prematurely.'
            ),
            r"test host process crashed": "The active test run was aborted. Reason: Test host process crashed",
        },
    ),
    Signature(
        Kind.WORKER_LOST,
        "R, Julia and Ruby",
        _IF_NOT,
        {
            r"did not deliver (?:a )?results?": "scheduled cores 1, 2 did not deliver results",
            r"Error in unserialize\((?:node\$con|socklist)": (
                "Error in unserialize(node$con) : error reading from connection"
            ),
            r"failed to retrieve the (?:result|value) of Multi": "Failed to retrieve the result of MulticoreFuture",
            r"R session crashed": "callr subprocess failed: R session crashed",
            r"no process exists with this PID": "Post-mortem diagnostic: No process exists with this PID",
            r"ProcessExitedException": "ERROR: ProcessExitedException(2)",
            r"Parallel::DeadWorker": "Parallel::DeadWorker: Parallel::DeadWorker",
        },
    ),
    Signature(
        Kind.WORKER_LOST,
        "any supervisor",
        _IF_NOT,
        {
            rf"{_WORKER}.{{0,60}}(?:died|exited|terminated|stopped|killed) unexpectedly": (
                "DataLoader worker (pid(s) 9) exited unexpectedly"
            ),
            r"(?:worker|child|subprocess).{0,60}(?:exited|terminated|died) prematurely": (
                "A child process exited prematurely"
            ),
            r"\bworkers? (?:process )?(?:\S{1,40} )?died\b": "RuntimeError: worker 3 died",
            rf"{_WORKER}.{{0,60}} no longer alive": "Worker process 3 is no longer alive",
            rf"{_WORKER}.{{0,60}}(?:terminated|exited|ended|died) ab(?:normal|rupt)ly": (
                "One of the worker processes has been terminated abnormally"
            ),
            r"(?:compiler?|daemon|worker)(?: server)?(?: process)? (?:has )?crashed": "Compiler server process crashed",
            r"worker (?:\S{1,20} )?is (?:dead|gone|6 feet under)": "Some background worker is 6 feet under.",
            r"worker exited before finishing": "Error: Worker exited before finishing task",
            r"\[ERR_IPC_CHANNEL_CLOSED\]": "Error [ERR_IPC_CHANNEL_CLOSED]: Channel closed",
            # Spark's master says "Telling app of lost worker" in an orderly shutdown too.
            r"(?<!Telling app of )\blost (?:connection to )?(?:a |the )?worker": "error: lost worker 3",
            r"worker.{0,20} (?:vanished|disappeared)": "Worker 3 disappeared",
            rf"{_WORKER}.{{0,40}} unexpectedly (?:died|exit|terminated)": ("A worker 'io00' unexpectedly died"),
            r"(?:worker|subprocess).{0,40}(?:has|have|abruptly) died": (
                "One of the subprocesses has abruptly died during map operation."
            ),
        },
        unless=r"(?:code|status)\W{1,3}[0-8]\b",
    ),
)
