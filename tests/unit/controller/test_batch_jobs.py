"""Adopting a plain Job, in orders of events that a real cluster seldom shows."""

import asyncio

from memoryaware.api.timestamps import format_time
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError
from memoryaware.controller.batch_jobs.reconciler import BatchJobReconciler
from memoryaware.controller.informers.batch_job_store import batch_job_store
from memoryaware.controller.informers.job_cache import JobCache, JobKey
from memoryaware.controller.last_failures import LastFailures
from memoryaware.controller.runtime.workqueue import ObjectKey
from memoryaware.jobs.adoption.spec import job_for
from support.manifests import as_batch_job, job


def stored(body, uid, **more):
    identity = {"namespace": "ns", "uid": uid, "resourceVersion": "1", "creationTimestamp": format_time(1000)}
    return body | {"metadata": body["metadata"] | identity | more}


class Adoption:
    """It stands in for the API server and the queue too."""

    def __init__(self):
        self.now, self.existing, self.writes, self.events = 1000, None, [], []
        self.batch_job = stored(as_batch_job(job("true"), adopted=True), "plain")
        self.cache, store = JobCache(lambda: self.now, self), batch_job_store(lambda: self.now)
        store.put(self.batch_job)
        self.reconciler = BatchJobReconciler(
            Client(self),
            self.cache,
            store,
            self,
            lambda _, event: self.events.append(event.message),
            lambda: self.now,
            lambda _: asyncio.sleep(0),
            LastFailures(Client(self), self, lambda: self.now),
        )

    def add(self, *_):
        pass

    add_after = add

    async def send(self, method, path, params, body=None, content_type=""):
        if method != "GET":
            self.writes.append((method, body["kind"]))
            return stored(body, "ours") if method == "POST" else self.batch_job | body
        if self.existing is None:
            raise ApiError(404, "not found")
        return self.existing

    def reconcile(self):
        asyncio.run(self.reconciler.reconcile(ObjectKey("ns", "job")))


def test_a_job_does_not_start_again_if_its_memory_aware_job_goes_before_any_status():
    adoption = Adoption()
    adoption.reconcile()
    adoption.cache.delete_job(JobKey("ns", "ours"))
    adoption.reconcile()
    assert adoption.writes == [("POST", "MemoryAwareJob"), ("PUT", "Job")]
    assert adoption.events == ["Its MemoryAwareJob was deleted."]


def test_a_job_says_once_that_it_waits_for_an_earlier_one_to_go():
    adoption = Adoption()
    earlier = job_for(stored(adoption.batch_job, "earlier"))
    adoption.existing = stored(earlier, "ours", deletionTimestamp=format_time(900))
    adoption.cache.put_job(adoption.existing)
    told = []
    for adoption.now in (1001, 1010, 1020):
        adoption.reconcile()
        told.append(len(adoption.events))
    assert (told, adoption.writes) == ([0, 1, 1], []) and "earlier MemoryAwareJob" in adoption.events[0]
