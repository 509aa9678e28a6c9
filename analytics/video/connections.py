"""One connection to a camera: its packets, each with its time by the wall clock."""

import errno
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import av
from av.container import InputContainer

from analytics.core.errors import InputError
from analytics.video.addresses import Address
from analytics.video.clock import JITTER
from analytics.video.containers import RAW, kind, main_stream, pixel_aspect
from analytics.video.decoding import Packet

PATIENCE = 6.0  # seconds without a byte
HLS_PATIENCE = 15.0  # a segment may take ten
SLEW = 0.001  # seconds a packet by which a camera's clock is drawn towards ours
SILENT = "The camera has stopped sending video."

_FILES = ("mov", "flv", "mpegts")  # also sent live, but then with no length
_PROBING = {"fpsprobesize": "0", "analyzeduration": "10000000"}
_RTSP = {
    "protocol_whitelist": "rtsp,rtsps,tcp,tls,rtp,udp",
    "format_whitelist": "rtsp,mpegts",
    "rtsp_flags": "prefer_tcp",
    "allowed_media_types": "video",
    "timeout": str(int(PATIENCE * 1e6)),
}
_HTTP = {
    "protocol_whitelist": "http,https,tcp,tls,crypto",
    "format_whitelist": "mpjpeg,mjpeg,jpeg_pipe,image2,hls,mpegts,mov,flv,h264,hevc,aac",
    "live_start_index": "-1",
}

_SIGN_IN = "The camera refused the user name or password."
_NO_PATH = "The camera answered, but has no stream at that path."
_UNREACHABLE = "The camera cannot be reached. Check its address, power and network."
_CAUSES = {
    av.HTTPUnauthorizedError: _SIGN_IN,
    av.HTTPForbiddenError: _SIGN_IN,
    av.HTTPNotFoundError: _NO_PATH,
    av.HTTPBadRequestError: _NO_PATH,
    av.HTTPServerError: "The camera reported an error of its own. It may have too many viewers.",
    ConnectionRefusedError: "Nothing is listening at that host and port. Is streaming switched on?",
    TimeoutError: "The camera does not answer.",
    av.ExitError: "The camera does not answer.",
}


class Arrival(NamedTuple):
    packet: Packet
    t: float  # seconds since 1970
    offset: float | None  # from the stream's timestamps to `t`, if it has any
    at: float  # by the monotonic clock


class WallClock:
    """A camera's timestamps give the spacing of frames, and our clock keeps them from drifting or leaping."""

    def __init__(self, tolerance: float) -> None:
        self._tolerance = tolerance
        self._offset, self._last = 0.0, float("inf")

    def offset(self, stamp: float, now: float) -> float:
        error = now - (stamp + self._offset)
        if abs(error) > self._tolerance or stamp < self._last - JITTER:
            self._offset += error
        else:
            self._offset += min(max(error / 100, -SLEW), SLEW)
        self._last = stamp
        return self._offset


class Connection:
    def __init__(self, container: InputContainer) -> None:
        self._container = container
        self.stream = main_stream(container)
        self.pixel_aspect = pixel_aspect(self.stream)
        self._kind = kind(container)
        self._patience = HLS_PATIENCE if self._kind == "hls" else PATIENCE
        if container.duration and (self._kind == "hls" or (container.size and self._kind in _FILES)):
            raise InputError("That address gives a finished recording, not a live stream. Upload it instead.")
        for other in container.streams:
            if other.index != self.stream.index:
                other.discard = av.stream.Discard.all  # or HLS would fetch every variant

    def arrivals(self) -> Iterator[Arrival]:
        clock = WallClock(self._patience)
        packets = (packet for packet in self._container.demux(self.stream) if packet.size)
        for packet in _paced(packets) if self._kind == "hls" else packets:
            now = time.time()
            if self._kind in RAW or packet.pts is None:  # for MJPEG, FFmpeg makes up 25 a second
                yield Arrival(packet, now, None, time.monotonic())
            else:
                stamp = float(packet.pts * packet.time_base)
                offset = clock.offset(stamp, now)
                yield Arrival(packet, stamp + offset, offset, time.monotonic())


@contextmanager
def connect(address: Address) -> Iterator[Connection]:
    """Any failure, then or later, is an `InputError` in our own words: FFmpeg's quote the password."""
    # PyAV's timeout takes the GIL for every read, and RTSP reads three times for each kilobyte or so.
    options, timeout = (_RTSP, None) if address.scheme.startswith("rtsp") else (_HTTP, HLS_PATIENCE)
    try:
        with av.open(
            address.url, container_options=options | _PROBING, timeout=timeout, metadata_errors="replace"
        ) as container:
            yield Connection(container)
    except av.FFmpegError as error:
        cause = _cause(error)
    else:
        return
    raise InputError(cause)  # out here, so that it carries no trace of the other


def _cause(error: av.FFmpegError) -> str:
    for kind_of_error, cause in _CAUSES.items():
        if isinstance(error, kind_of_error):
            return cause
    if error.errno in (errno.EHOSTUNREACH, errno.ENETUNREACH, errno.EIO):
        return _UNREACHABLE
    if isinstance(error, ConnectionError | EOFError):
        return "The camera closed the connection."
    return "Something answers at that address, but not with video. It may be the camera's web page."


def _paced(packets: Iterator[Packet]) -> Iterator[Packet]:
    """HLS comes a segment at a time. It is let through a little faster than life, so delay only shrinks."""
    last, due = None, 0.0
    for packet in packets:
        step = 0 if last is None or packet.dts is None else (packet.dts - last) * packet.time_base
        due = max(due + 0.95 * min(max(float(step), 0), JITTER), time.monotonic() - 0.1)
        time.sleep(max(due - time.monotonic(), 0))
        last = packet.dts
        yield packet
