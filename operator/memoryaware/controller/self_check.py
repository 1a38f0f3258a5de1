"""The leader's checks of itself. They take rights that a user of `kubectl maj check` need not have."""

import asyncio
import logging
from dataclasses import replace

from memoryaware.api import names
from memoryaware.api.self_check import SelfCheck
from memoryaware.api.text import clean
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError, NotLeaderError
from memoryaware.cluster.resources import OWN_ACCESS_REVIEWS
from memoryaware.cluster.webhook_checks import ping_webhook
from memoryaware.controller.runtime.manager import Manager

log = logging.getLogger(__name__)

_LONGEST_PAUSE_SECONDS = 10
_MAX_PROBLEMS = 3
_RIGHTS = {"log": "get", "resize": "patch"}


async def keep_checking(manager: Manager, has_webhook: bool) -> None:
    # A failed ping is an answer, and must not count toward the alert on failing requests.
    client = replace(manager.client, urgent=False, on_answer=lambda method, status: None)
    # The chart grants the same in every namespace that it serves.
    served = next(iter(manager.config.namespaces), "")
    before, pause = None, 1
    while True:
        try:
            found = SelfCheck(
                leader=manager.election.identity,
                webhook=await _ping(client, served or manager.namespace) if has_webhook else None,
                denied=tuple([f"pods/{each}" for each in _RIGHTS if not await _may(client, each, served)]),
                problems=tuple(map(clean, manager.problems()[:_MAX_PROBLEMS])),
            )
            manager.election.annotations[names.SELF_CHECK_ANNOTATION] = found.model_dump_json(by_alias=True)
            # Sooner while things change, as they do just after a start.
            before, pause = found, min(2 * pause, _LONGEST_PAUSE_SECONDS) if found == before else 1
        except (ApiError, NotLeaderError) as error:
            log.debug("cannot check itself now: %r", error)
        await asyncio.sleep(pause)


async def _ping(client: Client, namespace: str) -> str:
    try:
        return clean(await ping_webhook(client, namespace))
    except ApiError as error:
        return clean(f"the operator's dry run failed: {error.message}")


async def _may(client: Client, subresource: str, namespace: str) -> bool:
    what = {"resource": "pods", "subresource": subresource, "verb": _RIGHTS[subresource], "namespace": namespace}
    review = await client.create(OWN_ACCESS_REVIEWS, {"metadata": {}, "spec": {"resourceAttributes": what}})
    return bool(review["status"]["allowed"])
