"""Limits other than memory, many of which are reported in memory's words."""

from memoryaware.diagnosis.signatures.model import Kind, Signature

SHARED_MEMORY_ADVICE = (
    "A higher memory limit does not enlarge /dev/shm, which is 64Mi by default. "
    "Mount an emptyDir with medium: Memory there, or raise its sizeLimit. Its files count against the memory limit."
)
PROCESSES_ADVICE = (
    "This is usually a PID limit, which more memory does not lift. "
    "Start fewer threads, or ask for a higher podPidsLimit on the nodes."
)
_REFUSED = (
    r"cannot allocate|out ?of ?memory|ENOMEM|(?:errno|error)\W{1,3}-?12\b|fail|too low|exceed|unable|insufficient"
)
_FULL = r"no space left|too small|not enough|insufficient|exceeds|out of (?:space|memory)|ENOSPC|is full"
_AGAIN = r"Resource temporarily unavailable|EAGAIN|errno\W{1,3}11\b"


def _limit(name: str, advice: str, wordings: dict[str, str], also: str = "") -> Signature:
    return Signature(Kind.OTHER_LIMIT, "Linux", advice, wordings, what=f"reached {name}", also=also)


# The program never ran, so the reason that follows is not its own.
NOT_STARTED = (
    Signature(
        Kind.ARCHITECTURE,
        "the container runtime",
        "A script whose first line is not #! fails in the same way.",
        {
            r"exec format error": "exec /app/run: exec format error",
            r"cannot execute binary file": "/bin/sh: /app/run: cannot execute binary file",
            r"^qemu-\w{1,10}: Could not open '/lib": "qemu-x86_64: Could not open '/lib64/ld-linux-x86-64.so.2'",
            r"(?-i:ELF)\S{0,40}: not found": "/app/run: line 1: ELF: not found",
            r"rosetta error: failed to open elf": "rosetta error: failed to open elf at /lib64/ld-linux-x86-64.so.2",
        },
    ),
    Signature(
        Kind.START,
        "the kernel",
        "Its arguments and variables are too large: one may hold 128 KiB. Pass the data in a file.",
        {r"\bexec\b.{0,240}argument list too long": "exec /usr/bin/python3: argument list too long"},
    ),
    Signature(
        Kind.START,
        "the container runtime",
        "Check the file, its interpreter, its line ends and its permissions, and the container's securityContext.",
        {
            r"exec user process caused": 'exec user process caused "no such file or directory"',
            r"^\[FATAL tini \(\d{1,9}\)\] exec ": "[FATAL tini (7)] exec /app/run failed: No such file or directory",
            r"^(?-i:exec) [^ ]{1,200}: [a-z]": "exec /run.sh: no such file or directory",
        },
    ),
)

