"""Copies a stream's packets to disk as they come, in segments that each play by themselves."""

import shutil
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple, cast

import av

from analytics.video.clock import MIN_GAP
from analytics.video.connections import Arrival
from analytics.video.decoding import Packet

Period = tuple[float, float]  # seconds since 1970

# Seconds. A segment ends at the first keyframe after the shorter time; some cameras send one a minute.
MIN_SEGMENT, MAX_SEGMENT = 9.5, 600.0
# Matroska holds every codec that cameras send, and a file that a crash cuts short plays up to the cut.
_MUXING = {"cluster_time_limit": "1000", "flush_packets": "1"}
_UNIT = Fraction(1, 1000)


class Segment(NamedTuple):
    start: float
    end: float
    size: int  # bytes


def segment_path(folder: Path, start: float) -> Path:
    moment = datetime.fromtimestamp(round(start, 3), UTC)
    return folder / f"{moment:%Y-%m-%d}" / f"{moment:%H%M%S}.{moment.microsecond // 1000:03}.mkv"


class Recorder:
    """One thread adds packets, and another takes the segments. Nothing is written below `min_free` bytes."""

    def __init__(self, folder: Path, min_free: int = 0) -> None:
        self._folder, self._min_free = folder, min_free
        self._closed: deque[Segment] = deque()
        self._open: _SegmentFile | None = None

    def take(self) -> list[Segment]:
        """The segments that have ended since the last call, and then the one that is being written."""
        segments = [self._closed.popleft() for _ in range(len(self._closed))]
        return [*segments, file.segment] if (file := self._open) else segments

    def add(self, stream: av.VideoStream, arrival: Arrival) -> None:
        if self._open and self._open.ends_before(arrival):
            self.cut()
        try:
            if arrival.packet.is_keyframe and not self._open and self._has_room():
                self._open = _SegmentFile(segment_path(self._folder, arrival.t), stream, arrival)
            elif self._open:
                self._open.add(arrival)
        except (av.FFmpegError, OSError):  # the analysis matters more; the next keyframe tries again
            self.cut()

    def cut(self) -> None:
        if file := self._open:
            self._closed.append(file.segment)
            self._open = None
            with suppress(av.FFmpegError, OSError):
                file.output.close()

    def _has_room(self) -> bool:
        self._folder.mkdir(parents=True, exist_ok=True)
        return shutil.disk_usage(self._folder).free > self._min_free


class _SegmentFile:
    def __init__(self, path: Path, template: av.VideoStream, keyframe: Arrival) -> None:
        self._start = self._last = round(keyframe.t, 3)
        self._size = self._count = 0
        self._dts = -(2**31)
        path.parent.mkdir(exist_ok=True)
        self.output = av.open(f"file:{path}", "w", "matroska", container_options=_MUXING)
        try:
            self._stream = self.output.add_stream_from_template(template, opaque=True)
            _complete(self._stream.codec_context, keyframe.packet)
            self.add(keyframe)
        except BaseException:
            path.unlink(missing_ok=True)
            raise

    @property
    def segment(self) -> Segment:
        step = (self._last - self._start) / max(self._count - 1, 1)
        return Segment(self._start, self._last + step, self._size)

    def ends_before(self, arrival: Arrival) -> bool:
        longest = MIN_SEGMENT if arrival.packet.is_keyframe else MAX_SEGMENT
        return not self._last - MIN_GAP < arrival.t < self._start + longest

    def add(self, arrival: Arrival) -> None:
        source = arrival.packet
        delay = 0 if source.pts is None or source.dts is None else source.pts - source.dts
        packet = av.Packet(bytes(source))  # muxing changes a packet, and the decoder has yet to see this one
        packet.stream, packet.time_base, packet.is_keyframe = self._stream, _UNIT, source.is_keyframe
        pts = round((arrival.t - self._start) / _UNIT)
        self._dts = max(pts - round(delay and delay * source.time_base / _UNIT), self._dts + 1)
        packet.pts, packet.dts = max(pts, self._dts), self._dts
        self.output.mux_one(packet)
        self._last, self._count, self._size = (
            max(self._last, arrival.t),
            self._count + 1,
            self._size + source.size,
        )


def _complete(codec: av.VideoCodecContext, keyframe: Packet) -> None:
    """Some cameras give their size and parameter sets only inside keyframes, and the header needs both."""
    if codec.name in ("h264", "hevc") and not codec.extradata:
        codec.extradata = bytes(keyframe)  # the muxer picks out the parameter sets
    if not codec.width:
        decoder = cast(av.VideoCodecContext, av.CodecContext.create(codec.name, "r"))
        decoder.extradata, decoder.thread_count = codec.extradata, 1
        for frame in decoder.decode(av.Packet(bytes(keyframe))) + decoder.decode(None):
            codec.width, codec.height = frame.width, frame.height
