"""Evidence in, what happened out. Pure."""

from memoryaware.diagnosis.capacity import is_eligible, reserved_by_node, survey
from memoryaware.diagnosis.decide import diagnose, diagnose_lost
from memoryaware.diagnosis.further import SLOW_START_SECONDS, logs_wanted, needs
from memoryaware.diagnosis.refusals import diagnose_refusal, is_admission_denial, refused_quota_resources
from memoryaware.diagnosis.verdict import (
    Capacity,
    Evidence,
    Full,
    LogRequest,
    Needs,
    NodeRoom,
    Options,
    Remedy,
    Shortage,
    Verdict,
)

__all__ = [
    "SLOW_START_SECONDS",
    "Capacity",
    "Evidence",
    "Full",
    "LogRequest",
    "Needs",
    "NodeRoom",
    "Options",
    "Remedy",
    "Shortage",
    "Verdict",
    "diagnose",
    "diagnose_lost",
    "diagnose_refusal",
    "is_admission_denial",
    "is_eligible",
    "logs_wanted",
    "needs",
    "refused_quota_resources",
    "reserved_by_node",
    "survey",
]
