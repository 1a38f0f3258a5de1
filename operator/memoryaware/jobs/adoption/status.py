"""An adopted Job's status, within the API server's rules for it."""

from memoryaware.api.base import Json
from memoryaware.api.causes import Reason
from memoryaware.api.indexes import format_ranges, runs_in
from memoryaware.api.ledger import Ledger, State
from memoryaware.api.status import ConditionType, Phase
from memoryaware.api.timestamps import format_time
from memoryaware.views.job import JobView

_FINAL = (ConditionType.COMPLETE, ConditionType.FAILED)
_KNOWN_TO_JOB = (*_FINAL, ConditionType.SUSPENDED, ConditionType.FAILURE_TARGET, ConditionType.SUCCESS_CRITERIA_MET)


def has_begun(batch_job: Json) -> bool:
    status = batch_job.get("status") or {}
    return any(status.get(field) for field in ("startTime", "succeeded", "failed"))


def mirrored(batch_job: Json, job: JobView, now: float) -> Json:
    spec, earlier, ours, ledger = batch_job["spec"], batch_job.get("status") or {}, job.status, job.ledger
    status: Json = {
        "conditions": [
            _condition(each.type, each.status, each.reason, each.message, each.last_transition_time)
            for each in ours.conditions
            if each.type in _KNOWN_TO_JOB
        ],
        "active": ours.active or int(_is_between_attempts(batch_job, job)),
        # Neither may ever fall.
        "succeeded": max(earlier.get("succeeded", 0), ours.succeeded),
        "failed": max(earlier.get("failed", 0), ours.failed, ledger.tally.failures if ledger else 0),
    }
    # It may be cleared only while the Job is suspended, and not changed otherwise.
    if ours.finished or not (spec.get("suspend") and ours.phase is Phase.SUSPENDED):
        status["startTime"] = (
            earlier.get("startTime") or ours.start_time or (format_time(now) if ours.finished else None)
        )
    if ours.phase is Phase.SUCCEEDED:
        status["completionTime"] = max(ours.completion_time or "", status["startTime"])
    if ledger and spec.get("completionMode") == "Indexed":
        status["completedIndexes"] = _indexes(ledger, State.SUCCEEDED)
        if "backoffLimitPerIndex" in spec:
            status["failedIndexes"] = _indexes(ledger, State.FAILED)
    # As the API server stores it, so that no change means no write.
    return {key: value for key, value in status.items() if value} | {"ready": ours.ready, "terminating": 0}


def _is_between_attempts(batch_job: Json, job: JobView) -> bool:
    """Galaxy and Dagster take an unfinished Job with nothing active for one that has failed."""
    spec, ours = batch_job["spec"], job.status
    is_paused = spec.get("suspend") or ours.phase is Phase.SUSPENDED or spec.get("parallelism") == 0
    has_had_a_pod = ours.attempts or (batch_job.get("status") or {}).get("active")
    return bool(has_had_a_pod and not is_paused and not ours.finished)


def refused(batch_job: Json, message: str, now: float, reason: str = Reason.INVALID_SPEC) -> Json:
    """For a Job that cannot be run."""
    earlier, time = batch_job.get("status") or {}, format_time(now)
    kept = [each for each in earlier.get("conditions") or () if each["status"] == "True"]
    known = {each["type"] for each in kept}
    # A verdict that the Job already shows cannot be taken back.
    succeeded = ConditionType.SUCCESS_CRITERIA_MET in known
    kinds = (ConditionType.COMPLETE,) if succeeded else (ConditionType.FAILURE_TARGET, ConditionType.FAILED)
    added = [_condition(kind, "True", reason, message, time) for kind in kinds if kind not in known]
    counts = {key: earlier[key] for key in ("succeeded", "failed") if key in earlier}
    times = {"startTime": earlier.get("startTime") or time} | ({"completionTime": time} if succeeded else {})
    return counts | times | {"conditions": [*kept, *added], "ready": 0, "terminating": 0}


def _condition(kind: str, status: str, reason: str, message: str, time: str) -> Json:
    condition = {"type": str(kind), "status": status, "reason": str(reason), "message": message}
    return {key: value for key, value in condition.items() if value} | {
        "lastProbeTime": time,
        "lastTransitionTime": time,
    }


def _indexes(ledger: Ledger, state: State) -> str:
    return format_ranges(runs_in(ledger.mask(lambda task: task.state is state)))
