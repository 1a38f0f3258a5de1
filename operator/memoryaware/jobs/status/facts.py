"""All that the status is written from."""

from collections.abc import Sequence
from dataclasses import dataclass

from memoryaware.api.ledger import State
from memoryaware.api.status import Attempt, Phase
from memoryaware.api.tally import Tally
from memoryaware.jobs.context import Context
from memoryaware.jobs.decisions import Wait
from memoryaware.jobs.observe.classify import Pods
from memoryaware.jobs.progress import LedgerView


@dataclass(frozen=True)
class Facts:
    context: Context
    ledger: LedgerView
    pods: Pods
    waits: Sequence[Wait]
    attempts: Sequence[Attempt]
    """Those in the stored status, then those that this plan records."""

    @property
    def tally(self) -> Tally:
        return self.ledger.tally

    @property
    def has_run(self) -> bool:
        if self.context.job.status.phase is Phase.RUNNING or self.tally.reserved_byte_seconds:
            return True
        return self.ledger.count(State.SUCCEEDED) > 0 or any(pod.running for pod in self.pods.current.values())
