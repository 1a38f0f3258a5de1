"""The list-and-watch, its stores, and reading whatever the API server sends."""

import asyncio
import json
from contextlib import asynccontextmanager

import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memoryaware.cli import watching
from memoryaware.cli.errors import CliError
from memoryaware.cluster import codec, informer
from memoryaware.cluster.client import Client
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.informer import Informer
from memoryaware.cluster.resources import PODS
from memoryaware.cluster.store import Handlers, ObjectStore
from memoryaware.views.packed import MAX_DEPTH, Packed, TooDeepError


def thing(name, version=1, **more):
    return {"metadata": {"namespace": "ns", "name": name, "uid": name, "resourceVersion": str(version)}, **more}


class Server:
    def __init__(self, *items):
        self.items, self.version, self.events = list(items), 10, asyncio.Queue()
        self.list_error = self.watch_error = None
        self.lists, self.watches = [], []

    async def send(self, method, path, params, body=None, content_type=""):
        self.lists.append(params)
        if self.list_error:
            raise ApiError(self.list_error, "no list")
        start = int(params.get("continue", 0))
        end = start + int(params["limit"])
        metadata = {"resourceVersion": str(self.version), "continue": str(end) if end < len(self.items) else ""}
        return {"metadata": metadata, "items": self.items[start:end]}

    async def stream(self, path, params, idle_timeout=None):
        if "watch" not in params:
            yield orjson.dumps(await self.send("GET", path, params))
            return
        self.watches.append(params["resourceVersion"])
        if self.watch_error is not None:
            raise ApiError(self.watch_error, "no watch")
        while line := await self.events.get():
            yield line + b"\n"

    def tell(self, kind, body):
        self.events.put_nowait(orjson.dumps({"type": kind, "object": body}))


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr(informer, "_BACKOFF_SECONDS", (0,))
    monkeypatch.setattr(informer, "_UNAVAILABLE_RETRY_SECONDS", 0)


async def until(check):
    async with asyncio.timeout(60):
        while not check():  # noqa: ASYNC110
            await asyncio.sleep(0)


@asynccontextmanager
async def running(server, store, **options):
    made = Informer(Client(server), PODS, store, **options)
    task = asyncio.create_task(made.run())
    try:
        yield made
    finally:
        task.cancel()


def names(store):
    return sorted(body["metadata"]["name"] for body in store)


def test_it_resumes_without_listing_and_after_an_expiry_finds_what_was_deleted():
    async def scenario():
        server, store = Server(thing("a"), thing("b")), ObjectStore()
        async with running(server, store) as made:
            await made.wait_for_sync()
            server.tell("ADDED", thing("c", 11))
            server.tell("BOOKMARK", {"metadata": {"resourceVersion": "12"}})
            server.events.put_nowait(None)
            await until(lambda: len(server.watches) == 2)
            assert (server.watches, len(server.lists), names(store)) == (["10", "12"], 1, ["a", "b", "c"])

            store.put(thing("written-after-the-list", 21))
            server.items, server.version = [thing("b")], 20
            server.tell("ERROR", {"code": 410})
            await until(lambda: len(server.watches) == 3)
            store.put(thing("a", 5))
            assert names(store) == ["b", "written-after-the-list"]

    asyncio.run(scenario())


@pytest.mark.parametrize("status", [0, 403, 500])
def test_it_is_healthy_only_once_synced_and_while_its_watches_work(status):
    async def scenario():
        server = Server()
        server.list_error, server.watch_error = 404, status
        async with running(server, ObjectStore()) as made:
            await until(lambda: "404 no list" in made.problem)
            assert not made.has_synced
            server.list_error = None
            await until(lambda: len(server.watches) > 20)
            assert made.has_synced and not made.is_healthy and "cannot watch pods" in made.problem
            server.watch_error = None
            server.tell("ADDED", thing("a"))
            await until(lambda: made.is_healthy)

    asyncio.run(scenario())


def test_a_watch_that_is_always_closed_at_once_is_not_healthy():
    async def scenario():
        server = Server()
        for _ in range(10):
            server.events.put_nowait(None)
        async with running(server, ObjectStore()) as made:
            await until(lambda: "closed at once" in made.problem)

    asyncio.run(scenario())


