"""Quantities, index lists and the ledger."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memoryaware.api import ledger_format
from memoryaware.api.causes import Cause
from memoryaware.api.indexes import format_ranges, mask_of, parse_ranges, runs_in
from memoryaware.api.ledger import Ledger, State, Task
from memoryaware.api.quantity import format_quantity, parse_bytes
from memoryaware.api.size import ContainerSize, Role, Size
from memoryaware.api.tally import Tally
from memoryaware.api.text import clean


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("16G", 16 * 10**9),
        ("1.5Gi", 3 << 29),
        (1048576, 1 << 20),
        ("1e9", 10**9),
        ("512m", 1),
        ("16GB", None),
        ("", None),
        ("-1", None),
        (True, None),
    ],
)
def test_quantities(text, size):
    assert parse_bytes(text) == size


@given(st.integers(0, 1 << 60))
def test_a_size_survives_being_written(size):
    assert parse_bytes(format_quantity(size)) == size


@given(st.lists(st.booleans(), min_size=1, max_size=200).filter(any))
def test_an_index_list_survives_being_written(flags):
    assert mask_of(parse_ranges(format_ranges(runs_in(bytes(flags))), len(flags)), len(flags)) == bytes(flags)


@pytest.mark.parametrize(("text", "problem"), [("3-1", "backwards"), ("10", "below 10"), ("1,,2", "not an index")])
def test_a_bad_index_list_says_what_is_wrong(text, problem):
    with pytest.raises(ValueError, match=problem):
        parse_ranges(text, 10)


@given(st.text())
def test_text_stays_text(text):
    assert clean(text, 40).isprintable() and len(clean(text, 40)) <= 40


sizes = st.none() | st.integers(1, 4).map(lambda amount: Size((ContainerSize("main", Role.MAIN, amount, amount),)))
tasks = st.builds(
    lambda **fields: Task(**fields),
    state=st.sampled_from(State),
    attempt=st.integers(1, 400),
    size=sizes,
    too_small=sizes,
    causes=st.lists(st.sampled_from(Cause), max_size=2).map(tuple),
)


@given(st.lists(st.tuples(st.integers(0, 29), tasks)))
def test_a_ledger_behaves_as_a_list_and_survives_being_stored(changes):
    ledger, expected = Ledger(Tally()), [Task()] * 30
    ledger.extend(30)
    for index, task in changes:
        ledger[index] = expected[index] = task
    for each in (ledger, ledger.copy(), ledger_format.decode(ledger_format.encode(ledger))):
        assert [each[index] for index in range(30)] == expected
        for state, found in ((State.NEW, set(each.new())), (State.DUE, each.due), (State.LIVE, each.live)):
            assert found == {index for index, task in enumerate(expected) if task.state is state}


def test_a_ledger_with_more_rows_than_a_byte_can_number():
    ledger = Ledger(Tally())
    ledger.extend(1000)
    for index in range(1000):
        ledger[index] = Task(State.FAILED, index + 1)
    assert ledger_format.decode(ledger_format.encode(ledger))[999].attempt == 1000


@given(st.data())
def test_a_damaged_ledger_is_refused(data):
    ledger = Ledger(Tally())
    ledger.extend(5)
    text = ledger_format.encode(ledger)
    with pytest.raises(ledger_format.DamagedLedgerError):
        ledger_format.decode(text[: data.draw(st.integers(0, len(text) - 4))])
