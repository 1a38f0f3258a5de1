"""Giving a pod that is gone the workload that the live report would, with less to go by."""

import re
from collections.abc import Mapping

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.cli.report.prometheus.pods import PastPod
from memoryaware.cli.report.store import JOB, Store
from memoryaware.cli.report.workload import Workload
from memoryaware.policies.identity import Identity, identify
from memoryaware.policies.job_identity import identify_job
from memoryaware.policies.marks import Marks

# Such a name ends with a digest of the pod's command, which Prometheus does not have.
_WITH_DIGEST = re.compile(r"(.+)-[0-9a-f]{8}")


class PastNames:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._by_stem: dict[tuple[str, str], list[tuple[str, str]]] = {}
        self._have_own_jobs: set[str] = set()

    def learn(self, workloads: Mapping[tuple[str, str], Workload]) -> None:
        """From the histories and the pods that are still there, by namespace and profile."""
        for (namespace, profile), each in workloads.items():
            if found := _WITH_DIGEST.fullmatch(each.name):
                self._by_stem.setdefault((namespace, found[1]), []).append((profile, each.name))
            if each.is_memory_aware_job and each.recorded_to:
                self._have_own_jobs.add(namespace)

    def identify(self, past: PastPod) -> tuple[Identity | None, Json | None]:
        """With its Job, if that is still there. None for a pod that a history may have counted under another name."""
        pod, owner = past.pod, past.pod.controller
        identity = identify(pod, cron_job=past.cron_job)
        kind = owner and (JOB if owner.is_batch_job else owner.is_memory_aware_job and names.JOB_KIND)
        if owner and kind and (job := self._store.find(kind, pod.namespace, owner.name)):
            facts = self._store.jobs.get((pod.namespace, owner.name))
            group = identify_job(job, facts.cron_job if facts else None)
            return identity._replace(profile=group.profile, workload=group.workload), job if kind == JOB else None
        if kind == names.JOB_KIND and pod.namespace in self._have_own_jobs:
            return None, None
        stem, _, ending = identity.workload.rpartition("-")
        alike = self._by_stem.get((pod.namespace, stem), [])
        if len(alike) == 1 and ending == Marks(pod, None, None).program:
            identity = identity._replace(profile=alike[0][0], workload=alike[0][1])
        return identity, None
