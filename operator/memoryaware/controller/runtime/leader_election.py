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
from memoryaware.views.packed import without_managed_fields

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


class LeaderElection:
    def __init__(self, client: Client, namespace: str, name: str, identity: str) -> None:
        self._client, self._namespace, self._name, self.identity = client, namespace, name, identity
        self._lease: Json | None = None
        self._changed_at = _now()
        self._write_until = 0.0
        self.annotations: dict[str, str] = {}
        """They go onto the Lease with each renewal."""
        self.problem = ""
        """Why the Lease cannot be taken or renewed. Empty while all is well, on a standby too."""

    def may_write(self) -> bool:
        return _now() < self._write_until

    async def acquire(self) -> None:
        while True:
            try:
                async with asyncio.timeout(_REQUEST_SECONDS):
                    await self._read()
                    lasts = self._spec.get("leaseDurationSeconds") or LEASE_SECONDS
                    if self._holder in ("", self.identity) or _now() - self._changed_at > lasts:
                        await self._claim()
                        return
                self.problem = ""
            except (ApiError, TimeoutError) as error:
                # A conflict only means that another replica was faster.
                if not (isinstance(error, ApiError) and error.status == 409):
                    self._note_problem("take", error)
            await asyncio.sleep(_POLL_SECONDS)

    async def hold(self) -> None:
        """Renew it for ever. An outage only pauses our writes. Raises LeadershipLostError once another took it."""
        term, must_read = self._spec.get("leaseTransitions"), False
        while True:
            await asyncio.sleep(_POLL_SECONDS if must_read else _RENEW_SECONDS)
            try:
                async with asyncio.timeout(_REQUEST_SECONDS):
                    if must_read:
                        await self._read()
                    if (self._holder, self._spec.get("leaseTransitions")) != (self.identity, term):
                        self._write_until = 0
                        raise LeadershipLostError(f"the Lease has passed to {self._holder or 'nobody'}")
                    await self._claim()
                must_read = False
            except (ApiError, TimeoutError) as error:
                must_read = True
                self._note_problem("renew", error)

    async def release(self) -> None:
        """Give the Lease up, so that a standby need not wait for it to expire."""
        self._write_until = 0
        with suppress(ApiError, TimeoutError):
            async with asyncio.timeout(_REQUEST_SECONDS):
                await self._read()
                if self._lease and self._holder == self.identity:
                    await self._replace(self._lease, self._spec | {"holderIdentity": ""})

    def _note_problem(self, verb: str, error: Exception) -> None:
        message = f"cannot {verb} the Lease {self._namespace}/{self._name}: {str(error) or 'timed out'}"
        log.warning("%s", message)
        if not self.may_write():
            self.problem = message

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
            "holderIdentity": self.identity,
            "leaseDurationSeconds": LEASE_SECONDS,
            "renewTime": stamp,
        }
        if self._holder != self.identity:
            spec |= {"acquireTime": stamp, "leaseTransitions": self._spec.get("leaseTransitions", 0) + 1}
        if self._lease:
            self._lease = await self._replace(self._lease, spec)
        else:
            metadata = {"name": self._name, "namespace": self._namespace}
            self._lease = await self._client.create(LEASES, {"metadata": metadata, "spec": spec})
        self._write_until, self.problem = began + WRITE_SECONDS, ""

    async def _replace(self, lease: Json, spec: Json) -> Json:
        metadata = without_managed_fields(lease)["metadata"]
        metadata = metadata | {"annotations": metadata.get("annotations", {}) | self.annotations}
        return await self._client.replace(LEASES, lease | {"metadata": metadata, "spec": spec})
