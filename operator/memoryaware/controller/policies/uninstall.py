"""What policies leave behind once no operator is there: their statuses, and the CronJob runs that they handed to us."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.causes import Reason
from memoryaware.api.status import Condition
from memoryaware.api.timestamps import format_time
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.resources import BATCH_JOBS, PODS, POLICIES
from memoryaware.controller.runtime.concurrency import each
from memoryaware.jobs.adoption import status as mirror
from memoryaware.policies.policies import job_facts
from memoryaware.views.batch_job import is_finished, is_ours
from memoryaware.views.fields import text

log = logging.getLogger(__name__)

_MESSAGE = "The operator was uninstalled before this Job finished. See its pods for their outcome."
_NO_OPERATOR = "The operator was uninstalled, so this policy does nothing."


async def retire_policies(client: Client, namespaces: Sequence[str]) -> None:
    """The counts stay. Without an observedGeneration, the next operator writes the status again at once."""
    ready = Condition(
        type="Ready",
        status="False",
        reason=Reason.OPERATOR_UNINSTALLED,
        message=_NO_OPERATOR,
        last_transition_time=format_time(time.time()),
    )
    status = {"admission": None, "observedGeneration": None, "message": _NO_OPERATOR, "conditions": [ready.to_json()]}

    async def retire(policy: Json) -> None:
        namespace, name = policy["metadata"]["namespace"], policy["metadata"]["name"]
        with _unless_gone():
            await client.patch(POLICIES, namespace, name, {"status": status}, subresource="status")

    for namespace in namespaces or (None,):
        with _unless_gone():
            await each([policy async for policy in client.items(POLICIES, namespace)], retire)


@contextmanager
def _unless_gone() -> Iterator[None]:
    """The CRD may have gone too. An administrator who grants rights by hand may not have given these."""
    try:
        yield
    except ApiError as error:
        if error.status == 403:
            log.warning("a policy may still say that it is ready: %s", error)
        elif error.status != 404:
            raise


async def release_cron_jobs(client: Client, namespaces: Sequence[str]) -> None:
    """A Job that can never finish would hold up a CronJob with `concurrencyPolicy: Forbid` for good."""
    for namespace in namespaces or (None,):
        try:
            jobs = [job async for job in client.items(BATCH_JOBS, namespace, names.POLICY_LABEL)]
        except ApiError as error:
            # A release without admission has neither such Jobs nor this right.
            if error.status == 403:
                continue
            raise
        for job in jobs:
            if not is_ours(job) or is_finished(job):
                continue
            name = f"{job['metadata']['namespace']}/{job['metadata']['name']}"
            if not job_facts(job).cron_job:
                log.warning("Job %s will not finish without the operator: delete it and create it again", name)
                continue
            if await _has_live_pods(client, job):
                # Its CronJob would start the next run beside them, and could delete them with the failed Job.
                log.warning("Job %s still has pods: once they have ended, delete it so that its CronJob goes on", name)
                continue
            status = mirror.refused(job, _MESSAGE, time.time(), Reason.OPERATOR_UNINSTALLED)
            await client.replace(
                BATCH_JOBS, job | {"apiVersion": "batch/v1", "kind": "Job", "status": status}, "status"
            )
            log.warning("marked Job %s as failed, so that its CronJob goes on", name)


async def _has_live_pods(client: Client, job: Json) -> bool:
    selector = f"{names.BATCH_JOB_NAME_LABELS[0]}={job['metadata']['name']}"
    phases = {text(pod, "status", "phase") async for pod in client.items(PODS, job["metadata"]["namespace"], selector)}
    return bool(phases - {"Succeeded", "Failed"})
