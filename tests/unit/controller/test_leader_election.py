"""Who may write, on a clock that the test moves."""

import asyncio

import pytest

from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError
from memoryaware.controller.runtime import leader_election
from memoryaware.controller.runtime.leader_election import (
    LEASE_SECONDS,
    WRITE_SECONDS,
    LeaderElection,
    LeadershipLostError,
)


class Leases:
    """One Lease behind an API server, which some replicas may be unable to reach."""

    def __init__(self):
        self.lease, self.now, self.cut_off, self.requests = None, 1000.0, set(), 0

    def replica(self, identity):
        server = self

        class Transport:
            async def send(self, method, path, params, body=None, content_type=""):
                return server.handle(identity, method, body)

        return LeaderElection(Client(Transport()), "ns", "lease", identity)

    def handle(self, identity, method, body):
        self.requests += 1
        version = self.lease["metadata"]["resourceVersion"] if self.lease else None
        if identity in self.cut_off:
            raise ApiError(0, "no answer")
        if method == "GET" and self.lease is None:
            raise ApiError(404, "not found")
        if method != "GET":
            if body["metadata"].get("resourceVersion") != version:
                raise ApiError(409, "conflict")
            self.lease = body | {"metadata": body["metadata"] | {"resourceVersion": str(self.requests)}}
        return self.lease

    async def advance(self, seconds):
        """A second at a time, with a few turns for each replica in between."""
        for _ in range(seconds):
            self.now += 1
            for _ in range(10):
                await asyncio.sleep(0)


@pytest.fixture
def leases(monkeypatch):
    server = Leases()
    monkeypatch.setattr(leader_election, "_now", lambda: server.now)
    monkeypatch.setattr(leader_election, "_POLL_SECONDS", 0)
    monkeypatch.setattr(leader_election, "_RENEW_SECONDS", 0)
    return server


async def leader_and_standby(leases):
    leader, standby = leases.replica("a"), leases.replica("b")
    await leader.acquire()
    holding, waiting = asyncio.create_task(leader.hold()), asyncio.create_task(standby.acquire())
    await leases.advance(3 * LEASE_SECONDS)
    assert (leader.may_write(), standby.may_write(), leader.problem, standby.problem) == (True, False, "", "")
    return leader, standby, holding, waiting


def test_a_leader_that_is_cut_off_stops_writing_before_another_starts(leases):
    async def scenario():
        leader, standby, holding, _ = await leader_and_standby(leases)
        leases.cut_off.add("a")
        writers = []
        for _ in range(LEASE_SECONDS + 2):
            await leases.advance(1)
            writers.append("a" * leader.may_write() + "b" * standby.may_write())
        assert "ab" not in writers and writers.count("a") < WRITE_SECONDS and writers[-1] == "b"
        assert writers.count("") >= LEASE_SECONDS - WRITE_SECONDS
        assert "cannot renew the Lease ns/lease" in leader.problem
        leases.cut_off.clear()
        with pytest.raises(LeadershipLostError, match="passed to b"):
            await holding

    asyncio.run(scenario())


def test_an_outage_only_pauses_a_leader_that_nobody_replaced(leases):
    async def scenario():
        leader, standby, holding, waiting = await leader_and_standby(leases)
        leases.cut_off |= {"a", "b"}
        await leases.advance(60)
        assert not leader.may_write() and leader.problem and standby.problem
        waiting.cancel()
        leases.cut_off.clear()
        await leases.advance(1)
        assert leader.may_write() and not leader.problem and not holding.done()

    asyncio.run(scenario())


def test_a_released_lease_is_taken_at_once(leases):
    async def scenario():
        leader, standby, holding, _ = await leader_and_standby(leases)
        holding.cancel()
        await leader.release()
        await leases.advance(1)
        assert (leader.may_write(), standby.may_write(), leases.lease["spec"]["leaseTransitions"]) == (False, True, 2)

    asyncio.run(scenario())
