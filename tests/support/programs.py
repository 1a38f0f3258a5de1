"""Fourteen real programs that fail or stall for memory, each in an ordinary Job. We wrote them to do so."""

from textwrap import dedent

from engines.environments import load_image
from testbed import JVM

IMAGE = "localhost/programs:1"
JAVA = """class Main {
    public static void main(String[] arguments) {
        var blocks = new java.util.ArrayList<byte[]>();
        while (blocks.size() < 16 * Integer.parseInt(arguments[0])) blocks.add(new byte[1 << 16]);
        System.out.println("held " + blocks.size() / 16 + " MiB, for " + System.getProperty("team"));
    }
}"""
JAVASCRIPT = """
const blocks = [];
while (blocks.length < process.argv[1]) blocks.push(new Array(1 << 17).fill(0.5));
console.log(`held ${blocks.length} MiB`);
"""
# Takes 20 MiB a second, as a program does that loads its input.
_LOAD = """
import time
def load(mib):
    blocks = []
    for _ in range(mib):
        blocks.append(bytes([1]) * 2**20)
        time.sleep(0.05)
    return len(blocks)
"""
_PANDAS = """
import numpy, pandas
table = pandas.DataFrame(numpy.random.default_rng(0).integers(0, 1000, (4_000_000, 6)))
print(table.groupby(0).mean().shape)
"""
_EXECUTOR = """
import concurrent.futures, time
def work(mib):
    block = bytes([1]) * (mib << 20)
    time.sleep(2)
    return len(block)
with concurrent.futures.ProcessPoolExecutor(2) as pool:
    print(sum(pool.map(work, [90, 90])))
"""
_DUCKDB = """
import duckdb
print(duckdb.sql("SELECT len(list(range)) FROM range(24_000_000)").fetchall())
"""
_SHARED = """
import numpy
from multiprocessing.shared_memory import SharedMemory
segment = SharedMemory(create=True, size=150 << 20)
numpy.ndarray(segment.size, numpy.uint8, segment.buf).fill(1)
segment.unlink()
"""
_POOL = """
import multiprocessing
with multiprocessing.Pool(1) as pool:
    print(pool.map(load, [180]))
"""
_MAPPED = """
import mmap, os, random, sys
mib, reads = map(int, sys.argv[1:])
with open("/scratch/index", "w+b") as file:
    for _ in range(mib):
        file.write(bytes([1]) * 2**20)
        os.fsync(file.fileno())
    index = mmap.mmap(file.fileno(), 0)
    print(sum(index[random.randrange(len(index))] for _ in range(reads)))
"""
_SCRATCH = {"volumeMounts": [{"name": "scratch", "mountPath": "/scratch"}]}


def load_images(cluster):
    cluster.ensure_image(JVM)
    assert load_image(cluster, "programs") == IMAGE


def python(source, *arguments):
    return {"image": IMAGE, "command": ["python", "-c", dedent(source), *map(str, arguments)]}


def java(mib, flags=""):
    line = f"echo '{JAVA}' > /tmp/Main.java; exec java -XX:TieredStopAtLevel=1 {flags} /tmp/Main.java {mib}"
    return {"image": JVM, "command": ["sh", "-c", line]}


def node(mib, *flags):
    return {"image": IMAGE, "command": ["node", *flags, "-e", JAVASCRIPT, str(mib)]}


def job(name, limit, container, pod=None, **spec):
    main = {"name": "main", "resources": {"limits": {"memory": limit}}, **container}
    template = {"restartPolicy": "Never", "terminationGracePeriodSeconds": 1, "containers": [main], **(pod or {})}
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": name},
        "spec": {"template": {"spec": template}, **spec},
    }


def mapped_file(name, limit, mib, reads):
    """Reads a file on disk at random, through a mapping."""
    return job(name, limit, python(_MAPPED, mib, reads) | _SCRATCH, {"volumes": [{"name": "scratch", "emptyDir": {}}]})


PROGRAMS = [
    job("pandas", "256Mi", python(_PANDAS)),
    job("process-pool-executor", "128Mi", python(_EXECUTOR)),
    job(
        "memory-volume",
        "128Mi",
        {"image": IMAGE, "command": ["dd", "if=/dev/zero", "of=/scratch/part", "bs=1M", "count=180"], **_SCRATCH},
        {"volumes": [{"name": "scratch", "emptyDir": {"medium": "Memory", "sizeLimit": "1Gi"}}]},
    ),
    job("jvm", "512Mi", java(180)),
    job("jvm-max-ram-percentage", "256Mi", java(180, "-XX:MaxRAMPercentage=50")),
    job("node", "512Mi", node(380)),
    job("duckdb", "512Mi", python(_DUCKDB)),
    job("jvm-xmx", "256Mi", java(180, "-Xms128m -Xmx128m")),
    job("node-max-old-space-size", "256Mi", node(200, "--max-old-space-size=128")),
    job("dev-shm", "256Mi", python(_SHARED)),
    job("on-failure", "128Mi", python(_LOAD + "load(180)"), {"restartPolicy": "OnFailure"}),
    job("backoff-limit-0", "128Mi", python(_LOAD + "load(180)"), backoffLimit=0),
    job("multiprocessing-pool", "128Mi", python(_LOAD + _POOL)),
    mapped_file("mapped-file", "128Mi", 200, 5_000_000),
]
