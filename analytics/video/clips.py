"""H.264 MP4s that a browser plays and seeks in: evidence clips, and playable copies of footage."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from fractions import Fraction
from itertools import chain, dropwhile, takewhile
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

import av
from av.container import OutputContainer

from analytics.core.errors import InputError
from analytics.video import captions
from analytics.video.clock import MAX_GAP, TICK
from analytics.video.containers import pixel_aspect
from analytics.video.decoding import PROGRESSIVE, Packet, has_pts
from analytics.video.files import VideoFile
from analytics.video.frame import Frame
from analytics.video.pixels import Size, fit, to_encodable
from analytics.video.reading import Reader
from analytics.video.redaction import Polygons, black_out_frame
from analytics.video.timing import from_first_keyframe, timed_packets

Stretch = tuple[Path, float, float]  # a file, and seconds in it from and to
Progress = Callable[[float], None]
Paint = Callable[[av.VideoFrame, float], None]  # changes a yuv420p frame, given the time on its clock

BEFORE_CAUSE, AFTER_CAUSE, AROUND_ALARM = 6.0, 12.0, 4.0  # the seconds that an alarm's clip shows
MAX_SIDE = 1280
MAX_RATE = 30.0  # frames a second
KEYFRAME_EVERY = 2.0  # seconds
MAX_STILL = 1.0  # what is left, in a clip, of a gap in the recording
MIN_JUMP, JUMP_SHOWN_FOR = 2.5, 2.5  # seconds

# Milliseconds, since a frame that lasts through a night's gap overflows MP4's usual 1/90000.
_UNIT = Fraction(1, 1000)
_BROWSER_PROFILES = {"Baseline", "Constrained Baseline", "Main", "High"}


class Excerpt(NamedTuple):
    path: Path
    start: float
    end: float
    clock: float  # the clip's clock at `start`, in seconds
    rate: float | None = None


class _NeedsEncoding(Exception):
    pass


def write_clip(
    stretches: Iterable[Stretch], out: Path, rate: float | None = None, hidden: Polygons = ()
) -> float:
    """Join the stretches, at the size of the first, and give the clip's length in seconds."""
    return write_frames(joined(read_stretch(*stretch, rate) for stretch in stretches), out, hidden)


def write_piece(out: Path, stretch: Stretch, rate: float | None, hidden: Polygons) -> None:
    """Its clock is the file's, less the stretch's start."""
    frames = enumerate(read_stretch(*stretch, rate))
    write_frames((replace(frame, t=frame.t - stretch[1] if n else 0) for n, frame in frames), out, hidden)


def write_whole(out: Path, path: Path) -> None:
    """Like `write_piece` for all of a file, but its packets are only copied if browsers can decode them."""
    write_playable(path, out)


def write_with_clock(
    excerpts: Iterable[Excerpt], out: Path, zero: datetime | float, paint: Paint | None = None
) -> float:
    """Like `write_clip`, but each frame shows its time, and says so when that has jumped."""
    return write_frames(joined([_captioned(excerpts, zero, paint)]), out)


def _captioned(excerpts: Iterable[Excerpt], zero: datetime | float, paint: Paint | None) -> Iterator[Frame]:
    last, jumped_at, jump = math.inf, -math.inf, ""
    for path, start, end, clock, rate in excerpts:
        for frame in read_stretch(path, start, end, rate):
            t = clock + frame.t - start
            if t - last > MIN_JUMP:
                jumped_at, jump = t, captions.jump(t - last)
            last, source = t, to_encodable(frame.source, _encoded_size(frame))
            source.colorspace = frame.source.colorspace
            if paint:
                paint(source, t)
            captions.draw(
                source, [captions.clock(zero, t), *([jump] if t - jumped_at < JUMP_SHOWN_FOR else [])]
            )
            yield Frame(frame.index, t, frame.size, source)


def joined(runs: Iterable[Iterable[Frame]]) -> Iterator[Frame]:
    """Retime runs of frames so that each follows the last."""
    t, step = None, 0.1
    for run in runs:
        last = None
        for frame in run:
            if last is not None and frame.t > last:
                step = min(frame.t - last, MAX_STILL)
            last, t = frame.t, 0.0 if t is None else t + step
            yield Frame(frame.index, t, frame.size, frame.source)


def write_frames(frames: Iterable[Frame], out: Path, hidden: Polygons = ()) -> float:
    """Encode frames at their own times, and give the time at which the last one ends."""
    frames = iter(frames)
    if (first := next(frames, None)) is None:
        raise InputError("There is no video from that time.")
    with _mp4(out) as output:
        stream = _encoder(output, first)
        end = keyed = last = -KEYFRAME_EVERY
        for frame in chain([first], frames):
            if frame.t - last < 0.75 / MAX_RATE:
                continue
            source = to_encodable(frame.source, (stream.width, stream.height))
            black_out_frame(source, hidden)
            source.pts, source.time_base = round(frame.t / _UNIT), _UNIT
            if frame.t - keyed >= KEYFRAME_EVERY:
                source.pict_type, keyed = av.video.frame.PictureType.I, frame.t
            step = min(frame.t - last, MAX_STILL) if frame is not first else 1 / MAX_RATE
            _mux(output, stream.encode(source), step)
            last, end = frame.t, frame.t + step
        _mux(output, stream.encode(None), step)
    return end


