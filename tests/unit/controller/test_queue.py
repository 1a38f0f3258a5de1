"""The work queue and the request limiter."""

import asyncio
import math
from unittest.mock import Mock

import pytest

from memoryaware.cluster.limiter import Limiter
from memoryaware.controller.runtime.concurrency import in_flight_for
from memoryaware.controller.runtime.workqueue import Priority, WorkQueue


def drive(reconcile, prepare, until):
    """Runs a queue until that many passes have ended. Returns their keys, and the errors."""

    async def run():
        queue, passes, errors, done = WorkQueue(), [], [], asyncio.Event()

        async def logged(key):
            try:
                return await reconcile(queue, key, passes.count(key))
            finally:
                passes.append(key)
                if len(passes) == until:
                    done.set()

        prepare(queue)
        worker = asyncio.create_task(queue.run(logged, lambda key, error: errors.append(error)))
        await asyncio.wait_for(done.wait(), 30)
        worker.cancel()
        return passes, errors

    return asyncio.run(run())


def test_a_key_added_while_it_runs_runs_once_more_and_never_beside_itself():
    running = []

    async def reconcile(queue, key, earlier):
        assert not running
        running.append(key)
        for _ in range(3 * (earlier == 0)):
            queue.add(key)
            await asyncio.sleep(0)
        running.pop()
        return math.inf

    assert drive(reconcile, lambda queue: queue.add("a"), until=2) == (["a", "a"], [])


def test_the_earliest_wish_wins_and_the_urgent_go_first():
    async def reconcile(*_):
        return math.inf

    def prepare(queue):
        for key, delay in (("soon", 3600), ("soon", 0.01), ("soon", 3600), ("urgent", 3600)):
            queue.add_after(key, delay)
        queue.add("normal")
        queue.add("urgent", Priority.URGENT)

    assert drive(reconcile, prepare, until=3)[0] == ["urgent", "normal", "soon"]


def test_an_error_is_reported_and_retried_and_disturbs_no_other_key():
    async def reconcile(_, key, earlier):
        if key == "bad" and earlier < 2:
            raise KeyError(key)
        return math.inf

    passes, errors = drive(reconcile, lambda queue: [queue.add(key) for key in ("bad", "good")], until=4)
    assert (passes, len(errors)) == (["bad", "good", "bad", "bad"], 2)


def test_the_limiter_lets_urgent_requests_overtake(monkeypatch):
    clock = Mock(**{"monotonic.return_value": 0})
    monkeypatch.setattr("memoryaware.cluster.limiter.time", clock)

    async def run():
        limiter, order = Limiter(100), []
        limiter.pause(0.01)

        async def ask(name, urgent):
            await limiter.acquire(urgent)
            order.append(name)

        asking = asyncio.gather(ask("first", False), ask("second", False), ask("urgent", True))
        await asyncio.sleep(0)
        clock.monotonic.return_value = 1
        await asking
        return order

    assert asyncio.run(run()) == ["urgent", "first", "second"]


@pytest.mark.parametrize(
    ("per_second", "fastest", "expected"),
    [(200, 0.001, 3), (200, 0.015, 9), (200, 0.3, 16), (200, math.inf, 16), (10_000, 0.003, 16), (5, 0.015, 3)],
)
def test_bulk_requests_run_as_many_at_once_as_the_rate_needs(per_second, fastest, expected):
    assert in_flight_for(per_second, fastest) == expected
