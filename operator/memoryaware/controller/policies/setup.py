"""Putting the policies' parts together."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from memoryaware.api import names
from memoryaware.cluster.informer import Informer
from memoryaware.cluster.resources import CRON_JOBS, NAMESPACES, POLICIES
from memoryaware.cluster.store import Handlers
from memoryaware.controller.informers.lookups import Lookups
from memoryaware.controller.last_failures import LastFailures
from memoryaware.controller.policies.announcer import Announcer
from memoryaware.controller.policies.cache import PolicyCache
from memoryaware.controller.policies.certificate import ServingCertificate
from memoryaware.controller.policies.demand import DemandRecorder
from memoryaware.controller.policies.examiner import Examiner
from memoryaware.controller.policies.issuer import Issuer
from memoryaware.controller.policies.observer import Observer, PodKey
from memoryaware.controller.policies.outcome_queue import OutcomeQueue
from memoryaware.controller.policies.probe import AdmissionProbe
from memoryaware.controller.policies.profile_keeper import ProfileKeeper
from memoryaware.controller.policies.resizer import Resizer
from memoryaware.controller.policies.size_checks import SizeChecks
from memoryaware.controller.policies.status import StatusWriter
from memoryaware.controller.policies.take_back import RaiseTakeBack
from memoryaware.controller.policies.watches import Watches
from memoryaware.controller.policies.webhook import Webhook
from memoryaware.controller.profile_writer import ProfileWriter
from memoryaware.controller.runtime.kopf_watch import KopfWatch
from memoryaware.controller.runtime.manager import Manager
from memoryaware.controller.runtime.workqueue import ObjectKey, WorkQueue

_TIDY_SECONDS = 600


@dataclass(frozen=True)
class WebhookConfig:
    port: int
    certificates: Path
    """A folder with tls.crt and tls.key."""
    secret: str | None = None
    """In place of the folder: a Secret in which we keep a certificate of our own."""
    configuration: str | None = None
    """The MutatingWebhookConfiguration that must trust that certificate."""


def set_up_policies(
    manager: Manager,
    cache: PolicyCache,
    related_informers: Sequence[Informer],
    lookups: Lookups,
    last_failures: LastFailures,
    webhook: WebhookConfig | None,
    max_profiles: int,
) -> Observer:
    client, clock, related = manager.client, time.time, cache.related
    informers: list[Informer | KopfWatch] = [*related_informers, manager.add_kopf_watch(POLICIES, cache.store)]
    cron_jobs = Handlers(cache.jobs.cron_job_changed, cache.jobs.cron_job_deleted)
    informers.append(manager.add_informer(CRON_JOBS, cron_jobs, optional=True, on_standby=True))
    labels = None
    if cache.default or not manager.config.namespaces:
        # The default policy must not act unless it can see who has opted out.
        labels = manager.add_informer(
            NAMESPACES, cache.labelled_namespaces, names.ADMISSION_LABEL, optional=not cache.default, on_standby=True
        )
        informers.append(labels)

    async def wait_for_caches() -> None:
        for informer in informers:
            await informer.wait_for_sync()

    pod_queue, profile_queue = WorkQueue[PodKey](), WorkQueue[ObjectKey]()
    announcer = Announcer(manager.recorder.record, last_failures, manager.metrics.namespaces, clock)
    profiles = OutcomeQueue(client, related, profile_queue, manager.metrics.namespaces, clock)
    # Explaining others' pods can wait, so its requests give way to those that run jobs.
    patient_lookups = Lookups(replace(client, urgent=False), related, clock, lookups.sees_nodes)
    patient_lookups.logs = lookups.logs
    examiner, resizer = Examiner(patient_lookups, related, clock), Resizer(client, cache, announcer, clock)
    demand_queue = WorkQueue[ObjectKey]()
    demand = DemandRecorder(ProfileWriter(replace(client, urgent=False), related), cache, demand_queue, clock)
    take_back = RaiseTakeBack(client, lookups, announcer, clock)
    observer = Observer(
        cache, pod_queue, examiner, resizer, profiles, announcer, lookups.logs, take_back, demand, clock
    )
    watches = Watches(client, manager.config.namespaces, cache, observer, clock)
    keeper = ProfileKeeper(client, related.profiles, max_profiles, manager.recorder.record, clock)
    probe = AdmissionProbe(client, cache, lambda: bool(labels and labels.is_available), clock) if webhook else None
    status = StatusWriter(client, cache, watches, keeper, probe, clock)

    async def lead() -> None:
        await watches.start_leading()
        await wait_for_caches()
        demand.start()
        await asyncio.gather(keeper.run(), status.keep_fresh(), tidy_observer())

    async def tidy_observer() -> None:
        while True:
            await asyncio.sleep(_TIDY_SECONDS)
            observer.forget_empty_namespaces()

    manager.add_task(lambda: watches.run(wait_for_caches), on_standby=True)
    manager.add_readiness_check(watches.startup_problem)
    manager.add_task(lead)
    manager.add_controller(pod_queue, observer.reconcile, lambda key: {"namespace": key.namespace})
    manager.add_controller(profile_queue, profiles.reconcile, lambda key: {"namespace": key.namespace})
    manager.add_controller(demand_queue, demand.reconcile, lambda key: {"namespace": key.namespace})
    manager.before_stopping(profiles.flush)
    status.register(manager.kopf_registry, lambda: manager.is_leader() and all(each.has_synced for each in informers))

    # Made in any case, so that its metrics exist.
    checks = SizeChecks(client, related.refusals, clock)
    answers = Webhook(cache, checks, lambda: watches.knows_jobs, manager.metrics, clock)
    manager.add_task(lambda: cache.nodes.follow_daemon_sets(lookups, lambda: cache.has_policies), on_standby=True)
    if webhook:
        _serve(manager, answers, webhook)
    return observer


def _serve(manager: Manager, answers: Webhook, webhook: WebhookConfig) -> None:
    certificate = ServingCertificate()
    manager.add_server(answers.application(), webhook.port, certificate.context)
    if webhook.secret and webhook.configuration:
        client = replace(manager.client, may_write=lambda: True)
        issuer = Issuer(client, manager.namespace, webhook.secret, webhook.configuration, certificate, time.time)
        manager.add_task(issuer.run, on_standby=True)
    else:
        manager.add_task(lambda: certificate.follow(webhook.certificates), on_standby=True)
