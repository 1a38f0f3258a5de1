"""The cluster's default policy, which the chart publishes on the operator's Deployment."""

from pydantic import ValidationError

from memoryaware.api import names
from memoryaware.api.policy import DefaultPolicy
from memoryaware.cli.errors import CliError
from memoryaware.cluster.client import Client
from memoryaware.cluster.resources import DEPLOYMENTS
from memoryaware.views.fields import text
from memoryaware.views.validation import describe_error


async def read_default_policies(client: Client) -> list[DefaultPolicy]:
    """One for each release that sets `defaultPolicy`. Ask each whether it `covers` a namespace.

    Raises ApiError 403 for a user who may not list Deployments in all namespaces.
    """
    found = []
    async for deployment in client.items(DEPLOYMENTS, None, names.DEFAULT_POLICY_LABEL):
        published = text(deployment, "metadata", "annotations", names.DEFAULT_POLICY_ANNOTATION)
        try:
            found.append(DefaultPolicy.model_validate_json(published))
        except ValidationError as error:
            name = "{namespace}/{name}".format_map(deployment["metadata"])
            raise CliError(f"Deployment {name}: {describe_error(error, 'defaultPolicy')}") from error
    return found
