"""Whether a namespace's new pods reach the webhook."""

import asyncio
import math
from collections.abc import Callable

from memoryaware.api import names
from memoryaware.api.policy import Admission, Mode
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.resources import NAMESPACES
from memoryaware.cluster.webhook_checks import probe_admission
from memoryaware.controller.policies.cache import PolicyCache
from memoryaware.views.fields import text

# A new policy or label takes a moment to reach every replica and the API server's own cache.
PATIENCE = (0.1, 0.2, 0.4, 0.8)
_HOLDS_SECONDS = {Admission.ACTIVE: 30, Admission.UNREACHABLE: 2}


class AdmissionProbe:
    """A namespace's answer changes only by a dry run of its own. For it to stay, the latest of any namespace serves."""

    def __init__(
        self, client: Client, cache: PolicyCache, sees_labels: Callable[[], bool], clock: Callable[[], float]
    ) -> None:
        self._client, self._cache, self._sees_labels, self._clock = client, cache, sees_labels, clock
        self._latest, self._latest_at = Admission.ACTIVE, -math.inf
        self._labelled_until: dict[str, float] = {}

    async def check(self, namespace: str, before: Admission | None) -> Admission:
        """`before` is what a status of the same generation says."""
        if not await self._is_sent_to_webhook(namespace, trusts_earlier=before is Admission.ACTIVE):
            return Admission.NOT_LABELLED
        earlier_at = self._latest_at
        if before is self._latest and self._clock() < earlier_at + _HOLDS_SECONDS[self._latest]:
            return self._latest
        # Set first, so that the other namespaces do not all ask at once.
        self._latest_at = self._clock()
        try:
            self._latest = await self._dry_run(namespace)
        except Exception:
            self._latest_at = earlier_at
            raise
        return self._latest

    async def _is_sent_to_webhook(self, namespace: str, trusts_earlier: bool) -> bool:
        if self._sees_labels():
            label, default = self._cache.admission_label(namespace), self._cache.default
            is_covered = bool(default and default.mode is not Mode.OBSERVE and default.covers(namespace, label))
            return is_covered or label == names.ADMISSION_ENABLED
        # A release that is confined to some namespaces may not watch them.
        now = self._clock()
        if trusts_earlier and now < self._labelled_until.get(namespace, 0):
            return True
        try:
            body = await self._client.get(NAMESPACES, None, namespace)
            if text(body, "metadata", "labels", names.ADMISSION_LABEL) != names.ADMISSION_ENABLED:
                return False
        except ApiError as error:
            if error.status != 403:
                raise
        self._labelled_until = {name: until for name, until in self._labelled_until.items() if now < until}
        self._labelled_until[namespace] = now + _HOLDS_SECONDS[Admission.ACTIVE]
        return True

    async def _dry_run(self, namespace: str) -> Admission:
        for pause in PATIENCE:
            if await probe_admission(self._client, namespace):
                return Admission.ACTIVE
            await asyncio.sleep(pause)
        return Admission.UNREACHABLE
