"""Cameras that speak HTTP, on loopback."""

import threading
import time
from base64 import b64encode
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

import av
import cv2

from tests.video.recordings import picture

PASSWORD = "p@ss/w#rd% é+"  # mediamtx takes no colon


def jpeg(t):
    return cv2.imencode(".jpg", picture(t)[..., ::-1])[1].tobytes()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        with suppress(ConnectionError):
            if not self.signed_in():
                self.send_response(401)
                self.send_header("WWW-Authenticate", 'Basic realm="camera"')
                self.end_headers()
            elif self.path == "/mjpeg":
                self.mjpeg()
            elif self.path == "/live.m3u8":
                self.answer(self.playlist().encode(), "application/vnd.apple.mpegurl")
            elif self.path in self.server.files:
                self.answer(self.server.files[self.path], "application/octet-stream")
            else:
                self.send_error(404)

    def signed_in(self):
        expected = "Basic " + b64encode(f"viewer:{self.server.password}".encode()).decode()
        return self.server.password is None or self.headers["Authorization"] == expected

    def answer(self, body, content_type):
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def mjpeg(self):
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        began = time.monotonic()
        for n in count():
            if self.server.closed.wait(began + n / 10 - time.monotonic()):
                return
            data = self.server.draw(n / 10)
            head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(data)}\r\n\r\n"
            self.wfile.write(head.encode() + data + b"\r\n")

    def playlist(self):
        """A new one-second segment each second, from the first request on."""
        self.server.began = self.server.began or time.monotonic()
        newest = min(int(time.monotonic() - self.server.began), 5)
        segments = "".join(f"#EXTINF:1,\n{n}.ts\n" for n in range(newest + 1))
        return f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXT-X-MEDIA-SEQUENCE:0\n{segments}"

    def log_message(self, *_):
        pass


@contextmanager
def http_camera(files=(), draw=jpeg, password=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.draw, server.began, server.closed = dict(files), draw, None, threading.Event()
        server.password = password
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.closed.set()
            server.shutdown()


def segments(transport_stream):
    with av.open(transport_stream) as container:
        starts = [packet.pos for packet in container.demux() if packet.is_keyframe]
    data = transport_stream.read_bytes()
    tables = data[: starts[0]]
    return {
        f"/{n}.ts": tables + data[start:stop]
        for n, (start, stop) in enumerate(zip(starts, [*starts[1:], None], strict=True))
    }
