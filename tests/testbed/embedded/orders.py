"""How a test, in any process, asks the control plane's supervisor to do something."""

import json
import os
import socket
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def _address(folder: Path) -> Iterator[str]:
    # By descriptor, because a socket's path may be only 107 bytes long.
    descriptor = os.open(folder, os.O_PATH)
    try:
        yield f"/proc/self/fd/{descriptor}/orders.sock"
    finally:
        os.close(descriptor)


def give(folder: Path, order: str, *args: object) -> None:
    """Return once the order is carried out."""
    with socket.socket(socket.AF_UNIX) as connection, _address(folder) as address:
        connection.connect(address)
        connection.sendall(json.dumps([order, *args], default=str).encode() + b"\n")
        with connection.makefile() as reader:
            answer = reader.read()
    if answer != "done":
        raise RuntimeError(f"the cluster could not {order}: {answer or 'it has stopped'}")


def serve(folder: Path, handlers: Mapping[str, Callable[..., None]]) -> None:
    listener = socket.socket(socket.AF_UNIX)
    with _address(folder) as address:
        listener.bind(address)
    listener.listen()
    while True:
        connection, _ = listener.accept()
        with suppress(OSError), connection, connection.makefile() as reader:
            try:
                order, *args = json.loads(reader.readline())
                handlers[order](*args)
                answer = "done"
            except Exception:
                answer = traceback.format_exc()
            connection.sendall(answer.encode())
