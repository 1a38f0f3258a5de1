"""Advice that names a program's own setting works: the real program fails, and succeeds once that setting is changed.

The programs are child processes, with no cluster. Servers listen only on loopback, or on a socket file.
"""

import os
import random
import re
import signal
import subprocess
import sys
from contextlib import suppress
from typing import NamedTuple

import pytest

from engines.environments import environment
from memoryaware.diagnosis import diagnose
from memoryaware.diagnosis.signatures import CATALOGUE, CONTEXT
from testbed import conda, debian
from unit.diagnosis.pods import container, exited, pod, seen


class Program(NamedTuple):
    source: str
    """Debian's package, conda-forge's packages or an engine's environment. Its folder is $ROOT."""
    script: str
    """For bash. @ stands for the setting."""


# `serve SERVER...` runs it until the script ends, and `ready CLIENT...` waits until it answers.
SERVING = """
serve() { "$@" >server.log 2>&1 & trap 'kill $!; wait' EXIT; }
ready() { until "$@" &>/dev/null; do kill -0 $! || { cat server.log; exit 1; }; sleep 0.1; done; }
"""
PYTHON = "conda python=3.12 python-duckdb datafusion"


def java(body, flags=""):
    source = f"class Main {{ public static void main(String[] a) throws Exception {{ {body} }} }}"
    return Program("conda openjdk=21", f"echo '{source}' >Main.java; java -XX:TieredStopAtLevel=1 {flags} @ Main.java")


def python(source, before=""):
    return Program(PYTHON, f'{before} python -c "{source}"')


def r(source, options="", before=""):
    return Program("conda r-future", f"{before} Rscript {options} -e '{source}'")


def duckdb(settings):
    query = "SELECT count(*) FROM (SELECT DISTINCT md5(range::text) FROM range(2_000_000))"
    return python(f"import duckdb; print(duckdb.execute('''SET threads=1; {settings}; {query}''').fetchall())")


def postgres(*statements):
    commands = " ".join(f'-c "{each}"' for each in statements)
    # PostgreSQL refuses to run as root.
    return Program(
        "conda postgresql",
        f"""user="unshare --user --map-user=1000"; export PGHOST=$PWD PGUSER=test PGDATABASE=postgres
        $user initdb --no-sync -U test data >/dev/null
        serve $user postgres -D data -h '' -k $PWD -F -c max_connections=5 -c @; ready psql -c ''
        psql -q {commands}""",
    )


def spark(source, master="local[1]"):
    return Program(
        "engine spark",
        f"""export JAVA_HOME=$ROOT/lib/jvm SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_DIRS=$PWD SPARK_SCALA_VERSION=2.13
        mkdir home; ln -s $ROOT/lib/python3.12/site-packages/pyspark/* home; export SPARK_HOME=$PWD/home
        echo 'import pyspark; sc = pyspark.SparkContext(); {source}' >app.py
        spark-submit --master '{master}' --driver-java-options -XX:TieredStopAtLevel=1 \
            -c spark.ui.enabled=false -c spark.task.maxFailures=1 \
            -c spark.serializer=org.apache.spark.serializer.KryoSerializer -c @ app.py""",
    )


