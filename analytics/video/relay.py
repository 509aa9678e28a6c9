"""RTSP to one host only. FFmpeg follows any redirect and cannot be told not to, so it must never see one."""

import re
import selectors
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

from analytics.core.errors import InputError
from analytics.video.addresses import Address

REDIRECTS = "It redirects to another address. If you trust that, add it as a live camera instead."
CHUNK = 1 << 16  # bytes
POLL = 0.1  # seconds

_REDIRECT = re.compile(rb"RTSP/\S{0,9}\s{1,9}3\d\d\b")
_LONGEST_MATCH = 32


class Redirected(InputError):
    pass


@contextmanager
def without_redirects(address: Address, timeout: float) -> Iterator[str]:
    """A URL on loopback that carries one connection to the address, as a forwarded port does."""
    done, redirected = threading.Event(), threading.Event()
    with (
        socket.create_connection(address.endpoint, timeout) as camera,
        socket.create_server(("127.0.0.1", 0)) as server,
    ):
        thread = threading.Thread(target=_relay, args=(server, camera, done, redirected), daemon=True)
        thread.start()
        url = urlsplit(address.url)
        sign_in, at, _ = url.netloc.rpartition("@")
        try:
            yield url._replace(netloc=f"{sign_in}{at}127.0.0.1:{server.getsockname()[1]}").geturl()
        finally:
            done.set()
            thread.join()
            if redirected.is_set():
                raise Redirected(REDIRECTS) from None


def _relay(
    server: socket.socket, camera: socket.socket, done: threading.Event, redirected: threading.Event
) -> None:
    if not _readable([server], done):
        return
    tail = b""
    with server.accept()[0] as player, suppress(OSError):
        player.settimeout(camera.gettimeout())
        while (source := _readable([player, camera], done)) and (data := source.recv(CHUNK)):
            if source is player:
                camera.sendall(data)
            elif _REDIRECT.search(tail + data):
                redirected.set()
                return
            else:
                player.sendall(data)
                tail = (tail + data)[-_LONGEST_MATCH:]


def _readable(sockets: list[socket.socket], done: threading.Event) -> socket.socket | None:
    """None once the caller has finished and nothing is left to pass on."""
    with selectors.DefaultSelector() as selector:  # `select` fails in a process with many open files
        for each in sockets:
            selector.register(each, selectors.EVENT_READ, each)
        while not (ready := selector.select(POLL)):
            if done.is_set():
                return None
    found: socket.socket = ready[0][0].data
    return found
