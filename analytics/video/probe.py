"""Trying a camera's address: what it shows, and what decoding it costs."""

import time
from dataclasses import dataclass

from analytics.core.errors import InputError
from analytics.video.addresses import Address
from analytics.video.connections import HLS_PATIENCE, Connection, connect
from analytics.video.decoding import Decoder
from analytics.video.frame import Frame, Size
from analytics.video.pixels import upright_size

SAMPLE_SECONDS = 2.0


@dataclass(frozen=True)
class Sample:
    jpeg: bytes
    size: Size
    codec: str
    rate: float  # frames a second
    decoding: float  # cores


def probe(address: Address) -> Sample:
    with connect(address) as connection:
        return _sample(connection)


def _sample(connection: Connection) -> Sample:
    decoder, deadline = Decoder(connection.stream), time.monotonic() + HLS_PATIENCE
    times: list[float] = []
    spent = 0.0
    for arrival in connection.arrivals():
        began = time.thread_time()
        for picture in decoder.decode(arrival.packet):
            times.append(arrival.t)
            source = picture.source
        spent += time.thread_time() - began
        if arrival.at > deadline or (times and times[-1] - times[0] >= SAMPLE_SECONDS):
            break
    if not times:
        raise InputError("The camera answers, but sends no picture that can be decoded.")
    if len(times) == 1:
        raise InputError("That address gives one still picture. Use the camera's RTSP or MJPEG address.")
    if times[-1] - times[0] < SAMPLE_SECONDS / 2:
        raise InputError("The video stopped almost at once. It may be a recording, and not a live stream.")
    frame = Frame(1, 0, upright_size(source, connection.pixel_aspect), source)
    rate = (len(times) - 1) / (times[-1] - times[0])
    codec = connection.stream.codec_context.codec.canonical_name
    return Sample(frame.jpeg(longest=960), frame.size, codec, rate, spent / len(times) * rate)
