"""A program that ran out of the container's memory, and said so."""

import re

from memoryaware.diagnosis import heap
from memoryaware.diagnosis.signatures.model import Kind, Signature

_RAISE = "Raise its memory limit, or make it use less."
_SIZE = r"-?\d[\d,.]{0,26} ?(?:bytes?|[KMGTPE]i?B?|[KMG]bytes|words|elements)\b"
_CANNOT = (
    r"(?:fail(?:ed|ure|s)? (?:attempt )?to|unable to|can ?not|can't|could ?not|couldn't|error|failed|while|not able to"
    r"|problem|impossible to|(?:enough|insufficient|no) (?:space|room) to)"
)
_CANNOT_ALLOCATE = rf"{_CANNOT} (?:\w{{1,12}} )?(?:re-?|m|c)?alloc(?:ate|ating)?\b"
_NOT_MEMORY = (
    r"GC \(Allocation Failure|Pause \w{1,8} \(Allocation|(?:disk|address) space|\btest_?\w{0,40}out_?of_?memory"
    r"|allocate (?:sample|command|descriptor) |\bIP address|out of bounds|being freed|corrupt|double free"
    r"|malloc\.c:\d{1,6}.{0,60}assertion"
    r"|(?:not |un)declared|implicit declaration"
    r"|allocate (?:an? |new )?(?:IP|TTY|PTY|pseudo|port|address|ID\b|node|resource|slot|lock|session|connection|seq)"
)
_ANY_ULIMIT = (heap.ADDRESS_SPACE,)


def _runtime(
    tool: str, wordings: dict[str, str], flags: tuple[re.Pattern[str], ...] = _ANY_ULIMIT, what: str = ""
) -> Signature:
    return Signature(Kind.RUNTIME, tool, _RAISE, wordings, what=what, flags=flags)


def _allocator(tool: str, wordings: dict[str, str]) -> Signature:
    return Signature(Kind.RUNTIME, tool, _RAISE, wordings, by_kernel=True, flags=_ANY_ULIMIT)


# These name a server, a device or a signal, but it is the client's own memory that ran out.
MISTAKEN_FOR_OTHERS = (
    _runtime(
        "database clients",
        {
            r"out of memory for query result": "psycopg2.DatabaseError: out of memory for query result",
            r"ran out of memory retrieving query results": "PSQLException: Ran out of memory retrieving query results.",
            r"MySQL client r[au]n out of memory": "ERROR 2008 (HY000): MySQL client ran out of memory",
            r"cannot allocate memory for (?:input|output) buffer": "psql: cannot allocate memory for input buffer",
        },
    ),
    _runtime(
        "Ray",
        {r"node running low on memory": "Task was killed due to the node running low on memory."},
    ),
)

