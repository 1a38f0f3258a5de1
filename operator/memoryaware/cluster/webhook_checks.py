"""Finding out whether requests reach the webhook, with dry runs of a MemoryProfile that it answers by annotating.

Unlike a pod, no quota or security rule refuses a MemoryProfile.
"""

from memoryaware.api import names
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.resources import PROFILES
from memoryaware.views.fields import mapping

NOT_CONFIGURED = "no MutatingWebhookConfiguration sends requests to it"
_CALL_FAILED = "failed to call webhook: "


async def probe_admission(client: Client, namespace: str) -> bool:
    """Whether the namespace's new pods reach it. The dry run matches the same entries as they do."""
    return await _is_answered(client, namespace, names.PROBE_LABEL)


async def ping_webhook(client: Client, namespace: str) -> str:
    """Why the API server does not reach it, in that server's words, or else empty. Any namespace will do.

    Raises ApiError if the dry run is refused.
    """
    try:
        return "" if await _is_answered(client, namespace, names.PING_LABEL) else NOT_CONFIGURED
    except ApiError as error:
        _, ours, why = error.message.partition(f'failed calling webhook "ping.{names.GROUP}": ')
        if not ours:
            raise
        return why.removeprefix(_CALL_FAILED)


async def _is_answered(client: Client, namespace: str, label: str) -> bool:
    metadata = {"generateName": "probe-", "namespace": namespace, "labels": {label: "true"}}
    body = {"apiVersion": names.API_VERSION, "kind": names.PROFILE_KIND, "metadata": metadata}
    return label in mapping(await client.create(PROFILES, body, dry_run=True), "metadata", "annotations")
