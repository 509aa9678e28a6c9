"""An RTSP camera or recorder on loopback, with the habits of real ones."""

import hashlib
import re
import select
import socketserver
import struct
import threading
import time
from fractions import Fraction
from functools import cache
from itertools import count

import av

from tests.support.receivers import Receiver
from tests.video.recordings import SIZE, picture

RATE, GOP = 10, 10
ENCODERS = {"H264": ("libx264", {}), "H265": ("libx265", {"x265-params": "log-level=none:pools=none"})}


@cache
def frames(codec):
    """One group of pictures, as each frame's NAL units. Parameter sets come only with the keyframe."""
    name, options = ENCODERS[codec]
    encoder = av.CodecContext.create(name, "w")
    encoder.width, encoder.height, encoder.pix_fmt, encoder.time_base = *SIZE, "yuv420p", Fraction(1, RATE)
    encoder.options = {"preset": "ultrafast", "tune": "zerolatency", **options}
    sources = [av.VideoFrame.from_ndarray(picture(n / RATE), "rgb24") for n in range(GOP)]
    for n, source in enumerate(sources):
        source.pts = n
    packets = [packet for source in [*sources, None] for packet in encoder.encode(source)]
    return [re.split(b"\0?\0\0\1", bytes(packet))[1:] for packet in packets]


class RtspCamera(Receiver):
    """Change `sends_video` or `sends_keyframes` while it plays."""

    def __init__(self, password=None, digests=("MD5",), codec="H264", paths=None, certificate=None):
        self.password, self.digests, self.codec, self.paths = password, digests, codec, paths
        self.certificates = [certificate] if certificate else []  # one for each connection; the last stays
        self.sends_video = self.sends_keyframes = self.answers = True
        self.failed_logins = self.plays = self.requests = 0
        self.redirects = {}  # a URL for a method
        self.closed = threading.Event()
        super().__init__(Session)
        self.url = f"{'rtsps' if certificate else 'rtsp'}://127.0.0.1:{self.port}/yard"

    def __exit__(self, *details):
        self.closed.set()
        super().__exit__(*details)


class Session(socketserver.StreamRequestHandler):
    def setup(self):
        if shown := self.server.certificates:
            certificate = shown.pop(0) if len(shown) > 1 else shown[0]
            self.request = certificate.server.wrap_socket(self.request, server_side=True)
        super().setup()

    def handle(self):
        while head := b"".join(iter(lambda: self.rfile.readline() or b"\r\n", b"\r\n")).decode():
            if self.server.answers and self.answer(head) == "PLAY":
                self.play()
                return

    def answer(self, head):
        camera, (method, url, _) = self.server, head.split(" ", 2)
        status, headers, body = "200 OK", [f"CSeq: {re.search(r'CSeq: (.+)', head)[1].strip()}"], ""
        camera.requests += 1
        if method != "OPTIONS" and not self.signed_in(method, head):
            status, method = "401 Unauthorized", None
            challenge = 'WWW-Authenticate: Digest realm="camera", nonce="1", algorithm={}'
            headers += map(challenge.format, camera.digests)
        elif method in camera.redirects:
            status, headers = "302 Moved Temporarily", [*headers, f"Location: {camera.redirects[method]}"]
        elif method == "DESCRIBE" and camera.paths and "/" + url.split("/", 3)[3] not in camera.paths:
            status = "404 Not Found"
        elif method == "DESCRIBE":
            body = f"v=0\r\ns=-\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 {camera.codec}/90000\r\n"
        elif method == "SETUP":
            headers += ["Transport: RTP/AVP/TCP;unicast;interleaved=0-1", "Session: 1"]
        lines = [f"RTSP/1.0 {status}", *headers, f"Content-Length: {len(body)}", "", body]
        self.wfile.write("\r\n".join(lines).encode())
        return method

    def signed_in(self, method, head):
        def md5(text):
            return hashlib.md5(text.encode()).hexdigest()

        if self.server.password is None or "Authorization" not in head:
            return self.server.password is None
        uri, account = re.search(r'uri="(.*?)"', head)[1], md5(f"viewer:camera:{self.server.password}")
        is_right = md5(f"{account}:1:{md5(f'{method}:{uri}')}") in head
        self.server.failed_logins += not is_right
        return is_right

    def play(self):
        camera, began, sequence = self.server, time.monotonic(), count()
        camera.plays += 1
        for n in count():
            if camera.closed.wait(began + n / RATE - time.monotonic()):
                return
            if select.select([self.request], [], [], 0)[0] and b"TEARDOWN" in self.request.recv(4096):
                return
            stamp = n * 90000 // RATE
            units = (
                frames(camera.codec)[n % GOP or (not camera.sends_keyframes)] if camera.sends_video else []
            )
            for unit in units:
                marker = 128 * (unit is units[-1])
                self.send(0, struct.pack(">BBHII", 128, 96 + marker, next(sequence), stamp, 1) + unit)
            if n % 5 == 4:  # a sender report
                self.send(1, struct.pack(">BBHIQIII", 128, 200, 6, 1, (n << 32) // RATE, stamp, 0, 0))

    def send(self, channel, data):
        self.wfile.write(struct.pack(">cBH", b"$", channel, len(data)) + data)
