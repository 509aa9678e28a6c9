"""One connection to a camera: its packets, each with its time by the wall clock."""

import errno
import ssl
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain, islice
from typing import NamedTuple

import av
from av.container import InputContainer

from analytics.core.errors import InputError
from analytics.video import certificates, logins, relay
from analytics.video.addresses import Address
from analytics.video.clock import JITTER
from analytics.video.containers import RAW, kind, main_stream, pixel_aspect
from analytics.video.decoding import Packet

PATIENCE = 6.0  # seconds without a byte
HLS_PATIENCE = 15.0  # a segment may take ten
SLEW = 0.001  # seconds a packet by which a camera's clock is corrected towards ours
SILENT = "The camera has stopped sending video."
STILL = "That address gives one still picture. Use the camera's RTSP or MJPEG address."

_FILES = ("mov", "flv", "mpegts")  # also sent live, but then with no length
_PICTURES = ("image2", "jpeg_pipe", "mjpeg")  # one JPEG, or many with nothing between them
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
    # FFmpeg opens every rendition of HLS, sound and subtitles too, before any can be discarded.
    "format_whitelist": "mpjpeg,mjpeg,jpeg_pipe,image2,hls,mpegts,mov,flv,h264,hevc,aac,mp3,ac3,eac3,webvtt",
    "live_start_index": "-1",
}

_NO_PATH = "The camera answered, but has no stream at that path."
_NO_ANSWER = "The camera does not answer."
_CAUSES: dict[type[Exception], str] = {
    av.HTTPNotFoundError: _NO_PATH,
    av.HTTPBadRequestError: _NO_PATH,
    av.HTTPServerError: "The camera reported an error of its own. It may have too many viewers.",
}


class Unreachable(InputError):
    """The fault is with the host, whatever the path."""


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

    def _packets(self) -> Iterator[Packet]:
        with suppress(av.FFmpegError):  # however the stream breaks off, it has ended
            yield from (packet for packet in self._container.demux(self.stream) if packet.size)

    def arrivals(self) -> Iterator[Arrival]:
        clock, has_keyframe = WallClock(self._patience), False
        packets = _unless_still(self._packets()) if self._kind in _PICTURES else self._packets()
        for packet in _paced(packets) if self._kind == "hls" else packets:
            now = time.time()
            # FFmpeg holds packets back until a keyframe. Timed from the first, all would lie in the future.
            if packet.is_keyframe and not has_keyframe:
                clock, has_keyframe = WallClock(self._patience), True
            if self._kind in RAW or packet.pts is None:  # for MJPEG, FFmpeg makes up 25 a second
                yield Arrival(packet, now, None, time.monotonic())
            else:
                stamp = float(packet.pts * packet.time_base)
                offset = clock.offset(stamp, now)
                yield Arrival(packet, stamp + offset, offset, time.monotonic())


@contextmanager
def connect(address: Address, times_reads: bool = True, only_host: bool = False) -> Iterator[Connection]:
    """Any failure, then or later, is an `InputError` in our own words: FFmpeg's quote the password.

    RTSP's own timeout is the socket's, which RTCP keeps from running out when the video has stalled.
    `times_reads` notices that too, but PyAV then takes the GIL several times for each kilobyte.
    `only_host`, for plain RTSP, refuses redirects and UDP, either of which can name another host.
    """
    is_rtsp, began, connection = address.scheme.startswith("rtsp"), time.monotonic(), None
    timeouts = HLS_PATIENCE, (PATIENCE if times_reads else None) if is_rtsp else HLS_PATIENCE
    try:
        with ExitStack() as stack:
            options = (_RTSP if is_rtsp else _HTTP) | stack.enter_context(
                certificates.ffmpeg_options(address)
            )
            url = address.url
            if only_host:
                url = stack.enter_context(relay.without_redirects(address, PATIENCE))
                options["rtsp_transport"] = "tcp"
            container = av.open(
                url, container_options=options | _PROBING, timeout=timeouts, metadata_errors="replace"
            )
            connection = Connection(stack.enter_context(container))
            yield connection
    except (av.HTTPUnauthorizedError, av.HTTPForbiddenError):
        failure: InputError = logins.refusal(address)
    except (av.FFmpegError, OSError) as error:
        failure = InputError(SILENT) if connection else _failure(error, time.monotonic() - began)
    else:
        return
    raise failure  # out here, so that it carries no trace of the other


def _failure(error: av.FFmpegError | OSError, seconds: float) -> InputError:
    if cause := _CAUSES.get(type(error)):
        return InputError(cause)
    if isinstance(error, ConnectionRefusedError):
        return Unreachable("Nothing is listening at that host and port. Is streaming switched on?")
    if isinstance(error, ssl.SSLError):
        return Unreachable("The camera does not speak TLS on that port.")
    if isinstance(error, ConnectionError | EOFError):
        return InputError("The camera closed the connection.")
    if isinstance(error, TimeoutError | av.ExitError):
        return Unreachable(_NO_ANSWER)
    if not isinstance(error, av.FFmpegError) or error.errno in (
        errno.EHOSTUNREACH,
        errno.ENETUNREACH,
        errno.EIO,
    ):
        return Unreachable("The camera cannot be reached. Check its address, power and network.")
    if seconds > PATIENCE - 1:  # RTSP calls a reply that never came invalid data
        return Unreachable(_NO_ANSWER)
    return InputError(
        "Something answers at that address, but not with video. It may be the camera's web page."
    )


def _unless_still(packets: Iterator[Packet]) -> Iterator[Packet]:
    """A snapshot at each reconnection would pass for a camera that keeps dropping out."""
    if len(first := list(islice(packets, 2))) < 2:
        raise InputError(STILL)
    return chain(first, packets)


def _paced(packets: Iterator[Packet]) -> Iterator[Packet]:
    """HLS comes a segment at a time. It is passed on slightly faster than real time, so delay shrinks."""
    last, due = None, 0.0
    for packet in packets:
        step = 0 if last is None or packet.dts is None else (packet.dts - last) * packet.time_base
        due = max(due + 0.95 * min(max(float(step), 0), JITTER), time.monotonic() - 0.1)
        time.sleep(max(due - time.monotonic(), 0))
        last = packet.dts
        yield packet