RUNTIMES = (
    _runtime(
        "the JVM",
        {
            r"direct buffer memory": "java.lang.OutOfMemoryError: Cannot reserve 9 bytes of direct buffer memory",
            r"OutOfDirectMemoryError": "io.netty.util.internal.OutOfDirectMemoryError: failed to allocate 9 byte(s)",
        },
        (heap.JVM_DIRECT, heap.JVM_HEAP),
        "ran out of JVM direct memory",
    ),
    Signature(
        Kind.RUNTIME,
        "the JVM",
        _RAISE,
        {
            r"insufficient memory for the Java Runtime": (
                "# There is insufficient memory for the Java Runtime Environment"
            ),
            r"Native memory allocation \(\w{1,10}\) failed": (
                "# Native memory allocation (mmap) failed to map 40960000 bytes"
            ),
            r"could not reserve enough space for": "Could not reserve enough space for object heap",
        },
        what="ran out of native memory in the JVM",
        # The kernel refused it, which the container's limit never does.
        sure=False,
    ),
    _runtime(
        "the JVM",
        {
            r"java[./]lang[./]OutOfMemoryError": 'Exception in thread "main" java.lang.OutOfMemoryError',
            r"Java heap space": "> Java heap space",
            r"GC overhead limit exceeded": "GC overhead limit exceeded",
            r"JVM (?:heap space is exhausted|garbage collector is thrashing)": "JVM heap space is exhausted",
            r"SparkOutOfMemoryError": "org.apache.spark.memory.SparkOutOfMemoryError: Unable to acquire 65536 bytes",
            r"not enough memory to build and broadcast": "Not enough memory to build and broadcast the table",
        },
        (heap.JVM_HEAP,),
        "ran out of JVM heap",
    ),
    _runtime(
        "Node.js",
        {
            r"(?:JavaScript|JS) heap out of memory": "FATAL ERROR: Allocation failed - JavaScript heap out of memory",
            r"Fatal (?:JavaScript|process) (?:out of memory|OOM)": (
                "# Fatal javascript OOM in GC during deserialization"
            ),
            r"Allocation failed - process out of memory": "FATAL ERROR: JS Allocation failed - process out of memory",
            r"ERR_WORKER_OUT_OF_MEMORY": "Error [ERR_WORKER_OUT_OF_MEMORY]: Worker terminated",
        },
        (heap.NODE_HEAP,),
        "ran out of JavaScript heap",
    ),
    _runtime(
        ".NET",
        {
            r"System\.(?:OutOf|Insufficient)MemoryException": "Unhandled exception. System.OutOfMemoryException",
            r"^(?-i:Out) of memory\.$": "Out of memory.",
        },
        (heap.DOTNET_HEAP,),
    ),
    _runtime(
        "R",
        {
            r"cannot allocate (?:vector|memory block) of size": "Error: cannot allocate vector of size 3.1 Gb",
            r"(?:vector|cons) memory (?:exhausted|limit of)": "Error: vector memory exhausted (limit reached?)",
        },
        (heap.R_HEAP,),
    ),
    _runtime(
        "DuckDB",
        {
            r"duckdb\.(?:duckdb\.)?OutOfMemoryException": "_duckdb.OutOfMemoryException: Out of Memory Error",
            r"Out of Memory Error: (?:failed to|could not|Allocation)": (
                "Out of Memory Error: failed to pin block of size 9 KiB"
            ),
        },
        (heap.DUCKDB_LIMIT,),
    ),
    _allocator(
        "Python and Ruby",
        {
            r"(?:^|[\s.:\]])(?:_?Array|Arrow|No)?(?-i:MemoryError)(?:$|: |\(|\\n|\"$)": "MemoryError",
            r"\(NoMemoryError\)": "failed to allocate memory (NoMemoryError)",
            r"unable to allocate [\d.]{1,20} \w{1,5} for an array": "Unable to allocate 6.00 GiB for an array",
            r"DefaultCPUAllocator: (?:can't allocate|not enough) memory": "DefaultCPUAllocator: can't allocate memory",
            r"OOM when allocating tensor": "OOM when allocating tensor with shape[9] on /device:CPU:0 by allocator cpu",
            r"C error: out of memory": "pandas.errors.ParserError: Error tokenizing data. C error: out of memory",
        },
    ),
    _allocator(
        "C++, Rust, Go and Fortran",
        {
            r"(?:std::|St9)bad_alloc": "terminate called after throwing an instance of 'std::bad_alloc'",
            r"memory allocation of \d{1,30} bytes failed": "memory allocation of 4096000 bytes failed",
            r"fatal error: (?:runtime: )?(?-i:out) of memory": "fatal error: runtime: out of memory",
            r"LLVM ERROR: out of memory": "LLVM ERROR: out of memory",
            r"virtual memory exhausted": "virtual memory exhausted: Cannot allocate memory",
            r"insufficient virtual memory": "forrtl: severe (41): insufficient virtual memory",
            r"allocation would exceed memory limit": "Operating system error: Allocation would exceed memory limit",
        },
    ),
    _runtime(
        "Perl, Julia, Haskell, OCaml and Erlang",
        {
            r"^(?-i:Out) of memory(?:!| in perl| during)": "Out of memory!",
            r"OutOfMemoryError\(\)": "ERROR: LoadError: OutOfMemoryError()",
            r"out of memory \(requested \d": "ghc: out of memory (requested 1048576 bytes)",
            r"exception Out_of_memory": "Fatal error: exception Out_of_memory",
            r"_alloc: Cannot (?:re)?allocate": 'eheap_alloc: Cannot allocate 4096 bytes of memory (of type "heap").',
        },
    ),
)

