"""Sending the observations and the batches of history in a job's ledger to its MemoryProfile."""

from collections.abc import Callable

from memoryaware.accounting.batches import add_batch
from memoryaware.api import names
from memoryaware.api.profile import ProfileStatus
from memoryaware.api.text import clean
from memoryaware.cluster.errors import ApiError
from memoryaware.controller.informers.job_cache import JobKey
from memoryaware.controller.jobs.history import HistoryTarget
from memoryaware.controller.jobs.state import JobState
from memoryaware.controller.profile_writer import ProfileWriter, Written
from memoryaware.controller.runtime.failures import FailureStreak
from memoryaware.jobs.actions import Plan
from memoryaware.memory.profiles import record

# A job whose profile keeps refusing writes goes on without it for this long, and then tries again.
_PAUSE_SECONDS = 60


async def send_outbox(
    writer: ProfileWriter,
    job: JobKey,
    state: JobState,
    target: HistoryTarget,
    planned: Plan,
    clock: Callable[[], float],
) -> None:
    """What is not written stays in the ledger, and the job's next plan brings it again."""
    update, batch, identity = planned.profile_update, planned.history_batch, target.identity

    def change(profile: ProfileStatus) -> ProfileStatus:
        profile = record(profile, job.uid, update) if update else profile
        named = {"workload": identity.workload, "engine": names.JOB_KIND.lower()}
        return add_batch(profile, job.uid, batch, clock(), **named) if batch else profile

    try:
        written = await writer.write(job.namespace, identity.profile, change, target.policy)
    except ApiError as error:
        if not (error.is_refusal or error.status == 404):
            raise
        if state.profile_refusals.add(clock()):
            state.profile_problem = f"it cannot be written ({clean(error.message, 200)})"
            state.profile_problem_until = clock() + _PAUSE_SECONDS
        return
    if written in (Written.CREATED, Written.UPDATED):
        state.last_batch_added = batch.number if batch else state.last_batch_added
        state.profile_refusals = FailureStreak()
