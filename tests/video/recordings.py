"""Small recordings of one walker, stored in any of the ways that recorders store them."""

import struct
from fractions import Fraction

import av
import cv2
import numpy as np

from analytics.video.files import VideoFile

WIDTH, HEIGHT = SIZE = 160, 120
SPEED = 20  # pixels a second
TIMES = [n / 10 for n in range(60)]
X264 = {"preset": "veryfast", "crf": "18", "g": "10", "bf": "0", "sc_threshold": "0"}
X265 = {"preset": "ultrafast", "crf": "18", "x265-params": "log-level=none:pools=none:keyint=10:info=0"}
OPTIONS = {"libx264": X264, "libx265": X265, "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8"}}
GROUND = cv2.resize(np.random.default_rng(0).integers(130, 190, (30, 40, 3), np.uint8), SIZE)


def walker_x(t):
    return 16 + SPEED * t


def picture(t):
    rgb = GROUND.copy()
    x = round(walker_x(t % 6))
    rgb[70:100, x - 6 : x + 6] = 30
    return rgb


def record(
    path, codec="libx264", *, times=TIMES, stamps=None, rate=10, size=SIZE, pix_fmt="yuv420p",
    container=None, draw=picture, options=None, muxing=None, prepare=None,
):  # fmt: skip
    """`stamps` are the seconds written for the pictures drawn at `times`."""
    with av.open(f"file:{path}", "w", container, container_options=muxing or {}) as output:
        stream = output.add_stream(codec, rate, OPTIONS.get(codec, {"qmax": "3"}) | (options or {}))
        stream.width, stream.height, stream.pix_fmt = *size, pix_fmt
        unit = stream.codec_context.time_base = Fraction(1, rate)
        stream.codec_context.thread_count = 1
        if prepare:
            prepare(output, stream)
        for t, stamp in zip(times, stamps or times, strict=True):
            frame = av.VideoFrame.from_ndarray(cv2.resize(draw(t), size), "rgb24")
            frame = frame.reformat(
                format=pix_fmt, dst_color_range="JPEG" if "j" in pix_fmt else "MPEG", threads=1
            )
            frame.pts, frame.time_base = round(stamp / unit), unit
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return path


def packets(path):
    with av.open(path) as container:
        return [packet for packet in container.demux(video=0) if packet.size]


def silence(output, seconds=6):
    stream = output.add_stream("aac", 8000, layout="mono")
    frame = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * seconds), np.float32), "fltp", "mono")
    frame.sample_rate, frame.pts = 8000, 0
    return lambda: output.mux(stream.encode(frame) + stream.encode(None))


def with_sound(source, path, seconds=6):
    """The same video behind a sound track."""
    with av.open(source) as original, av.open(path, "w") as output:
        play = silence(output, seconds)
        stream = output.add_stream_from_template(original.streams.video[0])
        play()
        for packet in original.demux():
            if packet.size:
                packet.stream = stream
                output.mux(packet)
    return path


def dahua(raw, path):
    """A raw H.264 stream in Dahua's frames, dated 1 October 2024 at 10:00."""
    with path.open("wb") as file:
        for n, packet in enumerate(packets(raw)):
            date = 24 << 26 | 10 << 22 | 1 << 17 | 10 << 12 | n // 10
            extension = bytes([0x80, 0, WIDTH // 8, HEIGHT // 8, 0x81, 0, 0x08, 10])
            length = 24 + len(extension) + packet.size + 8
            kind = 0xFD if packet.is_keyframe else 0xFC
            file.write(struct.pack("<4sB3xIIIHBx", b"DHAV", kind, n, length, date, n * 100, len(extension)))
            file.write(extension + bytes(packet) + struct.pack("<4sI", b"dhav", length))
    return path


def spliced(source, path, start, stop=None, insert=b""):
    data = source.read_bytes()
    path.write_bytes(data[:start] + insert + (data[stop:] if stop else b""))
    return path


def concatenated(path, *parts):
    path.write_bytes(b"".join(part.read_bytes() for part in parts))
    return path


def read(path, **options):
    with VideoFile(path, **options) as video:
        return video, list(video.frames())


def seen_at(frame):
    """The centre of what is dark."""
    rows, columns = np.nonzero(frame.yuv(SIZE)[0] < 90)
    return columns.mean() + 0.5, rows.mean() + 0.5


def assert_shows_walker(frames, start=0.0):
    for frame in frames:
        expected = (walker_x(round(start + frame.t, 2) % 6), 85)
        assert np.allclose(seen_at(frame), expected, atol=1.2), (frame.t, seen_at(frame), expected)
