"""The stored ledger: what other versions wrote, and what a user can put into an annotation."""

import base64
import json
import tracemalloc
import zlib

import pytest

from memoryaware.api import ledger_format
from memoryaware.api.causes import Cause
from memoryaware.api.indexes import runs_in
from memoryaware.api.inner import InnerLimit
from memoryaware.api.ledger import Ledger, State, Task
from memoryaware.api.rules import MAX_TASKS
from memoryaware.api.size import ContainerSize, Role, Size
from memoryaware.api.tally import Tally
from support.ledgers import header_of, pack, varied_ledger


def size(amount):
    return Size((ContainerSize("main", Role.MAIN, amount, amount),))


def ledger_of(*tasks):
    ledger = Ledger(Tally())
    ledger.extend(len(tasks))
    for index, task in enumerate(tasks):
        ledger[index] = task
    return ledger


def test_every_field_of_a_task_is_stored():
    special = {"state": State.DUE, "size": size(1), "too_small": size(2), "causes": (Cause.KILLED,)}
    special |= {
        "exit_code": 3,
        "later_columns": "[1]",
        "inner": (InnerLimit(container="main", kind="JVM", size_mi=1, limit_mi=2),),
    }
    by_type = {int: lambda at: 100 + at, bool: lambda _: True, str: str, tuple: lambda at: (str(at),)}
    fields = enumerate(Task._field_defaults.items())
    task = Task(**{name: special.get(name) or by_type[type(default)](at) for at, (name, default) in fields})
    assert ledger_format.decode(ledger_format.encode(ledger_of(task)))[0] == task


def test_the_stored_columns_keep_their_order():
    columns = (
        *("state", "attempt", "size", "too_small", "causes", "reason", "container", "exit_code", "failures", "ignored"),
        *("guesses", "disruptions", "not_before", "skips_backoff", "avoid_node", "blocked_since", "blocked_for"),
        *("held_to_node", "grown", "inner"),
    )
    assert Task._fields == (*columns, "later_columns")


def test_a_row_that_uses_nothing_new_is_written_as_the_first_release_wrote_it():
    task = Task(
        State.FAILED, 2, size(8), size(4), (Cause.OOM_KILLED,), "MemoryCapReached", "main", 137, grown=("main",)
    )
    header, _ = header_of(ledger_format.encode(ledger_of(task)))
    assert header == {
        "tasks": 1,
        "tally": {},
        "sizes": [None, [[["main", 0, 8, 8]], 0, 0, 0], [[["main", 0, 4, 4]], 0, 0, 0]],
        "rows": [
            None,
            [
                *("Failed", 2, 1, 2, ["OOMKilled"], "MemoryCapReached", "main", 137),
                *(0, 0, 0, 0, 0, False, "", 0, 0, False, ["main"]),
            ],
        ],
    }


def test_what_a_later_version_added_is_kept():
    header, planes = header_of(ledger_format.encode(ledger_of(Task(State.DUE, 2), Task(State.FAILED, 1))))
    failure = {"index": 1, "cause": "CosmicRay", "reason": "FailedIndexes", "message": "Hit.", "flux": 3}
    header["tally"] = {"attempts_by_cause": {"CosmicRay": 2}, "last_failure": failure, "weather": {"sun": [1]}}
    header["index"] = ["new"]
    for row in filter(None, header["rows"]):
        row[4] = ["CosmicRay"]
        row += [[], {"shield": [1, 2]}]

    ledger = ledger_format.decode(pack(header, planes)).copy()
    assert ledger[0].cause == "CosmicRay" and ledger[0].cause is ledger.tally.last_failure.cause
    assert header_of(ledger_format.encode(ledger)) == (json.loads(json.dumps(header)), planes)


@pytest.mark.parametrize("cause", ["", "Not a name", "A" * 65, "\x1b[2J", 7, ["OOMKilled"]])
def test_an_unknown_cause_must_still_be_a_name(cause):
    header, planes = header_of(ledger_format.encode(ledger_of(Task(State.DUE))))
    header["rows"][-1][4] = [cause]
    with pytest.raises(ledger_format.DamagedLedgerError):
        ledger_format.decode(pack(header, planes))


@pytest.mark.parametrize(
    ("item", "count"), [("[]", 21_000_000), ("[]", 5_000_000), ("{}", 5_000_000), ('"ab"', 3_000_000)]
)
def test_a_small_text_that_unpacks_to_millions_of_values_is_refused_unparsed(item, count):
    head = '{"tasks":1,"tally":{},"sizes":[null],"rows":[' + f"{item}," * count + "null]}\n\0"
    text = "v1:" + base64.b64encode(zlib.compress(head.encode())).decode()
    assert len(text) < 90_000
    tracemalloc.start()
    try:
        with pytest.raises(ledger_format.DamagedLedgerError):
            ledger_format.decode(text)
        assert tracemalloc.get_traced_memory()[1] < 50 * 2**20
    finally:
        tracemalloc.stop()


def test_the_most_tasks_with_no_two_alike_are_within_the_bounds():
    causes = (Cause.APPLICATION_ERROR, Cause.OOM_KILLED)
    tasks = [
        Task(State.DUE, 9, size(1 << 32), size(1 << 31), causes, "", "main", 137, not_before=2_000_000_000 + index)
        for index in range(MAX_TASKS)
    ]
    assert ledger_format.decode(ledger_format.encode(ledger_of(*tasks)))[MAX_TASKS - 1] == tasks[-1]


def test_a_ledger_that_was_thinned_thins_what_changes_later(monkeypatch):
    monkeypatch.setattr(ledger_format, "MAX_LEDGER_CHARACTERS", 10)
    failed = Task(
        State.FAILED, 3, size(8), size(4), (Cause.KILLED, Cause.APPLICATION_ERROR), "FailedIndexes", "main", 1
    )
    ledger = ledger_of(failed, Task())
    ledger_format.encode(ledger)
    ledger = ledger.copy()
    ledger[1] = failed
    read = ledger_format.decode(ledger_format.encode(ledger))
    assert read[0] == read[1] == Task(State.FAILED, 3, size(8), None, (Cause.APPLICATION_ERROR,), "FailedIndexes")


@pytest.mark.parametrize("tasks", [100, 2000])
@pytest.mark.parametrize("state", [State.FAILED, State.NEW, State.LIVE])
def test_runs_are_those_of_the_mask_however_many_rows_there_are(tasks, state):
    ledger = varied_ledger(tasks, unfinished=7)

    def wanted(task):
        return task.state is state

    assert list(ledger.runs(wanted)) == list(runs_in(ledger.mask(wanted)))
