"""Decoding a file ahead of its reader, on the other cores.

Stretches that refer to nothing before them go to decoders of their own, in turn. FFmpeg's threads would share
every frame's references between cores, which costs up to a third more CPU time.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, repeat
from typing import NamedTuple

import av

from analytics.core import cpus
from analytics.video.containers import RAW
from analytics.video.decoding import Decoder, Packet, Picture
from analytics.video.entries import Entries

MAX_LANES = 4  # by then the analysis is the slower
BATCH_PIXELS = 8_000_000  # packets cross in batches, since waking a thread costs as much as a small frame
MIN_BATCHES = 3
MAX_PIXELS = 75_000_000  # of pictures that wait for the reader
EARLY = 0.25  # of the time between needed frames, which is still on time


class Arrived(NamedTuple):
    packet: Packet
    after_loss: bool


class Unneeded(NamedTuple):
    """A sound picture that was let go at once, so that the decoder reuses its memory while it is cached."""

    stamp: float | None
    spared: list[float]


Decoded = Picture | Unneeded


class Lane:
    def __init__(self, stream: av.VideoStream, needed_rate: float | None) -> None:
        self.decoder = Decoder(stream, needed_rate)
        self.thread = ThreadPoolExecutor(1, "decoder")
        self._rate = None if stream.container.format.name in RAW else needed_rate
        self._origin = float((stream.start_time or 0) * (stream.time_base or 0))
        self._last: float | None = None

    def decode(self, batch: list[Arrived]) -> list[Decoded]:
        decoded: list[Decoded] = []
        for packet, after_loss in batch:
            if after_loss:
                self.decoder.spoil()
            decoded += map(self._thinned, self.decoder.decode(packet))
        return decoded

    def finish(self, following: "Packet | None") -> list[Decoded]:
        return list(map(self._thinned, self.decoder.finish(following)))

    def _thinned(self, picture: Picture) -> Decoded:
        last, stamp, self._last = self._last, picture.stamp, picture.stamp
        if not self._rate or last is None or stamp is None or picture.damaged or picture.source.key_frame:
            return picture
        before, now = (math.floor((each - self._origin) * self._rate + EARLY) for each in (last, stamp))
        return Unneeded(stamp, picture.spared) if last < stamp and before == now else picture


class Lanes:
    """`reopen` gives the same stream with a codec of its own."""

    def __init__(
        self, stream: av.VideoStream, reopen: Callable[[], av.VideoStream], needed_rate: float | None
    ) -> None:
        self.lanes = [Lane(stream, needed_rate)]
        self._reopen, self._needed_rate = reopen, needed_rate
        self._entries, self._count = Entries(stream), min(cpus.available(), MAX_LANES)
        self._batch = min(max(BATCH_PIXELS // max(stream.width * stream.height, 1), 1), 16)

    def close(self) -> None:
        for lane in self.lanes:
            lane.thread.shutdown(cancel_futures=True)

    def pictures(self, packets: Iterator[Arrived]) -> Iterator[Decoded]:
        """It runs further ahead only when the reader has had to wait, and another core could help."""
        pending, reach, largest = deque[Future[list[Decoded]]](), 1, 1
        for batch in self._submitted(packets):
            pending.append(batch)
            while len(pending) >= reach:
                waited, decoded = not pending[0].done(), pending.popleft().result()
                largest = max(largest, _pixels(decoded))
                farthest = max(MAX_PIXELS // largest, MIN_BATCHES) if self._count > 1 else MIN_BATCHES
                reach = min(reach + waited, farthest)
                yield from decoded
        while pending:
            yield from pending.popleft().result()

    def _submitted(self, packets: Iterator[Arrived]) -> Iterator[Future[list[Decoded]]]:
        sizes = chain([1, 1, 1, 2], repeat(self._batch))  # most who open a file want only its first picture
        lane, size, batch, length = self.lanes[0], next(sizes), list[Arrived](), 0
        for arrived in packets:
            if self._count > 1 and self._entries.is_entry(arrived.packet) and length >= self._batch:
                yield lane.thread.submit(lane.decode, batch)
                yield lane.thread.submit(lane.finish, arrived.packet)
                lane, batch, length = self._after(lane), [], 0
            batch.append(arrived)
            length += 1
            if len(batch) >= size:
                yield lane.thread.submit(lane.decode, batch)
                size, batch = next(sizes), []
        yield lane.thread.submit(lane.decode, batch)
        yield lane.thread.submit(lane.finish, None)

    def _after(self, lane: Lane) -> Lane:
        if len(self.lanes) < self._count:
            self.lanes.append(Lane(self._reopen(), self._needed_rate))
        return self.lanes[(self.lanes.index(lane) + 1) % self._count]


def _pixels(decoded: list[Decoded]) -> int:
    return sum(each.source.width * each.source.height for each in decoded if isinstance(each, Picture))