def plays_in_browser(path: Path) -> bool:
    """As it is, with the browser's clock equal to the frames' `t`. Damage is for the caller to know of."""
    with VideoFile(path) as video, closing(Reader(path)) as reader:
        return (
            reader.kind == "mov"
            and reader.container.metadata.get("major_brand", "").strip() != "qt"
            and len(reader.container.streams.video) == 1
            and len(reader.stream.index_entries) == reader.stream.frames  # or it is in fragments
            and all(audio.codec_context and audio.name == "aac" for audio in reader.container.streams.audio)
            and _browser_decodes(reader.stream)
            and abs(video.first_stamp or 0) < TICK
        )


def write_playable(
    path: Path, out: Path, rate: float | None = None, intact: bool = True, progress: Progress = lambda _: None
) -> None:
    """A silent copy whose clock equals the frames' `t`. Browsers stop at damage, so that is encoded anew."""
    with VideoFile(path, rate) as video:
        if intact:
            with suppress(_NeedsEncoding, av.ArgumentError, av.InvalidDataError):  # the muxer's refusals
                return _remux(video, out, rate, progress)
        write_frames(_reporting(video, progress), out)
        return None


def read_stretch(path: Path, start: float, end: float, rate: float | None = None) -> Iterator[Frame]:
    with VideoFile(path, rate) as video:
        video.skip_towards(start)
        frames = dropwhile(lambda frame: frame.t < start - TICK, video.frames())
        yield from takewhile(lambda frame: frame.t < end - TICK, frames)


def _reporting(video: VideoFile, progress: Progress) -> Iterator[Frame]:
    for frame in video.frames():
        progress(video.progress)
        yield frame


@contextmanager
def _mp4(out: Path) -> Iterator[OutputContainer]:
    """`out` appears only once it is whole."""
    out.parent.mkdir(parents=True, exist_ok=True)
    partial = out.with_name(f"{out.name}.{uuid4().hex}.part")
    options = {"movflags": "faststart", "video_track_timescale": str(_UNIT.denominator)}
    try:
        with av.open(f"file:{partial}", "w", "mp4", container_options=options) as output:
            yield output
        partial.replace(out)
    finally:
        partial.unlink(missing_ok=True)


def _encoder(output: OutputContainer, first: Frame) -> av.VideoStream:
    options = {"preset": "superfast", "crf": "25", "bf": "0", "rc-lookahead": "0"}
    stream = output.add_stream("libx264", options=options, time_base=_UNIT)
    stream.width, stream.height = _encoded_size(first)
    stream.codec_context.thread_count = 1
    stream.codec_context.colorspace = first.source.colorspace or 2  # 0 is RGB, and 2 unspecified
    return stream


def _encoded_size(frame: Frame) -> Size:
    width, height = (max(side - side % 2, 2) for side in fit(frame.size, MAX_SIDE))
    return width, height


def _mux(output: OutputContainer, packets: Iterable[Packet], step: float) -> None:
    for packet in packets:
        packet.duration = round(step / _UNIT)  # counts only for the last, which is otherwise never shown
        output.mux(packet)


def _browser_decodes(stream: av.VideoStream) -> bool:
    codec = stream.codec_context
    return (
        codec.name == "h264"
        and codec.profile in _BROWSER_PROFILES
        and codec.pix_fmt in ("yuv420p", "yuvj420p")
        and codec.field_order <= PROGRESSIVE
        and max(codec.width, codec.height) <= 4096
    )


def _remux(video: VideoFile, out: Path, rate: float | None, progress: Progress) -> None:
    size = video.path.stat().st_size
    with closing(Reader(video.path)) as reader:
        if not _browser_decodes(reader.stream) or pixel_aspect(reader.stream) != 1:
            raise _NeedsEncoding
        with _mp4(out) as output:
            stream = output.add_stream_from_template(reader.stream, opaque=True)
            for packet in _of_one_size(reader, _retimed(reader, video.first_stamp, rate)):
                progress(reader.position / size)
                packet.stream = stream
                output.mux(packet)


def _retimed(reader: Reader, first_stamp: float | None, rate: float | None) -> Iterator[Packet]:
    # Frames that are stored out of order, or cut off by an edit list, can only be moved all together.
    if reader.stream.codec_context.has_b_frames or reader.kind == "mov":
        yield from _shifted(reader, first_stamp)
        return
    for t, packet in timed_packets(reader, rate):
        packet.pts = packet.dts = round(t / _UNIT)
        packet.time_base, packet.duration = _UNIT, round((1 / rate if rate else reader.step) / _UNIT)
        yield packet


def _shifted(reader: Reader, first_stamp: float | None) -> Iterator[Packet]:
    if first_stamp is None or not has_pts(reader.stream):
        raise _NeedsEncoding
    for packet in from_first_keyframe(reader):
        shift = round(first_stamp / packet.time_base)
        if packet.pts is None or (packet.pts - shift) * packet.time_base > MAX_GAP:
            raise _NeedsEncoding
        packet.pts -= shift
        packet.dts = None if packet.dts is None else packet.dts - shift
        yield packet


def _of_one_size(reader: Reader, packets: Iterator[Packet]) -> Iterator[Packet]:
    """Only decoding shows a new size, but it can come only with a keyframe."""
    codec = reader.stream.codec_context
    size = codec.width, codec.height
    for packet in packets:
        if packet.is_keyframe:
            codec.decode(packet)
            if (codec.width, codec.height) != size:
                raise _NeedsEncoding
        yield packet
