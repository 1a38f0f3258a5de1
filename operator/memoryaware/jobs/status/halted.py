"""The status of a job that cannot be planned."""

from memoryaware.api.causes import Reason
from memoryaware.api.status import ConditionType, Phase, Status
from memoryaware.jobs.status.conditions import Conditions
from memoryaware.views.job import JobView


def halted_status(job: JobView, now: float, reason: Reason, message: str, for_good: bool) -> Status:
    """Unless it is `for_good`, the job is only stalled, so that nothing is lost if the fault is mended."""
    conditions = Conditions(job.status.conditions, now)
    if for_good:
        conditions.set(ConditionType.FAILURE_TARGET, True, reason, message)
        conditions.set_final(False, reason, message)
    else:
        conditions.set(ConditionType.STALLED, True, reason, message)
    return job.status.model_copy(
        update={
            "phase": Phase.FAILED if for_good else job.status.phase,
            "reason": reason.value,
            "display_reason": reason.value,
            "message": message,
            "summary": [message],
            "conditions": conditions.all,
            "observed_generation": job.generation,
        }
    )
