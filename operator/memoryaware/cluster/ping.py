"""Finding out whether the API server reaches the webhook, with a dry run that only the webhook's ping entry matches."""

from memoryaware.api import names
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.resources import PROFILES
from memoryaware.views.fields import mapping

NOT_CONFIGURED = "no MutatingWebhookConfiguration sends requests to it"
_CALL_FAILED = "failed to call webhook: "


async def ping_webhook(client: Client, namespace: str) -> str:
    """Why it is not reached, in the API server's words, or else empty. Raises ApiError if the dry run is refused."""
    metadata = {"generateName": "ping-", "namespace": namespace, "labels": {names.PING_LABEL: "true"}}
    ping = {"apiVersion": names.API_VERSION, "kind": names.PROFILE_KIND, "metadata": metadata}
    try:
        answer = await client.create(PROFILES, ping, dry_run=True)
    except ApiError as error:
        _, ours, why = error.message.partition(f'failed calling webhook "ping.{names.GROUP}": ')
        if not ours:
            raise
        return why.removeprefix(_CALL_FAILED)
    return "" if names.PING_LABEL in mapping(answer, "metadata", "annotations") else NOT_CONFIGURED
