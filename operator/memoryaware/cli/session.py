"""The cluster as a command sees it. Whatever goes wrong with it becomes one line that says which thing is missing."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.cli.errors import CliError
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError, NoClusterError
from memoryaware.cluster.resources import BATCH_JOBS, MEMORY_AWARE_JOBS, PODS

T = TypeVar("T")

_JOB_KINDS = ("maj", "majs", "memoryawarejob", "memoryawarejobs", "job", "jobs")
_NAME = re.compile(r"[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?")
_NO_CRD = f"no CRD: this cluster does not know {names.JOB_KIND}; install the memory-aware-jobs chart"


class Target(NamedTuple):
    """kubectl's own flags."""

    kubeconfig: str | None = None
    context: str | None = None
    namespace: str | None = None
    timeout: float = 15


def split_name(argument: str) -> tuple[str, str]:
    """The kind, if given, and the name in `NAME`, `job/NAME` or `job.batch/NAME`."""
    kind, _, name = argument.rpartition("/")
    if not _NAME.fullmatch(name):
        raise CliError(f'"{argument[:80]}" is not a name: names are lower-case letters, digits, "-" and "."')
    return kind.partition(".")[0].lower(), name


def is_job_kind(kind: str) -> bool:
    return kind in _JOB_KINDS


@dataclass(frozen=True)
class Session:
    client: Client
    namespace: str

    async def job(self, argument: str) -> Json:
        kind, name = split_name(argument)
        if kind and not is_job_kind(kind):
            raise CliError(f'"{argument}" is not a job: give NAME, maj/NAME or job/NAME')
        return await self.client.get(MEMORY_AWARE_JOBS, self.namespace, name) or await self._missing(name)

    async def check_installed(self) -> None:
        try:
            await self.client.transport.send("GET", f"/apis/{names.API_VERSION}", {})
        except ApiError as error:
            if error.status == 404:
                raise CliError(_NO_CRD) from error

    async def _missing(self, name: str) -> Json:
        await self.check_installed()
        plain = await if_allowed(self.client.get(BATCH_JOBS, self.namespace, name))
        if plain is None:
            raise CliError(f'no {names.JOB_KIND} "{name}" in namespace "{self.namespace}"')
        if plain["spec"].get("managedBy") == names.MANAGED_BY:
            raise CliError(f'the operator has not taken on Job "{name}": see kubectl describe job {name}')
        raise CliError(f'"{name}" is a plain Job, which the operator does not run: try kubectl maj explain job/{name}')

    def pods_of(self, job: Json, indexes: Sequence[int]) -> AsyncIterator[Json]:
        """Those of these tasks; with no `indexes`, all."""
        labels = f"{names.JOB_UID_LABEL}={job['metadata']['uid']}"
        if indexes:
            labels += f",{names.INDEX_LABEL} in ({','.join(map(str, indexes))})"
        return self.client.items(PODS, self.namespace, labels)


def slim(body: Json) -> Json:
    body["metadata"].pop("managedFields", None)
    return body


async def if_allowed(request: Awaitable[T]) -> T | None:
    try:
        return await request
    except ApiError as error:
        if error.status == 403:
            return None
        raise


def check_namespace(target: Target) -> None:
    if target.namespace is not None and not _NAME.fullmatch(target.namespace):
        raise CliError(f'--namespace: "{target.namespace[:80]}" is not the name of a namespace')


def run(target: Target, work: Callable[[Session], Awaitable[T]]) -> T:
    check_namespace(target)
    # The client logs what it also raises, which would make two lines of one.
    logging.disable(logging.CRITICAL)
    try:
        return asyncio.run(_connected(target, work))
    except NoClusterError as error:
        raise CliError(f"no cluster: {error}") from error
    except ApiError as error:
        raise CliError(describe(error)) from error
    finally:
        logging.disable(logging.NOTSET)


async def _connected(target: Target, work: Callable[[Session], Awaitable[T]]) -> T:
    from memoryaware.cluster.connection import Connection  # a second's worth of imports

    connection = await Connection.open(target.kubeconfig, target.context, target.timeout)
    try:
        return await work(Session(Client(connection), target.namespace or connection.namespace))
    finally:
        await connection.close()


def describe(error: ApiError) -> str:
    match error.status:
        case 0:
            return f"no cluster: {error.message}"
        case 401:
            return "no permission: the cluster does not accept your credentials; log in again"
        case 403 if "cannot " in error.message:
            return f"no permission: {error.message}"
        case _:
            return f"the cluster answered {error.status}: {error.message}"
