"""A proxy between the operator and the API server, which fails when it is told to."""

import asyncio
import json
import random
import threading
from collections import Counter
from contextlib import suppress

import aiohttp
import yaml
from aiohttp import web

from support.running import free_port

_EXPIRED = {"type": "ERROR", "object": {"kind": "Status", "code": 410, "reason": "Expired", "message": "too old"}}


class FaultyProxy:
    def __init__(self, cluster, folder):
        self._api, self._port = cluster.api, free_port()
        self.kubeconfig = folder / "through-proxy"
        config = {
            "clusters": [{"name": "proxy", "cluster": {"server": f"http://127.0.0.1:{self._port}"}}],
            "users": [{"name": "anyone", "user": {"token": "unchecked"}}],
            "contexts": [{"name": "proxy", "context": {"cluster": "proxy", "user": "anyone"}}],
            "current-context": "proxy",
        }
        self.kubeconfig.write_text(yaml.safe_dump(config))
        self.statuses, self.share = (), 1.0
        """That share of the requests is answered with one of these. A 500 may come after the write was made."""
        self.refuses = None
        """A function of a request and its body, which returns the status to refuse it with, or None."""
        self.drops_events = False
        self.served = Counter()
        self._chance = random.Random(0)
        self._watches = set()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever)

    def __enter__(self):
        self._thread.start()
        self._call(self._start())
        return self

    def __exit__(self, *_):
        self._call(self._stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    @property
    def open_watches(self):
        return [upstream.url for _, upstream in list(self._watches)]

    def expire_watches(self, plural=""):
        self._call(self._expire(plural))

    def _call(self, work):
        asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _start(self):
        connector = aiohttp.TCPConnector(ssl=self._api.tls, limit=0)
        self._session = aiohttp.ClientSession(
            connector=connector, timeout=aiohttp.ClientTimeout(), read_bufsize=1 << 21
        )
        self._runner = web.ServerRunner(web.Server(self._handle, handler_cancellation=True), shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self._port).start()

    async def _stop(self):
        await self._session.close()
        await self._runner.cleanup()

    async def _expire(self, plural):
        for downstream, upstream in [each for each in self._watches if each[1].url.path.endswith(plural)]:
            with suppress(ConnectionError):
                await downstream.write(json.dumps(_EXPIRED).encode() + b"\n")
            upstream.close()
            self.served[410] += 1
        self.drops_events = False

    async def _handle(self, request):
        body = await request.read()
        if (refuses := self.refuses) and (status := refuses(request, body)):
            return self._refuse(status)
        status = self._chance.choice(self.statuses) if self.statuses and self._chance.random() < self.share else None
        if status and (status != 500 or request.method == "GET" or self._chance.random() < 0.5):
            return self._refuse(status)
        headers = {"Content-Type": request.headers.get("Content-Type", "application/json")}
        url = self._api.server + request.raw_path
        async with self._session.request(request.method, url, data=body, headers=headers) as answer:
            if request.query.get("watch") == "true" and answer.status == 200:
                return await self._relay_watch(request, answer)
            text = await answer.read()
        return (
            self._refuse(status)
            if status
            else web.Response(status=answer.status, body=text, content_type="application/json")
        )

    def _refuse(self, status):
        self.served[status] += 1
        body = {"kind": "Status", "status": "Failure", "code": status, "message": "injected"}
        return web.json_response(body, status=status, headers={"Retry-After": "1"} if status == 429 else {})

    async def _relay_watch(self, request, upstream):
        downstream = web.StreamResponse(headers={"Content-Type": "application/json"})
        await downstream.prepare(request)
        self._watches.add((downstream, upstream))
        try:
            with suppress(aiohttp.ClientError, ConnectionError):
                async for line in upstream.content:
                    if self.drops_events:
                        self.served[f"dropped {json.loads(line)['type']}"] += 1
                    else:
                        await downstream.write(line)
        finally:
            self._watches.discard((downstream, upstream))
        return downstream
