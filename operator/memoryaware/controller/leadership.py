"""One active operator among replicas, by a Lease.

Expiry is judged by each process's own monotonic clock, so the replicas' clocks need not agree.
"""

import asyncio
import logging
import time
from contextlib import suppress
from datetime import UTC, datetime

from memoryaware.api.base import Json
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.resources import LEASES

log = logging.getLogger(__name__)

LEASE_SECONDS = 15
# The leader stops writing this long after its last renewal, which leaves the rest for requests under way.
WRITE_SECONDS = 10
_RENEW_SECONDS = 2
_POLL_SECONDS = 1
_REQUEST_SECONDS = 4


class LeadershipLostError(Exception):
    pass


def _now() -> float:
    """Unlike time.monotonic, this goes on while the machine is suspended."""
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


class Leadership:
    def __init__(self, client: Client, namespace: str, name: str, identity: str) -> None:
        self._client, self._namespace, self._name, self._identity = client, namespace, name, identity
        self._lease: Json | None = None
        self._changed_at = _now()
        self._write_until = 0.0

    def may_write(self) -> bool:
        return _now() < self._write_until

    async def acquire(self) -> None:
        while True:
            try:
                async with asyncio.timeout(_REQUEST_SECONDS):
                    await self._read()
                    lasts = self._spec.get("leaseDurationSeconds") or LEASE_SECONDS
                    if self._holder in ("", self._identity) or _now() - self._changed_at > lasts:
                        await self._claim()
                        return
            except (ApiError, TimeoutError) as error:
                log.warning("cannot take the Lease %s/%s: %s", self._namespace, self._name, error or "timed out")
            await asyncio.sleep(_POLL_SECONDS)

    async def hold(self) -> None:
        """Through an outage we only pause. Raises LeadershipLostError once another has held the Lease."""
        term, in_doubt = self._spec.get("leaseTransitions"), False
        while True:
            await asyncio.sleep(_POLL_SECONDS if in_doubt else _RENEW_SECONDS)
            try:
                async with asyncio.timeout(_REQUEST_SECONDS):
                    if in_doubt:
                        await self._read()
                    if (self._holder, self._spec.get("leaseTransitions")) != (self._identity, term):
                        self._write_until = 0
                        raise LeadershipLostError(f"the Lease has passed to {self._holder or 'nobody'}")
                    await self._claim()
                in_doubt = False
            except (ApiError, TimeoutError) as error:
                in_doubt = True
                log.warning("cannot renew the Lease: %s", error or "timed out")

    async def release(self) -> None:
        """So that a standby need not wait for the Lease to run out."""
        self._write_until = 0
        with suppress(ApiError, TimeoutError):
            async with asyncio.timeout(_REQUEST_SECONDS):
                await self._read()
                if self._lease and self._holder == self._identity:
                    await self._client.replace(LEASES, self._lease | {"spec": self._spec | {"holderIdentity": ""}})

    @property
    def _spec(self) -> Json:
        return (self._lease or {}).get("spec") or {}

    @property
    def _holder(self) -> str:
        return self._spec.get("holderIdentity") or ""

    async def _read(self) -> None:
        before, self._lease = self._spec, await self._client.get(LEASES, self._namespace, self._name)
        if self._spec != before:
            self._changed_at = _now()

    async def _claim(self) -> None:
        began, stamp = _now(), datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        spec = self._spec | {
            "holderIdentity": self._identity,
            "leaseDurationSeconds": LEASE_SECONDS,
            "renewTime": stamp,
        }
        if self._holder != self._identity:
            spec |= {"acquireTime": stamp, "leaseTransitions": self._spec.get("leaseTransitions", 0) + 1}
        if self._lease:
            self._lease = await self._client.replace(LEASES, self._lease | {"spec": spec})
        else:
            metadata = {"name": self._name, "namespace": self._namespace}
            self._lease = await self._client.create(LEASES, {"metadata": metadata, "spec": spec})
        self._write_until = began + WRITE_SECONDS
