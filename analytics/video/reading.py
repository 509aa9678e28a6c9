"""One pass through a file, from its start or from a keyframe."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import chain, dropwhile, takewhile
from pathlib import Path

import av

from analytics.video.ahead import Decoded, DecoderPool, Demuxed
from analytics.video.containers import UNINDEXED, kind, main_stream, nominal_rate, open_file
from analytics.video.decoding import KeyPacket, Packet
from analytics.video.sampling import even_rate

MAX_READ_ERRORS = 100  # in a row
MIN_SHRINKING = 3  # times, after which it no longer shows whether a picture was deblocked


class Reader:
    def __init__(self, path: Path, needed_rate: float | None = None, needed_side: int | None = None) -> None:
        with ExitStack() as self._open:
            self.container = self._open.enter_context(open_file(path))
            self.stream = main_stream(self.container)
            self._open = self._open.pop_all()
        self.kind = kind(self.container)
        self.step = 1 / nominal_rate(self.stream)
        needed_rate = needed_rate and even_rate(needed_rate, 1 / self.step)
        shrunk = MIN_SHRINKING * (needed_side or math.inf) <= max(self.stream.width, self.stream.height)
        self._pool = DecoderPool(
            self.stream, lambda: main_stream(self._open.enter_context(open_file(path))), needed_rate, shrunk
        )
        self._losses = 0
        self.position = 0  # in bytes
        self._last: dict[int, Packet] = {}  # of each stream
        self._end = 0  # of the last packet, in bytes

    def close(self) -> None:
        self._pool.close()  # first, since they use the containers' codecs
        self._open.close()

    @property
    def faulty(self) -> bool:
        return bool(self._losses) or any(thread.decoder.faults for thread in self._pool.threads)

    @property
    def late_start(self) -> int:
        """Packets before the first keyframe."""
        return sum(thread.decoder.late_start for thread in self._pool.threads)

    @property
    def reach(self) -> float:
        """The timestamp up to which anything was read."""
        return max(map(_end_time, self._last.values()), default=0.0)

    def packets(self) -> Iterator[Packet]:
        errors = 0
        while errors < MAX_READ_ERRORS:
            try:
                for packet in self.container.demux():
                    errors = 0
                    if packet.size and self._passes(packet):
                        yield packet
                return
            except av.FFmpegError:
                errors += 1
                self._losses += 1

    def packets_from(self, mark: KeyPacket, seek: bool) -> Iterator[Packet] | None:
        """From the marked packet on, or None if it is not met. Without a seek, all before it are read."""
        if seek:
            self._seek(mark)
        packets = dropwhile(lambda packet: KeyPacket.of(packet) != mark, self._up_to(mark))
        return chain([first], self.packets()) if (first := next(packets, None)) is not None else None

    def pictures(self, packets: Iterator[Packet]) -> Iterator[Decoded]:
        return self._pool.pictures(self._with_losses(packets))

    def _with_losses(self, packets: Iterator[Packet]) -> Iterator[Demuxed]:
        known = 0
        for packet in packets:
            yield Demuxed(packet, after_loss=self._losses > known)
            known = self._losses

    def _up_to(self, mark: KeyPacket) -> Iterator[Packet]:
        return takewhile(lambda packet: (packet.pos or 0) <= mark.position, self.packets())

    def _seek(self, mark: KeyPacket) -> None:
        with suppress(av.FFmpegError):
            if self.kind in UNINDEXED or mark.pts is None:
                self.container.seek(mark.position, unsupported_byte_offset=True)
            else:
                self.container.seek(mark.pts, stream=self.stream)

    def packets_near(self, stamp: float) -> Iterator[Packet]:
        """From the keyframe before, by the file's index; failing that, from the start."""
        with suppress(av.FFmpegError):
            self.container.seek(int(stamp / (self.stream.time_base or 1)), stream=self.stream)
        return self.packets()

    def _passes(self, packet: Packet) -> bool:
        """Keep track of where reading has got to; only the video's packets go on."""
        is_video = packet.stream_index == self.stream.index
        if is_video and self.kind == "matroska" and self._skipped_to(packet):
            self._losses += 1
        self._last[packet.stream_index] = packet
        if packet.pos is not None:
            self.position, self._end = max(self.position, packet.pos), packet.pos + packet.size
        return is_video

    def _skipped_to(self, packet: Packet) -> bool:
        """Matroska's reader passes over damage in silence, leaving a hole in both the bytes and the time."""
        last = self._last.get(packet.stream_index)
        if last is None or (packet.pos or 0) - self._end < 256:
            return False
        return _end_time(packet) - _end_time(last) > 1.5 * self.step


def _end_time(packet: Packet) -> float:
    stamp = packet.dts if packet.pts is None else packet.pts
    return float(((stamp or 0) + (packet.duration or 0)) * (packet.time_base or 0))
