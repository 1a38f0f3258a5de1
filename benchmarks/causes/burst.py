"""What reading the logs of 1,000 failures at once costs other work. The kubelet is a stand-in that answers in 20 ms.

Run with `PYTHONPATH=benchmarks python -m causes.burst`.
"""

import asyncio
import statistics
import time

from causes.__main__ import repeating_units, verdict_on
from memoryaware.cluster.client import Client
from memoryaware.controller.informers.log_reader import LogReader
from memoryaware.diagnosis import LogRequest
from memoryaware.diagnosis.wants import WantedLogs

SECONDS = 15


class Kubelet:
    def __init__(self, log):
        self.log = log.encode()

    async def stream(self, *_):
        await asyncio.sleep(0.02)
        yield self.log


async def judge(reader, pod, owner):
    wanted = WantedLogs(pod, pod, (LogRequest("main", False),), owner)
    await asyncio.gather(*reader.start("lab", wanted))
    # Under a policy each log is searched twice: for the retry, and for the record.
    for _ in range(2):
        verdict_on(reader.known(wanted)["main"])


async def measure(size):
    line = repeating_units()["ordinary lines"]
    log = line * (size // len(line))
    verdict_on(log)  # compiles the patterns that it needs
    reader = LogReader(Client(Kubelet(log)), time.time)
    burst = [asyncio.create_task(judge(reader, f"task-{index}", "array")) for index in range(1000)]
    began, cpu, waits = time.monotonic(), time.process_time(), []
    while time.monotonic() < began + SECONDS:
        await asyncio.sleep(1)
        asked = time.monotonic()
        await asyncio.gather(*reader.start("lab", WantedLogs(str(asked), "other", (LogRequest("main", False),))))
        waits.append(time.monotonic() - asked)
    took = time.monotonic() - began
    rate, share = sum(each.done() for each in burst) / took, (time.process_time() - cpu) / took
    print(f"| {size // 1024} KiB | {rate:.0f} | {share:.0%} | {statistics.median(waits):.2f} s | {max(waits):.2f} s |")


if __name__ == "__main__":
    print("| each log | logs a second | of one core | another owner's read, median | longest |")
    print("| --- " * 5 + "|")
    for size in (1024, 16 * 1024, 128 * 1024):
        asyncio.run(measure(size))