CLASSES = java(
    """var code = Main.class.getResourceAsStream("Main.class").readAllBytes(); var kept = new Object[40_000];
    for (int n = 0; n < kept.length; n++)
        kept[n] = java.lang.invoke.MethodHandles.lookup().defineHiddenClass(code, false);"""
)
ADAPTERS = java("", "-XX:InitialCodeCacheSize=400k")
DIRECT = java("java.nio.ByteBuffer.allocateDirect(64 << 20);")
RECURSION = java("new Object() { int down(int n) { return n == 0 ? 0 : 1 + down(n - 1); } }.down(200_000);")
ALLOCATES = python("bytes([1]) * 2**29", "@;")
DOTNET = Program(
    "conda dotnet-sdk",
    """echo 'Array.zeroCreate<byte> 400_000_000 |> ignore' >a.fsx
    DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_EnableDiagnostics=0 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 \
        @ $ROOT/lib/dotnet/dotnet $ROOT/lib/dotnet/sdk/*/FSharp/fsi.dll a.fsx""",
)
DATAFUSION = python(
    "from datafusion import *; pool = RuntimeEnvBuilder().with_disk_manager_disabled().with_greedy_memory_pool(@); "
    "SessionContext(runtime=pool).sql('SELECT unnest(range(3000000)) AS n ORDER BY n % 7').collect()"
)
STAR = "$ROOT/usr/lib/rna-star/bin/STAR-plain --genomeDir index"
INDEX = f"{STAR} --runMode genomeGenerate --genomeFastaFiles genome.fa --genomeSAindexNbases 6"
SORTED = "--outSAMtype BAM SortedByCoordinate"
STAR_INDEX = Program("debian rna-star", f"{INDEX} @")
STAR_SORT = Program("debian rna-star", f"{INDEX} && {STAR} --readFilesIn reads.fa {SORTED} @")
MAGICK = Program(
    "debian imagemagick",
    """rule() { echo "<policy domain='resource' name='$1' value='@'/>"; }
    echo "<policymap>$(rule memory) $(rule disk)</policymap>" >policy.xml
    export MAGICK_CONFIGURE_PATH=$PWD:$(echo $ROOT/usr/share/ImageMagick-?)
    export MAGICK_CODER_MODULE_PATH=$(echo $ROOT/usr/lib/*/ImageMagick*/modules*/coders)
    $ROOT/usr/bin/convert-im?.q16 -size 2000x2000 xc:white a.ppm""",
)
TEX = Program(
    "debian texlive-binaries",
    r"""export TEXMFCNF=. TEXFORMATS=.; echo 'main_memory = 100000' >texmf.cnf
    tex -ini -jobname=small '\catcode`{=1 \catcode`}=2 \dump' >/dev/null
    printf 'extra_mem_%s = @\n' top bot >texmf.cnf
    tex -fmt=small -halt-on-error '\def\a{xxxxxxxx}\def\b{\edef\a{\a\a\a\a}}\b\b\b\b\b\b\b\end'""",
)
REDIS = Program(
    "conda redis-server",
    """serve redis-server --port 0 --unixsocket socket --save '' --maxmemory 4mb @; ready redis-cli -s socket ping
    for key in {1..30}; do redis-cli -e -s socket setrange $key 200000 x >/dev/null || exit; done""",
)
MARIADB = Program(
    "debian mariadb-server-core mariadb-client-core",
    """mkdir data; serve mariadbd --no-defaults --user=$(id -un) --datadir=$PWD/data --socket=$PWD/socket \
        --skip-networking --skip-grant-tables --plugin-dir=. --innodb-log-file-size=4M @
    sql() { mariadb --no-defaults --socket=socket -e "$1"; }; ready sql 'SELECT 1'
    sql 'CREATE DATABASE a; USE a; SELECT seq FROM seq_1_to_99 ORDER BY repeat(seq, 900)'""",
)
MONGODB = Program(
    "conda mongodb pymongo",
    """serve mongod --dbpath . --bind_ip $PWD/db.sock --nounixsocket --setParameter allowDiskUseByDefault=false
    python -c "import os, pymongo, urllib.parse
db = pymongo.MongoClient('mongodb://' + urllib.parse.quote_plus(os.path.abspath('db.sock'))).db
db.rows.insert_many({'key': -key, 'text': 'x' * 2**20} for key in range(120))
list(db.rows.aggregate([{'\\$sort': {'key': 1}}], @))" """,
)
CLICKHOUSE = Program(
    "debian clickhouse-server clickhouse-client",
    f"""port=$({sys.executable} -c "import socket; print(socket.create_server(('127.0.0.1', 0)).getsockname()[1])")
    echo "<yandex><listen_host>127.0.0.1</listen_host><tcp_port>$port</tcp_port><path>./</path><logger/>
    <mark_cache_size>1000000</mark_cache_size><profiles><default/></profiles><quotas><default/></quotas>
    <users><default><password/><profile>default</profile><quota>default</quota><networks><ip>127.0.0.1</ip></networks>
    </default></users></yandex>" >config.xml
    sql() {{ clickhouse-client -h 127.0.0.1 --port $port @ -q "$1"; }}
    serve clickhouse-server --config-file=config.xml; ready sql 'SELECT 1'
    sql 'SELECT uniqExact(number) FROM numbers(3000000)'""",
)
# This master and worker log into the driver's output, and now and then bury its error under their own.
EXECUTOR = spark(
    'sc.setLogLevel("OFF"); '
    'pyspark.sql.SparkSession(sc).sql("SELECT size(reverse(sequence(id, 30000000))) FROM range(1)").collect()',
    "local-cluster[1,1,4096]",
)
FUZZER = Program(
    "conda clangxx compiler-rt",
    """echo 'char table[300 << 20];
    int LLVMFuzzerTestOneInput() { return !__builtin_memset(table, 1, 300 << 20); }' >a.c
    clang -w -fsanitize=fuzzer a.c -o fuzz && ./fuzz -max_total_time=3 @""",
)
EACH_TABLE = "DO 'BEGIN FOR n IN 1..2000 LOOP EXECUTE format(''%s'', n); %s END LOOP; END'"
LOCKS = postgres(EACH_TABLE % ("CREATE TABLE t%s()", ""))
PREDICATE_LOCKS = postgres(
    EACH_TABLE % ("CREATE TABLE t%s()", "COMMIT;"),
    "SET default_transaction_isolation = serializable",
    EACH_TABLE % ("SELECT FROM t%s", ""),
)
OPENS = python("[open('/dev/null') for _ in range(99)]", "@;")
SCRYPT = python("import hashlib; hashlib.scrypt(b'', salt=b'', n=2**16, r=8, p=1, @)")
LOADS = Program("debian libjemalloc2", f"""@ {sys.executable} -c "import ctypes; ctypes.CDLL('libjemalloc.so.2')" """)
R_STACK = r("options(expressions = 5e5); f <- function(n) if (n) f(n - 1); f(4000)", before="@; R_ENABLE_JIT=0")
R_NESTS = r("x <- list(); for (n in 1:12000) x <- list(x); y <- unserialize(serialize(x, NULL))", "@")
R_FUTURE = r("options(@); x <- runif(1e6); future::getGlobalsAndPackages(quote(sum(x)))$packages")
PHP = Program("debian php-cli", "$ROOT/usr/bin/php[0-9]* -n @ -r 'str_repeat(rand(1, 9), 200 << 20);'")
SBCL = Program(
    "debian sbcl", "SBCL_HOME=$ROOT/usr/lib/sbcl sbcl @ --non-interactive --eval '(defvar a (make-array 30000000))'"
)
HASKELL = Program(
    "debian alex", "echo ':- [ab]* a [ab]{10} ;' >a.x; alex -t $(dirname $(find $ROOT -name 'AlexTemplate*')) a.x @"
)
GAP = Program(
    "debian gap-core",
    """echo 'a := List([1..40], n -> ListWithIdenticalEntries(10^6, 0));;' |
    $ROOT/usr/lib/*/gap/gap -l "$ROOT/usr/share/gap;$ROOT/usr/lib/gap" --bare -q --quitonbreak @""",
)
# Its logger writes some time after the process has died.
ERLANG = Program(
    "conda erlang",
    """erl -noshell -eval '{_, R} = spawn_opt(fun() -> length(lists:seq(1, 999999)) end, [monitor, @]),
    receive {_, R, _, _, normal} -> halt();
    _ -> os:cmd("until grep -q reached output; do sleep 0.1; done"), halt(1) end.'""",
)
RESULT = spark("sc._jsc.parallelize([bytearray(3 << 20)], 1).collect()")
KRYO = spark("sc._jsc.sc().env().serializer().newInstance().serialize(bytearray(3 << 20), None)")

