"""Cameras on loopback, for benchmarks and tests: a real RTSP server, fed from files at their own pace."""

import base64
import hashlib
import json
import threading
import time
from contextlib import suppress
from itertools import count

import av

from tests.support import servers


class Server(servers.Server):
    """mediamtx. With a password, only the user `viewer` may watch."""

    def __init__(self, folder, password=None):
        self.port = servers.free_port()
        viewer = {"user": "any"}
        if password:
            digest = base64.b64encode(hashlib.sha256(password.encode()).digest()).decode()
            viewer = {"user": "viewer", "pass": f"sha256:{digest}"}
        config = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False) | {
            "logLevel": "error",
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": ["tcp"],
            "writeQueueSize": 4096,
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                viewer | {"permissions": [{"action": "read"}]},
            ],
            "paths": {"all_others": {}},
        }
        (folder / "mediamtx.yml").write_text(json.dumps(config))
        super().__init__([servers.program("mediamtx"), folder / "mediamtx.yml"], self.port)

    def url(self, path):
        return f"rtsp://127.0.0.1:{self.port}/{path}"


class Camera:
    """Plays a file without B-frames round and round, and comes back when the server does."""

    def __init__(self, video, url, first=0, repeat_from=0):
        self.sent = {}  # when each of the file's frames last left
        self._video, self._url = video, url
        self._frames, self._repeat_from = count(first), repeat_from
        self._stopped, self._live = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._keep_playing, daemon=True)
        self._thread.start()
        self._live.wait(30)

    def stop(self):
        self._stopped.set()
        self._thread.join()

    def _keep_playing(self):
        with av.open(self._video) as source:
            template = source.streams.video[0]
            packets = [
                (bytes(packet), packet.is_keyframe) for packet in source.demux(template) if packet.size
            ]
            while not self._stopped.is_set():
                options = {"rtsp_transport": "tcp", "timeout": "5000000"}
                with suppress(av.FFmpegError), av.open(self._url, "w", "rtsp", options) as output:
                    self._play(output, template, packets)
                self._stopped.wait(0.2)

    def _play(self, output, template, packets):
        stream = output.add_stream_from_template(template, opaque=True)
        step, began = 1 / template.average_rate, time.monotonic()
        for n in count():
            if self._stopped.wait(began + n * step - time.monotonic()):
                return
            number, again = next(self._frames), self._repeat_from
            number = min(number, again + (number - again) % (len(packets) - again))
            data, is_keyframe = packets[number]
            packet = av.Packet(data)
            packet.stream, packet.is_keyframe, packet.time_base = stream, is_keyframe, step
            packet.pts = packet.dts = n
            self.sent[number] = time.time()
            output.mux_one(packet)
            self._live.set()
