"""Inputs for timing, made from a short real clip."""

from fractions import Fraction
from pathlib import Path

import av


def repeated(source: Path, out: Path, seconds: float) -> Path:
    """The same packets again and again, so that they cost the decoder what they did."""
    with av.open(str(out), "w") as output, av.open(str(source)) as container:
        original = container.streams.video[0]
        stream, length = output.add_stream_from_template(original), original.duration or 0
        for turn in range(max(1, round(seconds / float(length * (original.time_base or 0))))):
            container.seek(0)
            for packet in container.demux(original):
                if packet.pts is not None and packet.dts is not None:
                    packet.pts, packet.dts = packet.pts + turn * length, packet.dts + turn * length
                    packet.stream = stream
                    output.mux(packet)
    return out


def encoded(
    source: Path,
    out: Path,
    size: tuple[int, int],
    megabits: float,
    rate: int = 25,
    codec: str = "libx264",
    seconds: float = 30,
) -> Path:
    """Its opening, with no B-frames and a keyframe every two seconds, as cameras are commonly set."""
    options = {"preset": "ultrafast" if codec == "libx265" else "veryfast", "bf": "0", "g": str(2 * rate)}
    with av.open(str(out), "w") as output, av.open(str(source)) as container:
        stream = output.add_stream(codec, rate, options | {"x265-params": "log-level=none:bframes=0"})
        (stream.width, stream.height), stream.bit_rate, count = size, int(megabits * 10**6), 0
        for frame in container.decode(video=0):
            if frame.time >= seconds:
                break
            if frame.time * rate >= count - 0.01:
                frame = frame.reformat(*size)
                frame.pts, frame.time_base, frame.pict_type, count = count, Fraction(1, rate), 0, count + 1
                output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return out