# The program; the setting, as the advice must name it; the words that set it; a value that fails, and one that works.
APPLIED = {
    "jvm-direct": (DIRECT, "-XX:MaxDirectMemorySize", "{}={}", "8m", "99m"),
    "jvm-classes": (CLASSES, "-XX:CompressedClassSpaceSize", "{}={}", "1m", "1g"),
    "jvm-code": (ADAPTERS, "-XX:ReservedCodeCacheSize", "{}={}", "400k", "64m"),
    "jvm-stack": (RECURSION, "the runtime's stack size", "-Xss{1}", "1m", "64m"),
    "dotnet": (DOTNET, "DOTNET_GCHeapHardLimit", "{}={}", "0x10000000", "0x40000000"),
    "ulimit-v": (ALLOCATES, "ulimit -v", "{} {}", 300_000, 900_000),
    "ulimit-d": (ALLOCATES, "ulimit -d", "{} {}", 300_000, 900_000),
    "ulimit-n": (OPENS, "ulimit -n", "{} {}", 64, 256),
    "ulimit-s": (R_STACK, "ulimit -s", "{} {}", 4096, 262_144),
    "go": (Program("conda go-nocgo", "@; gofmt </dev/null"), "ulimit -v", "{} {}", 200_000, "unlimited"),
    "static-tls": (LOADS, "LD_PRELOAD", "{}={}", "", "libjemalloc.so.2"),
    "r-vectors": (r("x <- numeric(3e7)", before="@"), "R_MAX_VSIZE", "{}={}", "100M", "900M"),
    "r-protection": (R_NESTS, "--max-ppsize", "{}={}", 10_000, 100_000),
    "r-future": (R_FUTURE, "future.globals.maxSize", "{}={}", 1e6, 1e8),
    "duckdb": (duckdb("SET @"), "memory_limit", "{}='{}'", "2MB", "900MB"),
    "duckdb-spill": (duckdb("SET memory_limit='80MB'; SET @"), "max_temp_directory_size", "{}='{}'", "1MB", "1GB"),
    "datafusion": (DATAFUSION, "its memory pool's size", "{1}", 2**20, 2**30),
    "scrypt": (SCRYPT, "maxmem", "{}={}", 0, 2**27),
    "php": (PHP, "memory_limit", "-d {}={}", "128M", "512M"),
    "xz": (Program("debian xz-utils", "echo a | xz -6 | xz -d @"), "--memory", "{}={}", "1MiB", "99MiB"),
    "zstd": (Program("debian zstd", "echo a | zstd --long=28 | zstd -d @"), "--memory", "{}={}", "128MB", "256MB"),
    "imagemagick": (MAGICK, "the memory and disk limits in policy.xml", "{1}", "1MiB", "256MiB"),
    "tex": (TEX, "texmf.cnf. For main memory, raise extra_mem_top and extra_mem_bot", "{1}", 0, 5_000_000),
    "sbcl": (SBCL, "--dynamic-space-size", "{} {}", "128MB", "512MB"),
    "ghc": (HASKELL, "+RTS -M", "{}{}", "2m", "900m"),
    "gap": (GAP, "-o", "{} {}", "200m", "2g"),
    "erlang": (ERLANG, "max_heap_size", "{{{}, {}}}", 9999, 99_999_999),
    "libfuzzer": (FUZZER, "-rss_limit_mb", "{}={}", 200, 2000),
    "star-index": (STAR_INDEX, "--limitGenomeGenerateRAM", "{} {}", 1000, 900_000_000),
    "star-sort": (STAR_SORT, "--limitBAMsortRAM", "{} {}", 1000, 90_000_000),
    "cd-hit": (Program("debian cd-hit", "cd-hit-est -i reads.fa -o out @"), "-M", "{} {}", 10, 900),
    "postgres-locks": (LOCKS, "max_locks_per_transaction", "{}={}", 10, 999),
    "postgres-predicates": (PREDICATE_LOCKS, "max_pred_locks_per_transaction", "{}={}", 10, 999),
    "redis": (REDIS, "maxmemory", "--{} {}", "4mb", "99mb"),
    "redis-eviction": (REDIS, "an eviction policy", "--maxmemory-policy {1}", "noeviction", "allkeys-lru"),
    "mariadb": (MARIADB, "the buffer that it names", "--sort-buffer-size={1}", "1k", "1M"),
    "mongodb": (MONGODB, "allowDiskUse", "{}={}", False, True),
    "clickhouse": (CLICKHOUSE, "max_memory_usage", "--{}={}", 9_000_000, 900_000_000),
    "spark-result": (RESULT, "spark.driver.maxResultSize", "{}={}", "1m", "99m"),
    "spark-kryo": (KRYO, "spark.kryoserializer.buffer.max", "{}={}", "1m", "99m"),
    "spark-executor": (EXECUTOR, "spark.executor.memory", "{}={}", "480m", "3g"),
}
APPLIED_ON_A_CLUSTER = {
    "test_advice.py": "IPC_LOCK emptyDir sizeLimit",
    "test_causes.py": "memory.errorPatterns",
    "test_programs.py": "-XX:MaxMetaspaceSize -Xmx1m --max-old-space-size=1",
}
NOT_APPLIED = {
    "It is a setting of the whole host.": (
        "vm.max_map_count fs.inotify.max_user_watches max_user_instances hugepages-2Mi hugepages-1Gi LimitMEMLOCK"
    ),
    "It is a setting of the kubelets, which all tests share.": "podPidsLimit",
    "It needs a GPU.": "max_model_len gpu_memory_utilization",
    "It needs more cores than OpenBLAS was built for.": "OPENBLAS_NUM_THREADS OMP_NUM_THREADS",
    "It needs a higher limit on open files than a host grants by default.": "ulimit -n 65536",
    "Gaussian and ORCA are not free.": "%mem %maxcore",
    "Bowtie only warns, and returns 0.": "--chunkmbs",
    "We have no small case that fails in this way.": (
        "ICNTL(14) work_mem buffer.memory max.block.ms object_store_memory --disable-dev-shm-usage "
        "spark.executor.memoryOverhead taskmanager.memory.network.fraction taskmanager.memory.network.max"
    ),
    "The advice warns against it.": "main_memory",
}
# An option, or a word with an underscore, a dot or a capital inside.
SETTING = re.compile(r"ulimit -\w(?: \d+)?|hugepages-\w+|(?<!\S)-[\w:-]+|\b[\w.]*(?:\w[_.]\w|[a-z][A-Z])[\w.]*\b")
NO_SETTINGS = {"KiB", "securityContext"}


