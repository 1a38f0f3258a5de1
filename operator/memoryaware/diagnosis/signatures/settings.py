"""Tools that stop at a memory setting or a ceiling of their own, whatever the container's limit."""

from memoryaware.diagnosis.signatures.model import Kind, Signature


def _ceiling(tool: str, what: str, advice: str, wordings: dict[str, str]) -> Signature:
    return Signature(Kind.CEILING, tool, advice, wordings, what=what)


def _setting(tool: str, setting: str, wordings: dict[str, str], advice: str = "") -> Signature:
    advice = advice or f"More memory would not help until {setting} is raised."
    return Signature(Kind.SETTING, tool, advice, wordings, what=f"reached {tool}'s own limit", setting=setting)


SIGNATURES = (
    _ceiling(
        "the JVM",
        "asked the JVM for too large an array",
        "More memory would not help: no heap size allows such an array. Split the data.",
        {
            r"array size exceeds VM limit": "java.lang.OutOfMemoryError: Requested array size exceeds VM limit",
            r"required (?:array )?(?:size|length).{0,40}(?:too large|exceeds)": (
                "OutOfMemoryError: Required array size too large"
            ),
            r"UTF16 String size is": "java.lang.OutOfMemoryError: UTF16 String size is 1207959550, should be less",
            r"OutOfMemoryError: (?:Overflow: )?String length out": (
                "OutOfMemoryError: Overflow: String length out of range"
            ),
        },
    ),
    _ceiling(
        "the JVM",
        "ran out of JVM class space",
        "More memory would not help: a flag sets that space. Raise it, as in -XX:MaxMetaspaceSize.",
        {
            r"OutOfMemoryError\W{1,3}(?:Metaspace|PermGen)": "java.lang.OutOfMemoryError: Metaspace",
            r"out of JVM Metaspace": "The Daemon will expire after running out of JVM Metaspace.",
            r"^>? ?Metaspace$": "> Metaspace",
        },
    ),
    _ceiling(
        "the JVM",
        "ran out of JVM class space",
        "More memory would not help until -XX:CompressedClassSpaceSize is raised, with any -XX:MaxMetaspaceSize.",
        {r"OutOfMemoryError\W{1,3}Compressed class": "java.lang.OutOfMemoryError: Compressed class space"},
    ),
    _ceiling(
        "the JVM",
        "filled the JVM's code cache",
        "More memory would not help until -XX:ReservedCodeCacheSize is raised.",
        {r"out of space in CodeCache": "java.lang.VirtualMachineError: Out of space in CodeCache for adapters"},
    ),
    _ceiling(
        "PHP",
        "reached PHP's memory_limit",
        "More memory would not help until memory_limit is raised in the PHP settings.",
        {
            r"allowed memory size of \d{1,20} bytes exhausted": "Allowed memory size of 134217728 bytes exhausted",
            r"fatal error: allowed memory size of$": "Fatal error: Allowed memory size of",
        },
    ),
    _ceiling(
        "V8, WebAssembly, .NET and others",
        "asked for more than its runtime can address",
        "More memory would not help: the runtime has a fixed maximum. Split the data, or stream it.",
        {
            r"invalid (?:string|array|typed array) length": "RangeError: Invalid string length",
            r"cannot create a string longer than": "Error: Cannot create a string longer than 0x1fffffe8 characters",
            r"invalid (?:table size|size error)": (
                "FATAL ERROR: invalid table size Allocation failed - JavaScript heap out of memory"
            ),
            r"cannot enlarge memory arrays": "Aborted(Cannot enlarge memory arrays to size 2147487744 bytes (OOM).)",
            r"WebAssembly\.\w{1,20}\(\): .{0,40}(?:memory|allocate)": (
                "RangeError: WebAssembly.instantiate(): Out of memory"
            ),
            r"array dimensions exceeded supported": (
                "System.OutOfMemoryException: Array dimensions exceeded supported range."
            ),
            r"std::bad_array_new_length": "what():  std::bad_array_new_length",
            r"array is too big": (
                "ValueError: array is too big; `arr.size * arr.dtype.itemsize` is larger than the maximum"
            ),
            r"integer overflow when calculating the amount": (
                "Integer overflow when calculating the amount of memory to allocate"
            ),
        },
    ),
    _setting(
        "STAR",
        "--limitBAMsortRAM",
        {
            r"not enough memory for BAM sorting": "EXITING because of fatal ERROR: not enough memory for BAM sorting:",
            r"at least --limitBAMsortRAM": "SOLUTION: re-run STAR with at least --limitBAMsortRAM 50000000000",
        },
    ),
    _setting(
        "STAR",
        "--limitGenomeGenerateRAM",
        {r"limitGenomeGenerateRAM.{0,30}(?:too small|not less)": "limitGenomeGenerateRAM=31000000000is too small"},
    ),
    _setting(
        "DuckDB",
        "max_temp_directory_size",
        {
            r"failed to offload data block": "Out of Memory Error: failed to offload data block of size 256.0 KiB",
            r"set by the 'max_temp_directory_size'": "This limit was set by the 'max_temp_directory_size' setting.",
        },
        "Its spill folder is full, not its memory. Raise max_temp_directory_size, or give that folder a larger volume.",
    ),
    _setting(
        "ImageMagick",
        "policy.xml",
        {r"cache resources exhausted": "convert: cache resources exhausted `a.png'"},
        "More memory would not help until the memory and disk limits in policy.xml are raised.",
    ),
    _setting(
        "Spark",
        "spark.driver.maxResultSize",
        {r"bigger than spark\.driver\.maxResultSize": "is bigger than spark.driver.maxResultSize"},
    ),
    _setting(
        "Spark",
        "spark.kryoserializer.buffer.max",
        {r"Kryo serialization failed: Buffer overflow": "Kryo serialization failed: Buffer overflow. Available: 0"},
    ),
    _setting(
        "Flink",
        "taskmanager.memory.network.max",
        {r"insufficient number of network buffers": "Insufficient number of network buffers"},
        "Raise taskmanager.memory.network.fraction, and taskmanager.memory.network.max if that caps it.",
    ),
    _setting(
        "R's future",
        "future.globals.maxSize",
        {r"future\.globals\.maxSize": "too large (option 'future.globals.maxSize')"},
    ),
    _setting("R", "--max-ppsize", {r"protection stack overflow": "Error: protect(): protection stack overflow"}),
    _setting(
        "TeX",
        "texmf.cnf",
        {r"TeX capacity exceeded": "! TeX capacity exceeded, sorry [main memory size=5000000]."},
        "More memory would not help until that size is raised in texmf.cnf. "
        "For main memory, raise extra_mem_top and extra_mem_bot: main_memory counts only when a format is built.",
    ),
    _setting(
        "Gaussian",
        "%mem",
        {r"out-of-memory error in routine": "Out-of-memory error in routine UFChkP (IEnd= 9 MxCore= 5)"},
    ),
    _setting(
        "the Kafka producer",
        "buffer.memory",
        {r"within the configured max blocking time": "No memory within the configured max blocking time"},
        "More memory would not help: the brokers are slower than the producer. Raise buffer.memory or max.block.ms.",
    ),
    _setting(
        "DataFusion",
        "its memory pool's size",
        {
            r"Resources exhausted: (?:Failed to|Additional) alloc": "Resources exhausted: Failed to allocate",
            r"ResourcesExhausted\(\"(?:Failed to|Additional) alloc": 'ResourcesExhausted("Failed to allocate 9 bytes")',
        },
    ),
    _setting(
        "SBCL",
        "--dynamic-space-size",
        {r"heap exhausted(?: during| \(no more|, game over)": "Heap exhausted during garbage collection: 0 bytes"},
    ),
    _setting("GHC", "+RTS -M", {r"current maximum heap size is": "Current maximum heap size is 1073741824 bytes"}),
    _setting("CD-HIT", "-M", {r"please set -M option": "not enough memory, please set -M option greater than 900"}),
    _setting("ORCA", "%maxcore", {r"increase MaxCore": "Not enough memory available! Please increase MaxCore"}),
    _setting("GAP", "-o", {r"reached the pre-set memory limit": "Error, reached the pre-set memory limit"}),
    _setting("Erlang", "max_heap_size", {r"maximum heap size reached": "Context: maximum heap size reached"}),
    _setting("MUMPS", "ICNTL(14)", {r"\bINFOG?\(1\) ?= ?-9\b": "MUMPS returned INFO(1) = -9"}),
    _setting("Bowtie", "--chunkmbs", {r"exhausted best-first chunk memory": "Exhausted best-first chunk memory"}),
    _setting(
        "libFuzzer", "-rss_limit_mb", {r"libFuzzer: out-of-memory": "ERROR: libFuzzer: out-of-memory (used: 2049Mb)"}
    ),
    _setting(
        "xz or zstd",
        "--memory",
        {
            r"memory usage limit (?:was )?reached": "xz: big.xz: Memory usage limit reached",
            r"frame requires too much memory": (
                "zstd: Decoding error (36) : Frame requires too much memory for decoding"
            ),
        },
    ),
    _setting(
        "OpenSSL's scrypt",
        "maxmem",
        {r"envelope routines.{0,40}memory limit": "digital envelope routines::memory limit exceeded"},
    ),
    Signature(
        Kind.SETTING,
        "any program",
        "More memory would not help until the setting that it names is raised.",
        {
            r"(?:increas|rais)(?:e|ing) (?:the )?(?:value of )?['\"`]?--?[\w-]{0,30}(?:mem|ram)": (
                "Not enough memory: please increase --max-mem"
            ),
            r"exceed(?:s|ed) (?:the )?(?:configured|specified|user.\w{1,10}) .{0,20}memory": (
                "The table exceeds the configured maximum memory"
            ),
            r"(?:configured|specified|user.\w{1,10}) memory limit.{0,40}(?:exceeded|reached|too)": (
                "The configured memory limit of 2G was exceeded"
            ),
        },
        what="reached a memory setting of its own",
        sure=False,
    ),
)
