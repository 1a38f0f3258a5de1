"""What the sampler asks of the metrics API, and what it keeps."""

import asyncio

import pytest

from memoryaware.api.quantity import MI
from memoryaware.api.timestamps import format_time
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError
from memoryaware.controller.sampler import RunningPod, Sampler
from memoryaware.memory import Sampled

NOW = 1_790_000_000


class Metrics:
    def __init__(self, *running):
        self.running, self.now, self.asked, self.counted, self.samples, self.answer = running, NOW, [], [], {}, {}
        client = Client(self, on_answer=lambda *answer: self.counted.append(answer), page_bytes=1)
        self._sampler = Sampler(client, self.samples, lambda: self.running, lambda: self.now)

    async def send(self, method, path, *_):
        self.asked.append(path)
        if isinstance(self.answer, ApiError):
            raise self.answer
        return self.answer

    def sample(self, *items, error=None):
        self.answer = error or {"metadata": {}, "items": list(items)}
        asyncio.run(self._sampler.sample())


def running(name, namespace="a"):
    return RunningPod(namespace, name, f"uid-{name}", NOW - 60)


def item(name, at=NOW, **use):
    containers = [{"name": container, "usage": {"memory": amount}} for container, amount in use.items()]
    return {"metadata": {"name": name}, "timestamp": format_time(at), "containers": containers}


def test_it_lists_each_namespace_with_running_pods_once_and_no_other():
    metrics = Metrics(running("one"), running("two"), running("three", "b"))
    metrics.sample()
    metrics.running = []
    metrics.sample()
    assert metrics.asked == [f"/apis/metrics.k8s.io/v1beta1/namespaces/{each}/pods" for each in "ab"]


def test_one_list_serves_many_namespaces():
    metrics, sampled = Metrics(*(running(f"pod-{n}", f"team-{n}") for n in range(1000))), item("pod-7", main="1Mi")
    metrics.sample(*(sampled | {"metadata": {"name": "pod-7", "namespace": each}} for each in ("team-7", "other")))
    assert metrics.asked == ["/apis/metrics.k8s.io/v1beta1/pods"]
    assert metrics.samples == {"uid-pod-7": Sampled({"main": MI}, 15)}


def test_it_keeps_each_containers_largest_sample_until_well_after_the_pod_has_ended():
    metrics = Metrics(running("one"))
    metrics.sample(item("one", main="20480Ki", helper="1Mi"), item("a-service", main="1Gi"))
    metrics.sample(item("one", main="10Mi", helper="2Mi"))
    metrics.running, metrics.now = [], NOW + 300
    metrics.sample()
    assert metrics.samples == {"uid-one": Sampled({"main": 20 * MI, "helper": 2 * MI}, 30)}
    metrics.now = NOW + 900
    metrics.sample()
    assert metrics.samples == {}


@pytest.mark.parametrize(
    "answer", [item("one", NOW - 61, main="1Mi"), item("one", main="0"), item("one", main="lots"), {"metadata": 7}]
)
def test_an_earlier_pods_sample_and_a_senseless_one_give_no_peak(answer):
    metrics = Metrics(running("one"))
    metrics.sample(answer)
    assert not any(each.peaks for each in metrics.samples.values())


@pytest.mark.parametrize("status", [0, 403, 404, 503])
def test_a_missing_api_is_logged_once_and_raises_no_alert(status, caplog):
    metrics = Metrics(running("one"))
    for _ in range(3):
        metrics.sample(error=ApiError(status, "no"))
    assert (len(caplog.records), metrics.counted) == (1, [])
    metrics.sample(item("one", main="1Mi"))
    assert metrics.samples["uid-one"] == Sampled({"main": MI}, 15)
