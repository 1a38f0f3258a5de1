"""Programs for pods to run, as `python -c SOURCE NAME ARGUMENT...`. Sizes are in MiB."""

import hashlib
import os
import random
import sys
import time
from pathlib import Path

MI = 1 << 20


def limit():
    v2 = Path("/sys/fs/cgroup/memory.max")
    return int((v2 if v2.exists() else Path("/sys/fs/cgroup/memory/memory.limit_in_bytes")).read_text())


def await_room():
    """Stand still past the agent's threshold, so that a test does not depend on how fast a resize is."""
    resident, shared = map(int, Path("/proc/self/statm").read_text().split()[1:3])
    while (resident - shared) * os.sysconf("SC_PAGE_SIZE") > 0.82 * limit():
        time.sleep(0.05)


def blocks(size):
    block = random.Random(0).randbytes(MI)
    return (number.to_bytes(8, "big") + block[8:] for number in range(size))


def write_file(path, size):
    with path.open("wb", buffering=0) as file:
        for number, block in enumerate(blocks(size)):
            file.write(block)
            if number % 8 == 7:
                os.fsync(file.fileno())


def checksum(size, patiently):
    """Memory is taken inside read(), which returns short if the kernel holds a process where it should kill it."""
    write_file(Path("/tmp/input"), size)
    descriptor, held = os.open("/tmp/input", os.O_RDONLY), []
    for _ in range(size if patiently else 1):
        held.append(os.read(descriptor, MI if patiently else size * MI))
        if patiently:
            await_room()
    digest = hashlib.sha256()
    for block in held:
        digest.update(block)
    print(digest.hexdigest())


def stream(size):
    paths = [Path(f"/tmp/part-{number}") for number in range(4)]
    for path in paths:
        write_file(path, size // 4)
    total = 0
    for path in paths:
        with path.open("rb", buffering=0) as file:
            while block := file.read(MI):
                total += len(block)
    print(total // MI)


def climb(size):
    held = []
    for _ in range(size):
        held.append(b"x" * MI)
        await_room()


def grow(size, per_second):
    """At a steady rate, whatever the limit. Time lost to a stall is not made up."""
    held, due = [], time.monotonic()
    for _ in range(size):
        held.append(b"x" * MI)
        due = max(due + 1 / per_second, time.monotonic() - 0.05)
        time.sleep(max(0, due - time.monotonic()))


if __name__ == "__main__":
    globals()[sys.argv[1]](*map(int, sys.argv[2:]))
