"""Reading what `check` judges. What is forbidden or does not come in time stays unknown."""

import asyncio
from collections.abc import Awaitable, Iterator
from contextlib import aclosing, contextmanager, suppress
from dataclasses import dataclass, field

from pydantic import ValidationError

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.self_check import SelfCheck
from memoryaware.cli.errors import CliError
from memoryaware.cli.installation import (
    Coverage,
    Operator,
    Operators,
    find_operators,
    listed,
    read_coverage,
    read_version,
)
from memoryaware.cli.session import Session
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.resources import DAEMON_SETS, LEASES, PODS
from memoryaware.cluster.webhook_checks import ping_webhook
from memoryaware.views.fields import integer, objects, text

# With the program's start, that keeps the command within ten seconds.
_SECONDS_IN_ALL = 7
# A leader renews its Lease every two seconds.
LEASE_WAIT_SECONDS = 5
_POLL_SECONDS = 0.25
_METRICS_API = "/apis/metrics.k8s.io/v1beta1"


@dataclass
class Facts:
    """None stands for what was not seen."""

    namespace: str
    version: tuple[int, ...] = ()
    has_crds: bool | None = None
    operators: Operators = field(default_factory=Operators)
    is_led: bool | None = None
    self_check: SelfCheck | None = None
    ping: str | None = None
    """Why the user's own dry run did not reach the webhook. Empty if it did."""
    log_error: str | None = None
    """Why the API server could not fetch a log from a node. Empty if it could."""
    metrics_status: int | None = None
    agents: tuple[int, int] | None = None
    """How many are ready, and how many there should be."""
    coverage: Coverage = field(default_factory=lambda: Coverage(None, None, None))
    is_late: bool = False
    """Some answer did not come in time."""

    @property
    def operator(self) -> Operator | None:
        return self.operators.serving(self.namespace)


async def gather(session: Session) -> Facts:
    facts, deadline = Facts(session.namespace), asyncio.get_running_loop().time() + _SECONDS_IN_ALL

    async def in_time(reading: Awaitable[None]) -> None:
        try:
            async with asyncio.timeout_at(deadline):
                with _unless_forbidden():
                    await reading
        except TimeoutError:
            facts.is_late = True

    async def read_operator() -> None:
        facts.operators = await find_operators(session)
        if operator := facts.operator:
            readers = _watch_lease, _read_a_log, _count_agents
            await asyncio.gather(*(in_time(each(session, operator, facts)) for each in readers))

    async def read_policies() -> None:
        facts.coverage = await read_coverage(session)

    await in_time(_read_version(session, facts))
    if not facts.version:
        raise CliError(f"no cluster: the API server did not tell its version within {_SECONDS_IN_ALL} s")
    readings = read_operator(), read_policies(), *(each(session, facts) for each in (_find_crds, _find_metrics, _ping))
    await asyncio.gather(*map(in_time, readings))
    if not facts.coverage.exists:
        raise CliError(f'no namespace "{session.namespace}"')
    return facts


@contextmanager
def _unless_forbidden() -> Iterator[None]:
    try:
        yield
    except ApiError as error:
        if error.status != 403:
            raise


async def _read_version(session: Session, facts: Facts) -> None:
    facts.version = await read_version(session)


async def _status_of(session: Session, path: str) -> int | None:
    try:
        await session.client.transport.send("GET", path, {})
    except ApiError as error:
        return None if error.status in (0, 401, 403) else error.status
    return 200


async def _find_crds(session: Session, facts: Facts) -> None:
    status = await _status_of(session, f"/apis/{names.API_VERSION}")
    facts.has_crds = None if status is None else status != 404


async def _find_metrics(session: Session, facts: Facts) -> None:
    facts.metrics_status = await _status_of(session, _METRICS_API)


async def _ping(session: Session, facts: Facts) -> None:
    """It stores nothing. Where the user may not do it, the operator's own latest ping serves."""
    with suppress(ApiError):
        facts.ping = await ping_webhook(session.client, session.namespace)


async def _watch_lease(session: Session, operator: Operator, facts: Facts) -> None:
    """A renewal that we see happen proves a live leader, however wrong this machine's clock is."""

    async def read() -> Json:
        name = (operator.values_of("--lease-name") or [operator.name])[-1]
        return await session.client.get(LEASES, operator.namespace, name) or {}

    first = await read()
    facts.is_led = None if operator.replicas else False
    with suppress(TimeoutError):
        async with asyncio.timeout(LEASE_WAIT_SECONDS):
            while operator.replicas and not (facts.self_check and not facts.self_check.problems):
                await asyncio.sleep(_POLL_SECONDS)
                lease = await read()
                holder = text(lease, "spec", "holderIdentity")
                if holder and text(lease, "spec", "renewTime") != text(first, "spec", "renewTime"):
                    facts.is_led, facts.self_check = True, _self_check_of(lease, holder)
    facts.is_led = bool(facts.is_led)


def _self_check_of(lease: Json, holder: str) -> SelfCheck | None:
    try:
        found = SelfCheck.model_validate_json(text(lease, "metadata", "annotations", names.SELF_CHECK_ANNOTATION))
    except ValidationError:
        return None
    return found if found.leader == holder else None


async def _read_a_log(session: Session, operator: Operator, facts: Facts) -> None:
    """A log comes through the API server from a kubelet, and some firewalls cut that way."""
    pods = await listed(session, PODS, operator.namespace, "app.kubernetes.io/component=operator") or ()
    for pod in (each for each in pods if each["metadata"]["name"].startswith(f"{operator.name}-")):
        running = [each for each in objects(pod, "status", "containerStatuses") if each.get("ready")]
        if running and "deletionTimestamp" not in pod["metadata"]:
            path = PODS.path(operator.namespace, pod["metadata"]["name"], "log")
            params = {"container": running[0]["name"], "limitBytes": "1"}
            try:
                async with asyncio.timeout(LEASE_WAIT_SECONDS):
                    async with aclosing(session.client.transport.stream(path, params)) as pieces:
                        await anext(pieces, None)
                facts.log_error = ""
            except TimeoutError:
                facts.log_error = f"no answer within {LEASE_WAIT_SECONDS} s"
            except ApiError as error:
                facts.log_error = error.message if error.status >= 500 else None
            return


async def _count_agents(session: Session, operator: Operator, facts: Facts) -> None:
    if "--agent" in operator.arguments:
        agent = await session.client.get(DAEMON_SETS, operator.namespace, f"{operator.name}-agent")
        facts.agents = (
            integer(agent, "status", "numberReady") or 0,
            integer(agent, "status", "desiredNumberScheduled") or 0,
        )
