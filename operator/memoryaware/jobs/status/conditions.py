"""A job's conditions."""

from collections.abc import Sequence

from memoryaware.api.causes import BLOCKING_CAUSES
from memoryaware.api.status import Condition, ConditionType, Phase
from memoryaware.api.timestamps import format_time
from memoryaware.jobs.headline import Headline
from memoryaware.jobs.status.facts import Facts


class Conditions:
    """The new list. A condition keeps its time for as long as its status stays."""

    def __init__(self, earlier: Sequence[Condition], now: float) -> None:
        self._earlier = {each.type: each for each in earlier}
        self._now = now
        self.all: list[Condition] = []

    def set(self, kind: ConditionType, holds: bool, reason: str, message: str = "") -> None:
        earlier = self._earlier.get(kind)
        is_news = earlier is None or (earlier.status == "True") != holds
        time = earlier.last_transition_time if earlier and not is_news else format_time(self._now)
        self.all.append(
            Condition.model_construct(
                type=kind.value,
                status="True" if holds else "False",
                reason=str(reason),
                message=message,
                last_transition_time=time,
            )
        )

    def lift(self, kind: ConditionType, reason: str, message: str = "") -> None:
        """Set it to False if it was ever set."""
        if kind in self._earlier:
            self.set(kind, False, reason, message)

    def set_final(self, succeeded: bool, reason: str, message: str) -> None:
        """kstatus, and so Helm and Flux, take Stalled for failure and the absence of Reconciling for success."""
        self.set(ConditionType.COMPLETE if succeeded else ConditionType.FAILED, True, reason, message)
        if not succeeded:
            self.set(ConditionType.STALLED, True, reason)


def conditions_of(facts: Facts, phase: Phase, headline: Headline) -> list[Condition]:
    conditions, ending = Conditions(facts.context.job.status.conditions, facts.context.now), facts.tally.ending
    if phase is Phase.SUSPENDED:
        conditions.set(ConditionType.SUSPENDED, True, "JobSuspended", "Job suspended")
    else:
        conditions.lift(ConditionType.SUSPENDED, "JobResumed", "Job resumed")
    if headline.reason in BLOCKING_CAUSES and (facts.waits or facts.tally.obstacle) and not ending:
        conditions.set(ConditionType.BLOCKED, True, headline.reason, headline.message)
    else:
        conditions.lift(ConditionType.BLOCKED, "JobEnded" if ending else "Unblocked")
    if ending:
        target = ConditionType.SUCCESS_CRITERIA_MET if ending.succeeded else ConditionType.FAILURE_TARGET
        conditions.set(target, True, ending.reason, ending.message)
    if ending and phase in (Phase.SUCCEEDED, Phase.FAILED):
        conditions.set_final(ending.succeeded, ending.reason, ending.message)
    else:
        conditions.set(ConditionType.RECONCILING, True, "Unfinished")
    return conditions.all
