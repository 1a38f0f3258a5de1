"""Leaving in good order, for when no operator will be there any more."""

import asyncio
import logging
import time
from collections.abc import Sequence

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.causes import Reason
from memoryaware.api.events import Event
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.resources import BATCH_JOBS, CRON_JOBS, DEPLOYMENTS, EVENTS, PODS, Resource
from memoryaware.controller.jobs.pod_writer import finalizer_removal
from memoryaware.controller.runtime.concurrency import each
from memoryaware.controller.runtime.recorder import event_body
from memoryaware.views.batch_job import is_finished, is_ours

log = logging.getLogger(__name__)

_POLL_SECONDS = 2
_JOBS_NAMED = 50
_GONE = f"names {names.MANAGED_BY} in managedBy, and that operator has been uninstalled"
_WARNINGS = {
    "Job": (
        f"This Job {_GONE}. Its running pods run on, but it will make no more and never finish. Once they have "
        "ended, delete it and create it again without managedBy. Or install the operator again."
    ),
    "CronJob": (
        f"This CronJob's jobTemplate {_GONE}. Its Jobs will not run, and with concurrencyPolicy: Forbid the first of "
        "them stops the schedule. Remove spec.jobTemplate.spec.managedBy, and delete its unfinished Jobs."
    ),
}


class UnfinishedJobsError(Exception):
    pass


async def is_installed(client: Client, namespace: str, deployment: str) -> bool:
    """`helm template | kubectl apply` runs the chart's hooks as ordinary Jobs, beside a working operator."""
    try:
        found = await client.get(DEPLOYMENTS, namespace, deployment)
    except ApiError as error:
        if error.status != 403:
            raise
        return False
    return found is not None and "deletionTimestamp" not in found["metadata"]


async def wait_for_managed_jobs(client: Client, namespaces: Sequence[str], seconds: int) -> None:
    """Until no unfinished Job names us. Raises UnfinishedJobsError, which lists them, after `seconds`."""
    deadline = time.monotonic() + seconds
    while jobs := [job for each in namespaces or (None,) for job in await _stranded(client, "Job", BATCH_JOBS, each)]:
        if time.monotonic() >= deadline:
            listed = "".join(f"  {job['namespace']}/{job['name']}\n" for job in jobs[:_JOBS_NAMED])
            more = f"  and {len(jobs) - _JOBS_NAMED} more\n" if len(jobs) > _JOBS_NAMED else ""
            raise UnfinishedJobsError(
                f"These Jobs cannot finish without the operator:\n{listed}{more}"
                "Let them end, or delete them, and uninstall again. To force it, run `helm uninstall --no-hooks` "
                "and then `memoryaware-operator --release-pods`."
            )
        log.info("waiting for %d unfinished Jobs", len(jobs))
        await asyncio.sleep(_POLL_SECONDS)


async def release_all_pods(client: Client, namespaces: Sequence[str]) -> None:
    """Take our finalizer off every pod."""

    async def release(metadata: Json) -> None:
        try:
            patch = finalizer_removal(metadata["uid"])
            await client.patch(PODS, metadata["namespace"], metadata["name"], patch, "strategic")
        except ApiError as error:
            if error.status != 404:
                raise

    for namespace in namespaces or (None,):
        # With no selector: a pod may have lost its labels.
        pods = [
            _identity(pod)
            async for pod in client.items(PODS, namespace)
            if names.FINALIZER in (pod["metadata"].get("finalizers") or ())
        ]
        await each(pods, release)
        log.info("released %d pods in %s", len(pods), namespace or "all namespaces")


async def warn_about_stranded_jobs(client: Client, namespaces: Sequence[str]) -> None:
    """Leave a Warning on each CronJob and unfinished Job that still names us. No error here fails the uninstall."""

    async def warn(subject: Json) -> None:
        message = _WARNINGS[subject["kind"]]
        log.warning("%s %s/%s: %s", subject["kind"], subject["namespace"], subject["name"], message)
        try:
            await client.create(EVENTS, event_body(subject, Event(Reason.OPERATOR_UNINSTALLED, message, warning=True)))
        except ApiError as error:
            log.warning("its Event could not be written: %s", error)

    for namespace in namespaces or (None,):
        for kind, resource in (("CronJob", CRON_JOBS), ("Job", BATCH_JOBS)):
            try:
                await each(await _stranded(client, kind, resource, namespace), warn)
            except ApiError as error:
                log.warning("cannot look for %s that name this operator: %s", resource.plural, error)


async def _stranded(client: Client, kind: str, resource: Resource, namespace: str | None) -> list[Json]:
    def is_stranded(body: Json) -> bool:
        return is_ours(body["spec"]["jobTemplate"]) if kind == "CronJob" else is_ours(body) and not is_finished(body)

    return [
        {"apiVersion": "batch/v1", "kind": kind} | _identity(body)
        async for body in client.items(resource, namespace)
        if is_stranded(body)
    ]


def _identity(body: Json) -> Json:
    return {key: body["metadata"][key] for key in ("namespace", "name", "uid")}
