"""The ledger of named tasks loses nothing, and stays small however their sizes differ."""

import random

from hypothesis import given, settings
from hypothesis import strategies as st

from memoryaware.api import ledger_format
from memoryaware.api.causes import Cause
from memoryaware.api.ledger import State, Task
from memoryaware.api.named_ledger import NamedLedger
from memoryaware.api.quantity import MI, round_up_to_mi
from memoryaware.api.size import ContainerSize, Role, Size
from memoryaware.api.tally import Tally

PROXY = ContainerSize("proxy", Role.MAIN, MI, 2 * MI)


def size(request, limit):
    return Size((PROXY, ContainerSize("main", Role.MAIN, request, limit)))


def ledger_of(tasks):
    ledger = NamedLedger("main", Tally())
    ledger.extend(len(tasks))
    for index, task in enumerate(tasks):
        ledger[index] = task
    return ledger


AMOUNTS = st.sampled_from([0, 1, MI, 10**9]) | st.integers(0, 1 << 60)
SIZES = st.none() | st.just(Size((PROXY,))) | st.builds(size, AMOUNTS, AMOUNTS)
TASKS = st.tuples(st.sampled_from(State), st.integers(1, 2), SIZES, SIZES).map(lambda fields: Task(*fields))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(TASKS, TASKS), min_size=1, max_size=8))
def test_what_is_entered_is_read_back(changes):
    before, after = map(list, zip(*changes, strict=True))
    first = ledger_of(before)
    second = first.copy()
    for index, task in enumerate(after):
        second[index] = task
    assert second.changed == (before != after)
    for ledger, tasks in ((first, before), (second, after)):
        stored = ledger_format.decode(ledger_format.encode(ledger))
        assert [stored[index] for index in range(len(stored))] == tasks
        totals, sampled = ([each.size.total_limit for each in some if each.size] for some in (tasks, stored.samples()))
        if all(not each.size or each.size.containers[-1].limit for each in tasks) and totals:
            assert (min(sampled), max(sampled)) == (min(totals), max(totals))


def test_10000_tasks_fit_when_each_has_outgrown_a_random_number_of_bytes():
    dice = random.Random(1)

    def outgrown():
        own = dice.randrange(1 << 27, 1 << 38)
        grown = round_up_to_mi(own * 13 // 10)
        sizes = (size(round_up_to_mi(limit * 3 // 10), limit) for limit in (grown, own))
        return Task(dice.choice((State.DUE, State.LIVE, State.FAILED)), dice.randint(2, 3), *sizes, (Cause.OOM_KILLED,))

    ledger = ledger_of([outgrown() for _ in range(10_000)])
    assert len(ledger_format.encode(ledger)) <= ledger_format.MAX_LEDGER_CHARACTERS
    assert (len(list(ledger.groups())), ledger.details_dropped) == (6, 0)
