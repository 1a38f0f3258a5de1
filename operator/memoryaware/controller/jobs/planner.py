"""Calling `plan`, in a thread for a job that would hold up the others."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from memoryaware.api import ledger_format
from memoryaware.jobs.actions import Plan
from memoryaware.jobs.plan import plan
from memoryaware.jobs.snapshot import Snapshot
from memoryaware.views.job import JobView

# A plan's time grows with the number of different rows in the ledger. At this length it is some 20 ms.
_LARGE_LEDGER_CHARACTERS = 48 * 1024
# A user can write this one, and 16 KB of repeated rows take seconds to read.
_LARGE_RESUME_CHARACTERS = 1024
_MOST_IN_LINE = 4


class Planner:
    def __init__(self) -> None:
        # Threads share one core with the event loop, so large plans take turns.
        self._turn = asyncio.Lock()
        self._in_line = 0

    def is_busy_for(self, job: JobView) -> bool:
        """A job that waits for its turn holds a worker, so only a few may."""
        return self._in_line >= _MOST_IN_LINE and _is_large(job)

    async def plan(self, snapshot: Snapshot) -> Plan:
        job = snapshot.job
        text = job.raw_status.get("ledger")
        if not _is_large(job):
            return plan(snapshot)
        # The informers go on changing these while the thread reads them.
        still = replace(
            snapshot,
            pods=list(snapshot.pods),
            nodes=dict(snapshot.nodes),
            unreachable_nodes=set(snapshot.unreachable_nodes),
            vanished=dict(snapshot.vanished),
        )
        self._in_line += 1
        try:
            async with self._turn:
                if text and "ledger" not in vars(job):
                    # Not through the cached property: Python 3.11 would lock it for every job meanwhile.
                    with suppress(ledger_format.DamagedLedgerError):
                        job.ledger = await asyncio.to_thread(ledger_format.decode, text)
                return await asyncio.to_thread(plan, still)
        finally:
            self._in_line -= 1


def _is_large(job: JobView) -> bool:
    if text := job.raw_status.get("ledger"):
        return len(text) >= _LARGE_LEDGER_CHARACTERS
    return len(job.resume_from or "") >= _LARGE_RESUME_CHARACTERS
