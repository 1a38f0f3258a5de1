"""/healthz and /readyz. They share the sampling loop's thread, so an answer shows that it is turning."""

import asyncio
from collections.abc import Callable
from contextlib import closing, suppress

_TIMEOUT_SECONDS = 5


async def serve(port: int, is_ready: Callable[[], bool]) -> asyncio.Server:
    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, EOFError, asyncio.LimitOverrunError):
            request = await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), _TIMEOUT_SECONDS)
            if request.startswith(b"GET /readyz "):
                status = "200 OK" if is_ready() else "503 Service Unavailable"
            else:
                status = "200 OK" if request.startswith(b"GET /healthz ") else "404 Not Found"
            writer.write(f"HTTP/1.1 {status}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n".encode())

    return await asyncio.start_server(answer, port=port)
