"""The memory that the cache of jobs takes, and the order in which it hears of things."""

import tracemalloc

from memoryaware.controller.informers import parsed_jobs
from memoryaware.controller.informers.job_cache import JobCache, JobKey
from memoryaware.controller.runtime.workqueue import ObjectKey
from support.manifests import job
from support.planned import planned


class NoQueue:
    def add(self, *_):
        pass

    add_after = add


def stored(body, uid, version=1, namespace="ns"):
    return body | {"metadata": {"namespace": namespace, "name": "job", "uid": uid, "resourceVersion": str(version)}}


def bytes_kept(bodies):
    cache = JobCache(lambda: 0, NoQueue())
    tracemalloc.start()
    try:
        for body in bodies:
            view = cache.put_job(body)
            assert view.reading.spec and view.status
            cache.done_reading(view)
        return cache, tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()


def test_a_packed_job_takes_under_5_kib_and_reads_as_before(monkeypatch):
    monkeypatch.setattr(parsed_jobs, "_BUDGET_BYTES", 0)
    finished = planned(job("true")).oom().end()
    cache, size = bytes_kept(stored(finished.body, str(number)) for number in range(200))
    assert size / 200 < 5 << 10
    view = cache.entries[JobKey("ns", "0")].job
    assert (view.raw_spec, view.raw_status, view.ledger[0].attempt) == (finished.body["spec"], finished.status, 2)


def test_only_a_few_large_templates_stay_parsed():
    def large(number):
        body = job("true")
        body["spec"]["template"]["spec"]["containers"][0]["args"] = [str(number % 10) * 1_000_000]
        return stored(body, str(number))

    assert bytes_kept(map(large, range(30)))[1] < 8 << 20


def test_a_name_leads_to_the_newest_job_of_that_namespace_whatever_the_order():
    cache, body = JobCache(lambda: 0, NoQueue()), job("true")
    for each in (stored(body, "new", 5), stored(body, "old", 2), stored(body, "elsewhere", 9, "other")):
        cache.put_job(each)
    cache.delete_job(JobKey("ns", "old"))
    assert cache.put_job(stored(body, "old", 3)) is None
    assert cache.named(ObjectKey("ns", "job")).uid == "new"
