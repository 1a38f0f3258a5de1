"""Carries TCP from a socket on the host's loopback to the API server, inside the cluster's network."""

import socket
import threading
from contextlib import suppress


def serve(listener: socket.socket, target: tuple[str, int]) -> None:
    """A socket stays in the network namespace where it was made, so `listener` may come from outside."""
    while True:
        with suppress(ConnectionError):
            client, _ = listener.accept()
            threading.Thread(target=_carry, args=(client, target), daemon=True).start()


def _carry(client: socket.socket, target: tuple[str, int]) -> None:
    with client, suppress(OSError), socket.create_connection(target) as server:
        for end in (client, server):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        requests = threading.Thread(target=_copy, args=(client, server), daemon=True)
        requests.start()
        _copy(server, client)
        requests.join()


def _copy(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(1 << 16):
            sink.sendall(data)
    # Both ways, which also ends the copy in the other direction.
    with suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)