SIGNATURES = (
    _limit(
        "the limit on locked memory (ulimit -l)",
        "Add the IPC_LOCK capability and run it as root, or raise LimitMEMLOCK for the nodes' container runtime.",
        {
            r"ibv_(?:reg_mr|create_(?:cq|qp|srq))": (
                "NCCL WARN Call to ibv_reg_mr failed with error Cannot allocate memory"
            ),
            r"\bmlock(?:all)?\b": "mlockall: Cannot allocate memory",
            r"memlock": "failed to create map: RLIMIT_MEMLOCK may be too low",
            r"locked.memory": "The OpenFabrics BTL failed to initialize while trying to allocate some locked memory.",
            r"\block (?:\w{1,10} )?memory": "Unable to lock JVM Memory: error=12, reason=Cannot allocate memory",
            r"io_uring": "panic: io_uring_setup: cannot allocate memory",
            r"regist(?:er|ering) (?:mr|memory|buffers|region)": "Unable to register memory: Cannot allocate memory",
            r"\b(?:fi_mr_reg\w{0,4}|perf_event_open|bpf_map_create)\(": "fi_mr_reg() failed: Cannot allocate memory",
        },
        also=_REFUSED,
    ),
    _limit(
        "the node's limit on inotify watches",
        "Watch fewer files, or raise fs.inotify.max_user_watches and max_user_instances on the nodes.",
        {
            r"number of file watchers": "Error: ENOSPC: System limit for number of file watchers reached",
            r"inotify.{0,120}(?:limit|no space|too many)": "OSError: [Errno 28] inotify watch limit reached",
            r"watch(?:er)?\b.{0,120}(?:no space left|ENOSPC|too many open)": (
                "cannot create watcher: too many open files"
            ),
            r"add (?:a |an )?watch.{0,200}errno.?28": "Unable to add watch for path /data, errno 28",
        },
    ),
    Signature(
        Kind.PROCESSES,
        "any program",
        "It was forbidden, not short of PIDs. An old seccomp profile refuses clone3: upgrade the container runtime.",
        {r"pthread_create.{0,80}\bEPERM": "Failed to start thread - pthread_create failed (EPERM)"},
        sure=False,
    ),
    Signature(
        Kind.ORDINARY,
        "any program",
        "A seccomp profile that is older than the image's C library refuses clone3. Upgrade the container runtime.",
        {r"pthread_create.{0,80}not permitted": "pthread_create failed for thread 1 of 24: Operation not permitted"},
        what="that it was forbidden to start a thread",
    ),
    _limit(
        "the number of threads that its OpenBLAS was built for",
        "Set OPENBLAS_NUM_THREADS or OMP_NUM_THREADS lower, or call it from fewer threads.",
        {r"allocate too many memory regions": "BLAS : you tried to allocate too many memory regions."},
    ),
    Signature(
        Kind.OTHER_LIMIT,
        "jemalloc",
        "Use a build of jemalloc for this node's page size.",
        {r"unsupported system page size": "<jemalloc>: Unsupported system page size"},
        what="cannot work with the node's page size",
    ),
    _limit(
        "the limit on open files (ulimit -n)",
        "Close files sooner, or raise ulimit -n.",
        {
            r"too many open files": "OSError: [Errno 24] Too many open files",
            r"\bEMFILE\b": "Error: spawn EMFILE",
            r"out of file descriptors": "accept: out of file descriptors",
            r"received 0 items of ancdata": "RuntimeError: received 0 items of ancdata",
        },
    ),
    _limit(
        "a limit on open files (ulimit -n) that is too high for it",
        "It sizes a table by that limit. Start it with ulimit -n 65536.",
        {r"allocate file descriptor table": "unable to allocate file descriptor table - out of memory"},
    ),
    _limit(
        "the node's limit on memory mappings (vm.max_map_count)",
        "Map fewer files, or raise that setting on the nodes.",
        {
            r"max_map_count": "max virtual memory areas vm.max_map_count [65530] is too low",
            r"OutOfMemoryError: Map failed": "Caused by: java.lang.OutOfMemoryError: Map failed",
            r"failed to (?:set up alternative stack|allocate a) guard page": "failed to allocate a guard page",
        },
    ),
    Signature(
        Kind.OTHER_LIMIT,
        "Go, V8 and others",
        "A reservation takes no memory. Raise or remove ulimit -v.",
        {
            r"to reserve (?:page \w{1,10}|virtual|arena) (?:memory|address|space)": (
                "fatal error: failed to reserve page summary memory"
            ),
        },
        what="could not reserve address space",
        sure=False,
    ),
    _limit(
        "the limit on huge pages",
        "Request hugepages-2Mi or hugepages-1Gi in its resources, or turn huge pages off in the program.",
        {r"huge.?(?:pages?|tlb)": "mmap with MAP_HUGETLB failed: Cannot allocate memory"},
        also=r"cannot allocate|ENOMEM|no (?:free|available)|not enough|cannot get",
    ),
    _limit(
        "the loader's fixed space for thread-local storage",
        "Load that library first, with LD_PRELOAD.",
        {r"in static TLS block": "ImportError: libgomp.so.1: cannot allocate memory in static TLS block"},
    ),
    _limit(
        "the limit of its stack",
        "Look for endless recursion, or raise ulimit -s or the runtime's stack size.",
        {
            r"StackOverflow(?:Error|Exception)": "java.lang.StackOverflowError",
            r"(?<!protection )stack overflow(?!\.com)": "fatal error: stack overflow",
            r"(?:parse|syntax) error.{0,20}memory exhausted": "syntax error, memory exhausted",
            r"overflowed its stack": "thread 'main' has overflowed its stack",
            r"C stack usage": "Error: C stack usage  7971092 is too close to the limit",
            r"maximum call stack size": "RangeError: Maximum call stack size exceeded",
        },
    ),
    _limit(
        "a limit of the kernel's on keys, sockets or semaphores",
        "The disk is not full. Raise that limit on the nodes.",
        {
            r"session key": "could not create session key: disk quota exceeded",
            r"semget": "semget failed: No space left on device",
            r"create semaphores": "FATAL:  could not create semaphores: No space left on device",
        },
        also=r"no space left|quota exceeded",
    ),
    Signature(
        Kind.OTHER_LIMIT,
        "a GPU kernel",
        "Use smaller blocks or fewer stages. This is memory on the chip, not /dev/shm.",
        {
            r"out of resource: shared memory": "OutOfResources: out of resource: shared memory, Required: 131072",
            r"too much shared (?:data|memory)": "ptxas error: Entry function uses too much shared data",
        },
        what="reached the limit on a GPU kernel's shared memory",
    ),
    Signature(
        Kind.SHARED_MEMORY,
        "PyTorch, NCCL and others",
        SHARED_MEMORY_ADVICE,
        {
            r"(?:fail|error|unable).{0,300}--shm-size": "Failed to increase the pool size. Use the --shm-size flag",
            r"mm_iface failed to allocate": "UCX ERROR mm_iface failed to allocate receive FIFO",
            r"ORA-00845": "ORA-00845: MEMORY_TARGET not supported on this system",
            r"insufficient shared memory": "This might be caused by insufficient shared memory (shm).",
            r"killed by signal: Bus error": "DataLoader worker (pid 9) is killed by signal: Bus error.",
            r"unable to (?:write to|resize) file </torch_": "RuntimeError: unable to write to file </torch_9_1>",
            r"while (?:creating|attaching to) shared memory segment": (
                "Error while creating shared memory segment nccl-shm"
            ),
            r"(?:unable|failed) to allocate shared memory": (
                "RuntimeError: unable to allocate shared memory(shm) for file"
            ),
            r"NCCL WARN .{0,40}(?:posix_fallocate|/dev/shm)": (
                "NCCL WARN Call to posix_fallocate failed : No space left"
            ),
        },
    ),
    Signature(
        Kind.SHARED_MEMORY,
        "any program",
        SHARED_MEMORY_ADVICE,
        {
            r"/dev/shm": "ValueError: The configured object store size exceeds /dev/shm size",
            r"shared.memory": 'could not resize shared memory segment "/PostgreSQL.1": No space left on device',
            r"\bshm_open": "shm_open failed: No space left on device",
            r"SemLock": "_multiprocessing.SemLock: No space left on device",
            r"\bshm(?:fs|em)?\b(?![.-])": "failed to allocate 8447 bytes in shm: Out of memory",
            r"interprocess": "boost::interprocess_exception: No space left on device",
        },
        also=_FULL,
    ),
    Signature(
        Kind.SHARED_MEMORY,
        "Ray",
        "Raise object_store_memory and the size of /dev/shm on Ray's nodes, or give it disk to spill to.",
        {r"ObjectStoreFullError": "ray.exceptions.ObjectStoreFullError: Failed to put object"},
        what="filled Ray's object store",
        sure=False,
    ),
    Signature(
        Kind.SHARED_MEMORY,
        "Chrome",
        f"{SHARED_MEMORY_ADVICE} Chrome can also do without it: pass --disable-dev-shm-usage.",
        {
            r"session deleted because of page crash": "unknown error: session deleted because of page crash",
            r": (?:page|target|tab) crashed": "Error: Page crashed!",
        },
        what="lost a browser tab, which often means that /dev/shm is full",
        sure=False,
    ),
    Signature(
        Kind.PROCESSES,
        "any program",
        PROCESSES_ADVICE,
        {
            r"fork": "bash: fork: retry: Resource temporarily unavailable",
            r"thread": "libgomp: Thread creation failed: Resource temporarily unavailable",
            r"spawn": "Error: spawn git EAGAIN",
        },
        also=_AGAIN,
        unless=r"\b(?:in )?thread ['\"]|\[[^\]]{0,40}thread|\b(?:read|recv|write|send|lock|socket)\b",
    ),
    Signature(
        Kind.PROCESSES,
        "the JVM, Python, Go and shells",
        PROCESSES_ADVICE,
        {
            r"unable to create (?:new )?native thread": "java.lang.OutOfMemoryError: unable to create native thread",
            r"can't start new thread": "RuntimeError: can't start new thread",
            r"failed to create new OS thread": "runtime: failed to create new OS thread (have 9 already; errno=11)",
            r"cannot create (?:worker )?GC thread": "# Cannot create GC thread. Out of system resources.",
            r"failed to create a thread": "java.lang.OutOfMemoryError: Failed to create a thread: retVal -1073741830",
            r"can(?:no|')t fork": "sh: can't fork",
            r"pthread_create?(?:\(\))?:? (?:has )?(?:failed|error)": "worker thread: pthread_create failed",
            r"(?:failed to|unable to|could not|cannot|can't) (?:create|spawn|start) (?:a |new |worker )?thread": (
                "failed to spawn thread"
            ),
            r"what\(\): {1,3}Resource temporarily unavailable": "what():  Resource temporarily unavailable",
            r"ThreadPoolBuildError.{0,80}code: 11": "ThreadPoolBuildError { kind: IOError(Os { code: 11",
            r"System unable to allocate necessary resources for OMP": (
                "System unable to allocate necessary resources for OMP"
            ),
        },
        unless=r"(?:t fork|(?<!native )thread\b|pthread_create).{0,80}allocate memory|t fork.{0,80}memory",
        # A seccomp profile or ulimit -v gives the same words. Only EAGAIN, above, points to a limit on processes.
        sure=False,
    ),
    Signature(
        Kind.PROCESSES,
        "any program",
        PROCESSES_ADVICE,
        {r"(?:panic|fatal).{0,160}resource temporarily unavailable": "panic: Resource temporarily unavailable"},
        what="seems to have been refused another process or thread",
        unless=r"\b(?:read|recv|write|send|lock|socket|connect|accept|std(?:in|out|err))|flock",
        sure=False,
    ),
    Signature(
        Kind.VOLUME,
        "any program",
        "Make it larger, or write less to it.",
        {
            r"no space left": "OSError: [Errno 28] No space left on device: '/data/out.bam'",
            r"\bENOSPC\b": "npm ERR! code ENOSPC",
            r"disk quota exceeded": "cp: error writing '/data/x': Disk quota exceeded",
            r"\(Quota exceeded\)": "/data/x: hPutBuf: permission denied (Quota exceeded)",
            r"disk (?:is )?full": "sqlite3.OperationalError: database or disk is full",
            r"(?:not enough|insufficient|out of|no) (?:free )?disk space": (
                "OSError: Not enough disk space. Needed: 9 GiB"
            ),
            r"enough (?:free )?space (?:in /|on (?:the )?(?:disk|device))": (
                "You don't have enough free space in /var/cache/."
            ),
            r"storage (?:is )?(?:exhausted|full)": "err: storage exhausted while writing file",
            r"(?:file ?system|volume|partition|device) (?:is )?full": "write failed, file system is full",
            r"(?:not enough|insufficient|out of) (?:free )?(?:disk|storage|temporary|temp|scratch) space": (
                "ran out of temporary space"
            ),
            r"(?:not enough|insufficient|out of|no|n't have enough) (?:free |available )?space (?:\w{1,10} ){0,2}"
            r"(?:on|in|at|under) (?:the )?(?:\W?/|disk|drive|device|volume|file ?system|te?mp|director|target|dest)": (
                'There is not enough free space on "/tmp"'
            ),
            r"(?:enough|low|lack of|insufficient) (?:\w{1,10} )?disk.space": "Cannot write. Enough disk space?",
            r"disk.space (?:is )?(?:too low|exhausted|insufficient|not enough)": "Error: disk space is too low",
            r"\bEDQUOT\b": "Error: EDQUOT, write",
            r"(?:NotEnough|Insufficient|OutOf|No)(?:Disk|Free)Space": "OutOfDiskSpaceException",
            r"could not find any valid local directory": "Could not find any valid local directory for spill0.out",
            r"(?:not enough|insufficient|no) (?:free|storage) space(?! in (?:the )?(?:buffer|heap|mem|pool|arena))": (
                "ERROR: insufficient free space for the download"
            ),
            r"(?:free|disk) space is (?:too low|below)": "FATAL: Free disk space is below the threshold",
            r"wrote only \d{1,20} of \d": "tar: a.bin: Wrote only 4096 of 10240 bytes",
            r"\d requested and \d{1,20} written": "OSError: 1000000 requested and 2345 written",
            r"disk-limit ex": "disk-limit exeeded!",
            r"(?:errno|errcode|os error)\W{1,3}28\b": "Error writing file '/tmp/MY1' (Errcode: 28)",
            r"\bStorageFull\b": "Error: Os { code: 28, kind: StorageFull }",
        },
        unless=r"\b(?:check|ensur|verif|make sure).{0,50}(?<!not )enough|(?<!n't)(?<!not) (?:is|has|have) enough",
    ),
)
