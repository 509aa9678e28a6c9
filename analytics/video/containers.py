"""Opening an untrusted file, and reading its container's metadata."""

import os
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import av
import cv2
from av.container import InputContainer
from av.stream import Disposition

from analytics.core.errors import InputError
from analytics.video.starts import plausible

MAX_PIXELS = 50_000_000  # 8K has 33 million

# Formats without a container, and so without timestamps.
RAW = {"h264", "hevc", "vvc", "m4v", "mpegvideo", "h263", "obu", "av1", "mjpeg", "jpeg_pipe", "mpjpeg"}
# Formats without an index, which can be entered at any byte and whose timestamps may do anything.
UNINDEXED = RAW | {"mpegts", "mpeg", "dhav", "ifv", "hxvs"}
_INDEXED = {"mov", "matroska", "avi", "asf", "flv", "ogg", "mxf", "nut", "ivf", "dv", "rm", "wtv", "gif"}
_SOUND = {
    "mp3",
    "wav",
    "aac",
    "flac",
    "ac3",
    "eac3",
    "amr",
    "aiff",
    "caf",
    "au",
}  # opened for a clear refusal
# Playlists and picture sequences are absent: they would read other files.
_FORMATS = ",".join(sorted(UNINDEXED | _INDEXED | _SOUND | {"yuv4mpegpipe", "mxg", "live_flv"}))

STILL = "This is a still picture, not a video."


def open_file(path: Path) -> InputContainer:
    head = _head(path)
    try:
        return av.open(
            f"file:{path}",  # or a name with a colon is taken for an address
            container_options={"format_whitelist": _FORMATS, "protocol_whitelist": "file"},
            metadata_errors="replace",
        )
    except av.FFmpegError:
        raise InputError(_refusal(path, head)) from None


def kind(container: InputContainer) -> str:
    return container.format.name.split(",")[0]


def main_stream(container: InputContainer) -> av.VideoStream:
    """The largest picture: recorders add substreams and previews, and music has its cover."""
    streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    if not streams:
        raise InputError(
            "This has sound but no video." if container.streams.audio else "This holds no video."
        )
    if not (known := [s for s in streams if s.codec_context]):
        raise InputError("This video's codec is not one that can be decoded; export it as H.264 or H.265.")
    stream = max(known, key=lambda s: s.width * s.height)
    if stream.width * stream.height > MAX_PIXELS:
        raise InputError(
            f"The picture is {stream.width} x {stream.height}, "
            f"over the limit of {MAX_PIXELS // 10**6} million pixels."
        )
    return stream


def nominal_rate(stream: av.VideoStream) -> float:
    # For a raw stream FFmpeg makes up an average of 25.
    stated = stream.codec_context.framerate if stream.container.format.name in RAW else stream.average_rate
    return next(float(r) for r in (stated, stream.guessed_rate, 25) if r and 0.001 < r <= 1000)


def pixel_aspect(stream: av.VideoStream) -> float:
    aspect = float(stream.sample_aspect_ratio or 1)
    return aspect if 1 / 8 <= aspect <= 8 else 1.0


def stated_end(container: InputContainer, stream: av.VideoStream) -> float | None:
    """The last timestamp according to the header, for formats that store it rather than estimate it."""
    unit = float(stream.time_base or 0)
    match kind(container):
        case "mov" if len(stream.index_entries):
            return stream.index_entries[-1].timestamp * unit
        case "avi" if stream.frames < 2**30:  # a header that was never filled in may hold this
            return stream.frames * unit
        case "matroska" | "flv" if container.duration and stream.duration is None:
            return container.duration / av.time_base
    return None


def recorded_at(container: InputContainer, first_stamp: float | None) -> datetime | None:
    """Naive where the file holds the recorder's local clock."""
    if first_stamp and 1e9 < first_stamp < 4e9:
        start = datetime.fromtimestamp(first_stamp, UTC)
        return plausible(start.replace(tzinfo=None) if kind(container) == "dhav" else start)
    for key in ("com.apple.quicktime.creationdate", "creation_time"):
        with suppress(KeyError, ValueError):
            if stated := plausible(datetime.fromisoformat(container.metadata[key])):
                return stated
    return None


def _head(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            head = file.read(16)
    except OSError as error:
        raise InputError(f"The file cannot be read: {error.strerror}.") from None
    if not head:
        raise InputError("The file is empty.")
    return head


def _refusal(path: Path, head: bytes) -> str:
    if head.startswith((b"#EXTM3U", b"ffconcat")):
        return "This is a playlist that names other files, not a video; bring the files themselves."
    if cv2.haveImageReader(os.fsencode(path)):  # type: ignore[arg-type]  # a str that is not UTF-8 crashes it
        return STILL
    if head[4:8] == b"ftyp":
        return (
            "This MP4 has no index, so it cannot be read: the recording or the copy stopped before its end. "
            "Export it again."
        )
    return "This is not a video in any known format; if a recorder made it, export it as MP4."
