"""Errors that a client relays from a server or from another pod. This container's memory is not the trouble."""

from memoryaware.diagnosis.signatures.model import Kind, Signature

_LIGHTEN = "Make the query lighter, or give the server more memory."
# These databases run inside the client.
_EMBEDDED = r"sqlite|duckdb|\bh2\b|hsqldb|derby"
_SHORTAGE = (
    r"out.?of.?(?:\w{1,12} )?memory|memory.?(?:limit|error|alloc|exhaust|usage|quota|pressure|pool)|heap space"
    r"|(?:not enough|insufficient|allocate|exceed\w{0,3}|more|much|ran out of) .{0,40}memory|bad_alloc|\boom\b"
    r"|overhead limit|no space left|disk.?full"
    r"|memory\W{1,3}(?:\w{1,10}\W{1,3})?exceed"
)


def _server(tool: str, advice: str, wordings: dict[str, str], unless: str = "") -> Signature:
    return Signature(Kind.SERVER, tool, advice, wordings, unless=unless)


SIGNATURES = (
    Signature(
        Kind.SERVER,
        "PostgreSQL",
        "No setting lifts that limit. Split the value or the statement, or check the table for damage.",
        {
            r"invalid memory alloc request size": "invalid memory alloc request size 1073741824",
            r"cannot enlarge string buffer containing": "Cannot enlarge string buffer containing 0 bytes by 9 more",
        },
        what="passed PostgreSQL's limit of 1 GB for one value",
    ),
    _server(
        "PostgreSQL",
        "Raise max_locks_per_transaction on the server, or max_pred_locks_per_transaction if its hint names that. "
        "Or touch fewer tables in one transaction.",
        {
            r"out of shared memory": "pg_dump: error: query failed: ERROR:  out of shared memory",
            r"increase \"?max_(?:pred_)?locks_per": "HINT:  You might need to increase max_locks_per_transaction.",
        },
        unless=r"dataloader|bus error|shm\b|worker",
    ),
    _server(
        "PostgreSQL",
        "Lower work_mem or the size of the query, or give the server more memory.",
        {
            r"(?-i:ERROR|FATAL):  out of memory": "psql:load.sql:4: ERROR:  out of memory",
            r"(?<!LLVM )(?-i:ERROR): (?-i:out) of memory$": "ERROR: out of memory",
            r"failed on request of size": 'DETAIL:  Failed on request of size 64 in memory context "ExprContext".',
            r"could not fork new process for connection": "could not fork new process for connection: ENOMEM",
            r"(?:SQLSTATE|code)\W{1,4}53200\b": "out of memory (SQLSTATE 53200)",
        },
    ),
    _server(
        "MySQL",
        "Raise the buffer that it names on the server, or make the query lighter.",
        {
            r"out of sort memory": "Out of sort memory, consider increasing server sort buffer size",
            r"check if mysqld or some other process": "Out of memory; check if mysqld or some other process uses it",
            r"out of memory \(Needed \d": "Out of memory (Needed 8 bytes)",
            r"restart server and try again": "Out of memory; restart server and try again (needed 8 bytes)",
            r"memory capacity of \d{1,20} bytes for": "Memory capacity of 8388608 bytes for 'parser_max_mem_size'",
            r"out of memory quota": "ERROR 1105 (HY000): Out Of Memory Quota![conn_id=7]",
        },
    ),
    _server(
        "Trino, Presto or Athena",
        _LIGHTEN,
        {
            r"EXCEEDED_(?:LOCAL|GLOBAL)_MEMORY_LIMIT": "name=EXCEEDED_LOCAL_MEMORY_LIMIT",
            r"query exceeded .{0,40}memory limit": "Query exceeded distributed user memory limit of 20GB",
            r"cluster.is.out.of.memory": "Query killed because the cluster is out of memory.",
            r"CLUSTER_OUT_OF_MEMORY": "name=CLUSTER_OUT_OF_MEMORY",
            r"query exhausted resources": "Query exhausted resources at this scale factor",
        },
    ),
    _server(
        "ClickHouse",
        "Make the query lighter, or raise max_memory_usage. If the limit says (total), give the server more memory.",
        {
            r"(?:\)|limit) exceeded: would use": "Memory limit (for query) exceeded: would use 9.33 GiB",
            r"\(MEMORY_LIMIT_EXCEEDED\)": "While executing AggregatingTransform. (MEMORY_LIMIT_EXCEEDED)",
        },
    ),
    _server(
        "BigQuery",
        "Make the query lighter, as by removing a global ORDER BY.",
        {
            r"resources exceeded during query": "400 Resources exceeded during query execution",
            r"in the allotted memory": "The query could not be executed in the allotted memory.",
        },
    ),
    _server(
        "Redis",
        "Raise maxmemory on the server, or set an eviction policy.",
        {r"command not allowed when used memory": "OOM command not allowed when used memory > 'maxmemory'."},
    ),
    _server(
        "Elasticsearch or OpenSearch",
        "Send smaller requests, or give the server more heap.",
        {
            r"circuit_?breaking_?exception": "TransportError(429, 'circuit_breaking_exception')",
            r"out_of_memory_error": '{"type":"out_of_memory_error","reason":"Java heap space"}',
            r"data too large, data for": "[parent] Data too large, data for [<http_request>] would be [9/9b]",
        },
    ),
    _server(
        "MongoDB",
        "Pass allowDiskUse, or add an index.",
        {
            r"exceeded ?memory ?limit(?: for \$|NoDiskUse)": "Exceeded memory limit for $group",
            r"sort exceeded memory limit": "Sort exceeded memory limit of 104857600 bytes",
            r"sort operation used more than": "Sort operation used more than the maximum 33554432 bytes of RAM",
        },
    ),
    _server(
        "a database or cache",
        _LIGHTEN,
        {
            r"memory allocation limit reached: limit": "memory allocation limit reached: limit 10000000 bytes",
            r"compilation memory exhausted": "Compilation memory exhausted.",
            r"No more spool space": "No more spool space in ETL",
            r"SERVER_ERROR out of memory": "SERVER_ERROR out of memory storing object",
            r"ORA-0403[016]": "ORA-04030: out of process memory when trying to allocate 16 bytes",
            r"insufficient (?:system )?memory in resource pool": "There is insufficient system memory in resource pool",
            r"Neo\.TransientError\.General\.\w{0,20}Memory": "Neo.TransientError.General.MemoryPoolOutOfMemoryError",
            r"\bdb(?:ms)?\.memory\.": "dbms.memory.transaction.total.max threshold reached",
            r"memory limit exceeded: .{0,200}fragment": "Memory limit exceeded: Error occurred on backend by fragment",
            r"MEM_LIMIT_EXCEEDED": "errCode = 2, detailMessage = [MEM_LIMIT_EXCEEDED]",
            r"memory budget exceeded: \d": "pq: root: memory budget exceeded: 10240 bytes requested",
        },
    ),
    _server(
        "Ollama",
        "Use a smaller model, or give the server more memory.",
        {r"model requires more system memory": "model requires more system memory (9 GiB) than is available (4 GiB)"},
    ),
    Signature(
        Kind.SERVER,
        "Spark",
        "Raise spark.executor.memory or spark.executor.memoryOverhead.",
        {
            r"executor with id \d{1,9} exited with exit code (?:137|52)": (
                "The executor with id 1 exited with exit code 137."
            ),
            r"killed by YARN for exceeding": "Container killed by YARN for exceeding memory limits.",
            r"running beyond (?:physical|virtual) memory": "Container [pid=9] is running beyond physical memory limits",
            r"executor \d{1,9}\b.{0,200}(?:memory|oom|code (?:is )?137)": (
                "(TID 6, executor 2): java.lang.OutOfMemoryError"
            ),
        },
        what="reports that one of its executors ran out of memory",
        unless=r"\bINFO\b",
    ),
    Signature(
        Kind.SERVER,
        "a launcher of pods or functions",
        "Give that one more memory.",
        {
            r"\bpod\b.{0,200}OOMKilled": "Pod align-7 returned a failure: OOMKilled",
            r"reason\W{1,5}OOMKilled": "'reason': 'OOMKilled',",
            r"Runtime\.OutOfMemory": '{"errorType": "Runtime.OutOfMemory"}',
            r"Runtime exited with error: signal: killed": "Error: Runtime exited with error: signal: killed",
            r"\bremote: .{0,80}(?:signal 9\b|killed)": "remote: error: pack-objects died of signal 9",
        },
        what="reports that something it started elsewhere ran out of memory",
        sure=False,
    ),
    Signature(
        Kind.SERVER,
        "a database",
        "Make the query lighter, or give the server more of what it names.",
        {
            r"\bpsycopg2?\.[\w.]{1,60}[:)]": "psycopg2.errors.OutOfMemory: out of memory",
            r"\basyncpg\.[\w.]{1,60}[:)]": "asyncpg.exceptions.OutOfMemoryError: out of memory",
            r"(?:py)?mysql(?:db)?\.[\w.]{1,60}[:)]": (
                "pymysql.err.OperationalError: (5, 'Out of memory (Needed 8 bytes)')"
            ),
            r"odbc(?:\.\w{1,40}:| driver)": "pyodbc.Error: [ODBC Driver 17] There is insufficient memory",
            r"SQL(?:\w{0,30}Exception|STATE)": "org.postgresql.util.PSQLException: ERROR: out of memory",
            r"\bERROR \d{1,5} \(\w{5}\)": "ERROR 5 (HY000) at line 9: Out of memory (Needed 8 bytes)",
            r"mysqldump: (?:got )?error": "mysqldump: Error 5: Out of memory (Needed 8 bytes) when dumping table",
            r"\b(?:pq|(?-i:PG):\w{0,30}|psql): ?": "pq: out of memory",
            r"error (?:message )?from server": "pg_dump: Error message from server: out of memory",
            r"DB::Exception": "Code: 173. DB::Exception: Allocator: Cannot mmap 2.00 GiB: Cannot allocate memory",
            r"\b(?:elasticsearch|opensearchpy|weaviate|qdrant_client|pymilvus|influxdb\w{0,7}|arango|clickhouse\w{0,8}"
            r"|google\.api_core|botocore|oracledb|cx_Oracle|impala|databricks\.sql|vertica_python)\.[\w.]{1,80}:": (
                "weaviate.exceptions.WeaviateError: not enough memory"
            ),
            r"\bORA-\d{5}": "ORA-27102: out of memory",
            r"\bError 10[34]\d\b": "Error 1041: Out of memory",
            r"Execution Error, return code \d": "FAILED: Execution Error, return code 2: Java heap space",
            r"snowflake\.connector": "snowflake.connector.errors.ProgrammingError: Function available memory exhausted",
            r"\b(?:redis|pymongo|cassandra|pyhive|neo4j)\.[\w.]{1,60}:": "pyhive.exc.OperationalError: Java heap space",
        },
        also=_SHORTAGE,
        unless=_EMBEDDED,
    ),
    Signature(
        Kind.SERVER,
        "a service",
        "Send it smaller requests, or give it more of what it names.",
        {
            r"\bHTTP(?:Error|/[\d.]{1,3}| error| status)?\W{1,3}5\d\d\b": "HTTP Error 503: out of memory",
            r"(?:status|error|response).?code\W{1,4}[45]\d\d\b": "Error code: 500 - {'error': 'CUDA out of memory'}",
            r"internal server error": "500 Internal Server Error: java.lang.OutOfMemoryError: Java heap space",
            r"\bstatus\W{1,4}5\d\d\b": '{"status": 500, "error": "out of memory"}',
            r"server (?:returned|responded|replied|said|reported)": "the server responded with: out of memory",
            r"\bremote: ": "remote: fatal: Out of memory, malloc failed (tried to allocate 9 bytes)",
            r"Remote(?:Solr|Transport)?Exception": "org.apache.hadoop.ipc.RemoteException(java.lang.OutOfMemoryError)",
            r"rpc error: code = ": "rpc error: code = ResourceExhausted desc = out of memory",
            r"TransportError\(\d": "TransportError(500, 'OutOfMemoryError[Java heap space]')",
            r"\bMsg \d{1,6}, Level": "Msg 701, Level 17: There is insufficient memory",
            r"returned error: 5\d\d": "curl: (22) The requested URL returned error: 507 out of memory",
            r"error response from": "Error response from daemon: cannot allocate memory",
            r"RpcError": "<_InactiveRpcError of RPC that terminated with: out of memory>",
            r"(?:InferenceServer|Milvus|Api)Exception": "InferenceServerException: [500] failed to allocate memory",
            r"ResponseError": "ollama.ResponseError: cudaMalloc failed: out of memory",
            r"when calling the \w{1,60} operation": "An error occurred when calling the Query operation: out of memory",
        },
        also=_SHORTAGE,
    ),
    # A program that works alone can use these words too.
    Signature(
        Kind.SERVER,
        "a database or service",
        "Make the request lighter, or give the server more of what it names.",
        {
            r"Database ?Error": "Database Error in model orders: out of memory",
            r"QueryError": "TrinoQueryError(message='java.lang.OutOfMemoryError: Java heap space')",
            r"\bquery (?:\w{1,40} )?failed": "Query 2024_0101_x failed: Java heap space",
            r"server.?error": "Server error: java.lang.OutOfMemoryError: Java heap space",
            r"\bremote (?:call|host|end|worker|node|error)": "remote call failed: java.lang.OutOfMemoryError",
            r"\bon (?:the )?(?:backend|shard|replica|coordinator)\b": "Memory limit exceeded on backend 10.0.0.3",
            r"<(?:pre|h\d|p|b|title)>": "<pre>java.lang.OutOfMemoryError: Java heap space",
            r"(?:from|on) (?:the )?(?:remote )?server": "Error from server at http://solr:8983: Java heap space",
            r"(?-i:Response|StatusCode|Request|Service|Http|RestClient|(?<!Cuda)Api)\w{0,10}E(?:rror|xception)\b": (
                "UnexpectedStatusCodeException: not enough memory"
            ),
            r"(?:postgres|jdbc|odbc|mongo|redis|cypher|\bhive|trino|oracle|sql|\bdb)\w{0,20} ?E(?:rror|xception)": (
                "Npgsql.PostgresException: out of memory"
            ),
        },
        also=_SHORTAGE,
        # ClickHouse's client says on the next line which limit it was.
        unless=rf"{_EMBEDDED}|received exception from server \(version",
        sure=False,
    ),
)
