"""Events: in order, combined when many, and never in a job's way."""

import asyncio

from memoryaware.api.events import Event
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError
from memoryaware.controller.runtime.recorder import SEPARATE_EVENTS_A_REASON, Recorder

JOB = {"apiVersion": "batch/v1", "kind": "Job", "namespace": "ns", "name": "job", "uid": "1"}


class Events:
    def __init__(self, **options):
        self.stored, self.refusals = {}, []
        self.recorder = Recorder(Client(self, **options))

    async def send(self, method, path, params, body=None, content_type=""):
        if self.refusals:
            raise ApiError(self.refusals.pop(), "no")
        name = body["metadata"]["name"] if method == "POST" else path.rpartition("/")[2]
        self.stored[name] = self.stored.get(name, {}) | body
        return self.stored[name]

    def record(self, *events, about=JOB):
        for event in events:
            self.recorder.record(about, event)
        asyncio.run(self.recorder.flush())
        return [event for _, event in sorted(self.stored.items())]


def test_names_keep_the_order_and_text_is_bounded_and_clean():
    stored = Events().record(Event("Started", "first"), Event("OOMKilled", "\x1b[2J" + "x" * 5000, warning=True))
    assert [(each["type"], each["reason"]) for each in stored] == [("Normal", "Started"), ("Warning", "OOMKilled")]
    assert len(stored[1]["message"]) <= 1000 and "\x1b" not in stored[1]["message"]
    assert stored[0]["involvedObject"] == JOB and stored[0]["metadata"]["namespace"] == "ns"


def test_an_object_with_the_longest_name_gets_an_event_with_a_valid_one():
    (stored,) = Events().record(Event("Started", ""), about=JOB | {"name": "n" * 253})
    assert len(stored["metadata"]["name"]) <= 253


def test_a_flood_of_one_reason_becomes_one_counted_event_and_hides_no_other():
    events = Events()
    events.record(*(Event("OOMKilled", f"task {number}") for number in range(100)))
    stored = events.record(Event("OOMKilled", "the last"), Event("Failed", "the end"))
    *separate, combined, other = stored
    assert len(separate) == SEPARATE_EVENTS_A_REASON and other["reason"] == "Failed"
    assert combined["count"] == 101 - SEPARATE_EVENTS_A_REASON and combined["message"].endswith("the last")


def test_a_combined_event_that_has_expired_is_made_again():
    events = Events()
    events.record(*[Event("OOMKilled", "")] * 20)
    events.stored.clear()
    events.refusals.append(404)
    events.record(Event("OOMKilled", ""))
    assert [each["count"] for each in events.record(Event("OOMKilled", ""))] == [22 - SEPARATE_EVENTS_A_REASON]


def test_an_event_that_cannot_be_written_is_dropped_alone():
    events = Events()
    events.refusals.append(500)
    assert [each["reason"] for each in events.record(Event("Lost", ""), Event("Kept", ""))] == ["Kept"]
    assert Events(may_write=lambda: False).record(Event("NotLeader", "")) == []
