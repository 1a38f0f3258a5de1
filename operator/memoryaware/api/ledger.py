"""The record of every task of a job, small enough for the status at 100,000 tasks.

Tasks in the same situation share one row of a table, and each index holds only its row's number.
"""

from array import array
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from functools import cache
from itertools import compress, groupby
from typing import NamedTuple, Self

from memoryaware.api.causes import MEMORY_CAUSES, Cause, Reason
from memoryaware.api.indexes import runs_in
from memoryaware.api.inner import InnerLimit
from memoryaware.api.size import Size
from memoryaware.api.tally import Tally


class State(StrEnum):
    NEW = "New"
    """No pod of it has been recorded."""
    DUE = "Due"
    """Its next attempt is decided, and that pod has not been recorded."""
    LIVE = "Live"
    """The pod of its current attempt has been seen. If that pod is missing later, someone removed it."""
    SUCCEEDED = "Succeeded"
    FAILED = "Failed"
    SKIPPED = "Skipped"
    """Left out by `indexes`."""


_FINISHED = (State.SUCCEEDED, State.FAILED, State.SKIPPED)


class Task(NamedTuple):
    """The order of the fields is a stored format. Add a new one just before `later_columns`, with a default."""

    state: State = State.NEW
    attempt: int = 1
    """The attempt that is due, live, or was the last."""
    size: Size | None = None
    """That attempt's size. Before the pod exists, and on a task that reached its cap: the size wanted, before ceilings.
    None stands for the job's starting size."""
    too_small: Size | None = None
    """The latest size that it outgrew."""
    causes: tuple[Cause, ...] = ()
    """Each cause that ended one of its attempts other than in success, the latest last."""
    reason: str = ""
    """Why a failed task is not retried."""
    container: str = ""
    """The container that decided the latest failure."""
    exit_code: int | None = None
    failures: int = 0
    ignored: int = 0
    """Failures that a `podFailurePolicy` rule excused. They lengthen the delay, as in a Job."""
    guesses: int = 0
    disruptions: int = 0
    not_before: int = 0
    skips_backoff: bool = False
    """Its next attempt is not the program's fault, so the job-wide backoff does not hold it up."""
    avoid_node: str = ""
    blocked_since: int = 0
    blocked_for: int = 0
    """Seconds blocked before `blocked_since`. The clock pauses in a queue, and outlives a pod that never started."""
    held_to_node: bool = False
    """No larger node came when it was asked for, so the largest node is now a ceiling."""
    grown: tuple[str, ...] = ()
    """The containers that have run short. What the others have above the written size was only learned."""
    inner: tuple[InnerLimit, ...] = ()
    """Its heaps and /dev/shm that have been full."""
    later_columns: str = ""
    """The columns of its row that a later version added, as JSON. They are written back as they are."""

    @property
    def cause(self) -> Cause | None:
        return self.causes[-1] if self.causes else None

    @property
    def finished(self) -> bool:
        return self.state in _FINISHED

    @property
    def last_size(self) -> Size | None:
        """The size of its live or latest pod, if known. Not the size that a retry wants, which may be above the cap."""
        if self.state is State.NEW:
            return None
        is_retry_for_memory = self.state is State.DUE and self.cause in MEMORY_CAUSES and self.too_small
        return self.too_small if is_retry_for_memory or self.reason == Reason.MEMORY_CAP_REACHED else self.size


