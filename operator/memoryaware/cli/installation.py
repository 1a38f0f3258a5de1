"""How the operator is installed, and which policies cover a namespace, as far as the user may read that."""

import re
from typing import NamedTuple

from pydantic import ValidationError

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.policy import CLUSTER_POLICY_NAME, DefaultPolicy, PolicySpec
from memoryaware.cli.default_policy import read_default_policies
from memoryaware.cli.session import Session, if_allowed
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.resources import DEPLOYMENTS, NAMESPACES, POLICIES, Resource
from memoryaware.views.fields import integer, mapping, objects, strings, text

USUAL_NAMESPACE = "memory-aware-jobs"
_OPERATORS = "app.kubernetes.io/component=operator"
_PROGRAM = "memoryaware-operator"


class Operator(NamedTuple):
    """Its Deployment."""

    namespace: str
    name: str
    arguments: tuple[str, ...] = ()
    replicas: int = 1
    ready: int = 1
    version: str = ""

    def values_of(self, flag: str) -> list[str]:
        return [each.partition("=")[2] for each in self.arguments if each.startswith(f"{flag}=")]

    def serves(self, namespace: str) -> bool:
        return namespace in (self.values_of("--namespace") or [namespace])


class Operators(NamedTuple):
    found: tuple[Operator, ...] = ()
    saw_all: bool = False
    """The user may list Deployments in all namespaces."""

    def serving(self, namespace: str) -> Operator | None:
        return next((each for each in self.found if each.serves(namespace)), None)


async def find_operators(session: Session) -> Operators:
    everywhere = await listed(session, DEPLOYMENTS, None, _OPERATORS)
    deployments = everywhere or []
    if everywhere is None:
        for namespace in sorted({session.namespace, USUAL_NAMESPACE}):
            deployments += await listed(session, DEPLOYMENTS, namespace, _OPERATORS) or []
    found = (
        Operator(
            body["metadata"]["namespace"],
            body["metadata"]["name"],
            tuple(strings(container, "args")),
            integer(body, "spec", "replicas") or 0,
            integer(body, "status", "readyReplicas") or 0,
            text(body, "metadata", "labels", "app.kubernetes.io/version"),
        )
        for body in deployments
        for container in objects(body, "spec", "template", "spec", "containers")
        if _PROGRAM in strings(container, "command")
    )
    return Operators(tuple(found), everywhere is not None)


class Coverage(NamedTuple):
    """None stands for what the user may not read."""

    own: tuple[Json, ...] | None = ()
    """The namespace's MemoryPolicies."""
    defaults: tuple[DefaultPolicy, ...] | None = ()
    label: str | None = ""
    """The namespace's admission label."""
    namespace: str = ""
    exists: bool = True

    @property
    def default(self) -> DefaultPolicy | None:
        """The one that covers the namespace if it has no policy of its own."""
        return next((each for each in self.defaults or () if each.covers(self.namespace, self.label or "")), None)

    @property
    def specs(self) -> dict[str, PolicySpec]:
        """The policies in force, by name."""
        if not self.own:
            return {CLUSTER_POLICY_NAME: self.default} if self.default else {}
        return {body["metadata"]["name"]: spec for body in self.own if (spec := _spec_of(body))}

    @property
    def is_known(self) -> bool:
        return bool(self.own) or (self.own is not None and self.defaults is not None)

    @property
    def reaches_webhook(self) -> bool | None:
        """Whether the webhook's selector takes in the namespace."""
        if self.label == names.ADMISSION_ENABLED or (self.default and self.default.mode != "Observe"):
            return True
        return None if self.label is None or self.defaults is None else False


async def read_coverage(session: Session) -> Coverage:
    own = await listed(session, POLICIES, session.namespace)
    defaults = await if_allowed(read_default_policies(session.client))
    label, exists = None, True
    try:
        body = await session.client.get(NAMESPACES, None, session.namespace)
        label, exists = text(body, "metadata", "labels", names.ADMISSION_LABEL), body is not None
    except ApiError as error:
        if error.status != 403:
            raise
    return Coverage(
        None if own is None else tuple(own),
        None if defaults is None else tuple(defaults),
        label,
        session.namespace,
        exists,
    )


async def read_version(session: Session) -> tuple[int, ...]:
    """Kubernetes' own, such as (1, 34)."""
    about = await session.client.transport.send("GET", "/version", {})
    return tuple(map(int, re.findall(r"\d+", text(about, "gitVersion"))[:2]))


async def listed(
    session: Session, resource: Resource, namespace: str | None, labels: str = "", fields: str = ""
) -> list[Json] | None:
    """None if it is forbidden. A resource that is not installed has no objects."""
    try:
        return [each async for each in session.client.items(resource, namespace, labels, fields)]
    except ApiError as error:
        if error.status not in (403, 404):
            raise
        return None if error.status == 403 else []


def _spec_of(policy: Json) -> PolicySpec | None:
    try:
        return PolicySpec.model_validate(mapping(policy, "spec"))
    except ValidationError:
        return None