VAGUE = (
    Signature(
        Kind.VAGUE,
        "any program",
        _RAISE,
        {
            r"\bout.of.(?:\w{1,10} )?memory\b": "sort: out of memory",
            r"\bOutOfMemory(?:Error|Exception)?\b": "error: OutOfMemory",
            r"(?:out of|not enough|insufficient) (?:free |available )?RAM\b": "ERROR: not enough RAM",
            r"\bENOMEM\b": "Error: spawn ENOMEM",
            r"memory (?:is |was )?exhausted": "grep: memory exhausted",
            r"(?:not enough|insufficient|n't have enough|not have enough|no more) (?:\w{1,10} ){0,2}memory": (
                "cv2.error: (-4:Insufficient memory)"
            ),
            r"memory (?:is )?(?:not enough|insufficient)": "ERROR: memory insufficient",
            rf"{_CANNOT_ALLOCATE}.{{0,80}}(?:memory|buffer|array|matrix|heap|space|table)": (
                "samtools sort: couldn't allocate memory for bam_mem"
            ),
            rf"{_CANNOT_ALLOCATE}.{{0,60}}{_SIZE}": "Failed to allocate 4096 bytes",
            rf"{_CANNOT} (?:re)?allocate -?\d{{7}}": "[is_bwt] Failed to allocate 4238955404",
            rf"alloc(?:ation|ating|ate)?\b.{{0,40}}{_SIZE}.{{0,80}}fail": (
                "Allocation of 4.00 GB for suffix_array failed."
            ),
            r"(?:memory|buffer|array|heap) (?:re)?alloc(?:ation)?\b.{0,60}(?:fail|error|problem|unsuccessful)": (
                "ERROR: Memory allocation failed for FIELD"
            ),
            r"(?:fail\w{0,3}|error|problem) (?:in|during|with|on) (?:\w{1,10} )?allocation": (
                "Error in memory allocation"
            ),
            r"\b[xs]?(?:m|c|re)alloc\b.{0,60}(?:fail|returned null)": "malloc(4096) failed",
            rf"{_CANNOT} (?:m|c|re)alloc\b": "Error: could not malloc",
            rf"{_CANNOT} (?:get|obtain|reserve|acquire|map|grow|commit) (?:.{{0,40}} )?memory": (
                "Could not get 40 MB of memory"
            ),
            rf"{_CANNOT_ALLOCATE} (?:\w{{1,20}} ){{0,2}}(?:block|vector|struct|object|string|chunk|tensor)": (
                "[E::bgzf_read] Failed to allocate block"
            ),
            rf"{_CANNOT_ALLOCATE} .{{0,40}}\[\d{{4,20}}[,\]]": "3900  unable to allocate real <tmp>[403200000,9]",
            rf"{_CANNOT_ALLOCATE} \d{{4,20}} ": "unable to alloc 40000000 ints",
            rf"{_CANNOT} (?:get|obtain|reserve|commit|m?map) {_SIZE}": "Unable to obtain 4294967296 bytes for a table",
            rf"\b(?:new|new\[\]|s?brk|posix_memalign)(?:\(\))? failed.{{0,40}}{_SIZE}": "new failed for 80 bytes",
            r"(?:^|: |::|')memory[ _]error(?:$|[:!.'])": "an instance of 'memory_error'",
            r"\b(?:is|are|too) low on (?:\w{1,10} )?(?:memory|RAM)": "Error: the system is low on memory, aborting",
            r"(?:memory|RAM) (?:requir|need)\w{0,6}\b.{0,40}(?:exceeds|than (?:the )?available)": (
                "Memory required (12000 MB) exceeds your RAM capacity"
            ),
            r"(?:error|fatal|insufficient).{0,60}(?:memory|RAM) (?:is )?(?:below|required,|needed,)": (
                "ERROR: Your RAM is below the minimum of 12 GB"
            ),
            r"\b0x8007000E\b": "GC heap initialization failed with error 0x8007000E",
            r"\bout of (?:heap|swap|core)(?: space|$|[.!])": "error: ran out of heap space",
            r"(?:near|reached) heap limit": "FATAL ERROR: Ineffective mark-compacts near heap limit",
            rf"{_CANNOT} (?:grow|resize|expand|enlarge) \w{{1,10}} to \d{{7}}": (
                "failed to grow buffer to 4294967296 bytes"
            ),
            rf"(?:memory|RAM) (?:needed|required).{{0,20}}{_SIZE}.{{0,20}}\bonly\b": (
                "The estimated memory needed is 120 GB but only 64 GB is available"
            ),
            r"MemoryAllocationFail": "an instance of 'RawMemoryAllocationFailure'",
            r"refuses to provide memory": "op. sys. refuses to provide memory",
            r"[\"'](?-i:MemoryError)[\"'] ?\}": '{"msg": "worker failed", "error": "MemoryError"}',
            r"/VMerror\b": "Error: /VMerror in --showpage--",
            r"can't expand MemType": "Can't expand MemType 0: jcol 1234",
            r"\bbad.alloc(?:ation)?\b": "Error: bad allocation",
            r"(?:^|: )allocation fail(?:ed|ure)": "RangeError: allocation failed",
            r"(?:exceed(?:s|ed)|than(?: is)?) (?:the )?(?:\w{1,10} )?available (?:\w{1,10} )?(?:memory|RAM)": (
                "The index exceeds the available memory"
            ),
            rf"(?:require|need)[sd]? .{{0,20}}{_SIZE} (?:of )?(?:free )?(?:memory|RAM).{{0,40}}(?:only|but)": (
                "The index requires 9 GB of RAM, but 4 GB are free"
            ),
            r"(?:need|require)s? more (?:memory|RAM)": "ERROR: this step needs more memory",
            r"exceed(?:s|ed|ing) (?:\w{1,10} ){0,2}memory limit": "Your build has exceeded the memory limit of 4G",
            r"\bINFOG?\(1\) ?= {0,9}-13\b": "** ERROR RETURN ** FROM ZMUMPS INFO(1)=-13",
            r"(?:ran|running|run) low on memory": "error: the process ran low on memory",
            r"(?:lack|shortage) of (?:\w{1,10} )?memory": "aborted for lack of memory",
            r"\bno memory (?:for|to|in|available|left)": "error: no memory for the table",
            r"MemoryAllocationError": "itk::MemoryAllocationError (0x55)",
            r"\b(?:m|c|re)alloc\b.{0,60}\berror\b": "malloc error",
            r"(?:too (?:large|big)|t fit) (?:to fit )?(?:in|into|for) (?:\w{1,10} ){0,2}(?:memory|RAM)": (
                "The matrix is too large to fit in memory"
            ),
            r"_OUT_OF_MEMORY\b": "status UMFPACK_ERROR_out_of_memory",
            r"\bAllocErr(?:or)?\b": "TryReserveError { kind: AllocError }",
            r"(?:allocat(?:ion|e)) (?:of|for) .{0,40}\bfailed": "Allocation for the hash table failed",
            rf"(?:error|fatal).{{0,80}}{_CANNOT} (?:re)?allocate [\w%]": "ERROR: Could not allocate State%Species",
            r"\bfit in(?:to)? (?:the )?available (?:memory|RAM)": "too many k-mers to fit into available memory",
            r"\bfailed (?:memory )?allocation": "stopped after a failed memory allocation",
            r"\ballocation error\b": "Allocation error in array FLUX",
            r"\bfailed request for \d": "Out of space: failed request for 4096 bytes",
            r"memory limit (?:exceeded|reached)": "Error: job memory limit exceeded",
            r"\b(?-i:OOM)(?: error|Error)?(?:$|[.:!]| (?:while|when|during|in) )": "Aborting: OOM",
            r"exhausted (?:the )?(?:\w{1,10} )?(?:heap|memory)": "Exhausted heap space, trying to allocate 9 bytes.",
        },
        sure=False,
        flags=_ANY_ULIMIT,
        unless=_NOT_MEMORY,
    ),
)