def variables(source):
    origin, *packages = source.split()
    if origin != "debian":
        root = conda.environment(*packages) if origin == "conda" else environment(*packages)
        return {"ROOT": str(root), "PATH": f"{root}/bin:/usr/bin:/bin"}
    if not debian.has_apt():
        pytest.skip("needs Debian's apt archive")
    roots = [debian.unpacked(each, dependencies=True) for each in packages]
    return {
        "ROOT": str(roots[0]),
        "PATH": "".join(f"{each}/usr/bin:{each}/usr/sbin:" for each in roots) + "/usr/bin:/bin",
        "LD_LIBRARY_PATH": ":".join(f"{debian.library_path(each)}:{each}/usr/lib" for each in roots),
    }


def run(program, setting, folder):
    """Returns the script, its exit code and its output."""
    folder.mkdir()
    genome = "".join(random.Random(0).choices("ACGT", k=50_000))
    (folder / "genome.fa").write_text(f">one\n{genome}\n")
    (folder / "reads.fa").write_text("".join(f">{at}\n{genome[at : at + 80]}\n" for at in range(0, 49_000, 20)))
    script, log = program.script.replace("@", setting), folder / "output"
    env = variables(program.source) | {"HOME": str(folder), "TMPDIR": str(folder)}
    with log.open("w") as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        child = subprocess.Popen(["bash", "-c", SERVING + script], cwd=folder, env=env, process_group=0, **streams)
    try:
        return script, child.wait(200), log.read_text(errors="replace")
    finally:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGTERM)


