import asyncio

import pytest

from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.pod_logs import MAX_BYTES
from memoryaware.controller.informers import log_reader
from memoryaware.controller.informers.log_reader import LogReader
from memoryaware.diagnosis import LogRequest
from memoryaware.diagnosis.log_tail import MAX_LOG
from memoryaware.diagnosis.wants import WantedLogs


class Kubelet:
    """It never answers for a pod whose name begins with "hung"."""

    def __init__(self, *answers):
        self.answers, self.asked = list(answers), []

    async def stream(self, path, params, idle_timeout=None):
        self.asked.append(params)
        if "/hung" in path:
            await asyncio.Event().wait()
        answer = self.answers.pop(0)
        if isinstance(answer, Exception):
            raise answer
        yield answer


def wanted(pod="align", owner="", run="1", previous=False):
    return WantedLogs(f"uid-{pod}", pod, (LogRequest("main", previous, run),), owner)


async def read(reader, logs, namespace="lab"):
    await asyncio.gather(*reader.start(namespace, logs))
    return await reader.read(namespace, logs)


def read_once(kubelet):
    return asyncio.run(read(LogReader(Client(kubelet), lambda: 0), wanted()))


def test_each_run_of_a_container_is_read_once_and_outlives_its_pod():
    async def scenario():
        reader = LogReader(Client(Kubelet(b"first", b"second")), lambda: 0)
        return [(await read(reader, each))["main"] for each in (wanted(), wanted(previous=True), wanted(run="2"))]

    assert asyncio.run(scenario()) == ["first", "first", "second"]


@pytest.mark.parametrize(
    ("owner_of", "namespace", "in_flight"),
    [(lambda _: "array", "lab", log_reader.PER_OWNER), (str, "other", log_reader.PER_NAMESPACE)],
)
def test_a_thousand_failures_hold_up_neither_their_caller_nor_another_read(owner_of, namespace, in_flight):
    async def scenario():
        kubelet = Kubelet(b"MemoryError")
        reader = LogReader(Client(kubelet), lambda: 0)
        burst = [wanted(f"hung-{index}", owner_of(index)) for index in range(1000)]
        reading = [each for logs in burst for each in reader.start("lab", logs)]
        assert [await reader.read("lab", each) for each in burst] == [None] * 1000
        assert await read(reader, wanted(owner="nightly"), namespace) == {"main": "MemoryError"}
        assert len(kubelet.asked) == in_flight + 1
        assert not any(each.done() for each in reading)

    asyncio.run(scenario())


def test_what_is_kept_is_bounded_in_size_and_time(monkeypatch):
    monkeypatch.setattr(log_reader, "MOST_KEPT_CHARACTERS", 25)

    async def scenario():
        now = [0]
        reader = LogReader(Client(Kubelet(*[b"0123456789"] * 4)), lambda: now[0])
        for pod in "abc":
            await read(reader, wanted(pod))
        assert [bool(reader.known(wanted(pod))) for pod in "abc"] == [False, True, True]
        now[0] += log_reader.KEPT_SECONDS
        await read(reader, wanted("d"))
        assert [bool(reader.known(wanted(pod))) for pod in "bcd"] == [False, False, True]

    asyncio.run(scenario())


def test_the_end_is_kept_when_the_lines_are_too_long():
    kubelet = Kubelet(b"a" * 3 * MAX_BYTES, b"b" * (MAX_BYTES - 9) + b"the end")
    log = read_once(kubelet)["main"]
    assert (len(log), log[-8:]) == (MAX_LOG, "bthe end")
    assert all(each["limitBytes"] == str(MAX_BYTES) for each in kubelet.asked)


@pytest.mark.parametrize(
    "answer", [ApiError(403, "no"), ApiError(500, "no route"), b"unable to retrieve container logs for containerd://0a"]
)
def test_a_log_that_cannot_be_read_is_left_out(answer):
    assert read_once(Kubelet(answer)) == {}
