"""How long other jobs wait behind one whose 100,000 tasks have ended in 200 sizes.

`python -m speed.large_ledger` measures the operator's own part of that, with no cluster.
"""

import asyncio
import statistics
import sys
import time

from memoryaware.api import ledger_format
from memoryaware.cluster.resources import MEMORY_AWARE_JOBS
from memoryaware.controller.jobs.planner import Planner
from memoryaware.diagnosis.wants import Findings
from speed.stage import NAMESPACE
from support.ledgers import varied_ledger
from support.manifests import job
from support.planned import planned

TASKS, STILL_TO_RUN = 100_000, 600


async def beside_large_ledger(stage):
    await stage.submit(stage.manifest("large", completions=TASKS, parallelism=20, suspend=True))
    while "ledger" not in (await stage.client.get(MEMORY_AWARE_JOBS, NAMESPACE, "large")).get("status", {}):  # noqa: ASYNC110
        await asyncio.sleep(0.1)
    text = await asyncio.to_thread(lambda: ledger_format.encode(varied_ledger(TASKS, STILL_TO_RUN)))
    await stage.client.patch(MEMORY_AWARE_JOBS, NAMESPACE, "large", {"status": {"ledger": text}}, subresource="status")
    await stage.client.patch(MEMORY_AWARE_JOBS, NAMESPACE, "large", {"spec": {"suspend": False}})
    delays = []
    while not stage.outcome("large").done():
        name = f"oom-{len(delays)}"
        await stage.submit(stage.manifest(name, "oom"))
        delays.append(await stage.kubelets.replacement_delay(name) * 1000)
        await stage.outcome(name)
    figures = {"median ms": statistics.median(delays), "longest ms": max(delays), "samples": len(delays)}
    return figures | {"ledger KiB": len(text) / 1024}


async def stalls():
    run = planned(job("", completions=TASKS, parallelism=20, suspend=True))
    run.status["ledger"] = ledger_format.encode(varied_ledger(TASKS, STILL_TO_RUN))
    run.body["spec"]["suspend"] = False
    snapshot, planner = run.snapshot(Findings()), Planner()
    for name in ("the first plan after a restart", "a later plan"):
        began, longest = time.monotonic(), 0
        planning = asyncio.create_task(planner.plan(snapshot))
        while not planning.done():
            before = time.monotonic()
            await asyncio.sleep(0.001)
            longest = max(longest, time.monotonic() - before)
        print(f"{name}: {(time.monotonic() - began) * 1000:.0f} ms; the event loop stalled for {longest * 1000:.0f} ms")
        # As the operator does once it has written the status.
        snapshot.job.ledger = planning.result().ledger


if __name__ == "__main__":
    sys.setswitchinterval(0.0001)  # as in the operator
    asyncio.run(stalls())