@pytest.mark.slow
@pytest.mark.parametrize("name", APPLIED)
def test_the_program_succeeds_once_the_advice_is_followed(tmp_path, name):
    program, setting, words, too_low, enough = APPLIED[name]
    script, code, output = run(program, words.format(setting, too_low), tmp_path / "a")
    assert code, output
    failed = pod("Failed", container(exited(code), command=["bash", "-c", script]))
    verdict = diagnose(seen(failed, logs={"main": output}))
    assert setting in verdict.advice and not verdict.more_memory_helps, output
    _, code, output = run(program, words.format(setting, enough), tmp_path / "b")
    assert code == 0, output


def test_every_setting_that_the_catalogue_names_is_applied_or_has_a_reason_not_to_be():
    applied = [f"{setting} {words.format(setting, value)}" for _, setting, words, value, _ in APPLIED.values()]
    listed = " ".join((*applied, *APPLIED_ON_A_CLUSTER.values(), *NOT_APPLIED.values()))
    signatures = (*CATALOGUE, *CONTEXT)
    named = {word for each in signatures for word in (each.setting, *SETTING.findall(each.advice)) if word}
    assert {each for each in named - NO_SETTINGS if not re.search(rf"{re.escape(each)}(?![\w-])", listed)} == set()
    assert [flag for each in signatures for flag in each.flags if not flag.search(listed)] == []
