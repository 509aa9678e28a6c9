"""Trying a camera's address: what it shows, and what decoding it costs."""

import time
from base64 import b64encode
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from analytics.core.errors import InputError
from analytics.video.addresses import Address
from analytics.video.connections import HLS_PATIENCE, STILL, Connection, connect
from analytics.video.decoding import Decoder
from analytics.video.frame import Frame, Size
from analytics.video.pixels import upright_size

SAMPLE_SECONDS = 2.0
KEYFRAME_WAIT = 8.0  # seconds, after those that opening the stream has waited


@dataclass(frozen=True)
class Sample:
    jpeg: bytes  # empty if no keyframe came in time
    size: Size
    codec: str
    rate: float  # frames a second
    decoding: float  # cores

    @property
    def jpeg_base64(self) -> str:
        return b64encode(self.jpeg).decode()

    @property
    def warning(self) -> str:
        if self.jpeg:
            return ""
        return (
            "Video is arriving, but its keyframes are far apart, so each connection may take a minute to "
            "give a picture. Switching off the camera's smart codec (H.264+, H.265+) mends that."
        )


def probe(address: Address, only_host: bool = False) -> Sample:
    with connect(address, only_host=only_host) as connection:
        return _sample(connection)


def _sample(connection: Connection) -> Sample:
    decoder, deadline = Decoder(connection.stream), time.monotonic() + KEYFRAME_WAIT
    codec = connection.stream.codec_context.codec.canonical_name
    times: list[float] = []
    arrived: list[float] = []
    spent, has_keyframe = 0.0, False
    for arrival in connection.arrivals():
        if arrival.packet.is_keyframe and not has_keyframe:
            has_keyframe, deadline = True, arrival.at + HLS_PATIENCE
        arrived.append(arrival.t)
        began = time.thread_time()
        for picture in decoder.decode(arrival.packet):
            times.append(arrival.t)
            source = picture.source
        spent += time.thread_time() - began
        if arrival.at > deadline or (times and times[-1] - times[0] >= SAMPLE_SECONDS):
            break
    if not arrived:
        raise InputError("The camera answers, but sends no video.")
    if not (times or has_keyframe) and len(arrived) > 1 and time.monotonic() > deadline:
        size = connection.stream.width, connection.stream.height
        return Sample(b"", size, codec, 1 / max(median(b - a for a, b in pairwise(arrived)), 0.001), 0)
    if not times:
        raise InputError("The camera answers, but sends no picture that can be decoded.")
    if len(times) == 1:
        raise InputError(STILL)
    if times[-1] - times[0] < SAMPLE_SECONDS / 2:
        raise InputError("The video stopped almost at once. It may be a recording, and not a live stream.")
    frame = Frame(1, 0, upright_size(source, connection.pixel_aspect), source)
    rate = (len(times) - 1) / (times[-1] - times[0])
    return Sample(frame.jpeg(longest=960), frame.size, codec, rate, spent / len(times) * rate)
