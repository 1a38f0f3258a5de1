"""The ledger as every step but `record` sees it, and the questions that several steps ask of it."""

from collections.abc import Callable, Iterator
from collections.abc import Set as AbstractSet
from typing import Protocol

from memoryaware.api.causes import MEMORY_CAUSES
from memoryaware.api.ledger import State, Task
from memoryaware.api.tally import Tally
from memoryaware.jobs.context import Context


class LedgerView(Protocol):
    """A `Ledger` without the methods that change it."""

    @property
    def tally(self) -> Tally: ...
    @property
    def due(self) -> AbstractSet[int]: ...
    @property
    def live(self) -> AbstractSet[int]: ...
    def __len__(self) -> int: ...
    def __getitem__(self, index: int) -> Task: ...
    def new(self) -> Iterator[int]: ...
    def groups(self) -> Iterator[tuple[Task, int]]: ...
    def samples(self) -> Iterator[Task]: ...
    def count(self, state: State) -> int: ...
    def mask(self, wanted: Callable[[Task], bool]) -> bytes: ...
    def runs(self, wanted: Callable[[Task], bool]) -> Iterator[range]: ...
    def indexes(self, state: State) -> list[int]: ...


def tasks_to_run(ledger: LedgerView) -> int:
    return len(ledger) - ledger.count(State.SKIPPED)


def has_started(ledger: LedgerView) -> bool:
    """Whether a pod of any task has been recorded."""
    return ledger.count(State.NEW) < tasks_to_run(ledger)


def is_wanted(ledger: LedgerView, task: Task) -> bool:
    """Once a worker has succeeded, a work queue is empty. But work that died for memory is still undone."""
    drained = ledger.tally.work_queue and ledger.count(State.SUCCEEDED)
    return not drained or not MEMORY_CAUSES.isdisjoint(task.causes)


def is_winding_down(context: Context, ledger: LedgerView) -> bool:
    return ledger.tally.ending is not None or context.spec.suspend
