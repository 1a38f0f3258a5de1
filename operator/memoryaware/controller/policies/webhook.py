"""The mutating webhook. Whatever goes wrong here, the object is admitted unchanged."""

import base64
import logging
import time
from collections.abc import Callable
from dataclasses import replace

import orjson
from aiohttp import web
from prometheus_client import Histogram

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.spec import Shrink
from memoryaware.cluster import codec
from memoryaware.controller.policies.cache import PolicyCache, job_uid_of
from memoryaware.controller.policies.size_checks import SizeChecks
from memoryaware.controller.runtime.metrics import Metrics
from memoryaware.policies.job_patch import patch_job
from memoryaware.policies.json_patch import set_keys
from memoryaware.policies.pod_patch import PodPatch, patch_pod
from memoryaware.policies.policies import Subject
from memoryaware.views.fields import mapping, text
from memoryaware.views.pod import Pod

log = logging.getLogger(__name__)

PATH = "/mutate"
# The API server takes objects of up to 3 MiB.
_MAX_REVIEW_BYTES = 8 << 20
_JOB_WAIT_SECONDS = 0.25
# For a retry that comes while the log of its failure is being read.
_LOG_WAIT_SECONDS = 0.4
# For all waits together. The API server gives us a second.
_PATIENCE_SECONDS = 0.8


class Webhook:
    def __init__(
        self,
        cache: PolicyCache,
        checks: SizeChecks,
        has_synced: Callable[[], bool],
        metrics: Metrics,
        clock: Callable[[], float],
    ) -> None:
        self._cache, self._has_synced, self._clock = cache, has_synced, clock
        self._checks = checks
        self._answers = metrics.counter(
            "admissions", "Answers of the webhook, dry runs and repeated calls too.", "result"
        )
        self._seconds = Histogram(
            "memoryaware_admission_seconds",
            "How long the webhook took to answer.",
            buckets=(0.001, 0.005, 0.025, 0.1, 0.5),
            registry=metrics.registry,
        )

    def application(self) -> web.Application:
        application = web.Application(client_max_size=_MAX_REVIEW_BYTES)
        application.router.add_post(PATH, self._review)
        return application

    async def _review(self, http_request: web.Request) -> web.Response:
        began = time.perf_counter()
        try:
            request = mapping(codec.loads(await http_request.read()), "request")
        except ValueError:
            request = {}
        if not text(request, "uid"):
            raise web.HTTPBadRequest(text="expected an AdmissionReview with request.uid")
        response: Json = {"uid": request["uid"], "allowed": True}
        try:
            result, operations = await self._decide(request)
            if operations:
                response |= {"patchType": "JSONPatch", "patch": base64.b64encode(orjson.dumps(operations)).decode()}
        except Exception:
            result = "error"
            log.exception(
                "admitted an object unchanged after an error", extra={"namespace": text(request, "namespace")}
            )
        self._answers.labels(result).inc()
        self._seconds.observe(time.perf_counter() - began)
        review = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}
        return web.Response(body=orjson.dumps(review), content_type="application/json")

    async def _decide(self, request: Json) -> tuple[str, list[Json]]:
        cache, namespace, body = self._cache, text(request, "namespace"), mapping(request, "object")
        if text(request, "kind", "kind") == names.PROFILE_KIND and text(body, "metadata", "labels", names.PING_LABEL):
            return "probe", set_keys(body["metadata"], "/metadata", "annotations", {names.PING_LABEL: "seen"})
        # Until quotas and LimitRanges have been read, no raise is known to be safe.
        policies = cache.policies(namespace) if self._has_synced() else []
        if (
            request.get("operation") != "CREATE"
            or request.get("subResource")
            or not any(each.assists for each in policies)
        ):
            return "unchanged", []
        match text(request, "kind", "kind"):
            case "Pod":
                return await self._decide_pod(body, namespace)
            case "Job" if not cache.jobs.facts_of(body).ignored:
                user = text(request, "userInfo", "username")
                operations = patch_job(body, policies, user, cache.bounds(namespace), self._clock())
                is_managed = any(each["path"] == "/spec/managedBy" for each in operations)
                return "managed" if is_managed else "unchanged", operations
            case names.PROFILE_KIND if request.get("dryRun"):
                return "probe", set_keys(
                    mapping(body, "metadata"), "/metadata", "annotations", {names.PROBE_LABEL: "seen"}
                )
        return "unchanged", []

    async def _decide_pod(self, body: Json, namespace: str) -> tuple[str, list[Json]]:
        cache, pod, deadline = self._cache, Pod(body), time.monotonic() + _PATIENCE_SECONDS
        pod.namespace = namespace
        await cache.jobs.wait_for(job_uid_of(pod), _JOB_WAIT_SECONDS)
        subject = cache.subject(pod)
        if subject is None:
            return "unchanged", []
        await cache.wait_for_need(subject, _LOG_WAIT_SECONDS)
        patch = await self._checked_patch(subject, deadline)
        raised = patch.raised
        return "unchanged" if not (raised and raised.new) else "retry" if raised.retry else "learned", patch.operations

    async def _checked_patch(self, subject: Subject, deadline: float) -> PodPatch:
        need, bounds = self._cache.unrecorded_need(subject), self._cache.bounds(subject.pod.namespace)
        patch = patch_pod(subject, need, bounds, self._clock())
        if patch.sizes and (ceiling := await self._checks.queue(subject, patch.sizes[0], deadline - time.monotonic())):
            bounds = replace(bounds, refusals=(ceiling,))
            patch = patch_pod(subject, need, bounds, self._clock())
        if patch.sizes and patch.raised:
            ceiling = await self._checks.guardrail(
                subject, *patch.sizes, patch.inner, patch.raised.is_proven, deadline - time.monotonic()
            )
            if ceiling and subject.policy.spec.memory.shrink is not Shrink.NONE:
                # A rule may refuse what was lowered, which no ceiling undoes.
                return await self._checked_patch(subject._replace(policy=subject.policy.without_shrink), deadline)
            if ceiling:
                patch = patch_pod(subject, need, replace(bounds, refusals=(*bounds.refusals, ceiling)), self._clock())
        return patch