def test_an_optional_resource_counts_as_empty_until_it_can_be_read():
    async def scenario():
        server, store = Server(thing("a")), ObjectStore()
        server.list_error = 403
        async with running(server, store, optional=True) as made:
            await made.wait_for_sync()
            assert made.is_healthy and not made.is_available
            server.list_error = None
            await until(lambda: made.is_available)
            assert names(store) == ["a"]

    asyncio.run(scenario())


def test_an_object_that_is_too_deep_or_breaks_a_handler_stops_no_other(caplog):
    async def scenario():
        server, seen = Server(thing("bad"), thing("listed", spec={})), []
        store = Handlers(lambda body: seen.append((body["metadata"]["name"], len(body["spec"]))), lambda body: None)
        async with running(server, store):
            event = orjson.dumps({"type": "ADDED", "object": thing("deep", 11, spec=["NEST"])})
            server.events.put_nowait(event.replace(b'"NEST"', b"[" * 9000 + b"]" * 9000))
            server.tell("ADDED", thing("next", 12, spec={}))
            await until(lambda: len(seen) == 3)
        return seen

    assert asyncio.run(scenario()) == [("listed", 0), ("deep", 1), ("next", 0)]
    assert "skipped pods ns/bad" in caplog.text


def test_pages_shrink_for_large_objects_and_grow_again():
    async def scenario():
        items = [thing(str(number), data="x" * 10_000 * (100 <= number < 130)) for number in range(3000)]
        server = Server(*items)
        pages = [page async for page in Client(server, page_bytes=100_000).pages(PODS, None)]
        assert [each for page in pages for each in page["items"]] == items
        assert max(len(orjson.dumps(page)) for page in pages) <= 100_000 and server.lists[-1]["limit"] == "500"

    asyncio.run(scenario())


JSON = st.recursive(
    st.text(alphabet='[]{}"\\a\n') | st.integers(0, 9),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(alphabet='[}"\\'), inner, max_size=3),
)


@settings(derandomize=True, deadline=None)
@given(JSON)
def test_cutting_a_deep_value_leaves_its_neighbours_as_they_are(value):
    text = json.dumps(value).encode()
    before, deep, after = codec.loads(b"[%b,%b%b%b,%b]" % (text, b'{"[":' * 1100, text, b"}" * 1100, text))
    assert before == after == value
    with pytest.raises(orjson.JSONEncodeError):
        orjson.dumps(deep)


@pytest.mark.parametrize("text", [b"<html>", b"[" * 2000, b"[" * 2000 + b"]" * 1999])
def test_what_is_not_json_is_still_refused(text):
    with pytest.raises(orjson.JSONDecodeError):
        codec.loads(text)


def test_packing_keeps_a_value_up_to_the_stated_depth():
    value = {}
    for _ in range(MAX_DEPTH - 1):
        value = {"a": value}
    assert Packed(value).unpack() == value
    with pytest.raises(TooDeepError):
        Packed({"a": {"a": value}})


class Session:
    def __init__(self, server):
        self.client, self.namespace = Client(server), "ns"


def watched_phases(server, *events):
    async def follow():
        for event in events:
            server.tell(*event)
        job = thing("job", spec={}, status={"phase": "Pending"})
        return [record.status.phase async for record in watching.versions(Session(server), job)]

    return asyncio.run(follow())


def test_the_plugin_follows_a_job_through_an_expired_watch():
    server = Server(thing("job", 9, spec={}, status={"phase": "Succeeded"}))
    running = "MODIFIED", thing("job", 2, spec={}, status={"phase": "Running"})
    assert watched_phases(server, running, ("ERROR", {"code": 410})) == ["Pending", "Running", "Succeeded"]


def test_the_plugin_stops_when_the_job_is_gone_or_it_may_not_watch():
    with pytest.raises(CliError, match="deleted before it finished"):
        watched_phases(Server(), ("ERROR", {"code": 410}))
    server = Server()
    server.watch_error = 403
    with pytest.raises(ApiError, match="no watch"):
        watched_phases(server)
