"""Putting the operator together: which informers fill which caches, and which reconcilers read them."""

import functools
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import chain

from memoryaware.api import names
from memoryaware.api.settings import Settings
from memoryaware.cluster.resources import (
    BATCH_JOBS,
    EVENTS,
    LIMIT_RANGES,
    MEMORY_AWARE_JOBS,
    NODES,
    PODS,
    PRIORITY_CLASSES,
    PROFILES,
    QUOTAS,
)
from memoryaware.controller.batch_jobs.reconciler import BatchJobReconciler
from memoryaware.controller.informers import unlabelled_pods
from memoryaware.controller.informers.job_cache import JobCache, JobKey
from memoryaware.controller.informers.job_stores import JobStore, PodStore
from memoryaware.controller.informers.lookups import Lookups
from memoryaware.controller.informers.refusals import FAILED_CREATE
from memoryaware.controller.informers.related import Related
from memoryaware.controller.jobs.metrics import JobGauges, JobMetrics
from memoryaware.controller.jobs.reconciler import JobReconciler
from memoryaware.controller.last_failures import AlsoTo, LastFailures, Target
from memoryaware.controller.policies.cache import PolicyCache
from memoryaware.controller.policies.setup import WebhookConfig, set_up_policies
from memoryaware.controller.runtime.manager import Manager
from memoryaware.controller.runtime.workqueue import ObjectKey, WorkQueue
from memoryaware.controller.sampler import Sampler
from memoryaware.controller.self_check import keep_checking


def set_up(manager: Manager, settings: Settings, webhook: WebhookConfig | None = None) -> None:
    related = Related(time.time)
    nodes = manager.add_informer(NODES, related.nodes, optional=True, on_standby=True)
    informers = [
        nodes,
        manager.add_informer(LIMIT_RANGES, related.limit_ranges, on_standby=True),
        manager.add_informer(QUOTAS, related.quotas, on_standby=True),
        manager.add_informer(PROFILES, related.profiles, on_standby=True),
        manager.add_informer(PRIORITY_CLASSES, related.priority_classes, optional=True, on_standby=True),
        manager.add_informer(EVENTS, related.refusals, fields=FAILED_CREATE, optional=True, on_standby=True),
    ]
    lookups = Lookups(manager.client, related, time.time, sees_nodes=lambda: nodes.is_available)
    settings_for = functools.cache(settings.for_version)

    def current_settings() -> Settings:
        return settings_for(manager.server_version)

    policies = PolicyCache(related, current_settings, time.time)
    failure_queue = WorkQueue[Target]()
    last_failures = LastFailures(replace(manager.client, urgent=False), failure_queue, time.time)
    manager.add_controller(failure_queue, last_failures.reconcile, lambda key: {"namespace": key.namespace})
    manager.before_stopping(last_failures.flush)
    if manager.config.leader_elect:
        manager.add_task(lambda: keep_checking(manager, webhook is not None))
    # First, so that jobs wait for the list of policies, which says whether their attempts go into a history.
    observer = set_up_policies(manager, policies, informers, lookups, last_failures, webhook, settings.max_profiles)
    jobs = _set_up_jobs(manager, current_settings, related, lookups, policies, last_failures)
    if settings.samples_use:
        sampler = Sampler(
            manager.client,
            related.samples,
            lambda: chain(observer.running_pods(), jobs.running_pods()),
            time.time,
            sees_all_namespaces=not manager.config.namespaces,
        )
        manager.add_task(sampler.run)


def _set_up_jobs(
    manager: Manager,
    settings: Callable[[], Settings],
    related: Related,
    lookups: Lookups,
    policies: PolicyCache,
    last_failures: LastFailures,
) -> JobReconciler:
    job_queue, batch_job_queue = WorkQueue[JobKey](), WorkQueue[ObjectKey]()
    cache = JobCache(time.time, job_queue)
    # The controllers are added after all three: a job seen without its pods would look as if it had lost them.
    manager.add_informer(BATCH_JOBS, AlsoTo(related.batch_jobs, last_failures))
    manager.add_informer(MEMORY_AWARE_JOBS, JobStore(cache))
    manager.add_informer(PODS, PodStore(cache), labels=names.JOB_UID_LABEL)
    manager.add_task(lambda: unlabelled_pods.find_once(manager.client, cache, manager.config.namespaces))

    jobs = JobReconciler(
        client=manager.client,
        cache=cache,
        related=related,
        lookups=lookups,
        queue=job_queue,
        settings=settings,
        metrics=JobMetrics(manager.metrics),
        record_event=manager.recorder.record,
        clock=time.time,
        policies_in=policies.policies,
    )
    manager.metrics.registry.register(JobGauges(cache, jobs.states))
    manager.add_controller(job_queue, jobs.reconcile, jobs.log_fields)

    batch_jobs = BatchJobReconciler(
        manager.client,
        cache,
        related.batch_jobs,
        batch_job_queue,
        manager.recorder.record,
        time.time,
        jobs.dry_run_ahead,
        last_failures,
    )
    manager.add_controller(
        batch_job_queue, batch_jobs.reconcile, lambda key: {"namespace": key.namespace, "job": key.name}
    )
    return jobs
