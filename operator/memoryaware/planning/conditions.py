"""A job's conditions."""

from collections.abc import Sequence

from memoryaware.api.status import Condition, ConditionType
from memoryaware.api.timestamps import format_time


class Conditions:
    """The new list. A condition keeps its time for as long as its status stays."""

    def __init__(self, earlier: Sequence[Condition], now: float) -> None:
        self._earlier = {each.type: each for each in earlier}
        self._now = now
        self.all: list[Condition] = []

    def set(self, kind: ConditionType, holds: bool, reason: str, message: str = "") -> bool:
        """True if that is news."""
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
        return is_news

    def lift(self, kind: ConditionType, reason: str, message: str = "") -> bool:
        """Set it to False if it was ever set."""
        return kind in self._earlier and self.set(kind, False, reason, message)

    def set_final(self, succeeded: bool, reason: str, message: str) -> None:
        """kstatus, and so Helm and Flux, take Stalled for failure and the absence of Reconciling for success."""
        self.set(ConditionType.COMPLETE if succeeded else ConditionType.FAILED, True, reason, message)
        if not succeeded:
            self.set(ConditionType.STALLED, True, reason)
