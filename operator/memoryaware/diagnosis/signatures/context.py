"""Words around a vague message about memory that show whose memory it is. Alone, they mean nothing."""

from memoryaware.diagnosis.signatures import devices, limits
from memoryaware.diagnosis.signatures.model import Kind, Signature

_OPTION = r"['\"`]?(?:--?[a-z][\w-]{0,40}|[a-z]{1,20}[_.][a-z][\w.]{1,60})"

SIGNATURES = (
    Signature(
        Kind.DEVICE,
        "GPU libraries",
        devices.ADVICE,
        {
            r"cuda[\w/.-]{0,120}\.(?:h|hpp|c|cc|cpp|cu|cuh|rs|jl|pyx)\b": "in /src/gpu_utils/cuda_mem_utils.h",
            r"gpu[\w/.-]{0,120}\.(?:h|hpp|c|cc|cpp|cu|cuh|rs|jl|pyx)\b": "in /src/tree/gpu_hist.cc:88",
            r"(?<![\w/.+-])\w{0,20}cuda\w{0,30}(?:::|\(| ?error|exception)": "an instance of 'CUDA::error'",
            r"\b(?:rmm|cudf|cuml|cugraph|cupy|cuvs|pylibcudf|numba/cuda|cupy_backends)[/.:]": 'File "rmm/buffer.pyx"',
            r"\b(?:thrust|cub|sycl|opencl|amdgpu|nccl)\b": "thrust::reduce failed",
            r"(?<![\w/.-])gpu.{0,40}(?:fail|error|memory)": "A GPU-function failed to execute.",
            r"XlaRuntimeError": "jaxlib.xla_extension.XlaRuntimeError: INTERNAL",
            r"tensorflow\.python\.framework\.errors": "tensorflow.python.framework.errors_impl.InternalError",
        },
        unless=devices.HOST + r"|no gpu|gpu.{0,20}not (?:found|available)",
        sure=False,
    ),
    Signature(
        Kind.SERVER,
        "a database or service",
        "Make the request lighter, or give the server more memory.",
        {
            r"\bSQL\b.{0,40}(?:error|exception|fail)": "SQL compilation error",
            r"(?:error|exception|fail).{0,60}\b(?:SQL|quer(?:y|ies)|statement)\b": "Error executing SQL:",
            r"\bquer(?:y|ies)\b.{0,80}(?:memory|fail|error|abort|cancel)": "Query was cancelled",
            r"memory (?:to|for) (?:\w{1,10} ){0,2}query\b": "It lacks host memory to execute the query",
            r"\b(?:server|broker|coordinator|warehouse)\b.{0,60}(?:memory|error|fail)": "the server is low on memory",
            r"\b(?:jdbc|odbc|sqlalchemy|dbapi)\b": "sqlalchemy.exc.DBAPIError",
            r"(?:Operational|Programming|Client|HTTP|Api)Error\b": "OperationalError:",
            r"\b(?:POST|PUT|GET) \"?https?://": 'Post "http://influx:8086/query"',
            r"\b(?:response|reply)\b.{0,30}(?:body|error|[45]\d\d\b)": "unexpected response: 507",
        },
        unless=r"sqlite|duckdb|\bh2\b|datafusion|polars|sequence|blast|\b(?:bazel|daemon|language|dev|build) server"
        r"|server VM",
        sure=False,
    ),
    Signature(
        Kind.SETTING,
        "any program",
        "More memory would not help until the setting that it names is raised.",
        {
            rf"(?:increas|rais)(?:e|ing) (?:the )?(?:value of |parameter |option |setting )?{_OPTION}": (
                "Try increasing max_cache_size"
            ),
            r"(?:increas|rais)(?:e|ing) .{0,60}\b(?:parameter|option|setting|keyword|flag)\b": (
                "Increase the MEMORY keyword"
            ),
            r"\b(?:may|can) (?:be )?(?:set|change)d? .{0,60}\b(?:parameter|option|setting)\b": (
                "You may set it by the 8-th parameter"
            ),
            rf"\b(?:limit|maximum|budget)\b.{{0,40}}(?:set|given|specified) (?:by|with|in) (?:the )?{_OPTION}": (
                "over the limit set by --budget"
            ),
            r"\bplease (?:set|use|specify|adjust) .{0,40}(?:option|parameter|setting)\b": "Please set the cache option",
            r"\b(?:use|set|with|try|specify|see) (?:the )?['\"`]?--?[\w-]{0,20}(?:memory|ram\b|mem-|max.?mem)": (
                "Use --memory to set a higher value"
            ),
            r"(?:\b|_)(?:max_?(?:mem\w{0,10}|core)|mem(?:ory)?_limit|cache_?max)\b": "current max_memory 4000 MB",
            r"(?:allowed|permitted|limited) by ['\"`]?--?[a-z]": "more than allowed by --buffer-size",
            r"--[\w-]{0,20}mem[\w-]{0,20} (?:flag|option|parameter)": "The --memory flag may be helpful.",
            r"due to (?:the )?memory limit": "Unable to get a buffer due to memory limit",
            r"\b(?:galloc:|MA_(?:alloc|push)_get|GLOBAL ERROR fehler)": "GLOBAL ERROR fehler on processor 0",
            rf"(?:higher|larger|bigger) (?:value (?:of|for) )?{_OPTION}": "Rerun with a larger --table-size",
        },
        what="reached a memory setting of its own",
        # A program that asks for a smaller setting wants to use less, so it did run short.
        unless=r"memory available|-Xmx|max.old.space|docker|container|sbatch|--mem\b|\b(?:smaller|reduc|decreas)",
        sure=False,
    ),
    Signature(
        Kind.OTHER_LIMIT,
        "Linux",
        "Read the lines around it for the limit's name.",
        {
            r"\bulimit -[lnus]\b": "check ulimit -l",
            r"RLIMIT_(?:MEMLOCK|NOFILE|NPROC|STACK|AS|DATA)": "RLIMIT_NOFILE is 1024",
            r"\b(?:ibv_|rdma_|bpf|ebpf|setsockopt|shmget|epoll_ctl|inotify_|conntrack|netlink)": "shmget failed",
            r"\b(?:socket(?:\(\))?: |sendmsg|sendto\b|pthread_key_create|EAL: |tcp_mem|optmem_max)": (
                "pthread_key_create failed"
            ),
            r"\b(?:lock table|JIT stack|stack limit)\b": "Lock table is out of available locks",
            r"\b(?:insmod|modprobe|ip6?tables|nftables|ipset|setns|unshare|shmat|mq_open|keyctl)\b": (
                "insmod: ERROR: could not insert module a.ko"
            ),
        },
        what="reached a limit of the kernel's that is reported in memory's words",
        sure=False,
    ),
    Signature(
        Kind.OTHER_LIMIT,
        "Linux",
        "So small a mapping usually fails at vm.max_map_count. Map fewer files, or raise that setting on the nodes.",
        {
            r"\bmmap (?:of )?[\d.]{1,7} ?KiB": "Cannot mmap 4.00 KiB., errno: 12",
            r"\bmmap file .{0,300}(?:length|size)\W{1,2}\d{1,7}\b": "mmap file 'a.spa' (length=4437816)",
        },
        what="could not add a memory mapping",
        sure=False,
    ),
    # The kernel enforces the container's limit without a word, so a limit that a message names is another one.
    Signature(
        Kind.OTHER_LIMIT,
        "any program",
        "Look for that limit in the program's settings, or in those of the server that it calls.",
        {
            r"mem(?:ory)?.(?:limit|quota|budget|cap)\b.{0,40}(?:exceeded|reached|exhausted)": "memory budget exceeded",
            r"(?:exceed|reach)\w{0,3} (?:\w{1,10} ){0,2}memory.(?:limit|quota|budget|cap)\b": ("Exceeded memory limit"),
        },
        what="reached a memory limit that is probably not the container's",
        unless=r"container|cgroup|kill|\b(?:job|pod|build|system|slurm\w{0,5})\b",
        sure=False,
    ),
)

# Where a container has a GPU, a vague message is more likely about that: at its own limit a container is killed.
ON_A_GPU = Signature(
    Kind.DEVICE,
    "a container with a GPU",
    f"{devices.ADVICE} If it was the container's memory after all, add this wording to memory.errorPatterns.",
    {},
    what="seems to have run out of GPU memory",
    unless=devices.HOST + r"|cannot allocate memory|ENOMEM|\b(?:m|c|re)alloc|\bRAM\b|system|\bCPU\b",
    sure=False,
)

# A write to /dev/shm fails like any other, and often names no path. The call that made it shows where it went.
IN_SHARED_MEMORY = Signature(
    Kind.SHARED_MEMORY,
    "Python and C libraries",
    limits.SHARED_MEMORY_ADVICE,
    {r"SemLock|SharedMemory|shm_open|sem_open|multiprocessing/(?:synchronize|shared_memory|heap)\.py": "SemLock("},
    sure=False,
)