class Ledger:
    """A list of tasks by index, with the job's tally."""

    def __init__(self, tally: Tally, rows: Iterable[Task | None] = (), row_of: "array[int] | None" = None) -> None:
        self.tally = tally
        self.rows = list(rows)
        """None marks a row that is free for reuse."""
        self.row_of = array("I") if row_of is None else row_of
        self._counts = [0] * len(self.rows)
        for row in self.row_of:
            self._counts[row] += 1
        self.rows = [task if count else None for task, count in zip(self.rows, self._counts, strict=True)]
        self._numbers = {task: row for row, task in enumerate(self.rows) if task is not None}
        self._free = [row for row, task in enumerate(self.rows) if task is None]
        self._first_new = 0
        self._by_state = dict.fromkeys(State, 0)
        for task, count in self.groups():
            self._by_state[task.state] += count
        self._open: dict[State, set[int]] = {State.DUE: set(), State.LIVE: set()}
        for state, members in self._open.items():
            members.update(self.indexes(state))
        self.changed = False
        """Whether a task was changed since this ledger was read or copied."""
        self.touched: set[int] = set()
        """The tasks that were changed since then."""
        self.details_dropped = 0
        """How many kinds of detail have been given up to keep it small. `ledger_format` sets it."""
        self.later_keys: dict[str, object] = {}
        """What a later version added to the stored header."""

    def copy(self) -> Self:
        twin = object.__new__(type(self))
        twin.tally = self.tally.model_copy()
        twin.rows, twin.row_of, twin._counts = self.rows[:], self.row_of[:], self._counts[:]
        twin._numbers, twin._free, twin._first_new = dict(self._numbers), self._free[:], self._first_new
        twin._open = {state: set(members) for state, members in self._open.items()}
        twin._by_state = dict(self._by_state)
        twin.changed, twin.touched = False, set()
        twin.details_dropped, twin.later_keys = self.details_dropped, self.later_keys
        return twin

    def __len__(self) -> int:
        return len(self.row_of)

    def __getitem__(self, index: int) -> Task:
        task = self.rows[self.row_of[index]]
        assert task is not None
        return task

    def __setitem__(self, index: int, task: Task) -> None:
        old_row, old = self.row_of[index], Ledger.__getitem__(self, index)
        if task == old:
            return
        self.row_of[index] = self._use(task, 1)
        self._counts[old_row] -= 1
        self._by_state[old.state] -= 1
        self.touched.add(index)
        if not self._counts[old_row]:
            self._numbers.pop(old, None)
            self.rows[old_row] = None
            self._free.append(old_row)
        if old.state in self._open:
            self._open[old.state].discard(index)
        if task.state in self._open:
            self._open[task.state].add(index)
        elif task.state is State.NEW:
            self._first_new = min(self._first_new, index)

    def extend(self, count: int, state: State = State.NEW) -> None:
        """Add this many tasks that are NEW or SKIPPED."""
        if count > 0:
            self.row_of.extend(array("I", [self._use(Task(state), count)]) * count)

    def compact(self) -> None:
        """Drop the free rows. Every plan walks over all rows."""
        kept = [row for row, task in enumerate(self.rows) if task is not None]
        renumbered = {old: new for new, old in enumerate(kept)}
        self.row_of = array("I", map(renumbered.__getitem__, self.row_of))
        self.rows, self._counts = [self.rows[row] for row in kept], [self._counts[row] for row in kept]
        self._numbers, self._free = {task: row for row, task in enumerate(self.rows) if task is not None}, []

    def _use(self, task: Task, times: int) -> int:
        row = self._numbers.get(task)
        if row is None:
            if self._free:
                row = self._free.pop()
            else:
                row = len(self.rows)
                self.rows.append(None)
                self._counts.append(0)
            self.rows[row], self._numbers[task] = task, row
        self._counts[row] += times
        self._by_state[task.state] += times
        self.changed = True
        return row

    @property
    def due(self) -> set[int]:
        return self._open[State.DUE]

    @property
    def live(self) -> set[int]:
        return self._open[State.LIVE]

    def new(self) -> Iterator[int]:
        """The NEW tasks in order, without walking over the finished ones each time."""
        left = self.count(State.NEW)
        while left and self[self._first_new].state is not State.NEW:
            self._first_new += 1
        index = self._first_new
        while left:
            if self[index].state is State.NEW:
                left -= 1
                yield index
            index += 1

    def groups(self) -> Iterator[tuple[Task, int]]:
        """Each distinct situation, and how many tasks are in it."""
        return ((task, count) for task, count in zip(self.rows, self._counts, strict=True) if task is not None)

    def samples(self) -> Iterator[Task]:
        """Tasks that stand for all: in each situation, the smallest and the largest."""
        return (task for task, _ in self.groups())

    def count(self, state: State) -> int:
        return self._by_state[state]

    def mask(self, wanted: Callable[[Task], bool]) -> bytes:
        """One byte an index: 1 where the task is wanted."""
        flags = bytes(task is not None and wanted(task) for task in self.rows)
        if not any(flags):
            return bytes(len(self))
        if len(flags) <= 256:
            return self.byte_plane(0).translate(flags.ljust(256, b"\0"))
        return bytes(map(flags.__getitem__, self.row_of))

    def runs(self, wanted: Callable[[Task], bool]) -> Iterator[range]:
        """The wanted tasks as ranges. With many rows they are found one by one, since most callers show only a few."""
        if len(self.rows) <= 256:
            yield from runs_in(self.mask(wanted))
            return
        is_wanted = cache(lambda row: (task := self.rows[row]) is not None and wanted(task))
        start = 0
        for hit, members in groupby(map(is_wanted, self.row_of)):
            stop = start + len(list(members))
            if hit:
                yield range(start, stop)
            start = stop

    def indexes(self, state: State) -> list[int]:
        if not self.count(state):
            return []
        return list(compress(range(len(self)), self.mask(lambda task: task.state is state)))

    def byte_plane(self, significance: int) -> bytes:
        """One byte of every row number; 0 is the lowest."""
        return self.row_of.tobytes()[BYTE_OFFSETS[significance] :: self.row_of.itemsize]


# Where each byte of an array item lies on this machine, from the lowest up.
BYTE_OFFSETS = tuple(array("I", [0x04030201]).tobytes().index(byte) for byte in (1, 2, 3))
