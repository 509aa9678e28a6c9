"""The times of a file's packets, found without decoding them."""

from collections.abc import Iterator
from contextlib import closing
from functools import lru_cache
from itertools import chain, dropwhile, pairwise
from pathlib import Path

from analytics.video.clock import Clock
from analytics.video.containers import RAW
from analytics.video.decoding import KeyPacket, Packet
from analytics.video.reading import Reader


def from_first_keyframe(reader: Reader) -> Iterator[Packet]:
    return dropwhile(lambda packet: not packet.is_keyframe, reader.packets())


def timed_packets(reader: Reader, rate: float | None) -> Iterator[tuple[float, Packet]]:
    """Each with its frame's `t`: exact without B-frames, and within a few frames with them."""
    clock = Clock(1 / rate if rate else reader.step)

    def stamp(packet: "Packet | None") -> float | None:
        if rate or reader.kind in RAW or packet is None or packet.dts is None:
            return None
        return float(packet.dts * packet.time_base)

    for packet, following in pairwise(chain(from_first_keyframe(reader), [None])):
        assert packet is not None
        clock.tick(stamp(packet), stamp(following))
        yield clock.t, packet


def keyframes(path: Path, rate: float | None) -> list[tuple[float, KeyPacket]]:
    """The index that the file lacks. It is remembered, since one file may give many clips."""
    return _keyframes(path, rate, path.stat().st_mtime_ns)


@lru_cache(maxsize=4)
def _keyframes(path: Path, rate: float | None, _version: int) -> list[tuple[float, KeyPacket]]:
    with closing(Reader(path)) as reader:
        keys = [
            (t, _delay(key), KeyPacket.of(key)) for t, key in timed_packets(reader, rate) if key.is_keyframe
        ]
    return [(t + (0 if rate else delay - keys[0][1]), mark) for t, delay, mark in keys if mark.position >= 0]


def _delay(packet: Packet) -> float:
    """From being decoded to being shown."""
    if packet.pts is None or packet.dts is None:
        return 0.0
    return float((packet.pts - packet.dts) * packet.time_base)
